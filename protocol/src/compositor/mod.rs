//! The compositor, which draws blit lists into pictures.

mod additive;
mod background;
mod blend;
mod painter;
mod reference;

pub(crate) use additive::without_additive;
pub(crate) use blend::{Block, blend_masked};
pub(crate) use painter::Painter;
pub(crate) use reference::render_plain;
use xxhash_rust::xxh32::Xxh32;

use crate::blit_list::BlitList;
use crate::damage::{BAND_HEIGHT, Damage};
use crate::pixmap::{Pixmap, SizeError};

/// Draws a whole list into a new picture.
pub(crate) fn render(list: &BlitList) -> Result<Pixmap, SizeError> {
    let mut picture = Pixmap::new(list.view.width(), list.view.height())?;
    render_into(list, &mut picture)?;
    Ok(picture)
}

/// Draws a whole list into an existing picture, which is resized to the view if necessary.
pub(crate) fn render_into(list: &BlitList, picture: &mut Pixmap) -> Result<(), SizeError> {
    picture.resize_to(list.view)?;
    redraw(list, &Damage::all(picture.width(), picture.height()), picture);
    Ok(())
}

/// Draws the damaged tiles of a picture that has the view's size.
pub(crate) fn redraw(list: &BlitList, damage: &Damage, picture: &mut Pixmap) {
    let painter = Painter::new(list, damage);
    let band_length = (picture.width() * BAND_HEIGHT) as usize;
    for (band, rows) in damage.bands().zip(picture.pixels_mut().chunks_mut(band_length)) {
        painter.paint(band, rows);
    }
}

/// The checksum of a list's picture, computed band by band so that the picture is never in memory. The view must have a
/// valid size.
pub(crate) fn checksum(list: &BlitList) -> u32 {
    let mut hasher = Xxh32::new(0);
    let damage = Damage::all(list.view.width(), list.view.height());
    Painter::new(list, &damage).for_each_band(|_, rows| hasher.update(bytemuck::cast_slice(rows)));
    hasher.digest()
}
