//! The life of a world on one server, as a state machine.
//!
//! It reads no clock and does no I/O: the actor passes in the time and each [`Message`], and asks whether the world may
//! be read, written or ticked.
//!
//! ```text
//!          Panicked ─►          StoreFailed ─►
//! Failed ◄────────────► Running ◄─────────────► Stalled
//!         ◄─ Replaced      │   ◄─ StoreRecovered   ▲
//!                          ▼ DeleteJournaled       │ StoreFailed
//!                       Deleting ──────────────────┘
//!
//! any state ─ Ended ─► Ended: deleted, handed over, shut down, or its storage lost
//! ```
//!
//! A failed world can stall or be deleted too. It then stays failed until it is replaced, or is `Restored` from the store
//! while it is stalled. A message that has no arrow from the present state is ignored.

use std::time::{Duration, Instant};

use super::pacer::Pacer;
use crate::{error::ServiceError, store::StoreError};

/// Why a world has ended on this server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Deleted,
    /// It goes on on another node.
    HandedOver,
    ShutDown,
    /// Its journal can never be written again from here, as when another node has taken the world over.
    StorageLost(StoreError),
}

impl Ending {
    /// What those who still wait for the world are told.
    pub(super) fn to_error(&self) -> ServiceError {
        match self {
            Self::Deleted => ServiceError::Deleted,
            Self::HandedOver | Self::ShutDown => ServiceError::ShuttingDown,
            Self::StorageLost(error) => ServiceError::Store(error.clone()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum State {
    /// It takes reads and writes, and ticks unless it is paused.
    Running,
    /// A panic may have left it inconsistent. It can only be replaced or deleted.
    Failed,
    /// Its store does not take writes. It can be read, but neither ticks nor changes.
    Stalled {
        cause: StoreError,
        failed: bool,
    },
    /// Its deletion waits to be stored. It can be read, but neither ticks nor changes.
    Deleting {
        failed: bool,
    },
    Ended(Ending),
}

/// Something that has happened to a world.
#[derive(Clone, Debug)]
pub(super) enum Message {
    /// Its settings now ask for so many ticks a second, or for none because it is paused.
    Configured(Option<u32>),
    /// Another world has taken its place, which asks for this tick rate.
    Replaced(Option<u32>),
    /// It has gone back to its scene, which asks for this tick rate. Viewers need no whole new picture for that.
    Rewound(Option<u32>),
    StepEnded,
    Panicked,
    DeleteJournaled,
    StoreFailed(StoreError),
    /// The stored world has taken its place, because the last writes could not be stored.
    Restored,
    StoreRecovered,
    Ended(Ending),
}

pub(crate) struct Lifecycle {
    state: State,
    /// The ticks a second that the world's settings ask for. `None` if they pause it.
    tick_rate: Option<u32>,
    /// Present exactly while the world is running and not paused.
    pacer: Option<Pacer>,
    resets: u64,
    /// How often it has been replaced or rewound.
    generation: u64,
    halts: u64,
    late_ticks: u64,
    /// The time for which the world should have run and has not, since it was last taken.
    lost_time: Duration,
    /// When a world that was ticking stalled.
    stalled_since: Option<Instant>,
}

impl Lifecycle {
    /// For a new world. It starts to tick once it is [`Message::Configured`].
    pub fn running() -> Self {
        let (tick_rate, pacer, resets, generation, halts, late_ticks, lost_time, stalled_since) = Default::default();
        Self {
            state: State::Running,
            tick_rate,
            pacer,
            resets,
            generation,
            halts,
            late_ticks,
            lost_time,
            stalled_since,
        }
    }

    /// For a world that was read from a store, and waits for [`Message::StoreRecovered`].
    pub fn stalled(cause: StoreError) -> Self {
        Self { state: State::Stalled { cause, failed: false }, ..Self::running() }
    }

    pub(super) fn handle(&mut self, now: Instant, message: Message) {
        if matches!(self.state, State::Ended(_)) {
            return;
        }
        let (failed, is_stalled) = (self.has_failed(), matches!(self.state, State::Stalled { .. }));
        match message {
            Message::Configured(tick_rate) => self.tick_rate = tick_rate,
            Message::Replaced(tick_rate) | Message::Rewound(tick_rate) => {
                self.set_failed(false);
                (self.tick_rate, self.pacer, self.late_ticks) = (tick_rate, None, 0);
                self.lost_time = Duration::ZERO;
                self.resets += u64::from(matches!(message, Message::Replaced(_)));
                self.halts += 1;
                self.generation += 1;
            }
            Message::StepEnded => self.halts += 1,
            Message::Panicked => self.set_failed(true),
            Message::DeleteJournaled if is_stalled => {}
            Message::DeleteJournaled => self.state = State::Deleting { failed },
            Message::StoreFailed(cause) => {
                self.stalled_since = self.stalled_since.or(self.pacer.map(|_| now));
                self.state = State::Stalled { cause, failed };
            }
            Message::Restored | Message::StoreRecovered if !is_stalled => {}
            Message::Restored => {
                self.set_failed(false);
                self.resets += 1;
            }
            Message::StoreRecovered => {
                self.lost_time += self.stalled_since.take().map_or(Duration::ZERO, |start| now - start);
                self.state = if failed { State::Failed } else { State::Running };
            }
            Message::Ended(ending) => self.state = State::Ended(ending),
        }
        self.update_pacer(now);
    }

    fn set_failed(&mut self, has_failed: bool) {
        match &mut self.state {
            State::Running | State::Failed => self.state = if has_failed { State::Failed } else { State::Running },
            State::Stalled { failed, .. } | State::Deleting { failed } => *failed = has_failed,
            State::Ended(_) => {}
        }
    }

    fn update_pacer(&mut self, now: Instant) {
        match self.tick_rate.filter(|_| self.is_running()) {
            None => self.halts += u64::from(self.pacer.take().is_some()),
            Some(rate) if self.pacer.is_some_and(|pacer| pacer.rate() == rate) => {}
            Some(rate) => self.pacer = Some(Pacer::new(now, rate)),
        }
    }

    pub(super) fn is_running(&self) -> bool {
        self.state == State::Running
    }

    pub(super) fn is_deleting(&self) -> bool {
        matches!(self.state, State::Deleting { .. })
    }

    pub(super) fn has_failed(&self) -> bool {
        matches!(self.state, State::Failed | State::Stalled { failed: true, .. } | State::Deleting { failed: true })
    }

    pub(super) fn generation(&self) -> u64 {
        self.generation
    }

    /// Whether ticks come due by the clock. They do not in a world that is paused, or in any state but running.
    pub(super) fn is_ticking(&self) -> bool {
        self.pacer.is_some()
    }

    /// Fails if the world's content cannot be trusted or is gone.
    pub(super) fn check_readable(&self) -> Result<(), ServiceError> {
        match &self.state {
            State::Ended(ending) => Err(ending.to_error()),
            _ if self.has_failed() => Err(ServiceError::Failed),
            _ => Ok(()),
        }
    }

    /// Fails while the world waits for its store. A failed world passes, since it can still be replaced or deleted.
    pub(super) fn check_writable(&self) -> Result<(), ServiceError> {
        match &self.state {
            State::Stalled { cause, .. } => Err(ServiceError::Store(cause.clone())),
            State::Deleting { .. } => Err(ServiceError::Deleted),
            State::Running | State::Failed | State::Ended(_) => Ok(()),
        }
    }

    /// How often the world has been replaced or restored.
    pub(super) fn resets(&self) -> u64 {
        self.resets
    }

    /// How often the world has stopped ticking or ended a step.
    pub(super) fn halts(&self) -> u64 {
        self.halts
    }

    /// The ticks that came due and were not run, since the world was last replaced.
    pub(super) fn late_ticks(&self) -> u64 {
        self.late_ticks
    }

    /// The time that the world has lost to late ticks and stalls since the last call, if there is any.
    pub(super) fn take_lost_time(&mut self) -> Option<Duration> {
        Some(std::mem::take(&mut self.lost_time)).filter(|time| !time.is_zero())
    }

    fn count_late(&mut self, ticks: u64) {
        self.late_ticks += ticks;
        if let Some(pacer) = &self.pacer {
            self.lost_time += Duration::from_secs(ticks) / pacer.rate();
        }
    }

    pub(super) fn next_tick_at(&self) -> Option<Instant> {
        self.pacer.map(|pacer| pacer.deadline())
    }

    /// Takes the oldest due tick that is not too late, and says whether to run it. It counts as late too if the world
    /// is not `allowed` to run it.
    pub(super) fn take_due_tick(&mut self, now: Instant, allowed: impl FnOnce() -> bool) -> bool {
        let Some(pacer) = self.pacer.as_mut().filter(|pacer| pacer.due(now) > 0) else { return false };
        let late = pacer.drop_late(now);
        pacer.advance(1);
        let allowed = allowed();
        self.count_late(late + u64::from(!allowed));
        allowed
    }

    /// Takes all due ticks of an idle world, which cost nothing, and returns how many to count. Those past the `allowed`
    /// number, and those that fell into the time for which the process was `suspended`, are late.
    pub(super) fn take_idle_ticks(&mut self, now: Instant, suspended: Duration, allowed: u64) -> u64 {
        let Some(pacer) = &mut self.pacer else { return 0 };
        let late = pacer.drop_suspended(now, suspended);
        let due = pacer.due(now);
        pacer.advance(due);
        self.count_late(late + due.saturating_sub(allowed));
        due.min(allowed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outage() -> StoreError {
        StoreError::Unavailable("the disk is full".into())
    }

    fn after(now: Instant, messages: impl IntoIterator<Item = Message>) -> Lifecycle {
        let mut lifecycle = Lifecycle::running();
        lifecycle.handle(now, Message::Configured(Some(10)));
        messages.into_iter().for_each(|message| lifecycle.handle(now, message));
        lifecycle
    }

    #[test]
    fn each_state_says_what_it_refuses_and_only_a_running_world_ticks() {
        use Message::*;
        let [stalled, failed, deleted] = [outage().into(), ServiceError::Failed, ServiceError::Deleted].map(Err);
        let cases = [
            (vec![], Ok(()), Ok(()), true),
            (vec![Configured(None)], Ok(()), Ok(()), false),
            (vec![Panicked], failed.clone(), Ok(()), false),
            (vec![Panicked, Replaced(Some(5))], Ok(()), Ok(()), true),
            (vec![StoreFailed(outage())], Ok(()), stalled.clone(), false),
            (vec![StoreFailed(outage()), StoreRecovered], Ok(()), Ok(()), true),
            (vec![Panicked, StoreFailed(outage())], failed.clone(), stalled.clone(), false),
            (vec![StoreFailed(outage()), Panicked, StoreRecovered], failed.clone(), Ok(()), false),
            (vec![Panicked, StoreFailed(outage()), Restored, StoreRecovered], Ok(()), Ok(()), true),
            (vec![StoreFailed(outage()), DeleteJournaled], Ok(()), stalled.clone(), false),
            (vec![DeleteJournaled, StoreRecovered], Ok(()), deleted.clone(), false),
            (vec![DeleteJournaled], Ok(()), deleted.clone(), false),
            (vec![DeleteJournaled, StoreFailed(outage())], Ok(()), stalled, false),
            (vec![DeleteJournaled, StoreFailed(outage()), Restored, StoreRecovered], Ok(()), Ok(()), true),
            (vec![DeleteJournaled, Ended(Ending::Deleted), StoreRecovered, Replaced(Some(5))], deleted, Ok(()), false),
            (vec![Ended(Ending::HandedOver)], Err(ServiceError::ShuttingDown), Ok(()), false),
        ];
        for (messages, readable, writable, ticks) in cases {
            let lifecycle = after(Instant::now(), messages.clone());
            let actual = (lifecycle.check_readable(), lifecycle.check_writable(), lifecycle.is_ticking());
            assert_eq!(actual, (readable, writable, ticks), "{messages:?}");
        }
    }

    #[test]
    fn a_stall_is_not_caught_up_and_an_unchanged_rate_keeps_its_pace() {
        let start = Instant::now();
        let at = |millis| start + Duration::from_millis(millis);
        let mut lifecycle = after(start, []);
        lifecycle.handle(at(50), Message::Configured(Some(10)));
        assert_eq!(lifecycle.next_tick_at(), Some(at(100)));

        lifecycle.handle(at(60), Message::StoreFailed(outage()));
        assert!(!lifecycle.take_due_tick(at(5_000), || true));
        lifecycle.handle(at(5_000), Message::StoreRecovered);
        assert_eq!((lifecycle.next_tick_at(), lifecycle.late_ticks(), lifecycle.halts()), (Some(at(5_100)), 0, 1));
    }

    #[test]
    fn ticks_that_are_not_allowed_are_late() {
        let start = Instant::now();
        let at = |millis| start + Duration::from_millis(millis);
        let mut lifecycle = after(start, []);
        assert!(lifecycle.take_due_tick(at(100), || true));
        assert!(!lifecycle.take_due_tick(at(200), || false));
        assert_eq!(lifecycle.take_idle_ticks(at(1_200), Duration::from_millis(300), 5), 5);
        assert_eq!(lifecycle.late_ticks(), 1 + 3 + 2);

        lifecycle.handle(at(1_200), Message::Replaced(Some(10)));
        assert_eq!((lifecycle.late_ticks(), lifecycle.resets()), (0, 1));
    }
}
