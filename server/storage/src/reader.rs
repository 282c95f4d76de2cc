//! Reads worlds from the database without changing it.

use std::path::{Path, PathBuf};

use bytes::Bytes;
use spritecast_engine::spec::Name;
use spritecast_runtime::store::{JournalIndex, Position, StoreError, StoreReader};

use crate::{
    connection::open_read_only,
    error::{damaged, store_error},
    tables::{self, WorldRows},
};

pub(crate) fn list_worlds(file: &Path) -> Result<Vec<Name>, StoreError> {
    let names = tables::world_names(&open_read_only(file)?).map_err(|error| store_error(file, &error))?;
    names.iter().map(|name| name.parse::<Name>().map_err(|error| damaged(file, error.to_string()))).collect()
}

/// Reads one world, with a new connection for each call. So a long replay neither keeps the write-ahead log from being
/// checkpointed, nor treats the file as immutable after a server has started on it.
pub(crate) struct WorldReader {
    file: PathBuf,
    world: Name,
}

impl WorldReader {
    pub fn new(file: &Path, world: &Name) -> Self {
        Self { file: file.into(), world: world.clone() }
    }

    /// Runs `read` in one transaction. A world that is not stored gives the default value.
    fn read<T: Default>(&self, read: impl FnOnce(WorldRows<'_>) -> rusqlite::Result<T>) -> Result<T, StoreError> {
        let mut db = open_read_only(&self.file)?;
        let found =
            db.transaction().and_then(|transaction| WorldRows::find(&transaction, &self.world)?.map(read).transpose());
        found.map(Option::unwrap_or_default).map_err(|error| store_error(&self.file, &error))
    }
}

impl StoreReader for WorldReader {
    fn index(&self) -> Result<JournalIndex, StoreError> {
        self.read(|rows| rows.index())
    }

    fn snapshot(&self, position: Position) -> Result<Option<Bytes>, StoreError> {
        self.read(|rows| rows.snapshot(position))
    }

    fn segments(&self, from: Position) -> Result<Vec<Bytes>, StoreError> {
        self.read(|rows| rows.segments(from))
    }
}
