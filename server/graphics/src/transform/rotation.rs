//! Rotates a bitmap about its pivot: computes the bounding rectangle, quantises the angle, and resamples the pixels.

use std::f64::consts::PI;

use spritecast_protocol::{Pixel, Pixmap};
use spritecast_values::rounding::snapped;

use super::{affine::Affine, canvas};

/// How far a pixel may lie from where the exact angle would put it.
const MAX_ERROR_PIXELS: f64 = 0.5;
/// The rounding error, in degrees, that a spinning object's angle may accumulate.
const ANGLE_EPSILON: f64 = 1e-7;
/// The fraction bits of a fixed-point position in the upright image.
const FRACTION_BITS: u32 = 32;

/// The rotation of a box about its pivot. The bounding rectangle follows the exact angle. The pixels are drawn at a
/// quantised angle, so that a spinning object reuses its bitmaps.
#[derive(Debug)]
pub(crate) struct Rotation {
    /// The top-left of the bounding rectangle, rounded outward, relative to the top-left of the upright box.
    pub corner: [f64; 2],
    /// The size of the bounding rectangle, rounded outward.
    pub size: [f64; 2],
    /// The quantised angle, from 0 to 360.
    drawn_degrees: f64,
    upright_size: [u32; 2],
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
        let transform = rotate_about(exact, pivot);
        let [min, max] = bounds(transform, [width, height]);
        let corner = min.map(snapped);
        let size = [0, 1].map(|axis| -snapped(-max[axis]) - corner[axis]);
        // A rotation by a multiple of 90° is aligned to the pixel grid, so that its pixels are copied unchanged.
        let is_right_angle = transform.x_axis.contains(&0.0);
        Some(Self {
            corner,
            size,
            drawn_degrees,
            upright_size,
            pivot,
            start: if is_right_angle { min } else { corner },
            is_right_angle,
        })
    }

    /// The values that distinguish this from other rotations of the same box, for the cache key.
    pub fn key_words(&self) -> [u64; 8] {
        // The upright bitmap's key covers `upright_size`, and `start` follows from the other fields.
        let Self {
            corner: [left, top],
            size: [width, height],
            drawn_degrees,
            pivot: [x, y],
            is_right_angle,
            upright_size: _,
            start: _,
        } = *self;
        [left, top, width, height, drawn_degrees, x, y, is_right_angle.into()].map(f64::to_bits)
    }

    /// Maps the upright box to the rotated image.
    pub fn transform(&self) -> Affine {
        rotate_about(self.drawn_degrees, self.pivot).translated(self.start.map(|value| -value))
    }

    /// Whether the angle is a multiple of 90°.
    pub fn is_right_angle(&self) -> bool {
        self.is_right_angle
    }

    /// Resamples `upright` into a rotated image of `size`.
    pub fn apply(&self, upright: &Pixmap, size: [u32; 2], smooth: bool) -> Pixmap {
        match smooth && !self.is_right_angle() {
            true => self.sample(size, |point| bilinear(upright, point)),
            false => self.sample(size, |[x, y]| pixel_at(upright, x >> FRACTION_BITS, y >> FRACTION_BITS)),
        }
    }

    /// Crops the rotated image to the area that all rotations with this quantised angle share, and returns that area's
    /// offset. Leaves the image whole if a visible pixel lies outside the area.
    pub fn trim(&self, picture: Pixmap) -> (Pixmap, [i32; 2]) {
        let [min, max] = bounds(rotate_about(self.drawn_degrees, self.pivot), self.upright_size.map(f64::from));
        let [left, top] = [0, 1].map(|axis| (snapped(min[axis]) + 1.0 - self.corner[axis]) as u32);
        let [right, bottom] =
            [0, 1].map(|axis| (-snapped(-max[axis]) - 1.0 - self.corner[axis]).min(self.size[axis]) as u32);
        let Ok(mut part) = Pixmap::new(right.saturating_sub(left), bottom.saturating_sub(top)) else {
            return (picture, [0; 2]);
        };
        for row in top..bottom {
            part.row_mut(row - top).copy_from_slice(&picture.row(row)[left as usize..right as usize]);
        }
        let count_visible =
            |picture: &Pixmap| picture.pixels().iter().filter(|&&pixel| pixel != Pixel::TRANSPARENT).count();
        if count_visible(&part) == count_visible(&picture) {
            (part, [left as i32, top as i32])
        } else {
            (picture, [0; 2])
        }
    }

    /// Fills an image by calling `read` with the position of each pixel's centre in the upright image.
    fn sample(&self, size: [u32; 2], read: impl Fn([i64; 2]) -> Pixel) -> Pixmap {
        let Affine { x_axis: [cos, sin], translation, .. } = self.transform();
        let fixed = |value: f64| (value * (1_u64 << FRACTION_BITS) as f64) as i64;
        let step = [cos, -sin].map(fixed);
        let mut picture = canvas(size);
        for row in 0..size[1] {
            let [x, y] = [0.5 - translation[0], f64::from(row) + 0.5 - translation[1]];
            let mut point = [x * cos + y * sin, y * cos - x * sin].map(fixed);
            for pixel in picture.row_mut(row) {
                *pixel = read(point);
                point = [point[0] + step[0], point[1] + step[1]];
            }
        }
        picture
    }
}

