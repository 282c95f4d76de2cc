//! A piece of the last picture that is drawn again elsewhere.

use crate::{Image, Pixel, Pixmap, SizeError, ViewRect};

/// What a shape has where the last picture has no pixel, and what an outline has where the last picture is copied.
pub(super) const BLANK: Pixel = Pixel([0, 0, 0, 255]);

/// Makes the shape that has the size of `crop` and starts at `source` in `picture`. Where the part `crop` of the
/// outline is not opaque, the shape takes that instead; the outline must cover `crop`.
pub(super) fn lift(
    picture: Option<&Pixmap>,
    source: [i32; 2],
    crop: ViewRect,
    outline: Option<&Image>,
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
    let Some(outline) = outline else { return Ok(shape) };
    for y in 0..crop.height() {
        let edges = &outline.pixmap().row(crop.y() as u32 + y)[crop.x() as usize..];
        for (pixel, &edge) in shape.row_mut(y).iter_mut().zip(edges) {
            // A mask and no branch, so that it is vectorised.
            let mask = u32::from(edge.is_opaque()).wrapping_neg();
            *pixel = Pixel((u32::from_ne_bytes(pixel.0) & mask | u32::from_ne_bytes(edge.0) & !mask).to_ne_bytes());
        }
    }
    Ok(shape)
}
