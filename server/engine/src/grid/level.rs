//! One level of a grid: boxes sorted by the cell of their top-left corner.
//!
//! No box is larger than a cell, so two that overlap are in neighbouring cells. Cells share the buckets of a table that
//! is about as long as there are boxes, so that empty space costs nothing. Neighbours in a row have neighbouring buckets.

use std::ops::{ControlFlow, Range};

use spritecast_protocol::WorldRect;

use super::Entry;
use crate::store::Slot;

/// How many boxes are tested at once.
pub(super) const LANES: usize = 8;
/// In a shorter table, the neighbours of a cell could share a bucket.
const FEWEST_BUCKETS: usize = 64;

/// Which bucket a place falls in.
#[derive(Clone, Copy, Default)]
pub(super) struct Cells {
    /// 2³² over the size of a cell.
    scale: [u32; 2],
    /// From a cell's bucket to that of the cell below.
    pub stride: u32,
    /// The last bucket.
    pub mask: u32,
}

impl Cells {
    fn new(size: [u32; 2], buckets: usize) -> Self {
        // The golden ratio spreads the rows of any region most evenly over the table.
        let stride = ((buckets as u64 * 0x9E37_79B9) >> 32) as u32 | 1;
        let scale = size.map(|side| ((1 << 32) / u64::from(side)).min(u32::MAX.into()) as u32);
        Self { scale, stride, mask: buckets as u32 - 1 }
    }

    #[inline(always)]
    fn cell(self, axis: usize, at: i32) -> u32 {
        ((u64::from(at as u32 ^ (1 << 31)) * u64::from(self.scale[axis])) >> 32) as u32
    }

    #[inline(always)]
    fn bucket_of_cell(self, column: u32, row: u32) -> usize {
        (row.wrapping_mul(self.stride).wrapping_add(column) & self.mask) as usize
    }

    #[inline(always)]
    pub fn bucket(self, [x, y]: [i32; 2]) -> usize {
        self.bucket_of_cell(self.cell(0, x), self.cell(1, y))
    }
}

#[derive(Default)]
pub(crate) struct Level {
    /// The largest width and the largest height of its boxes.
    reach: [u32; 2],
    pub(super) cells: Cells,
    /// Where each bucket begins in the columns. Past the last bucket it repeats their length.
    pub(super) starts: Vec<u32>,
    /// Left, top, right and bottom, with [`LANES`] to spare.
    pub(super) edges: [Vec<i32>; 4],
    slots: Vec<Slot>,
    notes: Vec<u32>,
}

impl Level {
    pub fn count(&self) -> usize {
        self.slots.len()
    }

    /// Gives the box at an index.
    #[inline(always)]
    pub fn entries(&self) -> impl Fn(usize) -> Entry + Copy {
        // Slices of one known length need one bounds check between them.
        let (count, [lefts, tops, rights, bottoms]) = (self.count(), &self.edges);
        let (lefts, tops, rights, bottoms) = (&lefts[..count], &tops[..count], &rights[..count], &bottoms[..count]);
        let (slots, notes) = (&self.slots[..], &self.notes[..count]);
        #[inline(always)]
        move |index| {
            let (start, end) = ([lefts[index], tops[index]], [rights[index], bottoms[index]]);
            Entry { start, end, slot: slots[index], note: notes[index] }
        }
    }

    pub(super) fn memory(&self) -> usize {
        4 * (6 * self.slots.capacity() + self.starts.capacity())
    }

