//! The values of `fill`, `stroke` and `color`: a colour or a gradient, as it is written, and as a tween changes it.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spritecast_values::{Color, Coord, Fraction, List, Pair, is_default, schema};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    color_stop::{ColorStop, resolved_offsets},
    limits::GRADIENT_STOPS,
};

type Stops = List<ColorStop, 1, GRADIENT_STOPS>;

/// The direction of a linear gradient that names none: downwards, as in CSS.
const DEFAULT_ANGLE: f64 = 180.0;

/// What a part of a text or a shape is painted with. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub enum Paint {
    /// The same everywhere.
    Color(Color),
    /// Colours that run into each other over the look's box.
    Gradient(Arc<Gradient>),
}

/// Colour stops, and how they lie in a box.
#[derive(Clone, Debug, PartialEq)]
pub struct Gradient {
    pub(crate) form: Form,
    pub(crate) stops: Stops,
}

/// What is left out has its default, and is left out again when it is read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Linear { angle: Option<Coord> },
    Radial { center: Option<[Coord; 2]>, radius: Option<Pair> },
}

impl Form {
    /// A linear gradient's angle and three zeros, or a radial one's centre and radii.
    pub fn numbers(self) -> [f64; 4] {
        match self {
            Self::Linear { angle } => [angle.map_or(DEFAULT_ANGLE, Coord::get), 0.0, 0.0, 0.0],
            Self::Radial { center, radius } => {
                let [x, y] = center.map_or([0.5; 2], |center| center.map(Coord::get));
                let [radius_x, radius_y] = radius.map_or([0.5; 2], |radius| radius.0);
                [x, y, radius_x, radius_y]
            }
        }
    }

    fn toward(self, target: Self, fraction: f64) -> Self {
        let (from, to) = (self.numbers(), target.numbers());
        let [a, b, c, d] = [0, 1, 2, 3].map(|at| from[at] + (to[at] - from[at]) * fraction);
        match (self, target) {
            _ if self == target => self,
            (Self::Linear { .. }, Self::Linear { .. }) => Self::Linear { angle: Some(Coord(a)) },
            (Self::Radial { .. }, Self::Radial { .. }) => {
                Self::Radial { center: Some([a, b].map(Coord)), radius: Some(Pair([c, d])) }
            }
            _ if fraction < 0.5 => self,
            _ => target,
        }
    }
}

impl Paint {
    /// Opaque white.
    pub const WHITE: Self = Self::Color(Color::WHITE);

    /// Whether nothing shows through it.
    pub(crate) fn is_opaque(&self) -> bool {
        match self {
            Self::Color(color) => color.is_opaque(),
            Self::Gradient(gradient) => gradient.stops.iter().all(|stop| stop.color.is_opaque()),
        }
    }

    /// The gradient, unless it is one colour.
    pub fn gradient(&self) -> Option<&Gradient> {
        if let Self::Gradient(gradient) = self { Some(gradient) } else { None }
    }

    /// The bytes that the paint holds on the heap.
    pub fn memory(&self) -> usize {
        /// The counts of two `Arc`s, and the rounding of their allocations.
        const OVERHEAD_BYTES: usize = 64;
        self.gradient().map_or(0, |gradient| OVERHEAD_BYTES + size_of::<Gradient>() + size_of_val(&gradient.stops[..]))
    }

    /// A word for a cache key, which covers all that the paint's pixels depend on.
    pub(crate) fn hash_word(&self) -> u64 {
        let color_word = |color: Color| u64::from(u32::from_le_bytes(color.rgba()));
        let Gradient { form, stops } = match self {
            Self::Color(color) => return color_word(*color),
            Self::Gradient(gradient) => &**gradient,
        };
        let kind = if let Form::Linear { angle } = form { u64::from(angle.is_some()) } else { 2 };
        let stop_words = |stop: &ColorStop| [stop.offset.map_or(u64::MAX, |at| at.0.to_bits()), color_word(stop.color)];
        let form_words = form.numbers().map(f64::to_bits).into_iter().chain([kind]);
        xxh3_64(bytemuck::cast_slice(&form_words.chain(stops.iter().flat_map(stop_words)).collect::<Vec<_>>()))
    }

    /// The paint that lies this fraction of the way to `target`. It goes no further than either end.
    ///
    /// A colour counts as a gradient of that colour, and the gradient with fewer stops repeats its last.
    #[must_use]
    pub fn toward(&self, target: &Self, fraction: f64) -> Self {
        let (form, [from, to]) = match (self, target) {
            _ if fraction <= 0.0 => return self.clone(),
            _ if fraction >= 1.0 => return target.clone(),
            (Self::Color(from), Self::Color(to)) => return Self::Color(from.toward(*to, fraction)),
            (Self::Gradient(from), Self::Color(to)) => (from.form, [from.stops(None), from.stops(Some(*to))]),
            (Self::Color(from), Self::Gradient(to)) => (to.form, [to.stops(Some(*from)), to.stops(None)]),
            (Self::Gradient(from), Self::Gradient(to)) => {
                (from.form.toward(to.form, fraction), [from.stops(None), to.stops(None)])
            }
        };
        let stop = |index: usize| {
            let [(start, from), (end, to)] = [&from, &to].map(|stops| stops[index.min(stops.len() - 1)]);
            let offset = Fraction((start + (end - start) * fraction).clamp(0.0, 1.0));
            ColorStop { offset: Some(offset), color: from.toward(to, fraction) }
        };
        let stops = Stops::new((0..from.len().max(to.len())).map(stop).collect());
        Self::Gradient(Arc::new(Gradient { form, stops: stops.expect("it has as many stops as one of its ends") }))
    }

