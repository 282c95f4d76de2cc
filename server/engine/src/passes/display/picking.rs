//! Finds the object under a pointer.

use spritecast_protocol::{WorldRect, dock_offset};
use spritecast_values::{
    Name,
    rounding::{snap, snapped},
};

use super::{
    composition::shown_zooms,
    culling::{Area, Culler, dock_of},
    stacking,
};
use crate::{
    model::opacity_byte,
    store::{Flags, Objects, Slot},
};

/// A point of a viewer's picture.
#[derive(Clone, Copy)]
pub(crate) struct ViewPoint {
    /// In the world.
    pub position: [f64; 2],
    /// The point of the world that is 0,0 of the `fixed` screens.
    pub origin: [f64; 2],
    /// The viewer's zoom of the world, and of the `fixed` screens.
    pub zooms: [f64; 2],
    /// The size of the picture on the `fixed` screens, which places the docks.
    pub screen_size: [u32; 2],
}

impl ViewPoint {
    /// The same point, with 0,0 of the `fixed` screens moved to an object's dock. The methods below need that.
    pub fn docked(mut self, objects: &Objects, slot: Slot) -> Self {
        let dock = self.dock(objects, slot);
        self.origin = [0, 1].map(|axis| self.origin[axis] + dock[axis]);
        self
    }

    /// Where an object's dock is in the picture.
    pub fn dock(&self, objects: &Objects, slot: Slot) -> [f64; 2] {
        dock_offset(dock_of(objects, slot), self.screen_size).map(f64::from)
    }

    /// The point on the screen of an object with these flags.
    pub fn on_screen(&self, flags: Flags) -> [f64; 2] {
        [0, 1].map(|axis| self.position[axis] - if flags.contains(Flags::FIXED) { self.origin[axis] } else { 0.0 })
    }

    /// The point in the coordinates of an object's `rect`. For a part of a marker, which is not zoomed, that is where
    /// the point would be at a zoom of 1.
    pub fn for_object(&self, objects: &Objects, slot: Slot) -> [f64; 2] {
        let flags = objects.columns().flags(slot);
        let point = self.on_screen(flags);
        let Some(marker) = objects.marker_of(slot) else { return point };
        let (anchor, zoom) = (objects.screen_position(marker), self.zooms[usize::from(flags.contains(Flags::FIXED))]);
        [0, 1].map(|axis| anchor[axis] + (point[axis] - anchor[axis]) * zoom)
    }
}

/// The frontmost object with a visible pixel at a point. With `text_box`, a text counts anywhere in its rectangle.
pub(super) fn object_at(culler: &Culler<'_>, point: ViewPoint, viewer: Option<&Name>, text_box: bool) -> Option<Slot> {
    let (store, objects, columns) = (culler.store, culler.store.objects(), culler.store.columns());
    let ([x, y], [left, top]) = (point.position.map(snap), point.origin.map(snap));
    let pixel = WorldRect::new(x, y, 1, 1);
    let area = Area::new(
        store,
        pixel,
        pixel.offset(left.saturating_neg(), top.saturating_neg()),
        point.zooms.map(|zoom| [zoom; 2]),
        point.screen_size,
    );
    let mut slots = culler.visible_in(area);
    if let Some(viewer) = viewer {
        slots.extend(culler.private_in(area, viewer));
        slots.sort();
    }
    // Where these are drawn depends on the middle of the view, which a pointer does not tell.
    slots.retain(|&slot| !columns.flags(slot).contains(Flags::PARALLAX));
    stacking::sort_back_to_front(store, slots).into_iter().rev().find(|&slot| {
        let (flags, area, point) = (columns.flags(slot), area.for_object(objects, slot), point.docked(objects, slot));
        let pixel = match flags.contains(Flags::COMPOSED) {
            true => is_shown_at(objects, slot, &point).then(|| point.for_object(objects, slot).map(snap)),
            false => stacking::appearance(objects, slot, area)
                .map(|_| [area.for_flags(flags).x(), area.for_flags(flags).y()]),
        };
        let (rect, entry) = (columns.rect(slot), objects.bitmaps().get(columns.bitmap[slot as usize]));
        pixel.zip(entry).is_some_and(|([x, y], entry)| {
            text_box && objects.record(slot).text().is_some() && rect.contains(x, y)
                || entry.bitmap.is_visible_at([x.saturating_sub(rect.x()), y.saturating_sub(rect.y())])
        })
    })
}

/// Whether an object with [`Flags::COMPOSED`] shows at the point's zoom, and no ancestor clips the point away.
fn is_shown_at(objects: &Objects, slot: Slot, point: &ViewPoint) -> bool {
    let records = || objects.columns().ancestry(slot).map(|member| objects.record(member));
    let mut clips = objects.clipping_ancestors(slot);
    shown_zooms(records(), [point.zooms[0]; 2]).is_some()
        && opacity_byte(records().map(|record| record.extra.opacity.0).product()) > 0
        && clips.all(|member| clip_contains(objects, member, point))
}

fn clip_contains(objects: &Objects, slot: Slot, point: &ViewPoint) -> bool {
    let record = objects.record(slot);
    let (Some(bitmap), Some(to_parent)) = (&record.bitmap, objects.parent_transform(slot).inverse()) else {
        return false;
    };
    let centre = to_parent.map(point.for_object(objects, slot).map(|value| snapped(value) + 0.5));
    let local = [0, 1].map(|axis| centre[axis] - objects.drawn_position(slot)[axis]);
    match record.extra.group {
        true => bitmap.silhouette_contains(&record.pose, local),
        false => WorldRect::new(bitmap.offset[0], bitmap.offset[1], bitmap.size[0], bitmap.size[1])
            .contains(snap(local[0]), snap(local[1])),
    }
}
