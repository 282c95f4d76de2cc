//! How much of each pixel lies inside some outlines, by exact area.
//!
//! tiny-skia samples four rows a pixel, which makes small letters uneven and slowly turning edges crawl. Here each edge
//! adds the signed area to its right into integer cells, and a running sum along a row gives the coverage.

use spritecast_protocol::{Pixel, Pixmap};
use tiny_skia::{Path, PathSegment, Point};

use super::figure::Affine;

/// A wholly covered pixel.
const WHOLE: i32 = 1 << 16;
/// How far, in pixels, the straight pieces of a curve may stray from it.
const FLATNESS: f64 = 0.04;
/// The most pieces of one curve.
const PIECES: u32 = 256;

/// The change of coverage from each pixel to the next.
pub(super) struct Coverage {
    width: usize,
    height: usize,
    /// Each row has one more, for edges that end at its right.
    cells: Vec<i32>,
}

impl Coverage {
    pub fn new([width, height]: [u32; 2]) -> Self {
        let (width, height) = (width as usize, height as usize);
        Self { width, height, cells: vec![0; (width + 1) * height] }
    }

    /// Adds the inside of a path, by the non-zero rule.
    pub fn add(&mut self, path: &Path, place: Affine) {
        let map = |point: Point| place.map([point.x.into(), point.y.into()]);
        let (mut start, mut last) = ([0.0; 2], [0.0; 2]);
        for segment in path.segments() {
            last = match segment {
                PathSegment::MoveTo(to) => {
                    self.line(last, start);
                    start = map(to);
                    start
                }
                PathSegment::LineTo(to) => self.line(last, map(to)),
                PathSegment::QuadTo(control, to) => self.curve([last, map(control), map(to)]),
                PathSegment::CubicTo(first, second, to) => self.curve([last, map(first), map(second), map(to)]),
                PathSegment::Close => self.line(last, start),
            };
        }
        self.line(last, start);
    }

    /// Paints what was added over the picture.
    pub fn paint(self, picture: &mut Pixmap, color: Pixel) {
        let rows = picture.pixels_mut().chunks_exact_mut(self.width);
        for (row, cells) in rows.zip(self.cells.chunks_exact(self.width + 1)) {
            let mut sum = 0_i32;
            for (pixel, cell) in row.iter_mut().zip(cells) {
                sum = sum.wrapping_add(*cell);
                if sum != 0 {
                    let covered = (sum.unsigned_abs().min(WHOLE as u32) * 255 + WHOLE as u32 / 2) / WHOLE as u32;
                    ink(pixel, color, covered as u8);
                }
            }
        }
    }

    /// Adds a Bézier curve, and gives its end.
    fn curve<const N: usize>(&mut self, points: [[f64; 2]; N]) -> [f64; 2] {
        let bend = |three: &[[f64; 2]]| {
            let [x, y] = [0, 1].map(|axis| three[0][axis] - 2.0 * three[1][axis] + three[2][axis]);
            x.abs() + y.abs()
        };
        let stray = points.windows(3).map(bend).fold(0.0, f64::max) * ((N - 1) * (N - 2)) as f64 / 8.0;
        let pieces = ((stray / FLATNESS).sqrt() as u32).min(PIECES - 1) + 1;
        let mut last = points[0];
        for piece in 1..pieces {
            let (along, mut blend) = (f64::from(piece) / f64::from(pieces), points);
            for count in (1..N).rev() {
                for at in 0..count {
                    blend[at] = [0, 1].map(|axis| blend[at][axis] + along * (blend[at + 1][axis] - blend[at][axis]));
                }
            }
            last = self.line(last, blend[0]);
        }
        self.line(last, points[N - 1])
    }

    /// Adds an edge, and gives its end.
    fn line(&mut self, from: [f64; 2], to: [f64; 2]) -> [f64; 2] {
        let (top, bottom, sign) = if from[1] < to[1] { (from, to, 1) } else { (to, from, -1) };
        // Heights are whole units, so that the edges of a closed outline cancel exactly.
        let units = |y: f64| (y.clamp(0.0, self.height as f64) * f64::from(WHOLE) + 0.5) as i32;
        let (mut y, end) = (units(top[1]), units(bottom[1]));
        if y >= end {
            return to;
        }
        let slope = (bottom[0] - top[0]) / (bottom[1] - top[1]);
        let x_at = |y: i32| top[0] + slope * ((f64::from(y) / f64::from(WHOLE)).max(top[1]).min(bottom[1]) - top[1]);
        let mut x = x_at(y);
        while y < end {
            let row = y / WHOLE;
            let next_y = end.min((row + 1) * WHOLE);
            let next_x = x_at(next_y);
            self.cross(row as usize, x.min(next_x), x.max(next_x), sign * (next_y - y));
            (x, y) = (next_x, next_y);
        }
        to
    }

    /// Adds the part of an edge that lies in one row, from `left` to `right` and `rise` high.
    #[inline]
    fn cross(&mut self, row: usize, left: f64, right: f64, rise: i32) {
        let cells = &mut self.cells[row * (self.width + 1)..][..=self.width];
        let (first, last) = ((left as usize).min(self.width), (right as usize).min(self.width - 1));
        let ramp = |t: f64| if t >= 1.0 { t - 0.5 } else { t.max(0.0) * t.max(0.0) / 2.0 };
        let steep = right - left < 1e-4 || (first == right as usize && left >= 0.0);
        let mut given = 0;
        for (cell, column) in cells[first..last + 1].iter_mut().zip(first as u32..) {
            let edge = f64::from(column + 1);
            let share = match steep {
                true => (edge - (left + right) / 2.0).clamp(0.0, 1.0),
                false => (ramp(edge - left) - ramp(edge - right)) / (right - left),
            };
            let covered = (share * f64::from(rise)) as i32;
            *cell = cell.wrapping_add(covered.wrapping_sub(given));
            given = covered;
        }
        cells[last + 1] = cells[last + 1].wrapping_add(rise.wrapping_sub(given));
    }
}

/// Paints a pixel that is partly covered.
#[inline(always)]
pub(super) fn ink(pixel: &mut Pixel, color: Pixel, covered: u8) {
    let ink = if covered == u8::MAX { color } else { color.faded(covered) };
    *pixel = if ink.alpha() == u8::MAX || *pixel == Pixel::TRANSPARENT { ink } else { ink.over(*pixel) };
}
