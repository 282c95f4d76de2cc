//! Passes over every slot, several at a time.

use fearless_simd::{Simd, i32x16, prelude::*};
use fearless_simd_macros::simd;
use spritecast_protocol::WorldRect;

use super::{Axis, Bodies, Slot};
use crate::units::{confine, snapped};

const LANES: usize = 16;
/// Added to a whole number, it leaves that number in the low bits. A cast would keep the loop from being vectorised.
const ALIGNER: f64 = (3u64 << 51) as f64;

/// Moves every object by its step.
#[simd]
pub(crate) fn step_all<S: Simd>(_: S, axis: &mut Axis) {
    for (((at, step), shift), start) in axis.at.iter_mut().zip(&axis.step).zip(&axis.shift).zip(&mut axis.start) {
        *at = confine(*at + step);
        *start = ((snapped(*at) + ALIGNER).to_bits() as i32).wrapping_add(*shift);
    }
}

/// Defines a function that lists, in order, the slots whose left, top, right and bottom pass a test against a rectangle.
macro_rules! selection {
    ($(#[doc = $doc:literal] $name:ident: $edges:pat, $rect:ident => $test:expr;)+) => {$(
        #[doc = $doc]
        #[simd]
        pub(crate) fn $name<S: Simd>(simd: S, bodies: &Bodies, $rect: WorldRect) -> Vec<Slot> {
            let ([x, y], count, mut slots) = (&bodies.axes, bodies.flags.len(), Vec::new());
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
    /// The slots, live or not, whose `rect` overlaps this one, or is empty and lies in it.
    overlapping: [left, top, right, bottom], rect =>
        left.simd_lt(rect.right()) & top.simd_lt(rect.bottom()) & right.simd_gt(rect.x()) & bottom.simd_gt(rect.y());
    /// The slots, live or not, whose `rect` reaches out of this one.
    protruding: [left, top, right, bottom], rect =>
        left.simd_lt(rect.x()) | top.simd_lt(rect.y()) | right.simd_gt(rect.right()) | bottom.simd_gt(rect.bottom());
}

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
