//! Finds the overlapping pairs within one level, several boxes at a time.

use std::ops::{ControlFlow, Range};

use fearless_simd::{Simd, i32x8, prelude::*};

use super::{Level, level::LANES};

/// Pairs are handed on in batches that stay in the fastest cache.
const BATCH: usize = 1024;

/// Takes pairs of overlapping boxes.
pub(crate) trait PairSink {
    /// Each pair is an index into `level` from `firsts`, and one from `seconds`.
    fn take<S: Simd>(&mut self, simd: S, level: &Level, firsts: &[i32], seconds: &[i32]) -> ControlFlow<()>;
}

impl Level {
    /// Gives `sink` each overlapping pair once, when called for ranges that cover its entries.
    #[inline(always)]
    pub fn join<S: Simd>(&self, simd: S, range: Range<usize>, sink: &mut impl PairSink) -> ControlFlow<()> {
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
            // The rest of its own cell and the one to the right, then the three below. The others find it.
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
