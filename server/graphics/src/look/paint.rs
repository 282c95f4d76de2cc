//! Stamping looks on a sprite for good.

use std::sync::Arc;

use spritecast_protocol::{Pixmap, ViewRect, mul};

use super::Bitmap;
use spritecast_values::Error;

use crate::{Sprite, limits::PAINT_PIXELS};

/// A look at a place on a canvas.
#[derive(Clone, Debug)]
pub struct PlacedBitmap {
    pub bitmap: Arc<Bitmap>,
    /// Of the bitmap's top-left.
    pub position: [i32; 2],
    pub opacity: u8,
    /// It takes away as much as it would cover.
    pub erase: bool,
}

/// A sheet is painted as one picture, and an animation on every frame.
pub fn paint(canvas: &Sprite, marks: &[PlacedBitmap]) -> Result<Sprite, Error> {
    let bounds = canvas.pixmap().bounds();
    let marks: Vec<&PlacedBitmap> = marks.iter().filter(|mark| mark.area(bounds).width() > 0).collect();
    let pixels: u64 = marks.iter().map(|mark| u64::from(mark.bitmap.size[0]) * u64::from(mark.bitmap.size[1])).sum();
    let pixels = pixels.saturating_mul(canvas.pages().len() as u64);
    if pixels > PAINT_PIXELS {
        return Err(Error::limit(format!(
            "the looks cover {pixels} pixels, past the limit of {PAINT_PIXELS} for one drawing; send them in several requests"
        )));
    }
    canvas.repainted(|page| {
        let mut picture = page.pixmap().clone();
        marks.iter().for_each(|mark| mark.apply(&mut picture));
        picture
    })
}

impl PlacedBitmap {
    fn area(&self, bounds: ViewRect) -> ViewRect {
        ViewRect::new(self.position[0], self.position[1], self.bitmap.size[0], self.bitmap.size[1]).intersection(bounds)
    }

    fn apply(&self, picture: &mut Pixmap) {
        let Some(image) = self.bitmap.image() else { return };
        let area = self.area(picture.bounds());
        let [left, top] = self.position.map(|along| along.max(0) as u32);
        let [skip_x, skip_y] = self.position.map(|along| along.min(0).unsigned_abs());
        for y in 0..area.height() {
            let above = &image.pixmap().row(skip_y + y)[skip_x as usize..];
            let pairs = picture.row_mut(top + y)[left as usize..].iter_mut().zip(above);
            for (below, above) in pairs.filter(|(_, above)| above.alpha() > 0) {
                *below = match self.erase {
                    true => below.faded(u8::MAX - mul(above.alpha(), self.opacity)),
                    false => above.faded(self.opacity).over(*below),
                };
            }
        }
    }
}
