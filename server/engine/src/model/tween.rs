//! The field `tween`: steps that change an object's place and look over time.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;
use spritecast_graphics::Paint;
use spritecast_values::{Color, Coord, Fraction, Length, List, Pair, Seconds, Whole, is_default, parse, schema};

use super::{Ease, limits};

type Steps = List<Step, 1, { limits::POINTS }>;

/// Steps that run one after another.
#[derive(Clone, Debug, PartialEq)]
pub struct Tween(pub(crate) Steps);

/// One step of a tween.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = r#"a step, such as {"to": {"x": 300}, "duration": 0.5}"#)]
#[cfg_attr(feature = "schema", schemars(rename = "TweenStep", extend("examples" = [{"to": {"x": 300, "opacity": 0}, "duration": 0.5, "ease": "out"}])))]
pub struct Step {
    /// Where it ends. Without it, the step waits.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) to: TweenTarget,
    /// Seconds.
    pub(crate) duration: Seconds,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) ease: Ease,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) turn: TurnDirection,
    /// How many more times it runs, or `"forever"`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) repeat: Repeats,
    /// Each run goes to the target and back, which takes twice the duration.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) yoyo: bool,
    /// Gives an `arrived` event when this step ends. If it never does, each run gives one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) notify: bool,
}

/// The values that a step ends at.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = r#"values, such as {"x": 300, "opacity": 0}"#)]
pub struct TweenTarget {
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) x: Option<Coord>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) y: Option<Coord>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) angle: Option<Coord>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) scale: Option<Pair>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) opacity: Option<Fraction>,
    /// Of a `rect` or an `ellipse`.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) width: Option<Length>,
    /// Of a `rect` or an `ellipse`.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) height: Option<Length>,
    /// Of an `arc`.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) from: Option<Coord>,
    /// Of an `arc`.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) to: Option<Coord>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) tint: Option<Color>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) fill: Option<Paint>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) stroke: Option<Paint>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) color: Option<Paint>,
}

impl Step {
    /// How many times the step covers its distance, in either direction. `None` if it never ends.
    pub(crate) fn legs(&self) -> Option<u64> {
        match self.repeat {
            Repeats::Times(more) => Some((u64::from(more) + 1) << u8::from(self.yoyo)),
            Repeats::Forever => None,
        }
    }
}

impl TweenTarget {
    /// Whether it names a measure of the object's shape.
    pub(crate) fn changes_shape(&self) -> bool {
        self.width.is_some() || self.height.is_some() || self.from.is_some() || self.to.is_some()
    }

    /// The targets for `fill`, `stroke` and `color`.
    pub(crate) fn paints(&self) -> [Option<&Paint>; 3] {
        [self.fill.as_ref(), self.stroke.as_ref(), self.color.as_ref()]
    }

    /// Whether it names one of the [`LookValues`].
    pub(crate) fn changes_look(&self) -> bool {
        self.changes_shape() || self.tint.is_some() || self.paints().iter().any(Option::is_some)
    }
}

/// How often a step runs again after its first time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Repeats {
    Times(u32),
    Forever,
}

type RepeatCount = Whole<0, 1_000_000_000>;

impl Default for Repeats {
    fn default() -> Self {
        Self::Times(0)
    }
}

impl Serialize for Repeats {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Times(count) => count.serialize(to),
            Self::Forever => to.serialize_str("forever"),
        }
    }
}

impl<'de> Deserialize<'de> for Repeats {
    /// Also accepts what other animation libraries write for no end: `true` and -1.
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match Value::deserialize(from)? {
            Value::Bool(false) => Ok(Self::Times(0)),
            value if value == "forever" || value == true || value.as_f64() == Some(-1.0) => Ok(Self::Forever),
            value => parse::<RepeatCount, _>(value).map(|count| Self::Times(count.get())).map_err(|_| {
                de::Error::custom(r#"this is no count; use "forever", or a whole number from 0 to 1000000000"#)
            }),
        }
    }
}

schema!(Repeats, "Repeats", |generator| {
    "anyOf": [generator.subschema_for::<RepeatCount>(), { "enum": ["forever", -1] }, { "type": "boolean" }],
});

/// Which way an angle goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename = "Turn", rename_all = "snake_case")]
pub enum TurnDirection {
    /// Through the numbers between: 350 to 10 turns back by 340.
    #[default]
    Direct,
    /// The short way round: 350 to 10 turns on by 20.
    Shortest,
}

/// How far an object's tween has run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TweenProgress {
    /// The index of the current step.
    pub step: usize,
    /// The ticks that the current leg has run.
    pub elapsed: u64,
    /// x, y, angle, both scales and opacity when the current step began.
    pub from: [Coord; 6],
    /// How many times the current step has covered its distance, in either direction.
    #[serde(default, skip_serializing_if = "is_default")]
    pub leg: u64,
    /// The look when the current step began, if the step changes it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub look: Option<Arc<LookValues>>,
}

/// The values of a look that a tween can change.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LookValues {
    /// Of a rectangle or an ellipse.
    pub size: [Length; 2],
    /// `from` and `to` of an arc.
    #[serde(default, skip_serializing_if = "is_default")]
    pub arc: [Coord; 2],
    /// This and the paints are there only if the step changes them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tint: Option<Color>,
    /// `fill`, `stroke` and `color`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub paints: [Option<Paint>; 3],
}

impl TweenProgress {
    /// This progress if it is possible for `tween`, and otherwise the start. An exported scene may have been edited.
    pub fn valid_for(self, tween: Option<&Tween>) -> Self {
        let is_valid = tween.is_some_and(|tween| self.step < tween.0.len() && self.elapsed.max(self.leg) < 1 << 53);
        if is_valid { self } else { Self::default() }
    }
}

impl Serialize for Tween {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [step] => step.serialize(to),
            steps => steps.serialize(to),
        }
    }
}

impl<'de> Deserialize<'de> for Tween {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Tween;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#"a step such as {"to": {"x": 300}, "duration": 0.5}, or a list of steps"#)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Tween, A::Error> {
                Step::deserialize(de::value::MapAccessDeserializer::new(map)).map(|step| Tween(Steps::single(step)))
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Tween, A::Error> {
                Steps::deserialize(de::value::SeqAccessDeserializer::new(list)).map(Tween)
            }
        }

        from.deserialize_any(Visitor)
    }
}

schema!(Tween, "Tween", |generator| {
    "anyOf": [generator.subschema_for::<Step>(), generator.subschema_for::<Steps>()],
});
