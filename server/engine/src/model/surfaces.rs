//! What an object with `on_collision: "slide"` rests against.

use serde::{Deserialize, Serialize};
use spritecast_values::Coord;

/// The direction that points out of a surface, in whole numbers so that it can be saved exactly. `[0, 0]` is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Normal(pub [i8; 2]);

impl Normal {
    /// The normal of a surface that lies square across the unit step `toward`.
    pub fn against(toward: [i32; 2]) -> Self {
        Self(toward.map(|step| -step as i8))
    }

    /// The direction at a length of 1, or `[0, 0]`.
    pub fn unit(self) -> [f64; 2] {
        let [x, y] = self.0.map(f64::from);
        let length = (x * x + y * y).sqrt().max(1.0);
        [x / length, y / length]
    }
}

/// What an object found itself flush against at the end of its last move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Surfaces {
    pub floor: bool,
    pub wall: bool,
    pub ceiling: bool,
    /// Of the floor, or else of the wall, or else of the ceiling.
    pub normal: Normal,
}

/// What the `state` of an object with `slide` has in addition.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct SlideState {
    /// With `slide`: it stands on something.
    on_floor: bool,
    /// With `slide`: it is flush against something that is too steep to walk on.
    on_wall: bool,
    /// With `slide`: it is flush against something above it.
    on_ceiling: bool,
    /// With `slide`: the unit vector out of its floor, or else its wall, or else its ceiling. `[0, 0]` in the air.
    normal: [Coord; 2],
}

impl From<Surfaces> for SlideState {
    fn from(Surfaces { floor, wall, ceiling, normal }: Surfaces) -> Self {
        Self { on_floor: floor, on_wall: wall, on_ceiling: ceiling, normal: normal.unit().map(Coord) }
    }
}
