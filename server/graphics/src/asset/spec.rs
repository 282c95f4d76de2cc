//! How a scene or a request describes a sprite or a font.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spritecast_values::{Base64, Color, Positive, Whole, is_default, schema};

use crate::limits;

type LookSide = Whole<1, { limits::LOOK_SIDE }>;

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

schema!(ColorKey, "ColorKey", |_| {
    "description": "A CSS colour, or `corner` for the colour of the top-left pixel.",
    "type": "string",
    "examples": ["magenta", "corner"],
});
