//! An index of the area that each colliding object has covered in this tick, for the blocking pass.

use std::ops::ControlFlow;

use spritecast_protocol::WorldRect;

use super::CollisionState;
use crate::store::{
    Flags, Objects, Slot, Store,
    grid::{Entry, Grid},
};

pub(crate) struct SweptIndex<'a> {
    /// For each awake collider, the box around its `rect` before and after its move.
    swept: &'a Grid,
    /// The slots in `swept`, in spawn order. The flags cannot tell: blocking a parent may wake its children.
    swept_slots: Vec<Slot>,
    sleeping: &'a Grid,
}

impl CollisionState {
    /// Builds the index in the memory of this pass's own grid.
    pub fn index_swept_boxes(&mut self, store: &mut Store) -> SweptIndex<'_> {
        let (store, awake) = store.with_awake_lists();
        let columns = store.columns();
        self.sleepers.drop_if_outdated(store.objects());
        self.awake.fill(&awake.colliders, |slot| {
            Entry::new(columns.rect(slot).union(store.objects().previous_rect(slot)), slot)
        });
        SweptIndex { swept: &self.awake, swept_slots: awake.colliders.clone(), sleeping: &self.sleepers.grid }
    }
}

impl SweptIndex<'_> {
    /// The colliders that have been in `area` during this tick, in any order. `None` if there are more than `limit`.
    pub fn find(&self, objects: &Objects, area: WorldRect, limit: usize) -> Option<Vec<Slot>> {
        let mut found = Vec::new();
        let mut add = |slot: Option<Slot>| {
            found.extend(slot);
            if found.len() > limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        self.swept.visit(area, |entry| add(Some(entry.slot))).continue_value()?;
        let was_asleep = |slot: &Slot| {
            objects.columns().flags(*slot).contains(Flags::COLLIDES) && self.swept_slots.binary_search(slot).is_err()
        };
        self.sleeping.visit(area, |entry| add(Some(entry.slot).filter(was_asleep))).continue_value()?;
        Some(found)
    }
}
