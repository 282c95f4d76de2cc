//! Records where recent pictures showed each image uncovered, so that a viewer that has skipped frames can still copy
//! the image from its own, older picture.
//!
//! Without this, a connection too slow for every frame would be sent the largest frames of all.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::plan::{Plan, Shape};
use crate::blit_list::{Blit, BlitList};
use crate::damage::Damage;
use crate::geometry::ViewRect;
use crate::image::ImageId;

const MAX_PICTURES: usize = 600;
const MAX_SOURCES: usize = 32_768;

/// An image, and a position in a picture from which it can be copied.
type Source = (ImageId, [i32; 2]);

#[derive(Default)]
pub(super) struct SourceHistory {
    /// The sources in each picture before the current one, newest first.
    pictures: VecDeque<Vec<Source>>,
    /// The total number of sources in `pictures`.
    count: usize,
    /// The current frame's shapes that are whole images. Every viewer of that frame is sent their stencils.
    shapes: HashMap<ImageId, Shape>,
}

impl SourceHistory {
    pub(super) fn memory(&self) -> usize {
        self.count * size_of::<Source>() + self.shapes.capacity() * size_of::<(ImageId, Shape)>()
    }

    /// Records a frame's plan, whose stencils must have been assigned slots.
    pub(super) fn record(&mut self, plan: &Plan) {
        self.shapes.clear();
        let images = plan.shapes.iter().filter(|shape| shape.is_whole_image);
        self.shapes.extend(images.map(|shape| (shape.image.id(), Shape { predecessor: None, ..shape.clone() })));
        let picture: Vec<_> = self.shapes.iter().filter_map(|(&id, shape)| Some((id, shape.source?))).collect();
        self.count += picture.len();
        self.pictures.push_front(picture);
        while self.pictures.len() > MAX_PICTURES || self.count > MAX_SOURCES {
            self.count -= self.pictures.pop_back().map_or(0, |picture| picture.len());
        }
    }

    /// Plans the copies that draw `damage` of `list` from the picture `behind` frames back. Also returns the area of
    /// the items that could not be copied.
    pub(super) fn plan(&self, behind: u64, list: &BlitList, damage: &Damage) -> Option<(Plan, u64)> {
        let sources: HashMap<_, _> = self.pictures.get(behind as usize - 1)?.iter().copied().collect();
        let bounds = ViewRect::new(0, 0, list.view.width(), list.view.height());
        let (mut plan, mut uncopied_area) = (Plan::default(), 0);
        let mut indices = HashMap::default();
        for item in &list.items {
            let (whole, drawn) = list.place(item);
            if !damage.touches(drawn) {
                continue;
            }
            let id = list.image(item).id();
            let add = || {
                let shape = self.shapes.get(&id)?;
                let source = if shape.source.is_some() { Some(*sources.get(&id)?) } else { None };
                plan.shapes.push(Shape { source, ..shape.clone() });
                Some(plan.shapes.len() as u32 - 1)
            };
            let is_stored = || self.shapes.get(&id).is_some_and(|shape| shape.source.is_none());
            let can_copy = (item.opacity == 255 || is_stored()) && drawn == whole.intersection(bounds);
            match can_copy.then(|| *indices.entry(id).or_insert_with(add)).flatten() {
                Some(shape) => {
                    plan.copies.push(Blit { opacity: item.opacity, ..Blit::fixed(shape, [whole.x(), whole.y()]) })
                }
                None => uncopied_area += drawn.area(),
            }
        }
        plan.inexact = (uncopied_area == 0).then(|| Damage::none(list.view.width(), list.view.height()));
        plan.is_worthwhile(list, damage).then_some((plan, uncopied_area))
    }
}
