//! Vectorised loops over every slot of the dense columns.

use fearless_simd::{Simd, i32x16, prelude::*};
use fearless_simd_macros::simd;
use spritecast_protocol::WorldRect;
use spritecast_values::rounding::{snapped, to_integer};

use super::{Columns, Slot, columns::Axis};
use crate::model::clamp_coordinate;

const LANES: usize = 16;
/// Waking a thread for a vectorised loop is worth its cost for this many slots.
pub(crate) const SLOTS_PER_THREAD: usize = 100_000;

/// The slots whose left, top, right and bottom pass a test, counted from `$base`. It is a macro, since a closure would not
/// be compiled for the chosen instruction set.
macro_rules! select {
    ($simd:ident, $x:ident, $y:ident, $base:expr, $edges:pat => $test:expr) => {{
        let (count, mut slots) = ($x.start.len(), Vec::new());
        for first in (0..count).step_by(LANES) {
            let (left, top) = (load($simd, &$x.start[first..]), load($simd, &$y.start[first..]));
            let $edges = [left, top, left + load($simd, &$x.size[first..]), top + load($simd, &$y.size[first..])];
            let passes = $test;
            let mut passed = passes.to_bitmask() & (u64::MAX >> (64 - LANES.min(count - first)));
            while passed != 0 {
                slots.push($base + first as Slot + passed.trailing_zeros());
                passed &= passed - 1;
            }
        }
        slots
    }};
}

/// The slots that a thread takes at a time. Their columns along one axis fit the processor's cache.
pub(crate) const BLOCK: usize = 8_192;

/// Some consecutive slots of one axis.
pub(super) struct AxisBlock<'a> {
    position: &'a mut [f64],
    start: &'a mut [i32],
    step: &'a [f64],
    offset: &'a [i32],
    size: &'a [i32],
}

impl Axis {
    pub(super) fn blocks(&mut self) -> impl Iterator<Item = AxisBlock<'_>> {
        let written = self.position.chunks_mut(BLOCK).zip(self.start.chunks_mut(BLOCK));
        let read = self.step.chunks(BLOCK).zip(self.offset.chunks(BLOCK)).zip(self.size.chunks(BLOCK));
        written.zip(read).map(|((position, start), ((step, offset), size))| AxisBlock {
            position,
            start,
            step,
            offset,
            size,
        })
    }
}

/// Adds each object's step to its position, and moves its `rect` along.
#[simd]
pub(super) fn step_all<S: Simd>(_: S, block: &mut AxisBlock<'_>) {
    let columns = block.position.iter_mut().zip(block.step).zip(block.offset).zip(block.start.iter_mut());
    for (((position, step), offset), start) in columns {
        *position = clamp_coordinate(*position + step);
        *start = to_integer(snapped(*position)).wrapping_add(*offset);
    }
}

/// Lists, in order, the slots of a block, live or not, whose `rect` reaches outside `rect`. They count from `first`.
#[simd]
pub(super) fn protruding<S: Simd>(simd: S, [x, y]: &[AxisBlock<'_>; 2], first: Slot, rect: WorldRect) -> Vec<Slot> {
    select!(simd, x, y, first, [left, top, right, bottom] =>
        left.simd_lt(rect.x()) | top.simd_lt(rect.y()) | right.simd_gt(rect.right()) | bottom.simd_gt(rect.bottom()))
}

/// Lists, in order, the slots, live or not, whose `rect` overlaps `rect`, or is empty and lies inside it.
#[simd]
pub(crate) fn overlapping<S: Simd>(simd: S, columns: &Columns, rect: WorldRect) -> Vec<Slot> {
    let [x, y] = &columns.axes;
    select!(simd, x, y, 0, [left, top, right, bottom] =>
        left.simd_lt(rect.right()) & top.simd_lt(rect.bottom()) & right.simd_gt(rect.x()) & bottom.simd_gt(rect.y()))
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
