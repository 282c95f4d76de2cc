//! What decoders and encoders share: the check of an image's size, and pixels that are passed row by row.

use spritecast_protocol::{BandedPicture, Pixel, Pixmap};
use spritecast_values::Error;

use crate::limits::SPRITE_SIDE;

/// Is told how many bytes some work holds in all, whenever that grows. An error stops the work.
pub type Reserve<'a> = &'a dyn Fn(usize) -> Result<(), Error>;

/// Takes the rows of each frame from top to bottom, each with the size of its frame.
pub(crate) type RowSink<'a> = &'a mut dyn FnMut([u32; 2], &[Pixel]) -> Result<(), Error>;

/// Takes rows of RGBA with straight alpha, each with the size of its frame.
pub(super) type RgbaSink<'a> = &'a mut dyn FnMut([u32; 2], &[[u8; 4]]) -> Result<(), Error>;

/// An image that can be read from top to bottom, without all its pixels in memory.
pub(crate) trait Rows {
    fn size(&self) -> [u32; 2];

    /// The bytes that reading holds.
    fn reading_cost(&self) -> usize;

    fn for_each_row(&self, visit: &mut dyn FnMut(&[Pixel]) -> Result<(), Error>) -> Result<(), Error>;
}

impl Rows for Pixmap {
    fn size(&self) -> [u32; 2] {
        [self.width(), self.height()]
    }

    fn reading_cost(&self) -> usize {
        0
    }

    fn for_each_row(&self, visit: &mut dyn FnMut(&[Pixel]) -> Result<(), Error>) -> Result<(), Error> {
        self.pixels().chunks_exact(self.width() as usize).try_for_each(visit)
    }
}

impl Rows for BandedPicture {
    fn size(&self) -> [u32; 2] {
        Self::size(self)
    }

    /// A band is too small to count.
    fn reading_cost(&self) -> usize {
        0
    }

    fn for_each_row(&self, visit: &mut dyn FnMut(&[Pixel]) -> Result<(), Error>) -> Result<(), Error> {
        Self::for_each_row(self, visit)
    }
}

/// The number of pixels in an image of this size.
pub(crate) fn area([width, height]: [u32; 2]) -> u64 {
    u64::from(width) * u64::from(height)
}

/// Rejects a size that is empty, or past the limit for a sprite.
pub(crate) fn check_size([width, height]: [u32; 2]) -> Result<(), Error> {
    if width == 0 || height == 0 {
        return Err(Error::invalid(format!("the image is {width}x{height}, so it has no pixels; save it again")));
    }
    if width.max(height) > SPRITE_SIDE {
        return Err(Error::limit(format!(
            "the image is {width}x{height}, past the limit of {SPRITE_SIDE} pixels for a side of a sprite; scale it down"
        )));
    }
    Ok(())
}

/// Rejects frames that hold too many pixels together.
pub(crate) fn check_frame_pixels(pixels: u64, limit: u64) -> Result<(), Error> {
    if pixels <= limit {
        return Ok(());
    }
    Err(Error::limit(format!(
        "the frames hold {pixels} pixels together, past the limit of {limit} for a sprite; use fewer or smaller frames"
    )))
}
