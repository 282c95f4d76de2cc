//! The pairs that touch, kept sorted so that one merge finds what began and what ended.

use crate::store::{Bodies, Flags, Slot};

/// Fewer pairs than this are sorted faster by comparison.
const RADIX_FROM: usize = 384;
/// The widest digit of the radix sort, whose counts still fit the fastest cache.
const DIGIT_BITS: u32 = 12;

/// Two objects. Pairs sort by their first, then by their second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Contact(u64);

impl Contact {
    /// The earlier spawned comes first.
    #[inline(always)]
    pub fn new(a: Slot, b: Slot) -> Self {
        Self::ordered([a.min(b), a.max(b)])
    }

    #[inline(always)]
    pub fn ordered([a, b]: [Slot; 2]) -> Self {
        Self(u64::from(a) << 32 | u64::from(b))
    }

    #[inline(always)]
    pub fn slots(self) -> [Slot; 2] {
        [(self.0 >> 32) as Slot, self.0 as Slot]
    }

    fn both_are(self, flag: Flags, bodies: &Bodies) -> bool {
        let [a, b] = self.slots();
        (bodies.flags(a) & bodies.flags(b)).contains(flag)
    }
}

/// A contact that began or ended.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Change(u64);

impl Change {
    #[inline(always)]
    pub fn new(contact: Contact, began: bool) -> Self {
        Self(contact.0 << 1 | u64::from(began))
    }

    pub fn contact(self) -> Contact {
        Contact(self.0 >> 1)
    }

    pub fn began(self) -> bool {
        self.0 & 1 == 1
    }
}

#[derive(Default)]
pub(crate) struct Contacts {
    /// The pairs that each tick tests again.
    active: Vec<Contact>,
    /// The pairs of two resting objects.
    resting: Vec<Contact>,
    /// Kept for its memory.
    spare: Vec<Contact>,
    changes: Vec<Change>,
}

impl Contacts {
    pub fn count(&self) -> usize {
        self.active.len() + self.resting.len()
    }

    pub fn memory(&self) -> usize {
        8 * (self.active.capacity() + self.resting.capacity() + self.spare.capacity() + self.changes.capacity())
    }

    /// In spawn order.
    pub fn all(&self) -> Vec<Contact> {
        let mut all = self.active.clone();
        merge(&mut all, self.resting.iter().copied());
        all
    }

    pub(super) fn active(&self) -> &[Contact] {
        &self.active
    }

    pub fn restore(&mut self, mut contacts: Vec<Contact>) {
        contacts.sort_unstable();
        contacts.dedup();
        *self = Self { active: contacts, ..Self::default() };
    }

    /// Follows a change of slots, which keeps their order.
    pub fn renumber(&mut self, moved: &[Slot]) {
        for contact in self.active.iter_mut().chain(&mut self.resting) {
            *contact = Contact::ordered(contact.slots().map(|slot| moved[slot as usize]));
        }
    }

    /// Ends the pairs in which an object is no longer live.
    pub fn end_for_departed(&mut self, bodies: &Bodies) -> Vec<Change> {
        let mut ended = Vec::new();
        for list in [&mut self.active, &mut self.resting] {
            merge(&mut ended, list.extract_if(.., |contact| !contact.both_are(Flags::LIVE, bodies)));
        }
        ended.into_iter().map(|contact| Change::new(contact, false)).collect()
    }

    /// Makes the pairs of objects that have woken active again.
    pub(super) fn wake(&mut self, bodies: &Bodies) {
        merge(&mut self.active, self.resting.extract_if(.., |contact| !contact.both_are(Flags::RESTING, bodies)));
    }

    /// Puts aside the pairs of objects that have come to rest.
    pub(super) fn settle(&mut self, bodies: &Bodies) {
        merge(&mut self.resting, self.active.extract_if(.., |contact| contact.both_are(Flags::RESTING, bodies)));
    }

