//! Finds the visible objects in an area, at a cost that follows the number of awake objects and of results.

use fearless_simd::{Level, dispatch};
use spritecast_protocol::{DOCK_UNITS, ScaleClass, WorldRect, dock_offset};
use spritecast_values::{Coord, Name, rounding::snap};

use super::private::PrivateIndex;
use crate::{
    model::clamp_coordinate,
    store::{
        AwakeLists, Flags, Objects, Slot, Store,
        grid::{Entry, Grid},
        scan,
    },
};

/// What culling keeps from one list to the next.
#[derive(Default)]
pub(super) struct CullingIndex {
    /// The visible sleeping objects, as of the store's sleep epoch `epoch`.
    sleeping: Grid,
    epoch: u64,
    private: PrivateIndex,
}

impl CullingIndex {
    pub fn memory(&self) -> usize {
        let Self { sleeping, private, epoch: _ } = self;
        sleeping.memory() + private.memory()
    }
}

/// How far outside its `rect` an object that is drawn between pixels can reach.
pub(super) const SUBPIXEL_MARGIN: i32 = 2;

/// A part of a viewer's picture, in the two coordinate systems that objects can have.
#[derive(Clone, Copy)]
pub(super) struct Area {
    /// In the world's coordinates, and cut to the world's edges.
    pub world: WorldRect,
    /// In the coordinates of the `fixed` screens.
    pub fixed: WorldRect,
    /// The least and the greatest zoom of the world.
    pub zooms: [f64; 2],
    screen_zooms: [f64; 2],
    /// The size of the picture on the `fixed` screens, or the greatest if it may have several.
    screen_size: [u32; 2],
    /// The middles of the view and of the world, unless the view holds all of the world and so has no parallax.
    centres: Option<[[f64; 2]; 2]>,
    /// How far `parallax` moves the object that the area is for.
    pub shift: [i32; 2],
}

/// The `dock` that an object has from its root, in [`DOCK_UNITS`].
pub(super) fn dock_of(objects: &Objects, slot: Slot) -> [u32; 2] {
    if !objects.columns().flags(slot).contains(Flags::DOCKED) {
        return [0; 2];
    }
    let dock = objects.record(objects.columns().root(slot)).extra.dock;
    dock.map(|fraction| (fraction.0 * f64::from(DOCK_UNITS)).round() as u32)
}

impl Area {
    pub fn new(
        store: &Store,
        rect: WorldRect,
        fixed: WorldRect,
        [zooms, screen_zooms]: [[f64; 2]; 2],
        screen_size: [u32; 2],
    ) -> Self {
        let [width, height] = store.settings().size();
        let world = rect.intersection(WorldRect::new(0, 0, width, height));
        Self { world, fixed, zooms, screen_zooms, screen_size, centres: None, shift: [0; 2] }
    }

    /// All that a view can show at the scales of a class, of objects that may be drawn between pixels or not.
    pub fn of_view(store: &Store, view: WorldRect, scale: ScaleClass, has_subpixel: bool) -> Self {
        let cameras @ [_, largest] = scale.cameras(view);
        let size @ [width, height] = largest.screen_size(view);
        let margin = if has_subpixel { SUBPIXEL_MARGIN } else { 0 };
        let zooms = [cameras.map(|camera| camera.zoom.get()), cameras.map(|camera| camera.screen_zoom.get())];
        let area =
            Self::new(store, view.inflated(margin), WorldRect::new(0, 0, width, height).inflated(margin), zooms, size);
        let [width, height] = store.settings().size();
        let world = WorldRect::new(0, 0, width, height);
        let centre = |rect: WorldRect| {
            [[rect.x(), rect.right()], [rect.y(), rect.bottom()]]
                .map(|[start, end]| (f64::from(start) + f64::from(end)) / 2.0)
        };
        Self { centres: (view.intersection(world) != world).then(|| [view, world].map(centre)), ..area }
    }

    pub fn with_world(self, world: WorldRect) -> Self {
        Self { world, ..self }
    }

