//! The task that encodes one world's batches as segments, stores them, and lets the waiting writes be answered.
//!
//! While one segment is being stored, the batches that arrive meanwhile are gathered for the next.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Instant,
};

use spritecast_engine::spec::Name;
use tokio::task::JoinHandle;

use super::{
    batch::{Batch, FollowUp, PendingRecord, PendingSnapshot},
    encoding::{Encoded, encode},
    listener::{StorageEvent, StorageListener},
    queue::BatchQueue,
    record::Record,
    recorder::JournalRecorder,
    shared::SharedState,
    snapshot::spawn_snapshot,
    storage::Storage,
    timeout::with_timeout,
};
use crate::{
    limits::LARGE_WRITE,
    store::{Position, SnapshotInfo, StoreError, StoreWriter},
};

/// A batch of up to this many bytes is encoded in place, which is quicker than handing it to another thread.
const SMALL_BATCH_BYTES: usize = 16 * 1024;

/// The journal has ended, and nothing more will be stored.
pub(super) struct Ended;

/// The part of a journal writer that exists before the world is claimed in the store.
pub(super) struct WriterContext {
    pub storage: Arc<Storage>,
    pub name: Name,
    pub listener: Box<dyn StorageListener>,
    pub shared: Arc<SharedState>,
    pub queue: BatchQueue,
}

pub(super) struct JournalWriter {
    pub context: WriterContext,
    pub store: Arc<dyn StoreWriter>,
    /// The position of the next segment.
    pub position: Position,
    snapshot_task: Option<JoinHandle<()>>,
}

impl Storage {
    /// Opens the journal of a new world, which replaces whatever is stored under its name. The first record has to come
    /// from [`JournalRecorder::record_state`].
    pub(crate) fn create(self: &Arc<Self>, name: Name, listener: Box<dyn StorageListener>) -> JournalRecorder {
        self.open_journal(name, listener, async |mut context| {
            match with_timeout(0, context.storage.store.claim(&context.name)).await {
                Ok((store, end)) => JournalWriter::new(context, store, end).run().await,
                Err(error) => {
                    context.abort(error).await;
                }
            }
        })
    }

    /// Spawns `writer_task`, and returns the recorder that feeds it.
    pub(super) fn open_journal<F: Future<Output = ()> + Send + 'static>(
        self: &Arc<Self>,
        name: Name,
        listener: Box<dyn StorageListener>,
        writer_task: impl FnOnce(WriterContext) -> F,
    ) -> JournalRecorder {
        let (sender, queue) = BatchQueue::channel();
        let shared = Arc::new(SharedState::new(&self.budget));
        self.open_journals.fetch_add(1, Relaxed);
        let lease_deadline = self.store.lease_deadline(&name);
        let context = WriterContext { storage: Arc::clone(self), name, listener, shared: Arc::clone(&shared), queue };
        JournalRecorder::new(self, lease_deadline, shared, sender, tokio::spawn(writer_task(context)))
    }
}

impl WriterContext {
    /// Removes all waiting batches from the queue and from the backlog.
    pub fn drain_queue(&mut self) -> Vec<Batch> {
        let batches = self.queue.drain();
        self.shared.backlog.release(batches.iter().map(|batch| batch.memory).sum());
        batches
    }

    /// Ends the world because it cannot be stored any more, and fails the writes that wait.
    pub async fn abort(&mut self, error: StoreError) -> Ended {
        tracing::warn!(world = %self.name, "the world ends here: {error}");
        self.listener.notify(StorageEvent::End(Some(error.clone()))).await;
        let failure = Err(error);
        for batch in &mut self.drain_queue() {
            batch.notify_waiters(&failure);
        }
        Ended
    }
}

impl Drop for WriterContext {
    fn drop(&mut self) {
        self.storage.open_journals.fetch_sub(1, Relaxed);
    }
}

impl JournalWriter {
    pub fn new(context: WriterContext, store: Arc<dyn StoreWriter>, position: Position) -> Self {
        Self { context, store, position, snapshot_task: None }
    }

    /// Stores batches until the journal ends.
    pub async fn run(mut self) {
        while let Some(mut batch) = self.context.queue.next().await {
            let stored = self.store_batch(&mut batch).await;
            self.context.shared.backlog.release(batch.memory);
            let outcome = match stored {
                Ok(()) => self.finish_batch(batch).await,
                Err(error) => self.handle_outage(error, batch).await,
            };
            if outcome.is_err() {
                break;
            }
        }
        self.wait_for_snapshot().await;
    }

