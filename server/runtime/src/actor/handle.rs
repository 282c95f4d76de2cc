//! The handle through which other threads send jobs to a world's actor.

use std::{
    num::NonZeroU64,
    sync::{Arc, Mutex},
    time::Duration,
};

use spritecast_engine::{Command, Outcome, View, World, spec::Name};
use tokio::{
    sync::{oneshot, watch},
    task::JoinHandle,
};

use super::{
    frames::{self, FrameReceiver},
    hosted::{Change, HostedWorld},
    lifecycle::Ending,
    mailbox::Mailbox,
    prelude::Prelude,
    world_actor::{Step, WorldActor},
};
use crate::{
    erased::{ResultReceiver, ResultSender, result_channel},
    error::ServiceError,
    journal::Commit,
    lock::lock,
    memory::Reservation,
    precondition::Precondition,
    receipts::PendingReceipt,
    session::{Arrival, ViewerNotice, ViewerSession},
    status::{TickStats, UnhashedStatus, WorldMetrics},
    view::{FrameSource, WorldLink},
};

/// A write that has taken effect in the world, and may not be stored yet.
pub(crate) struct Uncommitted<T> {
    pub outcome: T,
    pub commit: Commit,
}

impl<T> Uncommitted<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Uncommitted<U> {
        Uncommitted { outcome: convert(self.outcome), commit: self.commit }
    }

    /// Waits until the write is stored.
    pub async fn stored(self) -> Result<T, ServiceError> {
        self.commit.wait().await?;
        Ok(self.outcome)
    }
}

/// What has happened during a step.
pub(crate) struct StepSummary {
    /// The number of the last event before it.
    pub seq_before: u64,
    pub script_failures: Option<NonZeroU64>,
}

/// A world that is to take the place of another, and the terms of that write.
pub(crate) struct Replacement {
    pub world: Box<World>,
    pub with_hash: bool,
    pub precondition: Option<Precondition>,
    pub receipt: Option<PendingReceipt>,
    /// Covers the world while it waits in a mailbox, where it stays even if its caller hangs up.
    pub memory: Option<Arc<Reservation>>,
}

/// A reference to a world on this server, which stays valid when the world's scene is replaced. Cheap to clone.
///
/// The closures that it takes run on the world's thread between two ticks, in the order of the calls. They should copy
/// out what is needed, and leave drawing and serialising to the caller.
#[derive(Clone)]
pub struct WorldHandle(pub(crate) Arc<Mailbox>);

impl WorldHandle {
    pub fn name(&self) -> &Name {
        &self.0.name
    }

