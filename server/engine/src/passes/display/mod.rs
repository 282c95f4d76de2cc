//! Lists what a view of the world shows, from back to front, for the rasteriser and the codecs. It also finds the
//! object under a pointer. Nothing is drawn here.

mod builder;
mod composition;
mod culling;
mod item;
mod multi_view;
mod picking;
mod private;
mod stacking;

use std::sync::Arc;

use fearless_simd::Level;
use spritecast_protocol::{DisplayList, PrivateLayer, WorldRect, display::NO_INDEX};
use spritecast_values::{Name, rounding::snapped};

use self::{
    builder::{FigureIndexes, ListBuilder},
    composition::Composer,
    culling::{Area, Culler},
    multi_view::{Contents, ViewContents},
    private::{Listing, SharedList, Splicer},
};
pub(crate) use self::{culling::DisplayIndex, picking::ViewPoint};
use crate::{
    model::{Layers, View, ViewList, ViewerLayer, clamp_coordinate},
    store::{Flags, Slot, Store},
};

/// Up to this many views, a scan for each is cheaper than one pass for all.
const MAX_SEPARATE_VIEWS: usize = 24;

/// For each view, its display list and the layers of the viewers who share it.
pub(crate) fn lists(
    store: &mut Store,
    index: &mut DisplayIndex,
    simd: Level,
    views: &[View],
) -> Vec<(ViewList, Layers)> {
    let capacity = index.expected_view_len;
    let culler = Culler::new(store, index, simd);
    let store = culler.store;
    let place = |view: &View| {
        let rect = view_rect(store, view);
        (rect, Area::of_view(store, rect, view.scale, store.objects().may_have_subpixel()))
    };
    let placed: Vec<_> = views.iter().map(place).collect();
    let mut contents = Contents::default();
    if views.len() > MAX_SEPARATE_VIEWS {
        let areas: Vec<_> = placed.iter().map(|(_, area)| area.world).collect();
        contents = multi_view::find_contents(store.objects(), &culler.awake.all, &areas, capacity);
    }
    let mean = contents.views.iter().map(|view| view.entries.len()).sum::<usize>() / views.len().max(1);
    let figure_indexes = vec![NO_INDEX; store.objects().bitmaps().capacity()];
    let mut lister = Lister { culler: &culler, table: &contents.slots, table_items: None, figure_indexes };
    let mut awake = contents.views.into_iter();
    let lists =
        views.iter().zip(placed).map(|(view, (rect, area))| lister.view(view, rect, area, awake.next())).collect();
    if mean > 0 {
        index.expected_view_len = mean + mean / 4;
    }
    lists
}

/// The frontmost object with a visible pixel at a point, among the public ones and those that `viewer` is shown.
pub(crate) fn object_at(
    store: &mut Store,
    index: &mut DisplayIndex,
    simd: Level,
    point: ViewPoint,
    viewer: Option<&Name>,
) -> Option<Slot> {
    picking::object_at(&Culler::new(store, index, simd), point, viewer, false)
}

/// As [`object_at`], but a text counts between its letters too.
pub(crate) fn object_or_text_at(
    store: &mut Store,
    index: &mut DisplayIndex,
    simd: Level,
    point: ViewPoint,
    viewer: Option<&Name>,
) -> Option<Slot> {
    picking::object_at(&Culler::new(store, index, simd), point, viewer, true)
}

/// The object that a view names to follow, whoever may see it.
fn followed(store: &Store, view: &View) -> Option<Slot> {
    let slot = view.follow.as_ref().and_then(|id| store.objects().find(id));
    slot.filter(|&slot| !store.columns().flags(slot).contains(Flags::FIXED))
}

/// The part of the world that a view shows now.
fn view_rect(store: &Store, view: &View) -> WorldRect {
    let (objects, rect) = (store.objects(), view.rect);
    let Some(slot) = followed(store, view).filter(|&slot| store.is_shown_to(slot, view.audience.viewer())) else {
        return rect;
    };
    let (bitmap, world_size) = (objects.record(slot).bitmap.as_ref(), store.settings().size());
    // The middle of the unrotated box, so that the view does not shake while the object spins.
    let inset = |axis: usize| {
        bitmap.map_or(0.0, |bitmap| bitmap.upright_origin[axis] + f64::from(bitmap.upright_size[axis]) / 2.0)
    };
    let position = objects.drawn_position(slot);
    let middle = objects.parent_transform(slot).map([0, 1].map(|axis| position[axis] + snapped(inset(axis))));
    let [x, y] = [(0, rect.width()), (1, rect.height())].map(|(axis, side)| {
        let edge = snapped(middle[axis]) - f64::from(side / 2);
        let inside = edge.clamp(0.0, world_size[axis].saturating_sub(side).into());
        (if view.is_unclamped { clamp_coordinate(edge) } else { inside }) as i32
    });
    WorldRect::new(x, y, rect.width(), rect.height())
}

/// Makes the lists of one moment.
struct Lister<'a> {
    culler: &'a Culler<'a>,
    /// The objects that a pass for many views has found in any, and their items once a view has needed them.
    table: &'a [Slot],
    table_items: Option<Arc<DisplayList>>,
    figure_indexes: Vec<u32>,
}

