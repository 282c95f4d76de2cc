//! The pixels that a move passes through, for sweeping it.

use std::ops::Range;

use spritecast_protocol::WorldRect;

/// A straight line of pixels from 0,0 to `end`. Each step goes to a neighbouring pixel.
#[derive(Clone, Copy)]
pub(super) struct PixelLine {
    end: [i32; 2],
}

impl PixelLine {
    pub fn to(end: [i32; 2]) -> Self {
        Self { end }
    }

    pub fn steps(self) -> u32 {
        self.end[0].unsigned_abs().max(self.end[1].unsigned_abs())
    }

    /// The pixel after `step` steps.
    #[inline]
    pub fn at(self, step: u32) -> [i32; 2] {
        if self.end.contains(&0) {
            return self.end.map(|end| step as i32 * end.signum());
        }
        let steps = u64::from(self.steps().max(1));
        self.end
            .map(|end| ((u64::from(end.unsigned_abs()) * u64::from(step) + steps / 2) / steps) as i32 * end.signum())
    }

    /// The steps, counted from 1, after which `mover` overlaps `other` when it is moved along the line.
    pub fn overlapping_steps(self, mover: WorldRect, other: WorldRect) -> Range<u32> {
        // The two boxes overlap along an axis while the mover's offset is strictly between these bounds.
        let bounds = |start: i32, end: i32, other_start: i32, other_end: i32| {
            [i64::from(other_start) - i64::from(end), i64::from(other_end) - i64::from(start)]
        };
        let offsets = [
            bounds(mover.x(), mover.right(), other.x(), other.right()),
            bounds(mover.y(), mover.bottom(), other.y(), other.bottom()),
        ];
        let [along_x, along_y] = [0, 1].map(|axis| {
            let [low, high] = offsets[axis];
            let [enter, leave] = if self.end[axis] < 0 { [-high, -low] } else { [low, high] };
            let distance = |step: u32| i64::from(self.at(step)[axis].unsigned_abs());
            self.first_step(|step| distance(step) > enter)..self.first_step(|step| distance(step) >= leave)
        });
        along_x.start.max(along_y.start)..along_x.end.min(along_y.end)
    }

    /// Finds by bisection the first step for which `reached` holds, or else one past the last step.
    fn first_step(self, reached: impl Fn(u32) -> bool) -> u32 {
        let (mut low, mut high) = (1, self.steps() + 1);
        while low < high {
            let middle = low + (high - low) / 2;
            (low, high) = if reached(middle) { (low, middle) } else { (middle + 1, high) };
        }
        low
    }
}
