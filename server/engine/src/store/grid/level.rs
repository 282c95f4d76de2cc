//! One level of a grid: boxes sorted by the cell of their top-left corner.
//!
//! No box is larger than a cell, so two that overlap are in neighbouring cells. Cells share the buckets of a table that
//! is about as long as there are boxes, so that empty space costs nothing. Neighbours in a row have neighbouring
//! buckets.

use std::ops::{ControlFlow, Range};

use fearless_simd::{Level, Simd, dispatch, i32x8, prelude::*};
use spritecast_protocol::WorldRect;

use super::{Entry, partition};
use crate::store::{Slot, radix::counts_to_ends};

/// How many boxes are tested at once.
pub(super) const LANES: usize = 8;
/// In a shorter table, the neighbours of a cell could share a bucket.
pub(super) const MIN_BUCKETS: usize = 64;

/// Maps a point to the bucket of its cell.
#[derive(Clone, Copy, Default)]
pub(super) struct CellHash {
    /// 2³² divided by the size of a cell, for each axis.
    scale: [u32; 2],
    /// The distance from a cell's bucket to that of the cell below.
    pub stride: u32,
    /// The number of buckets, which is a power of two, minus 1.
    pub mask: u32,
}

impl CellHash {
    pub fn new(size: [u32; 2], buckets: usize) -> Self {
        // The golden ratio spreads the rows of any region most evenly over the table.
        let stride = ((buckets as u64 * 0x9E37_79B9) >> 32) as u32 | 1;
        let scale = size.map(|side| ((1 << 32) / u64::from(side)).min(u32::MAX.into()) as u32);
        Self { scale, stride, mask: buckets as u32 - 1 }
    }

    #[inline(always)]
    pub fn cell(self, axis: usize, at: i32) -> u32 {
        ((u64::from(at as u32 ^ (1 << 31)) * u64::from(self.scale[axis])) >> 32) as u32
    }

    #[inline(always)]
    pub fn bucket_of_cell(self, column: u32, row: u32) -> usize {
        (row.wrapping_mul(self.stride).wrapping_add(column) & self.mask) as usize
    }

    #[inline(always)]
    pub fn bucket(self, [x, y]: [i32; 2]) -> usize {
        self.bucket_of_cell(self.cell(0, x), self.cell(1, y))
    }

    /// The bucket of the cell that is one row down and one column to the left.
    #[inline(always)]
    pub fn below_left(self, bucket: usize) -> usize {
        (bucket + self.stride as usize - 1) & self.mask as usize
    }

    /// The indexes of the entries in `count` consecutive buckets, given where each bucket `starts`. They are two ranges, since
    /// the buckets may wrap round the table.
    #[inline(always)]
    pub fn spans(self, starts: &[u32], first: usize, count: usize) -> [Range<usize>; 2] {
        let (buckets, start) = (self.mask as usize + 1, |bucket: usize| starts[bucket] as usize);
        [start(first)..start(buckets.min(first + count)), 0..start((first + count).saturating_sub(buckets))]
    }
}

#[derive(Default)]
pub(crate) struct GridLevel {
    /// The largest width and the largest height of the boxes, which is the size of a cell.
    max_size: [u32; 2],
    pub(super) cells: CellHash,
    /// The index of the first box of each bucket. A few more entries at the end hold the number of boxes.
    pub(super) starts: Vec<u32>,
    /// The left, top, right and bottom of each box, padded with [`LANES`] more, so that a vector load stays in bounds.
    pub(super) edges: [Vec<i32>; 4],
    pub(super) slots: Vec<Slot>,
    pub(super) payloads: Vec<u32>,
}

impl GridLevel {
    pub fn count(&self) -> usize {
        self.slots.len()
    }

    /// A function from an index to the entry there.
    #[inline(always)]
    pub fn entries(&self) -> impl Fn(usize) -> Entry + Copy {
        // Slices of one known length share one bounds check.
        let (count, [lefts, tops, rights, bottoms]) = (self.count(), &self.edges);
        let (lefts, tops, rights, bottoms) = (&lefts[..count], &tops[..count], &rights[..count], &bottoms[..count]);
        let (slots, payloads) = (&self.slots[..], &self.payloads[..count]);
        #[inline(always)]
        move |index| {
            let (start, end) = ([lefts[index], tops[index]], [rights[index], bottoms[index]]);
            Entry { start, end, slot: slots[index], payload: payloads[index] }
        }
    }

    /// How many boxes are in the bucket of the average box. [`Self::self_join`] tests each against a few times that many.
    pub fn mean_occupancy(&self) -> usize {
        let squares = self.starts.array_windows().map(|[start, end]| u64::from(end - start).pow(2));
        (squares.sum::<u64>() / self.count().max(1) as u64) as usize
    }

    pub(super) fn memory(&self) -> usize {
        4 * (6 * self.slots.capacity() + self.starts.capacity())
    }

