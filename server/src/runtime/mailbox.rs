//! What a world shares with other threads: its queue of jobs, and the news of it.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use spritecast_engine::spec::Name;
use tokio::sync::watch;

use super::{Refusal, audience::Audience, lock, pool::Pool, runner::Runner};
use crate::limits::QUEUED_JOBS;

pub(super) type Job = Box<dyn FnOnce(&mut Runner) + Send>;

pub(super) struct Mailbox {
    pub name: Name,
    pub pool: Arc<Pool>,
    pub audience: Audience,
    /// The number of the newest event, or why there will be no more.
    pub seq: watch::Sender<Result<u64, Refusal>>,
    inbox: Mutex<Inbox>,
}

#[derive(Default)]
struct Inbox {
    jobs: VecDeque<Job>,
    /// The runner rests here while it has nothing to do.
    resting: Option<Box<Runner>>,
    /// An alarm rang while the runner was away.
    missed_alarm: bool,
    closed: Option<Refusal>,
}

impl Mailbox {
    pub fn new(name: Name, pool: Arc<Pool>, audience: Audience) -> Self {
        Self { name, pool, audience, seq: watch::Sender::new(Ok(0)), inbox: Mutex::default() }
    }

    /// Queues a job, unless too many wait.
    pub fn post(&self, job: Job) -> Result<(), Refusal> {
        self.deliver(job, QUEUED_JOBS, None)
    }

    /// Queues a job that may not be lost. The caller has a bound of its own on how many it sends.
    pub fn insist(&self, job: Job) -> Result<(), Refusal> {
        self.deliver(job, usize::MAX, None)
    }

    /// Queues the last job, and refuses all later ones.
    pub fn close(&self, job: Job, reason: Refusal) -> Result<(), Refusal> {
        self.deliver(job, usize::MAX, Some(reason))
    }

    fn deliver(&self, job: Job, room: usize, closing: Option<Refusal>) -> Result<(), Refusal> {
        let mut inbox = lock(&self.inbox);
        if let Some(reason) = &inbox.closed {
            return Err(reason.clone());
        }
        if inbox.jobs.len() >= room {
            return Err(Refusal::Busy);
        }
        inbox.jobs.push_back(job);
        inbox.closed = closing;
        let resting = inbox.resting.take();
        drop(inbox);
        if let Some(runner) = resting {
            self.pool.enqueue(runner);
        }
        Ok(())
    }

    pub fn next_job(&self) -> Option<Job> {
        lock(&self.inbox).jobs.pop_front()
    }

    /// The runner, if it was resting. Otherwise it gets one more turn.
    pub fn wake(&self) -> Option<Box<Runner>> {
        let mut inbox = lock(&self.inbox);
        inbox.missed_alarm = inbox.resting.is_none();
        inbox.resting.take()
    }

    /// Lets the runner rest, or end if the mailbox is closed. It is handed back if there is more for it to do.
    pub fn rest(&self, runner: Box<Runner>) -> Option<Box<Runner>> {
        let mut inbox = lock(&self.inbox);
        if std::mem::take(&mut inbox.missed_alarm) || !inbox.jobs.is_empty() {
            return Some(runner);
        }
        if inbox.closed.is_none() {
            inbox.resting = Some(runner);
        } else {
            // Freeing a large world takes a while, and nobody should wait for the lock meanwhile.
            drop(inbox);
        }
        None
    }
}
