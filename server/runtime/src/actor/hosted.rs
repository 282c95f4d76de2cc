//! A world together with its lifecycle, its journal and its memory reservation.
//!
//! Every command, replacement and deletion passes through [`HostedWorld::apply`], which keeps the four in step.

use std::{
    collections::BTreeSet,
    sync::Arc,
    time::{Duration, Instant},
};

use spritecast_engine::{
    Command, Outcome, Viewer, World,
    spec::{Input, Navigation, Seconds, SettingsPatch},
};
use tokio::task::JoinHandle;

use super::{
    lifecycle::{Ending, Lifecycle, Message},
    mailbox::Mailbox,
    memory::WorldMemory,
    script_log::ScriptLog,
};
use crate::{
    error::ServiceError,
    journal::{Commit, JournalRecorder, Progress},
    memory::{MemoryBudget, Priority, QueuedInput},
    metrics::Metrics,
    precondition::{Precondition, Resource},
    receipts::PendingReceipt,
    status::{Status, UnhashedStatus},
    store::StoreError,
};

/// One change to a hosted world.
pub(crate) enum Change {
    Command(Command),
    /// Like [`Command::Replace`], but with the new world already built on another thread.
    Replace(Box<World>),
    /// Puts the world back to its scene, with this seed or else the scene's.
    Reset(Option<i64>),
    /// Journals the deletion of a stored world. The world ends once that is stored.
    Delete,
}

pub(crate) struct HostedWorld {
    pub(super) world: World,
    pub(super) mailbox: Arc<Mailbox>,
    pub(super) lifecycle: Lifecycle,
    pub(super) memory: WorldMemory,
    /// `None` if the server has no store, and after the world has ended.
    journal: Option<JournalRecorder>,
    metrics: Arc<dyn Metrics>,
    script_log: ScriptLog,
    /// The world's `navigation` as its viewers know it.
    announced_navigation: Navigation,
}