    async fn store_batch(&mut self, batch: &mut Batch) -> Result<(), StoreError> {
        let mut records = std::mem::take(&mut batch.records);
        let mut receipts = Vec::new();
        for pending in batch.receipts.drain(..) {
            receipts.extend(pending.wait().await);
        }
        records.extend(receipts.iter().map(|receipt| PendingRecord::Ready(Record::Receipt(Arc::clone(receipt)))));
        let (shared, max_objects) = (Arc::clone(&self.context.shared), self.context.storage.tuning.max_objects);
        let level = batch.feature_level;
        let encode_all =
            move || encode(level, records.into_iter().map(|record| record.into_record(max_objects, &shared)));
        let encode_all = self.context.storage.budget.observed(encode_all);
        let is_small = batch.memory <= SMALL_BATCH_BYTES && batch.begins_at.is_none();
        let encoded = match batch.memory {
            _ if is_small => encode_all(),
            ..=LARGE_WRITE => tokio::task::spawn_blocking(encode_all).await?,
            _ => self.context.storage.background.runtime().spawn_blocking(encode_all).await?,
        }?;
        if batch.is_only_progress() {
            return with_timeout(0, self.store.put_progress(self.position, encoded.bytes)).await;
        }
        self.append(encoded, batch.is_deletion() || batch.waiters.is_empty()).await?;
        for receipt in receipts {
            self.context.storage.receipts.insert(&self.context.name, receipt);
        }
        Ok(())
    }

    /// A segment `is_essential` if it deletes the world, or if there is no request that could be refused in its place.
    pub async fn append(
        &mut self,
        Encoded { bytes, text_length }: Encoded,
        is_essential: bool,
    ) -> Result<(), StoreError> {
        let (length, start) = (bytes.len(), Instant::now());
        let append = if is_essential { StoreWriter::append_essential } else { StoreWriter::append };
        with_timeout(length, append(&*self.store, self.position, bytes)).await?;
        self.context.storage.metrics.record_commit(length, start.elapsed());
        self.position += 1;
        self.context.shared.segments_since_snapshot.fetch_add(1, Relaxed);
        self.context.shared.bytes_since_snapshot.fetch_add(text_length, Relaxed);
        Ok(())
    }

    /// Completes a batch that has been stored: raises the tick limit, notifies the waiters, and runs the follow-up.
    async fn finish_batch(&mut self, mut batch: Batch) -> Result<(), Ended> {
        if let Some(tick_limit) = batch.tick_limit {
            self.context.shared.tick_limit.store(tick_limit, Relaxed);
        }
        if let Some(tick) = batch.begins_at {
            // The segment holds the whole world, so this snapshot needs only the receipts.
            self.start_snapshot(SnapshotInfo { position: self.position - 1, tick, starts_generation: true }, None)
                .await;
        }
        if batch.is_deletion() {
            self.erase_world().await;
            batch.notify_waiters(&Ok(()));
            return Err(Ended);
        }
        batch.notify_waiters(&Ok(()));
        if let Some(FollowUp::Snapshot(snapshot)) = batch.follow_up {
            let info = SnapshotInfo { position: self.position, tick: snapshot.progress.tick, starts_generation: false };
            self.start_snapshot(info, Some(snapshot)).await;
        }
        Ok(())
    }

    /// Starts to store a snapshot in the background, once the previous one is done.
    async fn start_snapshot(&mut self, info: SnapshotInfo, state: Option<PendingSnapshot>) {
        self.wait_for_snapshot().await;
        let WriterContext { storage, name, shared, .. } = &self.context;
        self.snapshot_task = Some(spawn_snapshot(storage, name, shared, &self.store, info, state));
    }

    pub async fn wait_for_snapshot(&mut self) {
        if let Some(task) = self.snapshot_task.take() {
            task.await.ok();
        }
    }

    /// Drops the history of a deleted world, and only then ends the world, which frees its name for a new one.
    pub async fn erase_world(&mut self) {
        self.wait_for_snapshot().await;
        self.context.storage.erase(&self.context.name, &*self.store, self.position).await;
        self.context.listener.notify(StorageEvent::End(None)).await;
    }
}
