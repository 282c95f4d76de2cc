//! Colour keys: one colour of an image becomes transparent as the image is decoded.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spritecast_protocol::{Pixel, Pixmap};
use spritecast_values::{Color, Error, schema};

use super::pixels::blank;

/// The colour of a sprite that becomes transparent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColorKey {
    /// The colour of the top-left pixel.
    Corner,
    /// The given colour.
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

/// Premultiplies the frames of one image, and applies its colour key.
pub(super) struct FrameConverter {
    /// The key, until the first frame resolves it. That frame's corner pixel holds for all frames.
    unresolved: Option<ColorKey>,
    key_color: Option<[u8; 3]>,
}

impl FrameConverter {
    pub fn new(key: Option<ColorKey>) -> Self {
        Self { unresolved: key, key_color: None }
    }

    /// Converts the next frame from RGBA bytes with straight alpha.
    pub fn convert(&mut self, size: [u32; 2], rgba: &[u8]) -> Result<Pixmap, Error> {
        let source = rgba.as_chunks().0;
        let key_color = match self.unresolved.take() {
            Some(ColorKey::Color(color)) => visible_rgb(color.rgba()),
            Some(ColorKey::Corner) => source.first().copied().and_then(visible_rgb),
            None => self.key_color,
        };
        self.key_color = key_color;
        let mut pixmap = blank(size)?;
        for (pixel, &[r, g, b, a]) in pixmap.pixels_mut().iter_mut().zip(source) {
            if key_color != Some([r, g, b]) {
                *pixel = Pixel::from_straight([r, g, b, a]);
            }
        }
        Ok(pixmap)
    }
}

/// `None` for a transparent pixel. Those are usually saved as black, and a black key would erase a sprite's outline.
fn visible_rgb([r, g, b, a]: [u8; 4]) -> Option<[u8; 3]> {
    (a > 0).then_some([r, g, b])
}
