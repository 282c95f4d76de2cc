//! Finds in which of the coming ticks two objects on their trajectories touch, with a SIMD lane for each tick.
//!
//! A point or a size is packed as `x + (y << 16)`, so that one instruction serves both axes. That wraps, but the
//! difference between two nearby points is exact.

use std::ops::{ControlFlow, Range};

use fearless_simd::{Simd, i32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;

use super::{
    minkowski::MinkowskiTable,
    trajectory::{AxisMotion, MAX_TICKS, entry_at},
};
use crate::store::{
    Contact, Slot, SmallMask,
    grid::{GridLevel, PairSink},
};

/// Threads take the boxes in parts of at most this size.
const BOXES_PER_PART: usize = 1_024;
/// A part is made smaller if its pairs may have more boxes than this, so that their paths stay in the cache.
const MAX_NEARBY: usize = 4 * BOXES_PER_PART;
/// The pairs whose boxes are tested before their masks are.
const BATCH: usize = 256;
/// The bits of a packed point that are set if either coordinate is negative.
const SIGNS: u32 = 0x8000_8000;

/// What a search for pairs reads.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    /// The boxes that the objects sweep until the last tick.
    pub swept: &'a GridLevel,
    pub motions: &'a [[AxisMotion; 2]],
    pub masks: &'a [SmallMask],
    /// Without it, the masks are compared in each tick.
    pub minkowski: Option<&'a MinkowskiTable>,
    /// The last tick that is covered, counted from 0.
    pub last_tick: i32,
    /// The search gives up past so many tests of two swept boxes or two masks.
    pub max_tests: usize,
}

/// The result of a search in a part of the swept boxes.
pub(super) struct Found {
    /// A word for each pair. From the highest bits down, it has the lower slot, the higher slot, and a bit for each
    /// tick in which they touch.
    pub words: Vec<u64>,
    pub counts: Counts,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    /// The pairs whose swept boxes overlap.
    pub pairs: usize,
    /// For each tick, how many boxes overlap.
    pub overlaps: [i32; MAX_TICKS],
}

impl Counts {
    /// The tests of two swept boxes, and of two masks in one tick.
    pub fn tests(&self) -> usize {
        self.pairs + self.overlaps.iter().map(|&count| count as usize).sum::<usize>()
    }

    pub fn add(&mut self, other: Self) {
        self.pairs += other.pairs;
        self.overlaps.iter_mut().zip(other.overlaps).for_each(|(sum, count)| *sum += count);
    }
}

impl Search<'_> {
    /// The bits of a slot in the word of a pair.
    pub fn slot_bits(self) -> u32 {
        self.motions.len().next_power_of_two().ilog2()
    }
}

/// Cuts the indexes of the swept boxes into parts. Below a few boxes that lie far apart there may be most of the world.
pub(super) fn parts(swept: &GridLevel) -> Vec<Range<usize>> {
    let nearby = |part: Range<usize>| swept.reach(part).iter().map(Range::len).sum::<usize>();
    let (mut parts, mut first) = (Vec::new(), 0);
    while first < swept.count() {
        let most = MAX_NEARBY.max(2 * nearby(first..first + 1));
        let mut count = BOXES_PER_PART.min(swept.count() - first);
        while nearby(first..first + count) > most {
            count /= 2;
        }
        parts.push(first..first + count);
        first += count;
    }
    parts
}

/// Finds the pairs that the swept boxes in `part` are responsible for. It stops early past [`Search::max_tests`].
#[simd]
pub(super) fn search_part<S: Simd>(simd: S, search: Search<'_>, part: Range<usize>) -> Found {
    let found = Found { words: Vec::with_capacity(4 * part.len()), counts: Counts::default() };
    let mut sink = Sink { search, nearby: Nearby::new(simd, search, part.clone()), found };
    let _ = search.swept.self_join(simd, part, &mut sink);
    sink.found
}

/// Where the box of an object begins in each tick.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Path([u32; MAX_TICKS]);

#[derive(Clone, Copy)]
struct Body {
    /// From the first pixel of the box to its last.
    extent: u32,
    slot: Slot,
    bitmap: u32,
}

/// The objects that the pairs of one part may have. Each is in many pairs, so its path is worked out beforehand.
struct Nearby {
    /// Their indexes among the swept boxes.
    spans: [Range<usize>; 3],
    paths: Vec<Path>,
    bodies: Vec<Body>,
}

impl Nearby {
    #[inline(always)]
    fn new<S: Simd>(simd: S, Search { swept, motions, last_tick, .. }: Search<'_>, part: Range<usize>) -> Self {
        let (spans, entry) = (swept.reach(part), swept.entries());
        // A loop of its own lets the processor fetch many motions from memory at once.
        let mut gathered = Vec::with_capacity(spans.iter().map(Range::len).sum());
        for span in spans.clone() {
            gathered.extend(span.map(|index| (index, motions[entry(index).slot as usize])));
        }
        let (mut paths, mut bodies) = (Vec::with_capacity(gathered.len()), Vec::with_capacity(gathered.len()));
        let (ticks, pack) = (i32x16::from_fn(simd, |lane| lane as i32), |[x, y]: [i32; 2]| x.wrapping_add(y << 16));
        for (index, [x, y]) in gathered {
            let first = entry_at(&entry(index), [x, y], 0, last_tick);
            let path = x.displacements(ticks) + (y.displacements(ticks) << 16) + pack(first.start);
            paths.push(Path(path.bitcast::<u32x16<S>>().into()));
            let extent = pack([first.end[0] - first.start[0] - 1, first.end[1] - first.start[1] - 1]) as u32;
            bodies.push(Body { extent, slot: first.slot, bitmap: first.payload });
        }
        Self { spans, paths, bodies }
    }

