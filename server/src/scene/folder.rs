//! Reads a scene's files from disk, also if the scene was written on another system.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use spritecast_engine::{
    Error, closest,
    spec::{Name, Scene},
};

/// When a file was changed and how long it is, if it exists.
type Version = Option<(Option<SystemTime>, u64)>;

/// The files that a scene was read from, or that it lacked, each as it was just before.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Visited {
    files: RefCell<BTreeMap<PathBuf, Version>>,
    scripts: RefCell<BTreeMap<Name, PathBuf>>,
}

impl Visited {
    /// The same files as they are now.
    pub fn again(&self) -> Self {
        let files = self.files.borrow().keys().map(|path| (path.clone(), version_of(path))).collect();
        Self { files: RefCell::new(files), scripts: self.scripts.clone() }
    }

    /// The scripts whose files have changed since `before`, unless any other file has changed too.
    pub fn edited_scripts(&self, before: &Self) -> Option<Vec<Name>> {
        let (files, old, scripts) = (self.files.borrow(), before.files.borrow(), self.scripts.borrow());
        let is_edited = |path: &PathBuf| files.get(path) != old.get(path);
        let only_scripts =
            files.keys().filter(|path| is_edited(path)).all(|path| scripts.values().any(|own| own == path));
        only_scripts.then(|| scripts.iter().filter(|(_, path)| is_edited(path)).map(|(name, _)| name.clone()).collect())
    }

    /// Remembers which files of a scene in `folder` are scripts.
    pub(super) fn note_scripts(&self, folder: &Path, scene: &Scene) {
        let paths =
            scene.scripts.iter().filter_map(|(name, script)| Some((name.clone(), find(folder, script.file.as_ref()?))));
        self.scripts.borrow_mut().extend(paths);
    }

    /// Reads a file of at most `limit` bytes.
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

    /// Reads a file that a scene in `folder` names.
    pub(super) fn read_named(&self, folder: &Path, name: &str, limit: usize) -> Result<Arc<[u8]>, Error> {
        let path = find(folder, name);
        // Opening a pipe would wait for ever.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(Error::invalid(format!("{} is not a file; name an image, a font or a script", path.display())));
        }
        self.read(&path, limit)
            .map(Arc::from)
            .map_err(|error| Error::invalid(describe(&path, &error, "a path starts from the folder of the scene file")))
    }
}

fn version_of(path: &Path) -> Version {
    path.metadata().ok().map(|found| (found.modified().ok(), found.len()))
}

/// The path as written if there is such a file; else as Windows would read it, with backslashes and in any case.
fn find(folder: &Path, name: &str) -> PathBuf {
    let exact = folder.join(name);
    if exact.exists() {
        return exact;
    }
    Path::new(&name.replace('\\', "/")).iter().fold(folder.into(), |parent: PathBuf, part| {
        let (exact, wanted) = (parent.join(part), part.to_string_lossy().to_lowercase());
        let alike: Vec<_> = names_in(&parent).into_iter().filter(|name| name.to_lowercase() == wanted).collect();
        match &alike[..] {
            [only] if !exact.exists() => parent.join(only),
            _ => exact,
        }
    })
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}

/// Why a file was not read. `cure` is for one that is missing and has no near namesake.
pub(super) fn describe(path: &Path, error: &io::Error, cure: &str) -> String {
    if error.kind() != io::ErrorKind::NotFound {
        return format!("cannot read {}: {error}", path.display());
    }
    let beside = names_in(path.parent().unwrap_or(path));
    let near = closest(&path.file_name().unwrap_or_default().to_string_lossy(), beside.iter().map(String::as_str));
    let cure = near.map_or(cure.into(), |near| format!("did you mean {near:?}?"));
    format!("there is no file {}; {cure}", path.display())
}
