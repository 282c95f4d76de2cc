//! The task that stores what one world's journal takes down.
//!
//! While one segment is on its way to the store, the next gathers all that happens meanwhile.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use futures_util::future::BoxFuture;
use spritecast_engine::{World, spec::Name};
use tokio::{sync::mpsc, task::JoinHandle, time::timeout};

use super::{
    Journal, Storage,
    batch::{Batch, Draft, Sequel, with_hash},
    record::{Note, Record, Sealed, seal},
    recorder::Gauges,
};
use crate::limits::{STORE_RATE, STORE_TIMEOUT};
use crate::store::{Position, SnapshotInfo, StoreError, StoreFuture, StoreWriter};

/// A batch up to this weight is encoded sooner than another thread could be asked to.
const LIGHT: usize = 16 * 1024;

/// What a world has to hear from its storage.
pub enum StorageEvent {
    /// It may neither tick nor change, and has to flush its journal.
    Stall(StoreError),
    /// While it is stalled: this takes its place, because changes were lost.
    Restore(Box<World>),
    /// It may go on. Viewers may have come and gone meanwhile.
    Resume,
    /// It is no longer stored here: it was deleted or never created, or else for this reason.
    End(Option<StoreError>),
}

/// Who runs a world.
pub trait StorageListener: Send + Sync {
    /// Answers once the world has acted on the news, with how far it has come. `None` if it has ended.
    fn notify(&self, news: StorageEvent) -> BoxFuture<'_, Option<Note>>;
}

/// The journal has ended, and nothing more will be stored.
pub(super) struct Ended;

/// All of a scribe but its right to write.
pub(super) struct Desk {
    pub storage: Arc<Storage>,
    pub name: Name,
    pub host: Box<dyn StorageListener>,
    pub gauges: Arc<Gauges>,
    pub queue: mpsc::UnboundedReceiver<Batch>,
    /// One that was taken from the queue, and did not fit into the last segment.
    left_over: Option<Batch>,
}

impl Desk {
    /// Starts a task that works at a new desk, and answers the journal that feeds it.
    pub fn open<F: Future<Output = ()> + Send + 'static>(
        storage: &Arc<Storage>,
        name: Name,
        host: Box<dyn StorageListener>,
        work: impl FnOnce(Self) -> F,
    ) -> Journal {
        let ((sender, queue), gauges) = (mpsc::unbounded_channel(), Arc::new(Gauges::default()));
        storage.journals.fetch_add(1, Relaxed);
        let lease_deadline = storage.store.lease_deadline(&name);
        let desk =
            Self { storage: Arc::clone(storage), name, host, gauges: Arc::clone(&gauges), queue, left_over: None };
        Journal::new(storage, lease_deadline, gauges, sender, tokio::spawn(work(desk)))
    }

    async fn next_batch(&mut self) -> Option<Batch> {
        let mut batch = match self.left_over.take() {
            Some(batch) => batch,
            None => self.queue.recv().await?,
        };
        while let Ok(next) = self.queue.try_recv() {
            if !batch.takes(&next) {
                self.left_over = Some(next);
                break;
            }
            batch.absorb(next);
        }
        Some(batch)
    }

    /// Takes out all that waits.
    pub fn clear(&mut self) -> Vec<Batch> {
        let waiting = self.left_over.take().into_iter().chain(std::iter::from_fn(|| self.queue.try_recv().ok()));
        let waiting: Vec<_> = waiting.collect();
        self.gauges.backlog.fetch_sub(waiting.iter().map(|batch| batch.weight).sum(), Relaxed);
        waiting
    }

    /// Ends the world, and refuses what waits.
    pub async fn give_up(&mut self, error: StoreError) -> Ended {
        tracing::warn!(world = %self.name, "the world ends here: {error}");
        self.host.notify(StorageEvent::End(Some(error.clone()))).await;
        self.clear().iter_mut().for_each(|batch| batch.answer(&Err(error.clone())));
        Ended
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        self.storage.journals.fetch_sub(1, Relaxed);
    }
}

pub(super) struct Scribe {
    pub desk: Desk,
    pub log: Arc<dyn StoreWriter>,
    /// Where the next segment goes.
    pub position: Position,
    snapshot: Option<JoinHandle<()>>,
}

impl Scribe {
    pub fn new(desk: Desk, log: Arc<dyn StoreWriter>, position: Position) -> Self {
        Self { desk, log, position, snapshot: None }
    }

    pub async fn run(mut self) {
        while let Some(mut batch) = self.desk.next_batch().await {
            let stored = self.store(&mut batch).await;
            self.desk.gauges.backlog.fetch_sub(batch.weight, Relaxed);
            let going_on = match stored {
                Ok(()) => self.follow_up(batch).await,
                Err(error) => self.ride_out(error, batch).await,
            };
            if going_on.is_err() {
                break;
            }
        }
        self.finish_snapshot().await;
    }

