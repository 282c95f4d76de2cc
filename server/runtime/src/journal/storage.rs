//! A store, together with the settings and resources that the journals of all its worlds share.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use spritecast_engine::{FeatureLevel, Tuning, spec::Name};
use tokio::task::spawn_blocking;

use super::{encoding::encode, record::Record, timeout::with_timeout};
use crate::{
    fair_queue::{FairQueue, Tenant},
    limits::{JOBS_PER_CORE, WRITE_JOBS, cores},
    low_priority::LowPriorityThreads,
    memory::MemoryBudget,
    metrics::Metrics,
    receipts::Receipts,
    store::{Position, SnapshotInfo, Store, StoreError, StoreWriter},
};

/// The persistence of one server: opens the journals of new worlds, and recovers stored ones.
pub struct Storage {
    pub(super) store: Box<dyn Store>,
    pub(super) receipts: Arc<Receipts>,
    pub(super) budget: MemoryBudget,
    pub(super) tuning: Tuning,
    pub(super) metrics: Arc<dyn Metrics>,
    /// The most bytes of history that the store keeps, of all worlds together.
    pub(super) history_limit: usize,
    pub(super) opened_at: Instant,
    pub(super) open_journals: AtomicUsize,
    /// The time that all worlds together have spent on ticks and commands.
    pub(super) simulation_nanos: AtomicU64,
    /// Limits how many snapshots and recoveries run at once, so that a thousand worlds do not start a thousand threads.
    slow_jobs: FairQueue,
    /// Encodes snapshots and large segments.
    pub(super) background: LowPriorityThreads,
}

impl Storage {
    /// `history_limit` is the most bytes of history that `store` keeps, of all worlds together.
    pub fn new(
        store: Box<dyn Store>,
        history_limit: usize,
        receipts: Arc<Receipts>,
        budget: MemoryBudget,
        tuning: Tuning,
        metrics: Arc<dyn Metrics>,
    ) -> Arc<Self> {
        Arc::new(Self {
            store,
            receipts,
            budget,
            tuning,
            metrics,
            history_limit,
            opened_at: Instant::now(),
            open_journals: AtomicUsize::new(0),
            simulation_nanos: AtomicU64::new(0),
            slow_jobs: FairQueue::default(),
            background: LowPriorityThreads::new("journal", 1, WRITE_JOBS + JOBS_PER_CORE * cores()),
        })
    }

    /// The time that all worlds together have spent on ticks and commands.
    pub fn simulation_time(&self) -> Duration {
        Duration::from_nanos(self.simulation_nanos.load(Relaxed))
    }

    /// Whether another server can take this world over.
    pub(crate) fn is_shared(&self, world: &Name) -> bool {
        self.store.lease_deadline(world).is_some()
    }

    /// Lists the worlds of which anything is stored, including deleted ones that still have receipts.
    pub async fn worlds(self: &Arc<Self>) -> Result<Vec<Name>, StoreError> {
        let storage = Arc::clone(self);
        spawn_blocking(move || storage.store.worlds()).await?
    }

    /// Closes the store. Every journal must have ended before.
    pub(crate) async fn close(self: &Arc<Self>) {
        let storage = Arc::clone(self);
        spawn_blocking(move || storage.store.close()).await.ok();
    }

    /// Drops the history of a deleted world. Its receipts stay, so that a repeated `DELETE` cannot hit a new world of
    /// the same name.
    pub(super) async fn erase(&self, name: &Name, store: &dyn StoreWriter, end: Position) {
        let receipts = self.receipts.of_world(name);
        let erased = async {
            if !receipts.is_empty() {
                let bytes = spawn_blocking(|| encode(FeatureLevel::V1, receipts.into_iter().map(Record::Receipt)))
                    .await??
                    .bytes;
                let info = SnapshotInfo { position: end, tick: 0, starts_generation: true };
                with_timeout(bytes.len(), store.put_snapshot(info, bytes)).await?;
            }
            with_timeout(0, store.drop_before(end)).await
        };
        if let Err(error) = erased.await {
            tracing::warn!(world = %name, "the deleted world's history stays until the next start: {}", error.cause());
        }
    }

    /// Runs a long computation for a world on a blocking thread.
    pub(super) async fn run_blocking<T: Send + 'static>(
        &self,
        world: &Name,
        job: impl FnOnce() -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, StoreError> {
        let _permit = self.slow_jobs.acquire(Tenant::world(world)).await;
        spawn_blocking(self.budget.observed(job)).await?
    }

    /// [`Self::run_blocking`] at a lower priority.
    pub(super) async fn run_in_background<T: Send + 'static>(
        &self,
        world: &Name,
        job: impl FnOnce() -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, StoreError> {
        let _permit = self.slow_jobs.acquire(Tenant::world(world)).await;
        self.background.runtime().spawn_blocking(self.budget.observed(job)).await?
    }
}
