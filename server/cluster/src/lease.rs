//! This node's lease, under which it owns all its worlds.
//!
//! It holds for [`LEASE`] from the moment when a renewal was sent. Others revoke it [`crate::limits::LEASE_EXPIRY`] after they heard of
//! that renewal, which is later, and only if it is still the last.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::{
    sync::watch,
    time::{sleep, sleep_until, timeout},
};

use super::{
    Cluster, lock,
    nats::Away,
    roster::{Card, Key, NodeId},
};
use crate::limits::{LEASE, LEASE_DOUBT, LEASE_RENEWAL};
use spritecast_runtime::{limits::cores, memory::Priority, store::LeaseDeadline};

/// How soon a renewal that failed is tried again.
const RETRY: Duration = Duration::from_millis(200);
/// After this many such tries, the streams are looked for.
const TRIES_BEFORE_REPAIR: u32 = 10;

/// One lease, from its first entry until it is revoked or given up.
pub(super) struct Term {
    pub node: NodeId,
    pub tenure: Arc<LeaseDeadline>,
    over: watch::Sender<bool>,
}

impl Term {
    pub fn new(node: NodeId) -> Arc<Self> {
        Arc::new(Self { node, tenure: Arc::default(), over: watch::Sender::new(false) })
    }

    pub fn holds(&self) -> bool {
        self.tenure.holds_at(Instant::now())
    }

    fn end(&self) {
        self.tenure.end();
        self.over.send_replace(true);
    }

    pub async fn ended(&self) {
        self.over.subscribe().wait_for(|over| *over).await.ok();
    }
}

/// Renews the lease.
pub(super) struct Renewer {
    cluster: Arc<Cluster>,
    /// Of this term's entry, or 0 before the first.
    revision: u64,
    /// The work that the worlds had done at some time.
    measured: (Instant, Duration),
}

impl Renewer {
    pub fn new(cluster: Arc<Cluster>) -> Self {
        Self { cluster, revision: 0, measured: (Instant::now(), Duration::ZERO) }
    }

    /// Never returns.
    pub async fn run(mut self) {
        loop {
            let next = Instant::now() + LEASE_RENEWAL;
            self.insist().await;
            sleep_until(next.into()).await;
        }
    }

    /// Tries until the lease holds.
    pub async fn insist(&mut self) {
        for tries in 1u32.. {
            match timeout(LEASE_DOUBT, self.renew()).await.map_err(Away::because).flatten() {
                Ok(true) => return,
                Ok(false) => continue,
                Err(away) => tracing::debug!("the lease was not renewed: {away}"),
            }
            if tries.is_multiple_of(TRIES_BEFORE_REPAIR) {
                timeout(LEASE_RENEWAL, self.cluster.nats.repair()).await.ok();
            }
            sleep(RETRY).await;
        }
    }

    async fn renew(&mut self) -> Result<bool, Away> {
        let (term, card, sent) = (self.cluster.term(), self.card(), Instant::now());
        let (registry, key) = (&self.cluster.registry, Key::Node(term.node));
        if let Some(revision) = registry.write(&key, self.revision, &card).await? {
            self.revision = revision;
            term.tenure.extend_to(sent + LEASE);
            return Ok(true);
        }
        // Either a renewal arrived whose answer did not, or the lease is revoked.
        let (revision, value) = registry.read(&key).await?;
        self.revision = revision;
        if value.is_empty() {
            tracing::warn!("this node's lease ran out, so others take its worlds; it joins again without them");
            term.end();
            self.revision = 0;
            *lock(&self.cluster.term) = Term::new(NodeId { term: term.node.term + 1, ..term.node });
        }
        Ok(false)
    }

    fn card(&mut self) -> Card {
        let Cluster { name, relay, worlds, storage, .. } = &*self.cluster;
        let (now, work) = (Instant::now(), storage.simulation_time());
        let (then, earlier) = std::mem::replace(&mut self.measured, (now, work));
        let load = (work - earlier).div_duration_f32((now - then).max(LEASE_RENEWAL)) / cores() as f32;
        let (most_worlds, viewers) = (worlds.max_worlds(), worlds.viewer_count());
        let is_short_of_memory = worlds.budget().available(Priority::Essential) < worlds.budget().limit() / 4;
        Card { name: name.clone(), relay: *relay, most_worlds, is_short_of_memory, viewers, load }
    }
}

impl Cluster {
    /// Gives the lease up, once it is no longer renewed.
    pub(super) async fn resign(&self) -> Result<(), Away> {
        let term = self.term();
        term.end();
        let key = Key::Node(term.node);
        loop {
            let (revision, value) = self.registry.read(&key).await?;
            if value.is_empty() || self.registry.delete(&key, revision).await? {
                return Ok(());
            }
        }
    }
}
