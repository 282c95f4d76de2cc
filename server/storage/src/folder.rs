//! The data folder: its lock, a new file, and the checks on an old one.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Read},
    path::{Path, PathBuf},
};

use rusqlite::Connection;

use super::{failure, reader, tables::SCHEMA};
use spritecast_runtime::store::{FORMAT, StoreError};

const FILE: &str = "spritecast.db";
const LOCK: &str = "lock";
/// What SQLite's header calls this kind of file.
const APPLICATION: u32 = u32::from_be_bytes(*b"SPRC");

/// Why a data folder cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error("{0} is in use by another server; stop that one, or give this one another --data folder")]
    InUse(PathBuf),
    #[error("{0} has no {FILE}; name the folder that a server was given with --data")]
    Empty(PathBuf),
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

pub(crate) fn log_of(file: &Path) -> PathBuf {
    file.with_extension("db-wal")
}

/// The folder's file, checked or new, and the lock that keeps other servers out until it is closed.
pub(crate) fn take(folder: &Path) -> Result<(PathBuf, File), FolderError> {
    let (file, in_folder) = (folder.join(FILE), |error| FolderError::io(folder, error));
    fs::create_dir_all(folder).map_err(in_folder)?;
    let lock = File::options().append(true).create(true).open(folder.join(LOCK)).map_err(in_folder)?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => FolderError::InUse(folder.into()),
        TryLockError::Error(error) => in_folder(error),
    })?;
    if file.try_exists().map_err(in_folder)? {
        File::options().write(true).open(&file).map_err(|error| FolderError::io(&file, error))?;
        check_pages(&check_format(&file)?, &file)?;
    } else if log_of(&file).exists() {
        return Err(damaged(&log_of(&file), format!("the {FILE} that it belongs to is missing")).into());
    } else {
        create(folder, &file)?;
    }
    Ok((file, lock))
}

/// The folder's file, if this release can read it.
pub(crate) fn visit(folder: &Path) -> Result<PathBuf, FolderError> {
    let file = if folder.is_file() { folder.into() } else { folder.join(FILE) };
    if !file.try_exists().map_err(|error| FolderError::io(folder, error))? {
        return Err(FolderError::Empty(folder.into()));
    }
    check_format(&file)?;
    Ok(file)
}

fn damaged(file: &Path, cause: impl Into<String>) -> StoreError {
    StoreError::Damaged { location: file.display().to_string(), cause: cause.into() }
}

/// The file gets its name only once it is whole, so that an empty or short one always means damage.
fn create(folder: &Path, file: &Path) -> Result<(), FolderError> {
    let draft = file.with_extension("new");
    File::create(&draft).map_err(|error| FolderError::io(&draft, error))?;
    let made = Connection::open(std::path::absolute(&draft).map_err(StoreError::from)?).and_then(|db| {
        db.execute_batch(&format!(
            "PRAGMA journal_mode = OFF; PRAGMA auto_vacuum = INCREMENTAL; BEGIN;
             PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {FORMAT}; {SCHEMA} COMMIT;"
        ))
    });
    made.map_err(|error| FolderError::io(folder, io::Error::other(failure(&draft, &error).cause())))?;
    let named = File::open(&draft).and_then(|draft| draft.sync_all()).and_then(|()| fs::rename(&draft, file));
    named.map_err(|error| FolderError::io(file, error))?;
    // Not every system lets a folder be opened and synced.
    for folder in [folder, &folder.join("..")] {
        File::open(folder).and_then(|folder| folder.sync_all()).ok();
    }
    Ok(())
}

fn check_format(file: &Path) -> Result<Connection, FolderError> {
    let judge = |application: u32, found: u32| match found {
        _ if application != APPLICATION => Err(damaged(file, "it is no file of spritecast")),
        0 => Err(damaged(file, "it names no format")),
        1..=FORMAT => Ok(()),
        _ => Err(StoreError::Newer { location: file.display().to_string(), found }),
    };
    // The header is read here first, because SQLite takes an empty file for a new one, and then deletes its log.
    let mut header = Vec::new();
    let read = File::open(file).and_then(|file| file.take(100).read_to_end(&mut header));
    if read.map_err(|error| FolderError::io(file, error))? < 100 || !header.starts_with(b"SQLite format 3\0") {
        return Err(damaged(file, "it does not begin as an SQLite file does").into());
    }
    let word = |offset: usize| u32::from_be_bytes(header.as_chunks().0[offset / 4]);
    judge(word(68), word(60))?;

    // The log may hold a newer header.
    let db = reader::connect(file)?;
    let pragma = |name| db.pragma_query_value(None, name, |row| row.get(0)).map_err(|error| failure(file, &error));
    judge(pragma("application_id")?, pragma("user_version")?)?;
    Ok(db)
}

fn check_pages(db: &Connection, file: &Path) -> Result<(), StoreError> {
    let verdict = db.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0));
    match verdict.map_err(|error| failure(file, &error))?.as_str() {
        "ok" => Ok(()),
        fault => Err(damaged(file, fault.lines().next_back().unwrap_or(fault))),
    }
}
