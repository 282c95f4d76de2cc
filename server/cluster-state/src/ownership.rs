//! A node's ownership of one world, from the assignment until the world is unloaded.
//!
//! ```text
//!               ◄─ StoreUnavailable          Recovered, Unreadable ─►
//! BackingOff ◄────────────────► Recovering ◄───────────────────────► Open
//!               Timeout ─►                   ◄─ no world, no write in flight
//!
//! any of the three ─ LeaseEnded, Unassigned ─► Lost ───────────────┐ Unloaded
//! any of the three ─ Leaving ─► Draining ─► HandingOver ───────────┴─► Ended
//! ```
//!
//! An assignment is made before its world, so ownership opens even if nothing is stored, and a write can then create
//! the world. A world that is missing later may have been deleted, or may have lost its journal. Only the store knows
//! which, so the world is recovered again before its assignment is released.

use std::time::{Duration, Instant};

use spritecast_runtime::{
    limits::{OWNER_WAIT, STORE_RETRY},
    store::StoreError,
};

use crate::limits::DRAIN_TIMEOUT;

/// How often the owner checks that an open world exists.
const CHECK_INTERVAL: Duration = OWNER_WAIT;
/// How often a stored world that cannot be read is tried again.
const UNREADABLE_RETRY: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The world is being read from the store. Requests wait.
    Recovering,
    /// The store was unavailable, and is tried again at this time. Requests wait.
    BackingOff { until: Instant },
    /// Requests are served.
    Open { next_check: Instant },
    /// The node is leaving, and waits for the writes in flight. From here on, requests have to find the next owner.
    Draining { until: Instant },
    /// The world is being stored, assigned to another node, and unloaded.
    HandingOver,
    /// The lease or the assignment is gone, and the world is being unloaded.
    Lost,
    /// The world no longer runs on this node.
    Ended,
}

/// What the driver has to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Confirm the assignment, and start the world from the store. If none is stored and `release_if_absent` is set,
    /// delete the assignment. Answered by [`Message::Recovered`], [`Message::Unreadable`],
    /// [`Message::StoreUnavailable`] or [`Message::Unassigned`].
    Recover { release_if_absent: bool },
    /// Store a snapshot, and assign the world to another node. Answered by [`Message::HandedOver`].
    HandOver,
    /// Fence off the world's journal, and stop the world. Answered by [`Message::Unloaded`].
    Unload,
}

/// Something that has happened to an owned world.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Message {
    /// The time of [`Ownership::timeout`] has come. No write may begin or end between the look at whether the world
    /// exists and the handling of this message.
    Timeout {
        world_exists: bool,
    },
    /// The world runs, or is not stored and may be created.
    Recovered,
    /// The stored world is damaged, or has a newer format. A write may replace it.
    Unreadable(StoreError),
    StoreUnavailable,
    /// The assignment has been replaced, released or lost, as a recovery or the journal's fence has found. The lease may
    /// still be valid.
    Unassigned,
    /// A write that [`Ownership::begin_write`] admitted is over. This never returns an action, but may make the timeout
    /// due.
    WriteEnded {
        world_exists: bool,
    },
    LeaseEnded,
    /// The node leaves the cluster.
    Leaving,
    /// The attempt to hand the world over has ended, whether or not another node was found.
    HandedOver,
    Unloaded,
}

/// The owner's state of one world.
///
/// At most one action is in flight. Its driver has to abandon a recovery when the lease ends or the node leaves.
#[derive(Clone, Debug)]
pub struct Ownership {
    phase: Phase,
    writes_in_flight: usize,
    was_open: bool,
    read_error: Option<StoreError>,
}

impl Ownership {
    /// The state of a world that has just been assigned to this node, and the first action.
    pub fn begin() -> (Self, Action) {
        let ownership = Self { phase: Phase::Recovering, writes_in_flight: 0, was_open: false, read_error: None };
        (ownership, Action::Recover { release_if_absent: false })
    }

    pub fn phase(&self) -> Phase {
        self.phase
    }

    /// Whether requests have to wait for the world to be read.
    pub fn is_recovering(&self) -> bool {
        matches!(self.phase, Phase::Recovering | Phase::BackingOff { .. })
    }

    /// Whether the world is recovering or open, and so has not been given up.
    pub fn is_active(&self) -> bool {
        self.is_recovering() || matches!(self.phase, Phase::Open { .. })
    }

    /// Why the stored world cannot be read.
    pub fn read_error(&self) -> Option<&StoreError> {
        self.read_error.as_ref()
    }