    /// Makes `found`, which names slots below `slots` and no pair twice, the active pairs, with `forced` beside them.
    /// Gives what changed, in spawn order, and leaves a list to be used again in `found`.
    pub(super) fn replace(&mut self, found: &mut Vec<Contact>, forced: &[Contact], slots: usize) -> &[Change] {
        sort(found, &mut self.spare, slots);
        if !forced.is_empty() {
            merge(found, forced.iter().copied());
            found.dedup();
        }
        std::mem::swap(&mut self.active, found);
        differences(found, &self.active, &mut self.changes)
    }
}

/// The stable sort is linear on two sorted runs.
fn merge(sorted: &mut Vec<Contact>, more: impl Iterator<Item = Contact>) {
    let before = sorted.len();
    sorted.extend(more);
    if sorted.len() > before {
        sorted.sort();
    }
}

fn sort(contacts: &mut Vec<Contact>, spare: &mut Vec<Contact>, slots: usize) {
    let slot_bits = slots.next_power_of_two().ilog2();
    match (2 * slot_bits).div_ceil(DIGIT_BITS) {
        _ if contacts.len() < RADIX_FROM => contacts.sort_unstable(),
        ..=2 => radix_sort::<2>(contacts, spare, slot_bits),
        3 => radix_sort::<3>(contacts, spare, slot_bits),
        4 => radix_sort::<4>(contacts, spare, slot_bits),
        _ => contacts.sort_unstable(),
    }
}

#[inline(never)]
fn radix_sort<const PASSES: usize>(contacts: &mut Vec<Contact>, spare: &mut Vec<Contact>, slot_bits: u32) {
    let digit_bits = (2 * slot_bits).div_ceil(PASSES as u32);
    let digit_mask = ((1 << digit_bits) - 1) & ((1 << DIGIT_BITS) - 1);
    let digit = |key: u64, pass: usize| (key >> (pass as u32 * digit_bits)) as usize & digit_mask;
    let mut places = [[0u32; 1 << DIGIT_BITS]; PASSES];
    for Contact(key) in contacts.iter_mut() {
        // Closing the gap between the two slots saves a pass.
        *key = (*key >> 32) << slot_bits | *key & 0xffff_ffff;
        places.iter_mut().enumerate().for_each(|(pass, places)| places[digit(*key, pass)] += 1);
    }
    spare.resize(contacts.len(), Contact::default());
    for (pass, places) in places.iter_mut().enumerate() {
        places[..=digit_mask].iter_mut().fold(0, |before, place| before + std::mem::replace(place, before));
        let sorted = &mut spare[..];
        for &Contact(key) in contacts.iter() {
            let place = &mut places[digit(key, pass)];
            sorted[*place as usize] = Contact(key);
            *place += 1;
        }
        std::mem::swap(contacts, spare);
    }
    contacts.iter_mut().for_each(|Contact(key)| *key = (*key >> slot_bits) << 32 | *key & ((1 << slot_bits) - 1));
}

/// Which pairs change is a matter of chance, so this merge has no branch to mispredict.
#[inline(never)]
fn differences<'a>(old: &[Contact], new: &[Contact], changes: &'a mut Vec<Change>) -> &'a [Change] {
    changes.resize(changes.len().max(old.len() + new.len()), Change::default());
    let changes = &mut changes[..];
    let (mut in_old, mut in_new, mut count) = (0, 0, 0);
    while let (Some(&was), Some(&is)) = (old.get(in_old), new.get(in_new)) {
        changes[count] = Change::new(Contact(was.0.min(is.0)), is < was);
        count += usize::from(was != is);
        in_old += usize::from(was <= is);
        in_new += usize::from(is <= was);
    }
    let ended = old[in_old..].iter().map(|&contact| Change::new(contact, false));
    for change in ended.chain(new[in_new..].iter().map(|&contact| Change::new(contact, true))) {
        changes[count] = change;
        count += 1;
    }
    &changes[..count]
}
