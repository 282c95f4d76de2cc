//! The worlds that run on this server, by name: creates their actors, and ends them.

mod storage_events;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use futures_util::future::{BoxFuture, join_all};
use spritecast_engine::{World, spec::Name};

use self::storage_events::ActorListener;
use crate::{
    actor::{
        Change, Ending, HostedWorld, Lifecycle, Mailbox, Replacement, Scheduler, Uncommitted, ViewerLimiter,
        ViewerPermit, Viewers, WorldActor, WorldHandle, memory_factor,
    },
    error::ServiceError,
    journal::{Commit, JournalRecorder, Recovered, ResumingWorld, Storage},
    lock::lock,
    memory::{MemoryBudget, Priority},
    metrics::Metrics,
    precondition::Precondition,
    receipts::PendingReceipt,
    status::{Status, UnhashedStatus, WorldMetrics},
    store::StoreError,
};

pub struct RegistryConfig {
    pub max_worlds: usize,
    /// Viewers and bots of all worlds together.
    pub max_viewers: usize,
    pub budget: MemoryBudget,
    /// Without storage, worlds last only as long as the process.
    pub storage: Option<Arc<Storage>>,
    pub metrics: Arc<dyn Metrics>,
}

/// The worlds of this server. Requests reach them through the service, which checks roles and keys. The registry itself is
/// used by start-up, and by the cluster, which moves, lists and relays worlds for requests that have been checked.
pub struct WorldRegistry {
    config: RegistryConfig,
    scheduler: Arc<Scheduler>,
    viewer_limiter: Arc<ViewerLimiter>,
    table: Arc<Mutex<Table>>,
}

#[derive(Default)]
struct Table {
    by_name: BTreeMap<Name, WorldHandle>,
    last_actor_id: u64,
    closed: bool,
}

impl WorldRegistry {
    pub fn new(config: RegistryConfig) -> Self {
        let viewer_limiter = ViewerLimiter::new(config.max_viewers, config.budget.clone());
        Self { config, scheduler: Scheduler::start(), viewer_limiter, table: Arc::default() }
    }

    pub fn budget(&self) -> &MemoryBudget {
        &self.config.budget
    }

    pub fn max_worlds(&self) -> usize {
        self.config.max_worlds
    }

    /// How many times its size a world reserves.
    pub(crate) fn memory_factor(&self) -> usize {
        memory_factor(self.config.storage.is_some())
    }

    pub fn get(&self, name: &Name) -> Result<WorldHandle, ServiceError> {
        lock(&self.table).by_name.get(name).cloned().ok_or_else(|| ServiceError::NoWorld(name.clone()))
    }

    pub fn contains(&self, name: &Name) -> bool {
        lock(&self.table).by_name.contains_key(name)
    }

    /// Checks that a world of this name could be put now, so that it can be refused before the work of building it.
    pub(crate) fn check_room(&self, name: &Name) -> Result<(), ServiceError> {
        self.check_room_in(&lock(&self.table), name)
    }

    fn check_room_in(&self, table: &Table, name: &Name) -> Result<(), ServiceError> {
        if table.closed {
            Err(ServiceError::ShuttingDown)
        } else if table.by_name.contains_key(name) {
            Ok(())
        } else if table.by_name.len() >= self.config.max_worlds {
            Err(ServiceError::TooManyWorlds(self.config.max_worlds))
        } else {
            Ok(self.budget().check(Priority::Growth, 0)?)
        }
    }

