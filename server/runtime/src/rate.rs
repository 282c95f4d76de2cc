//! A rate limiter, by the generic cell rate algorithm.

use std::time::{Duration, Instant};

const BURST: Duration = Duration::from_secs(1);

/// Admits so many events a second, of which a second's worth may come at once.
pub struct RateLimiter {
    /// The time between two events at the steady rate.
    interval: Duration,
    /// When the events admitted so far would have ended, had they come at the steady rate.
    busy_until: Option<Instant>,
}

impl RateLimiter {
    pub fn new(per_second: u32) -> Self {
        Self { interval: BURST / per_second, busy_until: None }
    }

    /// Counts one event, unless it is past the limit.
    pub fn admit(&mut self, now: Instant) -> bool {
        let busy_until = self.busy_until.map_or(now, |time| time.max(now)) + self.interval;
        let admitted = busy_until <= now + BURST;
        if admitted {
            self.busy_until = Some(busy_until);
        }
        admitted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_followed_by_the_steady_rate() {
        let (mut rate, start) = (RateLimiter::new(500), Instant::now());
        let mut admitted_at = |millis| (0..1_000).filter(|_| rate.admit(start + Duration::from_millis(millis))).count();
        assert_eq!([admitted_at(0), admitted_at(100), admitted_at(60_000)], [500, 50, 500]);
    }
}
