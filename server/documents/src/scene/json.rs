//! Finds a value in JSON text by its path, so that an error can name its line and column.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::field_path::{strip_index, strip_key};

/// The byte offset of the value at `path`, or of the innermost value on that path that exists.
pub(super) fn locate(text: &str, mut path: &str) -> usize {
    let mut value = text.trim_start();
    while let Some((inner, rest)) = descend(value, path) {
        (value, path) = (inner, rest);
    }
    value.as_ptr().addr() - text.as_ptr().addr()
}

/// Follows the first step of `path` into `value`. Returns the inner value and the rest of the path.
fn descend<'t, 'p>(value: &'t str, path: &'p str) -> Option<(&'t str, &'p str)> {
    if value.starts_with('[') {
        let (index, rest) = strip_index(path)?;
        return Some((serde_json::from_str::<Vec<&RawValue>>(value).ok()?.get(index).copied()?.get(), rest));
    }
    let entries: BTreeMap<String, &RawValue> = serde_json::from_str(value).ok()?;
    entries.into_iter().filter_map(|(key, inner)| Some((inner.get(), strip_key(path, &key)?))).next_back()
}
