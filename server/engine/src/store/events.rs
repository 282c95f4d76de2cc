//! The log of a world's recent events, which is bounded by their number and by their bytes.
//!
//! Contact events can be very many, so they have a queue of their own, and stay pairs of slots until they are read.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use spritecast_values::Name;

use super::{Contact, ContactChange, Objects, Slot};
use crate::model::{
    Clearance, Event, EventData, EventPage, EventQuery, EventType,
    limits::{EVENT_BYTES, EVENTS},
    memory::name_bytes,
};

/// A contact event refers to an object by its slot, or with this bit by an index into [`EventLog::removed_ids`].
const REMOVED: u32 = 1 << 30;

/// Contact events may take one part in so many of the log's bytes, and the ids that only they keep alive as much again.
const CONTACTS_SHARE: usize = 4;

/// The bit of [`ContactEvent::tick_and_privacy`] that says that one of the two objects was private.
const PRIVATE: u64 = 1 << 63;

#[derive(Clone, Copy)]
struct ContactEvent {
    seq: u64,
    tick_and_privacy: u64,
    change: ContactChange,
}

impl ContactEvent {
    fn tick(self) -> u64 {
        self.tick_and_privacy & !PRIVATE
    }

    fn is_private(self) -> bool {
        self.tick_and_privacy & PRIVATE != 0
    }

    fn kind(self) -> EventType {
        if self.change.began() { EventType::Collision } else { EventType::Separation }
    }
}

pub(crate) struct EventLog {
    seq: u64,
    contacts: VecDeque<ContactEvent>,
    others: VecDeque<Event>,
    /// For each type, the number and tick of the newest event that was dropped.
    dropped: [(u64, u64); EventType::ALL.len()],
    /// The ids of the objects that contact events refer to, and that no longer have a slot.
    removed_ids: Vec<Name>,
    /// What `removed_ids` takes.
    removed_bytes: usize,
    /// What the events in `others` hold on the heap.
    heap_bytes: usize,
    max_bytes: usize,
}

impl Default for EventLog {
    fn default() -> Self {
        Self {
            seq: 0,
            contacts: VecDeque::new(),
            others: VecDeque::new(),
            dropped: Default::default(),
            removed_ids: Vec::new(),
            removed_bytes: 0,
            heap_bytes: 0,
            max_bytes: EVENT_BYTES,
        }
    }
}

impl EventLog {
    /// The number of the newest event.
    pub fn seq(&self) -> u64 {
        self.seq
    }

    /// Continues the numbering after `seq`, and counts all events up to there as dropped.
    pub fn skip_to(&mut self, seq: u64, tick: u64) {
        if seq > self.seq {
            self.seq = seq;
            self.dropped.fill((seq, tick));
        }
    }

    pub fn memory(&self) -> usize {
        let Self { contacts, others, removed_bytes, heap_bytes, removed_ids: _, seq: _, dropped: _, max_bytes: _ } =
            self;
        contacts.capacity() * size_of::<ContactEvent>()
            + others.capacity() * size_of::<Event>()
            + removed_bytes
            + heap_bytes
    }

    /// Sets the bytes that the log may take from the next [`Self::trim`] on.
    pub fn set_max_bytes(&mut self, max_bytes: usize) {
        self.max_bytes = max_bytes;
    }

    fn max_contacts(&self) -> usize {
        (self.max_bytes / CONTACTS_SHARE / size_of::<ContactEvent>()).clamp(1, EVENTS)
    }

