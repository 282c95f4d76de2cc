//! Predicts the contacts of objects that fly straight for several ticks at once, so that a large world sorts its boxes and
//! its pairs only once in that time.
//!
//! Prediction changes no result. Every tick checks each object against its trajectory, and one that is elsewhere, or has
//! another look, is searched like any other object.

mod minkowski;
mod pairs;
mod search;
mod trajectory;

use std::ops::{ControlFlow, Range};

use fearless_simd::{Level, dispatch};

use self::{
    minkowski::MinkowskiTable,
    pairs::{MAX_SLOTS, Pairs},
    search::Search,
    trajectory::{MAX_TICKS, Trajectories, classify, entry_at, is_predicted},
};
use super::broad::BOXES_PER_THREAD;
use crate::{
    parallel,
    store::{
        Contact, Objects, Slot, SortedPairs,
        grid::{Entry, Grid, GridLevel},
        scan::{BLOCK, SLOTS_PER_THREAD},
    },
};

/// With fewer colliders than this, a search in every tick costs no more.
const MIN_COLLIDERS: usize = 256;
/// A search for one object among the predicted ones costs about as much as this many objects do in an ordinary search.
const COST_OF_UNPREDICTED: usize = 8;
/// The pixels along an axis that a predicted object may cover. The grid's cells grow by this.
const MAX_DISPLACEMENT: f64 = 64.0;
/// A crowded world is not predicted, since its one long tick would be too long. This is for each object.
const MAX_WORK_PER_OBJECT: usize = 4;
/// Nor is one with more boxes than this in a cell, as tiny objects have beside a few large or fast ones.
const MAX_OCCUPANCY: usize = 48;
/// Overlapping pairs of a predicted object and another one go to the narrow phase so many at a time.
const JOIN_BATCH: usize = 64;
/// The fewest and the most ticks for which a world is left alone after a prediction that did not pay.
const BACKOFF: [u64; 2] = [16, 1_024];

/// What the collision pass knows of a tick before it searches.
#[derive(Clone, Copy)]
pub(super) struct TickInput<'a> {
    pub objects: &'a Objects,
    pub number: u64,
    /// The colliders that are awake.
    pub colliders: &'a [Slot],
    /// How many are asleep.
    pub sleepers: usize,
    /// The work of the last search.
    pub last_work: usize,
    /// A prediction takes memory that no result needs, so none is made while that is short.
    pub is_short_of_memory: bool,
    pub simd: Level,
    pub threads: usize,
}

impl TickInput<'_> {
    /// Whether a prediction pays, although it leaves out so many awake colliders.
    fn can_afford(self, unpredicted: usize) -> bool {
        COST_OF_UNPREDICTED * (unpredicted + self.sleepers) <= self.colliders.len()
    }
}

/// Decides when to predict.
#[derive(Default)]
pub(super) struct Predictor {
    current: Option<Box<Prediction>>,
    /// No prediction is made before this tick. `None` until a world's first search, which shows how crowded it is.
    next_attempt: Option<u64>,
    backoff: u64,
}

/// The contacts of some objects in some consecutive ticks.
pub(super) struct Prediction {
    simd: Level,
    /// The number of the first tick. The last one and the current one are counted from it.
    first_tick: u64,
    last_tick: i32,
    tick: i32,
    trajectories: Trajectories,
    /// The boxes that the objects sweep in those ticks.
    swept: Grid,
    pairs: Pairs,
    /// A bit for each slot: whether its object is as predicted in the current tick.
    predicted: Vec<u64>,
    /// The awake colliders that are not, in spawn order.
    pub unpredicted: Vec<Slot>,
}

impl Predictor {
    pub fn memory(&self) -> usize {
        self.current.as_deref().map_or(0, Prediction::memory)
    }

    /// The contacts among the objects that are as predicted in this tick.
    pub fn contacts(&self) -> Option<&dyn SortedPairs> {
        self.current.as_deref().map(|current| current as _)
    }

    /// How many objects were as predicted in the last tick.
    pub fn predicted_count(&self) -> usize {
        self.current.iter().flat_map(|current| &current.predicted).map(|word| word.count_ones() as usize).sum()
    }

    /// The prediction for a tick, if one pays. A new one takes over the memory of `spare`, and one that ends leaves its own there.
    pub fn predict(&mut self, tick: TickInput<'_>, spare: &mut Grid) -> Option<&Prediction> {
        if self.current.as_mut().is_some_and(|current| current.advance(tick)) {
            return self.current.as_deref();
        }
        let (objects, colliders) = (tick.objects, tick.colliders.len());
        let has_paid = self.current.as_ref().map(|current| 2 * current.tick >= current.last_tick);
        let is_suitable = colliders >= MIN_COLLIDERS.max(objects.slot_count() / 4)
            && objects.slot_count() <= MAX_SLOTS
            && tick.last_work <= MAX_WORK_PER_OBJECT * colliders
            && !tick.is_short_of_memory
            && tick.can_afford(0);
        let next_attempt = *self.next_attempt.get_or_insert(tick.number + 1);
        if has_paid.is_none() && (!is_suitable || tick.number < next_attempt) {
            return None;
        } else if has_paid == Some(true) {
            self.backoff = 0;
        }
        let prediction =
            self.current.get_or_insert_with(|| Box::new(Prediction::new(tick.simd, std::mem::take(spare))));
        if has_paid == Some(false) || !is_suitable || !prediction.renew(tick) {
            *spare = std::mem::take(&mut prediction.swept);
            self.give_up(tick.number);
        }
        self.current.as_deref()
    }

    /// Frees the prediction's memory.
    pub fn shrink(&mut self) {
        if let Some(current) = &self.current {
            self.give_up(current.first_tick + current.tick as u64);
        }
    }

