//! CSS colours.

use std::{fmt, str::FromStr};

use csscolorparser::NAMED_COLORS;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spritecast_protocol::Pixel;

use crate::error::Error;

/// Longer than any colour that CSS can write.
const LONGEST: usize = 200;

/// Red, green, blue and straight alpha, and how they were written, since programs compare what they read with that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Color([u8; 4], Spelling);

/// What CSS writes as a function, such as `rgb(…)`, is read back in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Spelling {
    /// The place of its name among those that CSS has for this colour, such as `gray` and `grey`.
    Name(u8),
    Hexadecimal {
        digits: u8,
        is_upper: bool,
    },
}

impl Color {
    /// Opaque black.
    pub const BLACK: Self = Self([0, 0, 0, 255], Spelling::Name(0));
    /// Opaque white.
    pub const WHITE: Self = Self([255; 4], Spelling::Name(0));

    /// Red, green, blue and straight (not premultiplied) alpha.
    #[inline]
    pub fn rgba(self) -> [u8; 4] {
        self.0
    }

    /// The colour as a premultiplied pixel.
    #[inline]
    pub fn pixel(self) -> Pixel {
        Pixel::from_straight(self.0)
    }

    /// Whether the alpha is 255.
    #[inline]
    pub fn is_opaque(self) -> bool {
        self.0[3] == u8::MAX
    }

    /// Whether the colour is opaque white, however it was written.
    #[inline]
    pub fn is_white(self) -> bool {
        self.0 == Self::WHITE.0
    }
}

fn names(rgba: [u8; 4]) -> impl Iterator<Item = &'static str> {
    let opaque = NAMED_COLORS.entries().filter(move |&(_, &[r, g, b])| rgba == [r, g, b, 255]);
    (rgba == [0; 4]).then_some("transparent").into_iter().chain(opaque.map(|(name, _)| name.as_str()))
}

impl Spelling {
    fn of(text: &str, rgba: [u8; 4]) -> Self {
        if let Some(digits) = text.strip_prefix('#') {
            let is_upper = digits.bytes().any(|digit| digit.is_ascii_uppercase());
            return Self::Hexadecimal { digits: digits.len() as u8, is_upper };
        }
        let plain = Self::Hexadecimal { digits: if rgba[3] == 255 { 6 } else { 8 }, is_upper: false };
        names(rgba).position(|name| name.eq_ignore_ascii_case(text)).map_or(plain, |place| Self::Name(place as u8))
    }
}

impl FromStr for Color {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let plausible = text.len() <= LONGEST && text.is_ascii();
        let rgba = plausible.then(|| csscolorparser::parse(text).ok()).flatten().map(|color| color.to_rgba8());
        rgba.map(|rgba| Self(rgba, Spelling::of(text.trim(), rgba))).ok_or_else(|| {
            let start: String = text.chars().take(LONGEST).collect();
            Error::invalid(format!(
                "{start:?} is not a colour; use CSS, such as \"#f80\", \"teal\" or \"rgb(0 0 0 / 50%)\""
            ))
        })
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.1 {
            Spelling::Name(place) => f.write_str(names(self.0).nth(place.into()).ok_or(fmt::Error)?),
            Spelling::Hexadecimal { digits, is_upper } => {
                let all = format!("{:08x}", u32::from_be_bytes(self.0));
                let kept = all.chars().step_by(if digits <= 4 { 2 } else { 1 }).take(digits.into());
                write!(f, "#{}", String::from_iter(kept.map(|c| if is_upper { c.to_ascii_uppercase() } else { c })))
            }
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

crate::schema!(Color, "Color", |_| {
    "description": "A CSS colour.",
    "type": "string",
    "examples": ["#f80", "#ff8800cc", "teal", "rgb(0 0 0 / 50%)", "transparent"],
});