    /// Translates indexes among the swept boxes into indexes of `paths` and `bodies`.
    #[inline(always)]
    fn locate(&self, indexes: &[i32]) -> [u32; BATCH] {
        let mut located = [0; BATCH];
        // The third span starts at 0.
        let [first, second, _] = self.spans.clone().map(|span| [span.start as u32, span.len() as u32]);
        for (located, &index) in located.iter_mut().zip(indexes) {
            let [in_first, in_second] = [(index as u32).wrapping_sub(first[0]), (index as u32).wrapping_sub(second[0])];
            let in_others = if in_second < second[1] { in_second } else { second[1] + index as u32 };
            *located = if in_first < first[1] { in_first } else { first[1] + in_others };
        }
        located
    }
}

struct Sink<'a> {
    search: Search<'a>,
    nearby: Nearby,
    found: Found,
}

impl PairSink for Sink<'_> {
    #[inline(never)]
    fn take<S: Simd>(&mut self, simd: S, _: &GridLevel, firsts: &[i32], seconds: &[i32]) -> ControlFlow<()> {
        for (firsts, seconds) in firsts.chunks(BATCH).zip(seconds.chunks(BATCH)) {
            test_batch(simd, self, [firsts, seconds]);
        }
        if self.found.counts.tests() > self.search.max_tests {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

/// Tests pairs whose swept boxes overlap.
#[simd]
fn test_batch<S: Simd>(simd: S, Sink { search, nearby, found }: &mut Sink<'_>, pairs: [&[i32]; 2]) {
    let (firsts, seconds) = (nearby.locate(pairs[0]), nearby.locate(pairs[1]));
    let (paths, bodies) = (&nearby.paths[..], &nearby.bodies[..nearby.paths.len()]);
    let is_covered = i32x16::from_fn(simd, |lane| lane as i32).simd_le(search.last_tick);
    let mut overlaps = i32x16::from_slice(simd, &found.counts.overlaps);
    let (mut candidates, mut candidate_count) = ([(0, 0); BATCH], 0);
    for index in 0..pairs[0].len().min(BATCH) {
        let [a, b] = [firsts[index] as usize, seconds[index] as usize];
        let offsets = u32x16::from_slice(simd, &paths[b].0) - u32x16::from_slice(simd, &paths[a].0);
        let margins = (offsets + bodies[b].extent) | (u32x16::splat(simd, bodies[a].extent) - offsets);
        let overlap = is_covered & (margins & SIGNS).simd_eq(0);
        overlaps = overlap.select(overlaps + 1, overlaps);
        let ticks = overlap.to_bitmask() as u16;
        candidates[candidate_count % BATCH] = (index as u16, ticks);
        candidate_count += usize::from(ticks != 0);
    }
    overlaps.store_slice(&mut found.counts.overlaps);

    let (mut words, mut count, slot_bits) = ([0; BATCH], 0, search.slot_bits());
    for &(index, ticks) in &candidates[..candidate_count] {
        let [a, b] = [firsts[index as usize % BATCH] as usize, seconds[index as usize % BATCH] as usize];
        let offsets = u32x16::from_slice(simd, &paths[b].0) - u32x16::from_slice(simd, &paths[a].0);
        let bitmaps = [bodies[a].bitmap, bodies[b].bitmap];
        let touching = match search.minkowski {
            Some(minkowski) => ticks & minkowski.of(bitmaps).contains(offsets),
            None => {
                compare_masks(&search.masks[bitmaps[0] as usize], &search.masks[bitmaps[1] as usize], offsets, ticks)
            }
        };
        let [lower, higher] = Contact::new(bodies[a].slot, bodies[b].slot).slots();
        words[count % BATCH] = (u64::from(lower) << slot_bits | u64::from(higher)) << MAX_TICKS | u64::from(touching);
        count += usize::from(touching != 0);
    }
    found.words.extend_from_slice(&words[..count]);
    found.counts.pairs += pairs[0].len();
}

/// Those of the `ticks` in which two masks touch.
#[inline(always)]
fn compare_masks<S: Simd>(one: &SmallMask, other: &SmallMask, offsets: u32x16<S>, mut ticks: u16) -> u16 {
    let (simd, offsets, mut touching) = (offsets.simd, offsets.bitcast::<i32x16<S>>(), 0);
    let (dx, dy) = (offsets << 16 >> 16, (offsets + 0x8000) >> 16);
    while ticks != 0 {
        let tick = ticks.trailing_zeros() as usize % MAX_TICKS;
        ticks &= ticks - 1;
        touching |= u16::from(one.touches(simd, other, [dx[tick], dy[tick]])) << tick;
    }
    touching
}

#[cfg(test)]
mod tests {
    use spritecast_protocol::WorldRect;

    use super::*;
    use crate::store::grid::{Entry, Grid};

    #[test]
    fn a_long_strip_and_an_outlier_give_parts_with_few_boxes_nearby() {
        let slots: Vec<Slot> = (0..40_000).collect();
        for outlier in (1..40).map(|step| -7_000 * step) {
            let left = |slot: Slot| if slot == 0 { outlier } else { slot as i32 };
            let mut grid = Grid::default();
            grid.fill_one_level(&slots, |slot| Entry::new(WorldRect::new(left(slot), 0, 8, 8), slot));
            let (swept, parts) = (&grid.levels()[0], parts(&grid.levels()[0]));
            assert!(parts.iter().cloned().flatten().eq(0..slots.len()) && parts.len() < 80, "{outlier}");
            for part in parts {
                assert!(swept.reach(part).iter().map(Range::len).sum::<usize>() <= MAX_NEARBY, "{outlier}");
            }
        }
    }
}
