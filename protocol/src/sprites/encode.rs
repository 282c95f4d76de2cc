//! Finds what the viewer's prediction gets wrong.

use std::collections::VecDeque;
use std::sync::Arc;

use super::axis::{Axis, Course};
use super::stage::{Backdrop, Scenery, Sprite, Stage, Style};
use super::step::{self, Edit, Edits};
use crate::align::align;
use crate::images::{Shelf, Wanted};
use crate::limits::{MAX_ELAPSED, MAX_ITEMS, MAX_LIVE_BYTES, MAX_LIVE_SLOTS, MAX_OVERDRAW, MAX_STEPS};
use crate::{Background, DisplayList, SizeError, compositor};

/// About what a moving sprite costs in a fresh step. Older steps are kept while they are cheaper than that.
const FRESH_SPRITE_BYTES: usize = 12;
const FRESH_SCENERY_BYTES: usize = 64;

#[derive(Default)]
pub(crate) struct SpritesEncoder {
    /// The list of the last frame. Its items stand in the order of the stage's sprites.
    shown: Option<Arc<DisplayList>>,
    stage: Stage,
    /// Whether each sprite moved in the last frame.
    moved: Vec<bool>,
    /// The steps of the last frames, newest last.
    steps: VecDeque<Vec<u8>>,
}

impl SpritesEncoder {
    pub(crate) fn memory(&self) -> usize {
        self.stage.sprites.capacity() * size_of::<Sprite>() + self.steps.iter().map(Vec::capacity).sum::<usize>()
    }

    /// Says whether the list makes a frame. Its view must have a valid size.
    pub(crate) fn encode(&mut self, list: &Arc<DisplayList>, shelf: &mut Shelf) -> Result<bool, SizeError> {
        let list = match fits(list) {
            true => list.clone(),
            false => Arc::new(DisplayList::flat(list.tick, list.view, list.world_size, compositor::render(list)?)),
        };
        if self.shown.as_ref().is_some_and(|shown| shown.looks_like(&list)) {
            return Ok(false);
        }
        let old = self.shown.replace(list.clone());
        let origins = align(old.as_ref().map_or(&[], |old| &old.items), &list.items);
        let mut stage = set_stage(old.as_deref(), &list, &origins, shelf);
        match old {
            None => self.moved = vec![false; list.items.len()],
            Some(old) => {
                let elapsed = list.tick.checked_sub(old.tick).filter(|&ticks| ticks <= MAX_ELAPSED).unwrap_or(0) as u32;
                let edits = self.compare(&old, &list, &origins, elapsed, &mut stage);
                self.remember(step::write_delta(&self.stage, &mut stage, elapsed, &edits), list.items.len());
            }
        }
        self.stage = stage;
        Ok(true)
    }

    /// The body of the frame for a viewer that is so many frames behind, unless a fresh start is cheaper.
    pub(crate) fn body_after(&self, behind: u64) -> Option<Vec<u8>> {
        let first = self.steps.len().checked_sub(usize::try_from(behind).ok()?)?;
        Some(self.steps.range(first..).flatten().copied().collect())
    }

    /// The body of the frame for a viewer that starts afresh.
    pub(crate) fn fresh_body(&self) -> Vec<u8> {
        step::write_fresh(&self.stage)
    }

    pub(crate) fn checksum(&self) -> u32 {
        self.shown.as_deref().map_or(0, compositor::checksum)
    }

