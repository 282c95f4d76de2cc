//! The reference renderer, which defines drawing one pixel at a time.

use crate::blit_list::{Background, BlitList};
use crate::pixmap::{Pixmap, SizeError};

/// Draws a whole list in the simplest way. Tests compare [`super::render`] and the codecs with it.
pub(crate) fn render_plain(list: &BlitList) -> Result<Pixmap, SizeError> {
    let mut picture = Pixmap::new(list.view.width(), list.view.height())?;
    let world = list.world_area();
    for y in world.y()..world.bottom() {
        for x in world.x()..world.right() {
            picture.row_mut(y as u32)[x as usize] = match &list.background {
                Background::Color(color) => *color,
                Background::Tiled(image) => {
                    let (tile, x, y) = (image.pixmap(), (x + list.view.x()) as u32, (y + list.view.y()) as u32);
                    tile.row(y % tile.height())[(x % tile.width()) as usize]
                }
            };
        }
    }
    for item in &list.items {
        let (whole, drawn) = list.place(item);
        let image = list.images[item.image as usize].pixmap();
        for y in drawn.y()..drawn.bottom() {
            for x in drawn.x()..drawn.right() {
                let source = image.row((y - whole.y()) as u32)[(x - whole.x()) as usize];
                let target = &mut picture.row_mut(y as u32)[x as usize];
                *target = item.blend.apply(source.faded(item.opacity), *target);
            }
        }
    }
    Ok(picture)
}