    /// Creates or replaces a world, and waits until that is stored.
    pub fn put(&self, name: Name, world: Box<World>) -> BoxFuture<'_, Result<(), ServiceError>> {
        Box::pin(async move {
            let replacement = Replacement { world, with_hash: false, precondition: None, receipt: None, memory: None };
            self.apply_put(name, replacement).await?.stored().await.map(drop)
        })
    }

    /// Creates or replaces a world. The outcome says whether it was created, and gives its status.
    pub(crate) async fn apply_put(
        &self,
        name: Name,
        mut replacement: Replacement,
    ) -> Result<Uncommitted<(bool, UnhashedStatus)>, ServiceError> {
        let begun = loop {
            let existing = {
                let mut table = lock(&self.table);
                self.check_room_in(&table, &name)?;
                match table.by_name.get(&name).filter(|handle| !handle.is_deleted()) {
                    Some(handle) => handle.clone(),
                    None => break self.create(&mut table, name, replacement)?,
                }
            };
            existing.adopt_viewers(replacement.world.viewers());
            match existing.replace(replacement).await? {
                Ok(replaced) => return Ok(replaced.map(|status| (false, status))),
                // A deletion came first.
                Err(unused) => replacement = unused,
            }
        };
        Ok(begun.await?.map(|status| (true, status)))
    }

    fn create(
        &self,
        table: &mut Table,
        name: Name,
        Replacement { world, with_hash, precondition, receipt, memory: _ }: Replacement,
    ) -> Result<impl Future<Output = Result<Uncommitted<UnhashedStatus>, ServiceError>> + use<>, ServiceError> {
        if let Some(precondition) = precondition {
            precondition.check(None)?;
        }
        let handle = self.new_handle(name.clone());
        let begun = handle.begin(with_hash, receipt);
        let journal = self.config.storage.as_ref().map(|storage| storage.create(name, self.listener(&handle, false)));
        self.start_actor(table, handle, *world, Lifecycle::running(), journal);
        Ok(begun)
    }

    /// Runs a world that [`Storage::recover`] has read, paused if `pause` says so. If the store takes no writes for now,
    /// the world starts out stalled.
    pub fn resume(&self, recovered: Recovered, pause: bool) -> BoxFuture<'_, Result<(), ServiceError>> {
        Box::pin(async move {
            let handle = self.new_handle(recovered.name().clone());
            let Some(ResumingWorld { world, journal, started }) = recovered.resume(self.listener(&handle, pause)).await
            else {
                return Ok(());
            };
            let lifecycle = Lifecycle::stalled(StoreError::Unavailable("the world is being taken up".into()));
            self.start_actor(&mut lock(&self.table), handle, *world, lifecycle, Some(journal));
            match started.wait().await {
                Ok(()) | Err(StoreError::Unavailable(_)) => Ok(()),
                Err(error) => Err(error.into()),
            }
        })
    }

    fn new_handle(&self, name: Name) -> WorldHandle {
        let viewers = Viewers::new(Arc::clone(&self.viewer_limiter));
        WorldHandle(Arc::new(Mailbox::new(name, Arc::clone(&self.scheduler), viewers)))
    }

    fn listener(&self, world: &WorldHandle, pause: bool) -> Box<ActorListener> {
        let is_clustered = self.config.storage.as_ref().is_some_and(|storage| storage.is_shared(world.name()));
        Box::new(ActorListener::new(world.clone(), Arc::downgrade(&self.table), pause, is_clustered))
    }

    fn start_actor(
        &self,
        table: &mut Table,
        handle: WorldHandle,
        world: World,
        lifecycle: Lifecycle,
        journal: Option<JournalRecorder>,
    ) {
        handle.adopt_viewers(world.viewers());
        let (mailbox, metrics) = (Arc::clone(&handle.0), Arc::clone(&self.config.metrics));
        let hosted = HostedWorld::new(world, mailbox, lifecycle, journal, self.budget(), metrics);
        table.by_name.insert(handle.name().clone(), handle);
        table.last_actor_id += 1;
        self.scheduler.schedule(WorldActor::new(hosted, table.last_actor_id));
    }

    pub(crate) async fn apply_delete(
        &self,
        name: &Name,
        precondition: Option<Precondition>,
        receipt: Option<PendingReceipt>,
    ) -> Result<Uncommitted<()>, ServiceError> {
        if self.config.storage.is_some() {
            // The world ends, and leaves the table, when its listener hears that the deletion is stored.
            return self.get(name)?.apply(Change::Delete, precondition, receipt, |_, _| ()).await;
        }
        if let Some(precondition) = precondition {
            self.get(name)?.check_precondition(precondition).await?;
        }
        let handle = lock(&self.table).by_name.remove(name).ok_or_else(|| ServiceError::NoWorld(name.clone()))?;
        handle.end(Ending::Deleted).await;
        Ok(Uncommitted { outcome: (), commit: Commit::not_stored() })
    }

    /// Ends a world that goes on on another node, and waits until the rest of its journal is stored.
    pub async fn evict(&self, name: &Name, ending: Ending) {
        let Some(world) = lock(&self.table).by_name.remove(name) else { return };
        if let Some(journal_writer) = world.end(ending).await {
            journal_writer.await.ok();
        }
    }

    /// Counts a viewer who is connected to this server against the limit.
    pub fn acquire_viewer_permit(&self) -> Result<ViewerPermit, ServiceError> {
        self.viewer_limiter.acquire()
    }

    /// The viewers and bots that count against the limit.
    pub fn viewer_count(&self) -> usize {
        self.viewer_limiter.count()
    }

    /// In order of name.
    fn handles(&self) -> Vec<WorldHandle> {
        lock(&self.table).by_name.values().cloned().collect()
    }

    /// The status of each `wanted` world in order of name, failed worlds included.
    pub async fn statuses(&self, wanted: &(dyn Fn(&Name) -> bool + Sync)) -> Result<Vec<Status>, ServiceError> {
        let worlds: Vec<_> = self.handles().into_iter().filter(|world| wanted(world.name())).collect();
        let answers = join_all(worlds.iter().map(WorldHandle::metrics)).await;
        let existing = answers.into_iter().filter(|answer| !matches!(answer, Err(ServiceError::Deleted)));
        existing.map(|answer| Ok(answer?.status)).collect()
    }

    /// The figures of the worlds that have not ended.
    pub(crate) async fn metrics(&self) -> Vec<WorldMetrics> {
        join_all(self.handles().iter().map(WorldHandle::metrics)).await.into_iter().flatten().collect()
    }

    pub(crate) async fn drop_caches(&self) {
        join_all(self.handles().iter().map(WorldHandle::drop_caches)).await;
    }

    /// Ends every world, and with them their streams and waiting readers, and stores a last snapshot of each.
    pub async fn close(&self) {
        lock(&self.table).closed = true;
        let journal_writers = join_all(self.handles().iter().map(|world| world.end(Ending::ShutDown))).await;
        join_all(journal_writers.into_iter().flatten()).await;
        self.scheduler.close();
        if let Some(storage) = &self.config.storage {
            storage.close().await;
        }
    }
}

