//! The bounded log of a world's recent events.
//!
//! Contact events can be very many, so they have a queue of their own, and stay pairs of slots until they are read.

use std::collections::VecDeque;

use foldhash::HashMap;
use spritecast_values::Name;

use super::{Contact, ContactChange, Objects, Slot};
use crate::model::{Event, EventData, EventPage, EventQuery, EventType, limits::EVENTS};

/// A contact event refers to an object by its slot, or with this bit by an index into [`EventLog::removed_ids`].
const REMOVED: u32 = 1 << 30;

#[derive(Clone, Copy)]
struct ContactEvent {
    seq: u64,
    tick: u64,
    change: ContactChange,
}

impl ContactEvent {
    fn kind(self) -> EventType {
        if self.change.began() { EventType::Collision } else { EventType::Separation }
    }
}

#[derive(Default)]
pub(crate) struct EventLog {
    seq: u64,
    contacts: VecDeque<ContactEvent>,
    others: VecDeque<Event>,
    /// For each type, the number and tick of the newest event that was dropped.
    dropped: [(u64, u64); EventType::ALL.len()],
    /// The ids of the objects that contact events refer to, and that no longer have a slot.
    removed_ids: Vec<Name>,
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
        let Self { contacts, others, seq: _, dropped: _, removed_ids: _ } = self;
        contacts.capacity() * size_of::<ContactEvent>() + others.capacity() * size_of::<Event>()
    }

    pub fn push(&mut self, tick: u64, data: EventData) {
        if self.others.len() == EVENTS
            && let Some(oldest) = self.others.pop_front()
        {
            self.dropped[oldest.data.kind() as usize] = (oldest.seq, oldest.tick);
        }
        self.seq += 1;
        self.others.push_back(Event { seq: self.seq, tick, data });
    }

    pub(super) fn push_contacts(&mut self, tick: u64, changes: &[ContactChange]) {
        for part in changes.chunks(EVENTS) {
            let excess = (self.contacts.len() + part.len()).saturating_sub(EVENTS);
            for kind in [EventType::Collision, EventType::Separation] {
                if let Some(newest) = self.contacts.range(..excess).rfind(|event| event.kind() == kind) {
                    self.dropped[kind as usize] = (newest.seq, newest.tick);
                }
            }
            self.contacts.drain(..excess);
            let needed = (self.contacts.len() + part.len()).next_power_of_two();
            self.contacts.reserve_exact(needed - self.contacts.len());
            let first = self.seq + 1;
            let event = |(n, &change)| ContactEvent { seq: first + n as u64, tick, change };
            self.contacts.extend(part.iter().enumerate().map(event));
            self.seq += part.len() as u64;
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
        self.removed_ids = removed_ids;
    }

    /// The events that a query selects, with a `gap` event in place of those that have been dropped.
    pub fn read(&self, query: &EventQuery, objects: &Objects) -> EventPage {
        let wanted = |kind: EventType| query.types.is_empty() || query.types.contains(&kind);
        let dropped = EventType::ALL.iter().filter(|&&kind| wanted(kind)).map(|&kind| self.dropped[kind as usize]);
        let gap = dropped.max().filter(|&(seq, _)| seq > query.after);
        let gap = gap.map(|(seq, tick)| Event { seq, tick, data: EventData::Gap });

        let first = self.others.partition_point(|event| event.seq <= query.after);
        let others = self.others.range(first..).filter(|event| wanted(event.data.kind()) && query.allows(&event.data));

        let any_contact = wanted(EventType::Collision) || wanted(EventType::Separation);
        let first = self.contacts.partition_point(|event| event.seq <= query.after || !any_contact);
        let contacts = self.contacts.range(first..).filter(|event| wanted(event.kind())).filter_map(|event| {
            let [a, b] = event.change.contact().slots().map(|reference| id_of(reference, &self.removed_ids, objects));
            query.id.as_ref().is_none_or(|id| id == a || id == b).then(|| {
                let (a, b) = (a.clone(), b.clone());
                let data =
                    if event.change.began() { EventData::Collision { a, b } } else { EventData::Separation { a, b } };
                Event { seq: event.seq, tick: event.tick, data }
            })
        });

        let events: Vec<_> = merge(merge(others.cloned(), contacts), gap.into_iter()).take(query.limit).collect();
        let next =
            if events.len() < query.limit { self.seq } else { events.last().map_or(query.after, |last| last.seq) };
        EventPage { events, next }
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
