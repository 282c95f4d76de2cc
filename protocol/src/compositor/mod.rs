//! Draws display lists.

mod plain;

pub use plain::render_plain;

use crate::{DisplayList, Pixmap, SizeError};

/// A full redraw.
pub fn render(list: &DisplayList) -> Result<Pixmap, SizeError> {
    render_plain(list)
}

/// A full redraw into a picture that is used again. It takes the view's size if it has another.
pub fn render_into(list: &DisplayList, picture: &mut Pixmap) -> Result<(), SizeError> {
    *picture = render(list)?;
    Ok(())
}
