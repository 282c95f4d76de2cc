//! Adds objects to a display list, from back to front: their figures, their poses, and the tiles of large images.

use std::sync::Arc;

use foldhash::HashMap;
use spritecast_graphics::{Bitmap, FrameImage, LookFigure, Pyramid, TileQuery};
use spritecast_protocol::{
    DisplayList, Pixel, ViewRect, WorldRect,
    display::{Figure, Item, NO_INDEX, Pose, SUBPIXEL_UNITS},
};
use spritecast_values::rounding::snapped;

use super::culling::Area;
use crate::{
    model::{Background, Record},
    store::{Flags, Slot, Store},
};

/// For each entry of the bitmap table that has the default pose, its figure's index in the list that is being built.
/// It is all [`NO_INDEX`] between lists.
pub(super) type FigureIndexes = [u32];

pub(super) struct ListBuilder<'a> {
    pub store: &'a Store,
    pub area: Area,
    pub list: DisplayList,
    by_entry: &'a mut FigureIndexes,
    used_entries: Vec<u32>,
    by_id: HashMap<u128, u32>,
}

/// A list of a view that has only the world's background.
pub(super) fn with_background(store: &Store, view: WorldRect, area: Area) -> DisplayList {
    let mut list = DisplayList::new(store.tick(), view, store.settings().size(), Pixel::TRANSPARENT);
    match &store.settings().background {
        Background::Color(color) => list.background = color.pixel(),
        Background::Tiled { sprite } => {
            if let Ok(sprite) = store.assets().sprite(sprite) {
                let frame = sprite.image(sprite.frame_at(store.time().seconds(store.tick() as i64)));
                list.set_background(background_figure(frame, area));
            }
        }
    }
    list
}

impl<'a> ListBuilder<'a> {
    /// Goes on with a list, and makes room for so many more items.
    pub fn new(
        store: &'a Store,
        mut list: DisplayList,
        area: Area,
        capacity: usize,
        by_entry: &'a mut FigureIndexes,
    ) -> Self {
        list.items.reserve_exact(capacity);
        Self { store, area, list, by_entry, used_entries: Vec::new(), by_id: HashMap::default() }
    }

    /// Gives a dock to the items from the index `first` on that are placed in the picture.
    pub fn dock(&mut self, first: usize, dock: [u32; 2]) {
        for index in first..self.list.items.len() {
            let item = self.list.items[index];
            if item.fixed && dock != [0; 2] {
                self.list.items[index].pose = self.list.add_pose(Pose { dock, ..*self.list.pose(&item) });
            }
        }
    }

    pub fn finish(self) -> DisplayList {
        for entry in self.used_entries {
            self.by_entry[entry as usize] = NO_INDEX;
        }
        self.list
    }

    /// Adds an object without [`Flags::COMPOSED`], whose item comes from [`super::item::item`].
    #[inline(always)]
    pub fn push(&mut self, slot: Slot, item: Item) {
        match self.by_entry[item.figure as usize] {
            NO_INDEX => self.push_new(slot, item),
            figure => self.list.items.push(Item { figure, ..item }),
        }
    }

    #[inline(never)]
    fn push_new(&mut self, slot: Slot, mut item: Item) {
        let Some(bitmap) = self.store.objects().bitmaps().get(item.figure).map(|entry| &entry.bitmap) else { return };
        let figure = self.add_figure(slot, bitmap, bitmap.figure());
        if bitmap.has_default_pose() {
            self.by_entry[item.figure as usize] = figure;
            self.used_entries.push(item.figure);
        } else {
            let placement = bitmap.placement(&self.store.objects().record(slot).pose, false);
            let units = if placement.pose.subpixel { f64::from(SUBPIXEL_UNITS) } else { 1.0 };
            let corner =
                |axis: usize| f64::from(item.position[axis]) - f64::from(bitmap.offset[axis]) + placement.offset[axis];
            item.position = [0, 1].map(|axis| snapped(corner(axis) * units) as i32);
            item.motion = if placement.pose.subpixel { Default::default() } else { item.motion };
            item.pose = self.list.add_pose(placement.pose);
            // A rectangle that changes in every tick would have to be sent in every tick.
            if bitmap.may_overhang() && growth(self.store.objects().record(slot)).is_none() {
                let rect = self.store.columns().rect(slot);
                item.clip = Some(item.clip.map_or(rect, |clip| clip.intersection(rect)));
            }
        }
        self.list.items.push(Item { figure, ..item });
    }

