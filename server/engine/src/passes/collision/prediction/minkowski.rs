//! Tabulates the offsets at which two small masks touch, which is their Minkowski difference. A test then reads one bit.

use fearless_simd::{Simd, prelude::*, u32x16};

use crate::store::SmallMask;

/// The differences of more masks than this would not stay in the cache.
const MAX_MASKS: usize = 32;
/// Making one difference takes about as long as it saves in a prediction for so many objects.
const OBJECTS_PER_DIFFERENCE: usize = 16;
/// Added to an offset along either axis, which puts that of overlapping boxes in `1..64`.
const BIAS: usize = SmallMask::SIDE;

/// Two words for each vertical offset, with a bit for each horizontal one.
#[repr(align(64))]
pub(super) struct MinkowskiDifference([u32; 4 * BIAS]);

impl MinkowskiDifference {
    #[inline(always)]
    fn new(one: &SmallMask, other: &SmallMask) -> Self {
        // The other mask is turned by 180 degrees, and stamped on each pixel of the one.
        let stamp: [u64; BIAS] = std::array::from_fn(|y| u64::from(other.rows()[BIAS - 1 - y].reverse_bits()) << 1);
        let mut rows = [0u64; 2 * BIAS];
        for (y, &(mut pixels)) in one.rows().iter().enumerate().filter(|(_, pixels)| **pixels != 0) {
            let mut stamped = [0u64; BIAS];
            while pixels != 0 {
                stamped.iter_mut().zip(&stamp).for_each(|(row, stamp)| *row |= stamp << pixels.trailing_zeros());
                pixels &= pixels - 1;
            }
            rows[y + 1..].iter_mut().zip(stamped).for_each(|(row, stamped)| *row |= stamped);
        }
        Self(std::array::from_fn(|word| (rows[word / 2] >> (word % 2 * 32)) as u32))
    }

    /// A bit for each lane: whether the masks touch at its offset, `dx + (dy << 16)`. It means nothing unless their
    /// boxes overlap there.
    #[inline(always)]
    pub fn contains<S: Simd>(&self, offsets: u32x16<S>) -> u16 {
        let biased = offsets + (BIAS << 16 | BIAS) as u32;
        // Twice the vertical offset, plus one for the right half of its row.
        let indexes = biased >> 15 & 126 | biased >> 5 & 1;
        let words = u32x16::from_fn(offsets.simd, |lane| self.0[indexes[lane] as usize % (4 * BIAS)]);
        (words >> (biased & 31) & 1).simd_eq(1).to_bitmask() as u16
    }
}

/// The differences of all pairs of a world's small masks.
pub(super) struct MinkowskiTable {
    /// For each bitmap, its row and its column in the table. All empty masks share the first.
    indexes: Vec<u8>,
    side: usize,
    table: Vec<MinkowskiDifference>,
}

impl MinkowskiTable {
    /// `None` if there are too many masks for a table to pay with so many objects.
    #[inline(always)]
    pub fn new(masks: &[SmallMask], objects: usize) -> Option<Self> {
        let most = MAX_MASKS.min((objects / OBJECTS_PER_DIFFERENCE).isqrt());
        let (mut indexes, mut distinct) = (vec![0; masks.len()], vec![&SmallMask::EMPTY]);
        for (index, mask) in indexes.iter_mut().zip(masks).filter(|(_, mask)| !mask.is_empty()) {
            if distinct.len() > most {
                return None;
            }
            *index = distinct.len() as u8;
            distinct.push(mask);
        }
        let mut table = Vec::with_capacity(distinct.len().pow(2));
        for one in &distinct {
            for other in &distinct {
                table.push(MinkowskiDifference::new(one, other));
            }
        }
        Some(Self { indexes, side: distinct.len(), table })
    }

    /// The difference for two bitmaps, for offsets from the first to the second.
    #[inline(always)]
    pub fn of(&self, bitmaps: [u32; 2]) -> &MinkowskiDifference {
        let [row, column] = [self.indexes[bitmaps[0] as usize], self.indexes[bitmaps[1] as usize]];
        &self.table[usize::from(row) * self.side + usize::from(column)]
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn a_difference_has_the_offsets_at_which_some_pixels_meet() {
        let mut rng = Rng::with_seed(1);
        let mut sparse =
            || std::array::from_fn(|_| rng.u32(..) & rng.u32(..) & rng.u32(..) & rng.u32(..) & rng.u32(..));
        let corners = std::array::from_fn(|y| if y % 31 == 0 { 1 << 31 | 1 } else { 0 });
        let masks = [sparse(), [0; 32], sparse(), corners].map(SmallMask::from_rows);
        let table = MinkowskiTable::new(&masks, 1_000).unwrap();
        let is_solid =
            |mask: &SmallMask, [x, y]: [i32; 2]| (x | y) as u32 <= 31 && mask.rows()[y as usize] >> x & 1 == 1;
        for [a, b] in (0..16).map(|pair| [pair / 4, pair % 4]) {
            let solid: Vec<_> = (0..1_024).map(|n| [n % 32, n / 32]).filter(|&at| is_solid(&masks[a], at)).collect();
            for [dx, dy] in (0..63 * 63).map(|n| [n % 63 - 31, n / 63 - 31]) {
                let meets = solid.iter().any(|[x, y]| is_solid(&masks[b], [x - dx, y - dy]));
                let (difference, offset) = (table.of([a as u32, b as u32]), (dx + (dy << 16)) as u32);
                let bits = dispatch!(Level::new(), simd => difference.contains(u32x16::splat(simd, offset)));
                assert_eq!(bits, if meets { u16::MAX } else { 0 }, "masks {a} and {b} at {dx},{dy}");
            }
        }
    }
}
