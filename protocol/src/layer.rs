//! One viewer's picture as a shared display list, and a layer of items that only this viewer has.

use std::sync::Arc;

use crate::display::{DisplayList, Item, NO_INDEX};
use crate::geometry::WorldRect;
use crate::pixel::Pixel;

/// Tells the keys of a layer's items from those of the shared list, since a decoder numbers the two apart.
const LAYER_KEY: u64 = 1 << 59;

/// The items that only one viewer has, and their places among the items of a shared list.
#[derive(Clone, Debug)]
pub struct PrivateLayer {
    /// Only its items and its tick count. It starts as [`PrivateLayer::empty_list`].
    pub list: Arc<DisplayList>,
    /// From front to back.
    pub splices: Vec<Splice>,
}

/// One step of merging two lists from their fronts. Counting from there leaves the splice of a HUD the same, whatever
/// happens behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Splice {
    /// The shared items to take.
    pub shared: u32,
    /// The private items to take then.
    pub private: u32,
}

impl PrivateLayer {
    /// A list for a layer's items. Its view never changes, so a camera that moves costs the layer nothing.
    pub fn empty_list(tick: u64) -> DisplayList {
        DisplayList::new(tick, WorldRect::new(0, 0, 1, 1), [1, 1], Pixel::TRANSPARENT)
    }

    /// The list with the layer's items spliced in. `None` if the splices do not fit the two lists.
    pub fn spliced_into(&self, shared: &DisplayList) -> Option<DisplayList> {
        let moved = |index: u32, by: usize| if index == NO_INDEX { index } else { index + by as u32 };
        let adopt = |item: &Item| Item {
            key: item.key ^ LAYER_KEY,
            figure: moved(item.figure, shared.figures.len()),
            pose: moved(item.pose, shared.poses.len()),
            ..*item
        };
        let (mut shared_items, mut own_items) = (&shared.items[..], &self.list.items[..]);
        let mut items = Vec::with_capacity(shared_items.len() + own_items.len());
        for splice in &self.splices {
            items.extend(take_last(&mut shared_items, splice.shared)?.iter().rev());
            items.extend(take_last(&mut own_items, splice.private)?.iter().rev().map(adopt));
        }
        items.extend(shared_items.iter().rev());
        items.reverse();
        let figures = [&shared.figures[..], &self.list.figures].concat();
        let poses = [&shared.poses[..], &self.list.poses].concat();
        own_items.is_empty().then_some(DisplayList { figures, poses, items, ..*shared })
    }
}

fn take_last<'a>(items: &mut &'a [Item], count: u32) -> Option<&'a [Item]> {
    items.split_off(items.len().checked_sub(count as usize)?..)
}
