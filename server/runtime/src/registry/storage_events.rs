//! Passes the events of a world's journal writer on to the world's actor.

use std::sync::{
    Mutex, Weak,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use futures_util::{FutureExt, future::BoxFuture};

use super::Table;
use crate::{
    actor::{Ending, HostedWorld, WorldHandle},
    journal::{Progress, StorageEvent, StorageListener},
    limits::OWNER_WAIT,
    lock::lock,
};

pub(super) struct ActorListener {
    world: WorldHandle,
    table: Weak<Mutex<Table>>,
    /// The world is to be paused when it first resumes, before its first tick.
    pause: AtomicBool,
    /// The world's viewers may be connected to other nodes, and need time to come back after it resumes.
    is_clustered: bool,
}

impl ActorListener {
    pub fn new(world: WorldHandle, table: Weak<Mutex<Table>>, pause: bool, is_clustered: bool) -> Self {
        Self { world, table, pause: pause.into(), is_clustered }
    }

    /// Runs a job on the actor, and returns how far the world has come after it.
    fn run(&self, job: impl FnOnce(&mut HostedWorld) + Send + 'static) -> BoxFuture<'static, Option<Progress>> {
        let progress = self.world.force_job(|hosted| {
            job(hosted);
            Progress::of(hosted.world())
        });
        progress.map(Result::ok).boxed()
    }

    async fn end(&self, ending: Ending) {
        self.world.end(ending).await;
        let Some(table) = self.table.upgrade() else { return };
        let by_name = &mut lock(&table).by_name;
        // The name may belong to a newer world by now.
        if by_name.get(self.world.name()).is_some_and(|listed| listed.is_same_world(&self.world)) {
            by_name.remove(self.world.name());
        }
    }
}

impl StorageListener for ActorListener {
    fn notify(&self, event: StorageEvent) -> BoxFuture<'_, Option<Progress>> {
        match event {
            StorageEvent::Stall(cause) => self.run(|hosted| hosted.stall(cause)),
            StorageEvent::Restore(stored) => self.run(|hosted| hosted.restore(*stored)),
            StorageEvent::Resume => {
                let (pause, awaits_viewers) = (self.pause.swap(false, Relaxed), self.is_clustered);
                if awaits_viewers {
                    self.world.await_viewers_for(OWNER_WAIT);
                }
                self.run(move |hosted| hosted.resume(pause, awaits_viewers))
            }
            StorageEvent::End(error) => {
                self.end(error.map_or(Ending::Deleted, Ending::StorageLost)).map(|()| None).boxed()
            }
        }
    }
}
