//! How positions become pixels, and durations ticks.

use crate::limits;

/// Forgives the rounding of repeated additions, so that ten steps of 0.1 reach pixel 1.
pub(crate) const SLACK: f64 = 1e-6;

/// The pixel that a position falls in, as a float.
#[inline(always)]
pub(crate) fn snapped(position: f64) -> f64 {
    (position + SLACK).floor()
}

/// The pixel that a position falls in.
#[inline(always)]
pub(crate) fn snap(position: f64) -> i32 {
    snapped(position) as i32
}

/// How many ticks a duration takes.
pub(crate) fn ticks(seconds: f64, tick_rate: u32) -> u64 {
    ((seconds * f64::from(tick_rate) - SLACK).ceil() as u64).max(1)
}

/// Keeps a computed value within what a scene may hold, so that every world can be exported and loaded again.
#[inline(always)]
pub(crate) fn confine(value: f64) -> f64 {
    value.clamp(-limits::COORDINATE, limits::COORDINATE) + 0.0
}
