//! Draws display lists.

mod background;
mod blend;
mod painter;
mod plain;

pub(crate) use painter::Painter;
pub use plain::render_plain;
use xxhash_rust::xxh32::Xxh32;

use crate::damage::{BAND, Damage};
use crate::{DisplayList, Pixmap, SizeError};

/// A full redraw.
pub fn render(list: &DisplayList) -> Result<Pixmap, SizeError> {
    let mut picture = Pixmap::new(list.view.width(), list.view.height())?;
    render_into(list, &mut picture)?;
    Ok(picture)
}

/// A full redraw into a picture that is used again. It takes the view's size if it has another.
pub fn render_into(list: &DisplayList, picture: &mut Pixmap) -> Result<(), SizeError> {
    picture.fit(list.view)?;
    redraw(list, &Damage::all(picture.width(), picture.height()), picture);
    Ok(())
}

/// Draws the damaged tiles of a picture that has the view's size.
pub(crate) fn redraw(list: &DisplayList, damage: &Damage, picture: &mut Pixmap) {
    let painter = Painter::new(list, damage);
    let band_length = (picture.width() * BAND) as usize;
    for (band, rows) in damage.bands().zip(picture.pixels_mut().chunks_mut(band_length)) {
        painter.paint(band, rows);
    }
}

/// The checksum of a list's picture, which is never held whole. The view must have a valid size.
pub(crate) fn checksum(list: &DisplayList) -> u32 {
    let mut hasher = Xxh32::new(0);
    let damage = Damage::all(list.view.width(), list.view.height());
    Painter::new(list, &damage).for_each_band(|_, rows| hasher.update(bytemuck::cast_slice(rows)));
    hasher.digest()
}
