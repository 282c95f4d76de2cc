//! A viewer's picture, which is brought up to date by redrawing where one blit list differs from the last.

use crate::blit_list::BlitList;
use crate::compositor;
use crate::damage::Damage;
use crate::geometry::ViewRect;
use crate::matching::match_items;
use crate::pixmap::Pixmap;
use crate::wire::error::DecodeError;

/// Draws `list` into a picture that shows `old`, and returns the rectangles that were repainted.
pub(super) fn redraw(
    picture: &mut Option<Pixmap>,
    old: Option<&BlitList>,
    list: &BlitList,
) -> Result<Vec<ViewRect>, DecodeError> {
    let [width, height] = list.view.size();
    let (damage, picture) = match (old, picture) {
        (Some(old), Some(picture)) if picture.bounds().size() == [width, height] => {
            (Damage::between(old, list, &match_items(&old.items, &list.items)), picture)
        }
        (_, picture) => {
            let new = Pixmap::new(width, height).map_err(|_| DecodeError::Limit("a view's size"))?;
            (Damage::all(width, height), picture.insert(new))
        }
    };
    compositor::redraw(list, &damage, picture);
    Ok(damage.rects())
}
