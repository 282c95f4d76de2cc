//! The pairs of objects that touch. They are kept sorted, so that one merge finds which began and which ended.

use super::{Columns, Flags, Slot};

/// Fewer pairs than this are sorted faster by comparison than by radix.
const MIN_RADIX_SORT: usize = 384;
/// The widest digit of the radix sort whose counts still fit the fastest cache.
const DIGIT_BITS: u32 = 12;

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
    pub(super) fn ordered([a, b]: [Slot; 2]) -> Self {
        Self(u64::from(a) << 32 | u64::from(b))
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

#[derive(Default)]
pub(crate) struct Contacts {
    /// The pairs with an awake object, which every tick tests again.
    awake: Vec<Contact>,
    /// The pairs of two sleeping objects.
    sleeping: Vec<Contact>,
    /// The second buffer of the radix sort.
    scratch: Vec<Contact>,
    /// The first `change_count` are the result of the last [`Self::replace`].
    changes: Vec<ContactChange>,
    change_count: usize,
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
        &self.changes[..self.change_count]
    }

    pub(super) fn from_pairs(mut pairs: Vec<Contact>) -> Self {
        pairs.sort_unstable();
        pairs.dedup();
        Self { awake: pairs, ..Self::default() }
    }

    pub(super) fn memory(&self) -> usize {
        let Self { awake, sleeping, scratch, changes, change_count: _ } = self;
        size_of::<Contact>() * (awake.capacity() + sleeping.capacity() + scratch.capacity())
            + size_of::<ContactChange>() * changes.capacity()
    }

    /// Frees the buffers' spare room. It may only be called between ticks.
    pub(super) fn shrink(&mut self) {
        (self.scratch, self.changes, self.change_count) = (Vec::new(), Vec::new(), 0);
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

    /// Makes the union of `found` and `forced` the awake pairs, and records what changed.
    ///
    /// `found` holds no pair twice, and only slots below `slot_count`. It is left with a buffer to use again.
    pub(super) fn replace(&mut self, found: &mut Vec<Contact>, forced: &[Contact], slot_count: usize) {
        sort(found, &mut self.scratch, slot_count);
        if !forced.is_empty() {
            merge(found, forced.iter().copied());
            found.dedup();
        }
        std::mem::swap(&mut self.awake, found);
        self.change_count = differences(found, &self.awake, &mut self.changes);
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

fn sort(contacts: &mut Vec<Contact>, scratch: &mut Vec<Contact>, slot_count: usize) {
    let slot_bits = slot_count.next_power_of_two().ilog2();
    match (2 * slot_bits).div_ceil(DIGIT_BITS) {
        _ if contacts.len() < MIN_RADIX_SORT => contacts.sort_unstable(),
        ..=2 => radix_sort::<2>(contacts, scratch, slot_bits),
        3 => radix_sort::<3>(contacts, scratch, slot_bits),
        4 => radix_sort::<4>(contacts, scratch, slot_bits),
        _ => contacts.sort_unstable(),
    }
}

#[inline(never)]
fn radix_sort<const PASSES: usize>(contacts: &mut Vec<Contact>, scratch: &mut Vec<Contact>, slot_bits: u32) {
    let digit_bits = (2 * slot_bits).div_ceil(PASSES as u32);
    let digit_mask = ((1 << digit_bits) - 1) & ((1 << DIGIT_BITS) - 1);
    let digit = |key: u64, pass: usize| (key >> (pass as u32 * digit_bits)) as usize & digit_mask;
    let mut offsets = [[0u32; 1 << DIGIT_BITS]; PASSES];
    for Contact(key) in contacts.iter_mut() {
        // Packing the two slots next to each other saves a pass.
        *key = (*key >> 32) << slot_bits | *key & 0xffff_ffff;
        offsets.iter_mut().enumerate().for_each(|(pass, counts)| counts[digit(*key, pass)] += 1);
    }
    scratch.resize(contacts.len(), Contact::default());
    for (pass, offsets) in offsets.iter_mut().enumerate() {
        // Turns the count of each digit into the offset at which that digit's keys begin.
        offsets[..=digit_mask].iter_mut().fold(0, |before, offset| before + std::mem::replace(offset, before));
        let sorted = &mut scratch[..];
        for &Contact(key) in contacts.iter() {
            let offset = &mut offsets[digit(key, pass)];
            sorted[*offset as usize] = Contact(key);
            *offset += 1;
        }
        std::mem::swap(contacts, scratch);
    }
    contacts.iter_mut().for_each(|Contact(key)| *key = (*key >> slot_bits) << 32 | *key & ((1 << slot_bits) - 1));
}

/// Writes the pairs that are in only one of two sorted lists to the start of `changes`, and returns their number.
/// Which pairs change is unpredictable, so the merge has no branch on it.
#[inline(never)]
fn differences(old: &[Contact], new: &[Contact], changes: &mut Vec<ContactChange>) -> usize {
    changes.resize(changes.len().max(old.len() + new.len()), ContactChange::default());
    let changes = &mut changes[..];
    let (mut in_old, mut in_new, mut count) = (0, 0, 0);
    while let (Some(&before), Some(&after)) = (old.get(in_old), new.get(in_new)) {
        changes[count] = ContactChange::new(Contact(before.0.min(after.0)), after < before);
        count += usize::from(before != after);
        in_old += usize::from(before <= after);
        in_new += usize::from(after <= before);
    }
    let ended = old[in_old..].iter().map(|&contact| ContactChange::new(contact, false));
    for change in ended.chain(new[in_new..].iter().map(|&contact| ContactChange::new(contact, true))) {
        changes[count] = change;
        count += 1;
    }
    count
}