    /// Gives each sprite of `stage` that the viewer predicts rightly the strides that the viewer has, and lists the rest.
    fn compare(
        &mut self,
        old: &DisplayList,
        new: &DisplayList,
        origins: &[Option<u32>],
        elapsed: u32,
        stage: &mut Stage,
    ) -> Edits {
        let mut edits = Edits::new();
        let mut moved = vec![false; origins.len()];
        let (mut kept, mut passed) = (0, 0);
        for (index, (sprite, origin)) in stage.sprites.iter_mut().zip(origins).enumerate() {
            let Some(origin) = *origin else {
                edits.push((std::mem::take(&mut kept), Edit::Insert(index as u32)));
                continue;
            };
            if origin > passed {
                edits.push((std::mem::take(&mut kept), Edit::Remove(origin - passed)));
            }
            passed = origin + 1;
            let held = self.stage.sprites[origin as usize];
            let positions = |sprite: &Sprite| [sprite.axes[0].position, sprite.axes[1].position];
            moved[index] = positions(&held) != positions(sprite);
            let predicted = held.predicted(elapsed);
            if positions(&predicted) == positions(sprite) && held.style == sprite.style {
                *sprite = predicted;
                kept += 1;
                continue;
            }
            let keeps_moving = moved[index] && self.moved[origin as usize];
            let courses = [0, 1].map(|axis| {
                let hints = [old.items[origin as usize].stride[axis], new.items[index].stride[axis]];
                Course::choose(held.axes[axis].stride.step, hints, keeps_moving)
            });
            edits.push((std::mem::take(&mut kept), Edit::Change { old: origin, new: index as u32, courses }));
        }
        if old.items.len() as u32 > passed {
            edits.push((kept, Edit::Remove(old.items.len() as u32 - passed)));
        }
        self.moved = moved;
        edits
    }

    fn remember(&mut self, step: Vec<u8>, sprites: usize) {
        self.steps.push_back(step);
        let mut bytes: usize = self.steps.iter().map(Vec::len).sum();
        while self.steps.len() > 1
            && (bytes > FRESH_SCENERY_BYTES + sprites * FRESH_SPRITE_BYTES || self.steps.len() as u64 > MAX_STEPS)
        {
            bytes -= self.steps.pop_front().map_or(0, |step| step.len());
        }
    }
}

/// Whether a viewer may be asked to hold and draw this list.
fn fits(list: &DisplayList) -> bool {
    let images = || list.images.iter().chain(list.background.image());
    let fits_distinct = || {
        let distinct: foldhash::HashMap<_, _> = images().map(|image| (image.id(), image.bytes())).collect();
        distinct.len() as u64 <= MAX_LIVE_SLOTS && distinct.values().sum::<u64>() <= MAX_LIVE_BYTES
    };
    let fits_all =
        images().count() as u64 <= MAX_LIVE_SLOTS && images().map(|image| image.bytes()).sum::<u64>() <= MAX_LIVE_BYTES;
    list.items.len() as u64 <= MAX_ITEMS && (fits_all || fits_distinct()) && list.overdraw() <= MAX_OVERDRAW
}

/// Finds a slot for each image that the list shows, and gives the list as a stage.
fn set_stage(old: Option<&DisplayList>, list: &DisplayList, origins: &[Option<u32>], shelf: &mut Shelf) -> Stage {
    let mut wanted = Vec::new();
    if let Some(image) = list.background.image() {
        wanted.push(Wanted { image, predecessor: old.and_then(|old| old.background.image()) });
    }
    let mut places = vec![None; list.images.len()];
    for (item, origin) in list.items.iter().zip(origins) {
        places[item.image as usize].get_or_insert_with(|| {
            let predecessor = old.zip(*origin).map(|(old, origin)| old.image(&old.items[origin as usize]));
            wanted.push(Wanted { image: list.image(item), predecessor });
            wanted.len() - 1
        });
    }
    let slots = shelf.stock(&wanted);
    let image_slots: Vec<u32> = places.iter().map(|place| place.map_or(0, |place| slots[place])).collect();

    let sprites = list.items.iter().map(|item| Sprite {
        style: Style {
            slot: image_slots[item.image as usize],
            opacity: item.opacity,
            fixed: item.fixed,
            clip: item.clip,
        },
        axes: [0, 1].map(|axis| Axis { position: item.position[axis], stride: item.stride[axis] }),
    });
    let scenery = Scenery {
        origin: [list.view.x(), list.view.y()],
        sizes: [list.view.width(), list.view.height(), list.world_size[0], list.world_size[1]],
        backdrop: match list.background {
            Background::Color(color) => Backdrop::Color(color),
            Background::Tiled(_) => Backdrop::Slot(slots[0]),
        },
    };
    Stage { scenery, sprites: sprites.collect() }
}
