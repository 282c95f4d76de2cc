//! Chooses what a frame copies from the last picture. The display lists say where to look, so nothing is searched.

use std::sync::Arc;

use foldhash::HashMap;

use super::acquaintance::{Acquaintance, Standing};
use super::outline::Outlines;
use super::shape::lift;
use crate::damage::{Damage, TILE};
use crate::limits::{MAX_ITEMS, MAX_LIVE_SLOTS, max_shape_pixels};
use crate::{DisplayList, Image, ImageId, Item, Pixmap, ViewRect};

/// An image up to this area is lifted whole, once for all items that show it. Of a larger one, only what is needed.
const MAX_SHARED_AREA: u64 = 128 * 128;
/// How many places are tried for one where nothing covers the image.
const MAX_SOURCES: usize = 8;
/// The pixels of one frame's outlines and kept images.
const MAX_OUTLINE_AREA: u64 = 8 << 20;
/// The dirty pixels that cost about as much as a copy. With more copies than that, the pixels themselves are cheaper.
const PIXELS_FOR_A_COPY: usize = 8;
/// How many times over the copies may cover the view.
const MAX_LAYERS: u64 = 64;

#[derive(Clone)]
pub(super) struct Shape {
    /// What the viewer needs in a slot: an outline, or without a `source` the image itself.
    pub(super) outline: Option<Arc<Image>>,
    /// What the outline may be an edit of.
    pub(super) predecessor: Option<Arc<Image>>,
    /// The slot of the outline, once it has one.
    pub(super) slot: Option<u32>,
    /// The part of the image that it stands for.
    pub(super) crop: ViewRect,
    /// Where the last picture has it.
    pub(super) source: Option<[i32; 2]>,
    pub(super) lifted: Arc<Image>,
    /// It is exactly a whole image, and would be so from any place where nothing covers that image.
    pub(super) is_image: bool,
}

/// The shapes and copies of a frame.
#[derive(Default)]
pub(super) struct Plan {
    pub(super) shapes: Vec<Shape>,
    /// Each names a shape as its image.
    pub(super) copies: Vec<Item>,
    /// The copies alone give the right picture.
    pub(super) is_exact: bool,
}

/// The last frame.
pub(super) struct Past<'a> {
    pub(super) list: &'a DisplayList,
    pub(super) picture: &'a Pixmap,
    /// From [`crate::align::align`].
    pub(super) origins: &'a [Option<u32>],
}

struct Planner<'a> {
    past: Past<'a>,
    list: &'a DisplayList,
    outlines: &'a mut Outlines,
    acquaintance: &'a mut Acquaintance,
    /// Where the last picture has each image, frontmost first.
    sources: HashMap<ImageId, Vec<[i32; 2]>>,
    shape_area: u64,
    outline_area: u64,
    plan: Plan,
}

impl Plan {
    pub(super) fn new(
        past: Past,
        list: &DisplayList,
        damage: &Damage,
        outlines: &mut Outlines,
        acquaintance: &mut Acquaintance,
    ) -> Self {
        outlines.start_frame();
        acquaintance.start_frame();
        let (sources, plan) = (find_sources(&past), Self { is_exact: true, ..Self::default() });
        let mut planner = Planner { past, list, outlines, acquaintance, sources, shape_area: 0, outline_area: 0, plan };
        let bounds = ViewRect::new(0, 0, list.view.width(), list.view.height());
        let dirty = damage.pieces(bounds).fold(ViewRect::EMPTY, ViewRect::union);
        // Nearly every item is a small image with no clip, and finds its shape here without hashing.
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
            let part = if is_small { drawn } else { drawn.intersection(dirty) };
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
            match shape {
                Some(shape) => {
                    let position = [whole.x() + crop.x(), whole.y() + crop.y()];
                    planner.plan.copies.push(Item { opacity: item.opacity, ..Item::fixed(shape, position) });
                }
                None => planner.plan.is_exact = false,
            }
        }
        if planner.plan.pays(list, damage) { planner.plan } else { Self::default() }
    }

    /// Whether it is cheaper than the pixels themselves, and within what a viewer may be asked to draw.
    pub(super) fn pays(&self, list: &DisplayList, damage: &Damage) -> bool {
        let overdraw = || self.copies.iter().map(|copy| self.shapes[copy.image as usize].crop.area()).sum::<u64>();
        self.copies.len() * PIXELS_FOR_A_COPY <= damage.count() * (TILE * TILE) as usize
            && self.copies.len() as u64 <= MAX_ITEMS
            && overdraw() <= MAX_LAYERS * list.view.area()
    }
}

fn find_sources(past: &Past) -> HashMap<ImageId, Vec<[i32; 2]>> {
    let mut sources: HashMap<_, Vec<_>> = HashMap::default();
    let mut counts = vec![0; past.list.images.len()];
    for item in past.list.items.iter().rev() {
        let count = &mut counts[item.image as usize];
        if *count < MAX_SOURCES && item.opacity == 255 {
            let whole = past.list.place(item).0;
            sources.entry(past.list.image(item).id()).or_default().push([whole.x(), whole.y()]);
            *count += 1;
        }
    }
    sources
}

