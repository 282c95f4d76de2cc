//! The user's own JSON on an object.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value};

use crate::{
    Error,
    limits::{DATA_BYTES, JSON_DEPTH},
};

/// The levels that stand around `data` in an exported scene, which has to load again.
const SURROUNDING_LEVELS: usize = 3;

/// Any JSON within the limits. `None` is the default, `{}`; in a patch it asks for the default.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Data(pub(crate) Option<Arc<Value>>);

impl Data {
    pub(crate) fn new(mut value: Value) -> Result<Self, Error> {
        let deepest = JSON_DEPTH - SURROUNDING_LEVELS;
        if depth(&value) > deepest {
            return Err(Error::limit(format!("it is past the limit of JSON nesting; use at most {deepest} levels")));
        }
        drop_zero_fractions(&mut value);
        let bytes = value.to_string().len();
        if bytes > DATA_BYTES {
            return Err(Error::limit(format!(
                "{bytes} bytes are past the limit of {DATA_BYTES} for an object's data; keep large values elsewhere"
            )));
        }
        Ok(Self((!value.is_null()).then(|| Arc::new(value))))
    }

    /// Roughly the bytes that it takes.
    pub(crate) fn memory(&self) -> usize {
        self.0.as_deref().map_or(0, memory)
    }

    /// The same value, with `{}` held as the default that it is.
    pub(crate) fn settled(self) -> Self {
        Self(self.0.filter(|value| !value.as_object().is_some_and(Map::is_empty)))
    }

    /// This value after a JSON Merge Patch (RFC 7396).
    pub(crate) fn merged(&self, patch: &Self) -> Result<Self, Error> {
        let Some(patch) = &patch.0 else { return Ok(Self(None)) };
        let mut value = self.0.as_deref().cloned().unwrap_or_default();
        merge(&mut value, patch);
        Self::new(value)
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(entries) => 1 + entries.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// JavaScript and Luau cannot tell `1.0` from `1`, so a world must not either.
fn drop_zero_fractions(value: &mut Value) {
    const EXACT: f64 = (1u64 << 53) as f64;
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_zero_fractions),
        Value::Object(entries) => entries.values_mut().for_each(drop_zero_fractions),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() <= EXACT) {
                *number = (whole as i64).into();
            }
        }
        _ => {}
    }
}

fn memory(value: &Value) -> usize {
    // A map's smallest node has room for eleven entries.
    const MAP_NODE: usize = 11 * (size_of::<String>() + size_of::<Value>());
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(memory).sum(),
            Value::Object(entries) if entries.is_empty() => 0,
            Value::Object(entries) => {
                MAP_NODE + entries.iter().map(|(key, value)| 64 + key.len() + memory(value)).sum::<usize>()
            }
            _ => 0,
        }
}

fn merge(target: &mut Value, patch: &Value) {
    let Value::Object(changes) = patch else { return target.clone_from(patch) };
    let mut entries = match target.take() {
        Value::Object(entries) => entries,
        _ => Map::new(),
    };
    for (key, change) in changes {
        if change.is_null() {
            entries.remove(key);
        } else {
            merge(entries.entry(key).or_insert(Value::Null), change);
        }
    }
    *target = Value::Object(entries);
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::new(Value::deserialize(from)?).map_err(de::Error::custom)
    }
}

super::schema!(Data, "Data", |_| { "description": "Your own JSON, at most 16 KiB. A patch merges it, as in RFC 7396." });
