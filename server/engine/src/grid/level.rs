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
    /// Where each bucket begins in `entries`. Past the last bucket it repeats their number.
    pub(super) starts: Vec<u32>,
    pub(super) entries: Vec<Entry>,
    /// Left, top, right and bottom of `entries`, with [`LANES`] to spare.
    pub(super) edges: [Vec<i32>; 4],
    buckets: Vec<u32>,
}

impl Level {
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(super) fn memory(&self) -> usize {
        self.entries.capacity() * (size_of::<Entry>() + 5 * 4) + self.starts.capacity() * 4
    }

    #[inline(always)]
    pub(super) fn fill(&mut self, slots: &[Slot], reach: [u32; 2], entry: impl Fn(Slot) -> Entry) {
        let buckets = slots.len().next_power_of_two().max(FEWEST_BUCKETS);
        let cells = Cells::new(reach, buckets);
        (self.reach, self.cells) = (reach, cells);
        self.buckets.clear();
        self.buckets.extend(slots.iter().map(|&slot| cells.bucket(entry(slot).start) as u32));

        self.starts.clear();
        self.starts.resize(buckets + 4, 0);
        let starts = &mut self.starts[..];
        self.buckets.iter().for_each(|&bucket| starts[bucket as usize] += 1);
        let mut end = 0;
        for start in starts.iter_mut() {
            end += *start;
            *start = end;
        }
        self.entries.resize(slots.len(), Entry::default());
        let entries = &mut self.entries[..];
        for (&slot, &bucket) in slots.iter().zip(&self.buckets) {
            starts[bucket as usize] -= 1;
            entries[starts[bucket as usize] as usize] = entry(slot);
        }

        self.edges.iter_mut().for_each(|edge| edge.resize(slots.len() + LANES, 0));
        let [lefts, tops, rights, bottoms] = &mut self.edges;
        for ((((entry, left), top), right), bottom) in entries.iter().zip(lefts).zip(tops).zip(rights).zip(bottoms) {
            ([*left, *top], [*right, *bottom]) = (entry.start, entry.end);
        }
    }

    /// The entries of `count` buckets in a row, which may run over the end of the table.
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
        let overlaps = |entry: &&Entry| {
            (entry.start[0] < end[0])
                & (entry.start[1] < end[1])
                & (start[0] < entry.end[0])
                & (start[1] < entry.end[1])
        };
        let [columns, rows] = [0, 1].map(|axis| {
            cells.cell(axis, start[axis].saturating_sub_unsigned(self.reach[axis] - 1))
                ..cells.cell(axis, end[axis] - 1) + 1
        });
        if columns.len().saturating_mul(rows.len()) >= self.entries.len() {
            return self.entries.iter().filter(overlaps).try_for_each(found);
        }
        for row in rows {
            for span in self.spans(cells.bucket_of_cell(columns.start, row), columns.len()) {
                // Another row may share these buckets, and has its own turn.
                let in_row = |entry: &&Entry| cells.cell(1, entry.start[1]) == row;
                self.entries[span].iter().filter(overlaps).filter(in_row).try_for_each(&mut found)?;
            }
        }
        ControlFlow::Continue(())
    }

    /// Visits each pair of one of its boxes and one of `other`'s that overlap.
    pub fn cross(&self, other: &Self, mut found: impl FnMut(&Entry, &Entry) -> ControlFlow<()>) -> ControlFlow<()> {
        let cost = |asker: &Self, asked: &Self| {
            let rows = (asker.reach[1] / asked.reach[1]) as usize + 2;
            asker.entries.len() * rows.min(asked.entries.len())
        };
        let (asker, asked) = if cost(self, other) <= cost(other, self) { (self, other) } else { (other, self) };
        asker.entries.iter().try_for_each(|one| asked.visit(one.rect(), |another| found(one, another)))
    }
}