impl HostedWorld {
    pub fn new(
        mut world: World,
        mailbox: Arc<Mailbox>,
        lifecycle: Lifecycle,
        journal: Option<JournalRecorder>,
        budget: &MemoryBudget,
        metrics: Arc<dyn Metrics>,
    ) -> Self {
        let memory = WorldMemory::new(&mut world, budget, journal.is_some());
        let script_log = ScriptLog::new(&mailbox.name, &world);
        let announced_navigation = world.settings().navigation;
        let mut hosted = Self { script_log, announced_navigation, world, mailbox, lifecycle, memory, journal, metrics };
        hosted.follow_settings();
        hosted
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    /// For reads that fill caches. Changes go through [`Self::apply`].
    pub fn world_to_read(&mut self) -> &mut World {
        &mut self.world
    }

    pub fn status(&self, with_hash: bool) -> UnhashedStatus {
        let mut settings = self.world.settings().clone();
        settings.paused |= self.lifecycle.check_writable().is_err();
        let status = Status {
            name: self.mailbox.name.clone(),
            navigation: settings.navigation,
            settings,
            tick: self.world.current_tick(),
            seq: self.world.seq(),
            object_count: self.world.object_count(),
            private_count: Some(self.world.private_object_count()).filter(|&count| count > 0),
            viewer_count: self.mailbox.viewers.stream_count(),
            script_errors: self.world.script_error_count(),
            private_script_errors: Some(self.world.private_script_error_count()).filter(|&count| count > 0),
            new_script_errors: None,
            late_ticks: self.lifecycle.late_ticks(),
            node: None,
            failed: self.lifecycle.has_failed(),
            hash: None,
        };
        UnhashedStatus { status, snapshot: with_hash.then(|| Box::new(self.world.snapshot())) }
    }

    pub(super) fn check_precondition(&self, precondition: &Precondition) -> Result<(), ServiceError> {
        self.lifecycle.check_writable()?;
        if precondition.resource != Resource::World {
            self.lifecycle.check_readable()?;
        }
        Ok(precondition.check(Some(&self.world))?)
    }

    /// Applies a change and journals it, or refuses it and changes nothing.
    pub(super) fn apply(&mut self, change: Change) -> Result<Outcome, ServiceError> {
        self.lifecycle.check_writable()?;
        match change {
            Change::Command(command) => return self.apply_command(command),
            Change::Replace(next) => self.replace(*next),
            Change::Reset(seed) => self.reset(seed)?,
            Change::Delete => self.journal_deletion(),
        }
        Ok(Outcome::Done)
    }

    /// Applies a command for which nobody waits. If it is refused, it is dropped.
    pub(super) fn apply_unanswered(&mut self, command: Command) {
        self.apply(Change::Command(command)).ok();
    }

    /// Applies a viewer's input, which stays in its backlog until it is stored.
    pub(super) fn apply_input(&mut self, command: Command, queued: QueuedInput) {
        if let (Ok(_), Some(journal)) = (self.apply(Change::Command(command)), &mut self.journal) {
            journal.hold_until_stored(queued);
        }
    }

    fn apply_command(&mut self, command: Command) -> Result<Outcome, ServiceError> {
        self.lifecycle.check_readable()?;
        if let Command::PutScript(name, _) = &command {
            self.script_log.forget(name);
        }
        let journal = &mut self.journal;
        let outcome = self.memory.apply_within_budget(&mut self.world, command, |world, command| {
            let Some(journal) = journal else { return world.apply(command) };
            debug_assert!(!matches!(command, Command::Replace(_)), "the journal has to know where ticks count anew");
            let (start, before) = (Instant::now(), Progress::of(world));
            let outcome = world.apply(command.clone())?;
            if let Some(shortage) = world.take_shortage() {
                journal.record_shortage(before, shortage);
            }
            journal.record_command(world, command);
            journal.add_simulation_time(start.elapsed());
            Ok(outcome)
        })?;
        self.follow_settings();
        self.announce_changes();
        Ok(outcome)
    }

    fn replace(&mut self, next: World) {
        self.journal_progress();
        if self.lifecycle.has_failed() {
            // Nothing of a world that panicked is trusted, except the number of its last event.
            let seq = std::mem::take(&mut self.world).seq();
            self.world.skip_events_to(seq);
        }
        self.world.replace(next);
        self.handle(Message::Replaced(self.tick_rate()));
        self.memory.adopt(&mut self.world);
        self.script_log = ScriptLog::new(&self.mailbox.name, &self.world);
        self.journal_whole_world();
        self.announce_to_all();
    }

    /// A reset is journalled as a replacement is.
    fn reset(&mut self, seed: Option<i64>) -> Result<(), ServiceError> {
        self.check_reset()?;
        self.journal_progress();
        self.world.reset(seed)?;
        self.handle(Message::Rewound(self.tick_rate()));
        self.memory.adopt(&mut self.world);
        self.journal_whole_world();
        self.announce_to_all();
        Ok(())
    }

    pub(super) fn check_reset(&self) -> Result<(), ServiceError> {
        self.lifecycle.check_readable()?;
        Ok(self.memory.budget().check(Priority::Essential, self.world.reset_memory())?)
    }

    /// How many scripts have failed since the world was loaded on this server.
    pub(super) fn script_failures(&self) -> u64 {
        self.script_log.failures
    }

    /// Has to be called after each command and tick.
    fn announce_changes(&mut self) {
        self.script_log.update(&self.mailbox.name, &self.world);
        let changed = self.world.take_changed_cameras();
        if self.world.settings().navigation == self.announced_navigation {
            self.mailbox.viewers.announce(&self.world, changed);
        } else {
            self.announce_to_all();
        }
    }

    fn announce_to_all(&mut self) {
        let viewers = &self.mailbox.viewers;
        self.announced_navigation = self.world.settings().navigation;
        viewers.announce(&self.world, viewers.streams().into_iter().map(|viewer| viewer.id));
    }

    /// Has a viewer with a stream join, and tells it what is set on it.
    pub(super) fn add_viewer(&mut self, viewer: Viewer) {
        let id = viewer.id.clone();
        self.apply_unanswered(Command::Join(viewer));
        self.mailbox.viewers.announce(&self.world, [id]);
    }

    pub(super) fn handle(&mut self, message: Message) {
        self.lifecycle.handle(Instant::now(), message);
    }

    fn tick_rate(&self) -> Option<u32> {
        let settings = self.world.settings();
        (!settings.paused).then(|| settings.tick_rate.get())
    }

    fn follow_settings(&mut self) {
        self.handle(Message::Configured(self.tick_rate()));
    }
}

/// Ticks.
impl HostedWorld {
    /// An idle world is not woken for its ticks. This adds those that have come due since it last ran.
    pub(super) fn count_idle_ticks(&mut self, now: Instant, suspended: Duration) {
        if self.lifecycle.is_ticking() && self.world.is_idle() {
            let allowed = ticks_allowed(self.journal.as_ref(), &self.world, now);
            self.world.skip(self.lifecycle.take_idle_ticks(now, suspended, allowed));
            if allowed > 0 {
                self.add_lost_time();
            }
        }
    }

