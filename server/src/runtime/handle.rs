//! How the rest of the server reaches a world.

use std::sync::Arc;

use spritecast_engine::{Command, Outcome, View, World, spec::Name};
use tokio::{sync::oneshot, task::JoinHandle};

use super::{
    Change, Refusal, Report,
    feed::{Feed, Watcher},
    live::Live,
    mailbox::Mailbox,
    runner::{Effort, Runner, Step},
};
use crate::storage::{Pledge, Stored};

/// A world that runs on another thread. It stays the same world when its scene is replaced. Cheap to clone.
///
/// The closures run between two ticks, in the order of the calls. They should copy out what is needed and leave
/// drawing and serialising to the caller.
#[derive(Clone)]
pub(crate) struct WorldHandle(pub(super) Arc<Mailbox>);

impl WorldHandle {
    pub fn name(&self) -> &Name {
        &self.0.name
    }

    /// Whether both reach the same world. One that was deleted and created again is another.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Looks at the world. It is handed over as `mut` for the sake of its caches: changes go through [`Self::write`].
    pub async fn read<T: Send + 'static>(
        &self,
        look: impl FnOnce(&mut World) -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        self.run(|runner| {
            runner.live.check()?;
            Ok(look(&mut runner.live.world))
        })
        .await
    }

    pub async fn report(&self, hash: bool) -> Result<Report, Refusal> {
        self.run(move |runner| Ok(runner.live.check()?.report(hash))).await
    }

    pub async fn effort(&self) -> Result<Effort, Refusal> {
        self.run(|runner| Ok(runner.effort)).await
    }

    /// Applies a change, and answers once it has taken effect and is stored.
    pub async fn write(&self, change: impl Into<Change>) -> Result<Outcome, Refusal> {
        self.write_then(change, |_, outcome| outcome).await
    }

    /// Applies a change, and looks at the world before anything else happens to it.
    pub async fn write_then<T: Send + 'static>(
        &self,
        change: impl Into<Change>,
        look: impl FnOnce(&Live, Outcome) -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        let change = change.into();
        self.store(|live| {
            live.check_backlog()?;
            live.commit(change).map(|outcome| look(live, outcome))
        })?
        .await
    }

    /// Queues a change at once, and answers once it is stored.
    pub(super) fn store<T: Send + 'static, F: FnOnce(&mut Live) -> Result<T, Refusal> + Send + 'static>(
        &self,
        change: F,
    ) -> Result<impl Future<Output = Result<T, Refusal>> + use<T, F>, Refusal> {
        let ((reply, answer), pledge) = (oneshot::channel(), Pledge::take());
        self.0.post(Box::new(|Runner { live, .. }| {
            drop(reply.send(change(live).map(|done| (done, live.confirm(pledge)))))
        }))?;
        Ok(once_stored(answer))
    }

    /// Applies a command that nobody waits for, however full the queue is.
    pub(super) fn tell(&self, command: Command) {
        self.0.insist(Box::new(|runner| drop(runner.live.commit(command.into())))).ok();
    }

    /// Waits for the jobs that are queued now, however many they are, and says if the world has failed.
    pub async fn settle(&self) -> Result<(), Refusal> {
        let (reply, answer) = oneshot::channel();
        self.0.insist(Box::new(|runner| drop(reply.send(runner.live.check().map(drop)))))?;
        answer.await.unwrap_or(Err(Refusal::Failed))
    }

    /// Runs a paused world for some ticks. Other jobs run between them.
    pub async fn step(&self, ticks: u64, hash: bool) -> Result<Report, Refusal> {
        let ((reply, answer), pledge) = (oneshot::channel(), Pledge::take());
        self.0.post(Box::new(move |runner| runner.begin_step(Step { ticks, hash, pledge, reply })))?;
        once_stored(answer).await
    }

    /// Follows one view. Its first frame comes at once, and then one whenever the world may look different.
    pub fn watch(&self, view: View) -> Result<Feed, Refusal> {
        let (watcher, feed) = Watcher::new(view);
        self.0.post(Box::new(|runner| runner.feeds.add(watcher)))?;
        Ok(feed)
    }

    /// Waits until there is an event numbered above `seq`.
    pub async fn event_after(&self, seq: u64) -> Result<(), Refusal> {
        let mut news = self.0.seq.subscribe();
        let newest = news.wait_for(|newest| !newest.as_ref().is_ok_and(|&newest| newest <= seq)).await;
        newest.map_or(Err(Refusal::Deleted), |newest| newest.clone().map(drop))
    }

    /// Stops the world for good, after the jobs that are already waiting. The task ends once all is stored.
    pub(super) async fn end(&self, reason: Refusal) -> Option<JoinHandle<()>> {
        let ((reply, answer), told) = (oneshot::channel(), reason.clone());
        let last_job = Box::new(|runner: &mut Runner| {
            let storing = runner.live.close_journal(&told);
            runner.stop(told);
            reply.send(storing).ok();
        });
        self.0.close(last_job, reason).ok();
        self.0.audience.dismiss_bots();
        answer.await.ok().flatten()
    }

    pub(super) async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Runner) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (reply, answer) = oneshot::channel();
        self.0.post(Box::new(|runner| drop(reply.send(job(runner)))))?;
        // Only a panic drops the reply unsent.
        answer.await.unwrap_or(Err(Refusal::Failed))
    }
}

async fn once_stored<T>(answer: oneshot::Receiver<Result<(T, Stored), Refusal>>) -> Result<T, Refusal> {
    let (done, stored) = answer.await.unwrap_or(Err(Refusal::Failed))?;
    stored.wait().await?;
    Ok(done)
}
