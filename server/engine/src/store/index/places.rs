//! An index of where all objects are, which follows their moves at a cost that the queries pay for.
//!
//! Each object is in one of three tiers: a grid that was built from all objects, a grid of those that have moved since, and
//! a list of those that have moved since that one was built. A grid is built once the searches that it would have spared
//! have cost as much as building it.

use std::ops::ControlFlow;

use spritecast_protocol::WorldRect;
use spritecast_values::rounding::snap;

use crate::store::{
    Objects, Slot,
    grid::{Entry, Grid},
};

/// An object's box has this many more pixels on each side, so that a short move leaves it in its tier.
const MARGIN: i32 = 4;
/// Putting an object into a grid takes about as long as testing so many.
const BUILD_COST: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tier {
    Settled,
    Recent,
    Loose,
}

/// It is valid while the columns' log of moves is complete.
#[derive(Default)]
pub(in crate::store) struct PlaceIndex {
    /// By slot.
    boxes: Vec<WorldRect>,
    tiers: Vec<Tier>,
    /// The grids may still hold objects that have left their tier, and all tiers may hold removed ones.
    settled: Grid,
    recent: Grid,
    recent_slots: Vec<Slot>,
    loose: Vec<Slot>,
    /// How many loose objects have been tested since a grid was built.
    loose_tests: usize,
}

impl PlaceIndex {
    pub fn memory(&self) -> usize {
        let Self { boxes, tiers, settled, recent, recent_slots, loose, loose_tests: _ } = self;
        let lists = size_of::<Slot>() * (recent_slots.capacity() + loose.capacity());
        size_of::<WorldRect>() * boxes.capacity() + tiers.capacity() + settled.memory() + recent.memory() + lists
    }

    fn build(&mut self, objects: &Objects) {
        self.boxes.clear();
        self.boxes.extend((0..objects.slot_count() as Slot).map(|slot| objects.extent(slot).inflated(MARGIN)));
        self.tiers.clear();
        self.tiers.resize(objects.slot_count(), Tier::Settled);
        let slots: Vec<_> = (0..objects.slot_count() as Slot).collect();
        self.settled.fill(&slots, |slot| Entry::new(self.boxes[slot as usize], slot));
        (self.recent, self.recent_slots, self.loose, self.loose_tests) = Default::default();
    }

    fn follow(&mut self, objects: &Objects, slot: Slot) {
        let (index, extent) = (slot as usize, objects.extent(slot));
        if index >= self.boxes.len() {
            self.boxes.resize(objects.slot_count(), WorldRect::EMPTY);
            self.tiers.resize(objects.slot_count(), Tier::Settled);
        }
        if self.boxes[index].intersection(extent) != extent {
            self.boxes[index] = extent.inflated(MARGIN);
            if std::mem::replace(&mut self.tiers[index], Tier::Loose) != Tier::Loose {
                self.loose.push(slot);
            }
        }
    }

    /// Counts one search of the loose objects, and puts them into a grid if that is due.
    fn count_search(&mut self, objects: &Objects) {
        self.loose_tests += self.loose.len();
        let moved = self.recent_slots.len() + self.loose.len();
        if self.loose_tests <= BUILD_COST * moved {
            return;
        } else if moved > objects.slot_count() / 2 {
            return self.build(objects);
        }
        self.recent_slots.retain(|&slot| self.tiers[slot as usize] == Tier::Recent);
        self.loose.iter().for_each(|&slot| self.tiers[slot as usize] = Tier::Recent);
        self.recent_slots.append(&mut self.loose);
        self.recent.fill(&self.recent_slots, |slot| Entry::new(self.boxes[slot as usize], slot));
        self.loose_tests = 0;
    }
}

impl Objects {
    /// A box around an object's `rect`, its `hitbox` and its position. It is never empty.
    #[inline]
    fn extent(&self, slot: Slot) -> WorldRect {
        let (rect, [x, y]) = (self.columns.rect(slot), self.exact_screen_position(slot).map(snap));
        let corner = WorldRect::new(rect.x(), rect.y(), 1, 1);
        rect.union(corner).union(self.solid_rect(slot)).union(WorldRect::new(
            x.min(i32::MAX - 1),
            y.min(i32::MAX - 1),
            1,
            1,
        ))
    }

    /// Brings the index up to date for a search, or builds it if the searches without it have cost as much.
    pub(super) fn prepare_places(&mut self) {
        let mut places = self.places.take();
        if let Some(places) = places.as_mut().filter(|_| self.columns.moves.is_complete) {
            // A spawn that was taken back has left no slot.
            for &slot in self.columns.moves.slots.iter().filter(|&&slot| (slot as usize) < self.slot_count()) {
                places.follow(self, slot);
            }
            self.columns.moves.slots.clear();
            places.count_search(self);
        } else if self.columns.moves.count_scan() > BUILD_COST {
            places.get_or_insert_default().build(self);
            self.columns.moves.is_complete = true;
        }
        self.places = places;
    }

    /// Visits once each slot whose extent meets `area`, and perhaps others, whether or not they are live.
    #[inline]
    pub(super) fn visit_near(
        &self,
        area: WorldRect,
        mut visit: impl FnMut(Slot) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let count = self.slot_count() as Slot;
        let Some(places) = self.places.as_ref().filter(|_| self.columns.moves.is_complete) else {
            return (0..count).try_for_each(visit);
        };
        let mut visit_if = |slot: Slot, is_wanted: bool| match is_wanted && slot < count {
            true => visit(slot),
            false => ControlFlow::Continue(()),
        };
        for (grid, tier) in [(&places.settled, Tier::Settled), (&places.recent, Tier::Recent)] {
            grid.visit(area, |entry| visit_if(entry.slot, places.tiers[entry.slot as usize] == tier))?;
        }
        places.loose.iter().try_for_each(|&slot| visit_if(slot, places.boxes[slot as usize].overlaps(area)))
    }
}
