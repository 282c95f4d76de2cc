//! How a scene or a request describes a sprite. The doc comments appear in the OpenAPI description.

use std::{collections::BTreeMap, fmt};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, IntoDeserializer},
};
use spritecast_values::{Base64, Color, List, Positive, Whole, is_default, schema};

use super::names::{FrameRef, Label};
use crate::{
    formats::{atlas::AtlasSpec, color_key::ColorKey, delay::Delay},
    limits::{ANIMATION_STEPS, SPRITE_FRAMES, SPRITE_SIDE},
};

type Side = Whole<1, SPRITE_SIDE>;
type Gap = Whole<0, SPRITE_SIDE>;
type Passes = Whole<1, 1_000_000_000>;
type Durations = List<FrameDuration, 1, ANIMATION_STEPS>;

/// A number of frames of a sprite.
pub type FrameCount = Whole<1, { SPRITE_FRAMES as u32 }>;

/// An image: from `file`, `base64` or `atlas`, or a blank canvas of `width` by `height`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = r#"a sprite, such as {"file": "ship.png"}"#)]
#[cfg_attr(feature = "schema", schemars(rename = "Sprite", extend("examples" = [{"width": 320, "height": 200, "fill": "white"}])))]
pub struct SpriteSpec {
    /// A path from the scene file's folder. Refused over HTTP.
    #[serde(skip_serializing_if = "is_default")]
    pub file: Option<String>,
    /// The file's bytes.
    #[serde(skip_serializing_if = "is_default")]
    pub base64: Option<Base64>,
    /// The width of a blank canvas, or to scale the image to.
    #[serde(skip_serializing_if = "is_default")]
    pub width: Option<Side>,
    /// The height of a blank canvas, or to scale the image to.
    #[serde(skip_serializing_if = "is_default")]
    pub height: Option<Side>,
    /// The colour of a blank canvas.
    #[serde(skip_serializing_if = "is_default")]
    pub fill: Option<Color>,
    /// This colour becomes transparent.
    #[serde(skip_serializing_if = "is_default")]
    pub color_key: Option<ColorKey>,
    /// Cuts a sheet into frames of this width and height, row by row.
    #[serde(skip_serializing_if = "is_default")]
    pub frame_size: Option<[Side; 2]>,
    /// Pixels to the left of a sheet's first frame, and above it.
    #[serde(skip_serializing_if = "is_default")]
    pub margin: Option<Gap>,
    /// Pixels between a sheet's frames.
    #[serde(skip_serializing_if = "is_default")]
    pub spacing: Option<Gap>,
    /// How many of a sheet's cells are frames. Default all.
    #[serde(skip_serializing_if = "is_default")]
    pub frame_count: Option<FrameCount>,
    /// Cuts the image into named frames.
    #[serde(skip_serializing_if = "is_default")]
    pub atlas: Option<AtlasSpec>,
    /// The files that `atlas` names, by name, for a request, which can read no disk.
    #[serde(skip_serializing_if = "is_default")]
    pub files: BTreeMap<String, Base64>,
    /// Frames a second.
    #[serde(skip_serializing_if = "is_default")]
    pub fps: Option<Positive>,
    /// The seconds of each frame.
    #[serde(skip_serializing_if = "is_default")]
    pub durations: Option<Durations>,
    /// Runs of frames that an object's `animation` can play, by name. They add to those of the file.
    #[serde(skip_serializing_if = "is_default")]
    pub animations: BTreeMap<Label, AnimationSpec>,
    /// How often it plays. Default true.
    #[serde(rename = "loop", skip_serializing_if = "is_default")]
    pub looping: Option<Looping>,
}

/// A run of a sprite's frames: `frames`, or `from` and `to`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, remote = "Self")]
#[cfg_attr(feature = "schema", schemars(rename = "Animation", extend("examples" = [{"frames": [0, 1, 2, 1], "fps": 8}])))]
pub struct AnimationSpec {
    /// In the order in which they play.
    #[serde(skip_serializing_if = "is_default")]
    pub frames: Option<List<FrameRef, 1, ANIMATION_STEPS>>,
    /// The first frame.
    #[serde(skip_serializing_if = "is_default")]
    pub from: Option<FrameRef>,
    /// The last frame. If it comes before `from`, the run plays backwards.
    #[serde(skip_serializing_if = "is_default")]
    pub to: Option<FrameRef>,
    /// Frames a second. By default it has the sprite's timing, or else 10.
    #[serde(skip_serializing_if = "is_default")]
    pub fps: Option<Positive>,
    /// The seconds of each of its frames.
    #[serde(skip_serializing_if = "is_default")]
    pub durations: Option<Durations>,
    /// How often it plays. By default as the sprite's `loop` says.
    #[serde(rename = "loop", skip_serializing_if = "is_default")]
    pub looping: Option<Looping>,
}

