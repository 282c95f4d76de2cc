//! Lists what a view of the world shows, from back to front, for the rasteriser and the codecs. It also finds the
//! object under a pointer. Nothing is drawn here.

mod builder;
mod composition;
mod culling;
mod hud_cache;
mod item;
mod listing;
mod multi_view;
mod picking;
mod private;
mod stacking;
mod table;

use std::sync::Arc;

use fearless_simd::Level;
use spritecast_protocol::{
    ViewList, WorldRect,
    display::{Figure, NO_INDEX, OwnItems},
};
use spritecast_values::{CollectByInsertion, Name, rounding::snapped};

pub(crate) use self::picking::ViewPoint;
use self::{
    culling::{Area, Culler, CullingIndex},
    hud_cache::HudCache,
    listing::{Listing, SharedList},
    multi_view::Contents,
    private::Splicer,
    table::{Table, TableView},
};
use crate::{
    model::{Layers, View, ViewerLayer, clamp_coordinate},
    store::{Flags, Slot, Store},
};

/// Up to this many views, a scan for each is cheaper than one pass for all.
const MAX_SEPARATE_VIEWS: usize = 24;

/// What the display keeps from one list to the next. All of it can be computed again.
#[derive(Default)]
pub(crate) struct DisplayIndex {
    culling: CullingIndex,
    huds: HudCache,
    /// It is kept only to reuse its allocations.
    contents: Contents,
}

impl DisplayIndex {
    pub fn memory(&self) -> usize {
        let Self { culling, huds, contents } = self;
        culling.memory() + huds.memory() + contents.memory()
    }

    /// Frees what is kept only to spare work.
    pub fn shrink(&mut self) {
        (self.huds, self.contents) = Default::default();
    }
}

/// For each view, its display list and the layers of the viewers who share it.
pub(crate) fn lists(
    store: &mut Store,
    DisplayIndex { culling, huds, contents }: &mut DisplayIndex,
    simd: Level,
    views: &[&View],
) -> Vec<(ViewList, Arc<Layers>)> {
    let changed = store.take_changed_huds();
    let culler = &Culler::new(store, culling, simd);
    let store = culler.store;
    huds.drop_stale(culler, &changed);
    let place = |view: &&View| {
        let followed = followed(store, view);
        let rect = view_rect(store, view, followed);
        let area = Area::of_view(store, rect, view.scale, store.objects().may_have_subpixel());
        Placement { rect, area, followed }
    };
    let placed: Vec<_> = views.iter().map(place).collect();
    let figure_indexes = vec![NO_INDEX; store.objects().bitmaps().capacity()];
    let mut lister = Lister { culler, huds, figure_indexes, bare: None, no_layers: Arc::default() };
    if views.len() <= MAX_SEPARATE_VIEWS {
        return views.iter().zip(placed).map(|(view, placed)| lister.view(view, placed)).collect();
    }
    let areas: Vec<_> = placed.iter().map(|placed| placed.area.world).collect();
    contents.find(store.columns(), &culler.awake.all, &areas, simd);
    let mut table = Table::new(culler, contents, &areas, placed[0].area, &mut lister.figure_indexes);
    let parts = std::mem::take(&mut table.views);
    views
        .iter()
        .zip(placed)
        .zip(parts)
        .map(|((view, placed), part)| lister.table_view(view, placed, &table, part))
        .collect()
}

/// The frontmost object with a visible pixel at a point, among the public ones and those that `viewer` is shown.
pub(crate) fn object_at(
    store: &mut Store,
    index: &mut DisplayIndex,
    simd: Level,
    point: ViewPoint,
    viewer: Option<&Name>,
) -> Option<Slot> {
    picking::object_at(&Culler::new(store, &mut index.culling, simd), point, viewer, false)
}

/// As [`object_at`], but a text counts between its letters too.
pub(crate) fn object_or_text_at(
    store: &mut Store,
    index: &mut DisplayIndex,
    simd: Level,
    point: ViewPoint,
    viewer: Option<&Name>,
) -> Option<Slot> {
    picking::object_at(&Culler::new(store, &mut index.culling, simd), point, viewer, true)
}

/// The object that a view names to follow, whoever may see it.
fn followed(store: &Store, view: &View) -> Option<Slot> {
    let slot = view.follow.as_ref().and_then(|id| store.objects().find(id));
    slot.filter(|&slot| !store.columns().flags(slot).contains(Flags::FIXED))
}

