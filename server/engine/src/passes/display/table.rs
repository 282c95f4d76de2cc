//! Lists each object that is in any of many views once, if its item is the same in all, and selects each view's from those.

use std::{ops::Range, sync::Arc};

use spritecast_protocol::{
    PrivateLayer, WorldRect,
    display::{ItemKind, ItemTable, OwnItems},
};

use super::{
    builder::FigureIndexes,
    culling::{Area, Culler},
    listing::{Listing, SharedList},
    multi_view::Contents,
};
use crate::store::{Flags, Objects, Slot, Store};

/// Stand for an object's index in the table: it is in no view, nothing of it shows, or each view has to list it.
const ABSENT: u32 = u32::MAX;
const HIDDEN: u32 = u32::MAX - 1;
const OWN: u32 = u32::MAX - 2;

pub(super) struct Table {
    pub items: Arc<ItemTable>,
    /// The object of each item.
    pub slots: Vec<Slot>,
    pub views: Vec<TableView>,
}

/// The objects that one view shows at their `rect`.
pub(super) struct TableView {
    /// A range of the table's entries.
    pub entries: Range<usize>,
    /// Those that are not in the table, in no fixed order.
    pub others: Vec<Slot>,
}

/// Whether an object's item depends on no view, and lies in no group.
#[inline]
fn is_shareable(objects: &Objects, slot: Slot) -> bool {
    let (columns, flags) = (objects.columns(), objects.columns().flags(slot));
    !flags.contains(Flags::COMPOSED)
        && (!flags.contains(Flags::NEEDS_SORTING) || objects.clipping_ancestors(slot).next().is_none())
        && objects.bitmaps().get(columns.bitmap[slot as usize]).is_some_and(|entry| entry.bitmap.has_whole_figure())
}

impl Table {
    /// `awake` has been filled for the `areas`. `any` is the area of one of the views.
    pub fn new(
        culler: &Culler<'_>,
        awake: &Contents,
        areas: &[WorldRect],
        any: Area,
        figure_indexes: &mut FigureIndexes,
    ) -> Self {
        let (store, objects) = (culler.store, culler.store.objects());
        let (mut sleeping, mut sleeping_ends) = (Vec::new(), vec![0]);
        for &area in areas {
            culler.add_sleeping_in(area, &mut sleeping);
            sleeping_ends.push(sleeping.len());
        }
        let mut indexes = vec![ABSENT; objects.slot_count()];
        awake.all().iter().chain(&sleeping).for_each(|&slot| indexes[slot as usize] = OWN);
        let (mut shared, mut count) = (vec![0; objects.slot_count().min(awake.all().len() + sleeping.len()) + 1], 0);
        for (slot, &index) in (0..).zip(&indexes) {
            shared[count] = slot;
            count += usize::from(index == OWN);
        }
        shared.truncate(count);
        shared.retain(|&slot| is_shareable(objects, slot));

        let everywhere = any.with_world(areas.iter().fold(WorldRect::EMPTY, |all, &area| all.union(area)));
        let empty = PrivateLayer::empty_list(store.tick());
        let Listing { list, mut slots, ends } = Listing::new(store, empty, [everywhere; 2], shared, figure_indexes);
        let (mut ends, mut length) = (ends.into_iter(), 0);
        slots.retain(|&slot| {
            let has_item = ends.next().is_some_and(|end| std::mem::replace(&mut length, end) < end);
            indexes[slot as usize] = if has_item { length - 1 } else { HIDDEN };
            has_item
        });

        let (is_complete, is_in_order) = (slots.len() == count, sleeping.is_empty() && slots.is_sorted());
        let mut entries = Vec::with_capacity(awake.all().len() + sleeping.len());
        let select = |(view, bounds): (usize, &[usize])| {
            let (first, mut others) = (entries.len(), Vec::new());
            for run in awake.of_view(view).chain([&sleeping[bounds[0]..bounds[1]]]) {
                let run_indexes = run.iter().map(|&slot| indexes[slot as usize]);
                if is_complete {
                    entries.extend(run_indexes);
                } else {
                    entries.extend(run_indexes.filter(|&index| index < OWN));
                    others.extend(run.iter().filter(|&&slot| indexes[slot as usize] == OWN));
                }
            }
            if !is_in_order {
                entries[first..].sort_unstable();
            }
            TableView { entries: first..entries.len(), others }
        };
        let views = sleeping_ends.windows(2).enumerate().map(select).collect();
        Self { items: Arc::new(ItemTable { list, entries }), slots, views }
    }

    /// The list of a view that has these items of its own, and these entries of the table.
    pub fn shared_list<'a>(&'a self, store: &'a Store, own: &'a Listing, entries: &'a [u32]) -> SharedList<'a> {
        SharedList { store, own, entries, table: &self.slots }
    }
}

/// Places a view's own items among those that it selects from the table.
pub(super) fn own_items(shared: SharedList<'_>) -> OwnItems {
    let (Listing { list, slots, ends }, mut behind) = (shared.own, 0);
    let mut positions: Vec<u32> = (0..shared.own.items_up_to(0)).collect();
    for (&slot, &end) in slots.iter().zip(ends) {
        // The items that end the groups of earlier objects stay with those.
        let closes = |index: &usize| list.pose(&list.items[*index]).kind == ItemKind::End;
        let own_first = (positions.len()..end as usize).find(|index| !closes(index)).map_or(end, |index| index as u32);
        positions.extend((positions.len() as u32..own_first).map(|index| index + behind));
        if own_first < end {
            behind = shared.entries_behind(behind, slot);
            positions.extend((own_first..end).map(|index| index + behind));
        }
    }
    positions.extend((positions.len() as u32..list.items.len() as u32).map(|index| index + behind));
    OwnItems { list: Arc::clone(list), positions }
}
