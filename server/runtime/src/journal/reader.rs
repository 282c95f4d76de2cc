//! Reads the records of one world from a store, and says where the damage is if they cannot be read.

use std::ops::Range;

use bytes::Bytes;
use spritecast_engine::spec::Name;

use super::{
    encoding::{DecodeError, Records, decode},
    record::Record,
};
use crate::store::{JournalIndex, Position, SnapshotInfo, Store, StoreError, StoreReader};

/// The history of one world, up to the moment when the reader was opened.
pub struct JournalReader {
    store: Box<dyn StoreReader>,
    index: JournalIndex,
    name: Name,
    location: String,
}

/// The unread records of one segment, snapshot or stored progress. The default has none.
#[derive(Default)]
pub(super) struct RecordCursor {
    records: Records,
    /// Names the source of the records in error messages, along with `position`.
    kind: &'static str,
    position: Position,
}

impl JournalReader {
    pub fn open(store: &dyn Store, name: &Name) -> Result<Self, StoreError> {
        let reader = store.reader(name)?;
        Ok(Self { index: reader.index()?, store: reader, name: name.clone(), location: store.location() })
    }

    /// The positions of the stored segments. The range is empty if the world was deleted.
    pub fn positions(&self) -> Range<Position> {
        self.index.start..self.index.end
    }

    /// The stored snapshots, in order of position.
    pub(super) fn snapshots(&self) -> &[SnapshotInfo] {
        &self.index.snapshots
    }

    /// See [`StoreReader::segments`].
    pub(super) fn fetch_segments(&self, from: Position) -> Result<Vec<Bytes>, StoreError> {
        self.store.segments(from)
    }

    /// Opens a segment that was fetched from this position. `None` stands for one that the store did not have.
    pub(super) fn open_segment(&self, position: Position, bytes: Option<Bytes>) -> Result<RecordCursor, StoreError> {
        self.open_cursor("segment", position, bytes)
    }

    pub(super) fn open_snapshot(&self, position: Position) -> Result<RecordCursor, StoreError> {
        self.open_cursor("snapshot", position, self.store.snapshot(position)?)
    }

    /// Opens the progress that was stored after the last segment. Progress from before that segment is stale.
    pub(super) fn open_last_progress(&self) -> Result<RecordCursor, StoreError> {
        match &self.index.progress {
            Some((position, bytes)) if *position == self.index.end => {
                self.open_cursor("note", *position, Some(bytes.clone()))
            }
            _ => Ok(RecordCursor::default()),
        }
    }

    pub(super) fn next_record(&self, cursor: &mut RecordCursor) -> Result<Option<Record>, StoreError> {
        cursor.records.next().transpose().map_err(|error| self.store_error(cursor.kind, cursor.position, error))
    }

    /// The last tick that is recorded before this position, if a segment that has one is still stored.
    pub(super) fn last_tick_before(&self, end: Position) -> Result<Option<u64>, StoreError> {
        let mut cursor = if end == self.index.end { self.open_last_progress()? } else { RecordCursor::default() };
        let mut earlier = (self.index.start..end).rev();
        loop {
            let mut tick = None;
            while let Some(record) = self.next_record(&mut cursor)? {
                tick = record.tick().or(tick);
            }
            if tick.is_some() {
                return Ok(tick);
            }
            let Some(position) = earlier.next() else { return Ok(None) };
            cursor = self.open_segment(position, self.fetch_segments(position)?.into_iter().next())?;
        }
    }

    /// The error for a record of `cursor` that can be parsed, but makes no sense.
    pub(super) fn damaged(&self, cursor: &RecordCursor, cause: String) -> StoreError {
        self.store_error(cursor.kind, cursor.position, DecodeError::Damaged(cause))
    }

    fn open_cursor(
        &self,
        kind: &'static str,
        position: Position,
        bytes: Option<Bytes>,
    ) -> Result<RecordCursor, StoreError> {
        let bytes = bytes.ok_or_else(|| self.missing(kind, position))?;
        let records = decode(&bytes).map_err(|error| self.store_error(kind, position, error))?;
        Ok(RecordCursor { records, kind, position })
    }

    fn missing(&self, kind: &str, position: Position) -> StoreError {
        if self.was_dropped(position) {
            return StoreError::Unavailable("the server has dropped this part of the history meanwhile".into());
        }
        self.store_error(kind, position, DecodeError::Damaged("it is missing".into()))
    }

    /// Whether the store has dropped this position since the reader was opened.
    fn was_dropped(&self, position: Position) -> bool {
        self.store.index().is_ok_and(|now| now.start > position.max(self.index.start) || now.end < self.index.end)
    }

    fn store_error(&self, kind: &str, position: Position, error: DecodeError) -> StoreError {
        let location = self.location.clone();
        match error {
            DecodeError::Newer(found) => StoreError::Newer { location, found },
            DecodeError::Damaged(cause) => {
                let cause = format!("{kind} {position} of the world {:?}: {cause}", self.name);
                StoreError::Damaged { location, cause }
            }
        }
    }
}
