//! Reads and writes the lease bucket in JetStream, and keeps this node's copy of it up to date.
//!
//! The copy may lag, so it only says where to try. Every write is a compare-and-swap on the entry's revision.

use std::{
    convert::Infallible,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use async_nats::jetstream::message::PublishMessage;
use bytes::Bytes;
use futures_util::{StreamExt, future::BoxFuture};
use serde::Serialize;
use spritecast_engine::{FeatureLevel, spec::Name};
use spritecast_runtime::{ServiceError, limits::STORE_RETRY, lock};
use tokio::{
    sync::{Notify, watch},
    time::{sleep, timeout},
};

use crate::{
    connection::{Nats, NatsError, Purpose, WriteError},
    limits::SUSPECT_TIMEOUT,
    random::random_id,
    state::{
        entry::{Assignment, GUARD_VALUE, Key, NodeId},
        membership::{Membership, Placement},
    },
};

/// How long a watch may take to begin.
const WATCH_START_TIMEOUT: Duration = Duration::from_millis(1_500);
/// This node's own renewals pass through its watch, so a watch that is silent for this long is broken.
const WATCH_IDLE_TIMEOUT: Duration = SUSPECT_TIMEOUT;
/// How long the copy may take to catch up with the bucket.
const CATCH_UP_TIMEOUT: Duration = Duration::from_secs(1);

pub struct LeaseBucket {
    nats: Arc<Nats>,
    membership: Mutex<Membership>,
    /// The chosen node of each assignment that is being written.
    pending: Mutex<Vec<NodeId>>,
    changed: Notify,
    loaded: Notify,
    loads: AtomicU64,
    /// The revision up to which the watch has brought the copy, or 0 while there is no watch.
    watched_revision: watch::Sender<u64>,
}

/// An entry as it is in the bucket. The default stands for a key of which the bucket has no record.
#[derive(Default)]
pub struct Entry {
    pub revision: u64,
    value: Bytes,
}

impl Entry {
    pub fn exists(&self) -> bool {
        !self.value.is_empty()
    }

    /// The value of a world's entry.
    pub fn assignment(&self) -> Option<Assignment> {
        Assignment::decode(self.revision, &self.value)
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
            loads: AtomicU64::new(0),
            watched_revision: watch::Sender::new(0),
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

    /// Waits until the copy was reloaded. Only one task may wait.
    pub async fn reloaded(&self) {
        self.loaded.notified().await;
    }

    /// How often the copy has been loaded. Each time it may be that of a new bucket, which lacks the stored worlds.
    pub fn loads(&self) -> u64 {
        self.loads.load(SeqCst)
    }

    /// Waits a short time for the copy to have every change that was made before this call, and says whether it has.
    pub fn catch_up(&self) -> BoxFuture<'_, bool> {
        Box::pin(async move {
            let caught_up = async {
                let newest = self.nats.last_sequence(&self.nats.streams.leases.stream).await.ok()?;
                self.watched_revision.subscribe().wait_for(|&revision| revision >= newest).await.ok().map(drop)
            };
            matches!(timeout(CATCH_UP_TIMEOUT, caught_up).await, Ok(Some(())))
        })
    }

    /// Starts the task that keeps the copy up to date, and waits until the copy is complete.
    pub fn start_watching(self: &Arc<Self>) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            let bucket = Arc::clone(self);
            tokio::spawn(async move {
                loop {
                    let Err(error) = bucket.watch().await;
                    bucket.membership().set_watched(false);
                    bucket.watched_revision.send_replace(0);
                    tracing::debug!("reading the leases again: {error}");
                    sleep(STORE_RETRY).await;
                }
            });
            self.loaded.notified().await;
        })
    }

    /// Loads a new copy, puts it in place of the old one, and applies each later change until the watch breaks.
    async fn watch(&self) -> Result<Infallible, NatsError> {
        let leases = &self.nats.streams.leases;
        let newest = self.nats.last_sequence(&leases.stream).await?;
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
                self.replace_copy(membership);
                self.changed.notify_one();
                self.loaded.notify_one();
            }
            if loading.is_none() {
                self.watched_revision.send_replace(entry.revision);
            }
        }
    }

    fn replace_copy(&self, membership: Membership) {
        let mut copy = self.membership();
        *copy = membership;
        self.loads.fetch_add(1, SeqCst);
    }

    fn apply(&self, key: &Key, revision: u64, value: &[u8]) {
        self.membership().apply(Instant::now(), key, revision, value);
        if value.is_empty() || matches!(key, Key::World(_)) {
            self.changed.notify_one();
        }
    }

    /// Reads an entry from the bucket itself.
    pub fn read<'a>(&'a self, key: &'a Key) -> BoxFuture<'a, Result<Entry, NatsError>> {
        Box::pin(async move {
            let Some(entry) = self.nats.request(self.nats.streams.leases.entry(key.to_string())).await? else {
                return Ok(Entry::default());
            };
            self.apply(key, entry.revision, &entry.value);
            Ok(Entry { revision: entry.revision, value: entry.value })
        })
    }

    /// Reads a world's assignment from the bucket itself.
    pub async fn read_assignment(&self, world: &Name) -> Result<Option<Assignment>, NatsError> {
        Ok(self.read(&Key::World(world.clone())).await?.assignment())
    }

    /// Reads a world's assignment from the bucket itself, if it still has the owner of `known`.
    pub async fn confirm(&self, world: &Name, known: &Assignment) -> Result<Option<Assignment>, NatsError> {
        Ok(self.read_assignment(world).await?.filter(|found| found.has_same_owner(known)))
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
    fn compare_and_swap<'a>(
        &'a self,
        key: &'a Key,
        revision: u64,
        value: Bytes,
    ) -> BoxFuture<'a, Result<Option<u64>, NatsError>> {
        Box::pin(async move {
            let mut message = PublishMessage::build().payload(value.clone()).expected_last_subject_sequence(revision);
            if value.is_empty() {
                message = message.header("KV-Operation", "DEL");
            }
            match self.nats.publish(format!("{}{key}", self.nats.streams.leases.prefix), message).await {
                Ok(new_revision) => {
                    self.apply(key, new_revision, &value);
                    Ok(Some(new_revision))
                }
                Err(WriteError::Conflict) => Ok(None),
                Err(error) => Err(error.into()),
            }
        })
    }

    /// Replaces the revision `assignment.epoch` of a world's entry, as [`Self::write`] does.
    pub fn write_assignment<'a>(
        &'a self,
        world: &'a Name,
        assignment: Assignment,
    ) -> BoxFuture<'a, Result<Option<u64>, NatsError>> {
        Box::pin(async move {
            if let Some(guard) = assignment.guard().map(Key::Node) {
                let mut entry = self.read(&guard).await?;
                while !entry.exists() && self.write(&guard, entry.revision, &GUARD_VALUE).await?.is_none() {
                    entry = self.read(&guard).await?;
                }
            }
            self.write(&Key::World(world.clone()), assignment.epoch, &assignment).await
        })
    }

    /// Gives a world its first assignment. If its entry no longer has this `revision`, another node was quicker, which
    /// is no error.
    pub fn assign_new<'a>(&'a self, world: &'a Name, revision: u64) -> BoxFuture<'a, Result<(), ServiceError>> {
        Box::pin(async move {
            let pending = self.choose_owner(Placement::NEW_WORLD).ok_or(ServiceError::NoNode)?;
            let room = self.nats.check_room(&self.nats.streams.lease_quota, 0, Purpose::Growth).await;
            room.map_err(|error| match error {
                WriteError::Full(_) => ServiceError::Store(error.into()),
                other => NatsError::from(other).into(),
            })?;
            let (incarnation, level) = (random_id(), FeatureLevel::V1);
            self.write_assignment(world, Assignment { node: pending.node, incarnation, level, epoch: revision })
                .await?;
            Ok(())
        })
    }

    /// Takes a world from the owner of `previous`, and assigns it to another node. It is no error if another node was
    /// quicker.
    pub fn reassign<'a>(
        &'a self,
        world: &'a Name,
        previous: &'a Assignment,
    ) -> BoxFuture<'a, Result<(), ServiceError>> {
        Box::pin(async move {
            let Some(current) = self.confirm(world, previous).await? else { return Ok(()) };
            let pending =
                self.choose_owner(Placement::after(&current)).ok_or_else(|| self.why_no_node(current.level))?;
            self.write_assignment(world, Assignment { node: pending.node, ..current }).await?;
            Ok(())
        })
    }

    /// The error for a request whose world has had no owner that answers.
    pub fn why_no_owner(&self, assignment: Option<Assignment>) -> ServiceError {
        match assignment.map(|assignment| self.why_no_node(assignment.level)) {
            Some(error @ ServiceError::NodesTooOld) => error,
            _ => ServiceError::NoOwner,
        }
    }

    fn why_no_node(&self, level: FeatureLevel) -> ServiceError {
        let membership = self.membership();
        let are_too_old = membership.can_place(FeatureLevel::V1) && !membership.can_place(level);
        if are_too_old { ServiceError::NodesTooOld } else { ServiceError::NoNode }
    }

    fn choose_owner(&self, placement: Placement) -> Option<PendingAssignment<'_>> {
        let membership = self.membership();
        let mut pending = lock(&self.pending);
        let node = membership.choose_owner(Instant::now(), placement, &pending)?;
        pending.push(node);
        Some(PendingAssignment { pending: &self.pending, node })
    }

    /// Removes the old records of deletions, and the guards of processes that are gone. What fails is left for the next
    /// call.
    pub fn purge_needless_entries(&self) -> BoxFuture<'_, Result<(), NatsError>> {
        Box::pin(async move {
            let tombstones = self.membership().purgeable_tombstones(Instant::now());
            for (key, revision) in tombstones {
                self.nats.delete_message(&self.nats.streams.leases.stream, revision).await?;
                self.membership().mark_purged(&key, revision);
            }
            let guards = self.membership().needless_guards();
            for (guard, revision) in guards {
                self.delete(&Key::Node(guard), revision).await?;
            }
            Ok(())
        })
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
