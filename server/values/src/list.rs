//! Lists of bounded length.

use std::{fmt, marker::PhantomData, ops::Deref, sync::Arc};

#[cfg(feature = "schema")]
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::{limits, number::Coord};

/// The points of a shape or a path.
pub type Points = List<[Coord; 2], 2, { limits::POINTS }>;

/// A list of `MIN` to `MAX` items. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct List<T, const MIN: usize, const MAX: usize>(Arc<[T]>);

impl<T, const MAX: usize> Default for List<T, 0, MAX> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T, const MIN: usize, const MAX: usize> List<T, MIN, MAX> {
    /// A list of these items, if there are enough and not too many.
    pub fn new(items: Vec<T>) -> Option<Self> {
        (MIN..=MAX).contains(&items.len()).then(|| Self(items.into()))
    }
}

impl<T, const MAX: usize> List<T, 1, MAX> {
    /// A list of one item.
    pub fn single(item: T) -> Self {
        Self([item].into())
    }
}

impl<T, const MIN: usize, const MAX: usize> Deref for List<T, MIN, MAX> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'de, T: Deserialize<'de>, const MIN: usize, const MAX: usize> Deserialize<'de> for List<T, MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor<T, const MIN: usize, const MAX: usize>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>, const MIN: usize, const MAX: usize> de::Visitor<'de> for Visitor<T, MIN, MAX> {
            type Value = List<T, MIN, MAX>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "a list of {MIN} to {MAX} items")
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
                let mut items = Vec::new();
                while let Some(item) = list.next_element()? {
                    if items.len() == MAX {
                        return Err(de::Error::custom(format_args!(
                            "the list is past its limit; use at most {MAX} items"
                        )));
                    }
                    items.push(item);
                }
                if items.len() < MIN {
                    return Err(de::Error::invalid_length(items.len(), &self));
                }
                Ok(List(items.into()))
            }
        }

        from.deserialize_seq(Visitor(PhantomData))
    }
}

#[cfg(feature = "schema")]
impl<T: JsonSchema, const MIN: usize, const MAX: usize> JsonSchema for List<T, MIN, MAX> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        std::any::type_name::<Self>().into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "array", "items": generator.subschema_for::<T>(), "minItems": MIN, "maxItems": MAX })
    }
}
