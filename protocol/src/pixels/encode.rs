//! Draws each frame, and writes what the viewer needs to do the same.

use std::sync::Arc;

use super::acquaintance::Acquaintance;
use super::outline::Outlines;
use super::plan::{Past, Plan, Shape};
use super::sightings::Sightings;
use crate::align::align;
use crate::compositor::{self, Painter};
use crate::damage::Damage;
use crate::images::{Shelf, Wanted};
use crate::wire::packed;
use crate::wire::spans::Spans;
use crate::wire::writer::Writer;
use crate::{Background, DisplayList, Pixmap, SizeError, ViewRect};

#[derive(Default)]
pub(crate) struct PixelsEncoder {
    shown: Option<Shown>,
    outlines: Outlines,
    acquaintance: Acquaintance,
    sightings: Sightings,
    /// The body of the last frame, for viewers that have the one before.
    delta: Vec<u8>,
    /// For each tile, the last frame that made it dirty.
    changed: Vec<u64>,
    frames: u64,
}

struct Shown {
    list: Arc<DisplayList>,
    picture: Pixmap,
    /// The slot of the background, if it is an image.
    background_slot: u32,
}

impl PixelsEncoder {
    pub(crate) fn memory(&self) -> usize {
        let picture = self.shown.as_ref().map_or(0, |shown| shown.picture.bytes().len());
        picture
            + self.outlines.memory()
            + self.acquaintance.memory()
            + self.sightings.memory()
            + self.delta.len()
            + size_of_val(self.changed.as_slice())
    }

    /// Says whether the list makes a frame. Its view must have a valid size.
    pub(crate) fn encode(&mut self, list: &Arc<DisplayList>, shelf: &mut Shelf) -> Result<bool, SizeError> {
        let Some(shown) = &mut self.shown else {
            let background_slot = stock(shelf, None, list, &mut Plan::default());
            self.shown = Some(Shown { list: list.clone(), picture: compositor::render(list)?, background_slot });
            self.count_frame(&Damage::all(list.view.width(), list.view.height()));
            return Ok(true);
        };
        let old = std::mem::replace(&mut shown.list, list.clone());
        let origins = align(&old.items, &list.items);
        let damage = Damage::between(&old, list, &origins);
        if damage.is_empty() {
            return Ok(false);
        }
        let past = Past { list: &old, picture: &shown.picture, origins: &origins };
        let mut plan = Plan::new(past, list, &damage, &mut self.outlines, &mut self.acquaintance);
        shown.background_slot = stock(shelf, Some(&old), list, &mut plan);
        self.sightings.record(&plan);
        shown.picture.fit(list.view)?;
        compositor::redraw(list, &damage, &mut shown.picture);
        self.delta = shown.write(&damage, plan);
        self.count_frame(&damage);
        Ok(true)
    }

    fn count_frame(&mut self, damage: &Damage) {
        self.frames += 1;
        self.changed.resize(damage.tiles().len(), 0);
        for (changed, &is_dirty) in self.changed.iter_mut().zip(damage.tiles()) {
            *changed = if is_dirty { self.frames } else { *changed };
        }
    }

    /// The body of the frame for a viewer that is so many frames behind, unless that is little better than the fresh
    /// one, which all such viewers share.
    pub(crate) fn body_after(&self, behind: u64) -> Option<Vec<u8>> {
        if behind == 1 {
            return Some(self.delta.clone());
        }
        let shown = self.shown.as_ref()?;
        let mut damage = Damage::none(shown.picture.width(), shown.picture.height());
        let since = self.frames - behind;
        damage.tiles_mut().iter_mut().zip(&self.changed).for_each(|(tile, &changed)| *tile = changed > since);
        let (plan, left_out) = self.sightings.plan(behind, &shown.list, &damage).unwrap_or((Plan::default(), u64::MAX));
        let is_light = left_out <= shown.list.view.area() / 8 || 2 * damage.count() <= damage.tiles().len();
        is_light.then(|| shown.write(&damage, plan))
    }

    /// The body of the frame for a viewer that starts afresh.
    pub(crate) fn fresh_body(&self) -> Vec<u8> {
        let Some(shown) = &self.shown else { return Vec::new() };
        shown.write(&Damage::all(shown.picture.width(), shown.picture.height()), Plan::default())
    }

