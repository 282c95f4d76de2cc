//! Finds the private objects that a viewer is shown, and places their items among those of a shared list.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use foldhash::{HashMap, HashSet};
use spritecast_protocol::{
    DisplayList, PrivateLayer, Splice,
    display::{Item, ItemKind},
};
use spritecast_values::Name;

use crate::store::{Flags, Slot, Store};

/// The private objects by viewer. Its size follows the objects plus the names in their `viewers`.
#[derive(Default)]
pub(super) struct PrivateIndex {
    /// Those that have their innermost `viewers` from the same object or screen are next to each other.
    slots: Vec<Slot>,
    /// For each viewer, the runs of `slots` whose innermost `viewers` name it.
    by_viewer: HashMap<Name, Vec<Range<u32>>>,
    /// The store's privacy epoch for which this is valid.
    epoch: u64,
}

impl PrivateIndex {
    pub fn memory(&self) -> usize {
        let runs: usize = self.by_viewer.values().map(Vec::capacity).sum();
        self.slots.capacity() * size_of::<Slot>()
            + self.by_viewer.capacity() * size_of::<(Name, Vec<Range<u32>>)>()
            + runs * size_of::<Range<u32>>()
    }

    pub fn update(&mut self, store: &Store) {
        let (objects, columns) = (store.objects(), store.columns());
        if std::mem::replace(&mut self.epoch, objects.privacy().epoch) == objects.privacy().epoch {
            return;
        }
        let source = |slot: Slot| {
            let holder = columns.ancestry(slot).find(|&member| objects.record(member).extra.viewers.is_some());
            holder.ok_or(columns.screen(slot))
        };
        let mut keyed: Vec<_> =
            objects.with_flags(Flags::PRIVATE).into_iter().map(|slot| (source(slot), slot)).collect();
        keyed.sort_unstable();
        self.slots.clear();
        self.by_viewer.values_mut().for_each(Vec::clear);
        for run in keyed.chunk_by(|a, b| a.0 == b.0) {
            let range = self.slots.len() as u32..(self.slots.len() + run.len()) as u32;
            self.slots.extend(run.iter().map(|&(_, slot)| slot));
            for id in store.viewer_lists(run[0].1).next().into_iter().flat_map(|ids| ids.iter()) {
                match self.by_viewer.get_mut(id) {
                    Some(runs) if runs.last() == Some(&range) => {}
                    Some(runs) => runs.push(range.clone()),
                    None => _ = self.by_viewer.insert(id.clone(), Vec::from([range.clone()])),
                }
            }
        }
        self.by_viewer.retain(|_, runs| !runs.is_empty());
    }

    /// The private objects that a viewer is shown, and that would have [`Flags::VISIBLE`] if they were public.
    pub fn visible_to<'a>(&'a self, store: &'a Store, viewer: &'a Name) -> impl Iterator<Item = Slot> + 'a {
        let runs = self.by_viewer.get(viewer).into_iter().flatten();
        let runs = runs.map(|run| &self.slots[run.start as usize..run.end as usize]);
        let shown = runs.filter(move |run| store.viewer_lists(run[0]).skip(1).all(|ids| ids.contains(viewer)));
        shown.flatten().copied().filter(|&slot| {
            let columns = store.columns();
            store.objects().record(slot).visible
                && store.screens().get(columns.screen(slot)).fields.visible
                && !columns.rect(slot).is_empty()
        })
    }
}

/// A display list, and which of its items each object has added.
pub(super) struct Listing {
    pub list: DisplayList,
    /// The objects from back to front.
    pub slots: Vec<Slot>,
    /// For each of them, the length of the list after it was added.
    pub ends: Vec<u32>,
}

/// The list that the viewers of a view share.
#[derive(Clone, Copy)]
pub(super) enum SharedList<'a> {
    Listed(&'a Listing),
    /// From the index `first` on, it has one item for each of these entries of a table of objects, and no groups.
    Plain {
        first: u32,
        table: &'a [Slot],
        entries: &'a [u32],
    },
}

/// Makes the layers for one shared list.
pub(super) struct Splicer<'a> {
    shared: SharedList<'a>,
    /// The index of each shared item that opens or ends a group, by its key. It is made when it is first needed.
    scopes: Option<BTreeMap<u64, u32>>,
}

