//! Scales and mirrors pixels. Colours are computed in integers.

use spritecast_protocol::{Pixel, Pixmap};

use super::canvas;

/// The fraction bits of a filter weight. The weights for one output pixel add up to 1.
const WEIGHT_BITS: u32 = 20;
/// The fraction bits that are kept between the vertical and the horizontal pass.
const INTERMEDIATE_BITS: u32 = 4;

/// Scales `source` to `size`, with a filter if `smooth`. Sampling clamps to the edges, so an opaque image stays opaque.
pub(crate) fn resize(source: &Pixmap, size: [u32; 2], smooth: bool) -> Pixmap {
    match smooth {
        _ if size == [source.width(), source.height()] => source.clone(),
        true => filtered(source, size),
        false => nearest(source, size),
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

fn nearest(source: &Pixmap, [width, height]: [u32; 2]) -> Pixmap {
    let source_index = |index: u32, from: u32, to: u32| (2 * index + 1) * from / (2 * to);
    let columns: Vec<usize> = (0..width).map(|x| source_index(x, source.width(), width) as usize).collect();
    let mut picture = canvas([width, height]);
    for y in 0..height {
        let row = source.row(source_index(y, source.height(), height));
        picture.row_mut(y).iter_mut().zip(&columns).for_each(|(pixel, &column)| *pixel = row[column]);
    }
    picture
}

fn filtered(source: &Pixmap, [width, height]: [u32; 2]) -> Pixmap {
    let columns: Vec<Taps> = (0..width).map(|x| Taps::new(x, source.width(), width)).collect();
    let mut picture = canvas([width, height]);
    let mut blended = vec![[0_u32; 4]; source.width() as usize];
    for y in 0..height {
        let rows = Taps::new(y, source.height(), height);
        blended.fill([0; 4]);
        for (row, &weight) in (rows.first..).zip(&rows.weights) {
            let channels: &[u8] = bytemuck::cast_slice(source.row(row));
            blended
                .as_flattened_mut()
                .iter_mut()
                .zip(channels)
                .for_each(|(sum, &value)| *sum += u32::from(value) * weight);
        }
        blended
            .as_flattened_mut()
            .iter_mut()
            .for_each(|sum| *sum = shift_rounding(*sum, WEIGHT_BITS - INTERMEDIATE_BITS));
        for (pixel, taps) in picture.row_mut(y).iter_mut().zip(&columns) {
            let mut sums = [0; 4];
            for (column, &weight) in blended[taps.first as usize..].iter().zip(&taps.weights) {
                sums = std::array::from_fn(|channel| sums[channel] + column[channel] * weight);
            }
            *pixel = Pixel(sums.map(|sum| shift_rounding(sum, WEIGHT_BITS + INTERMEDIATE_BITS) as u8));
        }
    }
    picture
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
    fn new(index: u32, from: u32, to: u32) -> Self {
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
