//! A node's lease as its holder sees it. A node owns all its worlds under one lease.
//!
//! The lease is the node's entry in the lease bucket, and each renewal is a compare-and-swap of that entry. It is valid
//! for 4.8 s from the moment when a renewal was sent. Other nodes revoke it 5 s after they saw that renewal, and only
//! if it is still the last, so the holder always stops first.
//!
//! ```text
//!            Written            Timeout ─►
//! Acquiring ────────► Held ◄───────────────► Renewing
//!     ▲                        ◄─ Written     │     ▲
//!     │                              Conflict ▼     │ Present: only an answer was lost
//!     └────────────────────────────────────── Verifying
//!        Absent: revoked, so the next term begins
//!
//! a request fails or times out ─► (Repairing, at each tenth attempt) ─► BackingOff ─► Acquiring or Renewing
//! any state ─ Resign ─► Resigning ─► Resigned
//! ```

use std::time::{Duration, Instant};

use super::entry::NodeId;
use crate::limits::{LEASE_DURATION, NATS_TIMEOUT, RENEWAL_INTERVAL, SUSPECT_TIMEOUT};

/// How long one attempt may take: its write, and the read that follows a conflict.
const ATTEMPT_TIMEOUT: Duration = SUSPECT_TIMEOUT;
/// The pause after an attempt that failed.
const RETRY_DELAY: Duration = Duration::from_millis(200);
/// After each so many attempts at one renewal, NATS may have lost the bucket.
const ATTEMPTS_BEFORE_REPAIR: u32 = 10;
const REPAIR_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// The first write of a term is in flight.
    Acquiring { sent: Instant },
    /// The last write succeeded, and the next one is not due yet.
    Held,
    /// A later write of a term is in flight.
    Renewing { sent: Instant },
    /// The write that was `sent` met another revision. A read will tell whether an earlier write arrived although its
    /// answer was lost, or whether the lease was revoked.
    Verifying { sent: Instant },
    /// The streams are being created again, in case NATS has lost them.
    Repairing { until: Instant },
    /// The next attempt is made at this time.
    BackingOff { until: Instant },
    /// The lease is given up, and its entry is being deleted.
    Resigning { until: Instant },
    /// The last state. Unless the entry is deleted, other nodes have to wait for the lease to expire.
    Resigned { is_deleted: bool },
}

/// What the driver has to ask of NATS. An entry is always that of [`Lease::node`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Write the entry if this is its revision, where 0 means that there is none. Answered by [`Message::Written`] or
    /// [`Message::Conflict`].
    Write { revision: u64 },
    /// Read the entry. Answered by [`Message::Present`] or [`Message::Absent`].
    Read,
    /// Delete the entry if this is its revision. Answered by [`Message::Absent`] or [`Message::Conflict`].
    Delete { revision: u64 },
    /// Create the streams that are missing. Answered by [`Message::RepairEnded`].
    Repair,
}

/// Something that has happened to a lease.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Message {
    /// The time of [`Lease::timeout`] has come.
    Timeout,
    Written {
        revision: u64,
    },
    /// The entry does not have the revision that the action named.
    Conflict,
    Present {
        revision: u64,
    },
    Absent,
    /// NATS could not be asked, or answered with an error. The action may have taken effect all the same.
    Failed,
    RepairEnded,
    /// The node leaves the cluster.
    Resign,
}

/// The holder's side of a lease.
///
/// At most one action is in flight. Its driver has to abandon that action at a timeout or when it resigns, and never
/// deliver the answer: a late one would be taken for the answer to the next action.
#[derive(Clone, Debug)]
pub struct Lease {
    node: NodeId,
    state: State,
    /// The last known revision of the entry, or 0 before the first of this term.
    revision: u64,
    valid_until: Option<Instant>,
    /// When the renewal after the present one is due. The interval counts from a renewal's first attempt.
    next_renewal: Instant,
    /// The attempts at the present renewal.
    attempts: u32,
}

impl Lease {
    /// A lease in its first term. Its first timeout is due at once, and begins to acquire it.
    pub fn new(now: Instant, process: u64) -> Self {
        Self {
            node: NodeId { process, term: 0 },
            state: State::BackingOff { until: now },
            revision: 0,
            valid_until: None,
            next_renewal: now,
            attempts: 0,
        }
    }

    /// The holder in its present term. When the term changes, the node has lost all its worlds.
    pub fn node(&self) -> NodeId {
        self.node
    }

    pub fn state(&self) -> State {
        self.state
    }

    /// The time before which no other node can own this node's worlds. It may have passed.
    pub fn valid_until(&self) -> Option<Instant> {
        self.valid_until
    }

