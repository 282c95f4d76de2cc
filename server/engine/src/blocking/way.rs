//! The pixels between the two ends of a move.

use std::ops::Range;

use spritecast_protocol::WorldRect;

/// A straight line of pixels from 0,0. Each step goes to a neighbouring pixel.
#[derive(Clone, Copy)]
pub(super) struct Way {
    end: [i32; 2],
}

impl Way {
    pub fn to(end: [i32; 2]) -> Self {
        Self { end }
    }

    pub fn steps(self) -> u32 {
        self.end[0].unsigned_abs().max(self.end[1].unsigned_abs())
    }

    /// The pixel after `step` steps.
    pub fn at(self, step: u32) -> [i32; 2] {
        let steps = u64::from(self.steps().max(1));
        self.end
            .map(|end| ((u64::from(end.unsigned_abs()) * u64::from(step) + steps / 2) / steps) as i32 * end.signum())
    }

    /// The steps, from 1, after which `mover` overlaps `other`.
    pub fn steps_over(self, mover: WorldRect, other: WorldRect) -> Range<u32> {
        let gaps = |start: i32, end: i32, other_start: i32, other_end: i32| {
            [i64::from(other_start) - i64::from(end), i64::from(other_end) - i64::from(start)]
        };
        let between = [
            gaps(mover.x(), mover.right(), other.x(), other.right()),
            gaps(mover.y(), mover.bottom(), other.y(), other.bottom()),
        ];
        let [along_x, along_y] = [0, 1].map(|axis| {
            let [low, high] = between[axis];
            let [enter, leave] = if self.end[axis] < 0 { [-high, -low] } else { [low, high] };
            let gone = |step: u32| i64::from(self.at(step)[axis].unsigned_abs());
            self.first_step(|step| gone(step) > enter)..self.first_step(|step| gone(step) >= leave)
        });
        along_x.start.max(along_y.start)..along_x.end.min(along_y.end)
    }

    /// The first step that has `reached` something, or one past the last.
    fn first_step(self, reached: impl Fn(u32) -> bool) -> u32 {
        let (mut low, mut high) = (1, self.steps() + 1);
        while low < high {
            let middle = low + (high - low) / 2;
            (low, high) = if reached(middle) { (low, middle) } else { (middle + 1, high) };
        }
        low
    }
}
