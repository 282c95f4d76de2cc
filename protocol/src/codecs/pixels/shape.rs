//! Extracts shapes: pieces of the previous picture that a frame draws again elsewhere.

use crate::geometry::ViewRect;
use crate::image::Image;
use crate::pixel::Pixel;
use crate::pixmap::{Pixmap, SizeError};

/// Opaque black. A shape has it where the previous picture has no pixel, and a stencil where the previous picture is to
/// be copied.
pub(super) const BLANK: Pixel = Pixel([0, 0, 0, 255]);

/// Copies a rectangle with the size of `crop` out of `picture`, starting at `source`.
///
/// Wherever the part `crop` of the stencil is not opaque, the shape takes the stencil's pixel instead. The stencil must
/// cover `crop`.
pub(super) fn extract_shape(
    picture: Option<&Pixmap>,
    source: [i32; 2],
    crop: ViewRect,
    stencil: Option<&Image>,
) -> Result<Pixmap, SizeError> {
    let mut shape = Pixmap::new(crop.width(), crop.height())?;
    shape.pixels_mut().fill(BLANK);
    if let Some(picture) = picture {
        let inside = ViewRect::new(source[0], source[1], crop.width(), crop.height()).intersection(picture.bounds());
        for y in (inside.y()..inside.bottom()).filter(|_| !inside.is_empty()) {
            let row = &picture.row(y as u32)[inside.x() as usize..inside.right() as usize];
            shape.row_mut((y - source[1]) as u32)[(inside.x() - source[0]) as usize..][..row.len()]
                .copy_from_slice(row);
        }
    }
    let Some(stencil) = stencil else { return Ok(shape) };
    for y in 0..crop.height() {
        let edges = &stencil.pixmap().row(crop.y() as u32 + y)[crop.x() as usize..];
        for (pixel, &edge) in shape.row_mut(y).iter_mut().zip(edges) {
            // Selecting with a mask, not a branch, lets the loop be vectorised.
            let mask = u32::from(edge.is_opaque()).wrapping_neg();
            *pixel = Pixel((u32::from_ne_bytes(pixel.0) & mask | u32::from_ne_bytes(edge.0) & !mask).to_ne_bytes());
        }
    }
    Ok(shape)
}
