//! Reading the file without changing it.

use std::path::{Path, PathBuf};

use bytes::Bytes;
use rusqlite::{Connection, OpenFlags};
use spritecast_engine::spec::Name;

use super::{
    failure,
    folder::log_of,
    tables::{self, Rows},
};
use spritecast_runtime::store::{JournalIndex, Position, StoreError, StoreReader};

/// Without a write-ahead log the file is whole and no server writes to it. Opening it as immutable then leaves no new
/// file behind, and works in a folder that may not be written.
pub(crate) fn connect(file: &Path) -> Result<Connection, StoreError> {
    let path = std::path::absolute(file)?;
    let escape = |&byte: &u8| match byte {
        b'/' | b'.' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).to_string(),
        _ => format!("%{byte:02x}"),
    };
    let escaped: String = path.as_os_str().as_encoded_bytes().iter().map(escape).collect();
    let uri = format!("file:{escaped}?immutable={}", u8::from(!log_of(file).exists()));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    Connection::open_with_flags(uri, flags).map_err(|error| failure(file, &error))
}

pub(crate) fn worlds(file: &Path) -> Result<Vec<Name>, StoreError> {
    let names = tables::names(&connect(file)?).map_err(|error| failure(file, &error))?;
    let damaged = |error| StoreError::Damaged { location: file.display().to_string(), cause: format!("{error}") };
    names.iter().map(|name| name.parse::<Name>().map_err(damaged)).collect()
}

/// It holds no connection between its calls. A long replay then neither keeps the write-ahead log from being emptied,
/// nor takes the file for immutable after a server has started on it.
pub(crate) struct Reader {
    file: PathBuf,
    world: Name,
}

impl Reader {
    pub fn new(file: &Path, world: &Name) -> Self {
        Self { file: file.into(), world: world.clone() }
    }

    fn read<T: Default>(&self, read: impl FnOnce(Rows<'_>) -> rusqlite::Result<T>) -> Result<T, StoreError> {
        let mut db = connect(&self.file)?;
        let found = db.transaction().and_then(|moment| Rows::find(&moment, &self.world)?.map(read).transpose());
        found.map(Option::unwrap_or_default).map_err(|error| failure(&self.file, &error))
    }
}

impl StoreReader for Reader {
    fn index(&self) -> Result<JournalIndex, StoreError> {
        self.read(|rows| rows.extent())
    }

    fn snapshot(&self, position: Position) -> Result<Option<Bytes>, StoreError> {
        self.read(|rows| rows.snapshot(position))
    }

    fn segments(&self, from: Position) -> Result<Vec<Bytes>, StoreError> {
        self.read(|rows| rows.segments(from))
    }
}
