//! The encoder of the `pixels` codec. It draws each frame, and writes what a viewer needs to arrive at the same
//! picture.

use std::sync::Arc;

use super::plan::{Plan, Shape};
use super::planner::{PreviousFrame, plan_frame};
use super::seen_images::SeenImages;
use super::source_history::SourceHistory;
use super::stencil::StencilCache;
use crate::blit_list::{Background, BlitList};
use crate::compositor::{self, Painter};
use crate::damage::Damage;
use crate::geometry::ViewRect;
use crate::matching::match_items;
use crate::pixmap::{Pixmap, SizeError};
use crate::slots::{SlotCache, SlotRequest};
use crate::wire::packed;
use crate::wire::spans::Spans;
use crate::wire::writer::Writer;

#[derive(Default)]
pub(crate) struct PixelsEncoder {
    current: Option<CurrentFrame>,
    stencils: StencilCache,
    seen_images: SeenImages,
    source_history: SourceHistory,
    /// The body of the current frame, for viewers that have the previous one.
    delta: Vec<u8>,
    /// For each tile, the number of the last frame in which it was dirty.
    last_dirty: Vec<u64>,
    frames: u64,
}

struct CurrentFrame {
    list: Arc<BlitList>,
    picture: Pixmap,
    /// The slot of the background, if it is an image.
    background_slot: u32,
}

impl PixelsEncoder {
    pub(crate) fn memory(&self) -> usize {
        let picture = self.current.as_ref().map_or(0, |current| current.picture.bytes().len());
        picture
            + self.stencils.memory()
            + self.seen_images.memory()
            + self.source_history.memory()
            + self.delta.len()
            + size_of_val(self.last_dirty.as_slice())
    }

    /// Advances to `list`, and returns whether that made a new frame. The view must have a valid size.
    pub(crate) fn encode(&mut self, list: &Arc<BlitList>, cache: &mut SlotCache) -> Result<bool, SizeError> {
        let Some(current) = &mut self.current else {
            let background_slot = assign_slots(cache, None, list, &mut Plan::default());
            self.current =
                Some(CurrentFrame { list: list.clone(), picture: compositor::render(list)?, background_slot });
            self.count_frame(&Damage::all(list.view.width(), list.view.height()));
            return Ok(true);
        };
        let old = std::mem::replace(&mut current.list, list.clone());
        let old_indices = match_items(&old.items, &list.items);
        let damage = Damage::between(&old, list, &old_indices);
        if damage.is_empty() {
            return Ok(false);
        }
        let previous = PreviousFrame { list: &old, picture: &current.picture, old_indices: &old_indices };
        let mut plan = plan_frame(previous, list, &damage, &mut self.stencils, &mut self.seen_images);
        current.background_slot = assign_slots(cache, Some(&old), list, &mut plan);
        self.source_history.record(&plan);
        current.picture.resize_to(list.view)?;
        compositor::redraw(list, &damage, &mut current.picture);
        self.delta = current.write(&damage, plan);
        self.count_frame(&damage);
        Ok(true)
    }

    /// Counts a new frame, and records which tiles it changed.
    fn count_frame(&mut self, damage: &Damage) {
        self.frames += 1;
        self.last_dirty.resize(damage.tiles().len(), 0);
        damage.runs().for_each(|run| self.last_dirty[run].fill(self.frames));
    }

    /// The body of the current frame for a viewer that is `behind` frames behind. Returns `None` if that would be
    /// little smaller than the keyframe, which all such viewers can share.
    pub(crate) fn delta_body(&self, behind: u64) -> Option<Vec<u8>> {
        if behind == 1 {
            return Some(self.delta.clone());
        }
        let current = self.current.as_ref()?;
        let mut damage = Damage::none(current.picture.width(), current.picture.height());
        let since = self.frames - behind;
        damage.tiles_mut().iter_mut().zip(&self.last_dirty).for_each(|(tile, &last_dirty)| *tile = last_dirty > since);
        let (plan, uncopied_area) =
            self.source_history.plan(behind, &current.list, &damage).unwrap_or((Plan::default(), u64::MAX));
        let is_small = uncopied_area <= current.list.view.area() / 8 || 2 * damage.count() <= damage.tiles().len();
        is_small.then(|| current.write(&damage, plan))
    }

    /// The body of the current frame for a viewer that has no previous picture.
    pub(crate) fn keyframe_body(&self) -> Vec<u8> {
        let Some(current) = &self.current else { return Vec::new() };
        current.write(&Damage::all(current.picture.width(), current.picture.height()), Plan::default())
    }

