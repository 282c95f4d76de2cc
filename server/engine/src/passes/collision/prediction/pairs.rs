//! Finds in which of the coming ticks two objects on their trajectories touch, with a SIMD lane for each tick.

use std::{
    ops::{ControlFlow, Range},
    sync::{Mutex, PoisonError},
};

use fearless_simd::{Level, Simd, dispatch, i32x16, prelude::*};
use fearless_simd_macros::simd;

use super::trajectory::{AxisMotion, PREDICTED};
use crate::{
    parallel,
    store::{
        Contact, Slot, SmallMask,
        grid::{Entry, GridLevel, PairSink},
        radix,
    },
};

/// The most ticks that one prediction covers. Each has a bit in a pair.
pub(super) const MAX_TICKS: usize = 16;
/// Two slots and the bits of the ticks share a word.
pub(super) const MAX_SLOTS: usize = 1 << ((64 - MAX_TICKS) / 2);
/// Threads take the boxes in parts of this size, so that they end at about the same time.
const BOXES_PER_PART: usize = 4_096;

/// What a search for pairs reads.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    /// The boxes that the objects sweep in `ticks`.
    pub swept: &'a GridLevel,
    pub motions: &'a [[AxisMotion; 2]],
    pub masks: &'a [SmallMask],
    /// The last tick that is covered, counted from 0.
    pub last_tick: i32,
    /// The search gives up past so many tests of two swept boxes or two masks.
    pub max_tests: usize,
}

/// The pairs that touch in any tick of a prediction.
#[derive(Default)]
pub(super) struct Pairs {
    /// From the highest bits down: the lower slot, the higher slot, and a bit for each tick in which they touch. Sorted.
    words: Vec<u64>,
    slot_bits: u32,
    /// No tick has more overlapping boxes than this.
    pub max_overlaps: usize,
}

impl Pairs {
    pub fn memory(&self) -> usize {
        8 * self.words.capacity()
    }

    /// Replaces the pairs. Breaks if the search gave up.
    pub fn find(&mut self, search: Search<'_>, simd: Level, threads: usize) -> ControlFlow<()> {
        let slot_bits = search.motions.len().next_power_of_two().ilog2();
        self.words.clear();
        let shared = Mutex::new(Sink::new(search, slot_bits, std::mem::take(&mut self.words)));
        let total = || shared.lock().unwrap_or_else(PoisonError::into_inner);
        let count = search.swept.count();
        parallel::for_each(threads, (0..count).step_by(BOXES_PER_PART), |first| {
            let Some(max_tests) = search.max_tests.checked_sub(total().tests) else { return };
            let mut own = Sink::new(Search { max_tests, ..search }, slot_bits, Vec::with_capacity(2 * BOXES_PER_PART));
            let _ = dispatch!(simd, simd => join(simd, first..count.min(first + BOXES_PER_PART), &mut own));
            let mut total = total();
            total.words.extend(own.words);
            total.tests += own.tests;
            total.overlaps.iter_mut().zip(own.overlaps).for_each(|(sum, own)| *sum += own);
        });
        let Sink { mut words, tests, overlaps, .. } = shared.into_inner().unwrap_or_else(PoisonError::into_inner);
        if tests > search.max_tests {
            return ControlFlow::Break(());
        }
        radix::sort(&mut words, &mut Vec::new(), MAX_TICKS as u32..MAX_TICKS as u32 + 2 * slot_bits);
        *self = Self { words, slot_bits, max_overlaps: overlaps.into_iter().max().unwrap_or(0) as usize };
        ControlFlow::Continue(())
    }

    /// Replaces `contacts` by the pairs of two [`PREDICTED`] slots that touch in a tick, in order.
    #[inline(never)]
    pub fn select(&self, tick: i32, states: &[u8], contacts: &mut Vec<Contact>) {
        contacts.clear();
        let (mut touching, mut kept) = ([0; 512], [Contact::default(); 512]);
        for batch in self.words.chunks(touching.len()) {
            let mut count = 0;
            for &word in batch {
                touching[count % 512] = word >> MAX_TICKS;
                count += (word >> tick) as usize & 1;
            }
            let mut kept_count = 0;
            for &word in &touching[..count] {
                let [a, b] = [(word >> self.slot_bits) as Slot, word as Slot & ((1 << self.slot_bits) - 1)];
                kept[kept_count % 512] = Contact::ordered([a, b]);
                kept_count += usize::from(states[a as usize] & states[b as usize] & PREDICTED);
            }
            contacts.extend_from_slice(&kept[..kept_count]);
        }
    }
}

/// The box that a swept entry has, `tick` ticks after the first of `0..=last_tick`.
#[inline(always)]
pub(super) fn entry_at(swept: &Entry, [x, y]: [AxisMotion; 2], tick: i32, last_tick: i32) -> Entry {
    let [left, right] = span_at_start(swept, 0, x, last_tick);
    let [top, bottom] = span_at_start(swept, 1, y, last_tick);
    let [dx, dy] = [x.displacement(tick), y.displacement(tick)];
    Entry { start: [left + dx, top + dy], end: [right + dx, bottom + dy], ..*swept }
}