    /// When [`Message::Timeout`] is due. `None` while an action is in flight, and at the end.
    pub fn timeout(&self) -> Option<Instant> {
        match self.phase {
            Phase::BackingOff { until } | Phase::Draining { until } => Some(until),
            Phase::Open { next_check } => Some(next_check),
            Phase::Recovering | Phase::HandingOver | Phase::Lost | Phase::Ended => None,
        }
    }

    pub fn is_timeout_due(&self, now: Instant) -> bool {
        self.timeout().is_some_and(|due| due <= now)
    }

    /// Admits a write if the world is open. Each one that is admitted has to be followed by [`Message::WriteEnded`].
    pub fn begin_write(&mut self) -> bool {
        let is_open = matches!(self.phase, Phase::Open { .. });
        self.writes_in_flight += usize::from(is_open);
        is_open
    }

    /// Takes the next step, and returns the action to begin. An early timeout, or a message that does not fit the
    /// phase, changes nothing.
    pub fn handle(&mut self, now: Instant, message: Message) -> Option<Action> {
        match (self.phase, message) {
            (_, Message::Timeout { .. }) if !self.is_timeout_due(now) => None,
            (_, Message::WriteEnded { world_exists }) => {
                self.end_write(now, world_exists);
                None
            }
            (_, Message::LeaseEnded | Message::Unassigned) if self.is_active() => self.lose(),
            (_, Message::Leaving) if self.is_active() => {
                if self.writes_in_flight == 0 {
                    return self.hand_over();
                }
                self.phase = Phase::Draining { until: now + DRAIN_TIMEOUT };
                None
            }
            (Phase::Recovering, Message::Recovered) => {
                self.read_error = None;
                self.open(now)
            }
            (Phase::Recovering, Message::Unreadable(error)) => {
                self.read_error = Some(error);
                self.open(now)
            }
            (Phase::Recovering, Message::StoreUnavailable) => {
                self.phase = Phase::BackingOff { until: now + STORE_RETRY };
                None
            }
            (Phase::BackingOff { .. }, Message::Timeout { .. }) => self.recover(),
            (Phase::Open { .. }, Message::Timeout { world_exists }) => {
                // A write in flight may be about to create the world.
                if world_exists || self.writes_in_flight > 0 { self.open(now) } else { self.recover() }
            }
            (Phase::Draining { .. }, Message::Timeout { .. }) => self.hand_over(),
            (Phase::HandingOver, Message::HandedOver) => Some(Action::Unload),
            (Phase::HandingOver | Phase::Lost, Message::Unloaded) => {
                self.phase = Phase::Ended;
                None
            }
            _ => None,
        }
    }

    fn end_write(&mut self, now: Instant, world_exists: bool) {
        self.writes_in_flight -= 1;
        if self.writes_in_flight > 0 {
            return;
        }
        match &mut self.phase {
            Phase::Open { next_check } if !world_exists => *next_check = now,
            Phase::Draining { until } => *until = now,
            _ => {}
        }
    }

    fn open(&mut self, now: Instant) -> Option<Action> {
        let interval = if self.read_error.is_some() { UNREADABLE_RETRY } else { CHECK_INTERVAL };
        self.phase = Phase::Open { next_check: now + interval };
        self.was_open = true;
        None
    }

    fn recover(&mut self) -> Option<Action> {
        self.phase = Phase::Recovering;
        Some(Action::Recover { release_if_absent: self.was_open })
    }

    fn hand_over(&mut self) -> Option<Action> {
        self.phase = Phase::HandingOver;
        Some(Action::HandOver)
    }

    fn lose(&mut self) -> Option<Action> {
        self.phase = Phase::Lost;
        Some(Action::Unload)
    }
}

#[cfg(test)]
#[expect(clippy::disallowed_methods, reason = "only the clock can make the `Instant` from which simulated time counts")]
mod tests {
    use super::{Action::*, Message::*, *};

    const TIMEOUT_WITH_WORLD: Message = Timeout { world_exists: true };
    const TIMEOUT_WITHOUT_WORLD: Message = Timeout { world_exists: false };

    /// An ownership whose first recovery ended with this message at 0 ms, and a function from milliseconds to times.
    fn after(message: Message) -> (Ownership, impl Fn(u64) -> Instant) {
        let (mut ownership, start) = (Ownership::begin().0, Instant::now());
        ownership.handle(start, message);
        (ownership, move |millis| start + Duration::from_millis(millis))
    }

    #[test]
    fn no_write_is_admitted_until_the_store_has_been_read() {
        let (mut ownership, at) = after(StoreUnavailable);
        assert!(ownership.is_recovering() && !ownership.begin_write());
        assert_eq!(ownership.handle(at(499), TIMEOUT_WITHOUT_WORLD), None);
        assert_eq!(ownership.handle(at(500), TIMEOUT_WITHOUT_WORLD), Some(Recover { release_if_absent: false }));
        assert!(!ownership.begin_write());
        ownership.handle(at(600), Recovered);
        assert!(!ownership.is_recovering() && ownership.begin_write());
    }

