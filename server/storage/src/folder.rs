//! Locks the data folder, creates its database file, and checks an existing file's format and structure.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Read},
    path::{Path, PathBuf},
};

use rusqlite::Connection;
use spritecast_runtime::store::{FORMAT, StoreError};

use crate::{
    connection::{open_read_only, wal_path},
    error::{damaged, store_error},
    tables::SCHEMA,
};

pub(crate) const DATABASE_FILE: &str = "spritecast.db";
pub(crate) const LOCK_FILE: &str = "lock";
/// The `application_id` in SQLite's header, which marks a file as one of spritecast.
const APPLICATION_ID: u32 = u32::from_be_bytes(*b"SPRC");
/// The `user_version` of a new file, which is the first format that has these tables. Each body names its own format.
const SCHEMA_FORMAT: u32 = 1;
/// The size of SQLite's file header, and the offsets of two of its big-endian fields.
const HEADER_BYTES: usize = 100;
const USER_VERSION_OFFSET: usize = 60;
const APPLICATION_ID_OFFSET: usize = 68;

/// Why a data folder cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error("{0} is in use by another server; stop that one, or give this one another --data folder")]
    InUse(PathBuf),
    #[error("{0} has no {DATABASE_FILE}; name the folder that a server was given with --data")]
    Empty(PathBuf),
    #[error("{0} is not empty, and was left as it is; name a new folder")]
    NotEmpty(PathBuf),
    #[error("cannot use {path}: {error}; name a folder that this user may read and write")]
    Io { path: PathBuf, error: io::Error },
    #[error("{}", .0.cause())]
    Store(#[from] StoreError),
}

impl FolderError {
    pub(crate) fn io(path: &Path, error: io::Error) -> Self {
        Self::Io { path: path.into(), error }
    }
}

/// Locks a data folder, and checks or creates its database. Returns the database's path, and the lock file, which keeps
/// other servers out until it is closed.
pub(crate) fn lock_and_prepare(folder: &Path) -> Result<(PathBuf, File), FolderError> {
    let (file, in_folder) = (folder.join(DATABASE_FILE), |error| FolderError::io(folder, error));
    fs::create_dir_all(folder).map_err(in_folder)?;
    // `File::try_lock` says: "On Windows, locking a file will fail if the file is opened only for append."
    let lock = File::options().write(true).create(true).truncate(false).open(folder.join(LOCK_FILE));
    let lock = lock.map_err(in_folder)?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => FolderError::InUse(folder.into()),
        TryLockError::Error(error) => in_folder(error),
    })?;
    if file.try_exists().map_err(in_folder)? {
        File::options().write(true).open(&file).map_err(|error| FolderError::io(&file, error))?;
        check_integrity(&check_format(&file)?, &file)?;
    } else if wal_path(&file).exists() {
        return Err(damaged(&wal_path(&file), format!("the {DATABASE_FILE} that it belongs to is missing")).into());
    } else {
        create(folder, &file)?;
    }
    Ok((file, lock))
}

/// Returns the path of a folder's database, if this release can read its format. `folder` may also be that file.
pub(crate) fn find_readable(folder: &Path) -> Result<PathBuf, FolderError> {
    let file = if folder.is_file() { folder.into() } else { folder.join(DATABASE_FILE) };
    if !file.try_exists().map_err(|error| FolderError::io(folder, error))? {
        return Err(FolderError::Empty(folder.into()));
    }
    check_format(&file)?;
    Ok(file)
}

/// Creates the database under a temporary name and then renames it, so that an empty or short file always means damage.
fn create(folder: &Path, file: &Path) -> Result<(), FolderError> {
    let temporary = file.with_extension("new");
    File::create(&temporary).map_err(|error| FolderError::io(&temporary, error))?;
    let created = Connection::open(std::path::absolute(&temporary).map_err(StoreError::from)?).and_then(|db| {
        db.execute_batch(&format!(
            "PRAGMA journal_mode = OFF; PRAGMA auto_vacuum = INCREMENTAL; BEGIN;
             PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {SCHEMA_FORMAT}; {SCHEMA} COMMIT;"
        ))
    });
    created.map_err(|error| FolderError::io(folder, io::Error::other(store_error(&temporary, &error).cause())))?;
    // On Windows `sync_all` is `FlushFileBuffers`, which needs a handle that may write.
    let synced = File::options().write(true).open(&temporary).and_then(|temporary| temporary.sync_all());
    synced.and_then(|()| fs::rename(&temporary, file)).map_err(|error| FolderError::io(file, error))?;
    sync_entries(folder);
    Ok(())
}

/// Makes the names in a folder, and the folder's own name, outlast a crash. Not every system lets a folder be synced.
pub(crate) fn sync_entries(folder: &Path) {
    for folder in [folder, &folder.join("..")] {
        File::open(folder).and_then(|folder| folder.sync_all()).ok();
    }
}

/// Checks the application id and the format, and returns a read-only connection.
fn check_format(file: &Path) -> Result<Connection, FolderError> {
    let check = |application: u32, found: u32| match found {
        _ if application != APPLICATION_ID => Err(damaged(file, "it is no file of spritecast")),
        0 => Err(damaged(file, "it names no format")),
        1..=FORMAT => Ok(()),
        _ => Err(StoreError::Newer { location: file.display().to_string(), found }),
    };
    // The header is read here first, because SQLite takes an empty file for a new one, and deletes its WAL.
    let mut header = Vec::new();
    let read = File::open(file).and_then(|file| file.take(HEADER_BYTES as u64).read_to_end(&mut header));
    if read.map_err(|error| FolderError::io(file, error))? < HEADER_BYTES || !header.starts_with(b"SQLite format 3\0") {
        return Err(damaged(file, "it does not begin as an SQLite file does").into());
    }
    let word = |offset: usize| u32::from_be_bytes(header.as_chunks().0[offset / 4]);
    check(word(APPLICATION_ID_OFFSET), word(USER_VERSION_OFFSET))?;

    // The WAL may hold a newer header.
    let db = open_read_only(file)?;
    let pragma = |name| db.pragma_query_value(None, name, |row| row.get(0)).map_err(|error| store_error(file, &error));
    check(pragma("application_id")?, pragma("user_version")?)?;
    Ok(db)
}

fn check_integrity(db: &Connection, file: &Path) -> Result<(), StoreError> {
    let result = db.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0));
    match result.map_err(|error| store_error(file, &error))?.as_str() {
        "ok" => Ok(()),
        problem => Err(damaged(file, problem.lines().next_back().unwrap_or(problem))),
    }
}
