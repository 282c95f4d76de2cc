//! A view's display list, which may still have to be put together.
//!
//! Hundreds of views of one world have mostly the same items. The world's thread then only selects each view's from one
//! table, and the view's encoder copies them out just before it reads them, while they stay in its processor's cache.

use std::sync::{Arc, OnceLock};

use spritecast_protocol::{DisplayList, WorldRect, display::NO_INDEX};

/// What one view shows at one moment. Cheap to clone.
#[derive(Clone, Debug)]
pub struct ViewList(Source);

#[derive(Clone, Debug)]
enum Source {
    Whole(Arc<DisplayList>),
    Selected(Arc<Selection>),
}

#[derive(Debug)]
struct Selection {
    /// The list without the selected items.
    base: DisplayList,
    /// Items with the default pose, and their figures.
    table: Arc<DisplayList>,
    /// Indexes of the table's items, from back to front.
    entries: Vec<u32>,
    whole: OnceLock<Arc<DisplayList>>,
}

impl From<Arc<DisplayList>> for ViewList {
    fn from(list: Arc<DisplayList>) -> Self {
        Self(Source::Whole(list))
    }
}

impl ViewList {
    /// The list `base`, with these items of `table` in front.
    pub(crate) fn selected(base: DisplayList, table: Arc<DisplayList>, entries: Vec<u32>) -> Self {
        Self(Source::Selected(Arc::new(Selection { base, table, entries, whole: OnceLock::new() })))
    }

    fn base(&self) -> &DisplayList {
        match &self.0 {
            Source::Whole(list) => list,
            Source::Selected(selection) => &selection.base,
        }
    }

    /// The part of the world that the list shows.
    pub fn view(&self) -> WorldRect {
        self.base().view
    }

    /// The width and the height of the world.
    pub fn world_size(&self) -> [u32; 2] {
        self.base().world_size
    }

    /// Whether the two are clones of one list.
    pub fn is_clone_of(&self, other: &Self) -> bool {
        std::ptr::eq(self.base(), other.base())
    }

    /// The display list, which the first call may put together.
    pub fn get(&self) -> &Arc<DisplayList> {
        match &self.0 {
            Source::Whole(list) => list,
            Source::Selected(selection) => selection.whole.get_or_init(|| Arc::new(selection.copy_out())),
        }
    }

    /// The display list, without a copy if this is its only holder.
    pub fn into_list(self) -> DisplayList {
        match self.0 {
            Source::Whole(list) => Arc::unwrap_or_clone(list),
            Source::Selected(selection) => selection.copy_out(),
        }
    }
}

impl Selection {
    fn copy_out(&self) -> DisplayList {
        let (mut list, table) = (self.base.clone(), &*self.table);
        // Another core has written the table. A loop that only copies lets this one fetch many items at once.
        let first = list.items.len();
        list.items.extend(self.entries.iter().map(|&entry| table.items[entry as usize]));
        let mut indexes = vec![NO_INDEX; table.figures.len()];
        for item in &mut list.items[first..] {
            let index = &mut indexes[item.figure as usize];
            if *index == NO_INDEX {
                *index = list.figures.len() as u32;
                list.figures.push(table.figures[item.figure as usize].clone());
            }
            item.figure = *index;
        }
        list
    }
}
