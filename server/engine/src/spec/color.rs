//! CSS colours.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spritecast_protocol::Pixel;

use crate::Error;

/// Longer than any colour that CSS can write.
const LONGEST: usize = 200;
/// The colours that are written back by name; the rest are written in hexadecimal.
const NAMED: [(Color, &str); 3] = [(Color::BLACK, "black"), (Color::WHITE, "white"), (Color([0; 4]), "transparent")];

/// Red, green, blue and straight alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Color(pub(crate) [u8; 4]);

impl Color {
    pub(crate) const BLACK: Self = Self([0, 0, 0, 255]);
    pub(crate) const WHITE: Self = Self([255; 4]);

    pub(crate) fn pixel(self) -> Pixel {
        Pixel::from_straight(self.0)
    }
}

impl FromStr for Color {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let plausible = text.len() <= LONGEST && text.is_ascii();
        let color = plausible.then(|| csscolorparser::parse(text).ok()).flatten();
        color.map(|color| Self(color.to_rgba8())).ok_or_else(|| {
            let start: String = text.chars().take(LONGEST).collect();
            Error::invalid(format!(
                "{start:?} is not a colour; use CSS, such as \"#f80\", \"teal\" or \"rgb(0 0 0 / 50%)\""
            ))
        })
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (NAMED.iter().find(|(color, _)| color == self), self.0) {
            (Some((_, name)), _) => f.write_str(name),
            (None, [r, g, b, 255]) => write!(f, "#{r:02x}{g:02x}{b:02x}"),
            (None, [r, g, b, a]) => write!(f, "#{r:02x}{g:02x}{b:02x}{a:02x}"),
        }
    }
}

impl Serialize for Color {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Color {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        String::deserialize(from)?.parse().map_err(de::Error::custom)
    }
}

super::schema!(Color, "Color", |_| {
    "description": "A CSS colour.",
    "type": "string",
    "examples": ["#f80", "#ff8800cc", "teal", "rgb(0 0 0 / 50%)", "transparent"],
});