    /// Whether the node is resigning or has resigned.
    pub fn is_given_up(&self) -> bool {
        matches!(self.state, State::Resigning { .. } | State::Resigned { .. })
    }

    /// When [`Message::Timeout`] is due. `None` once the node has resigned.
    pub fn timeout(&self) -> Option<Instant> {
        match self.state {
            State::Held => Some(self.next_renewal),
            State::Acquiring { sent } | State::Renewing { sent } | State::Verifying { sent } => {
                Some(sent + ATTEMPT_TIMEOUT)
            }
            State::Repairing { until } | State::BackingOff { until } | State::Resigning { until } => Some(until),
            State::Resigned { .. } => None,
        }
    }

    /// Takes the next step, and returns the action to begin. An early timeout, or a message that does not fit the
    /// state, changes nothing.
    pub fn handle(&mut self, now: Instant, message: Message) -> Option<Action> {
        if message == Message::Timeout && self.timeout().is_none_or(|due| now < due) {
            return None;
        }
        match (self.state, message) {
            (State::Resigned { .. }, _) => None,
            (State::Resigning { .. }, _) => self.handle_while_resigning(message),
            (_, Message::Resign) => {
                self.valid_until = None;
                self.state = State::Resigning { until: now + NATS_TIMEOUT };
                // An abandoned write may have changed the revision.
                Some(Action::Read)
            }
            (State::Held, Message::Timeout) => {
                self.next_renewal = now + RENEWAL_INTERVAL;
                self.attempts = 0;
                self.begin_attempt(now)
            }
            (State::BackingOff { .. }, Message::Timeout) => self.begin_attempt(now),
            (State::Acquiring { sent } | State::Renewing { sent }, Message::Written { revision }) => {
                self.revision = revision;
                self.valid_until = Some(sent + LEASE_DURATION);
                self.state = State::Held;
                None
            }
            (State::Acquiring { sent } | State::Renewing { sent }, Message::Conflict) => {
                self.state = State::Verifying { sent };
                Some(Action::Read)
            }
            (State::Verifying { .. }, Message::Present { revision }) => {
                self.revision = revision;
                self.begin_attempt(now)
            }
            (State::Verifying { .. }, Message::Absent) => {
                self.node.term += 1;
                self.revision = 0;
                self.valid_until = None;
                self.begin_attempt(now)
            }
            (
                State::Acquiring { .. } | State::Renewing { .. } | State::Verifying { .. },
                Message::Failed | Message::Timeout,
            ) => {
                if self.attempts.is_multiple_of(ATTEMPTS_BEFORE_REPAIR) {
                    self.state = State::Repairing { until: now + REPAIR_TIMEOUT };
                    return Some(Action::Repair);
                }
                self.back_off(now)
            }
            (State::Repairing { .. }, Message::RepairEnded | Message::Failed | Message::Timeout) => self.back_off(now),
            _ => None,
        }
    }

    fn begin_attempt(&mut self, now: Instant) -> Option<Action> {
        self.attempts += 1;
        self.state = if self.revision == 0 { State::Acquiring { sent: now } } else { State::Renewing { sent: now } };
        Some(Action::Write { revision: self.revision })
    }

    fn back_off(&mut self, now: Instant) -> Option<Action> {
        self.state = State::BackingOff { until: now + RETRY_DELAY };
        None
    }

    fn handle_while_resigning(&mut self, message: Message) -> Option<Action> {
        match message {
            Message::Present { revision } => return Some(Action::Delete { revision }),
            Message::Conflict => return Some(Action::Read),
            Message::Absent => self.state = State::Resigned { is_deleted: true },
            Message::Failed | Message::Timeout => self.state = State::Resigned { is_deleted: false },
            Message::Written { .. } | Message::RepairEnded | Message::Resign => {}
        }
        None
    }
}

#[cfg(test)]
#[expect(clippy::disallowed_methods, reason = "only the clock can make the `Instant` from which simulated time counts")]
mod tests {
    use super::{Action::*, Message::*, *};

    /// A lease that was renewed at 0 ms with revision 2, and a function from milliseconds to times.
    fn held() -> (Lease, impl Fn(u64) -> Instant) {
        let start = Instant::now();
        let mut lease = Lease::new(start, 7);
        for message in [Timeout, Written { revision: 1 }, Timeout, Written { revision: 2 }] {
            lease.handle(start, message);
        }
        (lease, move |millis| start + Duration::from_millis(millis))
    }

    #[test]
    fn a_lease_is_valid_only_once_it_is_written() {
        let start = Instant::now();
        let mut lease = Lease::new(start, 7);
        assert_eq!(lease.handle(start, Timeout), Some(Write { revision: 0 }));
        assert_eq!((lease.state(), lease.valid_until()), (State::Acquiring { sent: start }, None));
        assert_eq!(lease.handle(start + Duration::from_secs(2), Written { revision: 1 }), None);
        assert_eq!((lease.state(), lease.valid_until()), (State::Held, Some(start + LEASE_DURATION)));
    }

