//! A view's display list, which may still have to be put together.
//!
//! Hundreds of views of one world have mostly the same items. The world's thread then only selects each view's from one
//! table. An encoder copies them out just before it reads them, and keeps only the selection, so that the copy stays in
//! its processor's cache.

use std::ops::Range;
use std::sync::Arc;

use super::{DisplayList, Figure, Item, NO_INDEX};
use crate::geometry::WorldRect;

/// What one view shows at one moment. Cheap to clone.
#[derive(Clone, Debug)]
pub struct ViewList(Source);

#[derive(Clone, Debug)]
enum Source {
    Whole(Arc<DisplayList>),
    Selected(Selection),
}

/// The items that several views select from.
#[derive(Debug)]
pub struct ItemTable {
    /// Only its items, figures and poses count.
    pub list: Arc<DisplayList>,
    /// Indexes of those items: for one view after another, from back to front.
    pub entries: Vec<u32>,
}

/// The part of a view's list that is in no table, such as its background. Views may share one.
#[derive(Debug)]
pub struct OwnItems {
    /// Its `view` does not count.
    pub list: Arc<DisplayList>,
    /// The index in the whole list of each of its items.
    pub positions: Vec<u32>,
}

#[derive(Clone, Debug)]
struct Selection {
    view: WorldRect,
    own: Arc<OwnItems>,
    table: Arc<ItemTable>,
    entries: Range<usize>,
}

impl From<Arc<DisplayList>> for ViewList {
    fn from(list: Arc<DisplayList>) -> Self {
        Self(Source::Whole(list))
    }
}

impl From<&Arc<DisplayList>> for ViewList {
    fn from(list: &Arc<DisplayList>) -> Self {
        Arc::clone(list).into()
    }
}

impl ViewList {
    /// The list of a view's own items, with this range of a table's entries between them.
    pub fn selected(view: WorldRect, own: Arc<OwnItems>, table: Arc<ItemTable>, entries: Range<usize>) -> Self {
        Self(Source::Selected(Selection { view, own, table, entries }))
    }

    /// A list with the right tick, world and background colour.
    fn header(&self) -> &DisplayList {
        match &self.0 {
            Source::Whole(list) => list,
            Source::Selected(selection) => &selection.own.list,
        }
    }

    /// The part of the world that the list shows.
    pub fn view(&self) -> WorldRect {
        match &self.0 {
            Source::Whole(list) => list.view,
            Source::Selected(selection) => selection.view,
        }
    }

    /// The width and the height of the world.
    pub fn world_size(&self) -> [u32; 2] {
        self.header().world_size
    }

    pub(crate) fn tick(&self) -> u64 {
        self.header().tick
    }

