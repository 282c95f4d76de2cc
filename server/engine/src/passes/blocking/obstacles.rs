//! Finds the objects that may be in the way of a move, and counts the work of the blocking pass.

use spritecast_protocol::WorldRect;

use super::line::PixelLine;
use crate::{
    passes::collision::{Collider, SweptIndex, area_of_move, may_touch},
    store::{Flags, Objects, Slot},
};

/// Considering one neighbour counts as this many pairs of the collision pass.
const WORK_PER_NEIGHBOUR: usize = 4;
/// Testing this many boxes against one counts as a pair.
pub(super) const BOXES_PER_WORK: usize = 16;

/// The work that a move may do has been used up.
pub(super) struct OutOfWork;

/// The other objects, as one mover sees them.
#[derive(Clone, Copy)]
pub(super) struct Obstacles<'a> {
    pub objects: &'a Objects,
    pub index: &'a SweptIndex<'a>,
    /// The objects that an edge has taken to the other side of the world, in spawn order.
    pub wrapped: &'a [Slot],
    pub mover: Slot,
    pub work_left: usize,
    /// Given for a move that is worked out ahead of its turn. A search whose result they cannot express ends that move as
    /// if it were out of work.
    pub dependencies: Option<Dependencies>,
}

/// What a move has seen that other characters' moves may change.
#[derive(Clone, Copy, Default)]
pub(super) struct Dependencies {
    /// The box around all that it has searched.
    pub area: WorldRect,
    /// The characters that it has found there.
    pub characters: InlineList,
}

/// A short list of slots or indexes, which allocates nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct InlineList {
    values: [u32; 3],
    count: u8,
}

impl InlineList {
    /// `None` if the values are too many.
    #[inline]
    pub fn of(mut values: impl Iterator<Item = u32>) -> Option<Self> {
        let mut few = Self::default();
        values.try_for_each(|value| few.insert(value)).map(|()| few)
    }

    /// Adds a value unless it is there. Returns `None` if there is no room.
    #[inline]
    fn insert(&mut self, value: u32) -> Option<()> {
        if !self.as_slice().contains(&value) {
            *self.values.get_mut(usize::from(self.count))? = value;
            self.count += 1;
        }
        Some(())
    }

    #[inline]
    pub fn as_slice(&self) -> &[u32] {
        &self.values[..self.count.into()]
    }
}

impl From<Option<u32>> for InlineList {
    #[inline]
    fn from(value: Option<u32>) -> Self {
        Self { values: [value.unwrap_or(0); 3], count: value.is_some().into() }
    }
}

impl Obstacles<'_> {
    #[inline]
    pub fn charge(&mut self, work: usize) -> Result<(), OutOfWork> {
        self.work_left = self.work_left.checked_sub(work).ok_or(OutOfWork)?;
        Ok(())
    }

    pub fn touch(&mut self, own: Collider<'_>, other: Collider<'_>) -> Result<bool, OutOfWork> {
        self.charge(own.work(other))?;
        Ok(own.touches(other))
    }

    /// The first step of `line` after which `own` touches `other`, if there is one.
    pub fn first_touch(
        &mut self,
        own: Collider<'_>,
        line: PixelLine,
        other: Collider<'_>,
    ) -> Result<Option<u32>, OutOfWork> {
        for step in line.overlapping_steps(own.rect, other.rect) {
            if self.touch(own.offset(line.at(step)), other)? {
                return Ok(Some(step));
            }
        }
        Ok(None)
    }

    /// The objects that the mover may touch, and that were in `area` at some time of this tick, in spawn order.
    pub fn within(&mut self, area: WorldRect) -> Result<Vec<Slot>, OutOfWork> {
        let mut others = Vec::with_capacity(8);
        self.find(area, &mut others).map(|()| others)
    }

    /// [`Self::within`], into a buffer.
    pub fn find(&mut self, area: WorldRect, others: &mut Vec<Slot>) -> Result<(), OutOfWork> {
        self.charge(self.index.displaced_count() / BOXES_PER_WORK)?;
        others.clear();
        let search = self.index.find(self.objects, area, self.work_left / WORK_PER_NEIGHBOUR, others);
        if search.is_break() {
            self.work_left = 0;
            return Err(OutOfWork);
        }
        self.work_left -= others.len() * WORK_PER_NEIGHBOUR;
        others.retain(|&other| other != self.mover && may_touch(self.objects, self.mover, other));
        if others.len() > 1 {
            others.sort_unstable();
            others.dedup();
        }
        if let Some(Dependencies { area: searched, mut characters }) = self.dependencies {
            for &other in &*others {
                if self.descends_from_character(other) {
                    return Err(OutOfWork);
                } else if self.objects.columns().flags(other).contains(Flags::SLIDES) {
                    characters.insert(other).ok_or(OutOfWork)?;
                }
            }
            self.dependencies = Some(Dependencies { area: searched.union(area), characters });
        }
        Ok(())
    }

    /// The one object near the planned move of a character without a parent, if that is a wall which stands still in this tick.
    #[inline(always)]
    pub fn only_still_wall(&self, rect: WorldRect, distance: [i32; 2]) -> Option<Slot> {
        let other = self.index.only_neighbour(self.objects, self.mover, area_of_move(rect, distance))?;
        let columns = self.objects.columns();
        let is_still = columns.position(other) == columns.previous(other)
            && (columns.parent(other).is_none() || self.shift(other) == [0; 2] && !self.descends_from_character(other));
        let is_wall = !columns.flags(other).intersects(Flags::PASSABLE | Flags::SLIDES);
        (is_still && is_wall && may_touch(self.objects, self.mover, other)).then_some(other)
    }

    /// Whether one of an object's ancestors is a character.
    #[inline]
    pub fn descends_from_character(&self, slot: Slot) -> bool {
        let columns = self.objects.columns();
        columns.ancestry(slot).skip(1).any(|member| columns.flags(member).contains(Flags::SLIDES))
    }

    pub fn has_wrapped(&self, slot: Slot) -> bool {
        self.wrapped.binary_search(&slot).is_ok()
    }

    /// How many pixels of the screen an object has moved in this tick, beyond what the mover's parent has.
    #[inline]
    pub fn shift(&self, other: Slot) -> [i32; 2] {
        let columns = self.objects.columns();
        if columns.parent(other).or(columns.parent(self.mover)).is_none()
            && columns.position(other) == columns.previous(other)
        {
            return [0; 2];
        }
        let moved = |slot| if self.has_wrapped(columns.root(slot)) { [0; 2] } else { self.objects.displacement(slot) };
        subtract(moved(other), columns.parent(self.mover).map_or([0; 2], moved))
    }

    /// Whether an object is moving in this tick, and is itself blocked by what it meets.
    pub fn gives_way(&self, other: Slot) -> bool {
        let columns = self.objects.columns();
        columns.position(other) != columns.previous(other) && self.objects.record(other).stops()
    }
}

#[inline]
pub(super) fn add(a: [i32; 2], b: [i32; 2]) -> [i32; 2] {
    [a[0].saturating_add(b[0]), a[1].saturating_add(b[1])]
}

/// The difference, which can always be negated.
#[inline]
pub(super) fn subtract(a: [i32; 2], b: [i32; 2]) -> [i32; 2] {
    [0, 1].map(|axis| a[axis].saturating_sub(b[axis]).max(-i32::MAX))
}
