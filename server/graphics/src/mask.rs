//! Which pixels of a bitmap are solid for collision, at one bit a pixel.

use spritecast_protocol::Pixmap;

/// The solid pixels of a bitmap of any size. In each word, the lowest bit is the leftmost pixel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mask {
    /// Words in a row. One is spare, so that 64 bits can be read from any column.
    stride: usize,
    words: Vec<u64>,
}

impl Mask {
    /// A mask in which every pixel with alpha above 0 is solid.
    pub(crate) fn from_alpha(pixmap: &Pixmap) -> Self {
        let stride = pixmap.width().div_ceil(64) as usize + 1;
        let mut words = vec![0; stride * pixmap.height() as usize];
        for (row, pixels) in words.chunks_exact_mut(stride).zip(pixmap.pixels().chunks_exact(pixmap.width() as usize)) {
            for (word, pixels) in row.iter_mut().zip(pixels.chunks(64)) {
                *word =
                    pixels.iter().enumerate().fold(0, |word, (bit, pixel)| word | u64::from(pixel.alpha() > 0) << bit);
            }
        }
        Self { stride, words }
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
