//! Which pixels of a bitmap are solid for collision, at one bit a pixel.

use std::ops::Range;

use spritecast_protocol::{Pixmap, ViewRect};

/// A large mask is drawn in windows of this side, a multiple of 64, so that its pixels are never all in memory.
const WINDOW_SIDE: u32 = 2_048;

/// The solid pixels of a bitmap of any size. In each word, the lowest bit is the leftmost pixel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mask {
    /// Words in a row. One is spare, so that 64 bits can be read from any column.
    stride: usize,
    words: Vec<u64>,
    is_full: bool,
}

impl Mask {
    /// A mask of this size in which every pixel with alpha above 0 is solid. `draw` returns the pixels of a window.
    pub(crate) fn from_alpha([width, height]: [u32; 2], draw: impl Fn(ViewRect) -> Pixmap) -> Self {
        let stride = width.div_ceil(64) as usize + 1;
        let mut words = vec![0; stride * height as usize];
        let starts = |side: u32| (0..side as usize).step_by(WINDOW_SIDE as usize);
        for (left, top) in starts(height).flat_map(|top| starts(width).map(move |left| (left, top))) {
            let window = ViewRect::new(left as i32, top as i32, WINDOW_SIDE, WINDOW_SIDE);
            let pixmap = draw(window.intersection(ViewRect::new(0, 0, width, height)));
            let rows = words.chunks_exact_mut(stride).skip(top);
            for (row, pixels) in rows.zip(pixmap.pixels().chunks_exact(pixmap.width() as usize)) {
                for (word, pixels) in row[left / 64..].iter_mut().zip(pixels.chunks(64)) {
                    *word = (0..).zip(pixels).fold(0, |word, (bit, pixel)| word | u64::from(pixel.alpha() > 0) << bit);
                }
            }
        }
        let solid: u64 = words.iter().map(|word| u64::from(word.count_ones())).sum();
        Self { stride, words, is_full: solid == u64::from(width) * u64::from(height) }
    }

    /// Whether every pixel is solid.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.is_full
    }

    /// The lowest row that has solid pixels, from the first of them to the last.
    pub fn lowest_span(&self) -> Option<ViewRect> {
        let last = self.words.iter().rposition(|&word| word != 0)?;
        let (y, row) = (last / self.stride, &self.words[last - last % self.stride..=last]);
        let first = row.iter().position(|&word| word != 0)?;
        let left = 64 * first as u32 + row[first].trailing_zeros();
        let right = 64 * row.len() as u32 - self.words[last].leading_zeros();
        Some(ViewRect::new(left as i32, y as i32, right - left, 1))
    }

    /// The bytes of a mask of this size.
    pub(crate) fn memory_for([width, height]: [u32; 2]) -> usize {
        8 * (width.div_ceil(64) as usize + 1) * height as usize
    }

    /// The 64 pixels of row `y` that start at column `x`.
    #[inline]
    pub fn bits(&self, x: usize, y: usize) -> u64 {
        let first = y * self.stride + x / 64;
        ((u128::from(self.words[first + 1]) << 64 | u128::from(self.words[first])) >> (x % 64)) as u64
    }

    /// [`Self::bits`] for each of some rows.
    #[inline]
    pub fn column_bits(&self, x: usize, rows: Range<usize>) -> impl Iterator<Item = u64> {
        let rows = self.words[rows.start * self.stride..rows.end * self.stride].chunks_exact(self.stride);
        rows.map(move |row| ((u128::from(row[x / 64 + 1]) << 64 | u128::from(row[x / 64])) >> (x % 64)) as u64)
    }

    /// The leftmost 64 pixels of each row, from top to bottom.
    #[inline]
    pub fn leftmost_bits(&self) -> impl Iterator<Item = u64> {
        self.words.iter().step_by(self.stride.max(1)).copied()
    }
}