    pub(crate) fn checksum(&self) -> u32 {
        self.current.as_ref().map_or(0, |current| current.picture.checksum())
    }
}

/// Assigns slots to the plan's stencils and stored images. Returns the background's slot, or 0 if it needs none.
fn assign_slots(cache: &mut SlotCache, old: Option<&BlitList>, list: &BlitList, plan: &mut Plan) -> u32 {
    let predecessor = old.and_then(|old| old.background.image());
    let background = list.background.image().map(|image| SlotRequest::image(image, predecessor));
    let for_shapes = plan.shapes.iter().filter_map(|shape| {
        shape.slot_image.as_ref().map(|image| SlotRequest::image(image, shape.predecessor.as_ref()))
    });
    let mut slots = cache.assign_slots(&background.into_iter().chain(for_shapes).collect::<Vec<_>>()).into_iter();
    let background_slot = list.background.image().and_then(|_| slots.next());
    for shape in plan.shapes.iter_mut().filter(|shape| shape.slot_image.is_some()) {
        shape.slot = slots.next();
    }
    background_slot.unwrap_or(0)
}

impl CurrentFrame {
    /// Writes a frame's body.
    fn write(&self, damage: &Damage, mut plan: Plan) -> Vec<u8> {
        let mut out = Vec::new();
        out.rect(self.list.view);
        for side in self.list.world_size {
            out.uint(side);
        }
        match self.list.background {
            Background::Color(color) => out.extend([0].into_iter().chain(color.0)),
            Background::Tiled(_) => {
                out.push(1);
                out.uint(self.background_slot);
            }
        }
        let mut tiles = Spans::default();
        damage.runs().for_each(|run| tiles.push(run.start as u32..run.end as u32));
        tiles.write_runs(&mut out);
        write_copies(&plan, &mut out);
        let residual = match plan.inexact.take() {
            Some(inexact) if inexact.is_empty() => Spans::default(),
            inexact => self.find_residual(inexact.as_ref().unwrap_or(damage), plan),
        };
        residual.write(&self.picture, &mut out);
        packed::pack(&out)
    }

    /// Draws what a viewer will have after the copies, and returns the pixels of `damage` in which that differs from
    /// the picture.
    fn find_residual(&self, damage: &Damage, plan: Plan) -> Spans {
        let prediction = BlitList {
            background: self.list.background.clone(),
            images: plan.shapes.into_iter().map(|shape| shape.image).collect(),
            items: plan.copies,
            ..*self.list
        };
        let width = self.picture.width();
        let mut residual = Spans::default();
        let mut pieces: Vec<ViewRect> = Vec::new();
        Painter::new(&prediction, damage).for_each_band(|band, rows| {
            let rows: &[u32] = bytemuck::cast_slice(rows);
            pieces.clear();
            pieces.extend(damage.pieces(band));
            for tile_row in pieces.chunk_by(|a, b| a.y() == b.y()) {
                for y in tile_row[0].y()..tile_row[0].bottom() {
                    let (actual, predicted) =
                        (self.picture.row_words(y as u32), &rows[(y - band.y()) as usize * width as usize..]);
                    for piece in tile_row {
                        let columns = piece.x() as usize..piece.right() as usize;
                        let start = y as u32 * width + piece.x() as u32;
                        residual.push_differences(start, &predicted[columns.clone()], &actual[columns]);
                    }
                }
            }
        });
        residual
    }
}

/// Writes the shapes that are extracted from the previous picture, and then the copies. A copy refers to a stored image
/// by its slot plus the number of extracted shapes.
fn write_copies(plan: &Plan, out: &mut Vec<u8>) {
    let count = plan.shapes.iter().filter(|shape| shape.source.is_some()).count() as u32;
    out.uint(count);
    let (mut numbers, mut extracted) = (Vec::with_capacity(plan.shapes.len()), 0);
    for &Shape { slot, crop, source, .. } in &plan.shapes {
        let Some(source) = source else {
            numbers.push(count + slot.unwrap_or(0));
            continue;
        };
        numbers.push(extracted);
        extracted += 1;
        out.uint(slot.map_or(0, |slot| slot + 1));
        for value in [crop.x() as u32, crop.y() as u32, crop.width(), crop.height()] {
            out.uint(value);
        }
        out.int(source[0]);
        out.int(source[1]);
    }
    out.uint(plan.copies.len() as u64);
    for copy in &plan.copies {
        let number = numbers[copy.image as usize];
        out.uint(number);
        out.int(copy.position[0]);
        out.int(copy.position[1]);
        if number >= count {
            out.push(copy.opacity);
        }
    }
}
