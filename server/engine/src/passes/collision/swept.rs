//! An index of the area that each colliding object has covered in this tick, for the blocking pass.

use std::ops::ControlFlow;

use spritecast_protocol::WorldRect;

use super::CollisionState;
use crate::store::{
    Flags, Objects, Slot, Store,
    grid::{Entry, Grid},
};

/// An object with `slide` is indexed with this many more pixels on each side, since slopes and lifts divert its move.
const SLIDE_MARGIN: i32 = 8;
/// The most displaced boxes that are tested without a charge.
const MAX_DISPLACED_TESTS: usize = 64;

pub(crate) struct SweptIndex<'a> {
    /// The boxes of `awake`. Each entry has its slot as its payload.
    swept: &'a Grid,
    /// The awake colliders in spawn order, each with the box around its places before and after its move. The flags
    /// cannot tell which these are: blocking a parent may wake its children.
    awake: Vec<(Slot, WorldRect)>,
    sleeping: &'a Grid,
    /// The objects that have been moved out of their boxes, each with its new box.
    displaced: Vec<(Slot, WorldRect)>,
    has_rising: bool,
}

impl CollisionState {
    /// Builds the index in the memory of this pass's own grid.
    pub fn index_swept_boxes(&mut self, store: &mut Store) -> SweptIndex<'_> {
        let (store, lists) = store.with_awake_lists();
        let (objects, mut has_rising) = (store.objects(), false);
        self.sleepers.drop_if_outdated(objects);
        let swept_box = |&slot: &Slot| {
            let (now, slides) = (objects.solid_rect(slot), objects.columns().flags(slot).contains(Flags::SLIDES));
            let before = objects.moved_back(slot, now);
            has_rising = has_rising || now.y() < before.y() && !slides && !objects.record(slot).stops();
            (slot, now.union(before).inflated(if slides { SLIDE_MARGIN } else { 0 }))
        };
        let awake: Vec<_> = lists.colliders.iter().map(swept_box).collect();
        let indexes: Vec<_> = (0..awake.len() as Slot).collect();
        self.awake.fill(&indexes, |index| {
            let (slot, rect) = awake[index as usize];
            Entry { payload: slot, ..Entry::new(rect, index) }
        });
        SweptIndex { swept: &self.awake, awake, sleeping: &self.sleepers.grid, displaced: Vec::new(), has_rising }
    }
}

impl SweptIndex<'_> {
    /// Whether a collider that nothing can stop has moved up in this tick.
    pub fn has_rising(&self) -> bool {
        self.has_rising
    }

    /// How many boxes every search has to test one by one.
    pub fn displaced_count(&self) -> usize {
        self.displaced.len()
    }

    /// Whether a box that has been displaced since there were `count` may overlap `area`.
    pub fn may_be_displaced_into(&self, area: WorldRect, count: usize) -> bool {
        let boxes = &self.displaced[count..];
        boxes.len() > MAX_DISPLACED_TESTS || boxes.iter().any(|(_, rect)| rect.overlaps(area))
    }

    /// Follows an awake collider that the pass has just moved. `planned` is the box around the move that it had planned.
    pub fn follow(&mut self, objects: &Objects, slot: Slot, planned: WorldRect, now: WorldRect) {
        let slides = objects.columns().flags(slot).contains(Flags::SLIDES);
        if planned.inflated(if slides { SLIDE_MARGIN } else { 0 }).intersection(now) != now {
            self.displaced.push((slot, planned.union(now)));
        }
    }

    /// Adds to `found` the colliders that have been in `area` during this tick, in any order, and some of them twice.
    /// Breaks if there are more than `limit`.
    pub fn find(&self, objects: &Objects, area: WorldRect, limit: usize, found: &mut Vec<Slot>) -> ControlFlow<()> {
        let mut add = |slot: Option<Slot>| {
            found.extend(slot);
            if found.len() > limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        self.swept.visit(area, |entry| add(Some(entry.payload)))?;
        let was_asleep = |slot: &Slot| {
            objects.columns().flags(*slot).contains(Flags::COLLIDES)
                && self.awake.binary_search_by_key(slot, |&(awake, _)| awake).is_err()
        };
        self.sleeping.visit(area, |entry| add(Some(entry.slot).filter(was_asleep)))?;
        self.displaced.iter().try_for_each(|&(slot, rect)| add(rect.overlaps(area).then_some(slot)))
    }
}
