//! Numbers with a range.
//!
//! Input is checked by `Deserialize` or by `new`. The inner field is public for code that computes a value and keeps it
//! in range itself, such as the passes of a tick.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::limits::{COORDINATE, LOOK_SIDE};

/// Accepts any number, also in quotes, as no-code tools send them. Its error says "a number" where serde's would say "f64".
struct NumberVisitor;

impl de::Visitor<'_> for NumberVisitor {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number")
    }

    fn visit_f64<E>(self, number: f64) -> Result<f64, E> {
        // Adding zero turns -0 into 0, so that equal values have equal bits.
        Ok(number + 0.0)
    }

    fn visit_i64<E>(self, number: i64) -> Result<f64, E> {
        Ok(number as f64)
    }

    fn visit_u64<E>(self, number: u64) -> Result<f64, E> {
        Ok(number as f64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<f64, E> {
        let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
        self.visit_f64(number.ok_or_else(|| E::invalid_type(de::Unexpected::Str(text), &Self))?)
    }
}

/// Writes a whole number without a fraction: 5, not 5.0.
fn serialize_number<S: Serializer>(number: f64, to: S) -> Result<S::Ok, S::Error> {
    let whole = number as i64;
    if whole as f64 == number { to.serialize_i64(whole) } else { to.serialize_f64(number) }
}

fn out_of_range<E: de::Error>(number: f64, limit: &str, low: f64, high: f64) -> E {
    E::custom(format_args!("{number:?} is past the limit of {limit}; use a number from {low} to {high}"))
}

/// Declares `f64` newtypes, each with its description in errors and its inclusive range.
macro_rules! ranged {
    ($(#[doc = $doc:literal] $type:ident($what:literal, $low:expr, $high:expr);)+) => {$(
        #[doc = $doc]
        #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
        pub struct $type(pub f64);

        impl $type {
            /// The number, if it is in range.
            #[inline]
            pub fn new(number: f64) -> Option<Self> {
                ($low..=$high).contains(&number).then_some(Self(number + 0.0))
            }

            /// The number.
            #[inline]
            pub fn get(self) -> f64 {
                self.0
            }
        }

        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                serialize_number(self.0, to)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                let number = from.deserialize_any(NumberVisitor)?;
                Self::new(number).ok_or_else(|| out_of_range(number, $what, $low, $high))
            }
        }

        inline_schema!([] $type, { "type": "number", "minimum": $low, "maximum": $high });
    )+};
}

/// Implements `JsonSchema` with a schema that is repeated at each use, instead of being named.
macro_rules! inline_schema {
    ([$($generics:tt)*] $type:ty, $body:tt) => {
        #[cfg(feature = "schema")]
        impl<$($generics)*> schemars::JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($body)
            }
        }
    };
}

ranged! {
    /// A position, a speed or an angle.
    Coord("a coordinate or speed", -COORDINATE, COORDINATE);
    /// A size within a look, in pixels.
    Length("a side of a look", 0.0, f64::from(LOOK_SIDE));
    /// From 0 to 1.
    Fraction("a fraction", 0.0, 1.0);
    /// A duration.
    Seconds("a duration", 0.0, COORDINATE);
    /// A rate or a distance that something is divided by.
    Positive("a positive amount", 1e-6, COORDINATE);
    /// The least or the greatest zoom at which something shows.
    ZoomBound("a zoom", 0.0, COORDINATE);
}

/// A whole number from `LOW` to `HIGH`. Input may write it as `5.0`, as some languages do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Whole<const LOW: u32, const HIGH: u32>(pub u32);

impl<const LOW: u32, const HIGH: u32> Whole<LOW, HIGH> {
    /// The number, if it is in range.
    pub fn new(number: u32) -> Option<Self> {
        (LOW..=HIGH).contains(&number).then_some(Self(number))
    }

    /// The number.
    pub fn get(self) -> u32 {
        self.0
    }
}

impl<'de, const LOW: u32, const HIGH: u32> Deserialize<'de> for Whole<LOW, HIGH> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let number = from.deserialize_any(NumberVisitor)?;
        if number.fract() == 0.0 && (f64::from(LOW)..=f64::from(HIGH)).contains(&number) {
            return Ok(Self(number as u32));
        }
        let problem = if number.fract() == 0.0 { "is past the limit" } else { "is not whole" };
        Err(de::Error::custom(format_args!("{number} {problem}; use a whole number from {LOW} to {HIGH}")))
    }
}

inline_schema!([const LOW: u32, const HIGH: u32] Whole<LOW, HIGH>, { "type": "integer", "minimum": LOW, "maximum": HIGH });

/// A value for x and one for y, written as one number when they are the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair(pub [f64; 2]);

impl Serialize for Pair {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            [x, y] if x == y => serialize_number(x, to),
            both => both.map(Coord).serialize(to),
        }
    }
}

impl<'de> Deserialize<'de> for Pair {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Pair;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a number, or two as [x, y]")
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<Pair, E> {
                Coord::deserialize(de::value::F64Deserializer::new(number)).map(|both| Pair([both.0; 2]))
            }

            fn visit_i64<E: de::Error>(self, number: i64) -> Result<Pair, E> {
                self.visit_f64(number as f64)
            }

            fn visit_u64<E: de::Error>(self, number: u64) -> Result<Pair, E> {
                self.visit_f64(number as f64)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Pair, E> {
                let number = NumberVisitor
                    .visit_str::<E>(text)
                    .map_err(|_| E::invalid_type(de::Unexpected::Str(text), &self))?;
                self.visit_f64(number)
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Pair, A::Error> {
                let both = Vec::<Coord>::deserialize(de::value::SeqAccessDeserializer::new(list))?;
                match both[..] {
                    [x, y] => Ok(Pair([x.0, y.0])),
                    _ => Err(de::Error::invalid_length(both.len(), &self)),
                }
            }
        }

        from.deserialize_any(Visitor)
    }
}

crate::schema!(Pair, "Pair", |generator| {
    "description": "One number for both axes, or `[x, y]`.",
    "anyOf": [generator.subschema_for::<Coord>(), generator.subschema_for::<[Coord; 2]>()],
});
