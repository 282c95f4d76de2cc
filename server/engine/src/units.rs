//! How positions become pixels, and durations ticks.

pub(crate) use spritecast_values::rounding::{SLACK, snap, snapped};

use crate::limits;

/// How many ticks a duration takes.
pub(crate) fn ticks(seconds: f64, tick_rate: u32) -> u64 {
    ((seconds * f64::from(tick_rate) - SLACK).ceil() as u64).max(1)
}

/// Keeps a computed value within what a scene may hold, so that every world can be exported and loaded again.
#[inline(always)]
pub(crate) fn confine(value: f64) -> f64 {
    value.clamp(-limits::COORDINATE, limits::COORDINATE) + 0.0
}
