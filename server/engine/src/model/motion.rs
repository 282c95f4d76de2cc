//! The field `motion`: an orbit, a wave or a path that an object follows.

use serde::{Deserialize, Deserializer, Serialize, de};
use spritecast_values::{Coord, Pair, Points, Positive, is_default, tagged};

const DEFAULT_RATIO: [Coord; 2] = [Coord(1.0); 2];

/// A course that an object follows on its own clock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(rename = "Motion"))]
#[serde(remote = "Self", tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[serde(expecting = r#"a motion, such as {"kind": "orbit", "center": [400, 300], "radius": 100, "period": 4}"#)]
pub enum Motion {
    /// A circle, an ellipse, a Lissajous figure or a rose.
    Orbit {
        /// The middle of the figure.
        center: [Coord; 2],
        /// Its half width and half height.
        radius: Pair,
        /// Seconds for one turn. Negative runs anticlockwise.
        #[serde(deserialize_with = "non_zero")]
        period: Coord,
        /// Where it starts, in degrees clockwise from the top.
        #[serde(default, skip_serializing_if = "is_default")]
        phase: Coord,
        /// How many times x and y swing in one period.
        #[serde(default = "default_ratio", skip_serializing_if = "is_default_ratio")]
        ratio: [Coord; 2],
        /// With k, the radius is multiplied by sin(k·u), which draws a rose.
        #[serde(default, skip_serializing_if = "is_default")]
        swing: Option<Coord>,
    },
    /// x follows `vx` and `edge`, and y is a sine of x.
    Wave {
        /// The y that it swings about.
        center: Coord,
        /// How far it swings.
        amplitude: Coord,
        /// Pixels along x for one swing.
        #[serde(deserialize_with = "non_zero")]
        wavelength: Coord,
    },
    /// Along straight lines at a steady speed.
    Path {
        /// The corners.
        points: Points,
        /// Pixels a second.
        speed: Positive,
        /// What happens at the last point.
        #[serde(default, skip_serializing_if = "is_default")]
        repeat: Repeat,
        /// Turns the look's right-hand side forward.
        #[serde(default, skip_serializing_if = "is_default")]
        face: bool,
        /// Gives an `arrived` event when a `once` path ends.
        #[serde(default, skip_serializing_if = "is_default")]
        notify: bool,
    },
}

tagged!(Motion, "kind");

/// What happens at the last point of a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Repeat {
    /// The object stays there, and the motion is cleared.
    #[default]
    Once,
    /// It goes on to the first point, and round again.
    Loop,
    /// It goes back the way it came, and forth again.
    Pingpong,
}

fn default_ratio() -> [Coord; 2] {
    DEFAULT_RATIO
}

fn is_default_ratio(ratio: &[Coord; 2]) -> bool {
    *ratio == DEFAULT_RATIO
}

/// Reads a number that something is divided by.
fn non_zero<'de, D: Deserializer<'de>>(from: D) -> Result<Coord, D::Error> {
    let number = Coord::deserialize(from)?;
    match Positive::new(number.0.abs()) {
        Some(_) => Ok(number),
        None => Err(de::Error::custom("a period or a wavelength cannot be 0; use a positive or a negative number")),
    }
}
