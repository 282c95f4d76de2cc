//! The field `data`: JSON of the user's own on an object, with its limits and its merging.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value};
use spritecast_values::{Error, schema};

use super::{
    limits::{DATA_BYTES, JSON_DEPTH},
    memory::{json_bytes, shared_allocation},
};

/// The levels of nesting around `data` in an exported scene. They count toward the limit, so that every export loads.
const SURROUNDING_LEVELS: usize = 3;

/// Any JSON within the limits. `None` stands for the default, `{}`, and in a patch it restores that default.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Data(pub(crate) Option<Arc<Value>>);

impl Data {
    /// Fails if the value is past the limit of size or of nesting.
    pub fn new(mut value: Value) -> Result<Self, Error> {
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

    /// A finite number as data holds it. A whole one becomes an integer, so that it is written `5` and not `5.0`.
    pub fn number(number: f64) -> Value {
        whole_number(number).map_or_else(|| number.into(), Value::from)
    }

    /// An estimate of the bytes that the value takes.
    pub(crate) fn memory(&self) -> usize {
        self.0.as_deref().map_or(0, |value| shared_allocation(size_of::<Value>()) + json_bytes(value))
    }

    /// Replaces the value under a top-level key by a finite number, if there is such a key. The size is not checked.
    pub(crate) fn set_number(&mut self, key: &str, number: f64) {
        if let Some(place) = self.0.as_mut().and_then(|data| Arc::make_mut(data).get_mut(key)) {
            *place = Self::number(number);
        }
    }

    /// The same value, but with `{}` as `None`, so that it equals the default.
    pub(crate) fn normalised(self) -> Self {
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

/// The integer that a float equals, within the range in which floats hold every integer.
fn whole_number(float: f64) -> Option<i64> {
    const MAX_EXACT: f64 = (1u64 << 53) as f64;
    (float.abs() <= MAX_EXACT && float as i64 as f64 == float).then_some(float as i64)
}

/// JavaScript and Luau cannot tell `1.0` from `1`, so a world must not either.
fn drop_zero_fractions(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_zero_fractions),
        Value::Object(entries) => entries.values_mut().for_each(drop_zero_fractions),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().and_then(whole_number) {
                *number = whole.into();
            }
        }
        _ => {}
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

schema!(Data, "Data", |_| { "description": "Your own JSON, at most 16 KiB. A patch merges it, as in RFC 7396." });
