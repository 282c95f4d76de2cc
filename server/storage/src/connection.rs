//! Opens connections to the database file, for reading or for writing.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};
use spritecast_runtime::store::StoreError;

use crate::error::store_error;

/// The write-ahead log is truncated to this size after a large transaction.
const WAL_BYTES: usize = 4 << 20;

/// The path of a database's write-ahead log (WAL).
pub(crate) fn wal_path(file: &Path) -> PathBuf {
    file.with_extension("db-wal")
}

/// Opens the database without changing it.
///
/// A database without a WAL is complete, and no server is writing to it. It is then opened as immutable, which creates
/// no files, and works in a read-only folder.
pub(crate) fn open_read_only(file: &Path) -> Result<Connection, StoreError> {
    let path = std::path::absolute(file)?;
    let escape = |&byte: &u8| match byte {
        b'/' | b'.' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).to_string(),
        _ => format!("%{byte:02x}"),
    };
    let escaped: String = path.as_os_str().as_encoded_bytes().iter().map(escape).collect();
    let uri = format!("file:{escaped}?immutable={}", u8::from(!wal_path(file).exists()));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    Connection::open_with_flags(uri, flags).map_err(|error| store_error(file, &error))
}

/// Opens the database in WAL mode, with every commit synced to the disk.
pub(crate) fn open_read_write(file: &Path) -> rusqlite::Result<Connection> {
    let path = std::path::absolute(file).unwrap_or_else(|_| file.into());
    let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    db.execute_batch(&format!(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
         PRAGMA journal_size_limit = {WAL_BYTES}; PRAGMA temp_store = MEMORY;"
    ))?;
    Ok(db)
}