#[cfg(test)]
mod tests {
    use spritecast_engine::{Command, spec::SettingsPatch};

    use super::*;
    use crate::metrics::NoMetrics;

    /// No request is known to cause a panic, so this cannot be shown from outside.
    #[tokio::test]
    async fn a_panic_fails_one_world_until_it_is_replaced() {
        let (budget, metrics) = (MemoryBudget::new(usize::MAX), Arc::new(NoMetrics));
        let worlds =
            WorldRegistry::new(RegistryConfig { max_worlds: 2, max_viewers: 0, budget, storage: None, metrics });
        let names: [Name; 2] = ["failing", "other"].map(|name| name.parse().unwrap());
        for name in &names {
            worlds.put(name.clone(), Box::default()).await.unwrap();
        }
        let [failing, other] = names.each_ref().map(|name| worlds.get(name).unwrap());
        let pause = async |world: &WorldHandle| {
            let change = Change::Command(Command::Configure(SettingsPatch::pause(true)));
            world.apply(change, None, None, |_, _| ()).await?.stored().await
        };

        assert_eq!(failing.read::<()>(|_| panic!("on purpose")).await, Err(ServiceError::Failed));
        assert_eq!(pause(&failing).await, Err(ServiceError::Failed));
        assert_eq!(failing.event_after(0).await, Err(ServiceError::Failed));
        assert_eq!(pause(&other).await, Ok(()));
        let failed: Vec<_> = worlds.statuses(&|_| true).await.unwrap().iter().map(|status| status.failed).collect();
        assert_eq!(failed, [true, false]);

        worlds.put(names[0].clone(), Box::default()).await.unwrap();
        assert_eq!(pause(&failing).await, Ok(()));
        worlds.close().await;
    }
}
