//! Helpers for types that implement or derive the serde and JSON Schema traits.

use std::fmt;

use serde::{Deserialize, Deserializer, de};

/// Implements `JsonSchema` from a literal schema, for a type whose `Deserialize` is written by hand. The calling
/// crate has to have the feature `schema`.
#[macro_export]
macro_rules! schema {
    ($type:ty, $name:literal, |$generator:pat_param| $($body:tt)+) => {
        #[cfg(feature = "schema")]
        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                $name.into()
            }

            fn json_schema($generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($($body)+)
            }
        }
    };
}

/// Whether `value` equals its type's default. For `#[serde(skip_serializing_if)]`.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// `true` or `false`, also in quotes, as no-code tools send them.
pub struct Flag(pub bool);

impl<'de> Deserialize<'de> for Flag {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Flag;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("true or false")
            }

            fn visit_bool<E>(self, flag: bool) -> Result<Flag, E> {
                Ok(Flag(flag))
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Flag, E> {
                let flag = text.trim().to_ascii_lowercase().parse();
                flag.map(Flag).map_err(|_| E::invalid_type(de::Unexpected::Str(text), &self))
            }
        }

        from.deserialize_any(Visitor)
    }
}
