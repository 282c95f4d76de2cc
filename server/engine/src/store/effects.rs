//! Where shadows reach, and where trails lie.
//!
//! A trail's points are not relative to its parent. They are in the coordinates of the nearest group or marker above
//! its parent, or else in those of its screen.

use spritecast_graphics::Affine;
use spritecast_protocol::WorldRect;

use super::{Columns, Flags, GroupPose, Objects, Slot};
use crate::model::clamp_coordinate;

/// No shadow is looked for further than this from its look, however a group enlarges it.
const MAX_REACH: f64 = 1e7;

impl Objects {
    /// The objects with a `shadow`, in spawn order.
    pub fn shadowed(&self) -> impl Iterator<Item = Slot> {
        self.shadowed.iter().copied()
    }

    /// An object's `rect`, widened to hold its shadow.
    #[inline]
    pub fn drawn_rect(&self, slot: Slot) -> WorldRect {
        self.columns.rect(slot).inflated(self.shadow_reach(slot))
    }

    /// How far outside its `rect` an object's shadow can show.
    #[inline]
    pub fn shadow_reach(&self, slot: Slot) -> i32 {
        let is_composed = self.columns.flags(slot).contains(Flags::COMPOSED);
        let Some(shadow) = is_composed.then(|| self.record(slot).extra.shadow.as_ref()).flatten() else { return 0 };
        let [x, y] = self.parent_transform(slot).scales();
        (shadow.reach() * x.max(y)).min(MAX_REACH) as i32 + 2
    }

    /// The objects with `trail`, in spawn order.
    pub fn trails(&self) -> Vec<Slot> {
        self.trails.iter().copied().collect()
    }

    #[inline]
    pub fn is_trail(&self, slot: Slot) -> bool {
        self.columns.flags(slot).contains(Flags::COMPOSED) && self.record(slot).extra.trail.is_some()
    }

    /// The ancestors that clip an object. A trail lies behind its parent, which does not clip it.
    pub fn clipping_ancestors(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        let ancestors = self.columns.ancestry(slot).skip(1 + usize::from(self.is_trail(slot)));
        ancestors.filter(|&member| self.record(member).extra.clip)
    }

    /// A trail, its parent, and the ancestors whose moves it follows too.
    fn trail_movers(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        let is_marker = |member: Slot| self.columns.flags(member).contains(Flags::KEEPS_SIZE);
        let holds_trail = move |member: Slot| {
            self.columns.flags(member).contains(Flags::GROUP)
                || is_marker(member) && !self.columns.parent(member).is_some_and(is_marker)
        };
        let movers = self
            .columns
            .ancestry(slot)
            .enumerate()
            .take_while(move |&(depth, member)| depth < 2 || !holds_trail(member));
        movers.map(|(_, member)| member)
    }

    /// The point that a trail follows, when objects are where `position` says.
    pub fn trail_head(&self, slot: Slot, position: fn(&Columns, Slot) -> [f64; 2]) -> [f64; 2] {
        let head = self.trail_movers(slot).skip(1).fold(position(&self.columns, slot), |point, member| {
            let group = self.columns.flags(member).contains(Flags::GROUP).then(|| GroupPose::of(self.record(member)));
            let point = group.flatten().map_or(point, |pose| pose.transform().map(point));
            [0, 1].map(|axis| point[axis] + position(&self.columns, member)[axis])
        });
        head.map(clamp_coordinate)
    }

    /// Maps a trail's points to its screen.
    pub(super) fn trail_transform(&self, slot: Slot) -> Affine {
        self.parent_transform(self.trail_movers(slot).last().unwrap_or(slot))
    }
}
