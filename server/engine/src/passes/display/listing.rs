//! Turns a view's objects into a display list, and remembers which items each has added, so that others can be placed
//! among them.

use std::sync::Arc;

use spritecast_protocol::{DisplayList, display::ItemKind};

use super::{
    builder::{FigureIndexes, ListBuilder},
    composition::Composer,
    culling::{self, Area},
    item, stacking,
};
use crate::store::{Flags, Slot, Store};

/// A display list, and which of its items each object has added.
pub(super) struct Listing {
    pub list: Arc<DisplayList>,
    /// The objects from back to front.
    pub slots: Vec<Slot>,
    /// For each of them, the length of the list after it was added.
    pub ends: Vec<u32>,
}

/// The list that the viewers of a view share: its own items, and between them those that it selects from a table.
#[derive(Clone, Copy)]
pub(super) struct SharedList<'a> {
    pub store: &'a Store,
    pub own: &'a Listing,
    /// Indexes into `table`, from back to front. Each has one item, which lies in no group.
    pub entries: &'a [u32],
    pub table: &'a [Slot],
}

impl Listing {
    /// Adds objects that are in spawn order to a list. `areas` are those of the public objects and of the private ones.
    pub fn new(
        store: &Store,
        list: DisplayList,
        areas: [Area; 2],
        slots: Vec<Slot>,
        figure_indexes: &mut FigureIndexes,
    ) -> Self {
        let (columns, slots) = (store.columns(), stacking::sort_back_to_front(store, slots));
        let mut builder = ListBuilder::new(store, list, areas[0], slots.len(), figure_indexes);
        let (mut composer, mut ends) = (Composer::default(), Vec::with_capacity(slots.len()));
        for &slot in &slots {
            let (flags, first) = (columns.flags(slot), builder.list.items.len());
            let is_special = flags.intersects(Flags::PRIVATE | Flags::DOCKED | Flags::PARALLAX);
            if !(is_special || flags.intersects(Flags::COMPOSED | Flags::NEEDS_SORTING) || composer.has_open_scopes()) {
                builder.push(slot, item::item(columns, slot, item::OPAQUE, None));
                ends.push(builder.list.items.len() as u32);
                continue;
            }
            if is_special {
                builder.area = areas[usize::from(flags.contains(Flags::PRIVATE))].for_object(store.objects(), slot);
            }
            if flags.contains(Flags::COMPOSED) {
                composer.push(&mut builder, slot);
            } else if let Some((opacity, clip)) = stacking::appearance(store.objects(), slot, builder.area) {
                composer.close(&mut builder, 0);
                builder.push(slot, item::item(columns, slot, opacity, clip));
            }
            if is_special {
                builder.dock(first, culling::dock_of(store.objects(), slot));
                builder.area = areas[0];
            }
            ends.push(builder.list.items.len() as u32);
        }
        composer.close(&mut builder, 0);
        Self { list: Arc::new(builder.finish()), slots, ends }
    }

    /// The number of items of the background and of so many objects.
    pub fn items_up_to(&self, objects: usize) -> u32 {
        match objects.checked_sub(1) {
            Some(last) => self.ends[last],
            None => {
                self.list.items.first().is_some_and(|item| self.list.pose(item).kind == ItemKind::Background).into()
            }
        }
    }
}

impl SharedList<'_> {
    pub fn len(self) -> u32 {
        (self.own.list.items.len() + self.entries.len()) as u32
    }

    /// How many of the view's own objects are drawn before `slot`. The first `known` are.
    pub fn objects_behind(self, known: usize, slot: Slot) -> usize {
        known + count_leading(&self.own.slots[known..], |own| stacking::order(self.store, own, slot).is_lt())
    }

    /// How many of the entries are drawn before `slot`. The first `known` are.
    pub fn entries_behind(self, known: u32, slot: Slot) -> u32 {
        let is_behind = |entry: u32| stacking::order(self.store, self.table[entry as usize], slot).is_lt();
        known + count_leading(&self.entries[known as usize..], is_behind) as u32
    }

    /// The rank of the frontmost screen that has an object in the list.
    pub fn front_rank(self) -> Option<u16> {
        let last_entry = self.entries.last().map(|&entry| self.table[entry as usize]);
        self.own.slots.last().copied().into_iter().chain(last_entry).map(|slot| stacking::rank(self.store, slot)).max()
    }
}

/// As `partition_point`, but quick if all the values pass, as the objects behind a HUD do.
fn count_leading(values: &[u32], passes: impl Fn(u32) -> bool) -> usize {
    if values.last().is_none_or(|&last| passes(last)) {
        values.len()
    } else {
        values.partition_point(|&value| passes(value))
    }
}
