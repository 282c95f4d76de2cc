//! A world and its clock.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use schemars::JsonSchema;
use serde::Serialize;
use spritecast_engine::{
    Command, Outcome, Snapshot, World,
    spec::{Name, Settings},
};

use super::{Refusal, mailbox::Mailbox, pacer::Pacer, weight::Weight};
use crate::{metrics::METRICS, storage::Journal};

/// One write to a world.
pub(crate) enum Change {
    Command(Command),
    /// [`Command::Replace`], with the world already built on another thread.
    Replace(Box<World>),
    /// Only a stored world is deleted in this way.
    Delete,
}

impl From<Command> for Change {
    fn from(command: Command) -> Self {
        Self::Command(command)
    }
}

/// A world's own fields, and how it is doing.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Status {
    /// Its name.
    pub name: Name,
    #[serde(flatten)]
    pub settings: Settings,
    /// The last tick that has begun.
    pub tick: u64,
    /// The number of its newest event.
    pub seq: u64,
    /// How many objects it has.
    pub object_count: usize,
    /// How many streams are open on it.
    pub viewer_count: usize,
    /// Ticks that were given up because it fell more than 250 ms behind.
    pub late_ticks: u64,
    /// Only in a cluster: the node that owns it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<Name>,
    /// Only in the list of worlds, for one that has stopped on an internal error.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    /// Only with `?hash=true`. It covers all simulated state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
}

/// A status whose hash, if one is wanted, is still to be worked out.
pub(crate) struct Report {
    pub status: Status,
    pub to_hash: Option<Box<Snapshot>>,
}

pub(crate) struct Live {
    pub(super) world: World,
    pub(super) mailbox: Arc<Mailbox>,
    /// Why it no longer runs.
    pub(super) fault: Option<Refusal>,
    /// Why it can be read, but neither ticks nor changes.
    pub(super) held: Option<Refusal>,
    pub(super) journal: Option<Journal>,
    pub(super) weight: Weight,
    /// How often it was replaced.
    pub(super) resets: u64,
    /// How often it paused or ended a step.
    pub(super) halts: u64,
    /// There is none while it is paused.
    pacer: Option<Pacer>,
    late_ticks: u64,
}

impl Live {
    pub(super) fn new(world: World, mailbox: Arc<Mailbox>, journal: Option<Journal>, held: Option<Refusal>) -> Self {
        let mut live = Self {
            world,
            mailbox,
            fault: None,
            held,
            journal,
            weight: Weight::new(),
            resets: 0,
            halts: 0,
            pacer: None,
            late_ticks: 0,
        };
        live.follow_settings();
        live.weigh();
        live
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    pub fn report(&self, hash: bool) -> Report {
        let mut settings = self.world.settings().clone();
        settings.paused |= self.held.is_some();
        let status = Status {
            name: self.mailbox.name.clone(),
            settings,
            tick: self.world.current_tick(),
            seq: self.world.seq(),
            object_count: self.world.object_count(),
            viewer_count: self.mailbox.audience.stream_count(),
            late_ticks: self.late_ticks,
            node: None,
            failed: self.fault.is_some(),
            hash: None,
        };
        Report { status, to_hash: hash.then(|| Box::new(self.world.snapshot())) }
    }

    pub(super) fn check(&self) -> Result<&Self, Refusal> {
        self.fault.clone().map_or(Ok(self), Err)
    }

    /// Every write to a running world passes here, in the order in which it takes effect.
    pub(super) fn commit(&mut self, change: Change) -> Result<Outcome, Refusal> {
        self.held.clone().map_or(Ok(()), Err)?;
        let outcome = match change {
            Change::Command(command) => {
                self.check()?;
                self.apply_within_memory(command)?
            }
            Change::Replace(next) => {
                self.note();
                self.replace(*next);
                self.begin();
                Outcome::Done
            }
            Change::Delete => {
                self.delete();
                Outcome::Done
            }
        };
        self.follow_settings();
        Ok(outcome)
    }

    fn replace(&mut self, next: World) {
        if self.fault.take().is_some() {
            // Nothing of a world that panicked is trusted, except how far its events had counted.
            let seq = std::mem::take(&mut self.world).seq();
            self.world.skip_events_to(seq);
        }
        self.world.replace(next);
        (self.pacer, self.late_ticks) = (None, 0);
        self.resets += 1;
        self.weigh();
    }

    pub(super) fn follow_settings(&mut self) {
        let Settings { paused, tick_rate, .. } = *self.world.settings();
        if paused || self.held.is_some() || self.fault.is_some() {
            self.halts += u64::from(self.pacer.take().is_some());
        } else if self.pacer.is_none_or(|pacer| pacer.rate() != tick_rate.get()) {
            self.pacer = Some(Pacer::new(Instant::now(), tick_rate.get()));
        }
    }

    pub(super) fn stop(&mut self, reason: Refusal) {
        (self.fault, self.pacer) = (Some(reason), None);
    }

    pub(super) fn is_paused(&self) -> bool {
        self.pacer.is_none()
    }

    /// A still world is not woken for its ticks. This counts them, less the time that the process has `lost` since.
    pub(super) fn count_still_ticks(&mut self, now: Instant, lost: Duration) {
        if let Some(pacer) = self.pacer.as_mut().filter(|_| self.world.is_still()) {
            self.late_ticks += pacer.drop_lost(now, lost);
            let due = pacer.due(now);
            pacer.spend(due);
            let allowed = self.journal.as_ref().map_or(due, |journal| due.min(journal.ticks_allowed(&self.world, now)));
            self.late_ticks += due - allowed;
            self.world.skip(allowed);
        }
    }

    /// Runs one tick if one is due.
    pub(super) fn tick_if_due(&mut self, now: Instant) -> bool {
        let Some(pacer) = self.pacer.as_mut().filter(|pacer| pacer.due(now) > 0) else { return false };
        self.late_ticks += pacer.drop_late(now);
        pacer.spend(1);
        if self.journal.as_ref().is_some_and(|journal| journal.ticks_allowed(&self.world, now) == 0) {
            self.late_ticks += 1;
            return false;
        }
        self.tick();
        true
    }

    pub(super) fn tick(&mut self) {
        let mut start = Instant::now();
        self.world.tick_observed(|pass| {
            let began = std::mem::replace(&mut start, Instant::now());
            METRICS.ran(pass, start - began);
        });
    }

    /// When the next tick that can change something is due.
    pub(super) fn deadline(&self) -> Option<Instant> {
        self.pacer.filter(|_| !self.world.is_still()).map(|pacer| pacer.deadline())
    }
}
