//! What every tick reads of every object, in dense arrays in spawn order.

use spritecast_protocol::WorldRect;

use super::Slot;
use crate::units::{snap, snapped};

/// In [`Bodies::parent`] and [`Bodies::shape`]: it has none.
pub(crate) const NONE: u32 = u32::MAX;

bitflags::bitflags! {
    /// What an object's fields come to, so that a pass need not look at them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u32 {
        /// It has not left.
        const LIVE = 1;
        /// Nothing of it has changed for a while, and the passes leave it out.
        const RESTING = 1 << 1;
        /// Its whole update is one `step`, and its edges.
        const GLIDES = 1 << 2;
        /// It has an update of its own.
        const BUSY = 1 << 3;
        /// Its screen is paused.
        const FROZEN = 1 << 4;
        /// It is marked to terminate.
        const DOOMED = 1 << 5;
        /// Its `z` has changed since the last tick began.
        const RESTACKED = 1 << 6;
        /// It has children.
        const PARENT = 1 << 7;
        /// An edge of the world can act on it.
        const EDGED = 1 << 8;
        /// It can touch others.
        const COLLIDES = 1 << 9;
        /// Whether it touches another depends on more than their pixels.
        const CHOOSY = 1 << 10;
        /// A contact terminates it.
        const FRAGILE = 1 << 11;
        /// It is drawn, unless an ancestor hides it.
        const SHOWN = 1 << 12;
        /// It is placed in the view.
        const FIXED = 1 << 13;
        /// Drawing it needs its record: it has a `z`, a screen, a parent or an opacity.
        const LAYERED = 1 << 14;
        /// Its moves can be blocked, or are swept.
        const YIELDS = 1 << 15;
        /// It has a script that is not switched off.
        const SCRIPTED = 1 << 24;
        /// Its script has had its `on_spawn`.
        const STARTED = 1 << 25;

        /// A tick may change it.
        const ACTIVE = Self::GLIDES.bits() | Self::BUSY.bits();
    }
}

/// Every object along one axis.
#[derive(Default)]
pub(crate) struct Axis {
    /// `x` or `y`.
    pub at: Vec<f64>,
    /// `at` when the last tick began.
    pub previous: Vec<f64>,
    /// What a tick adds to `at`, for an object that glides; else 0.
    pub step: Vec<f64>,
    /// From the snapped `at` to `start`: the offset of the look, plus the parent's position.
    pub shift: Vec<i32>,
    /// Where `rect` begins.
    pub start: Vec<i32>,
    /// How long `rect` is.
    pub size: Vec<i32>,
}

#[derive(Default)]
pub(crate) struct Bodies {
    pub axes: [Axis; 2],
    pub flags: Vec<Flags>,
    /// Rises with the slot, and stays with the object when slots change.
    pub serial: Vec<u64>,
    /// An index into the store's shapes.
    pub shape: Vec<u32>,
    pub parent: Vec<Slot>,
    /// An index into the world's screens.
    pub screen: Vec<u16>,
}

/// Runs the same statement on every array.
macro_rules! each_column {
    ($bodies:expr, |$column:ident| $body:expr) => {{
        for axis in &mut $bodies.axes {
            each_column!(@ $column, $body, axis.at, axis.previous, axis.step, axis.shift, axis.start, axis.size);
        }
        each_column!(@ $column, $body, $bodies.flags, $bodies.serial, $bodies.shape, $bodies.parent, $bodies.screen);
    }};
    (@ $column:ident, $body:expr, $($array:expr),+) => {
        $({
            let $column = &mut $array;
            $body;
        })+
    };
}

impl Bodies {
    /// The bytes of one object in all the arrays.
    pub const BYTES: usize = 2 * (3 * 8 + 3 * 4) + 4 + 8 + 4 + 4 + 2;

    pub fn push(&mut self, serial: u64) {
        let slot = self.flags.len();
        each_column!(self, |column| column.push(Default::default()));
        (self.serial[slot], self.shape[slot], self.parent[slot]) = (serial, NONE, NONE);
    }

    pub fn reserve(&mut self, more: usize) {
        each_column!(self, |column| column.reserve(more));
    }

    pub fn pop(&mut self) {
        each_column!(self, |column| column.pop());
    }

    /// Drops the slots that `moved` gives no new place.
    pub fn compact(&mut self, moved: &[Slot]) {
        each_column!(self, |column| super::retain_moved(column, moved));
        self.parent.iter_mut().filter(|parent| **parent != NONE).for_each(|parent| *parent = moved[*parent as usize]);
    }

    #[inline]
    pub fn flags(&self, slot: Slot) -> Flags {
        self.flags[slot as usize]
    }

    #[inline]
    pub fn position(&self, slot: Slot) -> [f64; 2] {
        self.axes.each_ref().map(|axis| axis.at[slot as usize])
    }

    #[inline]
    pub fn previous(&self, slot: Slot) -> [f64; 2] {
        self.axes.each_ref().map(|axis| axis.previous[slot as usize])
    }

    /// Moves an object and its `rect`, but not its children.
    #[inline]
    pub fn place(&mut self, slot: Slot, position: [f64; 2]) {
        let slot = slot as usize;
        for (axis, at) in self.axes.iter_mut().zip(position) {
            axis.at[slot] = at;
            axis.start[slot] = snap(at) + axis.shift[slot];
        }
    }

    #[inline]
    pub fn rect(&self, slot: Slot) -> WorldRect {
        let ([x, y], slot) = (&self.axes, slot as usize);
        let (left, top) = (x.start[slot], y.start[slot]);
        WorldRect::from_edges(left, top, left + x.size[slot], top + y.size[slot])
    }

    /// Its `rect`, moved back to where it and its ancestors were when the tick began.
    pub fn previous_rect(&self, slot: Slot) -> WorldRect {
        self.lineage(slot).fold(self.rect(slot), |rect, member| {
            let (was, is) = (self.previous(member).map(snap), self.position(member).map(snap));
            rect.offset(was[0] - is[0], was[1] - is[1])
        })
    }

    #[inline]
    pub fn parent(&self, slot: Slot) -> Option<Slot> {
        Some(self.parent[slot as usize]).filter(|&parent| parent != NONE)
    }

    /// The point on its screen that an object's position is an offset from.
    pub fn origin(&self, slot: Slot) -> [f64; 2] {
        [0, 1]
            .map(|along| self.lineage(slot).skip(1).fold(0.0, |sum, elder| sum + snapped(self.position(elder)[along])))
    }

    /// The object, then its ancestors.
    #[inline]
    pub fn lineage(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        std::iter::successors(Some(slot), |&member| self.parent(member))
    }
}