    /// Drops the oldest events until the log is within its bytes. The newest event always stays.
    ///
    /// Scripts get their input from the log, and the limit differs between servers. So [`Self::push`] does not trim, and
    /// nobody may do so between an input and its queueing.
    pub fn trim(&mut self, objects: &Objects) {
        if self.memory() <= self.max_bytes && self.contacts.len() <= self.max_contacts() {
            return;
        }
        self.drop_contacts(self.contacts.len().saturating_sub(self.max_contacts()));
        self.contacts.shrink_to(self.max_contacts().next_power_of_two());
        while self.removed_bytes > self.max_bytes / CONTACTS_SHARE {
            self.drop_contacts(self.contacts.len().div_ceil(2));
            self.renumber(objects, Some);
        }
        // The queue's spare room is left out, since dropping an event does not free it.
        let spare = |others: &VecDeque<Event>| (others.capacity() - others.len()) * size_of::<Event>();
        while self.others.len() > 1 && self.memory() - spare(&self.others) > self.max_bytes {
            self.drop_oldest_other();
        }
        if self.others.capacity() > 3 * self.others.len() {
            self.others.shrink_to(2 * self.others.len());
        }
    }

    /// The mark never goes back, although an event from before a jump in the numbers is dropped after that jump.
    fn mark_dropped(&mut self, kind: EventType, seq: u64, tick: u64) {
        let mark = &mut self.dropped[kind as usize];
        *mark = (*mark).max((seq, tick));
    }

    fn drop_oldest_other(&mut self) {
        if let Some(oldest) = self.others.pop_front() {
            self.mark_dropped(oldest.data.kind(), oldest.seq, oldest.tick);
            self.heap_bytes -= oldest.data.heap_bytes();
        }
    }

    fn drop_contacts(&mut self, count: usize) {
        for kind in [EventType::Collision, EventType::Separation] {
            if let Some(&newest) = self.contacts.range(..count).rfind(|event| event.kind() == kind) {
                self.mark_dropped(kind, newest.seq, newest.tick());
            }
        }
        self.contacts.drain(..count);
    }

    pub fn push(&mut self, tick: u64, data: EventData) {
        self.push_as(tick, data, false);
    }

    /// Logs an event that may tell of a private object.
    pub fn push_as(&mut self, tick: u64, data: EventData, is_private: bool) {
        if self.others.len() == EVENTS {
            self.drop_oldest_other();
        }
        self.seq += 1;
        self.heap_bytes += data.heap_bytes();
        self.others.push_back(Event { seq: self.seq, tick, data, is_private });
    }

    /// Marks the spawns after `seq` whose objects have turned out private, and the ends of those that have gone again.
    pub fn hide_private_spawns(&mut self, seq: u64, objects: &Objects) {
        if objects.privacy().epoch == 0 {
            return;
        }
        let (first, mut gone) = (self.others.partition_point(|event| event.seq <= seq), HashSet::default());
        for event in self.others.range_mut(first..) {
            match &event.data {
                EventData::Spawned { id } if objects.may_be_private(id) => {
                    event.is_private = true;
                    gone.extend(objects.find(id).is_none().then(|| id.clone()));
                }
                EventData::Terminated { id, .. } => event.is_private |= gone.contains(id),
                _ => {}
            }
        }
    }

    pub(super) fn push_contacts(&mut self, tick: u64, changes: &[ContactChange], objects: &Objects) {
        let max_contacts = self.max_contacts();
        for part in changes.chunks(max_contacts) {
            self.drop_contacts((self.contacts.len() + part.len()).saturating_sub(max_contacts));
            let needed = (self.contacts.len() + part.len()).next_power_of_two();
            self.contacts.reserve_exact(needed - self.contacts.len());
            let first = self.seq + 1;
            let event = |(n, &change)| ContactEvent { seq: first + n as u64, tick_and_privacy: tick, change };
            self.contacts.extend(part.iter().enumerate().map(event));
            self.seq += part.len() as u64;
            if objects.privacy().count > 0 {
                for event in self.contacts.range_mut(self.contacts.len() - part.len()..) {
                    let is_private = event.change.contact().slots().into_iter().any(|slot| objects.is_private(slot));
                    event.tick_and_privacy |= if is_private { PRIVATE } else { 0 };
                }
            }
        }
    }

    /// Replaces every slot in the log by its object's id, so that the log can go on with another store.
    pub fn detach_from(&mut self, objects: &Objects) {
        self.renumber(objects, |_| None);
    }

