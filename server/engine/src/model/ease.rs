//! The curves by which a tween gathers and loses speed.

use std::{f64::consts::TAU, fmt};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spritecast_values::{Coord, schema};

/// How far a Bézier curve's control points may lie from 0, in multiples of the distance.
const MAX_OVERSHOOT: f64 = 10.0;

/// How a step gathers and loses speed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ease {
    /// A curve with a name.
    Named(EaseName),
    /// The control points x1, y1, x2, y2 of a cubic Bézier curve from 0,0 to 1,1, as in CSS.
    Bezier([Coord; 4]),
}

/// A curve with a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum EaseName {
    /// u
    Linear,
    /// u²
    In,
    /// 1 - (1 - u)²
    Out,
    /// 3u² - 2u³
    InOut,
    /// Passes the target by a tenth, and comes back.
    Back,
    /// Swings about the target like a spring.
    Elastic,
    /// Drops onto the target, and rebounds three times.
    Bounce,
}

impl Default for Ease {
    fn default() -> Self {
        Self::Named(EaseName::Linear)
    }
}

impl Ease {
    /// The fraction of the distance that is covered after the fraction `u` of the time. It may lie outside 0 to 1.
    #[inline]
    pub(crate) fn at(self, u: f64) -> f64 {
        match self {
            Self::Named(EaseName::Linear) => u,
            Self::Named(EaseName::In) => u * u,
            Self::Named(EaseName::Out) => 1.0 - (1.0 - u) * (1.0 - u),
            Self::Named(EaseName::InOut) => 3.0 * u * u - 2.0 * u * u * u,
            Self::Named(EaseName::Back) => back(u),
            Self::Named(EaseName::Elastic) => 1.0 - libm::exp2(-10.0 * u) * libm::cos(u * TAU / 0.3),
            Self::Named(EaseName::Bounce) => bounce(u),
            Self::Bezier(points) => bezier(points.map(Coord::get), u),
        }
    }

    fn from_control_points<E: de::Error>(points: [Coord; 4]) -> Result<Self, E> {
        let [x1, y1, x2, y2] = points.map(Coord::get);
        if [x1, x2].iter().all(|x| (0.0..=1.0).contains(x)) && y1.abs().max(y2.abs()) <= MAX_OVERSHOOT {
            return Ok(Self::Bezier(points));
        }
        Err(E::custom(format_args!(
            "this curve is out of range; keep x1 and x2 from 0 to 1, and y1 and y2 within ±{MAX_OVERSHOOT}"
        )))
    }
}

fn back(u: f64) -> f64 {
    /// Gives an overshoot of 10%.
    const TENSION: f64 = 1.70158;
    let left = u - 1.0;
    1.0 + left * left * ((TENSION + 1.0) * left + TENSION)
}

/// A fall, and then three parabolas, each half as long as the one before.
fn bounce(u: f64) -> f64 {
    // The time is in units of the fall.
    let time = 2.75 * u;
    let (apex, half_length) = match time {
        ..1.0 => (0.0, 1.0),
        ..2.0 => (1.5, 0.5),
        ..2.5 => (2.25, 0.25),
        _ => (2.625, 0.125),
    };
    1.0 - half_length * half_length + (time - apex) * (time - apex)
}

/// The curve's y where its x is `u`. Its x never falls, so bisection finds that point.
fn bezier([x1, y1, x2, y2]: [f64; 4], u: f64) -> f64 {
    const BISECTIONS: usize = 32;
    let cubic = |first: f64, second: f64, t: f64| 3.0 * (1.0 - t) * t * ((1.0 - t) * first + t * second) + t * t * t;
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..BISECTIONS {
        let middle = (low + high) / 2.0;
        *(if cubic(x1, x2, middle) < u { &mut low } else { &mut high }) = middle;
    }
    cubic(y1, y2, (low + high) / 2.0)
}

impl Serialize for Ease {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Named(name) => name.serialize(to),
            Self::Bezier(points) => points.serialize(to),
        }
    }
}

impl<'de> Deserialize<'de> for Ease {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Ease;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#"a name such as "out", or a Bézier curve as [x1, y1, x2, y2]"#)
            }

            /// Also reads CSS's `cubic-bezier(…)`, which is what tools for drawing such curves give.
            fn visit_str<E: de::Error>(self, text: &str) -> Result<Ease, E> {
                let Some(list) = text.strip_prefix("cubic-bezier(").and_then(|rest| rest.strip_suffix(')')) else {
                    return EaseName::deserialize(de::value::StrDeserializer::new(text)).map(Ease::Named);
                };
                let numbers: Option<Vec<_>> = list.split(',').map(|n| Coord::new(n.trim().parse().ok()?)).collect();
                match numbers.and_then(|numbers| numbers.try_into().ok()) {
                    Some(points) => Ease::from_control_points(points),
                    None => Err(E::invalid_value(de::Unexpected::Str(text), &self)),
                }
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Ease, A::Error> {
                Deserialize::deserialize(de::value::SeqAccessDeserializer::new(list))
                    .and_then(Ease::from_control_points)
            }
        }

        from.deserialize_any(Visitor)
    }
}

schema!(Ease, "Ease", |generator| {
    "description": "How a step gathers and loses speed: a name, or a cubic Bézier curve as in CSS.",
    "anyOf": [
        generator.subschema_for::<EaseName>(),
        { "type": "array", "items": { "type": "number" }, "minItems": 4, "maxItems": 4 },
        { "type": "string", "pattern": "^cubic-bezier\\(.*\\)$" },
    ],
    "examples": ["out", [0.25, 0.1, 0.25, 1]],
});
