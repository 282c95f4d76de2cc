//! Finds a place in JSON text.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::{after_index, after_key};

/// The offset of the value at `place`, or of the nearest value around it.
pub(super) fn locate(text: &str, mut place: &str) -> usize {
    let mut value = text.trim_start();
    while let Some((inner, rest)) = descend(value, place) {
        (value, place) = (inner, rest);
    }
    value.as_ptr().addr() - text.as_ptr().addr()
}

fn descend<'t, 'p>(value: &'t str, place: &'p str) -> Option<(&'t str, &'p str)> {
    if value.starts_with('[') {
        let (index, rest) = after_index(place)?;
        return Some((serde_json::from_str::<Vec<&RawValue>>(value).ok()?.get(index).copied()?.get(), rest));
    }
    let entries: BTreeMap<String, &RawValue> = serde_json::from_str(value).ok()?;
    entries.into_iter().filter_map(|(key, inner)| Some((inner.get(), after_key(place, &key)?))).next_back()
}
