//! Where recent pictures showed each image uncovered, so that a viewer that skipped frames can still copy it from its
//! own. Without this, a link too thin for every frame would be sent the heaviest frames of all.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::plan::{Plan, Shape};
use crate::damage::Damage;
use crate::{DisplayList, ImageId, Item, ViewRect};

const MAX_PICTURES: usize = 600;
const MAX_SIGHTINGS: usize = 32_768;

type Sighting = (ImageId, [i32; 2]);

#[derive(Default)]
pub(super) struct Sightings {
    /// For each picture before the present one, newest first.
    pictures: VecDeque<Vec<Sighting>>,
    count: usize,
    /// The whole images that the present frame copies. Any viewer of that frame is sent their outlines.
    shapes: HashMap<ImageId, Shape>,
}

impl Sightings {
    pub(super) fn memory(&self) -> usize {
        self.count * size_of::<Sighting>() + self.shapes.capacity() * size_of::<(ImageId, Shape)>()
    }

    /// Takes the plan of each frame, after its outlines have slots.
    pub(super) fn record(&mut self, plan: &Plan) {
        self.shapes.clear();
        let images = plan.shapes.iter().filter(|shape| shape.is_image);
        self.shapes.extend(images.map(|shape| (shape.lifted.id(), Shape { predecessor: None, ..shape.clone() })));
        let picture: Vec<_> = self.shapes.iter().filter_map(|(&id, shape)| Some((id, shape.source?))).collect();
        self.count += picture.len();
        self.pictures.push_front(picture);
        while self.pictures.len() > MAX_PICTURES || self.count > MAX_SIGHTINGS {
            self.count -= self.pictures.pop_back().map_or(0, |picture| picture.len());
        }
    }

    /// The copies that draw `damage` of `list` from the picture so many frames back, and the area that they leave out.
    pub(super) fn plan(&self, behind: u64, list: &DisplayList, damage: &Damage) -> Option<(Plan, u64)> {
        let sources: HashMap<_, _> = self.pictures.get(behind as usize - 1)?.iter().copied().collect();
        let bounds = ViewRect::new(0, 0, list.view.width(), list.view.height());
        let (mut plan, mut left_out) = (Plan::default(), 0);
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
            let is_kept = || self.shapes.get(&id).is_some_and(|shape| shape.source.is_none());
            let is_plain = (item.opacity == 255 || is_kept()) && drawn == whole.intersection(bounds);
            match is_plain.then(|| *indices.entry(id).or_insert_with(add)).flatten() {
                Some(shape) => {
                    plan.copies.push(Item { opacity: item.opacity, ..Item::fixed(shape, [whole.x(), whole.y()]) })
                }
                None => left_out += drawn.area(),
            }
        }
        plan.is_exact = left_out == 0;
        plan.pays(list, damage).then_some((plan, left_out))
    }
}