    #[test]
    fn an_assignment_whose_world_is_never_created_is_released() {
        let (mut ownership, at) = after(Recovered);
        assert_eq!(ownership.handle(at(2_999), TIMEOUT_WITHOUT_WORLD), None);
        assert_eq!(ownership.handle(at(3_000), TIMEOUT_WITHOUT_WORLD), Some(Recover { release_if_absent: true }));
        assert_eq!(ownership.handle(at(3_010), Unassigned), Some(Unload));
        assert_eq!(ownership.handle(at(3_020), Unloaded), None);
        assert_eq!(ownership.phase(), Phase::Ended);
    }

    #[test]
    fn a_missing_world_is_recovered_as_soon_as_no_write_could_create_it() {
        let (mut ownership, at) = after(Recovered);
        assert!(ownership.begin_write() && ownership.begin_write());
        assert_eq!(ownership.handle(at(3_000), TIMEOUT_WITHOUT_WORLD), None);
        ownership.handle(at(3_100), WriteEnded { world_exists: false });
        assert_eq!(ownership.timeout(), Some(at(6_000)));
        ownership.handle(at(3_200), WriteEnded { world_exists: false });
        assert_eq!(ownership.handle(at(3_200), TIMEOUT_WITHOUT_WORLD), Some(Recover { release_if_absent: true }));
    }

    #[test]
    fn a_world_that_is_created_again_before_the_check_stays_open() {
        let (mut ownership, at) = after(Recovered);
        assert!(ownership.begin_write());
        ownership.handle(at(10), WriteEnded { world_exists: false });
        assert_eq!(ownership.handle(at(11), TIMEOUT_WITH_WORLD), None);
        assert_eq!(ownership.phase(), Phase::Open { next_check: at(3_011) });
    }

    #[test]
    fn an_unreadable_world_is_open_for_replacement_and_is_read_again_later() {
        let error = StoreError::Newer { location: "nats".into(), found: 2 };
        let (mut ownership, at) = after(Unreadable(error.clone()));
        assert_eq!((ownership.phase(), ownership.read_error()), (Phase::Open { next_check: at(30_000) }, Some(&error)));
        ownership.handle(at(30_000), TIMEOUT_WITHOUT_WORLD);
        ownership.handle(at(30_010), Recovered);
        assert_eq!((ownership.phase(), ownership.read_error()), (Phase::Open { next_check: at(33_010) }, None));
    }

    #[test]
    fn a_handover_waits_for_writes_in_flight_and_admits_no_more() {
        let (mut ownership, at) = after(Recovered);
        assert!(ownership.begin_write());
        assert_eq!(ownership.handle(at(100), Leaving), None);
        assert!(!ownership.is_active() && !ownership.begin_write());
        assert_eq!(ownership.handle(at(150), LeaseEnded), None);
        ownership.handle(at(200), WriteEnded { world_exists: true });
        assert_eq!(ownership.handle(at(200), TIMEOUT_WITH_WORLD), Some(HandOver));
        assert_eq!(ownership.handle(at(250), HandedOver), Some(Unload));
        ownership.handle(at(260), Unloaded);
        assert_eq!(ownership.phase(), Phase::Ended);
    }

    #[test]
    fn a_slow_write_does_not_hold_up_a_handover() {
        let (mut ownership, at) = after(Recovered);
        assert!(ownership.begin_write());
        ownership.handle(at(100), Leaving);
        assert_eq!(ownership.handle(at(399), TIMEOUT_WITH_WORLD), None);
        assert_eq!(ownership.handle(at(400), TIMEOUT_WITH_WORLD), Some(HandOver));
        assert_eq!(ownership.handle(at(450), WriteEnded { world_exists: false }), None);
        assert_eq!(ownership.phase(), Phase::HandingOver);
    }

    #[test]
    fn an_active_world_is_handed_over_if_the_node_leaves_and_lost_with_its_lease_or_assignment() {
        let now = Instant::now();
        for active in [Ownership::begin().0, after(StoreUnavailable).0, after(Recovered).0] {
            assert_eq!(active.clone().handle(now, Leaving), Some(HandOver));
            assert_eq!(active.clone().handle(now, Unassigned), Some(Unload));
            let mut ownership = active;
            assert_eq!(ownership.handle(now, LeaseEnded), Some(Unload));
            assert_eq!([Recovered, Leaving].map(|message| ownership.handle(now, message)), [None, None]);
            assert_eq!(ownership.phase(), Phase::Lost);
        }
    }
}