/// The minimum and maximum coordinates of a box after a transform.
fn bounds(transform: Affine, [width, height]: [f64; 2]) -> [[f64; 2]; 2] {
    let corners = [[0.0, 0.0], [width, 0.0], [0.0, height], [width, height]].map(|corner| transform.map(corner));
    let min = [0, 1].map(|axis| corners.iter().map(|corner| corner[axis]).fold(f64::MAX, f64::min));
    let max = [0, 1].map(|axis| corners.iter().map(|corner| corner[axis]).fold(f64::MIN, f64::max));
    [min, max]
}

/// How finely the angle is quantised: a power of two that keeps the corner furthest from the pivot within
/// [`MAX_ERROR_PIXELS`].
fn steps_per_degree(size: [f64; 2], pivot: [f64; 2]) -> f64 {
    let [x, y] = [0, 1].map(|axis| pivot[axis].abs().max((size[axis] - pivot[axis]).abs()));
    let needed = (x * x + y * y).sqrt() * (PI / 360.0 / MAX_ERROR_PIXELS);
    ((needed as u32).min(1 << 20) + 1).next_power_of_two().into()
}

/// A clockwise rotation about `pivot` that is exact at every multiple of 90°.
fn rotate_about(degrees: f64, pivot: [f64; 2]) -> Affine {
    let quarters = (degrees / 90.0) as u32;
    let within = libm::sincos((degrees - 90.0 * f64::from(quarters)) * (PI / 180.0));
    let (sin, cos) = (0..quarters).fold(within, |(sin, cos), _| (cos, -sin));
    let about_origin = Affine { x_axis: [cos, sin], y_axis: [-sin, cos], translation: [0.0; 2] };
    Affine::IDENTITY.translated(pivot.map(|value| -value)).then(about_origin).translated(pivot)
}

#[inline(always)]
fn pixel_at(picture: &Pixmap, x: i64, y: i64) -> Pixel {
    let (width, height) = (i64::from(picture.width()), i64::from(picture.height()));
    match (0..width).contains(&x) && (0..height).contains(&y) {
        true => picture.pixels()[(y * width + x) as usize],
        false => Pixel::TRANSPARENT,
    }
}

/// Interpolates the four pixels around a fixed-point position. Pixels outside the image count as transparent, which
/// anti-aliases its edges.
#[inline(always)]
fn bilinear(picture: &Pixmap, point: [i64; 2]) -> Pixel {
    /// Four channels in one word, with a byte of room above each.
    const LANES: u64 = 0x00ff_00ff_00ff_00ff;
    const HALVES: u64 = 0x0080_0080_0080_0080;
    let [x, y] =
        point.map(|value| (value - (1 << (FRACTION_BITS - 1)) + (1 << (FRACTION_BITS - 9))) >> (FRACTION_BITS - 8));
    let (left, top) = (x >> 8, y >> 8);
    if left < -1 || top < -1 || left >= picture.width().into() || top >= picture.height().into() {
        return Pixel::TRANSPARENT;
    }
    let lanes = |x, y| {
        let word = u64::from(u32::from_le_bytes(pixel_at(picture, x, y).0));
        (word | word << 24) & LANES
    };
    let mix = |a: u64, b: u64, value: i64| {
        let weight = (value & 0xff) as u64;
        ((a * (256 - weight) + b * weight + HALVES) >> 8) & LANES
    };
    let row = |y| mix(lanes(left, y), lanes(left + 1, y), x);
    let word = mix(row(top), row(top + 1), y);
    Pixel(((word | word >> 24) as u32).to_le_bytes())
}
