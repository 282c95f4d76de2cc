//! The values that set the weight and the spacing of a text. Each is validated when it is parsed.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spritecast_values::{Coord, Whole, limits::LOOK_SIDE, schema};

use crate::limits::LINE_HEIGHT;

/// How bold letters are, from 1 to 1,000 as in CSS.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Weight(pub(crate) u16);

impl Weight {
    /// The weight of ordinary text.
    pub const NORMAL: Self = Self(400);
    /// The weight of bold text.
    pub const BOLD: Self = Self(700);

    /// The weight that is nearest to a number.
    pub(crate) fn nearest(number: f32) -> Self {
        Self((number.round() as u16).clamp(1, 1_000))
    }
}

impl<'de> Deserialize<'de> for Weight {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Weight;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#"a whole number from 1 to 1000, "normal" or "bold""#)
            }

            fn visit_str<E: de::Error>(self, word: &str) -> Result<Weight, E> {
                match (word, word.parse()) {
                    ("normal", _) => Ok(Weight::NORMAL),
                    ("bold", _) => Ok(Weight::BOLD),
                    (_, Ok(number)) => self.visit_u64(number),
                    _ => Err(E::invalid_value(de::Unexpected::Str(word), &self)),
                }
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<Weight, E> {
                Whole::<1, 1_000>::deserialize(de::value::F64Deserializer::new(number))
                    .map(|whole| Weight(whole.get() as u16))
            }

            fn visit_i64<E: de::Error>(self, number: i64) -> Result<Weight, E> {
                self.visit_f64(number as f64)
            }

            fn visit_u64<E: de::Error>(self, number: u64) -> Result<Weight, E> {
                self.visit_f64(number as f64)
            }
        }

        from.deserialize_any(Visitor)
    }
}

schema!(Weight, "Weight", |_| {
    "description": "400 is `normal`, and 700 is `bold`.",
    "anyOf": [{ "type": "integer", "minimum": 1, "maximum": 1_000 }, { "type": "string", "enum": ["normal", "bold"] }],
});

/// The height of a line, as a multiple of the size of its letters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LineHeight(pub(crate) f64);

impl Serialize for LineHeight {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Coord(self.0).serialize(to)
    }
}

impl<'de> Deserialize<'de> for LineHeight {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match Coord::deserialize(from)?.0 {
            factor if (0.0..=LINE_HEIGHT).contains(&factor) => Ok(Self(factor)),
            factor => Err(de::Error::custom(format_args!(
                "{factor} is past the limit of a line's height, which is a multiple of size and not pixels; use a \
                 number from 0 to {LINE_HEIGHT}, such as 1.4"
            ))),
        }
    }
}

schema!(LineHeight, "LineHeight", |_| { "type": "number", "minimum": 0, "maximum": LINE_HEIGHT });

/// The pixels that are added after each letter. A negative amount moves letters closer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LetterSpacing(pub(crate) f64);

impl Serialize for LetterSpacing {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Coord(self.0).serialize(to)
    }
}

impl<'de> Deserialize<'de> for LetterSpacing {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match Coord::deserialize(from)?.0 {
            pixels if pixels.abs() <= LOOK_SIDE.into() => Ok(Self(pixels)),
            pixels => Err(de::Error::custom(format_args!(
                "{pixels} is past the limit of the space between letters; use a number from -{LOOK_SIDE} to {LOOK_SIDE}"
            ))),
        }
    }
}

schema!(LetterSpacing, "LetterSpacing", |_| { "type": "number", "minimum": -i64::from(LOOK_SIDE), "maximum": LOOK_SIDE });

/// A number of lines.
pub type LineCount = Whole<1, 10_000>;
