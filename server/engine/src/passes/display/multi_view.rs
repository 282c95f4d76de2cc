//! Finds the awake objects in many views at once.
//!
//! The views are the leaves of a k-d tree. Each node selects, with SIMD, those of its parent's objects that meet its own
//! box, which keeps them in spawn order. Objects go through the tree in blocks that fit the processor's cache.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch, i32x8, prelude::*};
use fearless_simd_macros::simd;
use spritecast_protocol::WorldRect;

use crate::store::{Columns, Slot};

const LANES: usize = 8;
/// The objects of a block.
const BLOCK: usize = 4_096;

/// The visible, awake objects that are neither fixed nor markers, in each of some views.
#[derive(Default)]
pub(super) struct Contents {
    slots: Vec<Slot>,
    /// For each block, and in it for each view, a range of `slots`.
    runs: Vec<Range<u32>>,
    view_count: usize,
    /// The objects of the current node at each depth. They are kept only to reuse their allocations.
    levels: Vec<Boxes>,
}

/// The left, top, right, bottom and slot of some objects, padded so that a vector store stays in bounds.
struct Boxes {
    columns: [Vec<i32>; 5],
    count: usize,
}

/// A node of the tree. Its descendants follow it.
struct Node {
    /// The box around its views.
    area: WorldRect,
    depth: usize,
    /// The index of a leaf's view.
    view: Option<usize>,
}

impl Contents {
    pub fn memory(&self) -> usize {
        4 * (self.slots.capacity() + 2 * self.runs.capacity() + self.levels.len() * 5 * BLOCK)
    }

    /// Finds those of the `awake` objects that lie in each of the `areas`.
    pub fn find(&mut self, columns: &Columns, awake: &[Slot], areas: &[WorldRect], simd: Level) {
        let mut nodes = Vec::with_capacity(2 * areas.len());
        add_nodes(&mut areas.iter().copied().enumerate().collect::<Vec<_>>(), 1, &mut nodes);
        let depth = nodes.iter().map(|node| node.depth).max().unwrap_or(0);
        self.levels
            .resize_with(depth + 1, || Boxes { columns: std::array::from_fn(|_| vec![0; BLOCK + LANES]), count: 0 });
        self.view_count = areas.len();
        self.slots.clear();
        self.runs.clear();
        for block in awake.chunks(BLOCK) {
            self.levels[0].load(columns, block);
            let first_run = self.runs.len();
            self.runs.resize(first_run + areas.len(), 0..0);
            for &Node { area, depth, view } in &nodes {
                let [parent, own] = &mut self.levels[depth - 1..=depth] else { continue };
                let Some(view) = view else {
                    dispatch!(simd, simd => select::<_, 0>(simd, parent, area, own));
                    continue;
                };
                dispatch!(simd, simd => select::<_, 4>(simd, parent, area, own));
                let first = self.slots.len() as u32;
                self.slots.extend(own.columns[4][..own.count].iter().map(|&slot| slot as Slot));
                self.runs[first_run + view] = first..self.slots.len() as u32;
            }
        }
    }

    /// The objects of all views, each once for every view that it is in.
    pub fn all(&self) -> &[Slot] {
        &self.slots
    }

    /// The objects of one view in spawn order, in several runs.
    pub fn of_view(&self, view: usize) -> impl Iterator<Item = &[Slot]> {
        let runs = self.runs.iter().skip(view).step_by(self.view_count);
        runs.map(|run| &self.slots[run.start as usize..run.end as usize])
    }
}

impl Boxes {
    fn load(&mut self, columns: &Columns, slots: &[Slot]) {
        let ([lefts, tops, rights, bottoms, own_slots], mut count) =
            (self.columns.each_mut().map(|it| &mut it[..BLOCK]), 0);
        let [x, y] = &columns.axes;
        for &slot in slots {
            let (index, at) = (slot as usize, count % BLOCK);
            (lefts[at], tops[at], own_slots[at]) = (x.start[index], y.start[index], slot as i32);
            (rights[at], bottoms[at]) = (lefts[at] + x.size[index], tops[at] + y.size[index]);
            count += usize::from(columns.flags(slot).is_visible_at_its_rect());
        }
        self.count = count;
    }
}

/// Adds the tree of some views, halving them along the axis on which they are furthest apart.
fn add_nodes(views: &mut [(usize, WorldRect)], depth: usize, nodes: &mut Vec<Node>) {
    let area = views.iter().fold(WorldRect::EMPTY, |all, &(_, area)| all.union(area));
    if area.is_empty() {
        return;
    }
    nodes.push(Node { area, depth, view: (views.len() == 1).then(|| views[0].0) });
    if let [(_, first), _, ..] = *views {
        let is_wide =
            u64::from(area.width()) * u64::from(first.height()) > u64::from(area.height()) * u64::from(first.width());
        let half = views.len() / 2;
        views.select_nth_unstable_by_key(half, |(_, area)| if is_wide { area.x() } else { area.y() });
        let (before, after) = views.split_at_mut(half);
        add_nodes(before, depth + 1, nodes);
        add_nodes(after, depth + 1, nodes);
    }
}

/// Writes those of the boxes that overlap `area` to `selected`, but only their columns from `FIRST` on.
#[simd]
fn select<S: Simd, const FIRST: usize>(simd: S, boxes: &Boxes, area: WorldRect, selected: &mut Boxes) {
    let (lanes, mut count) = (i32x8::from_fn(simd, |lane| lane as i32), 0);
    let from = boxes.columns.each_ref().map(|column| &column[..BLOCK + LANES]);
    let to = selected.columns.each_mut().map(|column| &mut column[..BLOCK + LANES]);
    for first in (0..boxes.count.min(BLOCK)).step_by(LANES) {
        let mut values = [lanes; 5];
        for column in 0..5 {
            values[column] = i32x8::from_slice(simd, &from[column][first..first + LANES]);
        }
        let [left, top, right, bottom, _] = values;
        let overlap = (lanes + first as i32).simd_lt(boxes.count as i32)
            & left.simd_lt(area.right())
            & top.simd_lt(area.bottom())
            & right.simd_gt(area.x())
            & bottom.simd_gt(area.y());
        let at = count % BLOCK;
        for column in FIRST..5 {
            values[column].compress(overlap).store_slice(&mut to[column][at..at + LANES]);
        }
        count += overlap.to_bitmask().count_ones() as usize;
    }
    selected.count = count;
}