    /// Whether the two areas have the same items of the `fixed` screens.
    pub fn has_same_screens(&self, other: &Self) -> bool {
        let Self { fixed, zooms, screen_zooms, screen_size, world: _, centres: _, shift: _ } = *self;
        (fixed, zooms, screen_zooms, screen_size) == (other.fixed, other.zooms, other.screen_zooms, other.screen_size)
    }

    /// The area with its `fixed` part counted from an object's dock. That of the largest picture covers the others'.
    /// Its `world` part is moved against the object's parallax.
    pub fn for_object(self, objects: &Objects, slot: Slot) -> Self {
        let [x, y] = dock_offset(dock_of(objects, slot), self.screen_size);
        let shift @ [dx, dy] = self.parallax(objects, slot);
        Self { fixed: self.fixed.offset(-x, -y), world: self.world.offset(-dx, -dy), shift, ..self }
    }

    fn parallax(self, objects: &Objects, slot: Slot) -> [i32; 2] {
        let centres = self.centres.filter(|_| objects.columns().flags(slot).contains(Flags::PARALLAX));
        let Some([view, world]) = centres else { return [0; 2] };
        let extra = &objects.record(objects.columns().root(slot)).extra;
        let origin = extra.parallax_origin.map_or(world, |origin| origin.map(Coord::get));
        [0, 1].map(|axis| snap(clamp_coordinate((1.0 - extra.parallax.0[axis]) * (view[axis] - origin[axis]))))
    }

    /// Whether an object may show in the area.
    fn meets(self, objects: &Objects, slot: Slot) -> bool {
        let flags = objects.columns().flags(slot);
        let area =
            if flags.intersects(Flags::DOCKED | Flags::PARALLAX) { self.for_object(objects, slot) } else { self };
        match flags.contains(Flags::KEEPS_SIZE) {
            true => area.meets_marker(objects, slot),
            false => objects.drawn_rect(slot).overlaps(area.for_flags(flags)),
        }
    }

    /// The area in the coordinates of an object with these flags.
    pub fn for_flags(self, flags: Flags) -> WorldRect {
        if flags.contains(Flags::FIXED) { self.fixed } else { self.world }
    }

    /// The least and the greatest zoom of an object with these flags.
    pub fn zooms_for(self, flags: Flags) -> [f64; 2] {
        if flags.contains(Flags::FIXED) { self.screen_zooms } else { self.zooms }
    }

    /// Whether a part of a marker can lie in the area. It takes more of its screen the lower the zoom is.
    fn meets_marker(self, objects: &Objects, slot: Slot) -> bool {
        let (flags, rect) = (objects.columns().flags(slot), objects.drawn_rect(slot).inflated(SUBPIXEL_MARGIN));
        let (area, anchor) = (self.for_flags(flags), objects.screen_position(objects.marker_of(slot).unwrap_or(slot)));
        let overlaps = |anchor: f64, [start, end]: [i32; 2], [area_start, area_end]: [i32; 2]| {
            let drawn = |edge: i32| self.zooms_for(flags).map(|zoom| anchor + (f64::from(edge) - anchor) / zoom);
            drawn(start).iter().any(|&start| start < area_end.into())
                && drawn(end).iter().any(|&end| end > area_start.into())
        };
        !area.is_empty()
            && overlaps(anchor[0], [rect.x(), rect.right()], [area.x(), area.right()])
            && overlaps(anchor[1], [rect.y(), rect.bottom()], [area.y(), area.bottom()])
    }
}

/// A read-only store, with up-to-date indexes of its awake and its sleeping objects.
pub(super) struct Culler<'a> {
    pub store: &'a Store,
    pub awake: &'a AwakeLists,
    sleeping: &'a Grid,
    private: &'a PrivateIndex,
    /// The objects with [`Flags::VISIBLE`] that are fixed, markers or have parallax, which no grid holds.
    unindexed: Vec<Slot>,
    simd: Level,
}

