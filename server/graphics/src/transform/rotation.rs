//! Rotates a bitmap about its pivot: computes the bounding rectangle, and quantises the angle.

use std::f64::consts::PI;

use spritecast_values::rounding::snapped;

use super::{affine::Affine, sample::Inverse};

/// How far a pixel may lie from where the exact angle would put it.
const MAX_ERROR_PIXELS: f64 = 0.5;
/// The rounding error, in degrees, that a spinning object's angle may accumulate.
const ANGLE_EPSILON: f64 = 1e-7;

/// The rotation of a box about its pivot. The bounding rectangle follows the exact angle. The mask is drawn at a
/// quantised angle, so that a spinning object reuses its bitmaps.
#[derive(Debug)]
pub(crate) struct Rotation {
    /// The top-left of the bounding rectangle, rounded outward, relative to the top-left of the upright box.
    pub corner: [f64; 2],
    /// The size of the bounding rectangle, rounded outward.
    pub size: [f64; 2],
    /// The quantised angle, from 0 to 360.
    drawn_degrees: f64,
    /// In pixels of the upright box.
    pivot: [f64; 2],
    /// The origin of the rotated image, relative to the top-left of the upright box.
    start: [f64; 2],
    is_right_angle: bool,
}

impl Rotation {
    /// `pivot` is in fractions of `upright_size`. Returns `None` if the rotation changes nothing.
    pub fn new(degrees: f64, upright_size: [u32; 2], pivot: [f64; 2]) -> Option<Self> {
        if degrees == 0.0 || upright_size.contains(&0) {
            return None;
        }
        let ([width, height], degrees) = (upright_size.map(f64::from), degrees.rem_euclid(360.0));
        let pivot = [pivot[0] * width, pivot[1] * height];
        let steps = steps_per_degree([width, height], pivot);
        let rounded = snapped(degrees * steps + 0.5) / steps;
        let drawn_degrees = if rounded == 360.0 { 0.0 } else { rounded };
        let exact = if (degrees - rounded).abs() < ANGLE_EPSILON { drawn_degrees } else { degrees };
        if exact == 0.0 {
            return None;
        }
        let transform = Affine::rotation(exact, pivot);
        let [min, max] = transform.bounds([[0.0; 2], [width, height]]);
        let corner = min.map(snapped);
        let size = [0, 1].map(|axis| -snapped(-max[axis]) - corner[axis]);
        // A rotation by a multiple of 90° is aligned to the pixel grid, so that its pixels are copied unchanged.
        let is_right_angle = transform.x_axis.contains(&0.0);
        Some(Self {
            corner,
            size,
            drawn_degrees,
            pivot,
            start: if is_right_angle { min } else { corner },
            is_right_angle,
        })
    }

    /// The values that distinguish this from other rotations of the same box, for the cache key.
    pub fn key_words(&self) -> [u64; 8] {
        // `start` follows from the other fields and the upright bitmap.
        let Self { corner: [left, top], size: [width, height], drawn_degrees, pivot: [x, y], is_right_angle, start: _ } =
            *self;
        [left, top, width, height, drawn_degrees, x, y, is_right_angle.into()].map(f64::to_bits)
    }

    /// Maps the upright box to the rotated image.
    pub fn transform(&self) -> Affine {
        Affine::rotation(self.drawn_degrees, self.pivot).translated(self.start.map(|value| -value))
    }

    /// Whether the angle is a multiple of 90°.
    pub fn is_right_angle(&self) -> bool {
        self.is_right_angle
    }

    /// Maps the rotated image to the upright box.
    pub fn inverse(&self) -> Inverse {
        let Affine { x_axis: [cos, sin], translation, .. } = self.transform();
        Inverse { rows: [[cos, sin], [-sin, cos]], translation }
    }
}

/// How finely the angle is quantised: a power of two that keeps the corner furthest from the pivot within
/// [`MAX_ERROR_PIXELS`].
fn steps_per_degree(size: [f64; 2], pivot: [f64; 2]) -> f64 {
    let [x, y] = [0, 1].map(|axis| pivot[axis].abs().max((size[axis] - pivot[axis]).abs()));
    let needed = (x * x + y * y).sqrt() * (PI / 360.0 / MAX_ERROR_PIXELS);
    ((needed as u32).min(1 << 20) + 1).next_power_of_two().into()
}
