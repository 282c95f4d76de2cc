//! Extracts shapes: pieces of the previous picture that a frame draws again elsewhere.

use crate::geometry::ViewRect;
use crate::image::Image;
use crate::pixel::Pixel;
use crate::pixmap::{Pixmap, SizeError};

/// Opaque black. A shape has it where the previous picture has no pixel, and a stencil where the previous picture is to
/// be copied.
pub(super) const BLANK: Pixel = Pixel([0, 0, 0, 255]);

/// [`BLANK`] as a word, which has just the bits of the alpha set.
const OPAQUE: u32 = u32::from_ne_bytes(BLANK.0);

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
    bytemuck::cast_slice_mut(shape.pixels_mut()).fill(OPAQUE);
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
        let edges = &stencil.pixmap().row_words(crop.y() as u32 + y)[crop.x() as usize..];
        for (pixel, &edge) in bytemuck::cast_slice_mut::<_, u32>(shape.row_mut(y)).iter_mut().zip(edges) {
            // Selecting with a mask, not a branch, lets the loop be vectorised.
            let mask = u32::from(edge & OPAQUE == OPAQUE).wrapping_neg();
            *pixel = *pixel & mask | edge & !mask;
        }
    }
    Ok(shape)
}