impl Planner<'_> {
    /// Adds the shape for all of an item's small image.
    fn add_whole(&mut self, index: usize) -> Option<u32> {
        let list = self.list;
        let image = list.image(&list.items[index]);
        let standing = self.acquaintance.meet(image.id());
        let found = if standing == Standing::Kept { None } else { self.find(index, image.pixmap().bounds()) };
        match found {
            Some((shape, errors)) if standing == Standing::New || 8 * errors <= image.area() => {
                Some(self.add(shape, errors))
            }
            _ if standing == Standing::New => None,
            _ => self.add_kept(image),
        }
    }

    /// Adds the shape for all of a small image that is faded, and so is nowhere in the last picture.
    fn add_faded(&mut self, image: &Arc<Image>) -> Option<u32> {
        if self.acquaintance.meet(image.id()) == Standing::New { None } else { self.add_kept(image) }
    }

    fn add_part(&mut self, index: usize, crop: ViewRect) -> Option<u32> {
        self.find(index, crop).map(|(shape, errors)| self.add(shape, errors))
    }

    fn add_kept(&mut self, image: &Arc<Image>) -> Option<u32> {
        if self.outline_area + image.area() > MAX_OUTLINE_AREA || !self.has_slot() {
            return None;
        }
        self.acquaintance.keep(image.id());
        let (outline, crop, lifted) = (Some(image.clone()), image.pixmap().bounds(), image.clone());
        Some(self.add(Shape { outline, predecessor: None, slot: None, crop, source: None, lifted, is_image: true }, 0))
    }

    fn add(&mut self, shape: Shape, errors: u64) -> u32 {
        self.outline_area += shape.outline.as_ref().map_or(0, |outline| outline.area());
        self.shape_area += shape.source.map_or(0, |_| shape.crop.area());
        self.plan.is_exact &= errors == 0;
        self.plan.shapes.push(shape);
        self.plan.shapes.len() as u32 - 1
    }

    /// One slot is left for the background.
    fn has_slot(&self) -> bool {
        self.plan.shapes.len() as u64 + 1 < MAX_LIVE_SLOTS
    }

    /// The shape for `crop` of an item's image and its wrong pixels, if the last picture has it and there is room.
    fn find(&mut self, index: usize, crop: ViewRect) -> Option<(Shape, u64)> {
        let (past, item) = (&self.past, &self.list.items[index]);
        let image = self.list.image(item);
        if self.shape_area + crop.area() > max_shape_pixels(self.list.view.area()) || !self.has_slot() {
            return None;
        }
        let is_large = image.area() > MAX_SHARED_AREA;
        let before = past.origins[index].map(|origin| &past.list.items[origin as usize]);
        let before = before.filter(|before| before.opacity == 255 && past.list.image(before).has_size_of(image));
        let own_place = before.map(|before| past.list.place(before).0).map(|whole| [whole.x(), whole.y()]);
        let seen_at = self.sources.get(&image.id()).map(Vec::as_slice);
        // An image that the last picture lacks is worth a copy only as a drawing that has had a stroke added.
        let is_painted = seen_at.is_none();
        if is_painted
            && (before.is_none_or(|before| before.position != item.position) || !is_drawing(past, before, image))
        {
            return None;
        }
        let places = match seen_at {
            Some(places) if !is_large => places,
            Some(places) if own_place.is_none() => &places[..1],
            _ => own_place.as_slice(),
        };

        // A stroke alone is no reason to send the soft parts of a whole drawing.
        let has_outline = !image.is_opaque()
            && self.outline_area + image.area() <= MAX_OUTLINE_AREA
            && (!is_painted || self.outlines.knows(item.key));
        let outline = has_outline.then(|| self.outlines.of(image));
        let (source, lifted, errors) = best_lift(past.picture, places, crop, image, outline.as_deref())?;
        let predecessor = outline.as_ref().filter(|_| is_large).and_then(|new| self.outlines.replace(item.key, new));
        let is_image = errors == 0 && crop == image.pixmap().bounds() && (has_outline || image.is_opaque());
        let lifted = if is_image { image.clone() } else { Arc::new(Image::new(lifted)) };
        Some((Shape { outline, predecessor, slot: None, crop, source: Some(source), lifted, is_image }, errors))
    }
}

/// Whether most of `image` is as the item showed it `before`.
fn is_drawing(past: &Past, before: Option<&Item>, image: &Image) -> bool {
    before.is_some_and(|before| {
        2 * count_differences(past.list.image(before).pixmap().words(), image.pixmap().words()) <= image.area()
    })
}

/// Of the shapes lifted from `places`, the one that is most like the image: its source, pixels and wrong pixels.
fn best_lift(
    picture: &Pixmap,
    places: &[[i32; 2]],
    crop: ViewRect,
    image: &Image,
    outline: Option<&Image>,
) -> Option<([i32; 2], Pixmap, u64)> {
    let mut best: Option<(_, _, u64)> = None;
    for [x, y] in places.iter().take(MAX_SOURCES) {
        let source = [x.saturating_add(crop.x()), y.saturating_add(crop.y())];
        let lifted = lift(Some(picture), source, crop, outline).ok()?;
        let wanted = |y| &image.pixmap().words_of_row(crop.y() as u32 + y)[crop.x() as usize..];
        let errors = (0..crop.height()).map(|y| count_differences(lifted.words_of_row(y), wanted(y))).sum();
        if best.as_ref().is_none_or(|best| errors < best.2) {
            best = Some((source, lifted, errors));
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
