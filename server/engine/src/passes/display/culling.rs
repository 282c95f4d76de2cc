//! Finds the visible objects in an area, at a cost that follows the number of awake objects and of results.

use fearless_simd::{Level, dispatch};
use spritecast_protocol::WorldRect;

use crate::store::{
    AwakeLists, Flags, Slot, Store,
    grid::{Entry, Grid},
    scan,
};

/// What the display keeps from one list to the next. All of it can be computed again.
#[derive(Default)]
pub(crate) struct DisplayIndex {
    /// The visible sleeping objects, as of the store's sleep epoch `epoch`.
    sleeping: Grid,
    epoch: u64,
    /// A little more than the mean number of awake objects in a view, when many views were last listed at once.
    pub(super) expected_view_len: usize,
}

impl DisplayIndex {
    pub fn memory(&self) -> usize {
        let Self { sleeping, epoch: _, expected_view_len: _ } = self;
        sleeping.memory()
    }
}

/// A part of a viewer's picture, in the two coordinate systems that objects can have.
#[derive(Clone, Copy)]
pub(super) struct Area {
    /// In the world's coordinates, and cut to the world's edges.
    pub world: WorldRect,
    /// In the view's coordinates, for the objects on `fixed` screens.
    pub fixed: WorldRect,
}

impl Area {
    /// The area `rect` of the world, in a view whose top-left corner is `[x, y]`.
    pub fn new(store: &Store, rect: WorldRect, [x, y]: [i32; 2]) -> Self {
        let [width, height] = store.settings().size();
        let fixed = rect.offset(x.saturating_neg(), y.saturating_neg());
        Self { world: rect.intersection(WorldRect::new(0, 0, width, height)), fixed }
    }

    /// The area in the coordinates of an object with these flags.
    pub fn for_flags(self, flags: Flags) -> WorldRect {
        if flags.contains(Flags::FIXED) { self.fixed } else { self.world }
    }
}

/// A read-only store, with up-to-date indexes of its awake and its sleeping objects.
pub(super) struct Culler<'a> {
    pub store: &'a Store,
    pub awake: &'a AwakeLists,
    sleeping: &'a Grid,
    simd: Level,
}

impl<'a> Culler<'a> {
    pub fn new(store: &'a mut Store, index: &'a mut DisplayIndex, simd: Level) -> Self {
        let (store, awake) = store.with_awake_lists();
        let objects = store.objects();
        if index.epoch != objects.sleep_epoch() {
            index.epoch = objects.sleep_epoch();
            let entry = |slot| Entry::new(objects.columns().rect(slot), slot);
            index.sleeping.fill(&objects.with_flags(Flags::SLEEPING | Flags::VISIBLE), entry);
        }
        Self { store, awake, sleeping: &index.sleeping, simd }
    }

    /// The objects with [`Flags::VISIBLE`] whose `rect` overlaps the area, in spawn order.
    /// `known_awake` holds the awake ones that are not on a fixed screen, if the caller has found them already.
    pub fn visible_in(&self, area: Area, known_awake: Option<Vec<Slot>>) -> Vec<Slot> {
        let columns = self.store.columns();
        // Only the fixed screens show outside the world.
        let mut slots = if area.world.is_empty() { Vec::new() } else { self.visible_in_world(area.world, known_awake) };
        let fixed = self.awake.fixed.iter().filter(|&&slot| columns.flags(slot).contains(Flags::VISIBLE));
        slots.extend(fixed.filter(|&&slot| columns.rect(slot).overlaps(area.fixed)));
        slots.sort_unstable();
        slots
    }

    fn visible_in_world(&self, rect: WorldRect, known_awake: Option<Vec<Slot>>) -> Vec<Slot> {
        let columns = self.store.columns();
        let is_in_world = |slot: Slot| columns.flags(slot) & (Flags::VISIBLE | Flags::FIXED) == Flags::VISIBLE;
        if known_awake.is_none() && self.awake.is_dense(self.store.objects()) {
            let mut slots = dispatch!(self.simd, simd => scan::overlapping(simd, columns, rect));
            slots.retain(|&slot| is_in_world(slot));
            return slots;
        }
        let is_in_rect = |&slot: &Slot| is_in_world(slot) && columns.rect(slot).overlaps(rect);
        let mut slots = known_awake.unwrap_or_else(|| self.awake.all.iter().copied().filter(is_in_rect).collect());
        self.sleeping.collect(rect, |slot| columns.flags(slot).contains(Flags::SLEEPING), &mut slots);
        slots
    }
}
