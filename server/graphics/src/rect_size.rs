//! The size of a rectangle as it is written, where a side may be `"fit"`.

use std::fmt;

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, IntoDeserializer},
};
use spritecast_values::{Length, schema};

const FIT: &str = "fit";

/// The width and the height.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct RectSize(pub [Side; 2]);

/// A length, or `None` for a side that follows the object's children.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Side(pub Option<Length>);

impl Serialize for Side {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Some(length) => length.serialize(to),
            None => to.serialize_str(FIT),
        }
    }
}

impl Serialize for RectSize {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if self.0 == [Side(None); 2] { to.serialize_str(FIT) } else { self.0.serialize(to) }
    }
}

impl<'de> Deserialize<'de> for Side {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Side;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#"a number, or "fit""#)
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<Side, E> {
                Length::deserialize(number.into_deserializer()).map(|length| Side(Some(length)))
            }

            fn visit_i64<E: de::Error>(self, number: i64) -> Result<Side, E> {
                self.visit_f64(number as f64)
            }

            fn visit_u64<E: de::Error>(self, number: u64) -> Result<Side, E> {
                self.visit_f64(number as f64)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Side, E> {
                match text.trim().parse() {
                    Ok(number) => self.visit_f64(number),
                    Err(_) if text == FIT => Ok(Side(None)),
                    Err(_) => Err(E::invalid_type(de::Unexpected::Str(text), &self)),
                }
            }
        }

        from.deserialize_any(Visitor)
    }
}

impl<'de> Deserialize<'de> for RectSize {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = RectSize;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#"a list of 2, or "fit""#)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<RectSize, E> {
                let fitted = (text == FIT).then_some(RectSize([Side(None); 2]));
                fitted.ok_or_else(|| E::invalid_type(de::Unexpected::Str(text), &self))
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<RectSize, A::Error> {
                Deserialize::deserialize(de::value::SeqAccessDeserializer::new(list)).map(RectSize)
            }
        }

        from.deserialize_any(Visitor)
    }
}

schema!(RectSize, "RectSize", |generator| {
    "anyOf": [
        {
            "type": "array",
            "items": { "anyOf": [generator.subschema_for::<Length>(), { "const": FIT }] },
            "minItems": 2,
            "maxItems": 2,
        },
        { "const": FIT },
    ],
});