    pub(crate) fn checksum(&self) -> u32 {
        self.shown.as_ref().map_or(0, |shown| shown.picture.checksum())
    }
}

/// Gives each outline of the plan its slot, and returns that of the background.
fn stock(shelf: &mut Shelf, old: Option<&DisplayList>, list: &DisplayList, plan: &mut Plan) -> u32 {
    let predecessor = old.and_then(|old| old.background.image());
    let background = list.background.image().map(|image| Wanted { image, predecessor });
    let outlines = plan.shapes.iter().filter_map(|shape| {
        shape.outline.as_ref().map(|image| Wanted { image, predecessor: shape.predecessor.as_ref() })
    });
    let mut slots = shelf.stock(&background.into_iter().chain(outlines).collect::<Vec<_>>()).into_iter();
    let background_slot = list.background.image().and_then(|_| slots.next());
    plan.shapes.iter_mut().filter(|shape| shape.outline.is_some()).for_each(|shape| shape.slot = slots.next());
    background_slot.unwrap_or(0)
}

impl Shown {
    fn write(&self, damage: &Damage, plan: Plan) -> Vec<u8> {
        let mut out = Vec::new();
        out.rect(self.list.view);
        self.list.world_size.iter().for_each(|&side| out.uint(side));
        match self.list.background {
            Background::Color(color) => out.extend([0].into_iter().chain(color.0)),
            Background::Tiled(_) => {
                out.push(1);
                out.uint(self.background_slot);
            }
        }
        let mut tiles = Spans::default();
        damage.tiles().iter().zip(0..).filter(|tile| *tile.0).for_each(|(_, index)| tiles.push(index..index + 1));
        tiles.write_runs(&mut out);
        write_copies(&plan, &mut out);
        let wrong = if plan.is_exact { Spans::default() } else { self.find_wrong(damage, plan) };
        wrong.write(&self.picture, &mut out);
        packed::pack(&out)
    }

    /// Draws what the viewer will have after the copies, and compares.
    fn find_wrong(&self, damage: &Damage, plan: Plan) -> Spans {
        let guess = DisplayList {
            background: self.list.background.clone(),
            images: plan.shapes.into_iter().map(|shape| shape.lifted).collect(),
            items: plan.copies,
            ..*self.list
        };
        let width = self.picture.width();
        let mut wrong = Spans::default();
        let mut pieces: Vec<ViewRect> = Vec::new();
        Painter::new(&guess, damage).for_each_band(|band, rows| {
            let rows: &[u32] = bytemuck::cast_slice(rows);
            pieces.clear();
            pieces.extend(damage.pieces(band));
            for abreast in pieces.chunk_by(|a, b| a.y() == b.y()) {
                for y in abreast[0].y()..abreast[0].bottom() {
                    let (right, guessed) =
                        (self.picture.words_of_row(y as u32), &rows[(y - band.y()) as usize * width as usize..]);
                    for piece in abreast {
                        let columns = piece.x() as usize..piece.right() as usize;
                        let start = y as u32 * width + piece.x() as u32;
                        wrong.push_differences(start, &guessed[columns.clone()], &right[columns]);
                    }
                }
            }
        });
        wrong
    }
}

/// The shapes that are lifted, and then the copies. A kept image is named by its slot, counted on from those shapes.
fn write_copies(plan: &Plan, out: &mut Vec<u8>) {
    let count = plan.shapes.iter().filter(|shape| shape.source.is_some()).count() as u32;
    out.uint(count);
    let (mut numbers, mut lifted) = (Vec::with_capacity(plan.shapes.len()), 0);
    for &Shape { slot, crop, source, .. } in &plan.shapes {
        let Some(source) = source else {
            numbers.push(count + slot.unwrap_or(0));
            continue;
        };
        numbers.push(lifted);
        lifted += 1;
        out.uint(slot.map_or(0, |slot| slot + 1));
        [crop.x() as u32, crop.y() as u32, crop.width(), crop.height()].into_iter().for_each(|n| out.uint(n));
        source.into_iter().for_each(|axis| out.int(axis));
    }
    out.uint(plan.copies.len() as u64);
    for copy in &plan.copies {
        let number = numbers[copy.image as usize];
        out.uint(number);
        copy.position.into_iter().for_each(|axis| out.int(axis));
        if number >= count {
            out.push(copy.opacity);
        }
    }
}
