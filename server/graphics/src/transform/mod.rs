//! Geometric transforms: an affine map of points, and the scaling, mirroring and rotation of pixels.

pub(crate) mod affine;
pub(crate) mod resize;
pub(crate) mod rotation;

use spritecast_protocol::Pixmap;

/// A transparent pixmap to draw a bitmap on. The caller has checked that the size is not empty and within the limits.
pub(crate) fn canvas([width, height]: [u32; 2]) -> Pixmap {
    Pixmap::new(width, height).expect("only bitmaps that are within the limits and not empty are drawn")
}