    #[test]
    fn validity_and_the_next_renewal_count_from_when_a_write_was_sent() {
        let (mut lease, at) = held();
        assert_eq!(lease.handle(at(999), Timeout), None);
        assert_eq!(lease.handle(at(1_000), Timeout), Some(Write { revision: 2 }));
        assert_eq!((lease.state(), lease.valid_until()), (State::Renewing { sent: at(1_000) }, Some(at(4_800))));
        lease.handle(at(1_700), Written { revision: 5 });
        assert_eq!((lease.valid_until(), lease.timeout()), (Some(at(5_800)), Some(at(2_000))));
        assert_eq!(lease.handle(at(2_000), Timeout), Some(Write { revision: 5 }));
    }

    #[test]
    fn a_lost_answer_keeps_the_term_and_extends_nothing() {
        let (mut lease, at) = held();
        lease.handle(at(1_000), Timeout);
        assert_eq!(lease.timeout(), Some(at(3_500)));
        assert_eq!(lease.handle(at(3_500), Timeout), None);
        assert_eq!(lease.handle(at(3_600), Written { revision: 3 }), None);
        assert_eq!(lease.handle(at(3_700), Timeout), Some(Write { revision: 2 }));
        assert_eq!(lease.handle(at(3_710), Conflict), Some(Read));
        assert_eq!(lease.timeout(), Some(at(6_200)));
        assert_eq!(lease.handle(at(3_720), Present { revision: 3 }), Some(Write { revision: 3 }));
        assert_eq!(lease.valid_until(), Some(at(4_800)));
        lease.handle(at(3_730), Written { revision: 4 });
        assert_eq!((lease.node().term, lease.valid_until()), (0, Some(at(8_520))));
    }

    #[test]
    fn a_lease_that_lapsed_but_was_not_revoked_goes_on_in_the_same_term() {
        let (mut lease, at) = held();
        lease.handle(at(60_000), Timeout);
        lease.handle(at(60_010), Written { revision: 3 });
        assert_eq!((lease.node().term, lease.valid_until()), (0, Some(at(64_800))));
    }

    #[test]
    fn a_revoked_lease_is_acquired_again_in_the_next_term() {
        let (mut lease, at) = held();
        lease.handle(at(1_000), Timeout);
        lease.handle(at(1_010), Conflict);
        assert_eq!(lease.handle(at(1_020), Absent), Some(Write { revision: 0 }));
        assert_eq!(lease.node(), NodeId { process: 7, term: 1 });
        assert_eq!((lease.state(), lease.valid_until()), (State::Acquiring { sent: at(1_020) }, None));
    }

    #[test]
    fn each_tenth_failed_attempt_repairs_the_streams() {
        let (mut lease, _) = held();
        let mut repairs = Vec::new();
        for attempt in 1..=25 {
            let mut now = lease.timeout().unwrap();
            assert_eq!(lease.handle(now, Timeout), Some(Write { revision: 2 }));
            if lease.handle(now, Failed) == Some(Repair) {
                repairs.push(attempt);
                now += REPAIR_TIMEOUT;
                lease.handle(now, Timeout);
            }
            assert_eq!(lease.state(), State::BackingOff { until: now + RETRY_DELAY });
        }
        assert_eq!(repairs, [10, 20]);
    }

    #[test]
    fn resigning_ends_validity_at_once_and_deletes_the_latest_revision() {
        let (mut lease, at) = held();
        lease.handle(at(1_000), Timeout);
        assert_eq!(lease.handle(at(1_001), Resign), Some(Read));
        assert_eq!(lease.valid_until(), None);
        assert_eq!(lease.handle(at(1_002), Present { revision: 2 }), Some(Delete { revision: 2 }));
        assert_eq!(lease.handle(at(1_003), Conflict), Some(Read));
        assert_eq!(lease.handle(at(1_004), Present { revision: 3 }), Some(Delete { revision: 3 }));
        assert_eq!(lease.handle(at(1_005), Absent), None);
        assert_eq!(lease.handle(at(1_006), Resign), None);
        assert_eq!((lease.state(), lease.timeout()), (State::Resigned { is_deleted: true }, None));
    }

    #[test]
    fn resigning_does_not_outwait_a_nats_that_is_down() {
        for (millis, message) in [(10, Failed), (4_000, Timeout)] {
            let (mut lease, at) = held();
            lease.handle(at(0), Resign);
            lease.handle(at(millis), message);
            assert_eq!(lease.state(), State::Resigned { is_deleted: false });
        }
    }
}
