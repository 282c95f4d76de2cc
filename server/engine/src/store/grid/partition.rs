//! Sorts the boxes of a level that is larger than the processor's cache, on several threads.
//!
//! It is a counting sort in two stages, each of which works on a part that fits the cache. The first sorts each run of
//! consecutive slots by *partition*, which is a range of buckets. The second sorts each partition by bucket.

use std::{mem::take, ops::Range};

use super::{Entry, GridLevel, level::CellHash};
use crate::{
    parallel,
    store::{Slot, radix::counts_to_starts},
};

/// The slots of a run.
const RUN: usize = 16_384;
/// The buckets of a partition.
const PARTITION: usize = 16_384;

pub(super) struct Partitioner {
    pub threads: usize,
    /// The result of the first stage. It is kept only to reuse its allocation.
    staged: Vec<Entry>,
}

/// The part of a level that one partition fills.
struct Output<'a> {
    /// The index of its first box.
    first: u32,
    starts: &'a mut [u32],
    edges: [&'a mut [i32]; 4],
    slots: &'a mut [Slot],
    payloads: &'a mut [u32],
}

impl Partitioner {
    /// With fewer boxes than this, one stage is quicker.
    pub const MIN_BOXES: usize = 4 * RUN;

    pub fn new() -> Self {
        Self { threads: 1, staged: Vec::new() }
    }

    pub fn memory(&self) -> usize {
        size_of::<Entry>() * self.staged.capacity()
    }

    /// Fills a level that has been resized for these slots.
    #[inline(always)]
    pub fn fill(&mut self, level: &mut GridLevel, slots: &[Slot], entry: impl Fn(Slot) -> Entry + Sync) {
        let cells = level.cells;
        let partitions = (cells.mask as usize + 1) / PARTITION;
        // For each run, where each partition ends in it.
        let mut ends = vec![0; slots.len().div_ceil(RUN) * partitions];
        self.staged.resize(slots.len(), Entry::default());
        let runs = slots.chunks(RUN).zip(self.staged.chunks_mut(RUN)).zip(ends.chunks_mut(partitions));
        parallel::for_each(self.threads, runs, |((slots, staged), ends)| {
            let partition = |entry: Entry| cells.bucket(entry.start) / PARTITION;
            slots.iter().for_each(|&slot| ends[partition(entry(slot))] += 1);
            counts_to_starts(ends);
            // Writing in order brings the run into the cache much sooner than the scattered writes would.
            staged.fill(Entry::default());
            for entry in slots.iter().map(|&slot| entry(slot)) {
                let end = &mut ends[partition(entry)];
                staged[*end as usize] = entry;
                *end += 1;
            }
        });
        self.sort_partitions(level, &ends, partitions);
    }

    #[inline(never)]
    fn sort_partitions(&self, level: &mut GridLevel, ends: &[u32], partitions: usize) {
        let ranges = |partition: usize| {
            ends.chunks(partitions).zip((0..).step_by(RUN)).map(move |(ends, first): (_, usize)| {
                let start = partition.checked_sub(1).map_or(0, |before| ends[before]);
                first + start as usize..first + ends[partition] as usize
            })
        };
        let (cells, (starts, past_end)) = (level.cells, level.starts.split_at_mut(partitions * PARTITION));
        past_end.fill(self.staged.len() as u32);
        let edges = level.edges.each_mut().map(|edge| &mut edge[..]);
        let mut rest = Output { first: 0, starts, edges, slots: &mut level.slots, payloads: &mut level.payloads };
        let outputs =
            (0..partitions).map(|index| (index, rest.split_off(ranges(index).map(|range| range.len()).sum())));
        parallel::for_each(self.threads, outputs, |(index, output)| {
            output.fill(cells, &self.staged, &ranges(index).collect::<Vec<_>>());
        });
    }
}

impl Output<'_> {
    /// Takes the first partition, which has so many boxes.
    fn split_off(&mut self, count: usize) -> Self {
        fn front<'a, T>(slice: &mut &'a mut [T], count: usize) -> &'a mut [T] {
            let front;
            (front, *slice) = take(slice).split_at_mut(count);
            front
        }
        self.first += count as u32;
        Self {
            first: self.first - count as u32,
            starts: front(&mut self.starts, PARTITION),
            edges: self.edges.each_mut().map(|edge| front(edge, count)),
            slots: front(&mut self.slots, count),
            payloads: front(&mut self.payloads, count),
        }
    }

    /// Sorts the entries in these ranges of `staged` by bucket.
    fn fill(self, cells: CellHash, staged: &[Entry], ranges: &[Range<usize>]) {
        let Self { first, starts, edges: [lefts, tops, rights, bottoms], slots, payloads } = self;
        // Until the entries are copied, `payloads` holds their buckets, and `slots` their indexes in order.
        let mut buckets = &mut payloads[..];
        for range in ranges {
            let own;
            (own, buckets) = buckets.split_at_mut(range.len());
            for (bucket, entry) in own.iter_mut().zip(&staged[range.clone()]) {
                *bucket = (cells.bucket(entry.start) % PARTITION) as u32;
            }
        }
        starts.fill(0);
        slots.fill(0);
        payloads.iter().for_each(|&bucket| starts[bucket as usize] += 1);
        let mut end = first;
        for start in starts.iter_mut() {
            end += *start;
            *start = end;
        }
        let mut buckets = payloads.iter();
        for range in ranges {
            for (index, &bucket) in range.clone().zip(&mut buckets) {
                starts[bucket as usize] -= 1;
                slots[(starts[bucket as usize] - first) as usize] = index as u32;
            }
        }
        let count = slots.len();
        let (lefts, tops, rights, bottoms) =
            (&mut lefts[..count], &mut tops[..count], &mut rights[..count], &mut bottoms[..count]);
        for (index, (slot, payload)) in slots.iter_mut().zip(payloads).enumerate() {
            let entry = staged[*slot as usize];
            ([lefts[index], tops[index]], [rights[index], bottoms[index]]) = (entry.start, entry.end);
            (*slot, *payload) = (entry.slot, entry.payload);
        }
    }
}
