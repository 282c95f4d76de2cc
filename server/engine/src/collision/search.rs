//! Finds the pairs that touch, within a cap on the work.

use std::ops::ControlFlow;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::{
    Contact,
    narrow::{Narrow, work_of},
};
use crate::{
    Tuning,
    grid::{Entry, Grid, Level},
    store::{Flags, Objects},
};

/// A thread pays for itself from this many boxes on.
const BOXES_PER_THREAD: usize = 25_000;

/// One tick's search.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub objects: &'a Objects,
    pub awake: &'a Grid,
    pub resting: &'a Grid,
    pub tuning: Tuning,
    pub cap: usize,
}

impl Search<'_> {
    /// Puts every touching pair that has an awake object in `found`, and gives the work. Gives none past the cap.
    pub fn all(self, found: &mut Vec<Contact>) -> Option<usize> {
        let mut narrow = Narrow::new(self.objects, self.cap, std::mem::take(found));
        let whole = dispatch!(self.tuning.simd, simd => self.test_levels(simd, &mut narrow)).is_continue();
        *found = narrow.found;
        whole.then_some(narrow.work)
    }

    fn test_levels<S: Simd>(self, simd: S, narrow: &mut Narrow<'_>) -> ControlFlow<()> {
        let levels = self.awake.levels();
        // The resting grid still holds objects that have woken or left.
        let is_current = |a: &Entry, b: &Entry| {
            (self.objects.bodies.flags(a.slot) | self.objects.bodies.flags(b.slot)).contains(Flags::RESTING)
        };
        for (index, level) in levels.iter().enumerate() {
            self.test_level(simd, level, narrow)?;
            for smaller in &levels[index + 1..] {
                level.cross(smaller, |a, b| narrow.test(simd, a, b))?;
            }
            for resting in self.resting.levels() {
                level.cross(resting, |a, b| if is_current(a, b) { narrow.test(simd, a, b) } else { narrow.go_on() })?;
            }
        }
        ControlFlow::Continue(())
    }

    fn test_level<S: Simd>(self, simd: S, level: &Level, narrow: &mut Narrow<'_>) -> ControlFlow<()> {
        let parts = (level.count() / BOXES_PER_THREAD).min(self.tuning.threads);
        if parts <= 1 {
            return join(simd, level, [0, 1], narrow);
        }
        std::thread::scope(|scope| {
            let test_part = move |part| {
                let mut own = Narrow::new(self.objects, self.cap, Vec::new());
                let _ = join(simd, level, [part, parts], &mut own);
                own
            };
            let threads: Vec<_> = (1..parts)
                .map(|part| std::thread::Builder::new().spawn_scoped(scope, move || test_part(part)))
                .collect();
            let _ = join(simd, level, [0, parts], narrow);
            for (thread, part) in threads.into_iter().zip(1..) {
                let other = match thread {
                    Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                    Err(_) => test_part(part),
                };
                narrow.work += other.work;
                narrow.found.extend(other.found);
            }
        });
        narrow.go_on()
    }

    /// For a world past its cap, with no object resting. Each object has an equal share of the work. One that needs
    /// more is crowded, and a pair of two crowded objects stays as it is in `before`. All other pairs are tested.
    pub fn uncrowded(self, before: &[Contact], found: &mut Vec<Contact>) {
        let objects = self.objects;
        let share = self.cap / objects.roster.colliders.len().max(1);
        let (mut crowded, mut neighbours) = (vec![false; objects.records.len()], Vec::new());
        found.clear();
        for &slot in &objects.roster.colliders {
            let (solid, mut work) = (objects.solid(slot), 0);
            neighbours.clear();
            let visit = self.awake.visit(solid.rect, |other| {
                if other.slot != slot {
                    work += work_of(solid.rect, other.rect());
                    neighbours.push(other.slot);
                }
                if work > share { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            crowded[slot as usize] = visit.is_break();
            if visit.is_continue() {
                let untested = neighbours.iter().filter(|&&other| other > slot || crowded[other as usize]);
                let touched =
                    untested.filter(|&&other| objects.may_touch(slot, other) && solid.touches(objects.solid(other)));
                found.extend(touched.map(|&other| Contact::new(slot, other)));
            }
        }
        found.extend(before.iter().filter(|contact| contact.slots().iter().all(|&slot| crowded[slot as usize])));
    }
}

#[simd]
fn join<S: Simd>(simd: S, level: &Level, part: [usize; 2], narrow: &mut Narrow<'_>) -> ControlFlow<()> {
    let (count, [part, parts]) = (level.count(), part);
    level.join(simd, count * part / parts..count * (part + 1) / parts, narrow)
}
