//! Finds an object's slot by its id. The table holds only slots, and compares the ids in the records.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::Slot;
use crate::model::Record;

#[derive(Default)]
pub(super) struct IdIndex {
    slots: HashTable<Slot>,
    hasher: RandomState,
}

/// The function from a slot to the hash of its id.
fn hashes(hasher: &RandomState, records: &[Record]) -> impl Fn(&Slot) -> u64 {
    |&slot| hasher.hash_one(&*records[slot as usize].id)
}

impl IdIndex {
    #[inline]
    pub fn count(&self) -> usize {
        self.slots.len()
    }

    pub fn find(&self, records: &[Record], id: &str) -> Option<Slot> {
        self.slots.find(self.hasher.hash_one(id), |&slot| *records[slot as usize].id == *id).copied()
    }

    /// The index must not have the object's id.
    pub fn insert(&mut self, records: &[Record], slot: Slot) {
        let hash = hashes(&self.hasher, records);
        self.slots.insert_unique(hash(&slot), slot, hash);
    }

    pub fn remove(&mut self, records: &[Record], slot: Slot) {
        if let Ok(entry) = self.slots.find_entry(hashes(&self.hasher, records)(&slot), |&known| known == slot) {
            entry.remove();
        }
    }

    pub fn reserve(&mut self, records: &[Record], additional: usize) {
        self.slots.reserve(additional, hashes(&self.hasher, records));
    }

    /// Follows a compaction that `records` have had.
    pub fn renumber(&mut self, records: &[Record], new_slots: &[Slot]) {
        self.slots.iter_mut().for_each(|slot| *slot = new_slots[*slot as usize]);
        self.slots.shrink_to(2 * records.len(), hashes(&self.hasher, records));
    }
}
