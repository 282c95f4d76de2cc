//! Finds the overlapping pairs within one level of a grid, testing several boxes at a time with SIMD.

use std::ops::{ControlFlow, Range};

use fearless_simd::{Simd, i32x8, mask32x8, prelude::*};

use super::{Entry, GridLevel, level::LANES};

/// Pairs are handed on in batches that stay in the fastest cache.
const BATCH: usize = 512;
/// So many boxes are tested before their pairs are listed. Each has a bit in one word.
const BOXES: usize = 64;

/// A consumer of pairs of overlapping boxes.
pub(crate) trait PairSink {
    /// The n-th pair is `firsts[n]` and `seconds[n]`, which are indexes into `level`. A break ends the search.
    fn take<S: Simd>(&mut self, simd: S, level: &GridLevel, firsts: &[i32], seconds: &[i32]) -> ControlFlow<()>;
}

/// Pairs that have yet to be handed on.
struct Pairs {
    firsts: [i32; BATCH + 2 * LANES * BOXES],
    seconds: [i32; BATCH + 2 * LANES * BOXES],
    count: usize,
}

impl Pairs {
    /// Adds the pairs of the box `first` and each of the [`LANES`] boxes from `from` whose bit is set.
    #[inline(always)]
    fn push<S: Simd>(&mut self, simd: S, count: usize, first: usize, from: usize, bits: u8) -> usize {
        let seconds = i32x8::from_fn(simd, |lane| lane as i32) + from as i32;
        i32x8::splat(simd, first as i32).store_slice(&mut self.firsts[count..count + LANES]);
        seconds
            .compress(mask32x8::from_bitmask(simd, bits.into()))
            .store_slice(&mut self.seconds[count..count + LANES]);
        count + bits.count_ones() as usize
    }

    #[inline(always)]
    fn hand_on<S: Simd>(&mut self, simd: S, level: &GridLevel, sink: &mut impl PairSink) -> ControlFlow<()> {
        let count = std::mem::take(&mut self.count);
        sink.take(simd, level, &self.firsts[..count], &self.seconds[..count])
    }
}

/// A bit for each of the first [`LANES`] boxes of `span` that overlaps `entry`.
#[inline(always)]
fn overlapping<S: Simd>(simd: S, [lefts, tops, rights, bottoms]: [&[i32]; 4], entry: &Entry, span: Range<usize>) -> u8 {
    let part = span.start..span.start + LANES;
    let overlap = i32x8::from_slice(simd, &lefts[part.clone()]).simd_lt(entry.end[0])
        & i32x8::from_slice(simd, &tops[part.clone()]).simd_lt(entry.end[1])
        & i32x8::from_slice(simd, &rights[part.clone()]).simd_gt(entry.start[0])
        & i32x8::from_slice(simd, &bottoms[part]).simd_gt(entry.start[1]);
    (overlap.to_bitmask() & ((1 << (span.end - span.start).min(LANES)) - 1)) as u8
}

impl GridLevel {
    /// The indexes of all boxes in the pairs that [`Self::self_join`] finds for a `range`, which is not empty.
    ///
    /// 1. The range itself, and the rest of the cells up to the one on its right.
    /// 2. The cells below it.
    /// 3. The first buckets, where those two go on if they pass the end of the table.
    pub fn reach(&self, range: Range<usize>) -> [Range<usize>; 3] {
        let (cells, entry) = (self.cells, self.entries());
        let [first, last] = [range.start, range.end - 1].map(|index| cells.bucket(entry(index).start));
        let [beside, wrapped] = cells.spans(&self.starts, first, last - first + 2);
        let [below, wrapped_below] = cells.spans(&self.starts, cells.below_left(first), last - first + 3);
        [range.start..beside.end, below, 0..wrapped.end.max(wrapped_below.end)]
    }

    /// Gives `sink` the pairs that the boxes in `range` are responsible for. Calls whose ranges partition the level
    /// find each overlapping pair exactly once.
    ///
    /// A box is tested against the later boxes of its cell, the cell to the right, and the three cells below. The boxes in its
    /// other neighbouring cells find it in the same way.
    #[inline(always)]
    pub fn self_join<S: Simd>(&self, simd: S, range: Range<usize>, sink: &mut impl PairSink) -> ControlFlow<()> {
        let (cells, starts, entry) = (self.cells, &self.starts[..], self.entries());
        let (buckets, length, [lefts, tops, rights, bottoms]) =
            (cells.mask as usize + 1, self.count() + LANES, &self.edges);
        let edges = [&lefts[..length], &tops[..length], &rights[..length], &bottoms[..length]];
        let mut pairs = Pairs { firsts: [0; _], seconds: [0; _], count: 0 };
        // The boxes beside one, those below it, and those of either that wrap round the table.
        let spans = |index: usize, entry: &Entry| {
            let own = cells.bucket(entry.start);
            let below = cells.below_left(own);
            let wrapped = (own + 2).max(below + 3).saturating_sub(buckets);
            ([index + 1..starts[own + 2] as usize, starts[below] as usize..starts[below + 3] as usize], wrapped)
        };

        // No loop has a call, which would spill the vectors, or a store whose place waits for a long test.
        for first in range.clone().step_by(BOXES) {
            let (mut tests, mut has_more) = ([(0, [0; 2]); BOXES], 0u64);
            let indexes = first..range.end.min(first + BOXES);
            for (test, index) in tests.iter_mut().zip(indexes.clone()) {
                let entry = entry(index);
                let ([beside, below], wrapped) = spans(index, &entry);
                let is_long = (beside.end > beside.start + LANES) | (below.end > below.start + LANES) | (wrapped > 0);
                has_more |= u64::from(is_long) << (index - first);
                *test = (
                    below.start as u32,
                    [overlapping(simd, edges, &entry, beside), overlapping(simd, edges, &entry, below)],
                );
            }
            let mut count = pairs.count;
            for (&(below, bits), index) in tests.iter().zip(indexes) {
                count = pairs.push(simd, count, index, index + 1, bits[0]);
                count = pairs.push(simd, count, index, below as usize, bits[1]);
            }
            pairs.count = count;
            while has_more != 0 {
                let index = first + has_more.trailing_zeros() as usize;
                has_more &= has_more - 1;
                let entry = entry(index);
                let ([beside, below], wrapped) = spans(index, &entry);
                for span in
                    [beside.start + LANES..beside.end, below.start + LANES..below.end, 0..starts[wrapped] as usize]
                {
                    for from in span.clone().step_by(LANES) {
                        if pairs.count > BATCH {
                            pairs.hand_on(simd, self, sink)?;
                        }
                        pairs.count = pairs.push(
                            simd,
                            pairs.count,
                            index,
                            from,
                            overlapping(simd, edges, &entry, from..span.end),
                        );
                    }
                }
            }
            if pairs.count >= BATCH {
                pairs.hand_on(simd, self, sink)?;
            }
        }
        pairs.hand_on(simd, self, sink)
    }
}
