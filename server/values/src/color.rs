//! Parses CSS colours, and writes them back in the notation that they were given in.

use std::{fmt, str::FromStr};

use csscolorparser::NAMED_COLORS;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spritecast_protocol::Pixel;

use crate::error::Error;

/// The longest text that is parsed. No CSS colour needs more.
const MAX_LENGTH: usize = 200;

/// A colour as red, green, blue and straight alpha. It remembers its notation, because programs compare the text that
/// they read back with the text that they wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Color([u8; 4], Notation);

/// How a colour was written. A CSS function, such as `rgb(…)`, is written back in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Notation {
    /// An index into the CSS names of this colour, of which there may be several, such as `gray` and `grey`.
    Name(u8),
    Hexadecimal {
        digits: u8,
        is_upper: bool,
    },
}

impl Color {
    /// Opaque black.
    pub const BLACK: Self = Self([0, 0, 0, 255], Notation::Name(0));
    /// Opaque white.
    pub const WHITE: Self = Self([255; 4], Notation::Name(0));
    /// Nothing at all.
    pub const TRANSPARENT: Self = Self([0; 4], Notation::Name(0));

    /// The colour that lies this fraction of the way to `target`, and no further than either end. As in CSS, each end
    /// counts by its alpha, so a fade to `transparent` does not pass through grey.
    #[must_use]
    pub fn toward(self, target: Self, fraction: f64) -> Self {
        if fraction <= 0.0 || fraction >= 1.0 {
            return if fraction <= 0.0 { self } else { target };
        }
        let weights = [f64::from(self.0[3]) * (1.0 - fraction), f64::from(target.0[3]) * fraction];
        let alpha = weights[0] + weights[1];
        let channel = |at: usize| (f64::from(self.0[at]) * weights[0] + f64::from(target.0[at]) * weights[1]) / alpha;
        let rgba = [channel(0), channel(1), channel(2), alpha].map(|value| (value + 0.5) as u8);
        Self(rgba, Notation::of_numbers(rgba))
    }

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

/// The CSS names of a colour.
fn names(rgba: [u8; 4]) -> impl Iterator<Item = &'static str> {
    let opaque = NAMED_COLORS.entries().filter(move |&(_, &[r, g, b])| rgba == [r, g, b, 255]);
    (rgba == [0; 4]).then_some("transparent").into_iter().chain(opaque.map(|(name, _)| name.as_str()))
}

impl Notation {
    fn of_numbers(rgba: [u8; 4]) -> Self {
        Self::Hexadecimal { digits: if rgba[3] == 255 { 6 } else { 8 }, is_upper: false }
    }

    fn of(text: &str, rgba: [u8; 4]) -> Self {
        if let Some(digits) = text.strip_prefix('#') {
            let is_upper = digits.bytes().any(|digit| digit.is_ascii_uppercase());
            return Self::Hexadecimal { digits: digits.len() as u8, is_upper };
        }
        names(rgba)
            .position(|name| name.eq_ignore_ascii_case(text))
            .map_or(Self::of_numbers(rgba), |index| Self::Name(index as u8))
    }
}

impl FromStr for Color {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let plausible = text.len() <= MAX_LENGTH && text.is_ascii();
        let rgba = plausible.then(|| csscolorparser::parse(text).ok()).flatten().map(|color| color.to_rgba8());
        rgba.map(|rgba| Self(rgba, Notation::of(text.trim(), rgba))).ok_or_else(|| {
            let start: String = text.chars().take(MAX_LENGTH).collect();
            Error::invalid(format!(
                "{start:?} is not a colour; use CSS, such as \"#f80\", \"teal\" or \"rgb(0 0 0 / 50%)\""
            ))
        })
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.1 {
            Notation::Name(index) => f.write_str(names(self.0).nth(index.into()).ok_or(fmt::Error)?),
            Notation::Hexadecimal { digits, is_upper } => {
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
