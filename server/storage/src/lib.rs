//! The store of `--data`: one SQLite file in a folder, behind the runtime's [`Store`] trait.
//!
//! This crate sees worlds only as names and bytes, and may not touch HTTP or the network. It is internal to
//! `spritecast-server`, and not a stable interface.

mod folder;
mod reader;
mod tables;
mod writer;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use bytes::Bytes;
use futures_util::FutureExt;
use rusqlite::ErrorCode;
use spritecast_engine::spec::Name;

use self::{
    folder::FolderError,
    reader::Reader,
    writer::{Claim, Job, Writer},
};
use spritecast_runtime::store::{Position, SnapshotInfo, Store, StoreError, StoreFuture, StoreReader, StoreWriter};

pub struct Sqlite {
    file: PathBuf,
    /// There is none if it was opened only for reading.
    writer: Option<Arc<Writer>>,
}

impl Sqlite {
    /// Opens or creates a folder as its one server, which keeps at most `history` bytes in it.
    /// A file that was there is not changed before the first write.
    pub fn open(folder: &Path, history: usize) -> Result<Self, FolderError> {
        let (file, lock) = folder::take(folder)?;
        let writer = Writer::start(file.clone(), history, lock).map_err(|error| FolderError::io(folder, error))?;
        Ok(Self { file, writer: Some(Arc::new(writer)) })
    }

    /// Opens a folder for reading, also while a server runs on it.
    pub fn visit(folder: &Path) -> Result<Self, FolderError> {
        Ok(Self { file: folder::visit(folder)?, writer: None })
    }
}

impl Store for Sqlite {
    fn location(&self) -> String {
        self.file.display().to_string()
    }

    fn worlds(&self) -> Result<Vec<Name>, StoreError> {
        reader::worlds(&self.file)
    }

    fn reader(&self, world: &Name) -> Result<Box<dyn StoreReader>, StoreError> {
        Ok(Box::new(Reader::new(&self.file, world)))
    }

    fn claim<'a>(&'a self, world: &'a Name) -> StoreFuture<'a, (Arc<dyn StoreWriter>, Position)> {
        let claimed = async move {
            let writer = self.writer.clone().ok_or(StoreError::Fenced)?;
            let claim = writer.claim(world);
            let end = writer.ask(&claim, Job::Claim).await?;
            Ok((Arc::new(WorldLog { writer, claim }) as Arc<dyn StoreWriter>, end))
        };
        claimed.boxed()
    }

    fn close(&self) {
        self.writer.iter().for_each(|writer| writer.close());
    }
}

struct WorldLog {
    writer: Arc<Writer>,
    claim: Claim,
}

impl WorldLog {
    fn write(&self, job: Job) -> StoreFuture<'_, ()> {
        async move { self.writer.ask(&self.claim, job).await.map(drop) }.boxed()
    }
}

impl StoreWriter for WorldLog {
    fn append(&self, position: Position, segment: Bytes) -> StoreFuture<'_, ()> {
        self.write(Job::Append(position, segment))
    }

    fn put_progress(&self, position: Position, note: Bytes) -> StoreFuture<'_, ()> {
        self.write(Job::Note(position, note))
    }

    fn put_snapshot(&self, point: SnapshotInfo, snapshot: Bytes) -> StoreFuture<'_, ()> {
        self.write(Job::Snapshot(point, snapshot))
    }

    fn drop_before(&self, position: Position) -> StoreFuture<'_, ()> {
        self.write(Job::DropBefore(position))
    }

    fn probe(&self) -> StoreFuture<'_, Position> {
        self.writer.ask(&self.claim, Job::Probe).boxed()
    }
}

impl Drop for WorldLog {
    fn drop(&mut self) {
        self.writer.release(&self.claim);
    }
}

/// What an error of SQLite means for the worlds in this file.
fn failure(file: &Path, error: &rusqlite::Error) -> StoreError {
    let place = file.display().to_string();
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => StoreError::Unavailable("the disk is full".into()),
        Some(ErrorCode::SystemIoFailure) => StoreError::Unavailable("the disk is full, or it has failed".into()),
        // Without a code, or with the general one, a table or a value is not as this format has it.
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) | None => {
            StoreError::Damaged { location: place, cause: error.to_string() }
        }
        Some(_) => StoreError::Unavailable(format!("{place}: {error}")),
    }
}
