//! A world written down.

use std::{collections::BTreeMap, fmt, marker::PhantomData, sync::Arc};

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{
    Background, Color, Name, Patch, Positive, Screen, Settings, Whole, is_default,
    settings::{Side, TickRate},
};
use crate::{Error, Font, Sprite, limits, snapshot::Resume};

type LookSide = Whole<1, { limits::LOOK_SIDE }>;

/// A scene whose sprites and fonts are decoded.
pub type LoadedScene = Scene<Sprite, Font>;

/// A world written down.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a scene: a world's fields, sprites and objects")]
#[schemars(rename = "Scene", extend("examples" = [{"background": "teal", "objects": [{"sprite": "ball", "vx": 60}]}]))]
pub struct Scene<S = SpriteSpec, F = FontSpec> {
    /// Pixels.
    pub width: Side,
    /// Pixels.
    pub height: Side,
    /// Ticks a second.
    pub tick_rate: TickRate,
    /// What lies behind the objects.
    pub background: Background,
    /// No ticks run, but commands still apply.
    pub paused: bool,
    /// Starts the random numbers of scripts.
    pub seed: i64,
    /// Images, by name.
    pub sprites: BTreeMap<Name, S>,
    /// Fonts, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fonts: BTreeMap<Name, F>,
    /// Luau scripts, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub scripts: BTreeMap<Name, ScriptSpec>,
    /// Layers, by name, in order of creation.
    #[serde(
        serialize_with = "write_in_order",
        deserialize_with = "read_in_order",
        skip_serializing_if = "Vec::is_empty"
    )]
    #[schemars(with = "BTreeMap<String, Screen>")]
    pub screens: Vec<(Name, Screen)>,
    /// In spawn order.
    pub objects: Vec<Patch>,
    /// Lets an exported world go on exactly where it was. Its content is not for other programs.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub resume: Option<Resume>,
}

impl<S, F> Default for Scene<S, F> {
    fn default() -> Self {
        Self::from(Settings::default())
    }
}

impl<S, F> From<Settings> for Scene<S, F> {
    fn from(Settings { width, height, tick_rate, background, paused, seed }: Settings) -> Self {
        let (sprites, fonts, scripts, screens, objects, resume) = Default::default();
        Self { width, height, tick_rate, background, paused, seed, sprites, fonts, scripts, screens, objects, resume }
    }
}

impl<S, F> Scene<S, F> {
    pub(crate) fn settings(&self) -> Settings {
        let Self { width, height, tick_rate, paused, seed, .. } = *self;
        Settings { width, height, tick_rate, background: self.background.clone(), paused, seed }
    }

    /// The same scene with its sprites and fonts in another form: decoded, or encoded again.
    pub fn convert<S2, F2>(
        self,
        sprite: impl FnMut(S) -> Result<S2, Error>,
        font: impl FnMut(F) -> Result<F2, Error>,
    ) -> Result<Scene<S2, F2>, Error> {
        let empty = Scene::from(self.settings());
        Ok(Scene {
            sprites: convert_all(self.sprites, sprite).map_err(|error| error.at("sprites"))?,
            fonts: convert_all(self.fonts, font).map_err(|error| error.at("fonts"))?,
            scripts: self.scripts,
            screens: self.screens,
            objects: self.objects,
            resume: self.resume,
            ..empty
        })
    }
}

pub(crate) fn convert_all<A, B>(
    all: BTreeMap<Name, A>,
    mut convert: impl FnMut(A) -> Result<B, Error>,
) -> Result<BTreeMap<Name, B>, Error> {
    all.into_iter().map(|(name, one)| Ok((name.clone(), convert(one).map_err(|error| error.at(name))?))).collect()
}

fn write_in_order<S: Serializer, T: Serialize>(entries: &[(Name, T)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(entries.iter().map(|(name, value)| (name, value)))
}

fn read_in_order<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Vec<(Name, T)>, D::Error> {
    struct Visitor<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Visitor<T> {
        type Value = Vec<(Name, T)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("entries by name")
        }

        fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }

    from.deserialize_map(Visitor(PhantomData))
}