    /// Replaces the level's boxes. Only the slots are sorted. The edges are then gathered one axis at a time, so that
    /// what each loop reads at random fits in the cache.
    #[inline(always)]
    pub(super) fn fill(
        &mut self,
        slots: &[Slot],
        max_size: [u32; 2],
        threads: usize,
        entry: impl Fn(Slot) -> Entry + Sync,
    ) {
        let cells = CellHash::new(max_size, slots.len().next_power_of_two().max(MIN_BUCKETS));
        (self.max_size, self.cells) = (max_size, cells);
        self.starts.resize(cells.mask as usize + 5, 0);
        self.edges.iter_mut().for_each(|edge| edge.resize(slots.len() + LANES, 0));
        self.slots.resize(slots.len(), 0);
        self.payloads.resize(slots.len(), 0);
        if slots.len() >= partition::MIN_BOXES {
            return partition::fill(self, slots, threads, entry);
        }
        // Until the slots are sorted, `payloads` holds each slot's bucket.
        for (bucket, &slot) in self.payloads.iter_mut().zip(slots) {
            *bucket = cells.bucket(entry(slot).start) as u32;
        }
        self.sort(slots);

        let [lefts, tops, rights, bottoms] = &mut self.edges;
        for ((&slot, left), right) in self.slots.iter().zip(lefts).zip(rights) {
            (*left, *right) = (entry(slot).start[0], entry(slot).end[0]);
        }
        for ((&slot, top), bottom) in self.slots.iter().zip(tops).zip(bottoms) {
            (*top, *bottom) = (entry(slot).start[1], entry(slot).end[1]);
        }
        for (&slot, payload) in self.slots.iter().zip(&mut self.payloads) {
            *payload = entry(slot).payload;
        }
    }

    /// A counting sort of the slots by the buckets in `payloads`.
    #[inline(never)]
    fn sort(&mut self, slots: &[Slot]) {
        self.starts.fill(0);
        let (starts, sorted) = (&mut self.starts[..], &mut self.slots[..]);
        self.payloads.iter().for_each(|&bucket| starts[bucket as usize] += 1);
        counts_to_ends(starts, 0);
        for (&slot, &bucket) in slots.iter().zip(&self.payloads) {
            starts[bucket as usize] -= 1;
            sorted[starts[bucket as usize] as usize] = slot;
        }
    }

    /// Visits each box that overlaps `rect` once.
    #[inline]
    pub fn visit(&self, rect: WorldRect, mut found: impl FnMut(&Entry) -> ControlFlow<()>) -> ControlFlow<()> {
        if rect.is_empty() {
            return ControlFlow::Continue(());
        }
        let (cells, area @ Entry { start, end, .. }) = (self.cells, Entry::new(rect, 0));
        if self.count() <= LANES {
            return self.visit_span(0..self.count(), area, found);
        }
        let [columns, rows] = [0, 1].map(|axis| {
            cells.cell(axis, start[axis].saturating_sub_unsigned(self.max_size[axis] - 1))
                ..cells.cell(axis, end[axis] - 1) + 1
        });
        if columns.len().saturating_mul(rows.len()) >= self.count() {
            return self.visit_span(0..self.count(), area, found);
        }
        for row in rows {
            for span in cells.spans(&self.starts, cells.bucket_of_cell(columns.start, row), columns.len()) {
                // Boxes of another row may be in the same buckets. They are visited with their own row.
                self.visit_span(span, area, |entry| match cells.cell(1, entry.start[1]) == row {
                    true => found(entry),
                    false => ControlFlow::Continue(()),
                })?;
            }
        }
        ControlFlow::Continue(())
    }

    /// Visits the boxes with these indexes that overlap `area`. Testing up to 64 before any is visited leaves few
    /// branches to mispredict.
    #[inline(always)]
    fn visit_span(
        &self,
        span: Range<usize>,
        area: Entry,
        mut found: impl FnMut(&Entry) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (entry, mut first) = (self.entries(), span.start);
        while first < span.end {
            let (count, mut overlapping) = (64.min(span.end - first), 0);
            for bit in (0..count).step_by(LANES) {
                let lanes = |edge: usize| self.edges[edge][first + bit..].first_chunk().expect("the edges are padded");
                overlapping |= overlapping_lanes([lanes(0), lanes(1), lanes(2), lanes(3)], area) << bit;
            }
            overlapping &= u64::MAX >> (64 - count);
            while overlapping != 0 {
                found(&entry(first + overlapping.trailing_zeros() as usize))?;
                overlapping &= overlapping - 1;
            }
            first += count;
        }
        ControlFlow::Continue(())
    }

    /// Visits each overlapping pair of a box of this level and one of `other`, with the two in that order.
    pub fn join(&self, other: &Self, mut found: impl FnMut(&Entry, &Entry) -> ControlFlow<()>) -> ControlFlow<()> {
        let cost = |outer: &Self, inner: &Self| {
            let rows = (outer.max_size[1] / inner.max_size[1]) as usize + 2;
            outer.count() * rows.min(inner.count())
        };
        let is_outer = cost(self, other) <= cost(other, self);
        let (outer, inner) = if is_outer { (self, other) } else { (other, self) };
        let mut outer_entries = (0..outer.count()).map(outer.entries());
        outer_entries.try_for_each(|one| {
            inner.visit(one.rect(), |another| {
                let (own, theirs) = if is_outer { (&one, another) } else { (another, &one) };
                found(own, theirs)
            })
        })
    }
}

/// A bit for each of some boxes that overlaps `area`. It takes only the vector instructions that every processor of the
/// target has, so that it can be inlined.
#[inline(always)]
fn overlapping_lanes(edges: [&[i32; LANES]; 4], area: Entry) -> u64 {
    #[inline(always)]
    fn test<S: Simd>(simd: S, [lefts, tops, rights, bottoms]: [&[i32; LANES]; 4], area: Entry) -> u64 {
        let overlap = i32x8::from_slice(simd, lefts).simd_lt(area.end[0])
            & i32x8::from_slice(simd, tops).simd_lt(area.end[1])
            & i32x8::from_slice(simd, rights).simd_gt(area.start[0])
            & i32x8::from_slice(simd, bottoms).simd_gt(area.start[1]);
        overlap.to_bitmask()
    }
    dispatch!(const { Level::baseline() }, simd => test(simd, edges, area))
}
