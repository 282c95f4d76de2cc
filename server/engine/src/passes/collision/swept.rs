//! An index of the area that each colliding object has covered in this tick, for the blocking pass.

use std::ops::ControlFlow;

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use spritecast_protocol::WorldRect;

use super::CollisionState;
use crate::store::{
    Flags, Objects, Slot, Store,
    grid::{Entry, Grid, GridLevel, PairSink},
    pixels_between,
};

/// An object with `slide` is indexed with this many more pixels on each side, since slopes and lifts divert its move.
pub(crate) const SLIDE_MARGIN: i32 = 8;
/// The most displaced boxes that are tested without a charge.
const MAX_DISPLACED_TESTS: usize = 64;

/// The search for lone boxes gives up past so many pairs for each box.
const MAX_PAIRS_PER_BOX: usize = 4;

/// The box that is indexed for a character which has no parent, and plans to go so far.
#[inline(always)]
pub(crate) fn area_of_move(rect: WorldRect, [dx, dy]: [i32; 2]) -> WorldRect {
    let edge = |edge: i32, shift: i32| edge.saturating_add(shift);
    let [left, top] = [edge(rect.x(), dx.min(0) - SLIDE_MARGIN), edge(rect.y(), dy.min(0) - SLIDE_MARGIN)];
    WorldRect::from_edges(
        left,
        top,
        edge(rect.right(), dx.max(0) + SLIDE_MARGIN),
        edge(rect.bottom(), dy.max(0) + SLIDE_MARGIN),
    )
}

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
    /// By slot, one more than the index of the level of `swept` in which a box overlaps no other. It is 0, or missing, if
    /// that is not known.
    lone_in: Vec<u8>,
}

impl CollisionState {
    /// Builds the index in the memory of this pass's own grid.
    pub fn index_swept_boxes(&mut self, store: &mut Store) -> SweptIndex<'_> {
        let (store, lists) = store.with_awake_lists();
        let (objects, mut has_rising) = (store.objects(), false);
        self.sleepers.drop_if_outdated(objects);
        let swept_box = |&slot: &Slot| {
            let (now, slides) = (objects.solid_rect(slot), objects.columns().flags(slot).contains(Flags::SLIDES));
            if slides && objects.columns().parent(slot).is_none() {
                let back = pixels_between(None, objects.columns().position(slot), objects.columns().previous(slot));
                return (slot, area_of_move(now, back));
            }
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
        SweptIndex {
            swept: &self.awake,
            awake,
            sleeping: &self.sleepers.grid,
            displaced: Vec::new(),
            has_rising,
            lone_in: Vec::new(),
        }
    }
}

impl SweptIndex<'_> {
    /// Whether a collider that nothing can stop has moved up in this tick.
    pub fn has_rising(&self) -> bool {
        self.has_rising
    }

    /// Finds the boxes that overlap no other of their level, which [`Self::only_neighbour`] then need not search. That
    /// pays only if many of the objects are characters.
    pub fn find_lone_boxes(&mut self, simd: Level, slot_count: usize) {
        self.lone_in = vec![0; slot_count];
        for (level, mark) in self.swept.levels().iter().zip(1..) {
            let mut overlaps =
                Overlaps { has_overlap: vec![false; level.count()], pairs_left: MAX_PAIRS_PER_BOX * level.count() };
            if dispatch!(simd, simd => find_overlaps(simd, level, &mut overlaps)).is_continue() {
                for (entry, has_overlap) in (0..level.count()).map(level.entries()).zip(overlaps.has_overlap) {
                    self.lone_in[entry.payload as usize] = if has_overlap { 0 } else { mark };
                }
            }
        }
    }

    /// The one other collider that has been in a character's [`area_of_move`] during this tick, if there is just one.
    #[inline(always)]
    pub fn only_neighbour(&self, objects: &Objects, slot: Slot, area: WorldRect) -> Option<Slot> {
        let (mut only, lone_in) = (None, self.lone_in.get(slot as usize).copied());
        let mut add = |other: Slot| match other != slot && only.replace(other).is_some() {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        for (level, mark) in self.swept.levels().iter().zip(1..) {
            if Some(mark) != lone_in {
                level.visit(area, |entry| add(entry.payload)).continue_value()?;
            }
        }
        let was_asleep = |entry: &Entry| {
            if self.was_asleep(objects, entry.slot) { add(entry.slot) } else { ControlFlow::Continue(()) }
        };
        self.sleeping.visit(area, was_asleep).continue_value()?;
        only.filter(|_| !self.may_be_displaced_into(area, 0))
    }

    /// Whether each of the awake `colliders` is still within its box, or is one that `is_known` to be.
    pub fn is_exact(&self, objects: &Objects, colliders: &[Slot], is_known: &[bool]) -> bool {
        let is_within = |rect: WorldRect, indexed: WorldRect| rect.intersection(indexed) == rect;
        colliders.len() == self.awake.len()
            && self.awake.iter().zip(colliders).all(|(&(slot, indexed), &collider)| {
                slot == collider && (is_known[slot as usize] || is_within(objects.solid_rect(slot), indexed))
            })
    }

    fn was_asleep(&self, objects: &Objects, slot: Slot) -> bool {
        objects.columns().flags(slot).contains(Flags::COLLIDES)
            && self.awake.binary_search_by_key(&slot, |&(awake, _)| awake).is_err()
    }

    /// How many boxes every search has to test one by one.
    pub fn displaced_count(&self) -> usize {
        self.displaced.len()
    }

    /// Whether a box that has been displaced since there were `count` may overlap `area`.
    #[inline]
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
        self.sleeping.visit(area, |entry| add(Some(entry.slot).filter(|&slot| self.was_asleep(objects, slot))))?;
        self.displaced.iter().try_for_each(|&(slot, rect)| add(rect.overlaps(area).then_some(slot)))
    }
}

/// Which boxes of a level overlap another, by their index in it.
struct Overlaps {
    has_overlap: Vec<bool>,
    pairs_left: usize,
}

impl PairSink for Overlaps {
    fn take<S: Simd>(&mut self, _: S, _: &GridLevel, firsts: &[i32], seconds: &[i32]) -> ControlFlow<()> {
        firsts.iter().chain(seconds).for_each(|&index| self.has_overlap[index as usize] = true);
        let Some(left) = self.pairs_left.checked_sub(firsts.len()) else { return ControlFlow::Break(()) };
        self.pairs_left = left;
        ControlFlow::Continue(())
    }
}

#[simd]
fn find_overlaps<S: Simd>(simd: S, level: &GridLevel, overlaps: &mut Overlaps) -> ControlFlow<()> {
    level.self_join(simd, 0..level.count(), overlaps)
}