    /// Runs one tick if one is due, and says whether it did.
    pub(super) fn tick_if_due(&mut self, now: Instant) -> bool {
        let is_due = self.lifecycle.take_due_tick(now, || ticks_allowed(self.journal.as_ref(), &self.world, now) > 0);
        if is_due {
            self.add_lost_time();
            self.tick();
        }
        is_due
    }

    /// Keeps `world.time` in step with real time. No other world gets this command, which earlier releases cannot read.
    fn add_lost_time(&mut self) {
        if self.world.keeps_time()
            && let Some(lost) = self.lifecycle.take_lost_time()
        {
            self.apply_unanswered(Command::AddTime(Seconds(lost.as_secs_f64())));
        }
    }

    pub(super) fn tick(&mut self) {
        let (mut pass_start, before) = (Instant::now(), Progress::of(&self.world));
        self.world.tick_observed(|pass| {
            let now = Instant::now();
            self.metrics.record_pass(pass, now - pass_start);
            pass_start = now;
        });
        if let (Some(shortage), Some(journal)) = (self.world.take_shortage(), &mut self.journal) {
            journal.record_shortage(before, shortage);
            journal.record_progress(&self.world);
        }
        self.announce_changes();
    }

    /// When the next tick that can change something is due.
    pub(super) fn next_tick_at(&self) -> Option<Instant> {
        self.lifecycle.next_tick_at().filter(|_| !self.world.is_idle())
    }
}

/// In a cluster, a world may tick only while its owner's lease holds, and only so far past what is stored.
fn ticks_allowed(journal: Option<&JournalRecorder>, world: &World, now: Instant) -> u64 {
    journal.map_or(u64::MAX, |journal| journal.ticks_allowed(world, now))
}

/// The journal.
impl HostedWorld {
    /// The journal, unless the world is in a state that must not be recorded.
    fn journal_if_running(&mut self) -> Option<(&mut JournalRecorder, &World)> {
        self.journal.as_mut().filter(|_| self.lifecycle.is_running()).map(|journal| (journal, &self.world))
    }

    /// Records the tick that the world has reached.
    pub(super) fn journal_progress(&mut self) {
        if let Some((journal, world)) = self.journal_if_running() {
            journal.record_progress(world);
        }
    }

    /// Records the whole state of a world that was just created or replaced.
    pub fn journal_whole_world(&mut self) {
        if let Some(journal) = &mut self.journal {
            journal.record_state(&self.world);
        }
    }

    fn journal_deletion(&mut self) {
        self.journal_progress();
        if let Some(journal) = &mut self.journal {
            journal.record_deletion();
        }
        self.handle(Message::DeleteJournaled);
    }

