//! Makes an object's item of a display list from the dense columns.

use spritecast_protocol::{Item, MotionHint, WorldRect};
use spritecast_values::{limits::COORDINATE, rounding::SLACK};

use crate::store::{Columns, Flags, Slot};

/// The item's `image` is an index into the bitmap table, until the item is put into a list.
#[inline(always)]
pub(super) fn item(columns: &Columns, slot: Slot, opacity: u8, clip: Option<WorldRect>) -> Item {
    let index = slot as usize;
    Item {
        key: columns.serial[index],
        image: columns.bitmap[index],
        position: [columns.axes[0].start[index], columns.axes[1].start[index]],
        motion: [motion_hint(columns, slot, 0), motion_hint(columns, slot, 1)],
        clip,
        opacity,
        fixed: columns.flags(slot).contains(Flags::FIXED),
    }
}

/// Predicts an object's movement along one axis, in 16.16 fixed point, if it and its ancestors keep their speed.
#[inline(always)]
fn motion_hint(columns: &Columns, slot: Slot, axis: usize) -> MotionHint {
    const ONE: f64 = 65_536.0;
    let (axis, mut hint) = (&columns.axes[axis], MotionHint::default());
    for member in columns.ancestry(slot) {
        let (index, is_complex) = (member as usize, columns.flags(member).contains(Flags::NEEDS_FULL_UPDATE));
        let step = if is_complex { axis.position[index] - axis.previous[index] } else { axis.step[index] };
        if step != 0.0 {
            // Both casts round toward zero in one instruction, where `floor` and `round` may be library calls.
            let fraction = ((axis.position[index] + SLACK + COORDINATE) * ONE) as i64 as u16;
            hint = MotionHint {
                fraction,
                velocity: hint.velocity.saturating_add((step * ONE + 0.5f64.copysign(step)) as i32),
            };
        }
    }
    hint
}
