//! Chooses what a `pixels` frame copies from the previous picture. The blit lists say where each image was, so no
//! motion search is needed.

use std::cell::LazyCell;
use std::sync::Arc;

use foldhash::HashMap;

use super::plan::{Plan, Shape};
use super::seen_images::{SeenImages, SeenStatus};
use super::shape::extract_shape;
use super::stencil::StencilCache;
use crate::blit_list::{Blit, BlitList};
use crate::damage::Damage;
use crate::geometry::ViewRect;
use crate::image::{Image, ImageId};
use crate::limits::{MAX_LIVE_SLOTS, max_shape_pixels};
use crate::pixmap::Pixmap;

/// An image up to this area becomes one shape, shared by all items that show it. Of a larger one, only the dirty part
/// is extracted.
const MAX_SHARED_AREA: u64 = 128 * 128;
/// How many positions of an image are tried, in search of one where nothing covers it.
const MAX_SOURCES: usize = 8;
/// The most pixels in one frame's stencils and stored images.
const MAX_STENCIL_AREA: u64 = 8 << 20;

/// The frame that viewers have before the one being planned.
pub(super) struct PreviousFrame<'a> {
    pub(super) list: &'a BlitList,
    pub(super) picture: &'a Pixmap,
    /// For each item of the new list, its index in this frame's list, from [`crate::matching::match_items`].
    pub(super) old_indices: &'a [Option<u32>],
}

struct Planner<'a> {
    previous: PreviousFrame<'a>,
    list: &'a BlitList,
    stencils: &'a mut StencilCache,
    seen_images: &'a mut SeenImages,
    /// The positions of each image in the previous picture, frontmost first.
    sources: HashMap<ImageId, Vec<[i32; 2]>>,
    shape_area: u64,
    stencil_area: u64,
    plan: Plan,
    /// For each of the plan's shapes, whether it equals its part of its image.
    are_exact: Vec<bool>,
}

/// Plans the copies that draw `damage` of `list`. The plan is empty if sending the pixels would be cheaper.
pub(super) fn plan_frame(
    previous: PreviousFrame,
    list: &BlitList,
    damage: &Damage,
    stencils: &mut StencilCache,
    seen_images: &mut SeenImages,
) -> Plan {
    stencils.start_frame();
    seen_images.start_frame();
    let (sources, plan, are_exact) = (find_sources(&previous), Plan::default(), Vec::new());
    let mut inexact = Damage::none(list.view.width(), list.view.height());
    let mut planner =
        Planner { previous, list, stencils, seen_images, sources, shape_area: 0, stencil_area: 0, plan, are_exact };
    let bounds = ViewRect::new(0, 0, list.view.width(), list.view.height());
    let dirty = LazyCell::new(|| damage.pieces(bounds).fold(ViewRect::EMPTY, ViewRect::union));
    // Nearly every item is a small, unclipped image, whose shape these tables find without hashing.
    let mut whole_shapes = vec![None; list.images.len()];
    let mut faded_shapes = vec![None; list.images.len()];
    let mut cropped_shapes = HashMap::default();
    let is_full = damage.is_full();
    for (index, item) in list.items.iter().enumerate() {
        let (whole, drawn) = list.place(item);
        if drawn.is_empty() || !(is_full || damage.touches(drawn)) {
            continue;
        }
        let image = list.image(item);
        let is_small = image.area() <= MAX_SHARED_AREA;
        let is_whole = is_small && drawn == whole.intersection(bounds);
        let part = if is_small { drawn } else { drawn.intersection(*dirty) };
        let crop = if is_whole { image.pixmap().bounds() } else { part.offset(-whole.x(), -whole.y()) };
        let shape = match item.opacity {
            255 if is_whole => *whole_shapes[item.image as usize].get_or_insert_with(|| planner.add_whole(index)),
            255 if is_small => {
                *cropped_shapes.entry((item.image, crop)).or_insert_with(|| planner.add_part(index, crop))
            }
            255 => planner.add_part(index, crop),
            _ if is_whole => *faded_shapes[item.image as usize].get_or_insert_with(|| planner.add_faded(image)),
            _ => None,
        };
        if let Some(shape) = shape {
            let position = [whole.x() + crop.x(), whole.y() + crop.y()];
            planner.plan.copies.push(Blit { opacity: item.opacity, ..Blit::fixed(shape, position) });
        }
        if !shape.is_some_and(|shape| planner.are_exact[shape as usize]) {
            inexact.mark(drawn);
        }
    }
    inexact.tiles_mut().iter_mut().zip(damage.tiles()).for_each(|(tile, is_dirty)| *tile &= is_dirty);
    // Drawing most of a picture in pieces is slower than drawing all of it.
    planner.plan.inexact = (2 * inexact.count() < damage.count()).then_some(inexact);
    if planner.plan.is_worthwhile(list, damage) { planner.plan } else { Plan::default() }
}

