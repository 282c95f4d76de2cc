//! Lets objects that do not change rest, so that a tick costs what moves.
//!
//! Resting is only a saving: a world gives the same results whichever of its objects rest.

use super::Contact;
use crate::{
    World,
    grid::Grid,
    store::{Flags, Objects, Slot},
};

/// Ticks between looks for objects that could rest.
const INTERVAL: u64 = 16;
/// Fewer objects than this are not worth putting to rest.
const FEW: usize = 64;
/// Nor are fewer than this part of those that rest already, whose grid would be built again.
const PART: usize = 16;

/// What the collision pass remembers of the resting objects.
#[derive(Default)]
pub(super) struct Resting {
    /// Those that collide. It may still hold some that have woken or left.
    pub grid: Grid,
    /// At least the work that testing them against each other would take.
    pub work: usize,
    /// Every flag that one of them has.
    pub any: Flags,
    epoch: u64,
}

impl World {
    /// Brings the roster, and what is remembered of the resting objects, up to date.
    pub(crate) fn notice_wakers(&mut self) {
        let (objects, collisions) = (&mut self.objects, &mut self.collisions);
        objects.update_roster();
        if collisions.resting.epoch != objects.rest_epoch {
            collisions.resting = Resting { epoch: objects.rest_epoch, ..Resting::default() };
        }
        if std::mem::take(&mut objects.disturbed) {
            collisions.contacts.wake(&objects.bodies);
        }
    }

    /// Call it when the contacts have just been found, which took `work`.
    pub(super) fn settle(&mut self, work: usize, forced: &[Contact]) {
        let objects = &mut self.objects;
        if !self.tick.is_multiple_of(INTERVAL) {
            return;
        }
        // A pair that only blocking made has to be tested again, so that it ends.
        let pressed: foldhash::HashSet<_> = forced.iter().flat_map(|contact| contact.slots()).collect();
        let awake = &objects.roster.awake;
        let inert: Vec<_> =
            awake.iter().copied().filter(|slot| is_inert(objects, *slot) && !pressed.contains(slot)).collect();
        if inert.len() < FEW.max((objects.count() - awake.len()) / PART) {
            return;
        }
        let resting = &mut self.collisions.resting;
        for slot in inert {
            objects.bodies.flags[slot as usize] |= Flags::RESTING;
            resting.any |= objects.bodies.flags(slot);
        }
        objects.roster.invalidate();
        objects.rest_epoch += 1;
        (resting.epoch, resting.work) = (objects.rest_epoch, resting.work + work);
        resting.grid.fill(&objects.with_flags(Flags::RESTING | Flags::COLLIDES), objects.entries());
        self.collisions.contacts.settle(&objects.bodies);
    }
}

fn is_inert(objects: &Objects, slot: Slot) -> bool {
    let bodies = &objects.bodies;
    !bodies.flags(slot).intersects(Flags::ACTIVE | Flags::DOOMED | Flags::RESTACKED | Flags::FIXED)
        && bodies.lineage(slot).all(|member| bodies.position(member) == bodies.previous(member))
}
