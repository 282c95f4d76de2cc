//! Colour keys: one colour of an image becomes transparent as the image is decoded.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spritecast_protocol::Pixel;
use spritecast_values::{Color, schema};

use super::profile::ToSrgb;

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

/// Applies the colour key and then the profile of one image to its rows, and premultiplies them.
pub(super) struct RowConverter<'a> {
    /// The key, until the first row resolves it. That row's first pixel holds for all frames.
    unresolved: Option<ColorKey>,
    key_color: Option<[u8; 3]>,
    profile: Option<&'a ToSrgb>,
    converted: Vec<[u8; 4]>,
    row: Vec<Pixel>,
}

impl<'a> RowConverter<'a> {
    pub fn new(key: Option<ColorKey>, profile: Option<&'a ToSrgb>) -> Self {
        Self { unresolved: key, key_color: None, profile, converted: Vec::new(), row: Vec::new() }
    }

    /// Converts the next row from RGBA with straight alpha.
    pub fn convert(&mut self, source: &[[u8; 4]]) -> &[Pixel] {
        let key_color = match self.unresolved.take() {
            Some(ColorKey::Color(color)) => visible_rgb(color.rgba()),
            Some(ColorKey::Corner) => source.first().copied().and_then(visible_rgb),
            None => self.key_color,
        };
        self.key_color = key_color;
        let colors = self.profile.map_or(source, |profile| {
            source.clone_into(&mut self.converted);
            profile.apply(&mut self.converted);
            &self.converted
        });
        self.row.clear();
        self.row.extend(source.iter().zip(colors).map(|(&[r, g, b, a], &rgba)| match a {
            _ if key_color == Some([r, g, b]) => Pixel::TRANSPARENT,
            u8::MAX => Pixel(rgba),
            _ => Pixel::from_straight(rgba),
        }));
        &self.row
    }
}

/// `None` for a transparent pixel. Those are usually saved as black, and a black key would erase a sprite's outline.
fn visible_rgb([r, g, b, a]: [u8; 4]) -> Option<[u8; 3]> {
    (a > 0).then_some([r, g, b])
}
