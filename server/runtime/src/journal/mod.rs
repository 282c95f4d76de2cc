//! Keeps worlds across crashes and restarts. `docs/storage.md` gives the promises and the format.
//!
//! A world takes its changes down in a [`Journal`], a scribe encodes them and hands them to a [`Store`], and a
//! [`Playback`] runs them again. Only the store knows where the bytes go: to SQLite, or to a cluster's JetStream.

mod batch;
mod commit;
mod horizon;
mod outage;
mod playback;
mod record;
mod recorder;
mod recovery;
mod runs;
mod scribe;

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use spritecast_engine::{Tuning, spec::Name};
use tokio::{sync::Semaphore, task::spawn_blocking};

pub(crate) use self::{
    commit::Commit,
    record::Note,
    recorder::Journal,
    recovery::Resumption,
    scribe::{StorageEvent, StorageListener},
};
pub use self::{
    playback::{JournalReader, Playback, ReplayReport},
    recovery::Recovered,
    runs::Run,
};
use self::{
    record::{Record, seal},
    scribe::{Desk, Scribe, patiently},
};
use crate::{
    limits::cores,
    metrics::Metrics,
    receipts::Receipts,
    store::{Position, SnapshotInfo, Store, StoreError, StoreWriter},
};

/// A store, and what all the worlds in it share.
pub struct Storage {
    store: Box<dyn Store>,
    receipts: Arc<Receipts>,
    tuning: Tuning,
    metrics: Arc<dyn Metrics>,
    /// The bytes of history that the store keeps.
    history: usize,
    opened: Instant,
    /// How many journals are open.
    journals: AtomicUsize,
    /// The nanoseconds that all worlds have worked.
    work: AtomicU64,
    /// Snapshots and recoveries take turns, so that a thousand worlds do not start a thousand threads.
    cores: Semaphore,
}

impl Storage {
    pub fn new(
        store: Box<dyn Store>,
        history: usize,
        receipts: Arc<Receipts>,
        tuning: Tuning,
        metrics: Arc<dyn Metrics>,
    ) -> Arc<Self> {
        let cores = Semaphore::new(cores().max(2));
        Arc::new(Self {
            store,
            receipts,
            tuning,
            metrics,
            history,
            opened: Instant::now(),
            journals: AtomicUsize::new(0),
            work: AtomicU64::new(0),
            cores,
        })
    }

    /// How long all worlds together have ticked and applied commands.
    pub fn simulation_time(&self) -> Duration {
        Duration::from_nanos(self.work.load(Relaxed))
    }

    /// Whether another server can take this world over.
    pub fn is_shared(&self, world: &Name) -> bool {
        self.store.lease_deadline(world).is_some()
    }

    /// The names to try [`Self::recover`] with.
    pub async fn worlds(self: &Arc<Self>) -> Result<Vec<Name>, StoreError> {
        let storage = Arc::clone(self);
        spawn_blocking(move || storage.store.worlds()).await?
    }

    /// The journal of a new world. It has to start with [`Journal::begin`], and replaces what is stored under the name.
    pub(crate) fn create(self: &Arc<Self>, name: Name, host: Box<dyn StorageListener>) -> Journal {
        Desk::open(self, name, host, async |mut desk| match patiently(0, desk.storage.store.claim(&desk.name)).await {
            Ok((log, end)) => Scribe::new(desk, log, end).run().await,
            Err(error) => _ = desk.give_up(error).await,
        })
    }

    /// Call it once every journal has ended.
    pub async fn close(self: &Arc<Self>) {
        let storage = Arc::clone(self);
        spawn_blocking(move || storage.store.close()).await.ok();
    }

    /// Drops a deleted world. Its receipts stay, so that a repeated `DELETE` cannot hit a new world of the same name.
    async fn erase(&self, name: &Name, log: &dyn StoreWriter, end: Position) {
        let receipts = self.receipts.of(name);
        let erased = async {
            if !receipts.is_empty() {
                let bytes = self.compute(|| Ok(seal(receipts.into_iter().map(Record::Receipt))?.bytes)).await?;
                patiently(bytes.len(), log.put_snapshot(SnapshotInfo { position: end, tick: 0, begins: true }, bytes))
                    .await?;
            }
            patiently(0, log.drop_before(end)).await
        };
        if let Err(error) = erased.await {
            tracing::warn!(world = %name, "the deleted world's history stays until the next start: {}", error.cause());
        }
    }

    async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, StoreError> {
        let _turn = self.cores.acquire().await;
        spawn_blocking(work).await?
    }
}
