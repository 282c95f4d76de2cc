//! Reads and writes the lease bucket in JetStream, and keeps this node's copy of it up to date.
//!
//! The copy may lag, so it only says where to try. Every write is a compare-and-swap on the entry's revision.

use std::{
    convert::Infallible,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use async_nats::jetstream::{context::PublishErrorKind, message::PublishMessage};
use bytes::Bytes;
use futures_util::StreamExt;
use serde::Serialize;
use spritecast_engine::spec::Name;
use spritecast_runtime::{ServiceError, limits::STORE_RETRY, lock};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

use crate::{
    limits::SUSPECT_TIMEOUT,
    nats::{Nats, NatsError},
    state::{
        entry::{Assignment, Key, NodeId},
        membership::Membership,
    },
};

/// How long a watch may take to begin.
const WATCH_START_TIMEOUT: Duration = Duration::from_millis(1_500);
/// This node's own renewals pass through its watch, so a watch that is silent for this long is broken.
const WATCH_IDLE_TIMEOUT: Duration = SUSPECT_TIMEOUT;

pub(crate) struct LeaseBucket {
    nats: Arc<Nats>,
    membership: Mutex<Membership>,
    /// The chosen node of each assignment that is being written.
    pending: Mutex<Vec<NodeId>>,
    changed: Notify,
    loaded: Notify,
}

/// An entry as it is in the bucket. The default stands for a key of which the bucket has no record.
#[derive(Default)]
pub(crate) struct Entry {
    pub revision: u64,
    value: Bytes,
}

impl Entry {
    pub fn exists(&self) -> bool {
        !self.value.is_empty()
    }
}

impl LeaseBucket {
    pub fn new(nats: Arc<Nats>) -> Self {
        Self {
            nats,
            membership: Mutex::default(),
            pending: Mutex::default(),
            changed: Notify::new(),
            loaded: Notify::new(),
        }
    }

    /// Locks this node's copy of the bucket.
    pub fn membership(&self) -> MutexGuard<'_, Membership> {
        lock(&self.membership)
    }

    /// Waits until a world's entry has changed, a node has gone, or the copy was reloaded. Only one task may wait.
    pub async fn changed(&self) {
        self.changed.notified().await;
    }

    /// Starts the task that keeps the copy up to date, and waits until the copy is complete.
    pub async fn start_watching(self: &Arc<Self>) {
        let bucket = Arc::clone(self);
        tokio::spawn(async move {
            loop {
                let Err(error) = bucket.watch().await;
                bucket.membership().set_watched(false);
                tracing::debug!("reading the leases again: {error}");
                sleep(STORE_RETRY).await;
            }
        });
        self.loaded.notified().await;
    }

    /// Loads a new copy, puts it in place of the old one, and applies each later change until the watch breaks.
    async fn watch(&self) -> Result<Infallible, NatsError> {
        let leases = &self.nats.streams.leases;
        let newest = self.nats.request(leases.stream.get_info()).await?.state.last_sequence;
        // JetStream may place the watch on a server that is lost, and then only another attempt helps.
        let started = self.nats.request(timeout(WATCH_START_TIMEOUT, leases.watch_all_from_revision(1))).await?;
        let mut entries = started.map_err(NatsError::new)?;
        let mut loading = Some(Membership::default());
        loop {
            let entry = self.nats.request(timeout(WATCH_IDLE_TIMEOUT, entries.next())).await?;
            let entry = entry.ok_or_else(NatsError::disconnected)?.map_err(NatsError::new)?;
            match (Key::parse(&entry.key), &mut loading) {
                (Some(key), Some(membership)) => membership.apply(Instant::now(), &key, entry.revision, &entry.value),
                (Some(key), None) => self.apply(&key, entry.revision, &entry.value),
                (None, _) => {}
            }
            if let Some(mut membership) = loading.take_if(|_| entry.seen_current || entry.revision >= newest) {
                membership.set_watched(true);
                *self.membership() = membership;
                self.changed.notify_one();
                self.loaded.notify_one();
            }
        }
    }

    fn apply(&self, key: &Key, revision: u64, value: &[u8]) {
        self.membership().apply(Instant::now(), key, revision, value);
        if value.is_empty() || matches!(key, Key::World(_)) {
            self.changed.notify_one();
        }
    }

    /// Reads an entry from the bucket itself.
    pub async fn read(&self, key: &Key) -> Result<Entry, NatsError> {
        let Some(entry) = self.nats.request(self.nats.streams.leases.entry(key.to_string())).await? else {
            return Ok(Entry::default());
        };
        self.apply(key, entry.revision, &entry.value);
        Ok(Entry { revision: entry.revision, value: entry.value })
    }

    /// Reads a world's assignment from the bucket itself.
    pub async fn read_assignment(&self, world: &Name) -> Result<Option<Assignment>, NatsError> {
        let entry = self.read(&Key::World(world.clone())).await?;
        Ok(Assignment::decode(entry.revision, &entry.value))
    }

    /// A world's assignment from the copy. If the copy has none, the bucket is asked.
    pub async fn cached_assignment(&self, world: &Name) -> Result<Option<Assignment>, NatsError> {
        let cached = self.membership().assignment(world);
        if cached.is_some() { Ok(cached) } else { self.read_assignment(world).await }
    }

    /// Replaces the entry's `revision`, and returns the new one. `None` if the entry has another revision.
    pub async fn write(&self, key: &Key, revision: u64, value: &impl Serialize) -> Result<Option<u64>, NatsError> {
        self.compare_and_swap(key, revision, serde_json::to_vec(value).expect("an entry is plain JSON").into()).await
    }

    /// Deletes the entry if it has this revision, and says whether it had.
    pub async fn delete(&self, key: &Key, revision: u64) -> Result<bool, NatsError> {
        Ok(self.compare_and_swap(key, revision, Bytes::new()).await?.is_some())
    }

    /// This publishes to the bucket's stream, because the client's own calls do not return the revision of a deletion.
    async fn compare_and_swap(&self, key: &Key, revision: u64, value: Bytes) -> Result<Option<u64>, NatsError> {
        let mut message = PublishMessage::build().payload(value.clone()).expected_last_subject_sequence(revision);
        if value.is_empty() {
            message = message.header("KV-Operation", "DEL");
        }
        match self.nats.publish(format!("{}{key}", self.nats.streams.leases.prefix), message).await? {
            Ok(new_revision) => {
                self.apply(key, new_revision, &value);
                Ok(Some(new_revision))
            }
            Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(None),
            Err(error) => Err(NatsError::new(error)),
        }
    }

    /// Assigns a world to the least loaded node other than `excluded`. If the world's entry no longer has this
    /// `revision`, another node was quicker, which is no error.
    pub async fn assign(
        &self,
        world: &Name,
        revision: u64,
        incarnation: u64,
        excluded: Option<NodeId>,
    ) -> Result<(), ServiceError> {
        let pending = self.choose_owner(excluded).ok_or(ServiceError::NoNode)?;
        let assignment = Assignment { node: pending.node, incarnation, epoch: 0 };
        self.write(&Key::World(world.clone()), revision, &assignment).await?;
        Ok(())
    }

    fn choose_owner(&self, excluded: Option<NodeId>) -> Option<PendingAssignment<'_>> {
        let membership = self.membership();
        let mut pending = lock(&self.pending);
        let node = membership.choose_owner(Instant::now(), excluded, &pending)?;
        pending.push(node);
        Some(PendingAssignment { pending: &self.pending, node })
    }

    /// Removes the record of a deletion from the bucket. After a failure the record stays, which costs only its space.
    pub async fn purge_tombstone(&self, revision: u64) {
        self.nats.delete_message(&self.nats.streams.leases.stream, revision).await.ok();
    }
}

/// Counts a world towards a node's load while its assignment is being written.
struct PendingAssignment<'a> {
    pending: &'a Mutex<Vec<NodeId>>,
    node: NodeId,
}

impl Drop for PendingAssignment<'_> {
    fn drop(&mut self) {
        let mut pending = lock(self.pending);
        if let Some(index) = pending.iter().position(|node| *node == self.node) {
            pending.swap_remove(index);
        }
    }
}
