//! The store of `--data`: one SQLite file in a folder, behind the runtime's [`Store`] trait.
//!
//! This crate sees worlds only as names and bytes, and may not touch HTTP or the network. It is internal to
//! `spritecast-server`, and not a stable interface.

mod claims;
mod connection;
mod error;
mod folder;
mod reader;
mod request;
mod space;
mod staging;
mod tables;
mod writer;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use bytes::Bytes;
use futures_util::FutureExt;
use spritecast_engine::spec::Name;
use spritecast_runtime::store::{Position, SnapshotInfo, Store, StoreError, StoreFuture, StoreReader, StoreWriter};

use self::{claims::FencingToken, reader::WorldReader, request::Operation, tables::Body, writer::WriterHandle};
pub use self::{folder::FolderError, staging::StagedFolder};

/// A data folder, opened as a store.
pub struct SqliteStore {
    file: PathBuf,
    /// `None` if the folder was opened read-only.
    writer: Option<Arc<WriterHandle>>,
}

impl SqliteStore {
    /// Opens or creates a folder, and locks other servers out of it. Old history is dropped to keep the database within
    /// `history_limit` bytes. An existing database is not changed before the first write.
    pub fn open(folder: &Path, history_limit: usize) -> Result<Self, FolderError> {
        let (file, lock) = folder::lock_and_prepare(folder)?;
        let writer =
            WriterHandle::spawn(file.clone(), history_limit, lock).map_err(|error| FolderError::io(folder, error))?;
        Ok(Self { file, writer: Some(Arc::new(writer)) })
    }

    /// Opens a folder for reading, even while a server runs on it.
    pub fn open_read_only(folder: &Path) -> Result<Self, FolderError> {
        Ok(Self { file: folder::find_readable(folder)?, writer: None })
    }
}

impl Store for SqliteStore {
    fn location(&self) -> String {
        self.file.display().to_string()
    }

    fn worlds(&self) -> Result<Vec<Name>, StoreError> {
        reader::list_worlds(&self.file)
    }

    fn reader(&self, world: &Name) -> Result<Box<dyn StoreReader>, StoreError> {
        Ok(Box::new(WorldReader::new(&self.file, world)))
    }

    fn claim<'a>(&'a self, world: &'a Name) -> StoreFuture<'a, (Arc<dyn StoreWriter>, Position)> {
        let claimed = async move {
            let writer = self.writer.clone().ok_or(StoreError::Fenced)?;
            let token = writer.claims().claim(world);
            // From here on, a failure or a time-out releases the claim.
            let claimed = WorldWriter { writer, token };
            let end = claimed.writer.request(&claimed.token, Operation::FindEnd).await?;
            Ok((Arc::new(claimed) as Arc<dyn StoreWriter>, end))
        };
        claimed.boxed()
    }

    fn close(&self) {
        if let Some(writer) = &self.writer {
            writer.close();
        }
    }
}

/// Writes one claimed world, through the writer thread.
struct WorldWriter {
    writer: Arc<WriterHandle>,
    token: FencingToken,
}

impl WorldWriter {
    fn write(&self, operation: Operation) -> StoreFuture<'_, ()> {
        async move { self.writer.request(&self.token, operation).await.map(drop) }.boxed()
    }
}

impl StoreWriter for WorldWriter {
    fn append(&self, position: Position, segment: Bytes) -> StoreFuture<'_, ()> {
        self.write(Operation::Put(Body::Segment(position), segment))
    }

    fn put_progress(&self, position: Position, progress: Bytes) -> StoreFuture<'_, ()> {
        self.write(Operation::PutProgress(position, progress))
    }

    fn put_snapshot(&self, info: SnapshotInfo, snapshot: Bytes) -> StoreFuture<'_, ()> {
        self.write(Operation::Put(Body::Snapshot(info), snapshot))
    }

    fn drop_before(&self, position: Position) -> StoreFuture<'_, ()> {
        self.write(Operation::DropBefore(position))
    }

    fn probe(&self) -> StoreFuture<'_, Position> {
        self.writer.request(&self.token, Operation::Probe).boxed()
    }
}

impl Drop for WorldWriter {
    fn drop(&mut self) {
        self.writer.claims().release(&self.token);
    }
}
