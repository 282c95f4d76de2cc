//! The recent events of a world. Contact events stay compact numbers until somebody reads them.

use std::collections::VecDeque;

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Event, EventType, Happening};
use crate::{
    collision::{Change, Contact},
    limits::EVENTS,
    spec::Name,
    store::{Objects, Slot},
};

/// Set on a reference that indexes [`EventLog::departed`] and not the store.
const DEPARTED: u32 = 1 << 30;

/// Which events a reader wants.
#[derive(Clone, Debug, Default)]
pub struct EventQuery {
    /// Only those numbered above this.
    pub after: u64,
    /// Only these types; empty means all.
    pub types: Vec<EventType>,
    /// Only those about this object.
    pub id: Option<Name>,
    /// At most this many.
    pub limit: usize,
    /// If set, pointer and key events are left out unless the viewer's name is in this list.
    pub input_only_of: Option<Vec<Name>>,
}

/// Some events, in order.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct EventPage {
    /// The events.
    pub events: Vec<Event>,
    /// The number of the last event examined: the `after` of the next request.
    pub next: u64,
}

#[derive(Clone, Copy)]
struct ContactEvent {
    seq: u64,
    tick: u64,
    change: Change,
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
    lost: [(u64, u64); EventType::ALL.len()],
    /// The ids of objects that contact events name and the store no longer holds.
    departed: Vec<Name>,
}

impl EventLog {
    pub fn seq(&self) -> u64 {
        self.seq
    }

    /// Goes on from `seq`, with all events up to there counted as lost.
    pub fn skip_to(&mut self, seq: u64, tick: u64) {
        if seq > self.seq {
            self.seq = seq;
            self.lost.fill((seq, tick));
        }
    }

    pub fn memory(&self) -> usize {
        self.contacts.capacity() * size_of::<ContactEvent>() + self.others.capacity() * size_of::<Event>()
    }

    pub fn push(&mut self, tick: u64, happening: Happening) {
        if self.others.len() == EVENTS
            && let Some(oldest) = self.others.pop_front()
        {
            self.lost[oldest.happening.kind() as usize] = (oldest.seq, oldest.tick);
        }
        self.seq += 1;
        self.others.push_back(Event { seq: self.seq, tick, happening });
    }

    pub fn push_contacts(&mut self, tick: u64, changes: &[Change]) {
        for part in changes.chunks(EVENTS) {
            let excess = (self.contacts.len() + part.len()).saturating_sub(EVENTS);
            for kind in [EventType::Collision, EventType::Separation] {
                if let Some(newest) = self.contacts.range(..excess).rfind(|event| event.kind() == kind) {
                    self.lost[kind as usize] = (newest.seq, newest.tick);
                }
            }
            self.contacts.drain(..excess);
            let needed = (self.contacts.len() + part.len()).next_power_of_two();
            self.contacts.reserve_exact(needed - self.contacts.len());
            let first = self.seq + 1;
            self.contacts.extend(part.iter().enumerate().map(|(n, &change)| ContactEvent {
                seq: first + n as u64,
                tick,
                change,
            }));
            self.seq += part.len() as u64;
        }
    }

    /// Call it before the store's slots change. `moved` gives an object's new slot, or `None` if it goes.
    pub fn renumber(&mut self, objects: &Objects, moved: impl Fn(Slot) -> Option<Slot>) {
        let (mut departed, mut places) = (Vec::new(), HashMap::default());
        let mut follow = |who: u32| {
            (who & DEPARTED == 0).then(|| moved(who)).flatten().unwrap_or_else(|| {
                *places.entry(who).or_insert_with(|| {
                    departed.push(id_of(who, &self.departed, objects).clone());
                    DEPARTED | (departed.len() - 1) as u32
                })
            })
        };
        for event in &mut self.contacts {
            let contact = Contact::ordered(event.change.contact().slots().map(&mut follow));
            event.change = Change::new(contact, event.change.began());
        }
        self.departed = departed;
    }

    pub fn read(&self, query: &EventQuery, objects: &Objects) -> EventPage {
        let wanted = |kind: EventType| query.types.is_empty() || query.types.contains(&kind);
        let lost = EventType::ALL.iter().filter(|&&kind| wanted(kind)).map(|&kind| self.lost[kind as usize]).max();
        let gap = lost.filter(|&(seq, _)| seq > query.after).map(|(seq, tick)| Event {
            seq,
            tick,
            happening: Happening::Gap,
        });

        let first = self.others.partition_point(|event| event.seq <= query.after);
        let others =
            self.others.range(first..).filter(|event| wanted(event.happening.kind()) && query.admits(&event.happening));

        let any_contact = wanted(EventType::Collision) || wanted(EventType::Separation);
        let first = self.contacts.partition_point(|event| event.seq <= query.after || !any_contact);
        let contacts = self.contacts.range(first..).filter(|event| wanted(event.kind())).filter_map(|event| {
            let [a, b] = event.change.contact().slots().map(|who| id_of(who, &self.departed, objects));
            query.id.as_ref().is_none_or(|id| id == a || id == b).then(|| {
                let (a, b) = (a.clone(), b.clone());
                let happening =
                    if event.change.began() { Happening::Collision { a, b } } else { Happening::Separation { a, b } };
                Event { seq: event.seq, tick: event.tick, happening }
            })
        });

        let events: Vec<_> = in_order(in_order(others.cloned(), contacts), gap.into_iter()).take(query.limit).collect();
        let next =
            if events.len() < query.limit { self.seq } else { events.last().map_or(query.after, |last| last.seq) };
        EventPage { events, next }
    }
}

impl EventQuery {
    fn admits(&self, happening: &Happening) -> bool {
        let readable = match (happening.input_of(), &self.input_only_of) {
            (Some(viewer), Some(names)) => viewer.name.as_ref().is_some_and(|name| names.contains(name)),
            _ => true,
        };
        readable && self.id.as_ref().is_none_or(|id| happening.names(id))
    }
}

fn id_of<'a>(who: u32, departed: &'a [Name], objects: &'a Objects) -> &'a Name {
    if who & DEPARTED == 0 { &objects.record(who).id } else { &departed[(who ^ DEPARTED) as usize] }
}

fn in_order(one: impl Iterator<Item = Event>, other: impl Iterator<Item = Event>) -> impl Iterator<Item = Event> {
    let (mut one, mut other) = (one.peekable(), other.peekable());
    std::iter::from_fn(move || match (one.peek(), other.peek()) {
        (Some(a), Some(b)) if b.seq < a.seq => other.next(),
        (Some(_), _) => one.next(),
        (None, _) => other.next(),
    })
}
