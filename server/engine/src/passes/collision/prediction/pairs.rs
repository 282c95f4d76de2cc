//! Finds in which of the coming ticks two objects on their trajectories touch, with a SIMD lane for each tick.

use std::{
    ops::{ControlFlow, Range},
    sync::{Mutex, PoisonError},
};

use fearless_simd::{Level, Simd, dispatch, i32x16, prelude::*, u64x8};
use fearless_simd_macros::simd;

use super::trajectory::{AxisMotion, is_predicted};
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
/// A partition has the pairs of 2 to the power of this many lower slots, so that it is sorted within the cache.
const PARTITION_BITS: u32 = 14;
/// The pairs of one tick are selected from so many at a time, which stay in the fastest cache.
const SELECTED: usize = 512;
/// The pairs whose offsets are kept at a time.
const BATCH: usize = 64;

/// What a search for pairs reads.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    /// The boxes that the objects sweep until the last tick.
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
    /// A word for each pair, in sorted partitions by the lower slot. From the highest bits down, a word has the lower slot, the
    /// higher slot, and a bit for each tick in which they touch.
    partitions: Vec<Vec<u64>>,
    slot_bits: u32,
    /// No tick has more overlapping boxes than this.
    pub max_overlaps: usize,
}

impl Pairs {
    pub fn memory(&self) -> usize {
        8 * self.partitions.iter().map(Vec::capacity).sum::<usize>()
    }

    /// Replaces the pairs. Breaks if the search gave up.
    pub fn find(&mut self, search: Search<'_>, simd: Level, threads: usize) -> ControlFlow<()> {
        let slot_bits = search.motions.len().next_power_of_two().ilog2();
        self.partitions.resize(search.motions.len().div_ceil(1 << PARTITION_BITS), Vec::new());
        self.partitions.iter_mut().for_each(Vec::clear);
        let shared = Mutex::new((&mut self.partitions, Counts::default()));
        let total = || shared.lock().unwrap_or_else(PoisonError::into_inner);
        let count = search.swept.count();
        parallel::for_each(threads, (0..count).step_by(BOXES_PER_PART), |first| {
            let Some(max_tests) = search.max_tests.checked_sub(total().1.tests) else { return };
            let mut own = Sink::new(Search { max_tests, ..search }, slot_bits);
            let _ = dispatch!(simd, simd => join(simd, first..count.min(first + BOXES_PER_PART), &mut own));
            let (partitions, counts) = &mut *total();
            for word in own.words {
                let words = &mut partitions[(word >> (MAX_TICKS as u32 + slot_bits + PARTITION_BITS)) as usize];
                if words.len() == words.capacity() {
                    words.reserve_exact(words.len() / 4 + 1_024);
                }
                words.push(word);
            }
            counts.tests += own.counts.tests;
            counts.overlaps.iter_mut().zip(own.counts.overlaps).for_each(|(sum, own)| *sum += own);
        });
        let Counts { tests, overlaps } = total().1;
        if tests > search.max_tests {
            return ControlFlow::Break(());
        }
        let key = MAX_TICKS as u32..MAX_TICKS as u32 + slot_bits + slot_bits.min(PARTITION_BITS);
        parallel::for_each(threads, self.partitions.iter_mut(), |words| {
            // A copy is sorted, so that the partition keeps its allocation.
            let mut sorted = words.clone();
            radix::sort(&mut sorted, &mut Vec::new(), key.clone());
            words.copy_from_slice(&sorted);
        });
        (self.slot_bits, self.max_overlaps) = (slot_bits, overlaps.into_iter().max().unwrap_or(0) as usize);
        ControlFlow::Continue(())
    }

    /// Adds the pairs within `keys` that touch in a tick to `contacts`, in order. Only slots whose bit is set in `predicted` count.
    pub fn select(&self, simd: Level, tick: i32, predicted: &[u64], keys: Range<Contact>, contacts: &mut Vec<Contact>) {
        let pair = |word: u64| {
            let slots = word >> MAX_TICKS;
            Contact::ordered([slots >> self.slot_bits, slots & ((1 << self.slot_bits) - 1)].map(|slot| slot as Slot))
        };
        let parts = self.partitions.iter().map(|words| {
            let [first, last] = [keys.start, keys.end].map(|bound| words.partition_point(|&word| pair(word) < bound));
            &words[first..last]
        });
        let (mut touching, mut kept) = ([0; SELECTED + 8], [Contact::default(); SELECTED]);
        for batch in parts.flat_map(|words| words.chunks(SELECTED)) {
            let count =
                dispatch!(simd, simd => select_touching(simd, batch, tick as u32, self.slot_bits, &mut touching));
            let mut kept_count = 0;
            for &word in &touching[..count] {
                let [a, b] = [(word >> 32) as Slot, word as Slot];
                kept[kept_count % SELECTED] = Contact::ordered([a, b]);
                kept_count += usize::from(is_predicted(predicted, a) & is_predicted(predicted, b));
            }
            contacts.extend_from_slice(&kept[..kept_count]);
        }
    }
}

