//! Finds the objects whose position is near a point.
//!
//! In a simulation, every object asks while none moves. Then a grid of their exact positions answers, which any move puts out of
//! date. All other searches go through the index of places.

use spritecast_protocol::WorldRect;

use super::Selection;
use crate::store::{
    Objects, Slot, Store,
    grid::{Neighbour, PointGrid},
};

/// A grid pays if one in so many objects searches it, and this many in any case.
const OBJECTS_PER_SEARCH: usize = 16;

#[derive(Default)]
pub(in crate::store) struct NeighbourIndex {
    grid: PointGrid,
    is_current: bool,
    /// How many searches there have been since an object last moved, and how many there were in the pause before that.
    searches: usize,
    earlier_searches: usize,
}

impl NeighbourIndex {
    pub fn memory(&self) -> usize {
        self.grid.memory()
    }

    /// Counts a search, and fills the grid if that is due. Returns the grid if it is current.
    fn prepare(&mut self, objects: &Objects, has_moved: bool, radius: f64) -> Option<&mut PointGrid> {
        if has_moved {
            (self.is_current, self.earlier_searches, self.searches) = (false, self.searches, 0);
        }
        self.searches += 1;
        let enough = OBJECTS_PER_SEARCH.max(objects.slot_count() / OBJECTS_PER_SEARCH);
        if !self.is_current && self.searches.max(self.earlier_searches) >= enough {
            self.grid.fill(objects.slot_count() as Slot, |slot| objects.exact_screen_position(slot), radius);
            self.is_current = true;
        }
        self.is_current.then_some(&mut self.grid)
    }
}

/// The results of several searches.
#[derive(Debug, Default)]
pub struct Selections {
    /// What they have found, one search after another.
    pub slots: Vec<Slot>,
    pub searches: Vec<Search>,
}

/// One of those searches.
#[derive(Debug)]
pub struct Search {
    /// Where its objects end in the list of all.
    pub end: usize,
    /// See [`Selection::touched`].
    pub touched: usize,
}

impl Store {
    /// The objects with `tag` whose position on their screen is within `radius` of a point. The nearest comes first, and
    /// equals are in spawn order.
    pub fn query_near(&mut self, centre: [f64; 2], radius: f64, tag: Option<&str>) -> Selection {
        let objects = &mut self.objects;
        let (mut index, has_moved) =
            (objects.neighbours.take().unwrap_or_default(), objects.columns.moves.take_has_moved());
        let found = index.prepare(objects, has_moved, radius).and_then(|grid| grid.search(centre, radius));
        let selection = found.map(|found| {
            let mut slots = Vec::with_capacity(found.len());
            let touched = objects.select_among(found, tag, &mut slots);
            Selection { slots, touched }
        });
        objects.neighbours = Some(index);
        selection.unwrap_or_else(|| self.query_near_by_place(centre, radius, tag))
    }

    /// [`Self::query_near`] for one centre after another, as far as the grid answers and all have found at most `limit` objects.
    pub fn query_near_each(
        &mut self,
        centres: &[[f64; 2]],
        radius: f64,
        tag: Option<&str>,
        limit: usize,
    ) -> Selections {
        let objects = &mut self.objects;
        let (mut index, has_moved) =
            (objects.neighbours.take().unwrap_or_default(), objects.columns.moves.take_has_moved());
        let mut all = Selections { slots: Vec::with_capacity(limit), searches: Vec::with_capacity(centres.len()) };
        if let Some(grid) = index.prepare(objects, has_moved, radius) {
            grid.prefetch(centres, radius);
            for &centre in centres {
                let Some(found) = grid.search(centre, radius).filter(|found| all.slots.len() + found.len() <= limit)
                else {
                    break;
                };
                let touched = objects.select_among(found, tag, &mut all.slots);
                all.searches.push(Search { end: all.slots.len(), touched });
            }
        }
        index.searches += all.searches.len();
        objects.neighbours = Some(index);
        all
    }

    fn query_near_by_place(&mut self, centre @ [x, y]: [f64; 2], radius: f64, tag: Option<&str>) -> Selection {
        let neighbour = |objects: &Objects, slot| Neighbour::new(slot, objects.exact_screen_position(slot), centre);
        let [left, top, right, bottom] =
            [x - radius, y - radius, x + radius, y + radius].map(|edge| edge.floor() as i32);
        let area = WorldRect::from_edges(left, top, right, bottom).inflated(2);
        let mut selection = self.query_area(area, |objects, slot| neighbour(objects, slot).is_within(radius), tag);
        let mut found: Vec<_> = selection.slots.iter().map(|&slot| neighbour(&self.objects, slot)).collect();
        found.sort_unstable();
        selection.slots.iter_mut().zip(found).for_each(|(slot, found)| *slot = found.slot);
        selection
    }
}

impl Objects {
    /// Adds the live objects with `tag` among these few to `slots`, nearest first. Returns how many count as touched.
    #[inline]
    fn select_among(&mut self, found: &mut [Neighbour], tag: Option<&str>, slots: &mut Vec<Slot>) -> usize {
        found.sort_unstable();
        let mut touched = 0;
        for &mut Neighbour { slot, .. } in found {
            // A spawn that was taken back has left no slot.
            if (slot as usize) < self.slot_count() && self.is_live(slot) {
                touched += 1;
                if tag.is_none_or(|tag| self.has_tag(slot, tag)) {
                    slots.push(slot);
                }
            }
        }
        tag.map_or(touched, |tag| touched.min(self.tag_index().with(tag).len()))
    }
}