impl<'a> Culler<'a> {
    pub fn new(store: &'a mut Store, index: &'a mut CullingIndex, simd: Level) -> Self {
        let (store, awake) = store.with_awake_lists();
        let objects = store.objects();
        if index.epoch != objects.sleep_epoch() {
            index.epoch = objects.sleep_epoch();
            let entry = |slot| Entry::new(objects.columns().rect(slot), slot);
            index.sleeping.fill(&objects.with_flags(Flags::SLEEPING | Flags::VISIBLE), entry);
        }
        index.private.update(store);
        let flags = |slot: Slot| objects.columns().flags(slot);
        let fixed = awake.fixed.iter().filter(|&&slot| !flags(slot).contains(Flags::KEEPS_SIZE));
        let unindexed = fixed.chain(&awake.markers).copied().filter(|&slot| flags(slot).contains(Flags::VISIBLE));
        Self { store, awake, sleeping: &index.sleeping, private: &index.private, unindexed: unindexed.collect(), simd }
    }

    /// The private objects that a viewer is shown and that may show in the area, in spawn order.
    pub fn private_in(&self, area: Area, viewer: &Name) -> Vec<Slot> {
        let visible = self.private.visible_to(self.store, viewer);
        let mut slots: Vec<_> = visible.filter(|&slot| area.meets(self.store.objects(), slot)).collect();
        slots.sort_unstable();
        slots
    }

    /// The private objects that a viewer's lists of `viewers` may include, whether or not they show.
    pub fn private_for(&self, viewer: &Name) -> impl Iterator<Item = Slot> {
        self.private.runs_of(viewer).flatten().copied()
    }

    /// The objects with [`Flags::VISIBLE`] that may show in the area, in spawn order.
    pub fn visible_in(&self, area: Area) -> Vec<Slot> {
        // Only the fixed screens show outside the world.
        let mut slots = if area.world.is_empty() { Vec::new() } else { self.visible_in_world(area.world) };
        self.add_unindexed_in(area, &mut slots);
        slots.sort_unstable();
        slots
    }

    /// Adds the objects with [`Flags::VISIBLE`] that may show in the area although their `rect` does not say so.
    pub fn add_unindexed_in(&self, area: Area, slots: &mut Vec<Slot>) {
        slots.extend(self.unindexed.iter().filter(|&&slot| area.meets(self.store.objects(), slot)));
        slots.extend(self.shadows_in(area.world));
    }

    /// Adds the visible sleeping objects that lie in `rect`, in no fixed order.
    pub fn add_sleeping_in(&self, rect: WorldRect, slots: &mut Vec<Slot>) {
        self.sleeping.collect(rect, |slot| self.store.columns().flags(slot).contains(Flags::SLEEPING), slots);
    }

    /// The objects in the world that lie outside `rect`, and whose shadows may reach into it.
    fn shadows_in(&self, rect: WorldRect) -> impl Iterator<Item = Slot> {
        let (objects, columns) = (self.store.objects(), self.store.columns());
        objects.shadowed().filter(move |&slot| {
            columns.flags(slot).is_visible_at_its_rect()
                && !columns.rect(slot).overlaps(rect)
                && objects.drawn_rect(slot).overlaps(rect)
        })
    }

    fn visible_in_world(&self, rect: WorldRect) -> Vec<Slot> {
        let columns = self.store.columns();
        let is_in_world = |slot: Slot| columns.flags(slot).is_visible_at_its_rect();
        if self.awake.is_dense(self.store.objects()) {
            let mut slots = dispatch!(self.simd, simd => scan::overlapping(simd, columns, rect));
            slots.retain(|&slot| is_in_world(slot));
            return slots;
        }
        let is_in_rect = |&slot: &Slot| is_in_world(slot) && columns.rect(slot).overlaps(rect);
        let mut slots = self.awake.all.iter().copied().filter(is_in_rect).collect();
        self.add_sleeping_in(rect, &mut slots);
        slots
    }
}
