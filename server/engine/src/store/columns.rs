//! The data that ticks read of every object, in one dense array for each value, indexed by slot.

use spritecast_protocol::WorldRect;
use spritecast_values::rounding::{snap, snapped};

use super::{Flags, Slot, move_log::MoveLog};

/// Stands for no slot, or no bitmap.
pub(super) const NONE: u32 = u32::MAX;

/// The columns of one axis: x or y.
#[derive(Default)]
pub(crate) struct Axis {
    /// The field `x` or `y`.
    pub position: Vec<f64>,
    /// `position` when the last tick began.
    pub previous: Vec<f64>,
    /// What a tick adds to `position` for an object with [`Flags::LINEAR`], and 0 for any other.
    pub step: Vec<f64>,
    /// From the snapped `position` to `start`: the offset of the bitmap, plus the position of the parent.
    pub offset: Vec<i32>,
    /// Where the object's `rect` begins.
    pub start: Vec<i32>,
    /// The length of the object's `rect`.
    pub size: Vec<i32>,
}

/// All the columns. They have the same length. Outside the store they can only be borrowed immutably.
#[derive(Default)]
pub(crate) struct Columns {
    pub axes: [Axis; 2],
    pub flags: Vec<Flags>,
    /// A number that rises in spawn order and, unlike the slot, never changes.
    pub serial: Vec<u64>,
    /// An index into the store's bitmap table.
    pub bitmap: Vec<u32>,
    parent: Vec<Slot>,
    /// An index into the store's screens.
    pub screen: Vec<u16>,
    pub(super) moves: MoveLog,
}

/// Evaluates an expression for every column. The patterns are exhaustive, so that a new column cannot be left out:
/// if the compiler asks for a `..` here, add the column instead.
macro_rules! each_column {
    ($columns:expr, |$column:ident| $body:expr) => {{
        let Columns { axes, flags, serial, bitmap, parent, screen, moves: _ } = $columns;
        for Axis { position, previous, step, offset, start, size } in axes {
            each_column!(@ $column, $body, position, previous, step, offset, start, size);
        }
        each_column!(@ $column, $body, flags, serial, bitmap, parent, screen);
    }};
    (@ $column:ident, $body:expr, $($array:ident),+) => {
        $({
            let $column = $array;
            $body;
        })+
    };
}

impl Columns {
    #[inline]
    pub fn flags(&self, slot: Slot) -> Flags {
        self.flags[slot as usize]
    }

    #[inline]
    pub fn position(&self, slot: Slot) -> [f64; 2] {
        self.axes.each_ref().map(|axis| axis.position[slot as usize])
    }

    /// An object's position when the last tick began.
    #[inline]
    pub fn previous(&self, slot: Slot) -> [f64; 2] {
        self.axes.each_ref().map(|axis| axis.previous[slot as usize])
    }

    /// The pixels that an object covers on its screen.
    #[inline]
    pub fn rect(&self, slot: Slot) -> WorldRect {
        let ([x, y], slot) = (&self.axes, slot as usize);
        let (left, top) = (x.start[slot], y.start[slot]);
        WorldRect::from_edges(left, top, left + x.size[slot], top + y.size[slot])
    }

    /// The index of an object's screen.
    #[inline]
    pub fn screen(&self, slot: Slot) -> u16 {
        self.screen[slot as usize]
    }

    #[inline]
    pub fn parent(&self, slot: Slot) -> Option<Slot> {
        Some(self.parent[slot as usize]).filter(|&parent| parent != NONE)
    }

    /// An object, then its parent, and so on up to the root.
    #[inline]
    pub fn ancestry(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        std::iter::successors(Some(slot), |&member| self.parent(member))
    }

    /// An object's topmost ancestor, or the object itself if it has no parent.
    #[inline]
    pub fn root(&self, slot: Slot) -> Slot {
        self.ancestry(slot).last().unwrap_or(slot)
    }

    /// The point on an object's screen that its position is an offset from, unless it is in a group.
    pub(super) fn origin(&self, slot: Slot) -> [f64; 2] {
        let ancestors = || self.ancestry(slot).skip(1);
        [0, 1].map(|axis| ancestors().fold(0.0, |sum, ancestor| sum + snapped(self.position(ancestor)[axis])))
    }

    pub(super) fn memory(&self) -> usize {
        let mut bytes = size_of::<Slot>() * self.moves.slots.capacity();
        each_column!(self, |column| bytes += size_of_val(&column[..]));
        bytes
    }

    pub(super) fn push(&mut self, serial: u64) {
        let slot = self.flags.len();
        each_column!(&mut *self, |column| column.push(Default::default()));
        (self.serial[slot], self.bitmap[slot], self.parent[slot]) = (serial, NONE, NONE);
    }

    pub(super) fn reserve(&mut self, additional: usize) {
        each_column!(self, |column| column.reserve(additional));
    }

    pub(super) fn pop(&mut self) {
        each_column!(self, |column| column.pop());
    }

    /// Moves each slot to its entry in `new_slots`, and drops those whose entry is [`NONE`].
    pub(super) fn compact(&mut self, new_slots: &[Slot]) {
        self.moves.give_up();
        each_column!(&mut *self, |column| compact_column(column, new_slots));
        for parent in self.parent.iter_mut().filter(|parent| **parent != NONE) {
            *parent = new_slots[*parent as usize];
        }
    }

    pub(super) fn set_parent(&mut self, slot: Slot, parent: Option<Slot>) {
        self.parent[slot as usize] = parent.unwrap_or(NONE);
    }

    /// Moves an object and its `rect`, but not its children.
    #[inline(always)]
    pub(super) fn set_position(&mut self, slot: Slot, position: [f64; 2]) {
        self.moves.push(slot, self.flags.len());
        let slot = slot as usize;
        for (axis, position) in self.axes.iter_mut().zip(position) {
            axis.position[slot] = position;
            axis.start[slot] = snap(position) + axis.offset[slot];
        }
    }
}

/// Drops the values whose entry in `new_slots` is [`NONE`].
pub(super) fn compact_column<T>(column: &mut Vec<T>, new_slots: &[Slot]) {
    let mut new_slots = new_slots.iter();
    column.retain(|_| new_slots.next() != Some(&NONE));
    column.shrink_to(2 * column.len());
}
