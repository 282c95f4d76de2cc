//! Reads a scene's files from disk, and records the version of each, so that `--watch` can tell when one has changed.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use spritecast_engine::{
    Error,
    spec::{Name, Scene},
};

use super::paths::{describe_read_error, resolve};

/// A file's time of modification and its length, or `None` if the file does not exist.
type Version = Option<(Option<SystemTime>, u64)>;

/// The files that loading a scene read or failed to find, each with the version that it had just before.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct FileVersions {
    files: RefCell<BTreeMap<PathBuf, Version>>,
    /// The file of each script that has one.
    scripts: RefCell<BTreeMap<Name, PathBuf>>,
}

impl FileVersions {
    /// The current versions of the same files.
    pub fn rescan(&self) -> Self {
        let files = self.files.borrow().keys().map(|path| (path.clone(), version_of(path))).collect();
        Self { files: RefCell::new(files), scripts: self.scripts.clone() }
    }

    /// The scripts whose files have changed since `before`, or `None` if any other file has changed.
    pub fn edited_scripts(&self, before: &Self) -> Option<Vec<Name>> {
        let (files, old, scripts) = (self.files.borrow(), before.files.borrow(), self.scripts.borrow());
        let is_edited = |path: &PathBuf| files.get(path) != old.get(path);
        let only_scripts =
            files.keys().filter(|path| is_edited(path)).all(|path| scripts.values().any(|own| own == path));
        only_scripts.then(|| scripts.iter().filter(|(_, path)| is_edited(path)).map(|(name, _)| name.clone()).collect())
    }

    /// Remembers which files of a scene in `folder` are scripts.
    pub(super) fn record_scripts(&self, folder: &Path, scene: &Scene) {
        let paths = scene
            .scripts
            .iter()
            .filter_map(|(name, script)| Some((name.clone(), resolve(folder, script.file.as_ref()?))));
        self.scripts.borrow_mut().extend(paths);
    }

    /// Reads a file of at most `limit` bytes, and records its version.
    pub(super) fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        self.files.borrow_mut().entry(path.into()).or_insert_with(|| version_of(path));
        let too_large = || io::Error::other(format!("it is past the limit of {limit} bytes, which --max-scene sets"));
        let file = File::open(path)?;
        if file.metadata()?.len() > limit as u64 {
            return Err(too_large());
        }
        let mut bytes = Vec::new();
        file.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
        if bytes.len() > limit { Err(too_large()) } else { Ok(bytes) }
    }

    /// Like [`Self::read`], for a file that a scene in `folder` refers to by `name`.
    pub(super) fn read_referenced(&self, folder: &Path, name: &str, limit: usize) -> Result<Arc<[u8]>, Error> {
        let path = resolve(folder, name);
        // Opening a named pipe could block for ever.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(Error::invalid(format!(
                "{} is not a file; name an image, a font, a sound, a script or a map",
                path.display()
            )));
        }
        self.read(&path, limit).map(Arc::from).map_err(|error| {
            Error::invalid(describe_read_error(
                &path,
                &error,
                "a path starts from the folder of the file that names it",
            ))
        })
    }
}

fn version_of(path: &Path) -> Version {
    path.metadata().ok().map(|found| (found.modified().ok(), found.len()))
}
