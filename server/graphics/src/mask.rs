//! Which pixels of a bitmap are solid for collision, at one bit a pixel.

use spritecast_protocol::{Pixmap, ViewRect};

/// A large mask is drawn in windows of this side, a multiple of 64, so that its pixels are never all in memory.
const WINDOW_SIDE: u32 = 2_048;

/// The solid pixels of a bitmap of any size. In each word, the lowest bit is the leftmost pixel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mask {
    /// Words in a row. One is spare, so that 64 bits can be read from any column.
    stride: usize,
    words: Vec<u64>,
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
        Self { stride, words }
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

    /// The leftmost 64 pixels of each row, from top to bottom.
    #[inline]
    pub fn leftmost_bits(&self) -> impl Iterator<Item = u64> {
        self.words.iter().step_by(self.stride.max(1)).copied()
    }
}
