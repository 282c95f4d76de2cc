//! A mutable, rectangular buffer of pixels.

use crate::geometry::{ViewRect, WorldRect};
use crate::pixel::Pixel;

/// The longest side of a picture.
const MAX_SIDE: u32 = 16_384;
/// The most pixels in a picture: enough for a square sprite with sides of 8,192.
const MAX_PIXELS: u64 = 8_192 * 8_192;

/// A size that no picture may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a picture cannot be {width}x{height}: use 1 to {MAX_SIDE} pixels a side, and at most {MAX_PIXELS} in all")]
pub struct SizeError {
    width: u32,
    height: u32,
}

/// Premultiplied pixels, row by row. Never empty.
#[derive(Clone, PartialEq, Eq)]
pub struct Pixmap {
    width: u32,
    height: u32,
    pixels: Vec<Pixel>,
}

impl Pixmap {
    /// A transparent picture.
    pub fn new(width: u32, height: u32) -> Result<Self, SizeError> {
        Ok(Self { width, height, pixels: bytemuck::zeroed_vec(Self::check_size(width, height)?) })
    }

    /// Returns the number of pixels, or an error if no picture may have this size.
    pub(crate) fn check_size(width: u32, height: u32) -> Result<usize, SizeError> {
        let count = u64::from(width) * u64::from(height);
        if count == 0 || count > MAX_PIXELS || width.max(height) > MAX_SIDE {
            return Err(SizeError { width, height });
        }
        Ok(count as usize)
    }

    /// If the picture's size is not that of `view`, replaces it with a transparent picture of that size.
    pub(crate) fn resize_to(&mut self, view: WorldRect) -> Result<(), SizeError> {
        if (self.width, self.height) != (view.width(), view.height()) {
            *self = Self::new(view.width(), view.height())?;
        }
        Ok(())
    }

    /// The number of columns.
    #[inline]
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The number of rows.
    #[inline]
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The whole picture, from 0,0.
    #[inline]
    pub fn bounds(&self) -> ViewRect {
        ViewRect::new(0, 0, self.width, self.height)
    }

    /// All pixels, row by row.
    #[inline]
    pub fn pixels(&self) -> &[Pixel] {
        &self.pixels
    }

    /// All pixels, row by row.
    pub fn pixels_mut(&mut self) -> &mut [Pixel] {
        &mut self.pixels
    }

    /// All pixels as R, G, B, A bytes.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.pixels)
    }

    /// The XXH32 of [`Pixmap::bytes`], as heartbeats carry it.
    pub fn checksum(&self) -> u32 {
        xxhash_rust::xxh32::xxh32(self.bytes(), 0)
    }

    /// One row. Panics if `y` is outside.
    #[inline]
    pub fn row(&self, y: u32) -> &[Pixel] {
        &self.pixels[y as usize * self.width as usize..][..self.width as usize]
    }

    /// One row. Panics if `y` is outside.
    #[inline]
    pub fn row_mut(&mut self, y: u32) -> &mut [Pixel] {
        &mut self.pixels[y as usize * self.width as usize..][..self.width as usize]
    }

    /// All pixels as 32-bit words, which are quicker to compare and to load.
    #[inline]
    pub(crate) fn words(&self) -> &[u32] {
        bytemuck::cast_slice(&self.pixels)
    }

    #[inline]
    pub(crate) fn row_words(&self, y: u32) -> &[u32] {
        bytemuck::cast_slice(self.row(y))
    }

    /// R, G, B, A bytes with straight alpha, as a PNG holds them.
    pub fn to_straight(&self) -> Vec<u8> {
        self.pixels.iter().map(|pixel| pixel.to_straight()).collect::<Vec<_>>().into_flattened()
    }
}

impl std::fmt::Debug for Pixmap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Pixmap({}x{})", self.width, self.height)
    }
}
