//! Sorts a tick's pairs, and finds how they differ from those of the last tick.

use super::{Contact, ContactChange};

/// Fewer pairs than this are sorted faster by comparison than by radix.
const MIN_RADIX_SORT: usize = 384;
/// The widest digit of the radix sort whose counts still fit the fastest cache.
const DIGIT_BITS: u32 = 12;

/// The pairs in one range of keys, which one thread sorts and compares. It is kept only to reuse its allocations.
#[derive(Default)]
pub(super) struct Share {
    pub pairs: Vec<Contact>,
    scratch: Vec<Contact>,
    changes: Vec<ContactChange>,
    change_count: usize,
}

impl Share {
    pub fn memory(&self) -> usize {
        size_of::<Contact>() * (self.pairs.capacity() + self.scratch.capacity() + self.changes.capacity())
    }

    /// Takes those of `found` from `start` up to `end`, sorts them, and compares them with those of `old`.
    pub fn fill(&mut self, [start, end]: [Contact; 2], found: &[Contact], old: &[Contact], slot_count: usize) {
        self.pairs.clear();
        let mut kept = [Contact::default(); 1_024];
        for batch in found.chunks(kept.len()) {
            let mut count = 0;
            for &pair in batch {
                kept[count] = pair;
                count += usize::from((start <= pair) & (pair < end));
            }
            self.pairs.extend_from_slice(&kept[..count]);
        }
        sort(&mut self.pairs, &mut self.scratch, slot_count);
        let [first, last] = [start, end].map(|bound| old.partition_point(|&pair| pair < bound));
        self.change_count = differences(&old[first..last], &self.pairs, &mut self.changes);
    }

    pub fn changes(&self) -> &[ContactChange] {
        &self.changes[..self.change_count]
    }
}

/// `scratch` is the second buffer of a radix sort.
pub(super) fn sort(contacts: &mut Vec<Contact>, scratch: &mut Vec<Contact>, slot_count: usize) {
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
pub(super) fn differences(old: &[Contact], new: &[Contact], changes: &mut Vec<ContactChange>) -> usize {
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
