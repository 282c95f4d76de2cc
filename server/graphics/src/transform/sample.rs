//! Resamples pixels under a transform, by mapping the centre of each target pixel back into the source.

use spritecast_protocol::{Pixel, Pixmap, ViewRect};

use super::{ReadPixels, affine::Affine, canvas};

/// The fraction bits of a fixed-point position in the source.
const FRACTION_BITS: u32 = 32;
/// A window that needs more of the source than this at once is drawn in halves.
const MAX_SOURCE_PIXELS: u64 = 1 << 24;
const MAX_SOURCE_SIDE: u32 = 8_192;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Filter {
    Nearest,
    Bilinear,
}

/// Maps the target to the source: subtracts `translation`, and then applies the two rows of a matrix.
#[derive(Clone, Copy)]
pub(crate) struct Inverse {
    pub rows: [[f64; 2]; 2],
    pub translation: [f64; 2],
}

fn fixed(value: f64) -> i64 {
    /// Positions further out than this are all outside the source, and clamping them keeps sums from overflowing.
    const FAR: f64 = (1_u64 << 60) as f64;
    (value * (1_u64 << FRACTION_BITS) as f64).clamp(-FAR, FAR) as i64
}

impl Inverse {
    /// The inverse of a transform. One that has none maps everything to the source's first pixel.
    pub fn of(transform: Affine) -> Self {
        let Affine { x_axis, y_axis, .. } = transform.inverse().unwrap_or(Affine::scale([0.0; 2]));
        Self { rows: [0, 1].map(|axis| [x_axis[axis], y_axis[axis]]), translation: transform.translation }
    }

    /// The position in the source of a pixel's centre. Along a row it advances in equal whole steps.
    fn position(&self, column: i32, row: i32) -> [i64; 2] {
        let [x, y] = [0.5 - self.translation[0], f64::from(row) + 0.5 - self.translation[1]];
        self.rows.map(|[a, b]| fixed(x * a + y * b).saturating_add(fixed(a).saturating_mul(column.into())))
    }

    /// The pixels of `window` of the target. The source has `size`, and is transparent outside that.
    pub fn sample(&self, read: ReadPixels<'_>, size: [u32; 2], filter: Filter, window: ViewRect) -> Pixmap {
        let (mut picture, mut parts) = (canvas(window.size()), vec![window]);
        while let Some(part) = parts.pop() {
            let area = self.source_area(part).intersection(ViewRect::new(0, 0, size[0], size[1]));
            if area.area() > MAX_SOURCE_PIXELS || area.width().max(area.height()) > MAX_SOURCE_SIDE {
                parts.extend(halves(part));
            } else if !area.is_empty() {
                let source = Source { pixels: read(area), corner: [area.x().into(), area.y().into()] };
                for row in part.y()..part.bottom() {
                    let target = &mut picture.row_mut((row - window.y()) as u32)[(part.x() - window.x()) as usize..];
                    self.sample_row(
                        &source,
                        filter,
                        self.position(part.x(), row),
                        &mut target[..part.width() as usize],
                    );
                }
            }
        }
        picture
    }

    fn sample_row(&self, source: &Source, filter: Filter, mut point: [i64; 2], target: &mut [Pixel]) {
        let step = self.rows.map(|[along_x, _]| fixed(along_x));
        for pixel in target {
            *pixel = match filter {
                Filter::Nearest => source.pixel(point[0] >> FRACTION_BITS, point[1] >> FRACTION_BITS),
                Filter::Bilinear => source.bilinear(point),
            };
            point = [point[0].saturating_add(step[0]), point[1].saturating_add(step[1])];
        }
    }

    /// The pixels of the source that a window reads.
    fn source_area(&self, window: ViewRect) -> ViewRect {
        let (columns, rows) = ([window.x(), window.right() - 1], [window.y(), window.bottom() - 1]);
        let corners = columns.map(|column| rows.map(|row| self.position(column, row)));
        corners.as_flattened().iter().fold(ViewRect::EMPTY, |area, corner| {
            let [x, y] = corner.map(|value| (value >> FRACTION_BITS).clamp(-(1 << 29), 1 << 29) as i32);
            area.union(ViewRect::new(x - 2, y - 2, 5, 5))
        })
    }
}

/// Splits a rectangle of more than one pixel across its longer side.
fn halves(rect: ViewRect) -> [ViewRect; 2] {
    let [left, top, right, bottom] = [rect.x(), rect.y(), rect.right(), rect.bottom()];
    let [x, y] = [left.midpoint(right), top.midpoint(bottom)];
    match rect.width() >= rect.height() {
        true => [ViewRect::from_edges(left, top, x, bottom), ViewRect::from_edges(x, top, right, bottom)],
        false => [ViewRect::from_edges(left, top, right, y), ViewRect::from_edges(left, y, right, bottom)],
    }
}

/// Some pixels of the source, and where the first of them lies in it.
struct Source {
    pixels: Pixmap,
    corner: [i64; 2],
}

impl Source {
    #[inline(always)]
    fn pixel(&self, x: i64, y: i64) -> Pixel {
        let (x, y) = (x - self.corner[0], y - self.corner[1]);
        let (width, height) = (i64::from(self.pixels.width()), i64::from(self.pixels.height()));
        match (0..width).contains(&x) && (0..height).contains(&y) {
            true => self.pixels.pixels()[(y * width + x) as usize],
            false => Pixel::TRANSPARENT,
        }
    }

    /// Interpolates the four pixels around a fixed-point position. Pixels outside the source count as transparent, which
    /// anti-aliases its edges.
    #[inline(always)]
    fn bilinear(&self, point: [i64; 2]) -> Pixel {
        /// Four channels in one word, with a byte of room above each.
        const LANES: u64 = 0x00ff_00ff_00ff_00ff;
        const HALVES: u64 = 0x0080_0080_0080_0080;
        let [x, y] =
            point.map(|value| (value - (1 << (FRACTION_BITS - 1)) + (1 << (FRACTION_BITS - 9))) >> (FRACTION_BITS - 8));
        let (left, top) = (x >> 8, y >> 8);
        let lanes = |x, y| {
            let word = u64::from(u32::from_le_bytes(self.pixel(x, y).0));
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
}
