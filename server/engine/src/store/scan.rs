//! Vectorised loops over every slot of the dense columns.

use fearless_simd::{Simd, i32x16, prelude::*};
use fearless_simd_macros::simd;
use spritecast_protocol::WorldRect;
use spritecast_values::rounding::snapped;

use super::{Columns, Slot, columns::Axis};
use crate::model::clamp_coordinate;

const LANES: usize = 16;
/// Adding this to a whole `f64` leaves the integer in the low bits. A cast would keep the loop from being vectorised.
const TO_INTEGER_BITS: f64 = (3u64 << 51) as f64;

/// Adds each object's step to its position along one axis, and moves its `rect` along.
#[simd]
pub(super) fn step_all<S: Simd>(_: S, axis: &mut Axis) {
    let columns = axis.position.iter_mut().zip(&axis.step).zip(&axis.offset).zip(&mut axis.start);
    for (((position, step), offset), start) in columns {
        *position = clamp_coordinate(*position + step);
        *start = ((snapped(*position) + TO_INTEGER_BITS).to_bits() as i32).wrapping_add(*offset);
    }
}

/// Defines a function that lists, in order, the slots whose left, top, right and bottom pass a test against a
/// rectangle.
macro_rules! selection {
    ($(#[doc = $doc:literal] $name:ident: $edges:pat, $rect:ident => $test:expr;)+) => {$(
        #[doc = $doc]
        #[simd]
        pub(crate) fn $name<S: Simd>(simd: S, columns: &Columns, $rect: WorldRect) -> Vec<Slot> {
            let ([x, y], count, mut slots) = (&columns.axes, columns.flags.len(), Vec::new());
            for first in (0..count).step_by(LANES) {
                let (left, top) = (load(simd, &x.start[first..]), load(simd, &y.start[first..]));
                let $edges = [left, top, left + load(simd, &x.size[first..]), top + load(simd, &y.size[first..])];
                let passes = $test;
                let mut passed = passes.to_bitmask() & (u64::MAX >> (64 - LANES.min(count - first)));
                while passed != 0 {
                    slots.push(first as Slot + passed.trailing_zeros());
                    passed &= passed - 1;
                }
            }
            slots
        }
    )+};
}

selection! {
    /// The slots, live or not, whose `rect` overlaps the given rectangle, or is empty and lies inside it.
    overlapping: [left, top, right, bottom], rect =>
        left.simd_lt(rect.right()) & top.simd_lt(rect.bottom()) & right.simd_gt(rect.x()) & bottom.simd_gt(rect.y());
    /// The slots, live or not, whose `rect` reaches outside the given rectangle.
    protruding: [left, top, right, bottom], rect =>
        left.simd_lt(rect.x()) | top.simd_lt(rect.y()) | right.simd_gt(rect.right()) | bottom.simd_gt(rect.bottom());
}

/// The first [`LANES`] values, padded with zeros if there are fewer.
#[inline(always)]
fn load<S: Simd>(simd: S, values: &[i32]) -> i32x16<S> {
    match values.get(..LANES) {
        Some(whole) => i32x16::from_slice(simd, whole),
        None => {
            let mut padded = [0; LANES];
            padded[..values.len()].copy_from_slice(values);
            i32x16::from_slice(simd, &padded)
        }
    }
}
