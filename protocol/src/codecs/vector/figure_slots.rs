//! Gives a slot to each resource that the figures of a list need.

use std::sync::Arc;

use foldhash::HashSet;

use crate::display::{DisplayList, Figure, Mosaic, Resource, Tile, ViewList};
use crate::image::Image;
use crate::limits::{MAX_FIGURE_BYTES, MAX_LIVE_BYTES, MAX_LIVE_SLOTS};
use crate::matching::Run;
use crate::slots::{SlotCache, SlotRequest};

/// The slot of a figure that is not an image.
pub(super) const NO_SLOT: u32 = u32::MAX;
/// The most figures that are remembered from one list to the next.
const MAX_REMEMBERED: usize = 32;

/// Remembers the figures of the last list if they were few, since the next list mostly has the same ones.
#[derive(Default)]
pub(super) struct FigureSlots {
    /// The id and the slot of each.
    remembered: Vec<(u128, u32)>,
}

impl FigureSlots {
    /// Starts the cache's next frame with the resources of `new`, and returns the slot of each figure. Returns `None`,
    /// and changes nothing, if a viewer could not hold them.
    pub(super) fn assign(
        &mut self,
        old: Option<&ViewList>,
        new: &DisplayList,
        runs: &[Run],
        cache: &mut SlotCache,
    ) -> Option<Vec<u32>> {
        if let Some(slots) = self.recall(&new.figures) {
            cache.repeat_frame();
            return Some(slots);
        }
        let old_figures = old.map_or_else(|| vec![None; new.figures.len()], |old| old_figures(old, new, runs));
        cache.assign_slots(&slot_requests(new, &old_figures)?);
        let slots = image_slots(new, cache);
        self.remembered.clear();
        if slots.len() <= MAX_REMEMBERED {
            self.remembered.extend(new.figures.iter().map(Figure::id).zip(slots.iter().copied()));
        }
        Some(slots)
    }

    /// The slots of these figures, if they are exactly the remembered ones, in any order.
    fn recall(&self, figures: &[Figure]) -> Option<Vec<u32>> {
        if figures.is_empty() || figures.len() != self.remembered.len() {
            return None;
        }
        let (mut slots, mut is_found) = (Vec::with_capacity(figures.len()), [false; MAX_REMEMBERED]);
        for id in figures.iter().map(Figure::id) {
            let index = self.remembered.iter().position(|known| known.0 == id)?;
            if std::mem::replace(&mut is_found[index], true) {
                return None;
            }
            slots.push(self.remembered[index].1);
        }
        Some(slots)
    }
}

/// The slot of each figure of the cache's current list.
pub(super) fn image_slots(list: &DisplayList, cache: &SlotCache) -> Vec<u32> {
    let slot = |figure: &Figure| if let Figure::Image(image) = figure { cache.slot_of(image.id()) } else { NO_SLOT };
    list.figures.iter().map(slot).collect()
}

/// For each figure of the new list, what its first item showed in the old one.
fn old_figures<'a>(old: &'a ViewList, new: &DisplayList, runs: &[Run]) -> Vec<Option<&'a Figure>> {
    let (mut figures, mut missing) = (vec![None; new.figures.len()], new.figures.len());
    for (item, old_index) in runs.iter().flat_map(|run| new.items[run.new..][..run.length].iter().zip(run.old..)) {
        if let Some(figure @ None) = figures.get_mut(item.figure as usize) {
            *figure = old.figure(old_index);
            missing -= usize::from(figure.is_some());
        }
        if missing == 0 {
            break;
        }
    }
    figures
}

/// The resources of a list's figures, each once. `old_figures` has, for each figure, one that its item showed before.
/// Returns `None` if a viewer could not hold them.
fn slot_requests<'a>(list: &DisplayList, old_figures: &[Option<&'a Figure>]) -> Option<Vec<SlotRequest<'a>>> {
    let (mut requests, mut seen, mut figure_bytes) = (Vec::new(), HashSet::default(), 0);
    for (figure, old) in list.figures.iter().zip(old_figures) {
        if !seen.insert(figure.id()) {
            continue;
        }
        figure_bytes += figure.memory() as u64;
        match figure {
            Figure::Image(image) => {
                let predecessor = if let Some(Figure::Image(old)) = old { Some(old) } else { None };
                requests.push(SlotRequest::image(image, predecessor));
            }
            Figure::Mosaic(mosaic) => {
                let tiles = mosaic.tiles().iter().filter(|(_, tile)| seen.insert(tile.id().0));
                requests.extend(tiles.map(|(number, tile)| SlotRequest {
                    resource: tile.into(),
                    predecessor: old_tile(*old, mosaic, *number),
                }));
            }
            Figure::Grid(grid) => {
                let images = grid.palette().entries().iter().map(|entry| &entry.image);
                requests.extend(
                    images.filter(|image| seen.insert(image.id().0)).map(|image| SlotRequest::image(image, None)),
                );
            }
            Figure::Drawing(drawing) => {
                let glyphs = drawing.glyphs().filter(|glyph| seen.insert(glyph.id()));
                requests.extend(
                    glyphs.map(|glyph| SlotRequest { resource: Resource::Glyph(glyph.clone()), predecessor: None }),
                );
            }
        }
    }
    let fits = figure_bytes <= MAX_FIGURE_BYTES
        && requests.len() as u64 <= MAX_LIVE_SLOTS
        && requests.iter().map(|request| request.resource.bytes()).sum::<u64>() <= MAX_LIVE_BYTES;
    fits.then_some(requests)
}

/// The tile that an earlier mosaic had in this place, if a change to it can be sent as an edit.
fn old_tile<'a>(old: Option<&'a Figure>, new: &Mosaic, number: u32) -> Option<&'a Arc<Image>> {
    let Some(Figure::Mosaic(old)) = old else { return None };
    let index = old.tiles().binary_search_by_key(&number, |tile| tile.0).ok()?;
    match &old.tiles()[index].1 {
        Tile::Plain(image) if old.level() == new.level() => Some(image),
        _ => None,
    }
}
