//! Derives damage by comparing two blit lists.

use super::{Damage, TILE_SIZE};
use crate::blit_list::{Blit, BlitList};
use crate::geometry::ViewRect;
use crate::image::{Image, Pixels};
use crate::pixmap::Pixmap;

/// An edited image is compared pixel by pixel only from this area on. A smaller one covers too few tiles to repay that.
const MIN_COMPARED_AREA: u64 = 48 * 48;

impl Damage {
    /// Marks every tile in which the pictures of the two lists may differ. `old_indices` comes from
    /// [`crate::matching::match_items`].
    pub(crate) fn between(old: &BlitList, new: &BlitList, old_indices: &[Option<u32>]) -> Self {
        let (width, height) = (new.view.width(), new.view.height());
        if !old.has_same_view_and_background(new) {
            return Self::all(width, height);
        }
        let mut damage = Self::none(width, height);
        let mut next_old = 0;
        for (index, (item, old_index)) in new.items.iter().zip(old_indices).enumerate() {
            // With very many items nearly every tile is marked early, and the rest need not be looked at.
            if index % 1024 == 1023 && damage.is_nearly_full() {
                return Self::all(width, height);
            }
            let Some(old_index) = old_index.map(|old_index| old_index as usize) else {
                damage.mark(new.place(item).1);
                continue;
            };
            old.items[next_old..old_index].iter().for_each(|removed| damage.mark(old.place(removed).1));
            next_old = old_index + 1;
            damage.mark_change((old, &old.items[old_index]), (new, item));
        }
        old.items[next_old..].iter().for_each(|removed| damage.mark(old.place(removed).1));
        damage.fill_dense_bands();
        damage
    }

    fn is_nearly_full(&self) -> bool {
        4 * self.count() > 3 * self.tiles.len()
    }

    /// Marks what differs between two versions of one item.
    fn mark_change(&mut self, (old, before): (&BlitList, &Blit), (new, after): (&BlitList, &Blit)) {
        let (old_image, new_image) = (old.image(before), new.image(after));
        let is_in_place = before.has_same_placement(after);
        if is_in_place && old_image.id() == new_image.id() {
            return;
        }
        let (whole, drawn) = new.place(after);
        // Expanding a run-length encoded image would cost more than drawing it again.
        let is_dense = |image: &Image| matches!(image.pixels(), Pixels::Dense(_));
        let is_comparable = is_dense(old_image) && is_dense(new_image) && old_image.has_same_size(new_image);
        if is_in_place && is_comparable && drawn.area() >= MIN_COMPARED_AREA {
            self.mark_differences(old_image.pixmap(), new_image.pixmap(), whole, drawn);
        } else {
            self.mark(old.place(before).1);
            self.mark(drawn);
        }
    }

    /// Marks the tiles in which two images of one size differ. Both lie at `whole`, and only `drawn` is visible.
    fn mark_differences(&mut self, old: &Pixmap, new: &Pixmap, whole: ViewRect, drawn: ViewRect) {
        let columns = |left: i32, right: i32| (left - whole.x()) as usize..(right - whole.x()) as usize;
        for y in drawn.y()..drawn.bottom() {
            let [old, new] = [old, new].map(|image| image.row_words((y - whole.y()) as u32));
            // Most rows of an edited image are equal. In the browser `memcmp` goes byte by byte, and would not pay.
            let all = columns(drawn.x(), drawn.right());
            if !cfg!(target_family = "wasm") && old[all.clone()] == new[all] {
                continue;
            }
            for left in (drawn.x() - drawn.x() % TILE_SIZE as i32..drawn.right()).step_by(TILE_SIZE as usize) {
                let tile = y as usize / TILE_SIZE as usize * self.columns + left as usize / TILE_SIZE as usize;
                if !self.tiles[tile] {
                    let columns = columns(left.max(drawn.x()), drawn.right().min(left + TILE_SIZE as i32));
                    self.tiles[tile] = differ(&old[columns.clone()], &new[columns]);
                }
            }
        }
    }
}

/// Compares two rows of a tile.
#[inline(always)]
fn differ(old: &[u32], new: &[u32]) -> bool {
    old.iter().zip(new).fold(0, |bits, (old, new)| bits | old ^ new) != 0
}