fn find_sources(previous: &PreviousFrame) -> HashMap<ImageId, Vec<[i32; 2]>> {
    let mut sources: HashMap<_, Vec<_>> = HashMap::default();
    let mut counts = vec![0; previous.list.images.len()];
    for item in previous.list.items.iter().rev() {
        let count = &mut counts[item.image as usize];
        if *count < MAX_SOURCES && item.opacity == 255 {
            let whole = previous.list.place(item).0;
            sources.entry(previous.list.image(item).id()).or_default().push([whole.x(), whole.y()]);
            *count += 1;
        }
    }
    sources
}

impl Planner<'_> {
    /// Adds a shape for the whole of an item's small image, and returns the shape's index.
    fn add_whole(&mut self, index: usize) -> Option<u32> {
        let list = self.list;
        let image = list.image(&list.items[index]);
        let status = self.seen_images.observe(image.id());
        let found = if status == SeenStatus::Stored { None } else { self.find(index, image.pixmap().bounds()) };
        match found {
            Some((shape, errors)) if status == SeenStatus::New || 8 * errors <= image.area() => {
                Some(self.add(shape, errors))
            }
            _ if status == SeenStatus::New => None,
            _ => self.add_stored(image),
        }
    }

    /// Adds a shape for a small image that is drawn with reduced opacity, and so cannot be copied from the previous
    /// picture.
    fn add_faded(&mut self, image: &Arc<Image>) -> Option<u32> {
        if self.seen_images.observe(image.id()) == SeenStatus::New { None } else { self.add_stored(image) }
    }

    /// Adds a shape for the part `crop` of an item's image.
    fn add_part(&mut self, index: usize, crop: ViewRect) -> Option<u32> {
        self.find(index, crop).map(|(shape, errors)| self.add(shape, errors))
    }

    /// Adds a shape that viewers store in a slot, if there is room.
    fn add_stored(&mut self, image: &Arc<Image>) -> Option<u32> {
        if self.stencil_area + image.area() > MAX_STENCIL_AREA || !self.has_slot() {
            return None;
        }
        self.seen_images.mark_stored(image.id());
        let shape = Shape {
            slot_image: Some(image.clone()),
            predecessor: None,
            slot: None,
            crop: image.pixmap().bounds(),
            source: None,
            image: image.clone(),
            is_whole_image: true,
        };
        Some(self.add(shape, 0))
    }

    /// Adds a shape that differs from its image in `errors` pixels, and returns its index.
    fn add(&mut self, shape: Shape, errors: u64) -> u32 {
        self.stencil_area += shape.slot_image.as_ref().map_or(0, |image| image.area());
        self.shape_area += shape.source.map_or(0, |_| shape.crop.area());
        self.are_exact.push(errors == 0);
        self.plan.shapes.push(shape);
        self.plan.shapes.len() as u32 - 1
    }

    /// Whether another shape can have a slot. One slot is reserved for the background.
    fn has_slot(&self) -> bool {
        self.plan.shapes.len() as u64 + 1 < MAX_LIVE_SLOTS
    }

    /// Finds `crop` of an item's image in the previous picture. Returns the shape and how many of its pixels are wrong,
    /// or `None` if there is no source or no room.
    fn find(&mut self, index: usize, crop: ViewRect) -> Option<(Shape, u64)> {
        let (previous, item) = (&self.previous, &self.list.items[index]);
        let image = self.list.image(item);
        if self.shape_area + crop.area() > max_shape_pixels(self.list.view.area()) || !self.has_slot() {
            return None;
        }
        let is_large = image.area() > MAX_SHARED_AREA;
        let before = previous.old_indices[index].map(|old_index| &previous.list.items[old_index as usize]);
        let before = before.filter(|before| before.opacity == 255 && previous.list.image(before).has_same_size(image));
        let own_place = before.map(|before| previous.list.place(before).0).map(|whole| [whole.x(), whole.y()]);
        let seen_at = self.sources.get(&image.id()).map(Vec::as_slice);
        // An image that is not in the previous picture is worth copying only if it is a drawing with a stroke added.
        let is_new_image = seen_at.is_none();
        if is_new_image
            && (before.is_none_or(|before| before.position != item.position)
                || !is_mostly_unchanged(previous, before, image))
        {
            return None;
        }
        let places = match seen_at {
            Some(places) if !is_large => places,
            Some(places) if own_place.is_none() => &places[..1],
            _ => own_place.as_slice(),
        };

        // One stroke does not justify sending the translucent parts of a whole drawing.
        let has_stencil = !image.is_opaque()
            && self.stencil_area + image.area() <= MAX_STENCIL_AREA
            && (!is_new_image || self.stencils.has_item(item.key));
        let stencil = has_stencil.then(|| self.stencils.get(image));
        let (source, pixels, errors) = best_source(previous.picture, places, crop, image, stencil.as_deref())?;
        let predecessor = stencil.as_ref().filter(|_| is_large).and_then(|new| self.stencils.replace(item.key, new));
        let is_whole_image = errors == 0 && crop == image.pixmap().bounds() && (has_stencil || image.is_opaque());
        let pixels = if is_whole_image { image.clone() } else { Arc::new(Image::new(pixels)) };
        Some((
            Shape {
                slot_image: stencil,
                predecessor,
                slot: None,
                crop,
                source: Some(source),
                image: pixels,
                is_whole_image,
            },
            errors,
        ))
    }
}

