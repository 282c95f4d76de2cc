//! What a world's actor does in one time slice: it runs the queued jobs, then the due ticks, then publishes frames.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::task::JoinHandle;

use super::{
    frames::WatchedViews,
    handle::Uncommitted,
    hosted::HostedWorld,
    lifecycle::{Ending, Message},
    report::Report,
    scheduler::Timer,
};
use crate::{
    error::ServiceError,
    limits::{CATCH_UP, QUEUED_STEPS, SLOW_SLICE},
    receipts::PendingReceipt,
    status::{TickStats, WorldMetrics},
};

/// Jobs and ticks alternate, so that neither starves the other. Each side gets this long, or as long as the other side
/// has just taken if that is more.
const LEAST_SHARE: Duration = Duration::from_millis(1);

type StepAnswer = Box<dyn FnOnce(Result<Uncommitted<&mut HostedWorld>, ServiceError>) + Send>;

/// A request to run a paused world for some ticks.
pub(super) struct Step {
    pub ticks_left: u64,
    pub receipt: Option<PendingReceipt>,
    /// Is called once: with the world just after the last tick, or with why that will not come.
    pub answer: StepAnswer,
}

pub(crate) struct WorldActor {
    pub(super) hosted: HostedWorld,
    pub(super) views: WatchedViews,
    pub(super) tick_stats: TickStats,
    /// Unique among the actors of a scheduler.
    id: u64,
    steps: VecDeque<Step>,
    /// The generation of the world that `steps` are for.
    steps_generation: u64,
    timer: Option<Timer>,
    /// How long the ticks of the last slice took.
    last_tick_time: Duration,
    /// The scheduler's total of suspended time at the last slice. `None` before the first.
    last_suspended: Option<Duration>,
    /// How long the last two slices took.
    slice_times: [Duration; 2],
}

impl WorldActor {
    pub fn new(hosted: HostedWorld, id: u64) -> Box<Self> {
        let actor = Box::new(Self {
            hosted,
            views: WatchedViews::default(),
            tick_stats: TickStats::default(),
            id,
            steps: VecDeque::new(),
            steps_generation: 0,
            timer: None,
            last_tick_time: Duration::ZERO,
            last_suspended: None,
            slice_times: [Duration::ZERO; 2],
        });
        actor.publish_report(false);
        actor
    }

    /// A large write or a busy machine can make one slice slow in any world, so that counts only if it cost ticks.
    pub(super) fn is_overloaded(&self) -> bool {
        self.slice_times.iter().all(|&time| time >= SLOW_SLICE) || self.slice_times[1] >= CATCH_UP
    }

    pub(super) fn id(&self) -> u64 {
        self.id
    }

    /// Runs one slice. Returns the actor if it has more to do at once, and otherwise parks it in its mailbox.
    pub(super) fn run_slice(mut self: Box<Self>, suspended: Duration) -> Option<Box<Self>> {
        let start = Instant::now();
        if catch_unwind(AssertUnwindSafe(|| self.work(start, suspended))).is_err() {
            tracing::error!(world = %self.hosted.mailbox.name, "the world has failed; replace it or delete it");
            self.notify_waiters(&ServiceError::Failed);
            self.hosted.handle(Message::Panicked);
        }
        self.hosted.flush_journal();
        self.publish_report(self.hosted.next_tick_at().is_some());
        self.slice_times = [self.slice_times[1], start.elapsed()];

        let mailbox = Arc::clone(&self.hosted.mailbox);
        let seq = self.hosted.lifecycle.check_readable().map(|()| self.hosted.world.seq());
        mailbox.last_seq.send_if_modified(|old| std::mem::replace(old, seq.clone()) != seq);

        let deadlines = [self.hosted.next_tick_at(), self.views.deadline(&self.hosted), self.hosted.journal_deadline()];
        let deadline = deadlines.into_iter().flatten().min();
        if !self.steps.is_empty() || deadline.is_some_and(|time| time <= Instant::now()) {
            return Some(self);
        }
        let timer = deadline.map(|time| (time, self.id));
        if timer != self.timer {
            mailbox.scheduler.replace_timer(std::mem::replace(&mut self.timer, timer), timer, &mailbox);
        }
        mailbox.park(self)
    }

    fn work(&mut self, start: Instant, suspended: Duration) {
        let newly_suspended = suspended - self.last_suspended.replace(suspended).unwrap_or(suspended);
        self.hosted.count_idle_ticks(start, newly_suspended);
        self.report();

        let job_time = self.run_jobs(start);
        self.hosted.flush_journal();

        self.last_tick_time = self.run_ticks(start + job_time, job_time.max(LEAST_SHARE));
        let has_ticked = !self.last_tick_time.is_zero();
        self.views.publish(&mut self.hosted, has_ticked);
        self.hosted.maintain_journal(self.last_tick_time);
        if has_ticked {
            self.hosted.memory.after_ticks(&mut self.hosted.world);
        }
    }

