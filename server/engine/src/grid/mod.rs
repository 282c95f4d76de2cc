//! Finds overlapping boxes. Boxes of like size share a level, so that one huge box does not coarsen the cells of all.

mod join;
mod level;

use std::ops::ControlFlow;

use spritecast_protocol::WorldRect;

pub(crate) use self::{join::PairSink, level::Level};
use crate::store::Slot;

/// So few boxes are tested faster together than level by level.
const FEW: usize = 32;

/// An object's box, which is not empty, and a word for the caller.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Entry {
    pub start: [i32; 2],
    pub end: [i32; 2],
    pub slot: Slot,
    pub note: u32,
}

impl Entry {
    pub fn new(rect: WorldRect, slot: Slot) -> Self {
        Self { start: [rect.x(), rect.y()], end: [rect.right(), rect.bottom()], slot, note: 0 }
    }

    #[inline]
    pub fn rect(&self) -> WorldRect {
        WorldRect::from_edges(self.start[0], self.start[1], self.end[0], self.end[1])
    }

    #[inline(always)]
    pub fn size(&self) -> [u32; 2] {
        [self.end[0].wrapping_sub(self.start[0]) as u32, self.end[1].wrapping_sub(self.start[1]) as u32]
    }

    /// Boxes of one class are within a factor of two of each other along their longer side.
    fn class(&self) -> usize {
        let [width, height] = self.size();
        (u32::BITS - (width.max(height) - 1).leading_zeros()) as usize
    }
}

/// Bounds on the sizes of some boxes.
#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    /// The largest width and the largest height.
    reach: [u32; 2],
    /// The shortest longer side.
    least: u32,
}

impl Sizes {
    #[inline(always)]
    pub fn of(sizes: impl Iterator<Item = [u32; 2]>) -> Self {
        sizes.fold(Self { reach: [1; 2], least: u32::MAX }, |Self { reach, least }, [width, height]| Self {
            reach: [reach[0].max(width), reach[1].max(height)],
            least: least.min(width.max(height)),
        })
    }
}

#[derive(Default)]
pub(crate) struct Grid {
    /// The largest boxes first.
    levels: Vec<Level>,
}

impl Grid {
    pub fn levels(&self) -> &[Level] {
        &self.levels
    }

    pub fn memory(&self) -> usize {
        self.levels.iter().map(Level::memory).sum()
    }

    /// Forgets its boxes and takes these. `entry` is asked for each slot more than once.
    #[inline(always)]
    pub fn fill(&mut self, slots: &[Slot], entry: impl Fn(Slot) -> Entry) {
        self.fill_sized(slots, Sizes::of(slots.iter().map(|&slot| entry(slot).size())), entry);
    }

    /// The same, for a caller that knows bounds on their sizes.
    #[inline(always)]
    pub fn fill_sized(&mut self, slots: &[Slot], Sizes { reach, least }: Sizes, entry: impl Fn(Slot) -> Entry) {
        if slots.is_empty() {
            self.levels.clear();
        } else if slots.len() <= FEW || reach[0].max(reach[1]) / 2 <= least {
            self.levels.resize_with(1, Level::default);
            self.levels[0].fill(slots, reach, entry);
        } else {
            self.fill_levels(slots, &entry);
        }
    }

    fn fill_levels(&mut self, slots: &[Slot], entry: &impl Fn(Slot) -> Entry) {
        let mut classes: [(Vec<Slot>, [u32; 2]); 33] = std::array::from_fn(|_| Default::default());
        for &slot in slots {
            let entry = entry(slot);
            let ((members, reach), [width, height]) = (&mut classes[entry.class()], entry.size());
            members.push(slot);
            *reach = [reach[0].max(width), reach[1].max(height)];
        }
        let mut groups: Vec<(usize, Vec<Slot>, [u32; 2])> = Vec::new();
        for (class, (members, reach)) in classes.into_iter().enumerate().rev().filter(|(_, class)| !class.0.is_empty())
        {
            match groups.last_mut() {
                // Coarser cells cost a few smaller boxes less than a level of their own would.
                Some((largest, group, widest)) if *largest - class <= 2 && members.len() <= 4 * group.len() => {
                    group.extend(members);
                    *widest = [widest[0].max(reach[0]), widest[1].max(reach[1])];
                }
                _ => groups.push((class, members, reach)),
            }
        }
        self.levels.resize_with(groups.len(), Level::default);
        for (level, (_, members, reach)) in self.levels.iter_mut().zip(groups) {
            level.fill(&members, reach, entry);
        }
    }

    /// Visits each box that overlaps `rect` once, in no fixed order.
    #[inline]
    pub fn visit(&self, rect: WorldRect, mut found: impl FnMut(&Entry) -> ControlFlow<()>) -> ControlFlow<()> {
        self.levels.iter().try_for_each(|level| level.visit(rect, &mut found))
    }

    /// Adds the slots of the boxes that overlap `rect`, in no fixed order.
    pub fn collect(&self, rect: WorldRect, wanted: impl Fn(Slot) -> bool, slots: &mut Vec<Slot>) {
        let _ = self.visit(rect, |entry| {
            slots.extend(wanted(entry.slot).then_some(entry.slot));
            ControlFlow::Continue(())
        });
    }
}
