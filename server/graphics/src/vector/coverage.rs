//! An anti-aliasing rasteriser that computes the exact area of each pixel that lies inside a set of outlines.
//!
//! It draws masks and stamps, whose pixels are part of a world's state.
//!
//! Each edge adds the signed area to its right into integer cells, and a running sum along a row gives the coverage.
//! tiny-skia's rasteriser is not used because it samples four rows a pixel, which makes small glyphs uneven and slowly
//! rotating edges flicker.

use spritecast_protocol::{Pixel, Pixmap, ViewRect};
use tiny_skia::{Path, PathSegment, Point};

use crate::transform::affine::Affine;

/// The fixed-point value of a fully covered pixel.
const FULL_COVERAGE: i32 = 1 << 16;
/// How far, in pixels, the line segments that replace a curve may deviate from it.
const FLATNESS: f64 = 0.04;
/// The most line segments that replace one curve.
const MAX_SEGMENTS: u32 = 256;

/// An accumulation buffer. Each cell holds the change in coverage from the pixel on its left.
pub(super) struct Coverage {
    width: usize,
    /// The part that is painted.
    window: ViewRect,
    /// The window's rows at the full width. Each has one extra cell, for edges that end at the right border.
    cells: Vec<i32>,
}

impl Coverage {
    /// A buffer for `window` of an image of this width.
    pub fn new(width: u32, window: ViewRect) -> Self {
        Self { width: width as usize, window, cells: vec![0; (width as usize + 1) * window.height() as usize] }
    }

    /// Adds the inside of a path, by the non-zero rule.
    pub fn add(&mut self, path: &Path, transform: Affine) {
        let map = |point: Point| transform.map([point.x.into(), point.y.into()]);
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

    /// Blends each pixel's `color` over the window's `picture`, in proportion to the accumulated coverage.
    pub fn paint(self, picture: &mut Pixmap, color: impl Fn([i32; 2]) -> Pixel) {
        let rows = picture.pixels_mut().chunks_exact_mut(self.window.width() as usize);
        for ((row, cells), y) in rows.zip(self.cells.chunks_exact(self.width + 1)).zip(self.window.y()..) {
            let (before, cells) = cells.split_at(self.window.x() as usize);
            let mut sum = before.iter().fold(0_i32, |sum, &cell| sum.wrapping_add(cell));
            for ((pixel, cell), x) in row.iter_mut().zip(cells).zip(self.window.x()..) {
                sum = sum.wrapping_add(*cell);
                if sum != 0 {
                    let covered = (sum.unsigned_abs().min(FULL_COVERAGE as u32) * 255 + FULL_COVERAGE as u32 / 2)
                        / FULL_COVERAGE as u32;
                    blend_pixel(pixel, color([x, y]), covered as u8);
                }
            }
        }
    }

    /// Flattens a Bézier curve into edges by de Casteljau's algorithm, and returns its end point.
    fn curve<const N: usize>(&mut self, points: [[f64; 2]; N]) -> [f64; 2] {
        let second_difference = |three: &[[f64; 2]]| {
            let [x, y] = [0, 1].map(|axis| three[0][axis] - 2.0 * three[1][axis] + three[2][axis]);
            x.abs() + y.abs()
        };
        let deviation = points.windows(3).map(second_difference).fold(0.0, f64::max) * ((N - 1) * (N - 2)) as f64 / 8.0;
        let segments = ((deviation / FLATNESS).sqrt() as u32).min(MAX_SEGMENTS - 1) + 1;
        let mut last = points[0];
        for segment in 1..segments {
            let (t, mut reduced) = (f64::from(segment) / f64::from(segments), points);
            for count in (1..N).rev() {
                for at in 0..count {
                    reduced[at] =
                        [0, 1].map(|axis| reduced[at][axis] + t * (reduced[at + 1][axis] - reduced[at][axis]));
                }
            }
            last = self.line(last, reduced[0]);
        }
        self.line(last, points[N - 1])
    }

    /// Adds a straight edge, and returns its end point.
    fn line(&mut self, from: [f64; 2], to: [f64; 2]) -> [f64; 2] {
        let (top, bottom, sign) = if from[1] < to[1] { (from, to, 1) } else { (to, from, -1) };
        // Heights are rounded to fixed point, so that the edges of a closed outline cancel exactly.
        let rows = [self.window.y(), self.window.bottom()].map(f64::from);
        let units = |y: f64| (y.clamp(rows[0], rows[1]) * f64::from(FULL_COVERAGE) + 0.5) as i64;
        let (mut y, end) = (units(top[1]), units(bottom[1]));
        if y >= end {
            return to;
        }
        let slope = (bottom[0] - top[0]) / (bottom[1] - top[1]);
        let x_at =
            |y: i64| top[0] + slope * ((y as f64 / f64::from(FULL_COVERAGE)).max(top[1]).min(bottom[1]) - top[1]);
        let mut x = x_at(y);
        while y < end {
            let row = y / i64::from(FULL_COVERAGE);
            let next_y = end.min((row + 1) * i64::from(FULL_COVERAGE));
            let next_x = x_at(next_y);
            let rise = sign * (next_y - y) as i32;
            self.add_row_edge(row as usize - self.window.y() as usize, x.min(next_x), x.max(next_x), rise);
            (x, y) = (next_x, next_y);
        }
        to
    }

    /// Adds the part of an edge that lies in one row. That part spans `left` to `right`, and `rise` is its signed
    /// height.
    #[inline]
    fn add_row_edge(&mut self, row: usize, left: f64, right: f64, rise: i32) {
        let cells = &mut self.cells[row * (self.width + 1)..][..=self.width];
        let (first, last) = ((left as usize).min(self.width), (right as usize).min(self.width - 1));
        let ramp = |t: f64| if t >= 1.0 { t - 0.5 } else { t.max(0.0) * t.max(0.0) / 2.0 };
        let steep = right - left < 1e-4 || (first == right as usize && left >= 0.0);
        let mut previous = 0;
        for (cell, column) in cells[first..last + 1].iter_mut().zip(first as u32..) {
            let edge = f64::from(column + 1);
            let share = match steep {
                true => (edge - (left + right) / 2.0).clamp(0.0, 1.0),
                false => (ramp(edge - left) - ramp(edge - right)) / (right - left),
            };
            let covered = (share * f64::from(rise)) as i32;
            *cell = cell.wrapping_add(covered.wrapping_sub(previous));
            previous = covered;
        }
        cells[last + 1] = cells[last + 1].wrapping_add(rise.wrapping_sub(previous));
    }
}

/// Blends `color` over a pixel, of which it covers `covered` parts in 255.
#[inline(always)]
pub(super) fn blend_pixel(pixel: &mut Pixel, color: Pixel, covered: u8) {
    let source = if covered == u8::MAX { color } else { color.faded(covered) };
    *pixel = if source.alpha() == u8::MAX || *pixel == Pixel::TRANSPARENT { source } else { source.over(*pixel) };
}
