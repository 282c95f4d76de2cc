//! Sprites and fonts: from the bytes of a file to pixels and outlines, and back.

mod built_in;
mod encode;
mod font;
mod raster;
mod spec;
mod sprite;
mod stored;
mod svg;
mod timing;

pub use encode::{PictureFormat, encode_picture};
pub use font::Font;
pub use spec::{ColorKey, FontSpec, SpriteSpec};
pub use sprite::Sprite;
use spritecast_protocol::{Pixel, Pixmap};

use spritecast_values::Error;

use crate::limits::LOOK_SIDE;

/// Refuses a size that no sprite may have.
fn check_size([width, height]: [u32; 2]) -> Result<(), Error> {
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

/// A transparent picture of a size that a sprite may have.
fn blank(size: [u32; 2]) -> Result<Pixmap, Error> {
    check_size(size)?;
    Pixmap::new(size[0], size[1]).map_err(|error| Error::limit(error.to_string()))
}

/// Premultiplies straight RGBA bytes. Pixels whose red, green and blue are `key` become transparent.
fn from_straight(size: [u32; 2], rgba: &[u8], key: Option<[u8; 3]>) -> Result<Pixmap, Error> {
    let mut pixmap = blank(size)?;
    for (pixel, &[r, g, b, a]) in pixmap.pixels_mut().iter_mut().zip(rgba.as_chunks().0) {
        if key != Some([r, g, b]) {
            *pixel = Pixel::from_straight([r, g, b, a]);
        }
    }
    Ok(pixmap)
}

/// Runs another crate's parser on a user's file, and gives `None` if that panics.
pub(crate) fn guarded<T>(parse: impl FnOnce() -> T) -> Option<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(parse)).ok()
}
