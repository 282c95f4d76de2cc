//! Translates the errors of SQLite into those of a store.

use std::path::Path;

use rusqlite::ErrorCode;
use spritecast_runtime::store::StoreError;

/// What an error of SQLite means for the worlds in this file.
pub(crate) fn store_error(file: &Path, error: &rusqlite::Error) -> StoreError {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => StoreError::Unavailable("the disk is full".into()),
        Some(ErrorCode::SystemIoFailure) => StoreError::Unavailable("the disk is full, or it has failed".into()),
        // The generic code, or none, means that a table or a value does not match the schema.
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) | None => {
            damaged(file, error.to_string())
        }
        Some(_) => StoreError::Unavailable(format!("{}: {error}", file.display())),
    }
}

pub(crate) fn damaged(file: &Path, cause: impl Into<String>) -> StoreError {
    StoreError::Damaged { location: file.display().to_string(), cause: cause.into() }
}