    /// Only the slots are sorted. The columns are then gathered one axis at a time, so that what each pass reads at
    /// random fits in the cache.
    #[inline(always)]
    pub(super) fn fill(&mut self, slots: &[Slot], reach: [u32; 2], entry: impl Fn(Slot) -> Entry) {
        let cells = Cells::new(reach, slots.len().next_power_of_two().max(FEWEST_BUCKETS));
        (self.reach, self.cells) = (reach, cells);
        // The notes hold the buckets until those are sorted.
        self.notes.resize(slots.len(), 0);
        for (bucket, &slot) in self.notes.iter_mut().zip(slots) {
            *bucket = cells.bucket(entry(slot).start) as u32;
        }
        self.sort(slots);

        self.edges.iter_mut().for_each(|edge| edge.resize(slots.len() + LANES, 0));
        let [lefts, tops, rights, bottoms] = &mut self.edges;
        for ((&slot, left), right) in self.slots.iter().zip(lefts).zip(rights) {
            (*left, *right) = (entry(slot).start[0], entry(slot).end[0]);
        }
        for ((&slot, top), bottom) in self.slots.iter().zip(tops).zip(bottoms) {
            (*top, *bottom) = (entry(slot).start[1], entry(slot).end[1]);
        }
        for (&slot, note) in self.slots.iter().zip(&mut self.notes) {
            *note = entry(slot).note;
        }
    }

    #[inline(never)]
    fn sort(&mut self, slots: &[Slot]) {
        self.starts.clear();
        self.starts.resize(self.cells.mask as usize + 5, 0);
        self.slots.resize(slots.len(), 0);
        let (starts, sorted) = (&mut self.starts[..], &mut self.slots[..]);
        self.notes.iter().for_each(|&bucket| starts[bucket as usize] += 1);
        let mut end = 0;
        for start in starts.iter_mut() {
            end += *start;
            *start = end;
        }
        for (&slot, &bucket) in slots.iter().zip(&self.notes) {
            starts[bucket as usize] -= 1;
            sorted[starts[bucket as usize] as usize] = slot;
        }
    }

    /// The indexes of `count` buckets in a row, which may run over the end of the table.
    fn spans(&self, first: usize, count: usize) -> [Range<usize>; 2] {
        let (buckets, start) = (self.cells.mask as usize + 1, |bucket: usize| self.starts[bucket] as usize);
        [start(first)..start(buckets.min(first + count)), 0..start((first + count).saturating_sub(buckets))]
    }

    /// Visits each box that overlaps `rect` once.
    #[inline]
    pub fn visit(&self, rect: WorldRect, mut found: impl FnMut(&Entry) -> ControlFlow<()>) -> ControlFlow<()> {
        if rect.is_empty() {
            return ControlFlow::Continue(());
        }
        let (cells, Entry { start, end, .. }) = (self.cells, Entry::new(rect, 0));
        let entry = self.entries();
        let overlaps = |entry: &Entry| {
            (entry.start[0] < end[0])
                & (entry.start[1] < end[1])
                & (start[0] < entry.end[0])
                & (start[1] < entry.end[1])
        };
        let [columns, rows] = [0, 1].map(|axis| {
            cells.cell(axis, start[axis].saturating_sub_unsigned(self.reach[axis] - 1))
                ..cells.cell(axis, end[axis] - 1) + 1
        });
        if columns.len().saturating_mul(rows.len()) >= self.count() {
            return (0..self.count()).map(entry).filter(overlaps).try_for_each(|entry| found(&entry));
        }
        for row in rows {
            for span in self.spans(cells.bucket_of_cell(columns.start, row), columns.len()) {
                // Another row may share these buckets, and has its own turn.
                let in_row = |entry: &Entry| cells.cell(1, entry.start[1]) == row;
                span.map(entry).filter(overlaps).filter(in_row).try_for_each(|entry| found(&entry))?;
            }
        }
        ControlFlow::Continue(())
    }

    /// Visits each pair of one of its boxes and one of `other`'s that overlap.
    pub fn cross(&self, other: &Self, mut found: impl FnMut(&Entry, &Entry) -> ControlFlow<()>) -> ControlFlow<()> {
        let cost = |asker: &Self, asked: &Self| {
            let rows = (asker.reach[1] / asked.reach[1]) as usize + 2;
            asker.count() * rows.min(asked.count())
        };
        let (asker, asked) = if cost(self, other) <= cost(other, self) { (self, other) } else { (other, self) };
        let mut askers = (0..asker.count()).map(asker.entries());
        askers.try_for_each(|one| asked.visit(one.rect(), |another| found(&one, another)))
    }
}