    /// Follows a change of slots that `objects` has yet to make. `new_slot` gives `None` for an object that loses its
    /// slot.
    pub(super) fn renumber(&mut self, objects: &Objects, new_slot: impl Fn(Slot) -> Option<Slot>) {
        let (mut removed_ids, mut references) = (Vec::new(), HashMap::default());
        let mut translate = |reference: u32| {
            let kept = if reference & REMOVED == 0 { new_slot(reference) } else { None };
            kept.unwrap_or_else(|| {
                *references.entry(reference).or_insert_with(|| {
                    removed_ids.push(id_of(reference, &self.removed_ids, objects).clone());
                    REMOVED | (removed_ids.len() - 1) as u32
                })
            })
        };
        for event in &mut self.contacts {
            let contact = Contact::ordered(event.change.contact().slots().map(&mut translate));
            event.change = ContactChange::new(contact, event.change.began());
        }
        removed_ids.shrink_to_fit();
        self.removed_bytes = removed_ids.iter().map(|id| size_of::<Name>() + name_bytes(id)).sum();
        self.removed_ids = removed_ids;
    }

    /// The events that a query selects, with a `gap` event in place of those that have been dropped.
    pub fn read(&self, query: &EventQuery, objects: &Objects) -> EventPage {
        let wanted = |kind: EventType| query.types.is_empty() || query.types.contains(&kind);
        let dropped = EventType::ALL.iter().filter(|&&kind| wanted(kind)).map(|&kind| self.dropped[kind as usize]);
        let gap = dropped.max().filter(|&(seq, _)| seq > query.after);
        let gap = gap.map(|(seq, tick)| Event { seq, tick, data: EventData::Gap, is_private: false });
        let is_cleared = |is_private: bool| !is_private || query.clearance == Clearance::All;

        let first = self.others.partition_point(|event| event.seq <= query.after);
        let others = self.others.range(first..).filter(|event| wanted(event.data.kind()) && query.allows(&event.data));
        let others = others.filter(|event| is_cleared(event.is_private));

        let any_contact = wanted(EventType::Collision) || wanted(EventType::Separation);
        let first = match any_contact {
            true => self.contacts.partition_point(|event| event.seq <= query.after),
            false => self.contacts.len(),
        };
        let contacts =
            self.contacts.range(first..).filter(|event| wanted(event.kind()) && is_cleared(event.is_private()));
        let contacts = contacts.filter_map(|event| {
            let [a, b] = event.change.contact().slots().map(|reference| id_of(reference, &self.removed_ids, objects));
            query.id.as_ref().is_none_or(|id| id == a || id == b).then(|| {
                let (a, b) = (a.clone(), b.clone());
                let data =
                    if event.change.began() { EventData::Collision { a, b } } else { EventData::Separation { a, b } };
                Event { seq: event.seq, tick: event.tick(), data, is_private: event.is_private() }
            })
        });

        let mut selected = merge(merge(others.cloned(), contacts), gap.into_iter());
        let (mut events, mut bytes) = (Vec::new(), 0);
        while events.len() < query.limit && query.max_bytes.is_none_or(|max| bytes < max) {
            let Some(event) = selected.next() else { return EventPage { events, next: self.seq } };
            bytes += event.memory();
            events.push(event);
        }
        EventPage { next: events.last().map_or(query.after, |last| last.seq), events }
    }
}

fn id_of<'a>(reference: u32, removed_ids: &'a [Name], objects: &'a Objects) -> &'a Name {
    if reference & REMOVED == 0 { &objects.record(reference).id } else { &removed_ids[(reference ^ REMOVED) as usize] }
}

/// Merges two sequences that are each in order of `seq`.
fn merge(one: impl Iterator<Item = Event>, other: impl Iterator<Item = Event>) -> impl Iterator<Item = Event> {
    let (mut one, mut other) = (one.peekable(), other.peekable());
    std::iter::from_fn(move || match (one.peek(), other.peek()) {
        (Some(a), Some(b)) if b.seq < a.seq => other.next(),
        (Some(_), _) => one.next(),
        (None, _) => other.next(),
    })
}
