//! Reads a world's journal as its writer knew it when the reader was opened.

use bytes::Bytes;
use spritecast_runtime::store::{JournalIndex, Position, StoreError, StoreReader};
use tokio::runtime::Handle;

use super::{
    blobs::Blobs,
    format::{Content, StoredJournal},
};

pub(super) struct JetStreamReader {
    pub journal: StoredJournal,
    pub blobs: Blobs,
    /// Fetches the blobs, since a reader is not called on an async thread.
    pub runtime: Handle,
}

impl JetStreamReader {
    fn load(&self, content: Option<&Content>) -> Result<Option<Bytes>, StoreError> {
        match content {
            Some(Content::Inline(bytes)) => Ok(Some(bytes.clone())),
            Some(Content::Blob(id)) => Ok(self.runtime.block_on(self.blobs.get(*id))?),
            None => Ok(None),
        }
    }
}

impl StoreReader for JetStreamReader {
    fn index(&self) -> Result<JournalIndex, StoreError> {
        Ok(self.journal.index())
    }

    fn snapshot(&self, position: Position) -> Result<Option<Bytes>, StoreError> {
        let snapshot = self.journal.snapshot.as_ref().filter(|(info, _)| info.position == position);
        self.load(snapshot.map(|(_, content)| content))
    }

    fn segments(&self, from: Position) -> Result<Vec<Bytes>, StoreError> {
        let segment = from.checked_sub(self.journal.start).and_then(|index| self.journal.segments.get(index as usize));
        Ok(self.load(segment)?.into_iter().collect())
    }
}
