//! The changes that the pass of trails makes.

use std::sync::Arc;

use crate::{
    model::TrailPoints,
    store::{Slot, Store},
};

impl Store {
    /// Gives a trail new points, and returns whether their line can be drawn. If not, others must follow at once.
    pub fn set_trail_points(&mut self, slot: Slot, points: TrailPoints) -> bool {
        self.objects.extra_mut(slot).trail_points = Some(Arc::new(points));
        let Ok(bitmap) = self.assets.bitmap(self.objects.record(slot), 0.0) else { return false };
        self.objects.record_mut(slot).bitmap = bitmap;
        self.objects.recount(slot);
        self.derive(slot);
        self.changed = true;
        true
    }

    /// Records whether a trail will change in later ticks even if nothing moves.
    pub fn set_trails_changing(&mut self, are_changing: bool) {
        self.objects.are_trails_changing = are_changing;
    }
}
