//! Turning: the angle that is drawn, the rectangle that it needs, and the pixels.

use std::f64::consts::PI;

use spritecast_protocol::{Pixel, Pixmap};

use super::{canvas, figure::Affine};
use spritecast_values::rounding::snapped;

/// How far a pixel may lie from where the exact angle would put it.
const TOLERANCE: f64 = 0.5;
/// The degrees that adding up a spin may be off by.
const SLACK: f64 = 1e-7;
/// The fraction bits of a place in the upright picture.
const FRACTION: u32 = 32;

/// A box turned about its pivot. Its rectangle is exact, but what is drawn in it is turned by a rounded angle, so that a
/// spinning look repeats its bitmaps.
#[derive(Debug)]
pub(super) struct Turn {
    /// The top-left of the turned box rounded outward, from that of the upright box.
    pub corner: [f64; 2],
    /// The size of the turned box rounded outward.
    pub size: [f64; 2],
    /// From 0 to 360.
    drawn: f64,
    /// The size of the upright box.
    extent: [u32; 2],
    /// In pixels of the upright box.
    pivot: [f64; 2],
    /// Where the turned picture starts, from the top-left of the upright box.
    start: [f64; 2],
    quarter: bool,
}

impl Turn {
    /// None if the box stays as it is.
    pub fn new(degrees: f64, extent: [u32; 2], pivot: [f64; 2]) -> Option<Self> {
        if degrees == 0.0 || extent.contains(&0) {
            return None;
        }
        let ([width, height], degrees) = (extent.map(f64::from), degrees.rem_euclid(360.0));
        let pivot = [pivot[0] * width, pivot[1] * height];
        let steps = steps_per_degree([width, height], pivot);
        let rounded = snapped(degrees * steps + 0.5) / steps;
        let drawn = if rounded == 360.0 { 0.0 } else { rounded };
        let exact = if (degrees - rounded).abs() < SLACK { drawn } else { degrees };
        if exact == 0.0 {
            return None;
        }
        let forward = rotation(exact, pivot);
        let [least, most] = bounds(forward, [width, height]);
        let corner = least.map(snapped);
        let size = [0, 1].map(|axis| -snapped(-most[axis]) - corner[axis]);
        // A quarter turn that ends between pixels is snapped, so that its pixels move without changing.
        let quarter = forward.across.contains(&0.0);
        Some(Self { corner, size, drawn, extent, pivot, start: if quarter { least } else { corner }, quarter })
    }

    /// All that tells it from another turn of the same box.
    pub fn identity(&self) -> [u64; 8] {
        let Self { corner: [left, top], size: [width, height], drawn, pivot: [x, y], quarter, .. } = *self;
        [left, top, width, height, drawn, x, y, quarter.into()].map(f64::to_bits)
    }

    /// From the upright box to the turned picture.
    pub fn forward(&self) -> Affine {
        rotation(self.drawn, self.pivot).moved(self.start.map(|along| -along))
    }

    pub fn is_quarter(&self) -> bool {
        self.quarter
    }

    /// The upright picture, turned.
    pub fn apply(&self, upright: &Pixmap, size: [u32; 2], smooth: bool) -> Pixmap {
        match smooth && !self.is_quarter() {
            true => self.sample(size, |place| blend(upright, place)),
            false => self.sample(size, |[x, y]| pixel_at(upright, x >> FRACTION, y >> FRACTION)),
        }
    }

    /// Cuts the turned picture down to the part that every turn with this drawn angle has, unless something shows outside
    /// it. Also gives where that part starts.
    pub fn trim(&self, picture: Pixmap) -> (Pixmap, [i32; 2]) {
        let [least, most] = bounds(rotation(self.drawn, self.pivot), self.extent.map(f64::from));
        let [left, top] = [0, 1].map(|axis| (snapped(least[axis]) + 1.0 - self.corner[axis]) as u32);
        let [right, bottom] =
            [0, 1].map(|axis| (-snapped(-most[axis]) - 1.0 - self.corner[axis]).min(self.size[axis]) as u32);
        let Ok(mut part) = Pixmap::new(right.saturating_sub(left), bottom.saturating_sub(top)) else {
            return (picture, [0; 2]);
        };
        for row in top..bottom {
            part.row_mut(row - top).copy_from_slice(&picture.row(row)[left as usize..right as usize]);
        }
        let showing = |picture: &Pixmap| picture.pixels().iter().filter(|&&pixel| pixel != Pixel::TRANSPARENT).count();
        if showing(&part) == showing(&picture) { (part, [left as i32, top as i32]) } else { (picture, [0; 2]) }
    }

