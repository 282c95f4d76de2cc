//! Finding a tick in a history. Ticks count anew whenever a world is replaced, so one may stand in it many times.

use std::ops::RangeInclusive;

use super::JournalReader;
use crate::store::{Position, SnapshotInfo, StoreError};

/// The stored part of a world's history from one replacement to the next.
pub struct Run {
    pub end: Position,
    pub ticks: RangeInclusive<u64>,
    /// The first is its start.
    snapshots: Vec<SnapshotInfo>,
}

impl Run {
    /// The latest place from which a playback still sees this tick end, and the tick there.
    pub fn start_for(&self, tick: u64) -> (Position, u64) {
        let point = self.snapshots.iter().rfind(|point| point.tick < tick).unwrap_or(&self.snapshots[0]);
        (point.position, point.tick)
    }
}

impl JournalReader {
    /// All positions that can be played. It is empty if the world was deleted.
    pub fn span(&self) -> (Position, Position) {
        (self.extent.start, self.extent.end)
    }

    /// The newest first.
    pub fn runs(&self) -> impl Iterator<Item = Result<Run, StoreError>> {
        let (start, mut end) = self.span();
        let mut points = self.extent.snapshots.clone();
        if start < end && points.first().is_none_or(|first| first.position > start) {
            points.insert(0, SnapshotInfo { position: start, tick: 0, begins: true });
        }
        points.pop_if(|last| last.begins && last.position == end);
        std::iter::from_fn(move || {
            let snapshots = points.split_off(points.iter().rposition(|point| point.begins).unwrap_or(0));
            let (first, last) = (*snapshots.first()?, *snapshots.last()?);
            let end = std::mem::replace(&mut end, first.position);
            let run = |tick: Option<u64>| Run { end, ticks: first.tick..=tick.unwrap_or(last.tick), snapshots };
            Some(self.tick_before(end).map(run))
        })
    }
}
