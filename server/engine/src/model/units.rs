//! Conversions between the units of a world: seconds and ticks, coordinates, and opacity.

use spritecast_values::{
    limits::COORDINATE,
    rounding::{SLACK, snapped},
};

/// A world's time.
#[derive(Clone, Copy)]
pub(crate) struct Time {
    /// The last tick that has begun.
    pub tick: u64,
    /// Ticks a second.
    pub rate: u32,
    /// Seconds in a tick.
    pub dt: f64,
}

impl Time {
    pub fn new(tick: u64, rate: u32) -> Self {
        Self { tick, rate, dt: 1.0 / f64::from(rate) }
    }

    /// How long so many ticks take.
    #[inline]
    pub fn seconds(self, ticks: i64) -> f64 {
        ticks as f64 / f64::from(self.rate)
    }

    /// How many ticks a duration takes: rounded up, and at least one.
    #[inline]
    pub fn ticks(self, seconds: f64) -> u64 {
        ((seconds * f64::from(self.rate) - SLACK).ceil() as u64).max(1)
    }
}

/// Keeps a computed value within what a scene may hold, so that every world can be exported and loaded again.
/// It also turns -0 into 0.
#[inline(always)]
pub(crate) fn clamp_coordinate(value: f64) -> f64 {
    value.clamp(-COORDINATE, COORDINATE) + 0.0
}

/// An opacity from 0 to 1, rounded to one from 0 to 255.
#[inline]
pub(crate) fn opacity_byte(opacity: f64) -> u8 {
    snapped(opacity * 255.0 + 0.5) as u8
}