impl Serialize for AnimationSpec {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, to)
    }
}

impl<'de> Deserialize<'de> for AnimationSpec {
    /// A list alone stands for `frames`.
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = AnimationSpec;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#"an animation, such as {"frames": [0, 1, 2], "fps": 8}"#)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<AnimationSpec, A::Error> {
                AnimationSpec::deserialize(de::value::MapAccessDeserializer::new(map))
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<AnimationSpec, A::Error> {
                let frames = List::deserialize(de::value::SeqAccessDeserializer::new(list))?;
                Ok(AnimationSpec { frames: Some(frames), ..AnimationSpec::default() })
            }
        }

        from.deserialize_any(Visitor)
    }
}

/// How long a frame shows, in whole milliseconds. It is written in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FrameDuration(pub(super) Delay);

impl Serialize for FrameDuration {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_f64(self.0.seconds())
    }
}

impl<'de> Deserialize<'de> for FrameDuration {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let seconds = Positive::deserialize(from)?.get();
        let milliseconds = u16::try_from((seconds * 1000.0).round() as u64).ok().filter(|&whole| whole > 0);
        milliseconds.map(|whole| Self(Delay::exact(whole))).ok_or_else(|| {
            de::Error::custom(format_args!("{seconds} is past the limit for a frame; use 0.001 to 65.535 seconds"))
        })
    }
}

schema!(FrameDuration, "FrameDuration", |_| {
    "description": "Seconds, which are rounded to milliseconds.",
    "type": "number",
    "minimum": 0.001,
    "maximum": 65.535,
});

/// How often an animation plays before it holds its last frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Looping {
    /// Without end. Written as `true`.
    Forever,
    /// So many times. Once is written as `false`.
    Passes(u32),
    /// As often as its file says. Written as `"file"`.
    File,
}

impl Looping {
    /// The number of passes, given that of the file. `None` is for ever.
    pub(super) fn passes(self, in_file: Option<u32>) -> Option<u32> {
        match self {
            Self::Forever => None,
            Self::Passes(passes) => Some(passes),
            Self::File => in_file,
        }
    }
}

impl Serialize for Looping {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Forever => to.serialize_bool(true),
            Self::Passes(1) => to.serialize_bool(false),
            Self::Passes(passes) => to.serialize_u32(passes),
            Self::File => to.serialize_str("file"),
        }
    }
}

impl<'de> Deserialize<'de> for Looping {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Looping;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#"true, false, "file" or a number of passes"#)
            }

            fn visit_bool<E>(self, loops: bool) -> Result<Looping, E> {
                Ok(if loops { Looping::Forever } else { Looping::Passes(1) })
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<Looping, E> {
                Passes::deserialize(number.into_deserializer()).map(|passes| Looping::Passes(passes.get()))
            }

            fn visit_i64<E: de::Error>(self, number: i64) -> Result<Looping, E> {
                self.visit_f64(number as f64)
            }

            fn visit_u64<E: de::Error>(self, number: u64) -> Result<Looping, E> {
                self.visit_f64(number as f64)
            }

            fn visit_str<E: de::Error>(self, word: &str) -> Result<Looping, E> {
                match (word.to_ascii_lowercase().parse(), word.parse()) {
                    (Ok(loops), _) => self.visit_bool(loops),
                    (_, Ok(number)) => self.visit_f64(number),
                    _ if word == "file" => Ok(Looping::File),
                    _ => Err(E::invalid_value(de::Unexpected::Str(word), &self)),
                }
            }
        }

        from.deserialize_any(Visitor)
    }
}

schema!(Looping, "Looping", |generator| {
    "description": "`true` loops. `false` plays once and holds the last frame. `file` does as the image file says. A number plays so often.",
    "anyOf": [{"type": "boolean"}, {"const": "file"}, generator.subschema_for::<Passes>()],
});
