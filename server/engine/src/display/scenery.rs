//! Finds the objects in a part of the world, at a cost that follows what moves and what is found.

use fearless_simd::dispatch;
use spritecast_protocol::WorldRect;

use crate::{
    World,
    grid::{Entry, Grid},
    store::{Flags, Slot, scan},
};

#[derive(Default)]
pub(crate) struct Scenery {
    /// The resting objects that are shown, as of `epoch`.
    resting: Grid,
    epoch: u64,
    /// A little over what the last sweep found in a view.
    pub(super) usual_catch: usize,
}

impl Scenery {
    pub fn memory(&self) -> usize {
        self.resting.memory()
    }
}

/// The part of a picture that is asked about: in the world, and in the view for the `fixed` screens.
#[derive(Clone, Copy)]
pub(crate) struct Windows {
    pub world: WorldRect,
    pub fixed: WorldRect,
}

impl World {
    /// Where `area` of the world lies for a view that starts at `origin`.
    pub(crate) fn windows(&self, area: WorldRect, [x, y]: [i32; 2]) -> Windows {
        let [width, height] = self.size();
        let fixed = area.offset(x.saturating_neg(), y.saturating_neg());
        Windows { world: area.intersection(WorldRect::new(0, 0, width, height)), fixed }
    }

    /// Call it after the world has changed, and before it is asked what is in view.
    pub(crate) fn survey(&mut self) {
        self.objects.update_roster();
        let (objects, scenery) = (&self.objects, &mut self.scenery);
        let entry = |slot| Entry::new(objects.bodies.rect(slot), slot);
        if std::mem::replace(&mut scenery.epoch, objects.rest_epoch) != objects.rest_epoch {
            scenery.resting.fill(&objects.with_flags(Flags::RESTING | Flags::SHOWN), entry);
        }
    }

    /// The shown objects whose `rect` is in a window, in spawn order. `swept` has the awake ones, if they are known.
    pub(super) fn in_view(&self, windows: Windows, swept: Option<Vec<Slot>>) -> Vec<Slot> {
        let (bodies, roster, area) = (&self.objects.bodies, &self.objects.roster, windows.world);
        let is = |slot: Slot, wanted: Flags, unwanted: Flags| bodies.flags(slot) & (wanted | unwanted) == wanted;
        let in_world = |slot: Slot| is(slot, Flags::SHOWN, Flags::FIXED);
        let mut slots = Vec::new();
        if area.is_empty() {
            // Only the fixed screens show outside the world.
        } else if swept.is_none() && self.objects.is_mostly_awake() {
            slots = dispatch!(self.tuning.simd, simd => scan::overlapping(simd, bodies, area));
            slots.retain(|&slot| in_world(slot));
        } else {
            let is_in_view = |&slot: &Slot| in_world(slot) && bodies.rect(slot).overlaps(area);
            slots = swept.unwrap_or_else(|| roster.awake.iter().copied().filter(is_in_view).collect());
            self.scenery.resting.collect(area, |slot| bodies.flags(slot).contains(Flags::RESTING), &mut slots);
        }
        let fixed = roster.fixed.iter().filter(|&&slot| is(slot, Flags::SHOWN, Flags::empty()));
        slots.extend(fixed.filter(|&&slot| bodies.rect(slot).overlaps(windows.fixed)));
        slots.sort_unstable();
        slots
    }
}
