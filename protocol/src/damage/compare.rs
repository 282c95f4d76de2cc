//! Derives damage by comparing two display lists.

use super::{Damage, TILE};
use crate::{DisplayList, Item, Pixmap, ViewRect};

/// A smaller image covers so few tiles that looking for the ones that changed does not pay.
const MIN_COMPARED_AREA: u64 = 48 * 48;

impl Damage {
    /// Every tile in which the two pictures may differ. `origins` is from [`crate::align::align`].
    pub(crate) fn between(old: &DisplayList, new: &DisplayList, origins: &[Option<u32>]) -> Self {
        let (width, height) = (new.view.width(), new.view.height());
        if !old.has_scenery_of(new) {
            return Self::all(width, height);
        }
        let mut damage = Self::none(width, height);
        let mut passed = 0;
        for (index, (item, origin)) in new.items.iter().zip(origins).enumerate() {
            // A crowd marks everything long before its last item.
            if index % 1024 == 1023 && damage.is_nearly_full() {
                return Self::all(width, height);
            }
            let Some(origin) = origin.map(|origin| origin as usize) else {
                damage.mark(new.place(item).1);
                continue;
            };
            old.items[passed..origin].iter().for_each(|removed| damage.mark(old.place(removed).1));
            passed = origin + 1;
            damage.mark_change((old, &old.items[origin]), (new, item));
        }
        old.items[passed..].iter().for_each(|removed| damage.mark(old.place(removed).1));
        damage.thicken();
        damage
    }

    fn is_nearly_full(&self) -> bool {
        4 * self.count() > 3 * self.tiles.len()
    }

    fn mark_change(&mut self, (old, before): (&DisplayList, &Item), (new, after): (&DisplayList, &Item)) {
        let (old_image, new_image) = (old.image(before), new.image(after));
        let is_in_place = before.has_place_of(after);
        if is_in_place && old_image.id() == new_image.id() {
            return;
        }
        let (whole, drawn) = new.place(after);
        if is_in_place && old_image.has_size_of(new_image) && drawn.area() >= MIN_COMPARED_AREA {
            self.mark_differences(old_image.pixmap(), new_image.pixmap(), whole, drawn);
        } else {
            self.mark(old.place(before).1);
            self.mark(drawn);
        }
    }

    fn mark_differences(&mut self, old: &Pixmap, new: &Pixmap, whole: ViewRect, drawn: ViewRect) {
        let columns = |rect: ViewRect| (rect.x() - whole.x()) as usize..(rect.right() - whole.x()) as usize;
        for y in drawn.y()..drawn.bottom() {
            let [old, new] = [old, new].map(|image| image.words_of_row((y - whole.y()) as u32));
            if old[columns(drawn)] == new[columns(drawn)] {
                continue;
            }
            for left in (drawn.x() - drawn.x() % TILE as i32..drawn.right()).step_by(TILE as usize) {
                let piece = ViewRect::new(left, y, TILE, 1).intersection(drawn);
                if old[columns(piece)] != new[columns(piece)] {
                    self.mark(piece);
                }
            }
        }
    }
}
