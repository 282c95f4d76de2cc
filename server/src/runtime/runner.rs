//! One turn of a world: its waiting jobs, its due ticks, and the news for those who watch it.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::sync::oneshot;

use super::{
    Refusal,
    feed::Feeds,
    live::{Live, Report, Status},
    pool::Alarm,
};
use crate::{
    limits::QUEUED_STEPS,
    storage::{Pledge, Stored},
};

/// Jobs and ticks take turns. Each side gets this long, or as long as the other just took.
const SLICE: Duration = Duration::from_millis(1);

/// A request to run a paused world.
pub(super) struct Step {
    pub ticks: u64,
    pub hash: bool,
    pub pledge: Option<Pledge>,
    pub reply: oneshot::Sender<Result<(Report, Stored), Refusal>>,
}

/// The ticks that a world has run, and how long they took together.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Effort {
    pub ticks: u64,
    pub time: Duration,
}

/// What the metrics say of one world.
#[derive(Debug)]
pub(crate) struct Vitals {
    pub status: Status,
    pub effort: Effort,
    pub contacts: usize,
    pub memory: usize,
    pub held: bool,
}

pub(super) struct Runner {
    pub live: Live,
    pub feeds: Feeds,
    pub effort: Effort,
    /// Tells this world's alarms from others'.
    number: u64,
    steps: VecDeque<Step>,
    alarm: Option<Alarm>,
    /// How long the ticks of the last turn took.
    tick_time: Duration,
    /// The pool's count of lost time at the last turn, once there has been one.
    lost: Option<Duration>,
}

impl Runner {
    pub fn new(live: Live, number: u64) -> Box<Self> {
        let (feeds, effort, steps, tick_time) = Default::default();
        Box::new(Self { live, feeds, effort, number, steps, alarm: None, tick_time, lost: None })
    }

    /// Hands itself back if it has more to do at once.
    pub fn take_turn(mut self: Box<Self>, lost: Duration) -> Option<Box<Self>> {
        if catch_unwind(AssertUnwindSafe(|| self.work(lost))).is_err() {
            tracing::error!(world = %self.live.mailbox.name, "the world has failed; replace it or delete it");
            self.stop(Refusal::Failed);
        }
        self.live.flush_journal();
        let mailbox = Arc::clone(&self.live.mailbox);
        let seq = self.live.check().map(|live| live.world.seq());
        mailbox.seq.send_if_modified(|old| std::mem::replace(old, seq.clone()) != seq);

        let wakes = [self.live.deadline(), self.feeds.deadline(&self.live), self.live.journal_deadline()];
        let wake = wakes.into_iter().flatten().min();
        if !self.steps.is_empty() || wake.is_some_and(|time| time <= Instant::now()) {
            return Some(self);
        }
        let alarm = wake.map(|time| (time, self.number));
        if alarm != self.alarm {
            mailbox.pool.move_alarm(std::mem::replace(&mut self.alarm, alarm), alarm, &mailbox);
        }
        mailbox.rest(self)
    }

    fn work(&mut self, lost: Duration) {
        let start = Instant::now();
        let newly_lost = lost - self.lost.replace(lost).unwrap_or(lost);
        self.live.count_still_ticks(start, newly_lost);
        let job_time = self.run_jobs(start);
        self.live.flush_journal();
        self.tick_time = self.run_ticks(start + job_time, job_time.max(SLICE));
        self.feeds.publish(&mut self.live, !self.tick_time.is_zero());
        self.live.keep_journal(self.tick_time);
        if !self.tick_time.is_zero() {
            self.live.weigh_after_ticks();
        }
    }

    fn run_jobs(&mut self, start: Instant) -> Duration {
        while let Some(job) = self.live.mailbox.next_job() {
            let resets = self.live.resets;
            job(self);
            if let Some(reason) = self.live.held.clone() {
                self.refuse_steps(&reason);
            } else if resets != self.live.resets || !self.live.is_paused() {
                self.refuse_steps(&Refusal::StepCut);
            }
            if start.elapsed() >= self.tick_time.max(SLICE) {
                break;
            }
        }
        start.elapsed()
    }

    /// Answers how long it took, which is zero if no tick ran.
    fn run_ticks(&mut self, start: Instant, budget: Duration) -> Duration {
        let mut now = start;
        while now - start < budget && (self.live.tick_if_due(now) || self.advance_step()) {
            now = Instant::now();
            self.effort.ticks += 1;
        }
        self.effort.time += now - start;
        now - start
    }

    pub fn vitals(&self) -> Vitals {
        let Self { live, effort, .. } = self;
        let (contacts, memory, held) = (live.world.contact_count(), live.weight.bytes(), live.held.is_some());
        Vitals { status: live.report(false).status, effort: *effort, contacts, memory, held }
    }

    pub fn begin_step(&mut self, step: Step) {
        let refusal = match self.live.check() {
            Err(fault) => fault,
            Ok(live) if !live.is_paused() => Refusal::Running,
            Ok(_) if self.steps.len() >= QUEUED_STEPS => Refusal::Busy,
            Ok(_) => return self.steps.push_back(step),
        };
        step.reply.send(Err(refusal)).ok();
    }

    fn advance_step(&mut self) -> bool {
        let Some(step) = self.steps.front_mut() else { return false };
        let ticks = if self.live.world.is_still() { step.ticks } else { step.ticks.min(1) };
        match ticks {
            1 => self.live.tick(),
            _ => self.live.world.skip(ticks),
        }
        step.ticks -= ticks;
        if let Some(step) = self.steps.pop_front_if(|step| step.ticks == 0) {
            self.live.halts += 1;
            self.live.note();
            step.reply.send(Ok((self.live.report(step.hash), self.live.confirm(step.pledge)))).ok();
        }
        true
    }

    fn refuse_steps(&mut self, refusal: &Refusal) {
        for step in self.steps.drain(..) {
            step.reply.send(Err(refusal.clone())).ok();
        }
    }

    /// Ends the ticks, and tells all who wait for the world why.
    pub fn stop(&mut self, reason: Refusal) {
        self.refuse_steps(if reason == Refusal::ShuttingDown { &Refusal::StepStopped } else { &reason });
        self.feeds.announce(&reason);
        self.live.stop(reason);
    }
}
