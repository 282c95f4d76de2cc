//! Sorts a tick's pairs, and finds how they differ from those of the last tick.

use std::ops::Range;

use super::{Contact, ContactChange, KnownPairs};
use crate::store::radix;

/// Room for a few times so many changes is never given back.
const LEAST_KEPT_CHANGES: usize = 8_192;

/// The pairs in one range of keys, which one thread sorts and compares. It is kept only to reuse its allocations.
#[derive(Default)]
pub(super) struct Share {
    /// Those that the search has found, in any order.
    pub found: Vec<Contact>,
    scratch: Vec<u64>,
    /// All of them in order, and how they differ from those of the last tick.
    pub pairs: Vec<Contact>,
    pub changes: Vec<ContactChange>,
}

impl Share {
    pub fn memory(&self) -> usize {
        let Self { found, scratch, pairs, changes } = self;
        size_of::<Contact>() * (found.capacity() + scratch.capacity() + pairs.capacity() + changes.capacity())
    }

    /// Takes those of `all` that are in its range.
    pub fn take_found(&mut self, keys: Range<Contact>, all: &[Contact]) {
        self.found.clear();
        let mut kept = [Contact::default(); 1_024];
        for batch in all.chunks(kept.len()) {
            let mut count = 0;
            for &pair in batch {
                kept[count] = pair;
                count += usize::from((keys.start <= pair) & (pair < keys.end));
            }
            self.found.extend_from_slice(&kept[..count]);
        }
    }

    /// Sorts `found`, which holds the forced pairs too, adds the sorted ones, and compares all with those of `old`.
    pub fn compare(&mut self, keys: Range<Contact>, others: KnownPairs<'_>, old: &[Contact], slot_count: usize) {
        let (Self { found, scratch, pairs, changes }, has_repeats) = (self, !others.forced.is_empty());
        sort(found, scratch, slot_count);
        if has_repeats {
            found.dedup();
        }
        if let Some(sorted) = others.sorted {
            pairs.clear();
            sorted.list(keys.clone(), pairs);
            found.retain(|pair| !has_repeats || pairs.binary_search(pair).is_err());
            insert_all(pairs, found);
        } else {
            std::mem::swap(pairs, found);
        }
        let [first, last] = [keys.start, keys.end].map(|bound| old.partition_point(|&pair| pair < bound));
        differences(&old[first..last], pairs, changes);
    }
}

/// `scratch` is the second buffer of a radix sort.
fn sort(contacts: &mut Vec<Contact>, scratch: &mut Vec<u64>, slot_count: usize) {
    let slot_bits = slot_count.next_power_of_two().ilog2();
    // Packing the two slots next to each other saves a pass. Both conversions reuse the allocation.
    let pack = |Contact(key)| (key >> 32) << slot_bits | key & 0xffff_ffff;
    let mut words = std::mem::take(contacts).into_iter().map(pack).collect();
    radix::sort(&mut words, scratch, 0..2 * slot_bits);
    *contacts = words.into_iter().map(|key| Contact((key >> slot_bits) << 32 | key & ((1 << slot_bits) - 1))).collect();
}

/// Merges a few sorted pairs into a long sorted list, which has none of them.
fn insert_all(sorted: &mut Vec<Contact>, few: &[Contact]) {
    let mut end = sorted.len();
    sorted.extend_from_slice(few);
    for (before, &pair) in few.iter().enumerate().rev() {
        let place = sorted[..end].iter().rposition(|&other| other < pair).map_or(0, |index| index + 1);
        sorted.copy_within(place..end, place + before + 1);
        sorted[place + before] = pair;
        end = place;
    }
}

/// Replaces `changes` by the pairs that are in only one of two sorted lists. Which pairs change is unpredictable, so the merge
/// has no branch on it.
#[inline(never)]
fn differences(mut old: &[Contact], mut new: &[Contact], changes: &mut Vec<ContactChange>) {
    const BATCH: usize = 256;
    changes.clear();
    let mut batch = [ContactChange::default(); BATCH];
    while !old.is_empty() && !new.is_empty() {
        let (mut in_old, mut in_new, mut count) = (0, 0, 0);
        for _ in 0..BATCH.min(old.len()).min(new.len()) {
            let (before, after) = (old[in_old], new[in_new]);
            batch[count % BATCH] = ContactChange::new(Contact(before.0.min(after.0)), after < before);
            count += usize::from(before != after);
            in_old += usize::from(before <= after);
            in_new += usize::from(after <= before);
        }
        changes.extend_from_slice(&batch[..count]);
        (old, new) = (&old[in_old..], &new[in_new..]);
    }
    changes.extend(old.iter().map(|&contact| ContactChange::new(contact, false)));
    changes.extend(new.iter().map(|&contact| ContactChange::new(contact, true)));
    // In a world's first tick every pair is a change.
    changes.shrink_to(4 * changes.len().max(LEAST_KEPT_CHANGES));
}