    /// The index of an object's figure, which is added if it is new.
    pub fn add_figure(&mut self, slot: Slot, bitmap: &Bitmap, figure: LookFigure<'_>) -> u32 {
        let figure = match figure {
            LookFigure::Whole(figure) => figure,
            LookFigure::Tiled(pyramid) => self.visible_tiles(slot, bitmap, pyramid),
            LookFigure::Map(map) => {
                let (visible, [x, y]) = self.visible_part(slot, bitmap, map.size());
                Figure::Grid(Arc::new(map.grid(visible, x.min(y))))
            }
        };
        *self.by_id.entry(figure.id()).or_insert_with(|| self.list.add_figure(figure))
    }

    /// The pixels of an object's large image or map of `size` that the view can show, and their greatest scales in it.
    fn visible_part(&self, slot: Slot, bitmap: &Bitmap, size: [u32; 2]) -> (ViewRect, [f64; 2]) {
        let (objects, flags) = (self.store.objects(), self.store.columns().flags(slot));
        let (record, position) = (objects.record(slot), objects.drawn_position(slot));
        let to_screen = bitmap.frame_transform(&record.pose).translated(position).then(objects.parent_transform(slot));
        let whole = ViewRect::new(0, 0, size[0], size[1]);
        let (zoom, visible) = match to_screen.inverse() {
            Some(to_image) if !flags.contains(Flags::KEEPS_SIZE) => (
                self.area.zooms_for(flags)[1],
                to_image.touched(self.area.for_flags(flags).inflated(objects.shadow_reach(slot))).intersection(whole),
            ),
            _ => (1.0, whole),
        };
        (visible, to_screen.scales().map(|scale| scale * zoom))
    }

    /// The tiles of an object's large image that the view needs.
    fn visible_tiles(&self, slot: Slot, bitmap: &Bitmap, pyramid: &Pyramid) -> Figure {
        let (visible, scales) = self.visible_part(slot, bitmap, pyramid.size());
        let anticipated_scales =
            growth(self.store.objects().record(slot)).map(|growth| scales.map(|scale| scale * growth));
        Figure::Mosaic(Arc::new(pyramid.mosaic(&TileQuery { scales, anticipated_scales, areas: &[visible] })))
    }
}

/// If an object is turning or changing its scale: how many times larger than now it is during that, at most.
fn growth(record: &Record) -> Option<f64> {
    let steps = record.remaining_tween_steps();
    let is_changing =
        record.extra.spin.0 != 0.0 || steps.iter().any(|step| step.to.angle.is_some() || step.to.scale.is_some());
    let larger = |[x, y]: [f64; 2]| x.abs().max(y.abs());
    let [.., from_x, from_y, _] = record.extra.tween_progress.from;
    let largest = record.largest_tween_scale().map_or(0.0, |scale| larger(scale.0).max(larger([from_x.0, from_y.0])));
    is_changing.then(|| (largest / larger(record.pose.scale.0)).max(1.0))
}

/// The figure of a background that repeats from the world's 0,0.
fn background_figure(frame: &FrameImage, area: Area) -> Figure {
    let pyramid = match frame {
        FrameImage::Plain(image) => return Figure::Image(image.clone()),
        FrameImage::Tiled(pyramid) => pyramid,
    };
    let ([width, height], visible) = (pyramid.size().map(|side| side as i32), area.world);
    let first = ViewRect::new(visible.x() % width, visible.y() % height, visible.width(), visible.height());
    let whole = ViewRect::from_edges(0, 0, width, height);
    let areas =
        [[0, 0], [-width, 0], [0, -height], [-width, -height]].map(|[x, y]| first.offset(x, y).intersection(whole));
    let query = TileQuery { scales: [area.zooms[1]; 2], anticipated_scales: None, areas: &areas };
    Figure::Mosaic(Arc::new(pyramid.mosaic(&query)))
}
