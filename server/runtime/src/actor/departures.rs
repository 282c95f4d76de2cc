//! Remembers which viewers have left a world lately, and so may return under their ids.

use std::{collections::VecDeque, time::Instant};

use spritecast_engine::spec::Name;

use crate::limits::{REMEMBERED_DEPARTURES, RETURN_WINDOW};

pub(super) struct Departures {
    /// Who left and when, the earliest first.
    recent: VecDeque<(Name, Instant)>,
    /// Departures up to this time are unknown: they came before the world ran here, or did not fit into `recent`.
    known_since: Instant,
}

impl Departures {
    pub fn new(now: Instant) -> Self {
        Self { recent: VecDeque::new(), known_since: now }
    }

    pub fn record(&mut self, now: Instant, id: Name) {
        let expired = self.recent.partition_point(|&(_, left_at)| left_at + RETURN_WINDOW < now);
        let excess = (self.recent.len() + 1).saturating_sub(REMEMBERED_DEPARTURES);
        if let Some((_, left_at)) = self.recent.drain(..expired.max(excess)).next_back() {
            self.known_since = left_at;
        }
        self.recent.push_back((id, now));
    }

    /// Whether the viewer has left within [`RETURN_WINDOW`], or may have.
    pub fn allows_return(&self, now: Instant, id: &Name) -> bool {
        let last = self.recent.iter().rev().find(|(other, _)| other == id);
        now <= last.map_or(self.known_since, |&(_, left_at)| left_at) + RETURN_WINDOW
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_viewer_returns_for_a_minute_even_after_a_restart_or_among_a_crowd() {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let [ann, bob] = ["ann", "bob"].map(|id| id.parse::<Name>().unwrap());
        let mut departures = Departures::new(start);
        assert_eq!([60, 61].map(|time| departures.allows_return(at(time), &ann)), [true, false]);

        departures.record(at(100), ann.clone());
        assert_eq!([160, 161].map(|time| departures.allows_return(at(time), &ann)), [true, false]);
        assert!(!departures.allows_return(at(101), &bob));

        (0..2 * REMEMBERED_DEPARTURES).for_each(|_| departures.record(at(110), bob.clone()));
        assert_eq!(departures.recent.len(), REMEMBERED_DEPARTURES);
        assert_eq!([160, 171].map(|time| departures.allows_return(at(time), &ann)), [true, false]);
    }
}
