//! The third pass of a tick: which objects touch. A grid finds overlapping boxes, and bitmasks decide.

mod contacts;
mod mask;
mod narrow;
mod rest;
mod search;

use self::{contacts::Contacts, rest::Resting, search::Search};
pub(crate) use self::{
    contacts::{Change, Contact},
    mask::{Solid, Tile},
    narrow::work_of,
};
use crate::{
    Happening, Reason, World,
    grid::{Grid, Sizes},
    limits::{COLLISION_WORK, COLLISION_WORK_PER_OBJECT},
    store::{Flags, Objects},
};

#[derive(Default)]
pub(crate) struct Collisions {
    pub contacts: Contacts,
    /// The tick of the last `overload` event.
    pub reported_overload: Option<u64>,
    /// The awake objects that collide. The blocking pass borrows it.
    pub grid: Grid,
    resting: Resting,
    found: Vec<Contact>,
    overloaded: bool,
}

impl Collisions {
    /// Whether the last tick left pairs untested.
    pub fn overloaded(&self) -> bool {
        self.overloaded
    }

    pub fn memory(&self) -> usize {
        self.contacts.memory() + self.grid.memory() + self.resting.grid.memory() + 8 * self.found.capacity()
    }

    /// The resting objects that collide, and some that have since woken or left.
    pub fn resting(&self) -> &Grid {
        &self.resting.grid
    }
}

/// What the blocking pass hands on.
#[derive(Default)]
pub(crate) struct Blocked {
    /// Pairs that touch although their pixels may no longer meet.
    pub contacts: Vec<Contact>,
    /// It ran out of work.
    pub overloaded: bool,
}

/// The most work that blocking, and apart from it collision, may do in a tick.
pub(crate) fn work_cap(objects: &Objects) -> usize {
    COLLISION_WORK + COLLISION_WORK_PER_OBJECT * objects.count()
}

impl World {
    pub(crate) fn collide(&mut self, blocked: &Blocked) {
        let work = self.find_contacts();
        let Collisions { contacts, found, .. } = &mut self.collisions;
        let changes = contacts.replace(found, &blocked.contacts, self.objects.records.len());
        self.events.push_contacts(self.tick, changes);
        self.scripts.note_contacts(changes);
        self.break_fragile();
        self.collisions.overloaded = work.is_none() || blocked.overloaded;
        match work {
            Some(work) if !blocked.overloaded => self.settle(work, &blocked.contacts),
            _ => self.report_overload(),
        }
    }

    /// Gives the work that it took, or none if pairs were left untested.
    fn find_contacts(&mut self) -> Option<usize> {
        self.notice_wakers();
        let (objects, Collisions { contacts, grid, resting, found, .. }) = (&self.objects, &mut self.collisions);
        let colliders = &objects.roster.colliders;
        let sizes = match objects.shapes.capacity() < colliders.len() {
            true => Sizes::of(objects.shapes.solid_sizes()),
            false => Sizes::of(colliders.iter().map(|&slot| objects.entries()(slot).size())),
        };
        grid.fill_sized(colliders, sizes, objects.entries());
        let cap = work_cap(objects).checked_sub(resting.work);
        let search =
            Search { objects, awake: grid, resting: &resting.grid, tuning: self.tuning, cap: cap.unwrap_or(0) };
        let work = cap.and_then(|_| search.all(found));
        if work.is_none() && (resting.work > 0 || !resting.grid.levels().is_empty()) {
            // The work of the resting is only an upper bound, and an overload must not depend on who rests.
            self.objects.wake_all();
            return self.find_contacts();
        } else if work.is_none() {
            search.uncrowded(contacts.active(), found);
        }
        work
    }

    fn break_fragile(&mut self) {
        if (self.objects.roster.any | self.collisions.resting.any).contains(Flags::FRAGILE) {
            let touching = self.collisions.contacts.active().iter().flat_map(|contact| contact.slots());
            let broken: Vec<_> =
                touching.filter(|&slot| self.objects.bodies.flags(slot).contains(Flags::FRAGILE)).collect();
            broken.into_iter().for_each(|slot| self.doom(slot, Reason::Collision));
        }
    }

    fn report_overload(&mut self) {
        let second = u64::from(self.settings.tick_rate.get());
        if self.collisions.reported_overload.is_none_or(|last| self.tick >= last + second) {
            self.collisions.reported_overload = Some(self.tick);
            self.events.push(self.tick, Happening::Overload);
        }
    }
}
