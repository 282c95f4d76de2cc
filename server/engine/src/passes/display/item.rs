//! Makes an object's item of a display list from the dense columns.

use spritecast_protocol::{
    MotionHint, WorldRect,
    display::{Item, NO_INDEX},
};
use spritecast_values::{limits::COORDINATE, rounding::SLACK};

use crate::{
    model::opacity_byte,
    store::{Columns, Flags, Slot},
};

/// The [`opacity_parts`] of an object that is not faded.
pub(super) const OPAQUE: (u8, u16) = (u8::MAX, 0);

/// The item at the corner of an object's `rect`. Its `figure` is an index into the bitmap table, until the item is put
/// into a list.
#[inline(always)]
pub(super) fn item(
    columns: &Columns,
    slot: Slot,
    (opacity, opacity_fraction): (u8, u16),
    clip: Option<WorldRect>,
) -> Item {
    let index = slot as usize;
    Item {
        key: columns.serial[index],
        figure: columns.bitmap[index],
        pose: NO_INDEX,
        position: [columns.axes[0].start[index], columns.axes[1].start[index]],
        motion: [motion_hint(columns, slot, 0), motion_hint(columns, slot, 1)],
        clip,
        opacity,
        opacity_fraction,
        fixed: columns.flags(slot).contains(Flags::FIXED),
    }
}

/// An opacity as an item has it: a byte, and how far past that the exact value is.
pub(super) fn opacity_parts(opacity: f64) -> (u8, u16) {
    let byte = opacity_byte(opacity);
    (byte, ((opacity * 255.0 + 0.5 - f64::from(byte)) * 65_536.0) as u16)
}

/// How far an object moves along one axis in a tick, relative to its parent.
#[inline(always)]
pub(super) fn step(columns: &Columns, slot: Slot, axis: usize) -> f64 {
    let (axis, index) = (&columns.axes[axis], slot as usize);
    if columns.flags(slot).contains(Flags::NEEDS_FULL_UPDATE) {
        axis.position[index] - axis.previous[index]
    } else {
        axis.step[index]
    }
}

/// Predicts an object's movement along one axis, in 16.16 fixed point, if it and its ancestors keep their speed.
#[inline(always)]
fn motion_hint(columns: &Columns, slot: Slot, axis: usize) -> MotionHint {
    let own = with_step(MotionHint::default(), columns, slot, axis);
    match columns.parent(slot) {
        None => own,
        Some(parent) => columns.ancestry(parent).fold(own, |hint, member| with_step(hint, columns, member, axis)),
    }
}

/// Adds one object's step to a hint.
#[inline(always)]
fn with_step(hint: MotionHint, columns: &Columns, slot: Slot, axis: usize) -> MotionHint {
    const ONE: f64 = 65_536.0;
    let step = step(columns, slot, axis);
    if step == 0.0 {
        return hint;
    }
    // Both casts round toward zero in one instruction, where `floor` and `round` may be library calls.
    let fraction = ((columns.axes[axis].position[slot as usize] + SLACK + COORDINATE) * ONE) as i64 as u16;
    MotionHint { fraction, velocity: hint.velocity.saturating_add((step * ONE + 0.5f64.copysign(step)) as i32) }
}
