//! Checks the size of a decoded image, and allocates its pixels.

use spritecast_protocol::Pixmap;
use spritecast_values::{Error, limits::LOOK_SIDE};

/// Rejects a size that is empty, or past the limit for a sprite.
pub(crate) fn check_size([width, height]: [u32; 2]) -> Result<(), Error> {
    if width == 0 || height == 0 {
        return Err(Error::invalid(format!("the image is {width}x{height}, so it has no pixels; save it again")));
    }
    if width.max(height) > LOOK_SIDE {
        return Err(Error::limit(format!(
            "the image is {width}x{height}, past the limit of {LOOK_SIDE} pixels for a side of a sprite; scale it down"
        )));
    }
    Ok(())
}

/// A transparent pixmap, if a sprite may have this size.
pub(crate) fn blank(size: [u32; 2]) -> Result<Pixmap, Error> {
    check_size(size)?;
    Pixmap::new(size[0], size[1]).map_err(|error| Error::limit(error.to_string()))
}