/// Writes the pairs that touch in a tick to the start of `touching`, with 32 bits for each slot, and returns their number.
#[simd]
fn select_touching<S: Simd>(simd: S, words: &[u64], tick: u32, slot_bits: u32, touching: &mut [u64]) -> usize {
    let (whole, rest) = words.as_chunks::<8>();
    let (mut last, mut count) = ([0; 8], 0);
    last[..rest.len()].copy_from_slice(rest);
    for words in whole.iter().chain([&last]) {
        let words = u64x8::from_slice(simd, words);
        let (touches, slots) = ((words & (1 << tick)).simd_eq(1 << tick), words >> MAX_TICKS as u32);
        let pairs = (slots >> slot_bits) << 32 | slots & ((1 << slot_bits) - 1);
        pairs.compress(touches).store_slice(&mut touching[count..count + 8]);
        count += touches.to_bitmask().count_ones() as usize;
    }
    count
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

#[derive(Clone, Copy, Default)]
struct Counts {
    tests: usize,
    /// For each tick, how many boxes overlap.
    overlaps: [i32; MAX_TICKS],
}

struct Sink<'a> {
    search: Search<'a>,
    slot_bits: u32,
    words: Vec<u64>,
    counts: Counts,
    /// These two are kept only to be used again.
    gathered: Vec<[[AxisMotion; 2]; 2]>,
    candidates: Vec<Candidate>,
}

impl<'a> Sink<'a> {
    fn new(search: Search<'a>, slot_bits: u32) -> Self {
        Self {
            search,
            slot_bits,
            words: Vec::with_capacity(2 * BOXES_PER_PART),
            counts: Counts::default(),
            gathered: Vec::new(),
            candidates: vec![Candidate::default(); BATCH],
        }
    }
}

#[simd]
fn join<S: Simd>(simd: S, range: Range<usize>, sink: &mut Sink<'_>) -> ControlFlow<()> {
    sink.search.swept.self_join(simd, range, sink)
}

impl PairSink for Sink<'_> {
    #[inline(never)]
    fn take<S: Simd>(&mut self, simd: S, level: &GridLevel, firsts: &[i32], seconds: &[i32]) -> ControlFlow<()> {
        // A loop of its own lets the processor fetch many motions from memory at once.
        let (entry, motions) = (level.entries(), self.search.motions);
        let motion = |index: i32| motions[entry(index as u32 as usize).slot as usize];
        let mut gathered = std::mem::take(&mut self.gathered);
        gathered.clear();
        gathered.extend(firsts.iter().zip(seconds).map(|(&first, &second)| [motion(first), motion(second)]));
        for ((firsts, seconds), motions) in firsts.chunks(BATCH).zip(seconds.chunks(BATCH)).zip(gathered.chunks(BATCH))
        {
            test_batch(simd, self, [firsts, seconds], motions);
        }
        self.gathered = gathered;
        if self.counts.tests > self.search.max_tests { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// A pair whose swept boxes overlap.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Candidate {
    /// From the first box to the second, for each axis and tick.
    offsets: [[i32; MAX_TICKS]; 2],
    bitmaps: [u32; 2],
    /// The word of the pair, with the bits of the ticks in which the boxes overlap.
    word: u64,
}

#[simd]
fn test_batch<S: Simd>(simd: S, sink: &mut Sink<'_>, [firsts, seconds]: [&[i32]; 2], motions: &[[[AxisMotion; 2]; 2]]) {
    let Search { swept, masks, last_tick, .. } = sink.search;
    let (entry, ticks) = (swept.entries(), i32x16::from_fn(simd, |lane| lane as i32));
    let (is_covered, mut overlaps) = (ticks.simd_le(last_tick), i32x16::from_slice(simd, &sink.counts.overlaps));
    let (candidates, mut overlapping) = (&mut sink.candidates[..BATCH], 0u64);
    let pairs = firsts.iter().zip(seconds).zip(motions);
    for (index, (((&first, &second), [own, theirs]), candidate)) in pairs.zip(&mut *candidates).enumerate() {
        let (a, b) = (entry(first as u32 as usize), entry(second as u32 as usize));
        let mut overlap = is_covered;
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
    overlaps.store_slice(&mut sink.counts.overlaps);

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
    sink.counts.tests += tests;
}