    async fn store(&mut self, batch: &mut Batch) -> Result<(), StoreError> {
        let (only_notes, mut drafts) = (batch.only_notes(), std::mem::take(&mut batch.drafts));
        let mut receipts = Vec::new();
        for pledge in batch.pledges.drain(..) {
            receipts.extend(pledge.wait().await);
        }
        drafts.extend(receipts.iter().map(|receipt| Draft::Ready(Record::Receipt(Arc::clone(receipt)))));
        let (gauges, max_objects) = (Arc::clone(&self.desk.gauges), self.desk.storage.tuning.max_objects);
        let encode =
            move || seal(drafts.into_iter().map(|draft| draft.finish(max_objects, |it| gauges.hash_time.set(it))));
        let light = batch.weight <= LIGHT && batch.begins.is_none();
        let sealed = if light { encode() } else { tokio::task::spawn_blocking(encode).await? }?;
        if only_notes {
            return patiently(0, self.log.put_progress(self.position, sealed.bytes)).await;
        }
        self.append(sealed).await?;
        for receipt in receipts {
            self.desk.storage.receipts.keep(&self.desk.name, receipt);
        }
        Ok(())
    }

    pub async fn append(&mut self, Sealed { bytes, text_length }: Sealed) -> Result<(), StoreError> {
        let (length, start) = (bytes.len(), std::time::Instant::now());
        patiently(length, self.log.append(self.position, bytes)).await?;
        self.desk.storage.metrics.record_commit(length, start.elapsed());
        self.position += 1;
        self.desk.gauges.segments.fetch_add(1, Relaxed);
        self.desk.gauges.journal_bytes.fetch_add(text_length, Relaxed);
        Ok(())
    }

    async fn follow_up(&mut self, mut batch: Batch) -> Result<(), Ended> {
        batch.horizon.inspect(|&horizon| self.desk.gauges.horizon.store(horizon, Relaxed));
        if let Some(tick) = batch.begins {
            // The segment holds the whole world, so this snapshot needs only the receipts.
            self.start_snapshot(
                SnapshotInfo { position: self.position - 1, tick, begins: true },
                |_| Vec::new(),
                false,
            )
            .await;
        }
        if matches!(batch.sequel, Some(Sequel::Removal)) {
            self.remove().await;
            batch.answer(&Ok(()));
            return Err(Ended);
        }
        batch.answer(&Ok(()));
        if let Some(Sequel::Snapshot { note, copy, closed }) = batch.sequel {
            let (tick, max_objects) = (note.tick, self.desk.storage.tuning.max_objects);
            let state = move |gauges: &Gauges| {
                let note = with_hash(note, &copy, |time| gauges.hash_time.set(time));
                vec![Record::Note(note), Draft::State(tick, copy).finish(max_objects, drop)]
            };
            self.start_snapshot(SnapshotInfo { position: self.position, tick, begins: false }, state, closed).await;
        }
        Ok(())
    }

    /// Stores a snapshot while the journal goes on.
    async fn start_snapshot(
        &mut self,
        point: SnapshotInfo,
        state: impl FnOnce(&Gauges) -> Vec<Record> + Send + 'static,
        closed: bool,
    ) {
        self.finish_snapshot().await;
        let Desk { storage, name, gauges, .. } = &self.desk;
        let (storage, name, gauges) = (Arc::clone(storage), name.clone(), Arc::clone(gauges));
        let (log, receipts) = (Arc::clone(&self.log), storage.receipts.of(&name));
        gauges.journal_bytes.store(0, Relaxed);
        gauges.segments.store(0, Relaxed);
        gauges.snapshot_under_way.store(true, Relaxed);
        let timed = Arc::clone(&gauges);
        let encode = move || {
            let start = Instant::now();
            let rest = receipts.into_iter().map(Record::Receipt).chain(closed.then_some(Record::Closed));
            let sealed = seal(state(&timed).into_iter().chain(rest))?;
            timed.snapshot_time.set(start.elapsed());
            timed.snapshot_bytes.store(sealed.bytes.len(), Relaxed);
            Ok(sealed.bytes)
        };
        self.snapshot = Some(tokio::spawn(async move {
            let stored = match storage.compute(encode).await {
                Ok(bytes) => patiently(bytes.len(), log.put_snapshot(point, bytes)).await,
                Err(error) => Err(error),
            };
            if let Err(error) = stored {
                tracing::warn!(world = %name, "a snapshot was not stored, so a restart may take longer: {}", error.cause());
            }
            gauges.snapshot_under_way.store(false, Relaxed);
        }));
    }

    pub async fn finish_snapshot(&mut self) {
        if let Some(task) = self.snapshot.take() {
            task.await.ok();
        }
    }

    /// Frees the room of a deleted world, and only then its name.
    pub async fn remove(&mut self) {
        self.finish_snapshot().await;
        self.desk.storage.erase(&self.desk.name, &*self.log, self.position).await;
        self.desk.host.notify(StorageEvent::End(None)).await;
    }
}

/// A store that hangs counts as one that has failed.
pub(super) async fn patiently<T>(bytes: usize, answer: StoreFuture<'_, T>) -> Result<T, StoreError> {
    let patience = STORE_TIMEOUT + Duration::from_secs((bytes / STORE_RATE) as u64);
    let silent = |_| Err(StoreError::Unavailable(format!("the store gave no answer in {} s", patience.as_secs())));
    timeout(patience, answer).await.unwrap_or_else(silent)
}
