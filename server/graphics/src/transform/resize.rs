//! Scales and mirrors pixels. Colours are computed in integers.

use std::ops::Range;

use spritecast_protocol::{Pixel, Pixmap, ViewRect};
use spritecast_values::limits::LOOK_SIDE;

use super::{ReadPixels, canvas};

/// The fraction bits of a filter weight. The weights for one output pixel add up to 1.
const WEIGHT_BITS: u32 = 20;
/// The fraction bits that are kept between the vertical and the horizontal pass.
const INTERMEDIATE_BITS: u32 = 4;
/// How many rows of the source are read at a time.
const BAND_ROWS: u32 = 256;

/// `window` of an image of size `from` that is scaled to `to`, with a filter if `smooth`. Sampling clamps to the edges,
/// so an opaque image stays opaque.
pub(crate) fn resize(read: ReadPixels<'_>, from: [u32; 2], to: [u32; 2], window: ViewRect, smooth: bool) -> Pixmap {
    if from == to {
        return read(window);
    }
    let taps = |axis: usize, indexes: Range<i32>| -> Vec<Taps> {
        let new = if smooth { Taps::filtered } else { Taps::nearest };
        indexes.map(|index| new(index as u32, from[axis], to[axis])).collect()
    };
    let (columns, rows) = (taps(0, window.x()..window.right()), taps(1, window.y()..window.bottom()));
    let span = |taps: &[Taps]| (taps[0].first as i32, taps.iter().map(Taps::end).max().unwrap_or(0) as i32);
    let ((left, right), (top, bottom)) = (span(&columns), span(&rows));
    let mut source =
        SourceRows { read, area: ViewRect::from_edges(left, top, right, bottom), bands: Vec::new(), top: 0 };
    let mut picture = canvas(window.size());
    let mut blended = vec![[0_u32; 4]; (right - left) as usize];
    for (y, rows) in (0..).zip(&rows) {
        blended.fill([0; 4]);
        for (row, &weight) in (rows.first..).zip(&rows.weights) {
            for (sums, channels) in blended.chunks_mut(LOOK_SIDE as usize).zip(source.channels(row)) {
                sums.as_flattened_mut()
                    .iter_mut()
                    .zip(channels)
                    .for_each(|(sum, &value)| *sum += u32::from(value) * weight);
            }
        }
        blended
            .as_flattened_mut()
            .iter_mut()
            .for_each(|sum| *sum = shift_rounding(*sum, WEIGHT_BITS - INTERMEDIATE_BITS));
        for (pixel, taps) in picture.row_mut(y).iter_mut().zip(&columns) {
            let mut sums = [0; 4];
            for (column, &weight) in blended[(taps.first as i32 - left) as usize..].iter().zip(&taps.weights) {
                sums = std::array::from_fn(|channel| sums[channel] + column[channel] * weight);
            }
            *pixel = Pixel(sums.map(|sum| shift_rounding(sum, WEIGHT_BITS + INTERMEDIATE_BITS) as u8));
        }
    }
    picture
}

/// The rows of an area of the source, of which one band is held at a time.
struct SourceRows<'a> {
    read: ReadPixels<'a>,
    area: ViewRect,
    /// The band from left to right, in pieces that a picture may hold, and its first row.
    bands: Vec<Pixmap>,
    top: u32,
}

impl SourceRows<'_> {
    /// The channels of each piece of a row.
    fn channels(&mut self, y: u32) -> impl Iterator<Item = &[u8]> {
        if self.bands.first().is_none_or(|band| !(self.top..self.top + band.height()).contains(&y)) {
            // A band starts a row early, which the next row of the target may need again.
            let first = (y as i32 - 1).max(self.area.y());
            let piece = |left| (self.read)(ViewRect::new(left, first, LOOK_SIDE, BAND_ROWS).intersection(self.area));
            self.bands = (self.area.x()..self.area.right()).step_by(LOOK_SIDE as usize).map(piece).collect();
            self.top = first as u32;
        }
        let row = y - self.top;
        self.bands.iter().map(move |band| bytemuck::cast_slice(band.row(row)))
    }
}

pub(crate) fn mirror(picture: &mut Pixmap, [flip_x, flip_y]: [bool; 2]) {
    if flip_y {
        picture.pixels_mut().reverse();
    }
    if flip_x != flip_y {
        for y in 0..picture.height() {
            picture.row_mut(y).reverse();
        }
    }
}

fn shift_rounding(value: u32, bits: u32) -> u32 {
    (value + (1 << (bits - 1))) >> bits
}

/// The source pixels that contribute to one output pixel along one axis, and their weights. Enlarging interpolates
/// between two pixels, and shrinking averages all that the output pixel covers.
struct Taps {
    first: u32,
    weights: Vec<u32>,
}

impl Taps {
    fn end(&self) -> u32 {
        self.first + self.weights.len() as u32
    }

    fn nearest(index: u32, from: u32, to: u32) -> Self {
        let first = (2 * u64::from(index) + 1) * u64::from(from) / (2 * u64::from(to));
        Self { first: first as u32, weights: vec![1 << WEIGHT_BITS] }
    }

    fn filtered(index: u32, from: u32, to: u32) -> Self {
        let ratio = f64::from(from) / f64::from(to);
        let (centre, width) = ((f64::from(index) + 0.5) * ratio, ratio.max(1.0));
        let start = (centre - width / 2.0).clamp(0.0, f64::from(from) - width);
        let first = start as u32;
        let end = ((start + width).ceil() as u32).min(from);
        // Differences of rounded cumulative weights add up to exactly 1.
        let cumulative_weight = |edge: u32| {
            (((f64::from(edge) - start) / width).clamp(0.0, 1.0) * f64::from(1 << WEIGHT_BITS) + 0.5) as u32
        };
        Self {
            first,
            weights: (first..end).map(|source| cumulative_weight(source + 1) - cumulative_weight(source)).collect(),
        }
    }
}