    /// Whether both refer to the same world. A world that was deleted and created again is a different one.
    pub(crate) fn is_same_world(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Reads the world. The reference is `mut` only so that caches can be filled: changes go through [`Self::apply`].
    pub(crate) fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&mut World) -> T + Send + 'static,
    ) -> ResultReceiver<T> {
        self.call(|actor| actor.hosted.lifecycle.check_readable().map(|()| read(&mut actor.hosted.world)))
    }

    pub(crate) async fn status(&self, with_hash: bool) -> Result<UnhashedStatus, ServiceError> {
        let job = move |actor: &mut WorldActor| {
            actor.hosted.lifecycle.check_readable()?;
            Ok(actor.hosted.status(with_hash))
        };
        self.call(job).await
    }

    /// Unlike [`Self::status`], this does not wait for the world's jobs and ticks, and answers for a failed world too.
    pub(crate) async fn metrics(&self) -> Result<WorldMetrics, ServiceError> {
        self.0.check_open()?;
        let mut metrics = self.0.reports.current(|| self.0.wake()).await.ok_or(ServiceError::Deleted)?;
        metrics.status.viewer_count = self.0.viewers.stream_count();
        Ok(metrics)
    }

    /// Whether the world has been deleted, and its name is free.
    pub(crate) fn is_deleted(&self) -> bool {
        self.0.check_open() == Err(ServiceError::Deleted)
    }

    pub(crate) async fn check_precondition(&self, precondition: Precondition) -> Result<(), ServiceError> {
        self.call_write(move |actor| actor.hosted.check_precondition(&precondition)).await
    }

    pub(crate) async fn tick_stats(&self) -> Result<TickStats, ServiceError> {
        self.call(|actor| Ok(actor.tick_stats)).await
    }

    pub(crate) async fn drop_caches(&self) -> Result<(), ServiceError> {
        let job = |WorldActor { hosted, .. }: &mut WorldActor| {
            hosted.lifecycle.check_readable()?;
            hosted.memory.drop_caches_if_due(&mut hosted.world);
            Ok(())
        };
        self.call(job).await
    }

    /// Applies a change if the precondition holds, and calls `inspect` before anything else happens to the world.
    pub(crate) fn apply<T: Send + 'static>(
        &self,
        change: Change,
        precondition: Option<Precondition>,
        receipt: Option<PendingReceipt>,
        inspect: impl FnOnce(&HostedWorld, Outcome) -> T + Send + 'static,
    ) -> ResultReceiver<Uncommitted<T>> {
        let job = |actor: &mut WorldActor| {
            let (outcome, commit) = apply_and_commit(actor, change, precondition, receipt)?;
            Ok(Uncommitted { outcome: inspect(&actor.hosted, outcome), commit })
        };
        self.call_write(job)
    }

    /// Replaces the world's scene. If the world is being deleted, this waits for the outcome of that, and gives the
    /// replacement back.
    pub(crate) async fn replace(
        &self,
        replacement: Replacement,
    ) -> Result<Result<Uncommitted<UnhashedStatus>, Replacement>, ServiceError> {
        // A mailbox that refuses a job drops it, so the job holds the replacement only by reference.
        let unused = Arc::new(Mutex::new(Some(replacement)));
        let shared = Arc::clone(&unused);
        let job = move |actor: &mut WorldActor| {
            actor.hosted.lifecycle.check_writable()?;
            let Replacement { world, with_hash, precondition, receipt, memory: _memory } =
                lock(&shared).take().ok_or(ServiceError::Internal)?;
            let (_, commit) = apply_and_commit(actor, Change::Replace(world), precondition, receipt)?;
            Ok(Uncommitted { outcome: actor.hosted.status(with_hash), commit })
        };
        let replaced = self.call_write(job).await;
        let unused = lock(&unused).take();
        match (replaced, unused) {
            (Err(ServiceError::Deleted), Some(replacement)) => {
                self.0.reports.deletion_settled().await;
                Ok(Err(replacement))
            }
            (replaced, _) => replaced.map(Ok),
        }
    }

    /// Queues the first job of a new world, which journals its whole state. The job is queued by the call itself and
    /// not by the future, so that it comes before any other.
    pub(crate) fn begin(
        &self,
        with_hash: bool,
        receipt: Option<PendingReceipt>,
    ) -> ResultReceiver<Uncommitted<UnhashedStatus>> {
        let (reply, answer) = job_channel();
        answer.of_queued(self.0.send(Box::new(move |WorldActor { hosted, .. }| {
            hosted.journal_whole_world();
            reply.send(Ok(Uncommitted { outcome: hosted.status(with_hash), commit: hosted.commit(receipt) }));
        })))
    }

    /// Makes the changes of `prelude`, runs a paused world for some ticks, and calls `inspect` before anything else
    /// happens to it. Other jobs run between the ticks.
    pub(crate) async fn step<T: Send + 'static>(
        &self,
        prelude: Prelude,
        ticks: u64,
        receipt: Option<PendingReceipt>,
        inspect: impl FnOnce(&mut HostedWorld, StepSummary) -> T + Send + 'static,
    ) -> Result<Uncommitted<T>, ServiceError> {
        let (reply, answer) = job_channel();
        let job = move |actor: &mut WorldActor| {
            let (seq_before, failures_before) = (actor.hosted.world.seq(), actor.hosted.script_failures());
            if let Err(error) = actor.check_step().and_then(|()| prelude.apply(&mut actor.hosted)) {
                return reply.send(Err(error));
            }
            let summarise = move |hosted: &mut HostedWorld| {
                let script_failures = NonZeroU64::new(hosted.script_failures().saturating_sub(failures_before));
                inspect(hosted, StepSummary { seq_before, script_failures })
            };
            actor.queue_step(Step {
                ticks_left: ticks,
                receipt,
                answer: Box::new(|ended| reply.send(ended.map(|ended| ended.map(summarise)))),
            });
        };
        answer.of_queued(self.0.send_write(Box::new(job))).await
    }

    /// Queues a command for which nobody waits, even if the mailbox is full.
    pub(super) fn force_command(&self, command: Command) {
        self.0.force_send(Box::new(|actor| actor.hosted.apply_unanswered(command))).ok();
    }

    /// Queues a job even if the mailbox is full. The receiver fails if the world has ended, or the job panics.
    pub(crate) fn force_job<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut HostedWorld) -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (reply, answer) = oneshot::channel();
        let job = |actor: &mut WorldActor| {
            let result = job(&mut actor.hosted);
            actor.report();
            reply.send(result).ok();
        };
        self.0.force_send(Box::new(job)).ok();
        answer
    }

    /// Has the viewers who are in the world without a connection leave it, after they have had `delay` to come back.
    pub(crate) fn await_viewers_for(&self, delay: Duration) {
        let world = Arc::downgrade(&self.0);
        tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            if let Some(world) = world.upgrade() {
                Self(world).force_job(HostedWorld::remove_disconnected_viewers).await.ok();
            }
        });
    }

    /// Waits until the jobs that are queued now have run, and fails if the world has failed or ended.
    pub async fn barrier(&self) -> Result<(), ServiceError> {
        let (reply, answer) = job_channel();
        answer.of_queued(self.0.force_send(Box::new(|actor| reply.send(actor.hosted.lifecycle.check_readable())))).await
    }

    /// Subscribes to a view. Its first frame comes at once, and then one whenever the world may look different.
    pub fn watch(&self, view: View) -> Result<FrameReceiver, ServiceError> {
        let (sender, receiver) = frames::channel(view);
        self.0.send(Box::new(|actor| actor.views.add(sender)))?;
        Ok(receiver)
    }

    /// Waits until the world has an event numbered above `seq`.
    pub(crate) async fn event_after(&self, seq: u64) -> Result<(), ServiceError> {
        let mut last_seq = self.0.last_seq.subscribe();
        let newest = last_seq.wait_for(|newest| !newest.as_ref().is_ok_and(|&newest| newest <= seq)).await;
        newest.map_or(Err(ServiceError::Deleted), |newest| newest.clone().map(drop))
    }

    /// Ends the world after the jobs that are queued now. Returns the task that stores the rest of its journal.
    pub(crate) async fn end(&self, ending: Ending) -> Option<JoinHandle<()>> {
        let ((reply, answer), error) = (oneshot::channel(), ending.to_error());
        self.0.close(Box::new(|actor| drop(reply.send(actor.end(ending)))), error).ok();
        self.0.viewers.remove_bots();
        answer.await.ok().flatten()
    }

    /// Runs a job that changes nothing, unless its caller has gone by then.
    fn call<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut WorldActor) -> Result<T, ServiceError> + Send + 'static,
    ) -> ResultReceiver<T> {
        let (reply, answer) = job_channel();
        let job = |actor: &mut WorldActor| {
            if !reply.is_closed() {
                reply.send(job(actor));
            }
        };
        answer.of_queued(self.0.send(Box::new(job)))
    }

    fn call_write<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut WorldActor) -> Result<T, ServiceError> + Send + 'static,
    ) -> ResultReceiver<T> {
        let (reply, answer) = job_channel();
        answer.of_queued(self.0.send_write(Box::new(|actor| reply.send(job(actor)))))
    }
}