    /// Returns how long the jobs took.
    fn run_jobs(&mut self, start: Instant) -> Duration {
        while let Some(job) = self.hosted.mailbox.next_job() {
            job(self);
            self.refuse_steps_of_earlier_generation();
            if let Err(error) = self.hosted.lifecycle.check_writable() {
                self.refuse_steps(&error);
            } else if self.hosted.lifecycle.is_ticking() {
                self.refuse_steps(&ServiceError::StepInterrupted);
            }
            if start.elapsed() >= self.last_tick_time.max(LEAST_SHARE) {
                break;
            }
        }
        start.elapsed()
    }

    /// Returns how long the ticks took, which is zero if none ran.
    fn run_ticks(&mut self, start: Instant, share: Duration) -> Duration {
        let mut now = start;
        while now - start < share && (self.hosted.tick_if_due(now) || self.advance_step()) {
            let tick_start = std::mem::replace(&mut now, Instant::now());
            self.tick_stats.ticks += 1;
            self.tick_stats.time += now - tick_start;
            self.answer_finished_step();
        }
        now - start
    }

    /// Publishes the world's figures from within a slice. A write is answered after this, so that the next list shows it.
    pub(super) fn report(&self) {
        self.publish_report(true);
    }

    fn publish_report(&self, is_current: bool) {
        let is_deleting = self.hosted.lifecycle.is_deleting();
        self.hosted.mailbox.reports.publish(Report { metrics: self.metrics(), is_current, is_deleting });
    }

    fn metrics(&self) -> WorldMetrics {
        WorldMetrics {
            status: self.hosted.status(false).status,
            tick_stats: self.tick_stats,
            contacts: self.hosted.world.contact_count(),
            memory: self.hosted.memory.reserved(),
            waits_for_store: self.hosted.lifecycle.check_writable().is_err(),
        }
    }

    /// Fails unless a step can be queued.
    pub(super) fn check_step(&self) -> Result<(), ServiceError> {
        match self.hosted.lifecycle.check_readable() {
            Ok(()) if self.hosted.lifecycle.is_ticking() => Err(ServiceError::NotPaused),
            Ok(()) if self.steps.len() >= QUEUED_STEPS => Err(ServiceError::MailboxFull),
            readable => readable,
        }
    }

    /// Has to follow [`Self::check_step`].
    pub(super) fn queue_step(&mut self, step: Step) {
        self.refuse_steps_of_earlier_generation();
        self.steps.push_back(step);
    }

    fn refuse_steps_of_earlier_generation(&mut self) {
        let generation = self.hosted.lifecycle.generation();
        if std::mem::replace(&mut self.steps_generation, generation) != generation {
            self.refuse_steps(&ServiceError::StepInterrupted);
        }
    }

    /// Runs one tick of the oldest step, or all its ticks if the world is idle. Returns false if no step waits.
    fn advance_step(&mut self) -> bool {
        let Some(step) = self.steps.front_mut() else { return false };
        let ticks = if self.hosted.world.is_idle() { step.ticks_left } else { step.ticks_left.min(1) };
        match ticks {
            1 => self.hosted.tick(),
            _ => self.hosted.world.skip(ticks),
        }
        step.ticks_left -= ticks;
        true
    }

    fn answer_finished_step(&mut self) {
        if let Some(step) = self.steps.pop_front_if(|step| step.ticks_left == 0) {
            self.hosted.handle(Message::StepEnded);
            self.hosted.journal_progress();
            self.report();
            let commit = self.hosted.commit(step.receipt);
            (step.answer)(Ok(Uncommitted { outcome: &mut self.hosted, commit }));
        }
    }

    fn refuse_steps(&mut self, error: &ServiceError) {
        for step in self.steps.drain(..) {
            (step.answer)(Err(error.clone()));
        }
    }

    /// Tells those who wait for a step or for frames why none will come.
    fn notify_waiters(&mut self, error: &ServiceError) {
        self.refuse_steps(if *error == ServiceError::ShuttingDown { &ServiceError::StepStopped } else { error });
        self.views.send_error(error);
    }

    /// Ends the world. Returns the task that stores the rest of its journal.
    pub(super) fn end(&mut self, ending: Ending) -> Option<JoinHandle<()>> {
        let journal_writer = self.hosted.close_journal(&ending);
        self.notify_waiters(&ending.to_error());
        self.hosted.handle(Message::Ended(ending));
        journal_writer
    }
}
