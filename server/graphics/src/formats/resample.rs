//! Scales an image as its rows are decoded. Each new pixel is the mean of the area that it covers.

use spritecast_protocol::Pixel;
use spritecast_values::Error;

use super::pixels::{RowSink, area};

/// The size to scale an image to. If only one side is given, the other keeps the aspect ratio.
pub(crate) fn fitted_size(
    natural @ [natural_width, natural_height]: [u32; 2],
    width: Option<u32>,
    height: Option<u32>,
) -> [u32; 2] {
    let other = |given: u32, of: u32, to: u32| ((area([given, to]) + u64::from(of / 2)) / u64::from(of)).max(1) as u32;
    match (width, height) {
        (Some(width), Some(height)) => [width, height],
        (Some(width), None) => [width, other(width, natural_width, natural_height)],
        (None, Some(height)) => [other(height, natural_height, natural_width), height],
        (None, None) => natural,
    }
}

/// Scales one frame after another.
///
/// An axis of `from` old pixels and `to` new ones is measured in `from * to` units, so that an old pixel is `to` units
/// long and a new one `from`.
pub(crate) struct Resampler {
    size: [u32; 2],
    /// The number of the next old row.
    y: u32,
    /// The last old row, summed over each new column.
    columns: Vec<[u32; 4]>,
    /// The new row so far.
    sums: Vec<[u64; 4]>,
}

impl Resampler {
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, y: 0, columns: vec![[0; 4]; size[0] as usize], sums: vec![[0; 4]; size[0] as usize] }
    }

    /// The bytes that scaling to this size holds.
    pub fn memory([width, _]: [u32; 2]) -> usize {
        width as usize * (size_of::<[u32; 4]>() + size_of::<[u64; 4]>() + size_of::<Pixel>())
    }

    /// Takes the next row of a frame of size `from`, and gives `sink` the rows that it completes.
    pub fn push(&mut self, from: [u32; 2], row: &[Pixel], sink: RowSink<'_>) -> Result<(), Error> {
        for (x, sum) in (0..).zip(&mut self.columns) {
            *sum = [0; 4];
            for (old, length) in overlaps(x, from[0], self.size[0]) {
                let pixel = row[old as usize].0;
                (0..4).for_each(|channel| sum[channel] += length * u32::from(pixel[channel]));
            }
        }
        for (new, length) in overlaps(self.y, self.size[1], from[1]) {
            for (sum, &part) in self.sums.as_flattened_mut().iter_mut().zip(self.columns.as_flattened()) {
                *sum += u64::from(length) * u64::from(part);
            }
            if (new + 1) * from[1] <= (self.y + 1) * self.size[1] {
                let mean = |sum: u64| ((sum + area(from) / 2) / area(from)) as u8;
                let pixels: Vec<_> = self.sums.iter_mut().map(|sums| Pixel(std::mem::take(sums).map(mean))).collect();
                sink(self.size, &pixels)?;
            }
        }
        self.y = (self.y + 1) % from[1];
        Ok(())
    }
}

/// The cells of length `other` that cell `index` of length `own` overlaps, each with the length of the overlap.
fn overlaps(index: u32, own: u32, other: u32) -> impl Iterator<Item = (u32, u32)> {
    let (start, end) = (index * own, (index + 1) * own);
    (start / other..end.div_ceil(other)).map(move |cell| (cell, end.min((cell + 1) * other) - start.max(cell * other)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pixel_is_the_mean_of_the_image_enlarged_to_a_common_multiple() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..60 {
            let [from, to] = [(); 2].map(|()| [rng.u32(1..12), rng.u32(1..12)]);
            let old: Vec<_> = (0..area(from)).map(|_| Pixel::from_straight(rng.u32(..).to_le_bytes())).collect();
            let (mut resampler, mut new) = (Resampler::new(to), Vec::new());
            for row in old.repeat(2).chunks(from[0] as usize) {
                let mut collect = |_, row: &[Pixel]| {
                    new.extend_from_slice(row);
                    Ok(())
                };
                resampler.push(from, row, &mut collect).unwrap();
            }
            let mean = |index: u32| {
                let units = |axis: usize, cell: u32| {
                    (cell * from[axis]..(cell + 1) * from[axis]).map(move |unit| unit / to[axis])
                };
                let under = units(1, index / to[0]).flat_map(|y| units(0, index % to[0]).map(move |x| y * from[0] + x));
                let under: Vec<_> = under.map(|index| old[index as usize].0).collect();
                let sum = |channel: usize| under.iter().map(|pixel| f64::from(pixel[channel])).sum::<f64>();
                Pixel([0, 1, 2, 3].map(|channel| (sum(channel) / under.len() as f64).round() as u8))
            };
            assert_eq!(new, (0..to[0] * to[1]).map(mean).collect::<Vec<_>>().repeat(2), "{from:?} to {to:?}");
        }
    }
}
