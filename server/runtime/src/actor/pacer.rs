//! Works out when a world's ticks are due, at a fixed rate.

use std::time::{Duration, Instant};

use crate::limits::CATCH_UP;

const NANOSECONDS: u128 = 1_000_000_000;

/// The n-th tick is due at `start + n / rate`, so that rounding and lateness never add up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pacer {
    start: Instant,
    rate: u32,
    /// The ticks that were run or dropped.
    consumed: u64,
}

impl Pacer {
    pub fn new(start: Instant, rate: u32) -> Self {
        Self { start, rate, consumed: 0 }
    }

    pub fn rate(&self) -> u32 {
        self.rate
    }

    /// When the next tick is due.
    pub fn deadline(&self) -> Instant {
        let nanoseconds = (u128::from(self.consumed + 1) * NANOSECONDS).div_ceil(self.rate.into());
        self.start + Duration::from_nanos(nanoseconds as u64)
    }

    /// How many ticks are due, and were neither run nor dropped yet.
    pub fn due(&self, now: Instant) -> u64 {
        self.ticks_in(now.saturating_duration_since(self.start)).saturating_sub(self.consumed)
    }

    pub fn advance(&mut self, ticks: u64) {
        self.consumed += ticks;
    }

    /// Drops the ticks that are too old to catch up, and returns how many.
    pub fn drop_late(&mut self, now: Instant) -> u64 {
        let late = self.due(now).saturating_sub(self.ticks_in(CATCH_UP).max(1));
        self.advance(late);
        late
    }

    /// Drops the due ticks that fell into a time for which the whole process was suspended, and returns how many.
    pub fn drop_suspended(&mut self, now: Instant, suspended: Duration) -> u64 {
        let late = self.ticks_in(suspended).min(self.due(now));
        self.advance(late);
        late
    }

    fn ticks_in(&self, time: Duration) -> u64 {
        (time.as_nanos() * u128::from(self.rate) / NANOSECONDS) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deadlines_do_not_drift() {
        let start = Instant::now();
        for rate in [1, 7, 60, 240] {
            let mut pacer = Pacer::new(start, rate);
            for _ in 1..3_600 * rate {
                let deadline = pacer.deadline();
                assert_eq!((pacer.due(deadline - Duration::from_nanos(1)), pacer.due(deadline)), (0, 1));
                pacer.advance(1);
            }
            assert_eq!(pacer.deadline(), start + Duration::from_secs(3_600));
        }
    }

    #[test]
    fn a_minute_has_its_ticks_however_unevenly_the_clock_is_read() {
        let start = Instant::now();
        for (stall, expected) in [(0, (3_600, 0)), (3_000, (3_435, 165))] {
            let (mut pacer, mut run, mut late) = (Pacer::new(start, 60), 0, 0);
            let awake = (0..=60_000).filter(|millis| millis % 100 == 0 || millis % 37 == 0);
            for millis in awake.filter(|millis| !(20_001..20_000 + stall).contains(millis)) {
                let now = start + Duration::from_millis(millis);
                late += pacer.drop_late(now);
                let burst = pacer.due(now);
                assert!(burst <= 15);
                pacer.advance(burst);
                run += burst;
            }
            assert_eq!((run, late), expected);
        }
    }

    #[test]
    fn a_stall_is_caught_up_by_a_quarter_of_a_second() {
        let start = Instant::now();
        let now = start + Duration::from_secs(3);
        for (rate, late, due) in [(60, 165, 15), (1, 2, 1)] {
            let mut pacer = Pacer::new(start, rate);
            assert_eq!((pacer.drop_late(now), pacer.due(now)), (late, due));
        }
    }
}
