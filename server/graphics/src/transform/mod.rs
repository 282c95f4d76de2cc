//! Geometric transforms: an affine map of points, and the scaling, mirroring and rotation of pixels.

pub(crate) mod affine;
pub(crate) mod resize;
pub(crate) mod rotation;
pub(crate) mod sample;

use spritecast_protocol::{Pixmap, ViewRect};

/// Returns the pixels of an area of some image. The area lies inside the image, and has a size that a picture may have.
pub(crate) type ReadPixels<'a> = &'a dyn Fn(ViewRect) -> Pixmap;

/// A transparent pixmap to draw a bitmap on. The caller has checked that the size is not empty and within the limits.
pub(crate) fn canvas([width, height]: [u32; 2]) -> Pixmap {
    Pixmap::new(width, height).expect("only bitmaps that are within the limits and not empty are drawn")
}

/// A copy of an area of a picture. The area must lie inside it, and not be empty.
pub(crate) fn crop(source: &Pixmap, area: ViewRect) -> Pixmap {
    let mut part = canvas(area.size());
    for y in 0..area.height() {
        part.row_mut(y).copy_from_slice(&source.row(area.y() as u32 + y)[area.x() as usize..area.right() as usize]);
    }
    part
}

/// Copies a picture into another, with its top-left at `corner`. It must fit.
pub(crate) fn paste(target: &mut Pixmap, [left, top]: [u32; 2], source: &Pixmap) {
    for y in 0..source.height() {
        target.row_mut(top + y)[left as usize..][..source.width() as usize].copy_from_slice(source.row(y));
    }
}
