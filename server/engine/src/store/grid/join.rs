//! Finds the overlapping pairs within one level of a grid, testing several boxes at a time with SIMD.

use std::ops::{ControlFlow, Range};

use fearless_simd::{Simd, i32x8, prelude::*};

use super::{GridLevel, level::LANES};

/// Pairs are handed on in batches that stay in the fastest cache.
const BATCH: usize = 1024;

/// A consumer of pairs of overlapping boxes.
pub(crate) trait PairSink {
    /// The n-th pair is `firsts[n]` and `seconds[n]`, which are indexes into `level`. A break ends the search.
    fn take<S: Simd>(&mut self, simd: S, level: &GridLevel, firsts: &[i32], seconds: &[i32]) -> ControlFlow<()>;
}

impl GridLevel {
    /// Gives `sink` the pairs that the boxes in `range` are responsible for. Calls whose ranges partition the level
    /// find each overlapping pair exactly once.
    #[inline(always)]
    pub fn self_join<S: Simd>(&self, simd: S, range: Range<usize>, sink: &mut impl PairSink) -> ControlFlow<()> {
        let (cells, starts, entry) = (self.cells, &self.starts[..], self.entries());
        let (buckets, length, [lefts, tops, rights, bottoms]) =
            (cells.mask as usize + 1, self.count() + LANES, &self.edges);
        let (lefts, tops, rights, bottoms) = (&lefts[..length], &tops[..length], &rights[..length], &bottoms[..length]);
        let lanes = i32x8::from_fn(simd, |lane| lane as i32);
        let (mut firsts, mut seconds, mut count) = ([0; BATCH + LANES], [0; BATCH + LANES], 0);

        for index in range {
            let entry = entry(index);
            // A macro, since a closure would not be compiled for the chosen instruction set.
            macro_rules! test {
                ($from:expr, $to:expr) => {{
                    let (mut from, to) = ($from as usize, $to as usize);
                    loop {
                        let (indexes, part) = (lanes + from as i32, from..from + LANES);
                        let overlap = indexes.simd_lt(to as i32)
                            & i32x8::from_slice(simd, &lefts[part.clone()]).simd_lt(entry.end[0])
                            & i32x8::from_slice(simd, &tops[part.clone()]).simd_lt(entry.end[1])
                            & i32x8::from_slice(simd, &rights[part.clone()]).simd_gt(entry.start[0])
                            & i32x8::from_slice(simd, &bottoms[part]).simd_gt(entry.start[1]);
                        if count > BATCH {
                            sink.take(simd, self, &firsts[..count], &seconds[..count])?;
                            count = 0;
                        }
                        i32x8::splat(simd, index as i32).store_slice(&mut firsts[count..count + LANES]);
                        indexes.compress(overlap).store_slice(&mut seconds[count..count + LANES]);
                        count += overlap.to_bitmask().count_ones() as usize;
                        from += LANES;
                        if from >= to {
                            break;
                        }
                    }
                }};
            }
            // A box is tested against the later boxes of its cell, the cell to the right, and the three cells below.
            // The boxes in its other neighbouring cells find it in the same way.
            let own = cells.bucket(entry.start);
            let below = (own + cells.stride as usize - 1) & (buckets - 1);
            test!(index + 1, starts[own + 2]);
            test!(starts[below], starts[below + 3]);
            let furthest = (own + 2).max(below + 3);
            if furthest > buckets {
                test!(0, starts[furthest - buckets]);
            }
        }
        sink.take(simd, self, &firsts[..count], &seconds[..count])
    }
}