/// An image: from `file` or `base64`, or a blank canvas of `width` by `height`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = r#"a sprite, such as {"file": "ship.png"}"#)]
#[schemars(rename = "Sprite", extend("examples" = [{"width": 320, "height": 200, "fill": "white"}]))]
pub struct SpriteSpec {
    /// A path from the scene file's folder. Refused over HTTP.
    #[serde(skip_serializing_if = "is_default")]
    pub file: Option<String>,
    /// The file's bytes.
    #[serde(skip_serializing_if = "is_default")]
    pub base64: Option<Base64>,
    /// The width of a blank canvas, or to draw an SVG at.
    #[serde(skip_serializing_if = "is_default")]
    pub width: Option<LookSide>,
    /// The height of a blank canvas, or to draw an SVG at.
    #[serde(skip_serializing_if = "is_default")]
    pub height: Option<LookSide>,
    /// The colour of a blank canvas.
    #[serde(skip_serializing_if = "is_default")]
    pub fill: Option<Color>,
    /// This colour becomes transparent.
    #[serde(skip_serializing_if = "is_default")]
    pub color_key: Option<ColorKey>,
    /// Cuts a sheet into frames of this width and height, row by row.
    #[serde(skip_serializing_if = "is_default")]
    pub frame_size: Option<[LookSide; 2]>,
    /// Frames a second.
    #[serde(skip_serializing_if = "is_default")]
    pub fps: Option<Positive>,
}

/// A TTF or OTF font, from `file` or `base64`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = r#"a font, such as {"file": "title.ttf"}"#)]
#[schemars(rename = "Font")]
pub struct FontSpec {
    /// A path from the scene file's folder. Refused over HTTP.
    #[serde(skip_serializing_if = "is_default")]
    pub file: Option<String>,
    /// The file's bytes.
    #[serde(skip_serializing_if = "is_default")]
    pub base64: Option<Base64>,
}

/// A Luau script, from `file` or `source`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = r#"a script, such as {"file": "ship.luau"}"#)]
#[schemars(rename = "Script")]
pub struct ScriptSpec {
    /// A path from the scene file's folder. Refused over HTTP.
    #[serde(skip_serializing_if = "is_default")]
    pub file: Option<String>,
    /// The script's text.
    #[serde(skip_serializing_if = "is_default")]
    pub source: Option<String>,
}

/// The colour of a sprite that becomes transparent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColorKey {
    /// That of the top-left pixel.
    Corner,
    /// This one.
    Color(Color),
}

impl Serialize for ColorKey {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Corner => to.serialize_str("corner"),
            Self::Color(color) => color.serialize(to),
        }
    }
}

impl<'de> Deserialize<'de> for ColorKey {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match String::deserialize(from)?.as_str() {
            "corner" => Ok(Self::Corner),
            text => {
                text.parse().map(Self::Color).map_err(|error| de::Error::custom(format_args!("{error}, or \"corner\"")))
            }
        }
    }
}

super::schema!(ColorKey, "ColorKey", |_| {
    "description": "A CSS colour, or `corner` for the colour of the top-left pixel.",
    "type": "string",
    "examples": ["magenta", "corner"],
});

/// Bytes that are written as Base64.
#[derive(Clone, PartialEq, Eq)]
pub struct Base64(pub Arc<[u8]>);

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

impl fmt::Debug for Base64 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Base64({} bytes)", self.0.len())
    }
}

impl Serialize for Base64 {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&base64::display::Base64Display::new(&self.0, &BASE64))
    }
}

impl<'de> Deserialize<'de> for Base64 {
    /// Also takes what tools really write: wrapped lines, the URL-safe alphabet and `data:` URLs.
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = String::deserialize(from)?;
        let payload =
            text.strip_prefix("data:").and_then(|url| url.split_once(";base64,")).map_or(&*text, |parts| parts.1);
        let standard = |symbol| match symbol {
            b'-' => b'+',
            b'_' => b'/',
            other => other,
        };
        let symbols: Vec<u8> = payload.bytes().filter(|byte| !byte.is_ascii_whitespace()).map(standard).collect();
        let fault =
            |error| de::Error::custom(format_args!("this is not Base64 ({error}); encode the file's bytes again"));
        BASE64.decode(symbols).map(|bytes| Self(bytes.into())).map_err(fault)
    }
}

super::schema!(Base64, "Base64", |_| { "type": "string", "contentEncoding": "base64" });
