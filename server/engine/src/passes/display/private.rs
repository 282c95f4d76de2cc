//! Finds the private objects that a viewer is shown, and places their items among those of a shared list.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use foldhash::{HashMap, HashSet};
use spritecast_protocol::{
    DisplayList, PrivateLayer, Splice,
    display::{Item, ItemKind},
};
use spritecast_values::{CollectByInsertion, Name};

use super::listing::{Listing, SharedList};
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

    /// The runs of objects whose innermost `viewers` name a viewer.
    pub fn runs_of<'a>(&'a self, viewer: &Name) -> impl Iterator<Item = &'a [Slot]> + use<'a> {
        self.by_viewer.get(viewer).into_iter().flatten().map(|run| &self.slots[run.start as usize..run.end as usize])
    }

    /// The private objects that a viewer is shown, and that would have [`Flags::VISIBLE`] if they were public.
    pub fn visible_to<'a>(&'a self, store: &'a Store, viewer: &'a Name) -> impl Iterator<Item = Slot> + 'a {
        let shown =
            self.runs_of(viewer).filter(move |run| store.viewer_lists(run[0]).skip(1).all(|ids| ids.contains(viewer)));
        shown.flatten().copied().filter(|&slot| {
            let columns = store.columns();
            store.objects().record(slot).visible
                && store.screens().get(columns.screen(slot)).fields.visible
                && !columns.rect(slot).is_empty()
        })
    }
}

/// Places the layers of the viewers who share one list.
pub(super) struct Splicer<'a> {
    pub shared: SharedList<'a>,
    /// The index of each of the view's own items that opens or ends a group, by its key. It is made when it is first needed.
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
    /// item.
    ///
    /// A private member of a public group comes with the items that open and end that group. Where the shared list has
    /// those too, they are left out, and the member goes between the shared ones.
    pub fn layer(&mut self, Listing { list, slots, ends }: &Listing) -> Option<PrivateLayer> {
        let (shared, own) = (self.shared, self.shared.own);
        let own_scopes: HashSet<u64> =
            list.items.iter().filter(|item| is_scope(list, item)).map(|item| item.key).collect();
        // Each run is the number of shared items behind it, and its length. `cursor` counts only the view's own items.
        let (mut runs, mut left_out, mut cursor) = (Vec::<[u32; 2]>::new(), HashSet::default(), own.items_up_to(0));
        let (mut object, mut objects_behind, mut entries_behind) = (0, 0, 0);
        for (index, item) in (0..).zip(&list.items) {
            while ends.get(object).is_some_and(|&end| end <= index) {
                object += 1;
            }
            if let Some(at) = is_scope(list, item).then(|| self.shared_scope(item.key)).flatten() {
                cursor = cursor.max(at + 1);
                left_out.insert(item.key);
                continue;
            }
            if list.pose(item).kind != ItemKind::End {
                objects_behind = shared.objects_behind(objects_behind, slots[object]);
                entries_behind = shared.entries_behind(entries_behind, slots[object]);
                cursor = cursor.max(own.items_up_to(objects_behind));
                let ends_other_group =
                    |item: &&Item| own.list.pose(item).kind == ItemKind::End && !own_scopes.contains(&item.key);
                cursor += own.list.items[cursor as usize..].iter().take_while(ends_other_group).count() as u32;
            }
            match runs.last_mut() {
                Some([at, length]) if *at == cursor + entries_behind => *length += 1,
                _ => runs.push([cursor + entries_behind, 1]),
            }
        }
        let mut list = Arc::clone(list);
        if !left_out.is_empty() {
            Arc::make_mut(&mut list).items.retain(|item| !left_out.contains(&item.key));
        }
        let mut front = shared.len();
        let splice = |&[at, private]: &[u32; 2]| Splice { shared: std::mem::replace(&mut front, at) - at, private };
        (!runs.is_empty()).then(|| PrivateLayer { list, splices: runs.iter().rev().map(splice).collect() })
    }

    fn shared_scope(&mut self, key: u64) -> Option<u32> {
        let list = &self.shared.own.list;
        let scopes = || list.items.iter().zip(0..).filter(|(item, _)| is_scope(list, item));
        self.scopes
            .get_or_insert_with(|| scopes().map(|(item, index)| (item.key, index)).collect_by_insertion())
            .get(&key)
            .copied()
    }
}