impl Lister<'_> {
    /// The list and the layers of one view. `awake` holds its awake objects, if a pass for many views has found them.
    fn view(&mut self, view: &View, rect: WorldRect, area: Area, awake: Option<ViewContents>) -> (ViewList, Layers) {
        let (culler, store, table) = (self.culler, self.culler.store, self.table);
        let areas = [area, Area::of_view(store, rect, view.scale, true)];
        let mut slots = culler.visible_in(area, awake.as_ref().map(|_| Vec::new()));
        if let Some(viewer) = view.audience.viewer() {
            slots.extend(culler.private_in(areas[1], viewer));
        }
        let list = builder::with_background(store, rect, area);
        match awake {
            // No sleeping, fixed or private object has been added, so those items are the whole list.
            Some(ViewContents { entries, are_plain: true }) if slots.is_empty() => {
                let first = list.items.len() as u32;
                let layers = self.layers(view, areas, SharedList::Plain { first, table, entries: &entries });
                (ViewList::selected(list, self.table_items(area), entries), layers)
            }
            _ => {
                let others = std::mem::take(&mut slots);
                slots.extend(awake.iter().flat_map(|awake| &awake.entries).map(|&entry| table[entry as usize]));
                slots.extend(others);
                slots.sort();
                let shared = listing(store, list, areas, slots, &mut self.figure_indexes);
                let layers = self.layers(view, areas, SharedList::Listed(&shared));
                (Arc::new(shared.list).into(), layers)
            }
        }
    }

    /// An item for each object of the table. Only those of plain objects are of use, and they do not depend on `area`.
    fn table_items(&mut self, area: Area) -> Arc<DisplayList> {
        let store = self.culler.store;
        let list_all = || {
            let list = PrivateLayer::empty_list(store.tick());
            let mut builder = ListBuilder::new(store, list, area, self.table.len(), &mut self.figure_indexes);
            for &slot in self.table {
                let item = item::item(store.columns(), slot, (u8::MAX, 0), None);
                match multi_view::is_plain(store.objects(), slot) {
                    true => builder.push(slot, item),
                    false => builder.list.items.push(item),
                }
            }
            Arc::new(builder.finish())
        };
        Arc::clone(self.table_items.get_or_insert_with(list_all))
    }

    /// The layers of the viewers who share a list. `areas` are those of the public objects and of the private ones.
    fn layers(&mut self, view: &View, areas: [Area; 2], shared: SharedList<'_>) -> Layers {
        let (culler, store) = (self.culler, self.culler.store);
        let (mut layers, mut splicer) = (Layers::new(), Splicer::new(shared));
        let followed_private = followed(store, view).filter(|&slot| store.objects().is_private(slot));
        for viewer in view.audience.members() {
            if followed_private.is_some_and(|slot| store.is_shown_to(slot, Some(viewer))) {
                layers.insert(viewer.clone(), ViewerLayer::NeedsOwnList);
                continue;
            }
            let slots = culler.private_in(areas[1], viewer);
            if slots.is_empty() {
                continue;
            }
            let list = PrivateLayer::empty_list(store.tick());
            let private = listing(store, list, areas, slots, &mut self.figure_indexes);
            let layer = splicer.layer(private, |a, b| stacking::order(store, a, b).is_lt());
            layers.extend(layer.map(|layer| (viewer.clone(), ViewerLayer::Items(layer))));
        }
        layers
    }
}

/// Adds objects that are in spawn order to a list. `areas` are those of the public objects and of the private ones.
fn listing(
    store: &Store,
    list: DisplayList,
    areas: [Area; 2],
    slots: Vec<Slot>,
    figure_indexes: &mut FigureIndexes,
) -> Listing {
    let (columns, slots) = (store.columns(), stacking::sort_back_to_front(store, slots));
    let mut builder = ListBuilder::new(store, list, areas[0], slots.len(), figure_indexes);
    let (mut composer, mut ends) = (Composer::default(), Vec::with_capacity(slots.len()));
    for &slot in &slots {
        let (flags, first) = (columns.flags(slot), builder.list.items.len());
        let is_special = flags.intersects(Flags::PRIVATE | Flags::DOCKED | Flags::PARALLAX);
        if is_special {
            builder.area = areas[usize::from(flags.contains(Flags::PRIVATE))].for_object(store.objects(), slot);
        }
        if flags.contains(Flags::COMPOSED) {
            composer.push(&mut builder, slot);
        } else if let Some((opacity, clip)) = stacking::appearance(store.objects(), slot, builder.area) {
            composer.close(&mut builder, 0);
            builder.push(slot, item::item(columns, slot, opacity, clip));
        }
        if is_special {
            builder.dock(first, culling::dock_of(store.objects(), slot));
            builder.area = areas[0];
        }
        ends.push(builder.list.items.len() as u32);
    }
    composer.close(&mut builder, 0);
    Listing { list: builder.finish(), slots, ends }
}
