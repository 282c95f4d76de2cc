//! Deserialises internally tagged enums with errors that name the field at fault.
//!
//! Serde buffers such an enum to find its tag, and then no longer knows which field an error came from.

use serde::{Deserializer, de};
use serde_json::{Map, Value};

use crate::json::deserialize_shared;

/// Precedes the field's name in an error message, so that `parse` can move the name into the error's place.
pub(crate) const FIELD_START: &str = "in field `";
/// Follows the field's name in an error message.
pub(crate) const FIELD_END: &str = "`: ";

/// Deserialises with `derived`, the derived implementation.
pub fn deserialize<'de, T, D: Deserializer<'de>>(
    from: D,
    tag: &str,
    derived: fn(&Value) -> serde_json::Result<T>,
) -> Result<T, D::Error> {
    let value: Value = deserialize_shared(from)?;
    derived(&value).map_err(|error| de::Error::custom(explain(&error, &value, tag, &|value| derived(value).err())))
}

/// The message of an error, with the name of the first field that gives the same one alone.
fn explain(
    error: &serde_json::Error,
    value: &Value,
    tag: &str,
    error_of: &dyn Fn(&Value) -> Option<serde_json::Error>,
) -> String {
    let message = error.to_string();
    let gives_same_error = |field: &&str| {
        let alone = Map::from_iter([tag, *field].map(|name| (name.into(), value[name].clone())));
        error_of(&alone.into()).is_some_and(|error| error.to_string() == message)
    };
    let names_field = ["missing field", "unknown field"].iter().any(|start| message.starts_with(start));
    let fields = value.as_object().filter(|_| !names_field).into_iter().flat_map(Map::keys).map(String::as_str);
    match fields.clone().filter(|&field| field == tag).chain(fields.take(MAX_FIELDS)).find(gives_same_error) {
        Some(field) => format!("{FIELD_START}{field}{FIELD_END}{message}"),
        None => message,
    }
}

/// The most fields that are tried. No variant has more, and trying every field of a huge input would be slow.
const MAX_FIELDS: usize = 16;

/// Implements `Serialize` and `Deserialize` for an enum that derives them with `#[serde(remote = "Self", tag = …)]`.
#[macro_export]
macro_rules! tagged {
    ($type:ident, $tag:literal) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                $type::serialize(self, to)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                // It is not generic, so it is compiled once.
                fn derived(value: &serde_json::Value) -> serde_json::Result<$type> {
                    $type::deserialize(value)
                }
                $crate::tagged::deserialize(from, $tag, derived)
            }
        }
    };
}
