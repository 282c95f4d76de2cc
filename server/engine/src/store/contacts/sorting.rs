//! Sorts a tick's pairs, and finds how they differ from those of the last tick.

use std::{
    array::{from_fn, from_mut},
    ops::Range,
};

use super::{Contact, ContactChange, KnownPairs};
use crate::store::radix;

/// Room for a few times so many changes is never given back.
const LEAST_KEPT_CHANGES: usize = 8_192;
/// The merges that are interleaved, and the steps that each takes before its changes are copied out.
const MERGES: usize = 3;
const STEPS: usize = 128;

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

/// Replaces `changes` by the pairs that are in only one of two sorted lists.
///
/// Each step of a merge depends on the one before it. To hide that latency, the lists are cut into parts whose merges are
/// interleaved.
#[inline(never)]
fn differences(old: &[Contact], new: &[Contact], changes: &mut Vec<ContactChange>) {
    let cuts: [_; MERGES + 1] = from_fn(|part| match (part, old.get(old.len() * part / MERGES)) {
        (0, _) => [0, 0],
        (_, Some(first)) => [old.len() * part / MERGES, new.partition_point(|pair| pair < first)],
        (_, None) => [old.len(), new.len()],
    });
    let mut merges: [_; MERGES] = from_fn(|part| {
        let [start, end] = [cuts[part], cuts[part + 1]];
        // Room for its share of as many changes as in the last tick, and half as many again.
        let changes = Vec::with_capacity(changes.len() / MERGES * 3 / 2);
        Merge { old: &old[start[0]..end[0]], new: &new[start[1]..end[1]], changes }
    });
    while merges.iter().all(|merge| merge.old.len().min(merge.new.len()) >= STEPS) {
        advance(&mut merges, STEPS);
    }
    changes.clear();
    for merge in &mut merges {
        while let steps @ 1.. = STEPS.min(merge.old.len()).min(merge.new.len()) {
            advance(from_mut(merge), steps);
        }
        changes.extend_from_slice(&merge.changes);
        changes.extend(merge.old.iter().map(|&contact| ContactChange::new(contact, false)));
        changes.extend(merge.new.iter().map(|&contact| ContactChange::new(contact, true)));
    }
    // In a world's first tick every pair is a change.
    changes.shrink_to(4 * changes.len().max(LEAST_KEPT_CHANGES));
}

/// What is left of two sorted lists, and the pairs so far that were in only one.
struct Merge<'a> {
    old: &'a [Contact],
    new: &'a [Contact],
    changes: Vec<ContactChange>,
}

/// Takes so many steps in each merge: at most [`STEPS`], and the length of any list. Which pairs change is
/// unpredictable, so there is no branch on it.
#[inline(always)]
fn advance<const N: usize>(merges: &mut [Merge<'_>; N], steps: usize) {
    let lists: [_; N] = from_fn(|part| [&merges[part].old[..steps], &merges[part].new[..steps]]);
    let (mut batches, mut places) = ([[ContactChange::default(); STEPS]; N], [[0; 2]; N]);
    for step in 0..steps {
        for part in 0..N {
            let [in_old, in_new] = &mut places[part];
            let (before, after) = (lists[part][0][*in_old], lists[part][1][*in_new]);
            // A step passes two pairs if they are equal, and else one, which is a change.
            let count = 2 * step - *in_old - *in_new;
            batches[part][count % STEPS] = ContactChange::new(Contact(before.0.min(after.0)), after < before);
            *in_old += usize::from(before <= after);
            *in_new += usize::from(after <= before);
        }
    }
    for ((merge, batch), [in_old, in_new]) in merges.iter_mut().zip(&batches).zip(places) {
        merge.changes.extend_from_slice(&batch[..2 * steps - in_old - in_new]);
        (merge.old, merge.new) = (&merge.old[in_old..], &merge.new[in_new..]);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use fastrand::Rng;

    use super::*;

    #[test]
    fn the_differences_of_two_lists_are_those_of_two_sets() {
        let (mut rng, mut changes) = (Rng::with_seed(1), Vec::new());
        for _ in 0..300 {
            let keys = 1 << rng.u32(..12);
            let [old, new] =
                [(); 2].map(|()| (0..rng.u64(..3 * keys)).map(|_| Contact(rng.u64(..keys))).collect::<BTreeSet<_>>());
            differences(&Vec::from_iter(old.clone()), &Vec::from_iter(new.clone()), &mut changes);
            let expected = old.symmetric_difference(&new).map(|&contact| (contact, new.contains(&contact)));
            assert!(changes.iter().map(|change| (change.contact(), change.began())).eq(expected));
        }
    }
}