    /// Drops the prediction, and makes none for a while. That while doubles until one pays.
    pub fn give_up(&mut self, tick: u64) {
        self.backoff = (2 * self.backoff).clamp(BACKOFF[0], BACKOFF[1]);
        (self.current, self.next_attempt) = (None, Some(tick + self.backoff));
    }
}

impl SortedPairs for Prediction {
    fn list(&self, keys: Range<Contact>, pairs: &mut Vec<Contact>) {
        self.pairs.select(self.simd, self.tick, &self.predicted, keys, pairs);
    }
}

impl Prediction {
    /// One that covers no tick yet. `swept` only gives its memory.
    fn new(simd: Level, swept: Grid) -> Self {
        let (trajectories, pairs, predicted, unpredicted) = Default::default();
        Self { simd, first_tick: 0, last_tick: -1, tick: 0, trajectories, swept, pairs, predicted, unpredicted }
    }

    fn memory(&self) -> usize {
        let Self { trajectories, swept, pairs, predicted, unpredicted, first_tick: _, last_tick: _, tick: _, simd: _ } =
            self;
        trajectories.memory() + swept.memory() + pairs.memory() + 8 * predicted.capacity() + 4 * unpredicted.capacity()
    }

    /// Predicts from this tick on. Returns whether that pays.
    fn renew(&mut self, tick: TickInput<'_>) -> bool {
        let TickInput { objects, simd, .. } = tick;
        // Fast objects are predicted for fewer ticks.
        let chosen = [MAX_TICKS, MAX_TICKS / 2].into_iter().find_map(|ticks| {
            dispatch!(simd, simd => self.trajectories.take(simd, objects, MAX_DISPLACEMENT / ticks as f64));
            let slots = self.trajectories.slots(tick.colliders);
            // Room is left for the objects that will turn.
            tick.can_afford(2 * (tick.colliders.len() - slots.len())).then_some((ticks, slots))
        });
        let Some((ticks, slots)) = chosen else { return false };
        (self.first_tick, self.last_tick) = (tick.number, ticks as i32 - 1);
        let threads = parallel::threads_for(slots.len(), BOXES_PER_THREAD, tick.threads);
        self.swept.threads = threads;
        self.swept.fill_one_level(&slots, self.trajectories.swept_entries(objects.columns(), self.last_tick));
        let masks = objects.bitmaps().small_masks();
        let minkowski = dispatch!(simd, _ => MinkowskiTable::new(masks, slots.len()));
        let search = Search {
            swept: &self.swept.levels()[0],
            motions: &self.trajectories.motions,
            masks,
            minkowski: minkowski.as_ref(),
            last_tick: self.last_tick,
            max_tests: (MAX_WORK_PER_OBJECT + 1) * ticks * slots.len(),
        };
        search.swept.mean_occupancy() <= MAX_OCCUPANCY
            && self.pairs.find(search, simd, threads).is_continue()
            && self.advance(tick)
    }

    /// Checks every object against its trajectory. Returns whether the prediction covers this tick, and still pays.
    fn advance(&mut self, tick: TickInput<'_>) -> bool {
        let TickInput { objects, simd, .. } = tick;
        self.tick = tick.number.wrapping_sub(self.first_tick).min(MAX_TICKS as u64) as i32;
        if self.tick > self.last_tick || objects.slot_count() < self.trajectories.motions.len() {
            return false;
        }
        self.trajectories.drop_replaced_bitmaps(objects);
        self.predicted.resize(objects.slot_count().div_ceil(64), 0);
        let mut lists = vec![Vec::new(); objects.slot_count().div_ceil(BLOCK)];
        let threads = parallel::threads_for(objects.slot_count(), SLOTS_PER_THREAD, tick.threads);
        let (trajectories, columns, ticks) = (&self.trajectories, objects.columns(), self.tick);
        parallel::for_each(
            threads,
            self.predicted.chunks_mut(BLOCK / 64).zip(&mut lists).enumerate(),
            |(index, (predicted, list))| {
                *list = dispatch!(simd, simd => classify(simd, trajectories, columns, ticks, index * BLOCK, predicted));
            },
        );
        self.unpredicted = lists.concat();
        tick.can_afford(self.unpredicted.len())
    }

    /// An upper bound on the work that testing the predicted objects against each other would take.
    pub fn work(&self) -> usize {
        self.pairs.max_overlaps
    }

    /// Visits each pair of a box of `level` and a predicted object that overlap in the current tick.
    pub fn join(&self, level: &GridLevel, found: &mut dyn FnMut(&Entry, &Entry) -> ControlFlow<()>) -> ControlFlow<()> {
        // Whether a pair overlaps is unpredictable, so those that do are collected without a branch.
        let (mut pairs, mut count) = ([[Entry::default(); 2]; JOIN_BATCH], 0);
        let mut hand_on = |pairs: &[[Entry; 2]]| pairs.iter().try_for_each(|[other, entry]| found(other, entry));
        level.join(&self.swept.levels()[0], |other, swept| {
            let entry = entry_at(swept, self.trajectories.motions[swept.slot as usize], self.tick, self.last_tick);
            let overlaps = |axis: usize| (entry.start[axis] < other.end[axis]) & (other.start[axis] < entry.end[axis]);
            pairs[count % JOIN_BATCH] = [*other, entry];
            count += usize::from(overlaps(0) & overlaps(1) & is_predicted(&self.predicted, swept.slot));
            if count < JOIN_BATCH { ControlFlow::Continue(()) } else { hand_on(&pairs[..std::mem::take(&mut count)]) }
        })?;
        hand_on(&pairs[..count])
    }
}
