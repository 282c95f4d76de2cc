//! The second pass of a tick: objects wait for, stop at and bounce off each other.

mod surroundings;
mod way;

use self::surroundings::{Surroundings, Verdict};
use crate::{
    Happening, World,
    collision::{Blocked, Contact, work_cap},
    grid::Entry,
    object::Extra,
    shared::Shared,
    spec::{Coord, OnCollision},
    store::{Objects, Slot},
};

/// What the update pass hands on.
#[derive(Default)]
pub(crate) struct Moves {
    /// Of the objects that can be blocked or that sweep, in spawn order.
    pub departures: Vec<Departure>,
    /// The objects that an edge took to the other side, by no way that could be swept.
    pub wrapped: Vec<Slot>,
    /// The objects that have arrived, unless they are made to wait.
    pub arrivals: Vec<Slot>,
}

/// What an object gets back, beside its position, if it has to wait.
pub(crate) struct Departure {
    slot: Slot,
    velocity: [Coord; 2],
    extra: Shared<Extra>,
}

impl Departure {
    pub fn of(objects: &Objects, slot: Slot) -> Self {
        let record = objects.record(slot);
        let waits = record.on_collision == Some(OnCollision::Wait);
        Self {
            slot,
            velocity: [record.vx, record.vy],
            extra: if waits { record.extra.clone() } else { Shared::default() },
        }
    }
}

impl World {
    pub(crate) fn block(&mut self, Moves { mut departures, mut wrapped, mut arrivals }: Moves) -> Blocked {
        let (bodies, mut blocked) = (&self.objects.bodies, Blocked::default());
        departures.retain(|Departure { slot, extra, .. }| {
            bodies.position(*slot) != bodies.previous(*slot) || extra.motion.is_some() || extra.tween.is_some()
        });
        if !departures.is_empty() {
            wrapped.sort_unstable();
            let waiting = self.hold_back(departures, &wrapped, &mut blocked);
            arrivals.retain(|slot| waiting.binary_search(slot).is_err());
        }
        for slot in arrivals {
            self.scripts.note_arrival(slot);
            self.events.push(self.tick, Happening::Arrived { id: self.objects.record(slot).id.clone() });
        }
        blocked
    }

    /// Gives the objects that wait, in spawn order.
    fn hold_back(&mut self, departures: Vec<Departure>, wrapped: &[Slot], blocked: &mut Blocked) -> Vec<Slot> {
        self.notice_wakers();
        let bodies = &self.objects.bodies;
        let swept = |slot| Entry::new(bodies.rect(slot).union(bodies.previous_rect(slot)), slot);
        self.collisions.grid.fill(&self.objects.roster.colliders, swept);
        let (mut work_left, mut waiting) = (work_cap(&self.objects), Vec::new());
        // Holding a parent back may wake its children, which are then in neither grid under their present state.
        let awake = self.objects.roster.colliders.clone();

        for departure in departures {
            let slot = departure.slot;
            let mut surroundings = Surroundings::new(&self.objects, &self.collisions, &awake, slot, work_left);
            let Some(verdict) = surroundings.judge(wrapped.binary_search(&slot).is_ok()) else {
                blocked.overloaded = true;
                break;
            };
            work_left = surroundings.work_left;
            blocked.contacts.extend(surroundings.touched.into_iter().map(|other| Contact::new(slot, other)));
            match verdict {
                Verdict::Free => continue,
                Verdict::Wait => {
                    self.turn_back(departure);
                    waiting.push(slot);
                }
                Verdict::Held { position, taken_back } => self.halt(slot, position, taken_back),
            }
            self.derive(slot);
        }
        waiting
    }

    fn turn_back(&mut self, Departure { slot, velocity, extra }: Departure) {
        self.objects.bodies.place(slot, self.objects.bodies.previous(slot));
        let record = self.objects.record_mut(slot);
        let (clock, ttl, opacity) = (record.clock(self.tick) - 1, record.extra.ttl, record.extra.opacity);
        ([record.vx, record.vy], record.extra) = (velocity, extra);
        (record.extra.ttl, record.extra.opacity) = (ttl, opacity);
        record.set_clock(clock.max(0), self.tick);
        self.relook(slot);
    }

    fn halt(&mut self, slot: Slot, position: [f64; 2], taken_back: [bool; 2]) {
        let (from, to) = (self.objects.bodies.previous(slot), self.objects.bodies.position(slot));
        self.objects.bodies.place(slot, position);
        let record = self.objects.record_mut(slot);
        let bounces = record.on_collision == Some(OnCollision::Bounce);
        for (axis, speed) in [&mut record.vx, &mut record.vy].into_iter().enumerate() {
            if taken_back[axis] && to[axis] != from[axis] {
                speed.0 = if bounces { speed.0.copysign(from[axis] - to[axis]) + 0.0 } else { 0.0 };
            }
        }
    }
}
