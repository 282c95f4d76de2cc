//! Helpers for types that implement or derive the serde and JSON Schema traits.

/// Implements `JsonSchema` from a literal schema, for a type whose `Deserialize` is written by hand.
#[macro_export]
macro_rules! schema {
    ($type:ty, $name:literal, |$generator:pat_param| $($body:tt)+) => {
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