/// Whether at least half of `image` equals the image that the item showed `before`.
fn is_mostly_unchanged(previous: &PreviousFrame, before: Option<&Blit>, image: &Image) -> bool {
    before.is_some_and(|before| {
        2 * count_differences(previous.list.image(before).pixmap().words(), image.pixmap().words()) <= image.area()
    })
}

/// Extracts a shape at each of `places`, and returns the one most like the image: its source, its pixels, and how many
/// of them are wrong.
fn best_source(
    picture: &Pixmap,
    places: &[[i32; 2]],
    crop: ViewRect,
    image: &Image,
    stencil: Option<&Image>,
) -> Option<([i32; 2], Pixmap, u64)> {
    let mut best: Option<(_, _, u64)> = None;
    for [x, y] in places.iter().take(MAX_SOURCES) {
        let source = [x.saturating_add(crop.x()), y.saturating_add(crop.y())];
        let pixels = extract_shape(Some(picture), source, crop, stencil).ok()?;
        let expected = |y| &image.pixmap().row_words(crop.y() as u32 + y)[crop.x() as usize..];
        let errors = (0..crop.height()).map(|y| count_differences(pixels.row_words(y), expected(y))).sum();
        if best.as_ref().is_none_or(|best| errors < best.2) {
            best = Some((source, pixels, errors));
        }
        if errors == 0 {
            break;
        }
    }
    best
}

fn count_differences(a: &[u32], b: &[u32]) -> u64 {
    a.iter().zip(b).map(|(a, b)| u32::from(a != b)).sum::<u32>().into()
}