    /// Whether the two are clones of one list.
    pub fn is_clone_of(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Source::Whole(one), Source::Whole(other)) => Arc::ptr_eq(one, other),
            (Source::Selected(one), Source::Selected(other)) => {
                Arc::ptr_eq(&one.own, &other.own) && (one.view, &one.entries) == (other.view, &other.entries)
            }
            _ => false,
        }
    }

    /// About the bytes that the list holds once it is put together, as [`DisplayList::memory`] counts them.
    pub fn memory(&self) -> usize {
        let selected = if let Source::Selected(selection) = &self.0 { selection.entries.len() } else { 0 };
        self.header().memory() + selected * size_of::<Item>()
    }

    /// The display list, which may have to be put together anew.
    pub fn get(&self) -> Arc<DisplayList> {
        match &self.0 {
            Source::Whole(list) => Arc::clone(list),
            Source::Selected(selection) => Arc::new(selection.copy_out()),
        }
    }

    /// The same list, without a hold on any table. Whoever keeps a list past the next tick has to keep this instead: a
    /// table has the items of all views, and [`Self::memory`] counts only those of one.
    #[must_use]
    pub fn detached(&self) -> Self {
        self.get().into()
    }

    /// The display list, without a copy if this is its only holder.
    pub fn into_list(self) -> DisplayList {
        match self.0 {
            Source::Whole(list) => Arc::unwrap_or_clone(list),
            Source::Selected(selection) => selection.copy_out(),
        }
    }

    /// The item at an index, and the list that has its figure and its pose.
    #[inline]
    pub(crate) fn item(&self, index: usize) -> (&Item, &DisplayList) {
        match &self.0 {
            Source::Whole(list) => (&list.items[index], list),
            Source::Selected(Selection { own, table, entries, .. }) => match own
                .positions
                .binary_search(&(index as u32))
            {
                Ok(index) => (&own.list.items[index], &own.list),
                Err(before) => (&table.list.items[table.entries[entries.start + index - before] as usize], &table.list),
            },
        }
    }

    /// The figure of the item at an index, if it has one.
    #[inline]
    pub(crate) fn figure(&self, index: usize) -> Option<&Figure> {
        let (item, list) = self.item(index);
        list.figure(item)
    }

    /// Whether the two lists give the same picture at every zoom.
    pub(crate) fn draws_same_as(&self, other: &DisplayList) -> bool {
        let selection = match &self.0 {
            Source::Whole(list) => return list.draws_same_as(other),
            Source::Selected(selection) => selection,
        };
        let header = self.header();
        (selection.view, header.world_size, header.background) == (other.view, other.world_size, other.background)
            && header.items.len() + selection.entries.len() == other.items.len()
            && other.items.iter().enumerate().all(|(index, theirs)| {
                let (own, list) = self.item(index);
                list.draws_item_same_as(own, other, theirs)
            })
    }
}

impl Selection {
    fn copy_out(&self) -> DisplayList {
        let (own, table) = (&*self.own.list, &*self.table.list);
        let mut entries = &self.table.entries[self.entries.clone()];
        let items = Vec::with_capacity(own.items.len() + entries.len());
        let mut list =
            DisplayList { view: self.view, figures: own.figures.clone(), poses: own.poses.clone(), items, ..*own };
        let mut figure_indexes = vec![NO_INDEX; table.figures.len()];
        for (item, &position) in own.items.iter().zip(&self.own.positions) {
            let behind;
            (behind, entries) = entries.split_at(position as usize - list.items.len());
            append(&mut list, table, behind, &mut figure_indexes);
            list.items.push(*item);
        }
        append(&mut list, table, entries, &mut figure_indexes);
        list
    }
}

/// Adds some of a table's items to a list, with their figures and poses. `figure_indexes` has, for each figure of the
/// table, its index in the list.
fn append(list: &mut DisplayList, table: &DisplayList, entries: &[u32], figure_indexes: &mut [u32]) {
    // Another core has written the table. A loop that only copies lets this one fetch many items at once.
    let first = list.items.len();
    list.items.extend(entries.iter().map(|&entry| table.items[entry as usize]));
    for item in &mut list.items[first..] {
        let index = &mut figure_indexes[item.figure as usize];
        if *index == NO_INDEX {
            *index = list.figures.len() as u32;
            list.figures.push(table.figures[item.figure as usize].clone());
        }
        item.figure = *index;
        if let Some(pose) = table.poses.get(item.pose as usize) {
            item.pose = list.poses.len() as u32;
            list.poses.push(*pose);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{codecs::vector::VectorEncoder, slots::SlotCache};

    #[test]
    fn the_encoder_of_a_still_view_holds_no_table() {
        let (mut encoder, mut cache) = (VectorEncoder::default(), SlotCache::new(0));
        let view = WorldRect::new(0, 0, 9, 9);
        let list = Arc::new(DisplayList::new(0, view, [9, 9], Default::default()));
        let tables = [true, false].map(|is_new| {
            let own = Arc::new(OwnItems { list: Arc::clone(&list), positions: Vec::new() });
            let table = Arc::new(ItemTable { list: Arc::clone(&list), entries: Vec::new() });
            let selected = ViewList::selected(view, own, Arc::clone(&table), 0..0);
            assert_eq!(encoder.encode(&selected, &mut cache), Some(is_new));
            table
        });
        assert_eq!(tables.each_ref().map(Arc::strong_count), [1, 1]);
    }
}
