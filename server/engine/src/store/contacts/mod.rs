//! The pairs of objects that touch. They are kept sorted, so that one merge finds which began and which ended.

mod sorting;

use std::{mem::swap, ops::Range};

use self::sorting::Share;
use super::{Columns, Flags, Slot};
use crate::parallel;

/// Waking a thread is worth its cost for this many pairs.
const PAIRS_PER_THREAD: usize = 20_000;
/// So many pairs that are in order already cost as much as one that is not.
const SORTED_PAIRS_PER_PAIR: usize = 3;

/// A pair of slots. Pairs sort by their first slot, then by their second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Contact(u64);

impl Contact {
    /// The pair with the earlier spawned object first.
    #[inline(always)]
    pub fn new(a: Slot, b: Slot) -> Self {
        Self::ordered([a.min(b), a.max(b)])
    }

    /// The pair in the given order.
    #[inline(always)]
    pub fn ordered([a, b]: [Slot; 2]) -> Self {
        Self(u64::from(a) << 32 | u64::from(b))
    }

    /// The pair, or else the default, which is no pair of two objects.
    #[inline(always)]
    pub fn if_true(self, condition: bool) -> Self {
        Self(self.0 & u64::from(condition).wrapping_neg())
    }

    #[inline(always)]
    pub fn slots(self) -> [Slot; 2] {
        [(self.0 >> 32) as Slot, self.0 as Slot]
    }

    fn both_have(self, flag: Flags, columns: &Columns) -> bool {
        let [a, b] = self.slots();
        (columns.flags(a) & columns.flags(b)).contains(flag)
    }
}

/// A contact that began or ended.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ContactChange(u64);

impl ContactChange {
    #[inline(always)]
    pub fn new(contact: Contact, began: bool) -> Self {
        Self(contact.0 << 1 | u64::from(began))
    }

    #[inline]
    pub fn contact(self) -> Contact {
        Contact(self.0 >> 1)
    }

    #[inline]
    pub fn began(self) -> bool {
        self.0 & 1 == 1
    }
}

/// Pairs that are known in order.
pub(crate) trait SortedPairs: Sync {
    /// Adds those in a range to `pairs`.
    fn list(&self, keys: Range<Contact>, pairs: &mut Vec<Contact>);
}

/// The pairs of a tick that are known without its search. Only a forced pair may be given twice.
#[derive(Clone, Copy)]
pub(crate) struct KnownPairs<'a> {
    pub forced: &'a [Contact],
    pub sorted: Option<&'a dyn SortedPairs>,
}

#[derive(Default)]
pub(crate) struct Contacts {
    /// The pairs with an awake object, which every tick tests again.
    awake: Vec<Contact>,
    /// The pairs of two sleeping objects.
    sleeping: Vec<Contact>,
    /// The result of the last [`Self::replace`].
    changes: Vec<ContactChange>,
    shares: Vec<Share>,
}

impl Contacts {
    pub fn count(&self) -> usize {
        self.awake.len() + self.sleeping.len()
    }

    /// Every pair, in spawn order.
    pub fn all(&self) -> Vec<Contact> {
        let mut all = self.awake.clone();
        merge(&mut all, self.sleeping.iter().copied());
        all
    }

    /// The pairs that this tick's collision pass has found, in spawn order. It leaves out pairs of sleeping objects.
    pub fn awake(&self) -> &[Contact] {
        &self.awake
    }

    /// The pairs that began or ended in this tick's collision pass, in spawn order. Valid until the termination pass.
    pub fn changes(&self) -> &[ContactChange] {
        &self.changes
    }

    pub(super) fn from_pairs(mut pairs: Vec<Contact>) -> Self {
        pairs.sort_unstable();
        pairs.dedup();
        Self { awake: pairs, ..Self::default() }
    }

    pub(super) fn memory(&self) -> usize {
        let Self { awake, sleeping, changes, shares } = self;
        size_of::<Contact>() * (awake.capacity() + sleeping.capacity())
            + size_of::<ContactChange>() * changes.capacity()
            + shares.iter().map(Share::memory).sum::<usize>()
    }

    /// Frees the buffers' spare room. It may only be called between ticks.
    pub(super) fn shrink(&mut self) {
        (self.changes, self.shares) = Default::default();
        self.awake.shrink_to_fit();
        self.sleeping.shrink_to_fit();
    }

    /// Follows a compaction, which keeps the order of the slots.
    pub(super) fn renumber(&mut self, new_slots: &[Slot]) {
        for contact in self.awake.iter_mut().chain(&mut self.sleeping) {
            *contact = Contact::ordered(contact.slots().map(|slot| new_slots[slot as usize]));
        }
    }

    /// Ends the pairs in which an object is no longer live, and returns them in spawn order.
    pub(super) fn end_removed(&mut self, columns: &Columns) -> Vec<ContactChange> {
        let mut ended = Vec::new();
        for list in [&mut self.awake, &mut self.sleeping] {
            merge(&mut ended, list.extract_if(.., |contact| !contact.both_have(Flags::LIVE, columns)));
        }
        ended.into_iter().map(|contact| ContactChange::new(contact, false)).collect()
    }

    /// Moves the pairs in which an object has woken to the awake list.
    pub(super) fn wake(&mut self, columns: &Columns) {
        merge(&mut self.awake, self.sleeping.extract_if(.., |contact| !contact.both_have(Flags::SLEEPING, columns)));
    }

    /// Moves the pairs in which both objects have fallen asleep to the sleeping list.
    pub(super) fn put_to_sleep(&mut self, columns: &Columns) {
        merge(&mut self.sleeping, self.awake.extract_if(.., |contact| contact.both_have(Flags::SLEEPING, columns)));
    }

    /// Makes the pairs of a tick the awake ones, and records what changed. `found` is left with a buffer to use again.
    ///
    /// Each thread takes a range of keys that has had an equal share of the last tick's pairs.
    pub(super) fn replace(
        &mut self,
        found: &mut Vec<Contact>,
        others: KnownPairs<'_>,
        slot_count: usize,
        threads: usize,
    ) {
        let Self { awake, changes, shares, .. } = self;
        let cost =
            if others.sorted.is_some() { awake.len() / SORTED_PAIRS_PER_PAIR } else { awake.len().min(found.len()) };
        let threads = parallel::threads_for(cost, PAIRS_PER_THREAD, threads);
        found.extend_from_slice(others.forced);
        shares.resize_with(threads, Share::default);
        let bound = |index: usize| match index {
            0 => Contact(0),
            _ => awake.get(awake.len() * index / threads).copied().unwrap_or(Contact(u64::MAX)),
        };
        if let [only] = &mut shares[..] {
            swap(found, &mut only.found);
            only.compare(bound(0)..bound(1), others, awake, slot_count);
            swap(awake, &mut only.pairs);
            return swap(changes, &mut only.changes);
        }
        parallel::for_each(threads, shares.iter_mut().enumerate(), |(index, share)| {
            let keys = bound(index)..bound(index + 1);
            share.take_found(keys.clone(), found);
            share.compare(keys, others, awake, slot_count);
        });
        awake.clear();
        changes.clear();
        for share in shares {
            awake.extend_from_slice(&share.pairs);
            changes.extend_from_slice(&share.changes);
        }
    }
}

/// Adds pairs to a sorted list. The stable sort takes linear time if they are sorted too.
fn merge(sorted: &mut Vec<Contact>, more: impl Iterator<Item = Contact>) {
    let before = sorted.len();
    sorted.extend(more);
    if sorted.len() > before {
        sorted.sort();
    }
}
