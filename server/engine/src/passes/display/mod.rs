//! Lists what a view of the world shows, from back to front, for the rasteriser and the codecs. It also finds the
//! object under a pointer. Nothing is drawn here.

mod builder;
mod composition;
mod culling;
mod item;
mod multi_view;
mod picking;
mod stacking;

use fearless_simd::Level;
use spritecast_protocol::{DisplayList, WorldRect, display::NO_INDEX};
use spritecast_values::rounding::snapped;

use self::{
    builder::{FigureIndexes, ListBuilder},
    composition::Composer,
    culling::{Area, Culler},
    multi_view::ViewContents,
};
pub(crate) use self::{culling::DisplayIndex, picking::ViewPoint};
use crate::{
    model::View,
    store::{Flags, Slot, Store},
};

/// Up to this many views, a scan for each is cheaper than one pass for all.
const MAX_SEPARATE_VIEWS: usize = 24;

/// One display list for each view.
pub(crate) fn lists(store: &mut Store, index: &mut DisplayIndex, simd: Level, views: &[View]) -> Vec<DisplayList> {
    let capacity = index.expected_view_len;
    let culler = Culler::new(store, index, simd);
    let store = culler.store;
    let place = |view: &View| {
        let rect = view_rect(store, view);
        (rect, Area::of_view(store, rect, view.scale))
    };
    let placed: Vec<_> = views.iter().map(place).collect();
    let mut figure_indexes = vec![NO_INDEX; store.objects().bitmaps().capacity()];
    let mut list = |(view, area), contents| display_list(&culler, view, area, contents, &mut figure_indexes);
    if views.len() <= MAX_SEPARATE_VIEWS {
        return placed.into_iter().map(|view| list(view, None)).collect();
    }
    let areas: Vec<_> = placed.iter().map(|(_, area)| area.world).collect();
    let contents = multi_view::find_contents(store.columns(), &culler.awake.all, &areas, capacity);
    let mean = contents.iter().map(|contents| contents.slots.len()).sum::<usize>() / views.len();
    let lists = placed.into_iter().zip(contents).map(|(view, contents)| list(view, Some(contents))).collect();
    index.expected_view_len = mean + mean / 4;
    lists
}

/// The frontmost object with a visible pixel at a point.
pub(crate) fn object_at(store: &mut Store, index: &mut DisplayIndex, simd: Level, point: ViewPoint) -> Option<Slot> {
    picking::object_at(&Culler::new(store, index, simd), point)
}

/// The part of the world that a view shows now.
fn view_rect(store: &Store, View { rect, follow, .. }: &View) -> WorldRect {
    let (objects, columns) = (store.objects(), store.columns());
    let followed = follow.as_ref().and_then(|id| objects.find(id));
    let Some(slot) = followed.filter(|&slot| !columns.flags(slot).contains(Flags::FIXED)) else { return *rect };
    let (bitmap, world_size) = (objects.record(slot).bitmap.as_ref(), store.settings().size());
    // The middle of the unrotated box, so that the view does not shake while the object spins.
    let inset = |axis: usize| {
        bitmap.map_or(0.0, |bitmap| bitmap.upright_origin[axis] + f64::from(bitmap.upright_size[axis]) / 2.0)
    };
    let middle = objects
        .parent_transform(slot)
        .map([0, 1].map(|axis| snapped(columns.position(slot)[axis]) + snapped(inset(axis))));
    let [x, y] = [(0, rect.width()), (1, rect.height())].map(|(axis, side)| {
        (snapped(middle[axis]) - f64::from(side / 2)).clamp(0.0, world_size[axis].saturating_sub(side).into()) as i32
    });
    WorldRect::new(x, y, rect.width(), rect.height())
}

/// The list of one view. `awake` holds its awake objects, if a pass for many views has found them.
fn display_list(
    culler: &Culler<'_>,
    view: WorldRect,
    area: Area,
    awake: Option<ViewContents>,
    figure_indexes: &mut FigureIndexes,
) -> DisplayList {
    let (store, columns) = (culler.store, culler.store.columns());
    let (awake_slots, awake_items) = match awake {
        Some(ViewContents { slots, items, has_layered }) => (Some(slots), (!has_layered).then_some(items)),
        None => (None, None),
    };
    let slots = culler.visible_in(area, awake_slots);
    let mut builder = ListBuilder::new(store, view, area, slots.len(), figure_indexes);
    // Unless sleeping or fixed objects have been added, those items are the whole list.
    if let Some(items) = awake_items.filter(|items| items.len() == slots.len()) {
        slots.into_iter().zip(items).for_each(|(slot, item)| builder.push(slot, item));
        return builder.finish();
    }
    let mut composer = Composer::default();
    for slot in stacking::sort_back_to_front(store, slots) {
        if columns.flags(slot).contains(Flags::COMPOSED) {
            composer.push(&mut builder, slot);
        } else if let Some((opacity, clip)) = stacking::appearance(store.objects(), slot, area) {
            composer.close(&mut builder, 0);
            builder.push(slot, item::item(columns, slot, opacity, clip));
        }
    }
    composer.close(&mut builder, 0);
    builder.finish()
}
