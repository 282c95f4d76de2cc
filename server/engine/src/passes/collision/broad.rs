//! The broad phase: goes through the grids, on several threads for a large world, and hands every pair of overlapping
//! boxes to the narrow phase.

use std::{
    ops::ControlFlow,
    sync::{Mutex, PoisonError},
};

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use foldhash::HashSet;

use super::{Collider, may_touch, narrow::NarrowPhase, prediction::Prediction};
use crate::{
    parallel,
    store::{
        Contact, Flags, Objects, Slot,
        grid::{Entry, Grid, GridLevel},
    },
};

/// Waking a thread is worth its cost for this many boxes.
pub(super) const BOXES_PER_THREAD: usize = 25_000;
/// Threads take the boxes in parts of this size, so that they end at about the same time.
const BOXES_PER_PART: usize = 8_192;

/// One tick's search for touching pairs.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub objects: &'a Objects,
    /// Pairs that count as touching already.
    pub forced: &'a HashSet<Contact>,
    /// The awake colliders, except those that `prediction` covers.
    pub awake: &'a Grid,
    pub prediction: Option<&'a Prediction>,
    pub sleeping: &'a Grid,
    pub simd: Level,
    pub threads: usize,
    /// The most work that the search may do.
    pub limit: usize,
}

impl Search<'_> {
    /// Fills `found` with every touching pair that has an awake object, but perhaps not those that are forced, and not those
    /// of two predicted objects.
    /// Returns the work, or `None` past the limit.
    pub fn find_all(self, found: &mut Vec<Contact>) -> Option<usize> {
        let mut narrow = NarrowPhase::new(self.objects, self.forced, self.limit, std::mem::take(found));
        let is_complete = dispatch!(self.simd, simd => self.test_levels(simd, &mut narrow)).is_continue();
        *found = narrow.found;
        is_complete.then_some(narrow.work)
    }

    fn test_levels<S: Simd>(self, simd: S, narrow: &mut NarrowPhase<'_>) -> ControlFlow<()> {
        let (levels, columns) = (self.awake.levels(), self.objects.columns());
        // The grid of sleepers may still hold objects that have woken or been removed.
        let is_asleep = |entry: &Entry| columns.flags(entry.slot).contains(Flags::SLEEPING);
        for (index, level) in levels.iter().enumerate() {
            self.test_level(simd, level, narrow)?;
            for smaller in &levels[index + 1..] {
                level.join(smaller, |a, b| narrow.test(simd, a, b))?;
            }
            for sleeping in self.sleeping.levels() {
                level
                    .join(sleeping, |a, b| if is_asleep(b) { narrow.test(simd, a, b) } else { narrow.check_limit() })?;
            }
        }
        if let Some(prediction) = self.prediction {
            for (grid, must_sleep) in [(self.awake, false), (self.sleeping, true)] {
                for level in grid.levels() {
                    prediction.join(level, &mut |entry, predicted| match must_sleep && !is_asleep(entry) {
                        true => ControlFlow::Continue(()),
                        false => narrow.test(simd, entry, predicted),
                    })?;
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// Tests the pairs within one level.
    fn test_level<S: Simd>(self, simd: S, level: &GridLevel, narrow: &mut NarrowPhase<'_>) -> ControlFlow<()> {
        let threads = parallel::threads_for(level.count(), BOXES_PER_THREAD, self.threads);
        if threads == 1 {
            return test_part(simd, level, [0, 1], narrow);
        }
        let parts = level.count().div_ceil(BOXES_PER_PART);
        self.test_in_parallel(threads, parts, narrow, &|part, narrow| test_part(simd, level, [part, parts], narrow))
    }

    /// Runs `test` for each part, and adds all the results to `narrow`.
    fn test_in_parallel(
        self,
        threads: usize,
        parts: usize,
        narrow: &mut NarrowPhase<'_>,
        test: &(dyn Fn(usize, &mut NarrowPhase<'_>) -> ControlFlow<()> + Sync),
    ) -> ControlFlow<()> {
        let shared = Mutex::new(&mut *narrow);
        let total = || shared.lock().unwrap_or_else(PoisonError::into_inner);
        parallel::for_each(threads, 0..parts, |part| {
            // A part that passes what is left of the limit stops early. The sum of the work then passes the limit too.
            let Some(left) = self.limit.checked_sub(total().work) else { return };
            let mut own = NarrowPhase::new(self.objects, self.forced, left, Vec::with_capacity(BOXES_PER_PART));
            let _ = test(part, &mut own);
            let mut total = total();
            total.work += own.work;
            total.found.extend(own.found);
        });
        narrow.check_limit()
    }

    /// The search for a world that is past its limit. No object may be asleep.
    ///
    /// Each of the `colliders` gets an equal share of the work, and one that needs more counts as crowded. A pair of
    /// two crowded objects stays as it is in `previous`. All other pairs are tested.
    pub fn find_uncrowded(self, colliders: &[Slot], previous: &[Contact], found: &mut Vec<Contact>) {
        let objects = self.objects;
        let share = self.limit / colliders.len().max(1);
        let (mut crowded, mut neighbours) = (vec![false; objects.slot_count()], Vec::new());
        found.clear();
        for &slot in colliders {
            let collider = Collider::of(objects, slot);
            neighbours.clear();
            // Each neighbour is at least one unit of work, so counting them finds most crowded objects.
            let visit = self.awake.visit(collider.rect, |other| {
                if other.slot != slot {
                    neighbours.push(other.slot);
                }
                if neighbours.len() > share { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            let work = || neighbours.iter().map(|&other| collider.work(Collider::of(objects, other))).sum::<usize>();
            crowded[slot as usize] = visit.is_break() || work() > share;
            if !crowded[slot as usize] {
                let untested = neighbours.iter().filter(|&&other| other > slot || crowded[other as usize]);
                let touched = untested.filter(|&&other| {
                    may_touch(objects, slot, other) && collider.touches(Collider::of(objects, other))
                });
                found.extend(touched.map(|&other| Contact::new(slot, other)));
            }
        }
        found.extend(previous.iter().filter(|contact| contact.slots().iter().all(|&slot| crowded[slot as usize])));
    }
}

/// Tests the pairs of one of `parts` equal parts of a level.
#[simd]
fn test_part<S: Simd>(simd: S, level: &GridLevel, part: [usize; 2], narrow: &mut NarrowPhase<'_>) -> ControlFlow<()> {
    let (count, [part, parts]) = (level.count(), part);
    level.self_join(simd, count * part / parts..count * (part + 1) / parts, narrow)
}