    /// Fills a picture with what `read` finds under each pixel's centre.
    fn sample(&self, size: [u32; 2], read: impl Fn([i64; 2]) -> Pixel) -> Pixmap {
        let Affine { across: [cos, sin], shift, .. } = self.forward();
        let fixed = |value: f64| (value * (1_u64 << FRACTION) as f64) as i64;
        let step = [cos, -sin].map(fixed);
        let mut picture = canvas(size);
        for row in 0..size[1] {
            let [x, y] = [0.5 - shift[0], f64::from(row) + 0.5 - shift[1]];
            let mut place = [x * cos + y * sin, y * cos - x * sin].map(fixed);
            for pixel in picture.row_mut(row) {
                *pixel = read(place);
                place = [place[0] + step[0], place[1] + step[1]];
            }
        }
        picture
    }
}

/// The least and the greatest coordinates of a box that is turned so.
fn bounds(forward: Affine, [width, height]: [f64; 2]) -> [[f64; 2]; 2] {
    let corners = [[0.0, 0.0], [width, 0.0], [0.0, height], [width, height]].map(|corner| forward.map(corner));
    let least = [0, 1].map(|axis| corners.iter().map(|corner| corner[axis]).fold(f64::MAX, f64::min));
    let most = [0, 1].map(|axis| corners.iter().map(|corner| corner[axis]).fold(f64::MIN, f64::max));
    [least, most]
}

/// One, doubled until the corner furthest from the pivot is within the tolerance.
fn steps_per_degree(size: [f64; 2], pivot: [f64; 2]) -> f64 {
    let [x, y] = [0, 1].map(|axis| pivot[axis].abs().max((size[axis] - pivot[axis]).abs()));
    let needed = (x * x + y * y).sqrt() * (PI / 360.0 / TOLERANCE);
    ((needed as u32).min(1 << 20) + 1).next_power_of_two().into()
}

/// Exact at every quarter turn.
fn rotation(degrees: f64, pivot: [f64; 2]) -> Affine {
    let quarters = (degrees / 90.0) as u32;
    let within = libm::sincos((degrees - 90.0 * f64::from(quarters)) * (PI / 180.0));
    let (sin, cos) = (0..quarters).fold(within, |(sin, cos), _| (cos, -sin));
    let about_origin = Affine { across: [cos, sin], down: [-sin, cos], shift: [0.0; 2] };
    Affine::IDENTITY.moved(pivot.map(|along| -along)).then(about_origin).moved(pivot)
}

#[inline(always)]
fn pixel_at(picture: &Pixmap, x: i64, y: i64) -> Pixel {
    let (width, height) = (i64::from(picture.width()), i64::from(picture.height()));
    match (0..width).contains(&x) && (0..height).contains(&y) {
        true => picture.pixels()[(y * width + x) as usize],
        false => Pixel::TRANSPARENT,
    }
}

/// The four pixels round a place, weighted by how near they are. Outside the picture there is nothing, which smooths
/// its edges.
#[inline(always)]
fn blend(picture: &Pixmap, place: [i64; 2]) -> Pixel {
    /// Four channels in one word, with a byte of room above each.
    const LANES: u64 = 0x00ff_00ff_00ff_00ff;
    const HALVES: u64 = 0x0080_0080_0080_0080;
    let [x, y] = place.map(|along| (along - (1 << (FRACTION - 1)) + (1 << (FRACTION - 9))) >> (FRACTION - 8));
    let (left, top) = (x >> 8, y >> 8);
    if left < -1 || top < -1 || left >= picture.width().into() || top >= picture.height().into() {
        return Pixel::TRANSPARENT;
    }
    let lanes = |x, y| {
        let word = u64::from(u32::from_le_bytes(pixel_at(picture, x, y).0));
        (word | word << 24) & LANES
    };
    let mix = |a: u64, b: u64, along: i64| {
        let share = (along & 0xff) as u64;
        ((a * (256 - share) + b * share + HALVES) >> 8) & LANES
    };
    let row = |y| mix(lanes(left, y), lanes(left + 1, y), x);
    let word = mix(row(top), row(top + 1), y);
    Pixel(((word | word >> 24) as u32).to_le_bytes())
}
