//! The part of a world's actor that other threads share: its jobs, viewers, reports and newest event number.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use spritecast_engine::spec::Name;
use tokio::sync::watch;

use super::{report::Reports, scheduler::Scheduler, viewers::Viewers, world_actor::WorldActor};
use crate::{
    error::ServiceError,
    limits::{QUEUED_JOBS, RESERVED_WRITES},
    lock::lock,
};

/// Work that runs on the actor's thread, between two ticks.
pub(super) type Job = Box<dyn FnOnce(&mut WorldActor) + Send>;

pub(crate) struct Mailbox {
    pub(super) name: Name,
    pub(super) scheduler: Arc<Scheduler>,
    pub(super) viewers: Viewers,
    /// The number of the world's newest event, or why it has no more.
    pub(super) last_seq: watch::Sender<Result<u64, ServiceError>>,
    pub(super) reports: Reports,
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    /// The actor itself, while it has nothing to do. Whoever brings it work takes it out and schedules it.
    parked: Option<Box<WorldActor>>,
    /// The actor's timer fired while the actor was not parked, so it must not park before it has run again.
    missed_timer: bool,
    /// The error for all further jobs, once the last one is queued.
    closed: Option<ServiceError>,
}

impl Mailbox {
    pub fn new(name: Name, scheduler: Arc<Scheduler>, viewers: Viewers) -> Self {
        Self {
            name,
            scheduler,
            viewers,
            last_seq: watch::Sender::new(Ok(0)),
            reports: Reports::default(),
            queue: Mutex::default(),
        }
    }

    /// Queues a job, unless the queue is full.
    pub(super) fn send(&self, job: Job) -> Result<(), ServiceError> {
        self.push(job, QUEUED_JOBS, None)
    }

    /// Like [`Self::send`], but a write may also take one of the places that reads leave free.
    pub(super) fn send_write(&self, job: Job) -> Result<(), ServiceError> {
        self.push(job, QUEUED_JOBS + RESERVED_WRITES, None)
    }

    /// Queues a job even if the queue is full. The caller has to bound how many such jobs it sends.
    pub(super) fn force_send(&self, job: Job) -> Result<(), ServiceError> {
        self.push(job, usize::MAX, None)
    }

    /// Queues the last job, and refuses all later ones with `error`.
    pub(super) fn close(&self, job: Job, error: ServiceError) -> Result<(), ServiceError> {
        self.push(job, usize::MAX, Some(error))
    }

    fn push(&self, job: Job, capacity: usize, close_with: Option<ServiceError>) -> Result<(), ServiceError> {
        let mut queue = lock(&self.queue);
        if let Some(error) = &queue.closed {
            return Err(error.clone());
        }
        if queue.jobs.len() >= capacity {
            return Err(ServiceError::MailboxFull);
        }
        queue.jobs.push_back(job);
        queue.closed = close_with;
        let parked = queue.parked.take();
        drop(queue);
        if let Some(actor) = parked {
            self.scheduler.schedule(actor);
        }
        Ok(())
    }

    /// Fails once the last job is queued.
    pub(super) fn check_open(&self) -> Result<(), ServiceError> {
        lock(&self.queue).closed.clone().map_or(Ok(()), Err)
    }

    /// Makes the actor run another slice, even if it has no job.
    pub(super) fn wake(&self) {
        if let Some(actor) = self.unpark() {
            self.scheduler.schedule(actor);
        }
    }

    pub(super) fn next_job(&self) -> Option<Job> {
        lock(&self.queue).jobs.pop_front()
    }

    /// Takes the actor out because its timer has fired. If it is not parked, it will run once more before it parks.
    pub(super) fn unpark(&self) -> Option<Box<WorldActor>> {
        let mut queue = lock(&self.queue);
        queue.missed_timer = queue.parked.is_none();
        queue.parked.take()
    }

    /// Parks the actor, or drops it if the mailbox is closed. If work has come for it meanwhile, it is returned instead.
    pub(super) fn park(&self, actor: Box<WorldActor>) -> Option<Box<WorldActor>> {
        let mut queue = lock(&self.queue);
        if std::mem::take(&mut queue.missed_timer) || !queue.jobs.is_empty() {
            return Some(actor);
        }
        if queue.closed.is_none() {
            queue.parked = Some(actor);
        } else {
            // Freeing a large world takes a while, and nobody should wait for the lock meanwhile.
            drop(queue);
        }
        None
    }
}
