//! Finds the files that a scene names, even if the scene was written on another system, and explains a missing one.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use spritecast_engine::closest;

/// The path of `name` in `folder`. If there is no such file, `name` is read as Windows would read it: with backslashes
/// as separators, and ignoring case.
pub(super) fn resolve(folder: &Path, name: &str) -> PathBuf {
    let exact = folder.join(name);
    if exact.exists() {
        return exact;
    }
    Path::new(&name.replace('\\', "/")).iter().fold(folder.into(), |parent: PathBuf, part| {
        let (exact, wanted) = (parent.join(part), part.to_string_lossy().to_lowercase());
        let matches: Vec<_> = names_in(&parent).into_iter().filter(|name| name.to_lowercase() == wanted).collect();
        match &matches[..] {
            [only] if !exact.exists() => parent.join(only),
            _ => exact,
        }
    })
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}

/// Describes a failure to read a file. For a missing file, the message suggests a similar name, or else ends in `hint`.
pub(super) fn describe_read_error(path: &Path, error: &io::Error, hint: &str) -> String {
    if error.kind() != io::ErrorKind::NotFound {
        return format!("cannot read {}: {error}", path.display());
    }
    let siblings = names_in(path.parent().unwrap_or(path));
    let near = closest(&path.file_name().unwrap_or_default().to_string_lossy(), siblings.iter().map(String::as_str));
    let hint = near.map_or(hint.into(), |near| format!("did you mean {near:?}?"));
    format!("there is no file {}; {hint}", path.display())
}