    pub(super) fn check_journal_backlog(&self) -> Result<(), ServiceError> {
        if self.journal.as_ref().is_none_or(JournalRecorder::has_room) {
            Ok(())
        } else {
            Err(ServiceError::JournalBacklog)
        }
    }

    /// Asks to be told when all changes so far are stored. The `receipt` is stored in the same segment as they are.
    pub(super) fn commit(&mut self, receipt: Option<PendingReceipt>) -> Commit {
        receipt.iter().for_each(PendingReceipt::mark_applied);
        self.journal.as_mut().map_or_else(Commit::not_stored, |journal| journal.commit(receipt))
    }

    /// Counts the time that ticks have taken, and records the world's progress or a snapshot if one is due.
    pub(super) fn maintain_journal(&mut self, tick_time: Duration) {
        if let Some((journal, world)) = self.journal_if_running() {
            journal.add_simulation_time(tick_time);
            journal.record_if_due(world);
        }
    }

    /// When [`Self::maintain_journal`] has to be called next.
    pub(super) fn journal_deadline(&mut self) -> Option<Instant> {
        self.journal_if_running().and_then(|(journal, world)| journal.deadline(world))
    }

    pub(super) fn flush_journal(&mut self) {
        if let Some(journal) = &mut self.journal {
            journal.flush();
        }
    }

    /// Closes the journal, with a last snapshot if one can be taken and stored. The task ends once all is stored.
    pub(super) fn close_journal(&mut self, ending: &Ending) -> Option<JoinHandle<()>> {
        let takes_snapshot = self.lifecycle.is_running() && !matches!(ending, Ending::StorageLost(_));
        Some(self.journal.take()?.close(takes_snapshot.then_some(&self.world)))
    }
}

/// Outages of the store.
impl HostedWorld {
    pub fn stall(&mut self, cause: StoreError) {
        self.handle(Message::StoreFailed(cause));
        self.flush_journal();
    }

    /// Swaps a stalled world for the stored one, which undoes the changes that could not be stored.
    pub fn restore(&mut self, stored: World) {
        let seq = std::mem::replace(&mut self.world, stored).seq();
        self.world.skip_events_to(seq);
        self.memory.adopt(&mut self.world);
        self.handle(Message::Restored);
        self.follow_settings();
        self.announce_to_all();
    }

    /// Lets a stalled world go on, paused if `pause` says so.
    ///
    /// The world has heard nothing of its viewers meanwhile, so their keys are released. Those who have disconnected
    /// leave, unless the world `awaits_viewers`, who may yet reconnect through other nodes.
    pub fn resume(&mut self, pause: bool, awaits_viewers: bool) {
        self.handle(Message::StoreRecovered);
        if let Some(journal) = &self.journal {
            journal.reset_tick_limit(&self.world);
        }
        if pause && !self.world.settings().paused {
            self.apply_unanswered(Command::Configure(SettingsPatch::pause(true)));
        }
        let mut staying = self.mailbox.viewers.streams();
        if awaits_viewers {
            staying.extend(self.disconnected_viewers());
        } else {
            self.remove_disconnected_viewers();
        }
        for viewer in staying {
            self.apply_unanswered(Command::Input(viewer, Input::Blur {}));
        }
    }

    pub fn remove_disconnected_viewers(&mut self) {
        for viewer in self.disconnected_viewers() {
            self.apply_unanswered(Command::Leave(viewer.id));
        }
    }

    /// The viewers whom the world knows, but who have no stream and are not active bots.
    fn disconnected_viewers(&self) -> Vec<Viewer> {
        let connected: BTreeSet<_> = self.mailbox.viewers.list().into_iter().map(|viewer| viewer.id).collect();
        self.world.viewers().into_iter().filter(|viewer| !connected.contains(&viewer.id)).collect()
    }
}
