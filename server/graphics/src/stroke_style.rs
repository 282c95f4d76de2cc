//! The values of `dash` and `cap`.

use std::fmt;

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, IntoDeserializer},
};
use spritecast_values::{Length, List, schema};

use crate::limits::DASH_LENGTHS;

type Lengths = List<Length, 0, DASH_LENGTHS>;

/// How an open stroke, and each dash, ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Cap {
    /// In half a circle past its end.
    Round,
    /// Flat, at its end.
    Butt,
}

/// The lengths of dashes and gaps in turn. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Dash(Lengths);

impl Dash {
    /// An even number of lengths, as in SVG, or `None` if they add up to nothing and so leave the stroke whole.
    pub(crate) fn pattern(&self) -> Option<Vec<f64>> {
        let lengths: Vec<_> = self.0.iter().map(|length| length.0).collect();
        lengths.iter().any(|&length| length > 0.0).then(|| lengths.repeat(1 + lengths.len() % 2))
    }

    /// The bytes of the lengths.
    pub fn memory(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

impl<'de> Deserialize<'de> for Dash {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Dash;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("the lengths of a dash and a gap, such as [6, 4]")
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<Dash, E> {
                Lengths::deserialize(vec![number].into_deserializer()).map(Dash)
            }

            fn visit_i64<E: de::Error>(self, number: i64) -> Result<Dash, E> {
                self.visit_f64(number as f64)
            }

            fn visit_u64<E: de::Error>(self, number: u64) -> Result<Dash, E> {
                self.visit_f64(number as f64)
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Dash, A::Error> {
                Lengths::deserialize(de::value::SeqAccessDeserializer::new(list)).map(Dash)
            }
        }

        from.deserialize_any(Visitor)
    }
}

schema!(Dash, "Dash", |generator| {
    "anyOf": [generator.subschema_for::<Lengths>(), generator.subschema_for::<Length>()],
});
