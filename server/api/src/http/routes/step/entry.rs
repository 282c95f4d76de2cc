//! What a request to step many worlds says about each.

use std::{fmt::Display, marker::PhantomData, str::FromStr};

use serde::{
    Deserialize, Deserializer,
    de::{self, value::MapAccessDeserializer},
};
use serde_json::Value;
use spritecast_engine::{
    Error, EventType, ObjectQuery,
    spec::{BatchOp, Name, Whole},
};
use spritecast_protocol::{Fit, Zoom};
use spritecast_runtime::{LockStep, PixelFormat, StepReads, limits::DEFAULT_PAGE};

use crate::{
    area::{Area, ViewArea, view_request},
    http::routes::{viewers::BotInput, worlds::ResetRequest},
    limits::{PAGE, STEP_TICKS},
};

/// What to do to one paused world, in the order of these fields.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = r#"a world's step, such as {"world": "main", "ticks": 4}"#)]
#[cfg_attr(test, schemars(rename = "WorldStep", extend("examples" = [{"world": "main", "ticks": 4, "read": {"events": true}}])))]
pub(in crate::http) struct Entry {
    /// The world's name.
    pub world: Name,
    /// Puts it back to its scene: `true`, or with a seed.
    #[cfg_attr(test, schemars(with = "Option<Switch<ResetRequest>>"))]
    #[serde(default, deserialize_with = "switched")]
    reset: Option<ResetRequest>,
    /// The operations of a batch.
    #[serde(default)]
    ops: Vec<BatchOp>,
    /// The inputs of bots.
    #[serde(default)]
    input: Vec<BotInput>,
    /// How many ticks to run. Default 1.
    ticks: Option<Whole<0, STEP_TICKS>>,
    /// What comes back.
    #[serde(default)]
    read: Reads,
}

/// What to read just after the last tick.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(
    default,
    deny_unknown_fields,
    expecting = r#"what to read, such as {"objects": true, "frame": {"fit": [84, 84]}}"#
)]
#[cfg_attr(test, schemars(rename = "StepReads"))]
struct Reads {
    /// The world's hash.
    hash: bool,
    /// `true`, or filters.
    #[cfg_attr(test, schemars(with = "Option<Switch<ObjectReads>>"))]
    #[serde(deserialize_with = "switched")]
    objects: Option<ObjectReads>,
    /// The events of this step: `true`, or a filter.
    #[cfg_attr(test, schemars(with = "Option<Switch<EventReads>>"))]
    #[serde(deserialize_with = "switched")]
    events: Option<EventReads>,
    /// `true`, or a view and a format.
    #[cfg_attr(test, schemars(with = "Option<Switch<FrameReads>>"))]
    #[serde(deserialize_with = "switched")]
    frame: Option<FrameReads>,
}

/// Which objects to read.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
struct ObjectReads {
    /// Only those with this tag.
    tag: Option<Name>,
    /// Only those on this screen.
    screen: Option<Name>,
    /// Only those that overlap `[x, y, width, height]`.
    #[cfg_attr(test, schemars(with = "Option<Numbers>"))]
    #[serde(deserialize_with = "as_in_query")]
    rect: Option<Area>,
    /// At most this many. Default 1,000.
    limit: Option<Whole<1, PAGE>>,
}

/// Which events to read.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
struct EventReads {
    /// Only these types.
    r#type: Vec<EventType>,
}

/// Which picture to read. The view is chosen as that of `frame.png` is.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
struct FrameReads {
    /// `[x, y, width, height]`.
    #[cfg_attr(test, schemars(with = "Option<Numbers>"))]
    #[serde(deserialize_with = "as_in_query")]
    view: Option<ViewArea>,
    /// Centres the view on this object.
    follow: Option<Name>,
    /// Pixels of the picture for each pixel of the world.
    #[cfg_attr(test, schemars(with = "Option<f64>"))]
    #[serde(deserialize_with = "as_in_query")]
    zoom: Option<Zoom>,
    /// `[width, height]` that the picture has to fit.
    #[cfg_attr(test, schemars(with = "Option<Numbers>"))]
    #[serde(deserialize_with = "as_in_query")]
    fit: Option<Fit>,
    /// Default `rgb`.
    format: PixelFormat,
}

/// A list of numbers, or the text that a query would have.
#[cfg(test)]
#[derive(schemars::JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it only describes what `as_in_query` reads")]
enum Numbers {
    List(Vec<f64>),
    Text(String),
}

/// `true` for the defaults, `false` for nothing, or the details.
#[cfg(test)]
#[derive(schemars::JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "{T}Switch")]
#[expect(dead_code, reason = "it only describes what `switched` reads")]
enum Switch<T> {
    Plain(bool),
    Detailed(T),
}

/// Reads a number, a list of numbers or a text as a query's value.
fn as_in_query<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(from: D) -> Result<Option<T>, D::Error> {
    let text = match Value::deserialize(from)? {
        Value::Null => return Ok(None),
        Value::String(text) => text,
        Value::Array(numbers) => numbers.iter().map(Value::to_string).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    };
    text.parse().map(Some).map_err(de::Error::custom)
}

fn switched<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<Option<T>, D::Error> {
    struct Visitor<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de> + Default> de::Visitor<'de> for Visitor<T> {
        type Value = Option<T>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("true, false or an object")
        }

        fn visit_bool<E>(self, is_on: bool) -> Result<Self::Value, E> {
            Ok(is_on.then(T::default))
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(None)
        }

        fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
            T::deserialize(MapAccessDeserializer::new(map)).map(Some)
        }
    }

    from.deserialize_any(Visitor(PhantomData))
}

impl Entry {
    pub fn into_step(self) -> Result<LockStep, Error> {
        let Reads { hash, objects, events, frame } = self.read;
        let objects = objects.map(|ObjectReads { tag, screen, rect, limit }| {
            let (rect, limit) = (rect.map(|area| area.0), limit.map_or(DEFAULT_PAGE, Whole::get) as usize);
            ObjectQuery { tag, screen, rect, limit, ..ObjectQuery::default() }
        });
        let frame = frame.map(|FrameReads { view, follow, zoom, fit, format }| {
            let refusal = |(name, message): (&str, String)| Error::invalid(message).at(name).at("frame").at("read");
            view_request(view, follow, zoom, fit).map(|view| (view, format)).map_err(refusal)
        });
        Ok(LockStep {
            reset: self.reset.map(|reset| reset.seed),
            ops: self.ops,
            inputs: self.input.into_iter().map(|BotInput { name, input }| (name, input)).collect(),
            ticks: self.ticks.map_or(1, Whole::get).into(),
            reads: StepReads { hash, objects, events: events.map(|events| events.r#type), frame: frame.transpose()? },
        })
    }
}
