//! The bucket of leases, and this node's copy of it.
//!
//! The copy may lag, and only says where to try. Every change names the revision that it replaces.

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use async_nats::jetstream::{context::PublishErrorKind, message::PublishMessage};
use bytes::Bytes;
use futures_util::StreamExt;
use serde::Serialize;
use spritecast_engine::spec::Name;
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

use super::{
    lock,
    nats::{Away, Nats},
    roster::{Deed, Key, Member, NodeId, Roster},
};
use crate::limits::LEASE_DOUBT;
use spritecast_runtime::{ServiceError, limits::STORE_RETRY};

/// How long a deletion stays in the bucket, which is far longer than a copy can lag unnoticed.
const MOURNING: Duration = Duration::from_secs(60);
/// How long a watch may take to begin.
const OPENING: Duration = Duration::from_millis(1_500);

pub(super) struct Registry {
    nats: Arc<Nats>,
    roster: Mutex<Roster>,
    /// A node for each world that is being placed.
    promised: Mutex<Vec<NodeId>>,
    /// Rings when a world has moved or a node has gone.
    pub changed: Notify,
}

impl Registry {
    pub fn new(nats: Arc<Nats>) -> Self {
        Self { nats, roster: Mutex::default(), promised: Mutex::default(), changed: Notify::new() }
    }

    pub fn roster(&self) -> MutexGuard<'_, Roster> {
        lock(&self.roster)
    }

    fn learn(&self, key: &Key, revision: u64, value: &[u8]) {
        self.roster().learn(key, revision, value);
        if value.is_empty() || matches!(key, Key::World(_)) {
            self.changed.notify_one();
        }
    }

    /// Keeps the copy up to date, and calls `loaded` whenever it is whole. It never returns.
    pub async fn follow(&self, loaded: impl Fn()) {
        loop {
            let Err(away) = self.watch(&loaded).await;
            self.roster().is_watched = false;
            tracing::debug!("reading the leases again: {away}");
            sleep(STORE_RETRY).await;
        }
    }

    /// This node's own renewals pass by here, so a silence means that the watch is broken.
    async fn watch(&self, loaded: impl Fn()) -> Result<std::convert::Infallible, Away> {
        let newest = self.nats.ask(self.nats.leases.stream.get_info()).await?.state.last_sequence;
        // It may be placed on a NATS server that is lost, and then only another try helps.
        let opened = self.nats.ask(timeout(OPENING, self.nats.leases.watch_all_from_revision(1))).await?;
        let mut entries = opened.map_err(Away::because)?;
        let mut loading = Some(Roster::default());
        loop {
            let entry = self.nats.ask(timeout(LEASE_DOUBT, entries.next())).await?;
            let entry = entry.ok_or_else(Away::cut_off)?.map_err(Away::because)?;
            match (Key::parse(&entry.key), &mut loading) {
                (Some(key), Some(roster)) => roster.learn(&key, entry.revision, &entry.value),
                (Some(key), None) => self.learn(&key, entry.revision, &entry.value),
                (None, _) => {}
            }
            if let Some(mut roster) = loading.take_if(|_| entry.seen_current || entry.revision >= newest) {
                roster.is_watched = true;
                *self.roster() = roster;
                self.changed.notify_one();
                loaded();
            }
        }
    }

    /// The revision and the value of an entry as they are now. The value is empty if there is none.
    pub async fn read(&self, key: &Key) -> Result<(u64, Bytes), Away> {
        let Some(entry) = self.nats.ask(self.nats.leases.entry(key.to_string())).await? else {
            return Ok(Default::default());
        };
        self.learn(key, entry.revision, &entry.value);
        Ok((entry.revision, entry.value))
    }

    /// A world's deed as it is now.
    pub async fn read_deed(&self, world: &Name) -> Result<Option<Deed>, Away> {
        let (epoch, value) = self.read(&Key::World(world.clone())).await?;
        Ok(serde_json::from_slice(&value).ok().map(|deed| Deed { epoch, ..deed }))
    }

    /// A world's deed from the copy. That there is none is never taken from the copy.
    pub async fn deed(&self, world: &Name) -> Result<Option<Deed>, Away> {
        let known = self.roster().deed(world);
        if known.is_some() { Ok(known) } else { self.read_deed(world).await }
    }

    /// Answers the new revision, or none if `revision` is no longer the entry's.
    pub async fn write(&self, key: &Key, revision: u64, value: &impl Serialize) -> Result<Option<u64>, Away> {
        self.swap(key, revision, serde_json::to_vec(value).expect("an entry is plain JSON").into()).await
    }

    /// Says whether `revision` was still the entry's.
    pub async fn delete(&self, key: &Key, revision: u64) -> Result<bool, Away> {
        Ok(self.swap(key, revision, Bytes::new()).await?.is_some())
    }

    /// The client's own calls do not tell the revision of a deletion.
    async fn swap(&self, key: &Key, revision: u64, value: Bytes) -> Result<Option<u64>, Away> {
        let mut message = PublishMessage::build().payload(value.clone()).expected_last_subject_sequence(revision);
        if value.is_empty() {
            message = message.header("KV-Operation", "DEL");
        }
        let subject = format!("{}{key}", self.nats.leases.prefix);
        match self.nats.attempt(async { self.nats.jetstream.send_publish(subject, message).await?.await }).await? {
            Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(None),
            Err(error) => Err(Away::because(error)),
            Ok(stored) => {
                self.learn(key, stored.sequence, &value);
                Ok(Some(stored.sequence))
            }
        }
    }

    /// Gives a world to the least loaded node that is `fit`, unless the entry's revision is no longer `revision`.
    pub async fn place(
        &self,
        world: &Name,
        revision: u64,
        birth: u64,
        fit: impl Fn(NodeId) -> bool,
    ) -> Result<(), ServiceError> {
        let promise = {
            let (roster, mut promised) = (self.roster(), lock(&self.promised));
            let lively =
                |node, member: &Member| fit(node) && (!roster.is_watched || member.heard.elapsed() < LEASE_DOUBT);
            let node = roster.least_loaded(lively, &promised).ok_or(ServiceError::NoNode)?;
            promised.push(node);
            Promise(self, node)
        };
        self.write(&Key::World(world.clone()), revision, &Deed { node: promise.1, birth, epoch: 0 }).await?;
        Ok(())
    }

    /// Forgets old deletions, and if `for_all` removes them from the bucket.
    pub async fn clear_graves(&self, for_all: bool) {
        let revisions = self.roster().clear_graves(MOURNING);
        for revision in revisions.into_iter().filter(|_| for_all) {
            self.nats.ask(self.nats.leases.stream.delete_message(revision)).await.ok();
        }
    }
}

/// Counts a world towards a node's load while its deed is being written.
struct Promise<'a>(&'a Registry, NodeId);

impl Drop for Promise<'_> {
    fn drop(&mut self) {
        let mut promised = lock(&self.0.promised);
        if let Some(index) = promised.iter().position(|node| *node == self.1) {
            promised.swap_remove(index);
        }
    }
}