    /// Reads a paint, or `None` for `null` and for the word `none`.
    pub fn deserialize_optional<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Self>, D::Error> {
        struct Optional(Option<Paint>);

        impl<'de> Deserialize<'de> for Optional {
            fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                from.deserialize_any(PaintVisitor).map(Self)
            }
        }

        Ok(Option::<Optional>::deserialize(from)?.and_then(|paint| paint.0))
    }
}

impl From<Color> for Paint {
    fn from(color: Color) -> Self {
        Self::Color(color)
    }
}

impl Gradient {
    /// The offset and the colour of each stop. With `color`, all have that one.
    pub(crate) fn stops(&self, color: Option<Color>) -> Vec<(f64, Color)> {
        let colors = self.stops.iter().map(|stop| color.unwrap_or(stop.color));
        resolved_offsets(&self.stops).into_iter().zip(colors).collect()
    }
}

// A gradient as it is written in JSON. The doc comments appear in the OpenAPI description.
/// Exactly one of `linear` and `radial`.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "schema", schemars(rename = "Gradient", extend("examples" = [{"linear": ["gold", [0.8, "crimson"]], "angle": 90}])))]
struct GradientFields {
    /// The colours from one side of the look's box to the other.
    #[serde(skip_serializing_if = "is_default")]
    linear: Option<Stops>,
    /// Where `linear` runs to, in degrees clockwise from up. Default 180.
    #[serde(skip_serializing_if = "is_default")]
    angle: Option<Coord>,
    /// The colours from the centre outwards.
    #[serde(skip_serializing_if = "is_default")]
    radial: Option<Stops>,
    /// The centre of `radial`, in fractions of the box. Default `[0.5, 0.5]`.
    #[serde(skip_serializing_if = "is_default")]
    center: Option<[Coord; 2]>,
    /// Where `radial` ends, in fractions of the box's width and height. Default 0.5.
    #[serde(skip_serializing_if = "is_default")]
    radius: Option<Pair>,
}

impl TryFrom<GradientFields> for Gradient {
    type Error = &'static str;

    fn try_from(GradientFields { linear, angle, radial, center, radius }: GradientFields) -> Result<Self, Self::Error> {
        match (linear, radial) {
            (Some(_), None) if center.is_some() || radius.is_some() => {
                Err("only a radial gradient has a center and a radius; leave them out")
            }
            (None, Some(_)) if angle.is_some() => Err("only a linear gradient has an angle; leave it out"),
            (Some(stops), None) => Ok(Self { form: Form::Linear { angle }, stops }),
            (None, Some(stops)) => Ok(Self { form: Form::Radial { center, radius }, stops }),
            _ => Err("a gradient has one form; give exactly one of linear and radial"),
        }
    }
}

/// Gives `None` for the word `none`.
struct PaintVisitor;

impl<'de> de::Visitor<'de> for PaintVisitor {
    type Value = Option<Paint>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a colour such as "teal", or a gradient such as {"linear": ["teal", "navy"]}"#)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        if text.contains("-gradient(") {
            return Err(E::custom(
                r#"a gradient is not written as CSS; use {"linear": ["teal", "navy"], "angle": 90}"#,
            ));
        }
        (text != "none").then(|| text.parse().map(Paint::Color).map_err(E::custom)).transpose()
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        let fields = GradientFields::deserialize(de::value::MapAccessDeserializer::new(map))?;
        Ok(Some(Paint::Gradient(Arc::new(fields.try_into().map_err(de::Error::custom)?))))
    }
}

impl<'de> Deserialize<'de> for Paint {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let paint = from.deserialize_any(PaintVisitor)?;
        paint.ok_or_else(|| de::Error::custom(r#""none" is not a colour; use "transparent""#))
    }
}

impl Serialize for Paint {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Gradient { form, stops } = match self {
            Self::Color(color) => return color.serialize(to),
            Self::Gradient(gradient) => Gradient::clone(gradient),
        };
        let none = GradientFields::default();
        match form {
            Form::Linear { angle } => GradientFields { linear: Some(stops), angle, ..none }.serialize(to),
            Form::Radial { center, radius } => {
                GradientFields { radial: Some(stops), center, radius, ..none }.serialize(to)
            }
        }
    }
}

schema!(Paint, "Paint", |generator| {
    "anyOf": [generator.subschema_for::<Color>(), generator.subschema_for::<GradientFields>()],
});
