//! Tiled's custom properties, which become an object's `data`, and its colours.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de};
use serde_json::{Map, Value};
use spritecast_values::{CollectByInsertion, Error};

/// The properties that say whether something blocks.
const SOLID_NAMES: [&str; 2] = ["solid", "collides"];

#[derive(Clone, Deserialize)]
struct Property {
    #[serde(default)]
    name: String,
    #[serde(default)]
    r#type: String,
    #[serde(default)]
    value: Value,
}

#[derive(Clone, Default)]
pub(crate) struct Properties(BTreeMap<String, Property>);

impl<'de> Deserialize<'de> for Properties {
    /// Tiled saves a list. Before version 1.2 it saved the values by name.
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let list: Vec<_> = match Value::deserialize(from)? {
            Value::Object(values) => {
                values.into_iter().map(|(name, value)| Property { name, r#type: String::new(), value }).collect()
            }
            list => Vec::deserialize(list).map_err(de::Error::custom)?,
        };
        Ok(Self(list.into_iter().map(|property| (property.name.clone(), property)).collect_by_insertion()))
    }
}

/// Gives what stands in `data` for a reference to the object that Tiled knows by this number.
pub(crate) type Reference<'a> = &'a dyn Fn(u32) -> Value;

impl Property {
    fn to_json(&self, reference: Reference<'_>) -> Value {
        match (&*self.r#type, &self.value) {
            ("object", Value::Number(number)) => reference(number.as_u64().unwrap_or(0) as u32),
            ("color", Value::String(text)) => parse_color(text).map_or_else(|_| self.value.clone(), css_color),
            ("class", Value::Object(_)) | ("list", _) => untyped(&self.value, reference),
            (_, value) => value.clone(),
        }
    }
}

/// A value whose type is not given. Only the items of its lists have types.
fn untyped(value: &Value, reference: Reference<'_>) -> Value {
    let item = |item: &Value| Property::deserialize(item).map_or_else(|_| item.clone(), |item| item.to_json(reference));
    match value {
        Value::Array(items) => items.iter().map(item).collect(),
        Value::Object(members) => Value::Object(
            members.iter().map(|(name, value)| (name.clone(), untyped(value, reference))).collect_by_insertion(),
        ),
        _ => value.clone(),
    }
}

impl Properties {
    /// These properties, and those of `defaults` that they lack.
    pub fn over(self, defaults: &Self) -> Self {
        Self(defaults.0.clone().into_iter().chain(self.0).collect_by_insertion())
    }

    pub fn to_json(&self, reference: Reference<'_>) -> Map<String, Value> {
        self.0.iter().map(|(name, property)| (name.clone(), property.to_json(reference))).collect_by_insertion()
    }

    /// Whether they say that their owner blocks, or that it does not.
    pub fn solid(&self) -> Option<bool> {
        let value = &SOLID_NAMES.iter().find_map(|&name| self.0.get(name))?.value;
        value.as_bool().or_else(|| value.as_str()?.parse().ok())
    }
}

/// Red, green, blue and alpha from `#RRGGBB` or `#AARRGGBB`, with or without the `#`.
pub(crate) fn parse_color(text: &str) -> Result<[u8; 4], Error> {
    let digits = text.trim_start_matches('#');
    match (digits.len(), u32::from_str_radix(digits, 16)) {
        (6, Ok(color)) => Ok((color << 8 | 0xff).to_be_bytes()),
        (8, Ok(color)) => Ok(color.rotate_left(8).to_be_bytes()),
        _ => Err(Error::invalid(format!("\"{text:.40}\" is no colour; write #RRGGBB or #AARRGGBB"))),
    }
}

pub(crate) fn css_color(color @ [.., alpha]: [u8; 4]) -> Value {
    let digits = u32::from_be_bytes(color);
    if alpha == u8::MAX { format!("#{:06x}", digits >> 8) } else { format!("#{digits:08x}") }.into()
}
