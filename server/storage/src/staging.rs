//! Builds a new data folder under a temporary name, so that it appears whole or not at all.

use std::{
    fs, io,
    path::{Path, PathBuf},
    process,
};

use crate::{
    connection::wal_path,
    folder::{DATABASE_FILE, FolderError, LOCK_FILE, sync_entries},
};

/// A temporary folder that can become the data folder `destination`. It is removed on drop.
pub struct StagedFolder {
    temporary: PathBuf,
    destination: PathBuf,
}

impl StagedFolder {
    /// Creates the temporary folder. `destination` has to be an empty folder, or must not exist.
    pub fn create(destination: &Path) -> Result<Self, FolderError> {
        let failed = |error| FolderError::io(destination, error);
        let destination = std::path::absolute(destination).map_err(failed)?;
        // A folder that exists may be a mount point, or the only place where this user may write.
        let parent = match holds_anything(&destination) {
            Ok(true) => return Err(FolderError::NotEmpty(destination)),
            Ok(false) => &destination,
            Err(error) if error.kind() == io::ErrorKind::NotFound => destination.parent().unwrap_or(&destination),
            Err(error) => return Err(failed(error)),
        };
        let temporary = parent.join(format!(".spritecast-partial-{}-{:x}", process::id(), nanoseconds()));
        fs::create_dir_all(parent).and_then(|()| fs::create_dir(&temporary)).map_err(failed)?;
        Ok(Self { temporary, destination })
    }

    /// Where to open the store.
    pub fn path(&self) -> &Path {
        &self.temporary
    }

    /// Moves the database to the destination. Its store has to be closed.
    pub fn commit(self) -> Result<(), FolderError> {
        let (file, failed) = (self.temporary.join(DATABASE_FILE), |error| FolderError::io(&self.destination, error));
        if wal_path(&file).exists() {
            // SQLite keeps its log if it could not copy it into the database, and does not report that.
            return Err(failed(io::Error::other("the database could not be completed, and the disk may be full")));
        }
        fs::remove_file(self.temporary.join(LOCK_FILE)).map_err(failed)?;
        let final_file = self.destination.join(DATABASE_FILE);
        if final_file.exists() {
            return Err(FolderError::NotEmpty(self.destination.clone()));
        } else if self.destination.exists() {
            fs::rename(file, final_file).map_err(failed)?;
        } else {
            fs::rename(&self.temporary, &self.destination).map_err(failed)?;
        }
        sync_entries(&self.destination);
        Ok(())
    }
}

impl Drop for StagedFolder {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.temporary).ok();
    }
}

/// `lost+found` does not count, because a new file system has it.
fn holds_anything(folder: &Path) -> io::Result<bool> {
    Ok(fs::read_dir(folder)?.any(|entry| !entry.is_ok_and(|entry| entry.file_name() == "lost+found")))
}

/// Tells apart processes that have the same id, as those in containers do.
fn nanoseconds() -> u128 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos()
}