/// The part of the world that a view shows now.
fn view_rect(store: &Store, view: &View, followed: Option<Slot>) -> WorldRect {
    let (objects, rect) = (store.objects(), view.rect);
    let Some(slot) = followed.filter(|&slot| store.is_shown_to(slot, view.audience.viewer())) else {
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

/// Where a view is now.
struct Placement {
    rect: WorldRect,
    area: Area,
    followed: Option<Slot>,
}

/// Makes the lists of one moment.
struct Lister<'a> {
    culler: &'a Culler<'a>,
    huds: &'a mut HudCache,
    figure_indexes: Vec<u32>,
    /// What all views that have nothing of their own but the background share, if that is the same in all.
    bare: Option<(Listing, Arc<OwnItems>)>,
    no_layers: Arc<Layers>,
}

impl Lister<'_> {
    /// The list and the layers of one view.
    fn view(&mut self, view: &View, Placement { rect, area, followed }: Placement) -> (ViewList, Arc<Layers>) {
        let (areas, store) = (self.areas(view, rect, area), self.culler.store);
        let slots = self.with_private(view, areas, self.culler.visible_in(area));
        let own =
            Listing::new(store, builder::with_background(store, rect, area), areas, slots, &mut self.figure_indexes);
        let layers = self.layers(view, followed, areas, SharedList { store, own: &own, entries: &[], table: &[] });
        (own.list.into(), layers)
    }

    /// The same for a view that selects from a table.
    fn table_view(
        &mut self,
        view: &View,
        Placement { rect, area, followed }: Placement,
        table: &Table,
        part: TableView,
    ) -> (ViewList, Arc<Layers>) {
        let (areas, store, TableView { entries, mut others }) = (self.areas(view, rect, area), self.culler.store, part);
        self.culler.add_unindexed_in(area, &mut others);
        let slots = self.with_private(view, areas, others);
        let selected = &table.items.entries[entries.clone()];
        let is_bare = slots.is_empty();
        let (own, items) = self.bare.take_if(|_| is_bare).unwrap_or_else(|| {
            let list = builder::with_background(store, rect, area);
            let own = Listing::new(store, list, areas, slots, &mut self.figure_indexes);
            let items = table::own_items(table.shared_list(store, &own, selected));
            (own, Arc::new(items))
        });
        let layers = self.layers(view, followed, areas, table.shared_list(store, &own, selected));
        let list = ViewList::selected(rect, Arc::clone(&items), Arc::clone(&table.items), entries);
        if is_bare && own.list.figures.iter().all(|figure| matches!(figure, Figure::Image(_))) {
            self.bare = Some((own, items));
        }
        (list, layers)
    }

    /// The areas of a view's public objects and of its private ones.
    fn areas(&self, view: &View, rect: WorldRect, public: Area) -> [Area; 2] {
        [public, Area::of_view(self.culler.store, rect, view.scale, true)]
    }

    /// These objects, and the private ones if the list is for one viewer, in spawn order.
    fn with_private(&self, view: &View, areas: [Area; 2], mut slots: Vec<Slot>) -> Vec<Slot> {
        slots.extend(view.audience.viewer().into_iter().flat_map(|viewer| self.culler.private_in(areas[1], viewer)));
        slots.sort();
        slots
    }

    /// The layers of the viewers who share a list.
    fn layers(&mut self, view: &View, followed: Option<Slot>, areas: [Area; 2], shared: SharedList<'_>) -> Arc<Layers> {
        let (store, members) = (self.culler.store, view.audience.members());
        if members.is_empty() {
            return Arc::clone(&self.no_layers);
        }
        let followed_private = followed.filter(|&slot| store.objects().is_private(slot));
        let mut splicer = Splicer::new(shared);
        let mut layer_of = |viewer: &Name| match followed_private {
            Some(slot) if store.is_shown_to(slot, Some(viewer)) => {
                Some(hud_cache::only(viewer, ViewerLayer::NeedsOwnList))
            }
            _ => self.huds.layer(self.culler, viewer, areas, &mut splicer, &mut self.figure_indexes),
        };
        let layers = match members {
            [viewer] => layer_of(viewer),
            _ => Some(Arc::new(
                members.iter().filter_map(layer_of).flat_map(Arc::unwrap_or_clone).collect_by_insertion(),
            )),
        };
        layers.unwrap_or_else(|| Arc::clone(&self.no_layers))
    }
}