fn apply_and_commit(
    actor: &mut WorldActor,
    change: Change,
    precondition: Option<Precondition>,
    receipt: Option<PendingReceipt>,
) -> Result<(Outcome, Commit), ServiceError> {
    actor.hosted.check_journal_backlog()?;
    if let Some(precondition) = precondition {
        actor.hosted.check_precondition(&precondition)?;
    }
    let outcome = actor.hosted.apply(change)?;
    let commit = actor.hosted.commit(receipt);
    actor.report();
    Ok((outcome, commit))
}

fn job_channel<T>() -> (ResultSender<T>, ResultReceiver<T>) {
    // A job that was queued drops its sender unused only if it panics, which fails the world.
    result_channel(ServiceError::Failed)
}

impl WorldLink for Mailbox {
    fn watch(self: Arc<Self>, view: View) -> Result<Box<dyn FrameSource>, ServiceError> {
        Ok(Box::new(WorldHandle(self).watch(view)?))
    }

    fn join(
        self: Arc<Self>,
        arrival: Arrival,
        notices: watch::Sender<ViewerNotice>,
    ) -> Result<Box<dyn ViewerSession>, ServiceError> {
        Ok(Box::new(WorldHandle(self).join(arrival, move |notice| drop(notices.send_replace(notice)))?))
    }
}
