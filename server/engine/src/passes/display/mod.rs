//! Lists what a view of the world shows, from back to front, for the compositor and the codecs. It also finds the
//! object under a pointer.

mod culling;
mod item;
mod multi_view;
mod stacking;

use fearless_simd::Level;
use spritecast_protocol::{Background, DisplayList, Item, Pixel, WorldRect};
use spritecast_values::rounding::{snap, snapped};

pub(crate) use self::culling::DisplayIndex;
use self::{
    culling::{Area, Culler},
    multi_view::ViewContents,
};
use crate::{
    model::{self, View},
    store::{Flags, Slot, Store},
};

/// Up to this many views, a scan for each is cheaper than one pass for all.
const MAX_SEPARATE_VIEWS: usize = 24;

/// For each entry of the bitmap table, its index among the images of the list that is being built, and the offset of
/// that image within the object's `rect`.
type ImageIndexes = [Option<(u32, [i32; 2])>];

/// One display list for each view.
pub(crate) fn lists(store: &mut Store, index: &mut DisplayIndex, simd: Level, views: &[View]) -> Vec<DisplayList> {
    let capacity = index.expected_view_len;
    let culler = Culler::new(store, index, simd);
    let store = culler.store;
    let rects: Vec<_> = views.iter().map(|view| view_rect(store, view)).collect();
    let mut image_indexes = vec![None; store.objects().bitmaps().capacity()];
    let mut list = |view, contents| display_list(store, view, items(&culler, view, contents), &mut image_indexes);
    if views.len() <= MAX_SEPARATE_VIEWS {
        return rects.into_iter().map(|view| list(view, None)).collect();
    }
    let areas: Vec<_> = rects.iter().map(|&view| Area::new(store, view, [0, 0]).world).collect();
    let contents = multi_view::find_contents(store.columns(), &culler.awake.all, &areas, capacity);
    let mean = contents.iter().map(|contents| contents.slots.len()).sum::<usize>() / views.len();
    let lists = rects.into_iter().zip(contents).map(|(view, contents)| list(view, Some(contents))).collect();
    index.expected_view_len = mean + mean / 4;
    lists
}

/// The frontmost object with a visible pixel at a point of the world, for a view whose top-left corner is `origin`.
pub(crate) fn object_at(
    store: &mut Store,
    index: &mut DisplayIndex,
    simd: Level,
    [x, y]: [f64; 2],
    origin: [f64; 2],
) -> Option<Slot> {
    let culler = Culler::new(store, index, simd);
    let (store, columns) = (culler.store, culler.store.columns());
    let area = Area::new(store, WorldRect::new(snap(x), snap(y), 1, 1), origin.map(snap));
    stacking::sort_back_to_front(store, culler.visible_in(area, None)).into_iter().rev().find(|&slot| {
        let local = area.for_flags(columns.flags(slot)).seen_from(columns.rect(slot));
        let bitmap = store.objects().record(slot).bitmap.as_ref();
        let image = stacking::appearance(store.objects(), slot, area).and_then(|_| bitmap?.image());
        image.is_some_and(|image| image.pixmap().row(local.y() as u32)[local.x() as usize].alpha() > 0)
    })
}

/// The part of the world that a view shows now.
fn view_rect(store: &Store, View { rect, follow }: &View) -> WorldRect {
    let columns = store.columns();
    let followed = follow.as_ref().and_then(|id| store.objects().find(id));
    let Some(slot) = followed.filter(|&slot| !columns.flags(slot).contains(Flags::FIXED)) else { return *rect };
    let (bitmap, world_size) = (store.objects().record(slot).bitmap.as_ref(), store.settings().size());
    let [x, y] = [(0, rect.width()), (1, rect.height())].map(|(axis, side)| {
        // The middle of the unrotated box, so that the view does not shake while the object spins.
        let inset =
            bitmap.map_or(0.0, |bitmap| bitmap.upright_origin[axis] + f64::from(bitmap.upright_size[axis]) / 2.0);
        let middle = columns.origin(slot)[axis] + snapped(columns.position(slot)[axis]) + snapped(inset);
        (middle - f64::from(side / 2)).clamp(0.0, world_size[axis].saturating_sub(side).into()) as i32
    });
    WorldRect::new(x, y, rect.width(), rect.height())
}

/// The items of a view, from back to front. `awake` holds its awake objects, if a pass for many views has found them.
fn items(culler: &Culler<'_>, view: WorldRect, awake: Option<ViewContents>) -> Vec<Item> {
    let store = culler.store;
    let area = Area::new(store, view, [view.x(), view.y()]);
    let (awake_slots, awake_items) = match awake {
        Some(ViewContents { slots, items, has_layered }) => (Some(slots), (!has_layered).then_some(items)),
        None => (None, None),
    };
    let slots = culler.visible_in(area, awake_slots);
    // Unless sleeping or fixed objects have been added, those items are the whole list.
    if let Some(items) = awake_items.filter(|items| items.len() == slots.len()) {
        return items;
    }
    let mut items = Vec::with_capacity(slots.len());
    for slot in stacking::sort_back_to_front(store, slots) {
        if let Some((opacity, clip)) = stacking::appearance(store.objects(), slot, area) {
            items.push(item::item(store.columns(), slot, opacity, clip));
        }
    }
    items
}

/// Completes a list: collects the images that the items show, and drops the items that have no visible pixel.
/// `image_indexes` is scratch space, which is all `None` before and after.
fn display_list(store: &Store, view: WorldRect, mut items: Vec<Item>, image_indexes: &mut ImageIndexes) -> DisplayList {
    let (bitmaps, mut images, mut used) = (store.objects().bitmaps(), Vec::new(), Vec::new());
    items.retain_mut(|item| {
        let known = &mut image_indexes[item.image as usize];
        if known.is_none()
            && let Some((image, inset)) = bitmaps.get(item.image).and_then(|entry| entry.bitmap.display_image())
        {
            *known = Some((images.len() as u32, inset));
            images.push(image.clone());
            used.push(item.image);
        }
        let Some((image, [right, down])) = *known else { return false };
        (item.image, item.position) = (image, [item.position[0] + right, item.position[1] + down]);
        true
    });
    for bitmap in used {
        image_indexes[bitmap as usize] = None;
    }
    let world_size = store.settings().size();
    DisplayList { tick: store.tick(), view, world_size, background: background(store), images, items }
}

fn background(store: &Store) -> Background {
    match &store.settings().background {
        model::Background::Color(color) => Background::Color(color.pixel()),
        model::Background::Tiled { sprite } => match store.assets().sprite(sprite) {
            Ok(sprite) => {
                let seconds = store.time().seconds(store.tick() as i64);
                Background::Tiled(sprite.image(sprite.frame_at(seconds)).clone())
            }
            Err(_) => Background::Color(Pixel::TRANSPARENT),
        },
    }
}
