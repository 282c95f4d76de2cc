//! Rounds positions down to whole pixels, with a tolerance for floating-point error.

/// Absorbs the rounding error of repeated additions, so that ten steps of 0.1 reach pixel 1.
pub const SLACK: f64 = 1e-6;

/// The pixel that a position falls in, as a float.
#[inline(always)]
pub fn snapped(position: f64) -> f64 {
    (position + SLACK).floor()
}

/// The pixel that a position falls in.
#[inline(always)]
pub fn snap(position: f64) -> i32 {
    snapped(position) as i32
}
