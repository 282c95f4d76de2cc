//! A limit on how often something happens.

use std::time::{Duration, Instant};

const BURST: Duration = Duration::from_secs(1);

/// Admits so many a second, of which a second's worth may come at once.
pub(crate) struct Rate {
    cost: Duration,
    /// When all that was admitted will have been paid for.
    settled: Option<Instant>,
}

impl Rate {
    pub fn new(per_second: u32) -> Self {
        Self { cost: BURST / per_second, settled: None }
    }

    pub fn admit(&mut self, now: Instant) -> bool {
        let settled = self.settled.map_or(now, |settled| settled.max(now)) + self.cost;
        let admitted = settled <= now + BURST;
        if admitted {
            self.settled = Some(settled);
        }
        admitted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_followed_by_the_steady_rate() {
        let (mut rate, start) = (Rate::new(500), Instant::now());
        let mut admitted_at = |millis| (0..1_000).filter(|_| rate.admit(start + Duration::from_millis(millis))).count();
        assert_eq!([admitted_at(0), admitted_at(100), admitted_at(60_000)], [500, 50, 500]);
    }
}
