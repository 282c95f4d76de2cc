//! A hierarchical spatial hash grid, which finds overlapping boxes.
//!
//! Boxes of similar size share a level, so that one huge box does not make the cells coarse for all.

mod join;
mod level;
mod partition;
mod points;

use std::ops::ControlFlow;

use spritecast_protocol::WorldRect;

pub(crate) use self::{
    join::PairSink,
    level::GridLevel,
    points::{Neighbour, PointGrid},
};
use crate::store::Slot;

/// Up to this many boxes are tested faster in one level than in several.
const MAX_SINGLE_LEVEL: usize = 32;

/// An object's box, which is not empty, and a payload that the grid only carries.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Entry {
    pub start: [i32; 2],
    pub end: [i32; 2],
    pub slot: Slot,
    pub payload: u32,
}

impl Entry {
    pub fn new(rect: WorldRect, slot: Slot) -> Self {
        Self { start: [rect.x(), rect.y()], end: [rect.right(), rect.bottom()], slot, payload: 0 }
    }

    #[inline]
    pub fn rect(&self) -> WorldRect {
        WorldRect::from_edges(self.start[0], self.start[1], self.end[0], self.end[1])
    }

    #[inline(always)]
    pub fn size(&self) -> [u32; 2] {
        [self.end[0].wrapping_sub(self.start[0]) as u32, self.end[1].wrapping_sub(self.start[1]) as u32]
    }

    /// Boxes of one size class are within a factor of two of each other along their longer side.
    fn size_class(&self) -> usize {
        let [width, height] = self.size();
        (u32::BITS - (width.max(height) - 1).leading_zeros()) as usize
    }
}

/// Bounds on the sizes of some boxes.
#[derive(Clone, Copy)]
pub(crate) struct SizeBounds {
    /// The largest width and the largest height.
    max_size: [u32; 2],
    /// The minimum, over the boxes, of the longer side.
    min_long_side: u32,
}

impl SizeBounds {
    #[inline(always)]
    pub fn of(sizes: impl Iterator<Item = [u32; 2]>) -> Self {
        sizes.fold(
            Self { max_size: [1; 2], min_long_side: u32::MAX },
            |Self { max_size, min_long_side }, [width, height]| Self {
                max_size: [max_size[0].max(width), max_size[1].max(height)],
                min_long_side: min_long_side.min(width.max(height)),
            },
        )
    }
}

#[derive(Default)]
pub(crate) struct Grid {
    /// The level with the largest boxes comes first.
    levels: Vec<GridLevel>,
    /// How many threads fill a large level, if more than one.
    pub threads: usize,
}

impl Grid {
    pub fn levels(&self) -> &[GridLevel] {
        &self.levels
    }

    pub fn count(&self) -> usize {
        self.levels.iter().map(GridLevel::count).sum()
    }

    pub fn memory(&self) -> usize {
        self.levels.iter().map(GridLevel::memory).sum()
    }

    /// Replaces the grid's boxes by those of `slots`. `entry` is called more than once for each slot.
    #[inline(always)]
    pub fn fill(&mut self, slots: &[Slot], entry: impl Fn(Slot) -> Entry + Sync) {
        self.fill_bounded(slots, SizeBounds::of(slots.iter().map(|&slot| entry(slot).size())), entry);
    }

    /// [`Self::fill`] for a caller that already has bounds on the sizes of the boxes.
    #[inline(always)]
    pub fn fill_bounded(
        &mut self,
        slots: &[Slot],
        SizeBounds { max_size, min_long_side }: SizeBounds,
        entry: impl Fn(Slot) -> Entry + Sync,
    ) {
        if slots.is_empty() {
            self.levels.clear();
        } else if slots.len() <= MAX_SINGLE_LEVEL || max_size[0].max(max_size[1]) / 2 <= min_long_side {
            self.fill_level(slots, max_size, entry);
        } else {
            self.fill_levels(slots, &entry);
        }
    }

    /// [`Self::fill`] for at least one box, with one level whatever their sizes.
    #[inline(always)]
    pub fn fill_one_level(&mut self, slots: &[Slot], entry: impl Fn(Slot) -> Entry + Sync) {
        self.fill_level(slots, SizeBounds::of(slots.iter().map(|&slot| entry(slot).size())).max_size, entry);
    }

    #[inline(always)]
    fn fill_level(&mut self, slots: &[Slot], max_size: [u32; 2], entry: impl Fn(Slot) -> Entry + Sync) {
        self.levels.resize_with(1, GridLevel::default);
        self.levels[0].fill(slots, max_size, self.threads, entry);
    }

    /// Sorts the boxes into size classes, and gives each class, or group of similar classes, a level.
    fn fill_levels(&mut self, slots: &[Slot], entry: &(impl Fn(Slot) -> Entry + Sync)) {
        let mut classes: [(Vec<Slot>, [u32; 2]); 33] = std::array::from_fn(|_| Default::default());
        for &slot in slots {
            let entry = entry(slot);
            let ((members, max_size), [width, height]) = (&mut classes[entry.size_class()], entry.size());
            members.push(slot);
            *max_size = [max_size[0].max(width), max_size[1].max(height)];
        }
        let mut groups: Vec<(usize, Vec<Slot>, [u32; 2])> = Vec::new();
        for (class, (members, max_size)) in
            classes.into_iter().enumerate().rev().filter(|(_, class)| !class.0.is_empty())
        {
            match groups.last_mut() {
                // For a few slightly smaller boxes, coarser cells cost less than a level of their own.
                Some((largest, group, widest)) if *largest - class <= 2 && members.len() <= 4 * group.len() => {
                    group.extend(members);
                    *widest = [widest[0].max(max_size[0]), widest[1].max(max_size[1])];
                }
                _ => groups.push((class, members, max_size)),
            }
        }
        self.levels.resize_with(groups.len(), GridLevel::default);
        for (level, (_, members, max_size)) in self.levels.iter_mut().zip(groups) {
            level.fill(&members, max_size, self.threads, entry);
        }
    }

    /// Visits each box that overlaps `rect` once, in no fixed order.
    #[inline]
    pub fn visit(&self, rect: WorldRect, mut found: impl FnMut(&Entry) -> ControlFlow<()>) -> ControlFlow<()> {
        self.levels.iter().try_for_each(|level| level.visit(rect, &mut found))
    }

    /// Adds the `wanted` slots whose boxes overlap `rect` to `slots`, in no fixed order.
    pub fn collect(&self, rect: WorldRect, wanted: impl Fn(Slot) -> bool, slots: &mut Vec<Slot>) {
        let _ = self.visit(rect, |entry| {
            slots.extend(wanted(entry.slot).then_some(entry.slot));
            ControlFlow::Continue(())
        });
    }
}
