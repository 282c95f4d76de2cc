//! The objects that have each tag.

use std::collections::BTreeSet;

use foldhash::HashMap;
use spritecast_values::Name;

use crate::{model::Tags, store::Slot};

/// About what a tag takes, and what each of its objects adds.
const TAG_BYTES: usize = 128;
const ENTRY_BYTES: usize = 12;

#[derive(Default)]
pub(in crate::store) struct TagIndex {
    by_tag: HashMap<Name, BTreeSet<Slot>>,
    entries: usize,
}

impl TagIndex {
    pub fn of<'a>(objects: impl Iterator<Item = (Slot, &'a Tags)>) -> Self {
        let mut index = Self::default();
        objects.for_each(|(slot, tags)| index.add(slot, tags));
        index
    }

    pub fn with(&self, tag: &str) -> &BTreeSet<Slot> {
        static NONE: BTreeSet<Slot> = BTreeSet::new();
        self.by_tag.get(tag).unwrap_or(&NONE)
    }

    pub fn add(&mut self, slot: Slot, tags: &Tags) {
        for tag in tags.iter() {
            self.entries += usize::from(self.by_tag.entry(tag.clone()).or_default().insert(slot));
        }
    }

    pub fn remove(&mut self, slot: Slot, tags: &Tags) {
        for tag in tags.iter() {
            let Some(slots) = self.by_tag.get_mut(tag) else { continue };
            self.entries -= usize::from(slots.remove(&slot));
            if slots.is_empty() {
                self.by_tag.remove(tag);
            }
        }
    }

    pub fn memory(&self) -> usize {
        TAG_BYTES * self.by_tag.len() + ENTRY_BYTES * self.entries
    }
}
