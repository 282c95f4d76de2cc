//! How a scene or a request describes a sprite. The doc comments appear in the OpenAPI description.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spritecast_values::{Base64, Color, Positive, Whole, is_default};

use crate::{formats::color_key::ColorKey, limits::SPRITE_SIDE};

type Side = Whole<1, SPRITE_SIDE>;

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
    pub width: Option<Side>,
    /// The height of a blank canvas, or to draw an SVG at.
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
    /// Frames a second.
    #[serde(skip_serializing_if = "is_default")]
    pub fps: Option<Positive>,
}