fn is_scope(list: &DisplayList, item: &Item) -> bool {
    matches!(list.pose(item).kind, ItemKind::Group | ItemKind::Clip | ItemKind::End)
}

impl<'a> Splicer<'a> {
    pub fn new(shared: SharedList<'a>) -> Self {
        Self { shared, scopes: None }
    }

    /// The layer that makes the shared list into that of the shared and the private objects together, unless it has no
    /// item. `is_behind` says whether a shared object is drawn before a private one.
    ///
    /// A private member of a public group comes with the items that open and end that group. Where the shared list has
    /// those too, they are left out, and the member goes between the shared ones.
    pub fn layer(&mut self, private: Listing, is_behind: impl Fn(Slot, Slot) -> bool) -> Option<PrivateLayer> {
        let (Listing { mut list, slots, ends }, shared) = (private, self.shared);
        let mut items = std::mem::take(&mut list.items);
        let own_scopes: HashSet<u64> = items.iter().filter(|item| is_scope(&list, item)).map(|item| item.key).collect();
        // Each run is the number of shared items behind it, and its length.
        let (mut runs, mut cursor) = (Vec::<[u32; 2]>::new(), shared.items_up_to(0));
        let (mut index, mut object, mut behind) = (0, 0, 0);
        items.retain(|item| {
            let is_end = list.pose(item).kind == ItemKind::End;
            while ends.get(object).is_some_and(|&end| end <= index) {
                object += 1;
            }
            index += 1;
            if let Some(at) = is_scope(&list, item).then(|| self.shared_scope(item.key)).flatten() {
                cursor = cursor.max(at + 1);
                return false;
            }
            if !is_end {
                behind += shared.count_leading(behind, |slot| is_behind(slot, slots[object]));
                cursor = cursor.max(shared.items_up_to(behind));
                if let SharedList::Listed(Listing { list, .. }) = shared {
                    let ends_other_group =
                        |item: &&Item| list.pose(item).kind == ItemKind::End && !own_scopes.contains(&item.key);
                    cursor += list.items[cursor as usize..].iter().take_while(ends_other_group).count() as u32;
                }
            }
            match runs.last_mut() {
                Some([at, length]) if *at == cursor => *length += 1,
                _ => runs.push([cursor, 1]),
            }
            true
        });
        list.items = items;
        let mut front = shared.len();
        let splice = |&[at, private]: &[u32; 2]| Splice { shared: std::mem::replace(&mut front, at) - at, private };
        (!runs.is_empty())
            .then(|| PrivateLayer { list: Arc::new(list), splices: runs.iter().rev().map(splice).collect() })
    }

    fn shared_scope(&mut self, key: u64) -> Option<u32> {
        let SharedList::Listed(Listing { list, .. }) = self.shared else { return None };
        let scopes = || list.items.iter().zip(0..).filter(|(item, _)| is_scope(list, item));
        self.scopes.get_or_insert_with(|| scopes().map(|(item, index)| (item.key, index)).collect()).get(&key).copied()
    }
}

impl SharedList<'_> {
    fn len(self) -> u32 {
        match self {
            Self::Listed(listing) => listing.list.items.len() as u32,
            Self::Plain { first, entries, .. } => first + entries.len() as u32,
        }
    }

    /// The number of items of the background and of so many objects.
    fn items_up_to(self, objects: usize) -> u32 {
        match (self, objects.checked_sub(1)) {
            (Self::Listed(listing), Some(last)) => listing.ends[last],
            (Self::Listed(Listing { list, .. }), None) => {
                list.items.first().is_some_and(|item| list.pose(item).kind == ItemKind::Background).into()
            }
            (Self::Plain { first, .. }, _) => first + objects as u32,
        }
    }

    /// How many objects in a row pass a test, from the one at the index `first` on.
    fn count_leading(self, first: usize, passes: impl Fn(Slot) -> bool) -> usize {
        match self {
            Self::Listed(listing) => count_leading(&listing.slots[first..], passes),
            Self::Plain { table, entries, .. } => {
                count_leading(&entries[first..], |entry| passes(table[entry as usize]))
            }
        }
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
