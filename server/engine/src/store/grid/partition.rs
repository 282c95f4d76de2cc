//! Sorts the boxes of a level that is larger than the processor's cache, on several threads.
//!
//! It is a counting sort in two stages, each of which works on a part that fits the cache. The first distributes each run of
//! consecutive slots among the *partitions*, which are ranges of buckets. The second sorts each partition by bucket.

use std::mem::take;

use super::{Entry, GridLevel, level::CellHash};
use crate::{
    parallel,
    store::{
        Slot,
        radix::{counts_to_ends, counts_to_starts},
    },
};

/// The slots of a run.
const RUN: usize = 16_384;
/// The buckets of a partition.
const PARTITION: usize = 16_384;
/// With fewer boxes than this, one stage is quicker.
pub(super) const MIN_BOXES: usize = 4 * RUN;

/// Some consecutive boxes of a level.
struct Boxes<'a> {
    edges: [&'a mut [i32]; 4],
    slots: &'a mut [Slot],
    payloads: &'a mut [u32],
}

/// Fills a level that has been resized for these slots.
#[inline(always)]
pub(super) fn fill(level: &mut GridLevel, slots: &[Slot], threads: usize, entry: impl Fn(Slot) -> Entry + Sync) {
    let cells = level.cells;
    let count = |run: &[Slot], counts: &mut [u32]| {
        run.iter().for_each(|&slot| counts[cells.bucket(entry(slot).start) / PARTITION] += 1);
    };
    let distribute = |run: &[Slot], starts: &mut [u32], staged: &mut [Entry]| {
        for entry in run.iter().map(|&slot| entry(slot)) {
            let next = &mut starts[cells.bucket(entry.start) / PARTITION];
            staged[*next as usize] = entry;
            *next += 1;
        }
    };
    sort(level, slots, threads, &count, &distribute);
}

/// Adds the boxes of a run to the count of each partition.
type Count<'a> = &'a (dyn Fn(&[Slot], &mut [u32]) + Sync);
/// Lists the entries of a run in the order of their partitions, given where each partition starts.
type Distribute<'a> = &'a (dyn Fn(&[Slot], &mut [u32], &mut [Entry]) + Sync);

fn sort(level: &mut GridLevel, slots: &[Slot], threads: usize, count: Count<'_>, distribute: Distribute<'_>) {
    let (cells, partitions) = (level.cells, (level.cells.mask as usize + 1) / PARTITION);
    let mut counts = vec![vec![0; partitions]; slots.len().div_ceil(RUN)];
    parallel::for_each(threads, slots.chunks(RUN).zip(&mut counts), |(run, counts)| count(run, counts));

    // Each run has a segment of its own in each partition.
    let (starts, past_end) = level.starts.split_at_mut(partitions * PARTITION);
    past_end.fill(slots.len() as u32);
    let mut all = Boxes::new(&mut level.edges, &mut level.slots, &mut level.payloads);
    let (mut segments, mut sizes): (Vec<Vec<_>>, _) =
        (counts.iter().map(|_| Vec::new()).collect(), vec![0; partitions]);
    for (partition, size) in sizes.iter_mut().enumerate() {
        for (segments, counts) in segments.iter_mut().zip(&counts) {
            segments.push(all.split_off(counts[partition] as usize));
            *size += counts[partition];
        }
    }
    parallel::for_each(threads, slots.chunks(RUN).zip(counts).zip(segments), |((run, mut starts), segments)| {
        let mut staged = vec![Entry::default(); run.len()];
        counts_to_starts(&mut starts);
        distribute(run, &mut starts, &mut staged);
        for (segment, end) in segments.into_iter().zip(starts) {
            let entries = &staged[end as usize - segment.slots.len()..end as usize];
            segment.overwrite(|index| entries[index]);
        }
    });

    let (mut all, mut end) = (Boxes::new(&mut level.edges, &mut level.slots, &mut level.payloads), 0);
    let parts = sizes.into_iter().zip(starts.chunks_mut(PARTITION)).map(|(size, starts)| {
        end += size;
        (all.split_off(size as usize), starts, end - size)
    });
    parallel::for_each(threads, parts, |(boxes, starts, first)| boxes.sort_by_bucket(cells, starts, first));
}

impl<'a> Boxes<'a> {
    fn new(edges: &'a mut [Vec<i32>; 4], slots: &'a mut [Slot], payloads: &'a mut [u32]) -> Self {
        Self { edges: edges.each_mut().map(|edge| &mut edge[..]), slots, payloads }
    }

    /// Takes so many boxes from the front.
    fn split_off(&mut self, count: usize) -> Self {
        fn front<'a, T>(slice: &mut &'a mut [T], count: usize) -> &'a mut [T] {
            let front;
            (front, *slice) = take(slice).split_at_mut(count);
            front
        }
        Self {
            edges: self.edges.each_mut().map(|edge| front(edge, count)),
            slots: front(&mut self.slots, count),
            payloads: front(&mut self.payloads, count),
        }
    }

    #[inline(always)]
    fn overwrite(self, entry: impl Fn(usize) -> Entry) {
        let Self { edges: [lefts, tops, rights, bottoms], slots, payloads } = self;
        // Slices of one known length share one bounds check.
        let count = slots.len();
        let (lefts, tops, rights, bottoms) =
            (&mut lefts[..count], &mut tops[..count], &mut rights[..count], &mut bottoms[..count]);
        for (index, (slot, payload)) in slots.iter_mut().zip(payloads).enumerate() {
            let entry = entry(index);
            ([lefts[index], tops[index]], [rights[index], bottoms[index]]) = (entry.start, entry.end);
            (*slot, *payload) = (entry.slot, entry.payload);
        }
    }

    /// Sorts the boxes of one partition, the first of which has the index `first` in the level.
    fn sort_by_bucket(self, cells: CellHash, starts: &mut [u32], first: u32) {
        let Self { edges: [lefts, tops, rights, bottoms], slots, payloads } = &self;
        let corners = || lefts.iter().zip(&**tops).map(|(&left, &top)| [left, top]);
        let buckets: Vec<_> = corners().map(|corner| (cells.bucket(corner) % PARTITION) as u16).collect();
        starts.fill(0);
        buckets.iter().for_each(|&bucket| starts[usize::from(bucket)] += 1);
        counts_to_ends(starts, first);
        let mut sorted = vec![Entry::default(); slots.len()];
        let boxes = corners().zip(rights.iter().zip(&**bottoms)).zip(slots.iter().zip(&**payloads));
        for (((start, (&right, &bottom)), (&slot, &payload)), bucket) in boxes.zip(buckets) {
            let place = &mut starts[usize::from(bucket)];
            *place -= 1;
            sorted[(*place - first) as usize] = Entry { start, end: [right, bottom], slot, payload };
        }
        self.overwrite(|index| sorted[index]);
    }
}
