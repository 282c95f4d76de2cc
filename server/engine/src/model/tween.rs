//! The field `tween`: steps that change an object's position, angle, scale and opacity over time.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spritecast_values::{Coord, Fraction, List, Pair, Seconds, is_default, schema};

use super::limits;

type Steps = List<Step, 1, { limits::POINTS }>;

/// Steps that run one after another.
#[derive(Clone, Debug, PartialEq)]
pub struct Tween(pub(crate) Steps);

/// One step of a tween.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = r#"a step, such as {"to": {"x": 300}, "duration": 0.5}"#)]
#[schemars(rename = "TweenStep", extend("examples" = [{"to": {"x": 300, "opacity": 0}, "duration": 0.5, "ease": "out"}]))]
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
    /// Gives an `arrived` event when this step ends.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) notify: bool,
}

/// The values that a step ends at.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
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
}

/// How a step gathers and loses speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ease {
    /// u
    #[default]
    Linear,
    /// u²
    In,
    /// 1 - (1 - u)²
    Out,
    /// 3u² - 2u³
    InOut,
}

/// Which way an angle goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename = "Turn", rename_all = "snake_case")]
pub enum TurnDirection {
    /// Through the numbers between: 350 to 10 turns back by 340.
    #[default]
    Direct,
    /// The short way round: 350 to 10 turns on by 20.
    Shortest,
}

/// How far an object's tween has run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TweenProgress {
    /// The index of the current step.
    pub step: usize,
    /// The ticks that the current step has run.
    pub elapsed: u64,
    /// x, y, angle, both scales and opacity when the current step began.
    pub from: [Coord; 6],
}

impl TweenProgress {
    /// This progress if it is possible for `tween`, and otherwise the start. An exported scene may have been edited.
    pub fn valid_for(self, tween: Option<&Tween>) -> Self {
        let is_valid = tween.is_some_and(|tween| self.step < tween.0.len() && self.elapsed < 1 << 53);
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
