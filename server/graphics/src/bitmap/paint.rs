//! Paints bitmaps permanently onto a sprite, which serves as a canvas.

use std::sync::Arc;

use spritecast_protocol::{Pixmap, ViewRect, mul};
use spritecast_values::Error;

use super::Bitmap;
use crate::{limits::PAINT_PIXELS, sprite::Sprite, vector::image::DrawMode};

/// A bitmap to paint, and where and how to paint it.
#[derive(Clone, Debug)]
pub struct PlacedBitmap {
    /// The pixels to paint.
    pub bitmap: Arc<Bitmap>,
    /// Where the bitmap's top-left lies on the canvas.
    pub position: [i32; 2],
    /// From 0 for invisible to 255 for opaque.
    pub opacity: u8,
    /// Removes from the canvas as much alpha as the bitmap would cover, instead of painting.
    pub erase: bool,
}

/// Returns a copy of `canvas` with the bitmaps painted on it in order. A sprite sheet is painted as one image, and an
/// animation on every frame.
pub fn paint(canvas: &Sprite, bitmaps: &[PlacedBitmap]) -> Result<Sprite, Error> {
    let bounds = canvas.pixmap().bounds();
    let bitmaps: Vec<&PlacedBitmap> = bitmaps.iter().filter(|placed| !placed.area(bounds).is_empty()).collect();
    let pixels: u64 =
        bitmaps.iter().map(|placed| u64::from(placed.bitmap.size[0]) * u64::from(placed.bitmap.size[1])).sum();
    let pixels = pixels.saturating_mul(canvas.pages().len() as u64);
    if pixels > PAINT_PIXELS {
        return Err(Error::limit(format!(
            "the looks cover {pixels} pixels, past the limit of {PAINT_PIXELS} for one drawing; send them in several requests"
        )));
    }
    canvas.repainted(|page| {
        let mut picture = page.pixmap().clone();
        // A brush is the same bitmap many times over, so the last pixels that were drawn are kept.
        let mut last: Option<(&Arc<Bitmap>, ViewRect, Pixmap)> = None;
        for placed in &bitmaps {
            let area = placed.area(bounds);
            let window = ViewRect::new(
                area.x() - placed.position[0],
                area.y() - placed.position[1],
                area.width(),
                area.height(),
            );
            last.take_if(|(bitmap, drawn, _)| !Arc::ptr_eq(bitmap, &placed.bitmap) || *drawn != window);
            let (.., pixels) =
                last.get_or_insert_with(|| (&placed.bitmap, window, placed.bitmap.draw(DrawMode::Image, window)));
            placed.apply(pixels, area, &mut picture);
        }
        picture
    })
}

impl PlacedBitmap {
    fn area(&self, bounds: ViewRect) -> ViewRect {
        ViewRect::new(self.position[0], self.position[1], self.bitmap.size[0], self.bitmap.size[1]).intersection(bounds)
    }

    /// Paints the bitmap's `pixels` that lie in `area` of the picture.
    fn apply(&self, pixels: &Pixmap, area: ViewRect, picture: &mut Pixmap) {
        for y in 0..area.height() {
            let pairs = picture.row_mut(area.y() as u32 + y)[area.x() as usize..].iter_mut().zip(pixels.row(y));
            for (target, source) in pairs.filter(|(_, source)| source.alpha() > 0) {
                *target = match self.erase {
                    true => target.faded(u8::MAX - mul(source.alpha(), self.opacity)),
                    false => source.faded(self.opacity).over(*target),
                };
            }
        }
    }
}
