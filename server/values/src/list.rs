//! Lists of bounded length.

use std::{fmt, marker::PhantomData, ops::Deref, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::{limits, number::Coord};

/// The points of a shape or a path.
pub type Points = List<[Coord; 2], 2, { limits::POINTS }>;

/// From `LEAST` to `MOST` items. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct List<T, const LEAST: usize, const MOST: usize>(Arc<[T]>);

impl<T, const MOST: usize> Default for List<T, 0, MOST> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T, const MOST: usize> List<T, 1, MOST> {
    /// A list of one item.
    pub fn single(item: T) -> Self {
        Self([item].into())
    }
}

impl<T, const LEAST: usize, const MOST: usize> Deref for List<T, LEAST, MOST> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'de, T: Deserialize<'de>, const LEAST: usize, const MOST: usize> Deserialize<'de> for List<T, LEAST, MOST> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor<T, const LEAST: usize, const MOST: usize>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>, const LEAST: usize, const MOST: usize> de::Visitor<'de> for Visitor<T, LEAST, MOST> {
            type Value = List<T, LEAST, MOST>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "a list of {LEAST} to {MOST} items")
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
                let mut items = Vec::new();
                while let Some(item) = list.next_element()? {
                    if items.len() == MOST {
                        return Err(de::Error::custom(format_args!(
                            "the list is past its limit; use at most {MOST} items"
                        )));
                    }
                    items.push(item);
                }
                if items.len() < LEAST {
                    return Err(de::Error::invalid_length(items.len(), &self));
                }
                Ok(List(items.into()))
            }
        }

        from.deserialize_seq(Visitor(PhantomData))
    }
}

impl<T: JsonSchema, const LEAST: usize, const MOST: usize> JsonSchema for List<T, LEAST, MOST> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        std::any::type_name::<Self>().into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "array", "items": generator.subschema_for::<T>(), "minItems": LEAST, "maxItems": MOST })
    }
}
