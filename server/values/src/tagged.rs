//! Enums whose variant one field names. Serde reads those ahead, and then cannot say which field is wrong.

use serde::{Deserialize, Deserializer, de};
use serde_json::{Map, Value};

/// Stands before the field's name in a complaint, and [`FIELD_END`] after it.
pub(crate) const FIELD_START: &str = "in field `";
pub(crate) const FIELD_END: &str = "`: ";

/// Reads with `derived`. If that fails, the field at fault is the one that fails in the same way beside the tag alone.
pub fn read<'de, T, D: Deserializer<'de>>(
    from: D,
    tag: &str,
    derived: impl Fn(&Value) -> serde_json::Result<T>,
) -> Result<T, D::Error> {
    let value = Value::deserialize(from)?;
    derived(&value).map_err(|error| {
        let complaint = error.to_string();
        let fails_alike = |field: &&str| {
            let alone = Map::from_iter([tag, *field].map(|name| (name.into(), value[name].clone())));
            derived(&alone.into()).is_err_and(|error| error.to_string() == complaint)
        };
        let names_field = ["missing field", "unknown field"].iter().any(|start| complaint.starts_with(start));
        let fields = value.as_object().filter(|_| !names_field).into_iter().flat_map(Map::keys).map(String::as_str);
        match fields.clone().filter(|&field| field == tag).chain(fields.take(MOST_FIELDS)).find(fails_alike) {
            Some(field) => de::Error::custom(format_args!("{FIELD_START}{field}{FIELD_END}{complaint}")),
            None => de::Error::custom(complaint),
        }
    })
}

/// No variant has more, and trying a flood of them would take long.
const MOST_FIELDS: usize = 16;

/// Gives an enum with `#[serde(remote = "Self", tag = …)]` its traits.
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
                $crate::tagged::read(from, $tag, |value| $type::deserialize(value))
            }
        }
    };
}