/// Where the box of a swept entry begins and ends along an axis, in the first tick.
#[inline(always)]
fn span_at_start(swept: &Entry, axis: usize, motion: AxisMotion, last_tick: i32) -> [i32; 2] {
    let displacement = motion.displacement(last_tick);
    [swept.start[axis] - displacement.min(0), swept.end[axis] - displacement.max(0)]
}

struct Sink<'a> {
    search: Search<'a>,
    slot_bits: u32,
    words: Vec<u64>,
    tests: usize,
    /// For each tick, how many boxes overlap.
    overlaps: [i32; MAX_TICKS],
}

impl<'a> Sink<'a> {
    fn new(search: Search<'a>, slot_bits: u32, words: Vec<u64>) -> Self {
        Self { search, slot_bits, words, tests: 0, overlaps: [0; _] }
    }
}

#[simd]
fn join<S: Simd>(simd: S, range: Range<usize>, sink: &mut Sink<'_>) -> ControlFlow<()> {
    sink.search.swept.self_join(simd, range, sink)
}

impl PairSink for Sink<'_> {
    #[inline(never)]
    fn take<S: Simd>(&mut self, simd: S, _: &GridLevel, firsts: &[i32], seconds: &[i32]) -> ControlFlow<()> {
        for (firsts, seconds) in firsts.chunks(BATCH).zip(seconds.chunks(BATCH)) {
            test_batch(simd, self, firsts, seconds);
        }
        if self.tests > self.search.max_tests { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// The pairs whose offsets are kept at a time.
const BATCH: usize = 64;

/// A pair whose swept boxes overlap.
#[derive(Clone, Copy, Default)]
struct Candidate {
    /// From the first box to the second, for each axis and tick.
    offsets: [[i32; MAX_TICKS]; 2],
    bitmaps: [u32; 2],
    /// The word of the pair, with the bits of the ticks in which the boxes overlap.
    word: u64,
}

#[simd]
fn test_batch<S: Simd>(simd: S, sink: &mut Sink<'_>, firsts: &[i32], seconds: &[i32]) {
    let Search { swept, motions, masks, last_tick, .. } = sink.search;
    let (entry, ticks) = (swept.entries(), i32x16::from_fn(simd, |lane| lane as i32));
    let (is_covered, mut overlaps) = (ticks.simd_le(last_tick), i32x16::from_slice(simd, &sink.overlaps));
    let (mut candidates, mut overlapping) = ([Candidate::default(); BATCH], 0u64);
    for (index, ((&first, &second), candidate)) in firsts.iter().zip(seconds).zip(&mut candidates).enumerate() {
        let (a, b) = (entry(first as u32 as usize), entry(second as u32 as usize));
        let (own, theirs, mut overlap) = (motions[a.slot as usize], motions[b.slot as usize], is_covered);
        for axis in 0..2 {
            let [start, end] = span_at_start(&a, axis, own[axis], last_tick);
            let [their_start, their_end] = span_at_start(&b, axis, theirs[axis], last_tick);
            let offsets = theirs[axis].displacements(ticks) - own[axis].displacements(ticks) + (their_start - start);
            overlap = overlap & offsets.simd_lt(end - start) & offsets.simd_gt(their_start - their_end);
            offsets.store_slice(&mut candidate.offsets[axis]);
        }
        overlaps = overlap.select(overlaps + 1, overlaps);
        let (bits, slots) = (overlap.to_bitmask(), Contact::new(a.slot, b.slot).slots().map(u64::from));
        candidate.word = (slots[0] << sink.slot_bits | slots[1]) << MAX_TICKS | bits;
        candidate.bitmaps = [a.payload, b.payload];
        overlapping |= u64::from(bits != 0) << index;
    }
    overlaps.store_slice(&mut sink.overlaps);

    let (mut words, mut count, mut tests) = ([0; BATCH], 0, firsts.len());
    while overlapping != 0 {
        let Candidate { offsets: [dx, dy], bitmaps, word } = &candidates[overlapping.trailing_zeros() as usize % BATCH];
        overlapping &= overlapping - 1;
        let (one, other) = (&masks[bitmaps[0] as usize], &masks[bitmaps[1] as usize]);
        let (mut untested, mut touching) = (*word as u16, 0);
        tests += untested.count_ones() as usize;
        while untested != 0 {
            let tick = untested.trailing_zeros() as usize % MAX_TICKS;
            untested &= untested - 1;
            touching |= u64::from(one.touches(simd, other, [dx[tick], dy[tick]])) << tick;
        }
        words[count % BATCH] = word >> MAX_TICKS << MAX_TICKS | touching;
        count += usize::from(touching != 0);
    }
    sink.words.extend_from_slice(&words[..count]);
    sink.tests += tests;
}
