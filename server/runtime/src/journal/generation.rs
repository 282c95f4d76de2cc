//! Splits a world's history into generations. Ticks count anew whenever a world is replaced, so a tick number is unique
//! only within one generation.

use std::ops::RangeInclusive;

use super::reader::JournalReader;
use crate::store::{Position, SnapshotInfo, StoreError};

/// The stored part of a world's history from one replacement to the next.
pub struct Generation {
    end: Position,
    ticks: RangeInclusive<u64>,
    /// The places from which a playback can start, in order. Never empty.
    starts: Vec<SnapshotInfo>,
}

impl Generation {
    /// The position after the generation's last segment.
    pub fn end(&self) -> Position {
        self.end
    }

    pub fn ticks(&self) -> RangeInclusive<u64> {
        self.ticks.clone()
    }

    /// The latest place from which a playback still runs through this tick, or else the generation's start.
    pub fn start_for(&self, tick: u64) -> SnapshotInfo {
        *self.starts.iter().rfind(|start| start.tick < tick).unwrap_or(&self.starts[0])
    }
}

impl JournalReader {
    /// The world's generations, newest first. A deleted world has none.
    pub fn generations(&self) -> impl Iterator<Item = Result<Generation, StoreError>> {
        let (start, mut end) = (self.positions().start, self.positions().end);
        let mut remaining = self.snapshots().to_vec();
        // Segments that no snapshot precedes start with the creation of a world.
        if start < end && remaining.first().is_none_or(|first| first.position > start) {
            remaining.insert(0, SnapshotInfo { position: start, tick: 0, starts_generation: true });
        }
        // A last snapshot that starts a generation but has no segment after it holds only a deleted world's receipts.
        remaining.pop_if(|last| last.starts_generation && last.position == end);
        std::iter::from_fn(move || {
            let starts = remaining.split_off(remaining.iter().rposition(|info| info.starts_generation).unwrap_or(0));
            let (first, last) = (*starts.first()?, *starts.last()?);
            let end = std::mem::replace(&mut end, first.position);
            let last_tick = self.last_tick_before(end);
            Some(last_tick.map(|tick| Generation { end, ticks: first.tick..=tick.unwrap_or(last.tick), starts }))
        })
    }
}
