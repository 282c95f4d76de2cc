//! Observes how an item's numbers change from list to list, to choose the prediction that will hold longest.

use crate::blit_list::MotionHint;
use crate::codecs::steps::{Axis, MotionUpdate};

/// Accelerations that differ by at most this count as equal. Each comes from velocities that were rounded.
const ACCELERATION_TOLERANCE: u32 = 4;

/// The acceleration of one number when it was last predicted wrongly.
#[derive(Clone, Copy, Default)]
pub(super) struct Trend(i32);

impl Trend {
    /// The update for an axis that was predicted wrongly. If it has the same acceleration as the last time, that is
    /// taken to be steady. The other arguments are as for [`MotionUpdate::choose`].
    pub(super) fn choose(
        &mut self,
        axis: &Axis,
        hints: [MotionHint; 2],
        keeps_moving: bool,
        tolerance: u32,
        elapsed: u32,
    ) -> MotionUpdate {
        let acceleration = hints[1].velocity.wrapping_sub(hints[0].velocity) / elapsed.max(1) as i32;
        let is_steady = std::mem::replace(&mut self.0, acceleration).abs_diff(acceleration) <= ACCELERATION_TOLERANCE;
        match MotionUpdate::choose(axis.motion.velocity, hints, keeps_moving, tolerance) {
            MotionUpdate::Extrapolate if is_steady && acceleration != 0 => {
                MotionUpdate::accelerate(hints[1], acceleration)
            }
            update => update,
        }
    }
}

/// The motion of an opacity, an angle or a size. A list has no hints for those, so they follow from their exact values.
#[derive(Clone, Copy, Default)]
pub(super) struct Observation {
    value: i32,
    /// The hints of the previous list and the current one.
    pub(super) hints: [MotionHint; 2],
    pub(super) trend: Trend,
}

impl Observation {
    /// The velocities that this derives differ by up to this when the true one is constant.
    pub(super) const TOLERANCE: u32 = 2;

    pub(super) fn new((value, fraction): (i32, u16)) -> Self {
        Self { value, hints: [MotionHint { fraction, velocity: 0 }; 2], trend: Trend::default() }
    }

    #[inline]
    pub(super) fn observe(&mut self, value: i32, fraction: u16, elapsed: u32) {
        let last = self.hints[1];
        let moved = (i64::from(value.wrapping_sub(self.value)) << 16) + i64::from(fraction) - i64::from(last.fraction);
        let velocity = match elapsed {
            0 => 0,
            1 => moved,
            _ => moved / i64::from(elapsed),
        };
        (self.value, self.hints) = (value, [last, MotionHint { fraction, velocity: velocity.try_into().unwrap_or(0) }]);
    }
}
