//! The part of a world's actor that other threads share: its jobs, viewers, reports and newest event number.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard},
};

use spritecast_engine::spec::Name;
use tokio::{runtime::Handle, sync::watch, task::yield_now};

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
    /// The actor itself, while it is not scheduled. Whoever brings it work schedules it, at once or through a task.
    parked: Option<Box<WorldActor>>,
    /// How many jobs the actor has taken since it was last woken.
    jobs_taken: usize,
    /// The actor's timer fired while the actor was not parked, so it must not park before it has run again.
    missed_timer: bool,
    /// The error for all further jobs, once the last one is queued.
    closed: Option<ServiceError>,
}

impl Queue {
    fn unpark(&mut self) -> Option<Box<WorldActor>> {
        self.parked.take().inspect(|_| self.jobs_taken = 0)
    }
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
        self.enqueue(job, QUEUED_JOBS).map(|queue| self.schedule_if_parked(queue))
    }

    /// Like [`Self::send`], but a write may also take one of the places that reads leave free.
    ///
    /// Waking the actor costs more than a small write. So if it took several jobs after its last waking, it is woken
    /// only when the I/O thread has queued the writes of all its ready connections.
    pub(super) fn send_write(self: &Arc<Self>, job: Job) -> Result<(), ServiceError> {
        let queue = self.enqueue(job, QUEUED_JOBS + RESERVED_WRITES)?;
        let is_busy = queue.parked.is_some() && queue.jobs_taken > 1;
        match Handle::try_current().ok().filter(|_| is_busy) {
            None => self.schedule_if_parked(queue),
            // The actor parks only with an empty queue, so the first job's sender has spawned the task already.
            Some(_) if queue.jobs.len() > 1 => {}
            Some(runtime) => {
                drop(queue);
                let mailbox = Arc::clone(self);
                runtime.spawn(async move {
                    yield_now().await;
                    mailbox.schedule_if_parked(lock(&mailbox.queue));
                });
            }
        }
        Ok(())
    }

    /// Queues a job even if the queue is full. The caller has to bound how many such jobs it sends.
    pub(super) fn force_send(&self, job: Job) -> Result<(), ServiceError> {
        self.enqueue(job, usize::MAX).map(|queue| self.schedule_if_parked(queue))
    }

    /// Queues the last job, and refuses all later ones with `error`.
    pub(super) fn close(&self, job: Job, error: ServiceError) -> Result<(), ServiceError> {
        let mut queue = self.enqueue(job, usize::MAX)?;
        queue.closed = Some(error);
        self.schedule_if_parked(queue);
        Ok(())
    }

    fn enqueue(&self, job: Job, capacity: usize) -> Result<MutexGuard<'_, Queue>, ServiceError> {
        let mut queue = lock(&self.queue);
        if let Some(error) = &queue.closed {
            return Err(error.clone());
        }
        if queue.jobs.len() >= capacity {
            return Err(ServiceError::MailboxFull);
        }
        queue.jobs.push_back(job);
        Ok(queue)
    }

    fn schedule_if_parked(&self, mut queue: MutexGuard<'_, Queue>) {
        let parked = queue.unpark();
        drop(queue);
        if let Some(actor) = parked {
            self.scheduler.schedule(actor);
        }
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
        let mut queue = lock(&self.queue);
        queue.jobs.pop_front().inspect(|_| queue.jobs_taken += 1)
    }

    /// Takes the actor out because its timer has fired. If it is not parked, it will run once more before it parks.
    pub(super) fn unpark(&self) -> Option<Box<WorldActor>> {
        let mut queue = lock(&self.queue);
        queue.missed_timer = queue.parked.is_none();
        queue.unpark()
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
