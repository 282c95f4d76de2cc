//! The fields `shadow` and `blend`, which change how a look is drawn but not its `rect` or its mask.

use serde::{Deserialize, Deserializer, Serialize, de};
use spritecast_protocol::display::{self, FIGURE_UNITS};
use spritecast_values::{Color, Coord, Length, Pair, is_default, limits::LOOK_SIDE};

/// A blurred copy of a look, behind it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(
    default,
    deny_unknown_fields,
    expecting = r#"a shadow, such as {"color": "black", "blur": 8, "offset": [0, 4]}"#
)]
#[cfg_attr(feature = "schema", schemars(extend("examples" = [{"color": "#0008", "blur": 8, "offset": [0, 4]}])))]
pub struct Shadow {
    /// Default black.
    #[serde(skip_serializing_if = "is_default")]
    color: Option<Color>,
    /// The width of its soft edge, in pixels, as in CSS's `box-shadow`.
    #[serde(skip_serializing_if = "is_default")]
    blur: Option<Length>,
    /// How far it lies to the right and below.
    #[serde(skip_serializing_if = "is_default", deserialize_with = "offset")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<Pair>"))]
    offset: Option<[Coord; 2]>,
}

fn offset<'de, D: Deserializer<'de>>(from: D) -> Result<Option<[Coord; 2]>, D::Error> {
    match Option::<Pair>::deserialize(from)? {
        Some(Pair(offset)) if offset.iter().any(|length| length.abs() > LOOK_SIDE.into()) => {
            Err(de::Error::custom(format_args!("it is past the limit; use numbers from -{LOOK_SIDE} to {LOOK_SIDE}")))
        }
        offset => Ok(offset.map(|offset| offset.0.map(Coord))),
    }
}

impl Shadow {
    fn offset(&self) -> [f64; 2] {
        self.offset.unwrap_or_default().map(Coord::get)
    }

    /// How far from its look it can show, in the pixels of the object's parent.
    pub(crate) fn reach(&self) -> f64 {
        /// A blur reaches one and a half times its width, and a wide one is made from coarse pixels.
        const BLUR_REACH: f64 = 2.25;
        let [x, y] = self.offset();
        x.abs() + y.abs() + BLUR_REACH * self.blur.map_or(0.0, Length::get)
    }

    pub(crate) fn for_display(&self) -> display::Shadow {
        let units = |length: f64| (length * f64::from(FIGURE_UNITS)).round() as i32;
        let blur = units(self.blur.map_or(0.0, Length::get)).cast_unsigned();
        display::Shadow { color: self.color.unwrap_or(Color::BLACK).pixel(), blur, offset: self.offset().map(units) }
    }
}

/// How a look is put on what lies behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Blend {
    /// It covers that as far as it is opaque.
    Normal,
    /// Its colours are added to that, as light is.
    Add,
}

impl Blend {
    pub(crate) fn for_display(self) -> display::Blend {
        if self == Self::Add { display::Blend::Add } else { display::Blend::Normal }
    }
}
