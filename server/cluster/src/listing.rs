//! The lists that cover the whole cluster: its nodes, and the statuses of its worlds.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use futures_util::future::join_all;
use serde_json::value::{RawValue, to_raw_value};
use spritecast_engine::spec::Name;
use spritecast_nats::{Backoff, CurrentTerm, LeaseBucket, Nats};
use spritecast_runtime::{NodeStatus, ServiceError, WorldRegistry, limits::OWNER_WAIT};
use tokio::time::timeout;

use crate::{
    messages::{RpcCall, WorldStatuses},
    ownership::OwnedWorlds,
    rpc::{RpcEndpoint, RpcError, RpcStream},
    state::{entry::NodeId, membership::Member},
    store::Catalog,
};

/// The most statuses in one message.
const PAGE_SIZE: usize = 100;

/// Gathers the lists from all nodes.
pub(crate) struct Listing {
    pub nats: Arc<Nats>,
    pub term: CurrentTerm,
    pub bucket: Arc<LeaseBucket>,
    pub catalog: Catalog,
    pub endpoint: Arc<RpcEndpoint>,
    pub local: Arc<LocalStatuses>,
}

impl Listing {
    /// In order of name.
    pub fn nodes(&self) -> Result<Vec<NodeStatus>, ServiceError> {
        self.nats.check_connected()?;
        let membership = self.bucket.membership();
        let mut members: Vec<_> = membership.members().collect();
        // A node that has just been restarted also has its earlier entry, until that lease expires.
        members.sort_by_key(|(_, member)| (&member.info.name, Reverse(member.revision)));
        members.dedup_by_key(|(_, member)| member.info.name.clone());
        let describe = |(node, Member { info, .. }): (NodeId, &Member)| NodeStatus {
            name: info.name.clone(),
            relay: info.relay,
            worlds: membership.world_count(node),
            viewers: info.viewers,
            load: (info.load * 1000.0).round() / 1000.0,
        };
        Ok(members.into_iter().map(describe).collect())
    }

    /// The statuses of the `wanted` worlds, in order of name. The call fails rather than leave a world out.
    pub async fn worlds(&self, wanted: &(dyn Fn(&Name) -> bool + Sync)) -> Result<Vec<Box<RawValue>>, ServiceError> {
        self.nats.check_connected()?;
        let mut missing = Vec::new();
        let gathered = timeout(OWNER_WAIT, self.gather(wanted, &mut missing)).await;
        gathered.unwrap_or_else(|_| {
            let newest = {
                let membership = self.bucket.membership();
                missing
                    .iter()
                    .filter_map(|world| membership.assignment(world))
                    .max_by_key(|assignment| assignment.level)
            };
            Err(self.bucket.why_no_owner(newest))
        })
    }

    /// Asks the owners of the `wanted` worlds, until none is `missing`. No other node can delay the list.
    async fn gather(
        &self,
        wanted: &(dyn Fn(&Name) -> bool + Sync),
        missing: &mut Vec<Name>,
    ) -> Result<Vec<Box<RawValue>>, ServiceError> {
        let load = self.catalog.complete_copy().await?;
        // A copy of the bucket that lags may lack a world whose creation has been answered, and any node may own that.
        let mut nodes = if self.bucket.catch_up().await { BTreeSet::new() } else { self.possible_owners() };
        missing.extend(self.bucket.membership().worlds().filter(|world| wanted(world)).cloned());
        let (mut found, mut backoff) = (BTreeMap::new(), Backoff::default());
        nodes.extend(self.owners_of(missing));
        loop {
            let answers = join_all(nodes.into_iter().map(|node| self.fetch_from(node))).await;
            found.extend(answers.into_iter().flatten().flatten().filter(|(world, _)| wanted(world)));
            missing.retain(|world| !found.contains_key(world) && self.bucket.membership().assignment(world).is_some());
            if self.bucket.loads() != load {
                return Err(ServiceError::NoOwner);
            } else if missing.is_empty() {
                return Ok(found.into_values().flatten().collect());
            }
            backoff.wait().await;
            self.nats.check_connected()?;
            nodes = self.owners_of(missing);
        }
    }

    fn possible_owners(&self) -> BTreeSet<NodeId> {
        self.bucket.membership().members().filter(|(_, member)| !member.info.relay).map(|(node, _)| node).collect()
    }

    /// The owners of these worlds that are still members.
    fn owners_of(&self, worlds: &[Name]) -> BTreeSet<NodeId> {
        let (possible, membership) = (self.possible_owners(), self.bucket.membership());
        let owners = worlds.iter().filter_map(|world| Some(membership.assignment(world)?.node));
        owners.filter(|node| possible.contains(node)).collect()
    }

    async fn fetch_from(&self, node: NodeId) -> Result<WorldStatuses, RpcError> {
        if node == self.term.get().node {
            return Ok(self.local.collect().await);
        }
        let stream = self.endpoint.open(node.process);
        stream.send(&RpcCall::Statuses, &[]).await?;
        let mut statuses = WorldStatuses::new();
        while let (Some(page), _) = stream.receive::<Option<WorldStatuses>>().await? {
            statuses.extend(page);
        }
        Ok(statuses)
    }
}

/// This node's part of the list of worlds.
pub(crate) struct LocalStatuses {
    pub node_name: Name,
    pub owned: Arc<OwnedWorlds>,
    pub registry: Arc<WorldRegistry>,
}

impl LocalStatuses {
    /// Answers another node's [`RpcCall::Statuses`].
    pub async fn serve(&self, stream: RpcStream) -> Result<(), RpcError> {
        for page in self.collect().await.chunks(PAGE_SIZE) {
            stream.send(&Some(page), &[]).await?;
        }
        stream.send(&(), &[]).await
    }

    /// The worlds that this node may answer for, both before and after their statuses are read.
    async fn collect(&self) -> WorldStatuses {
        let worlds = self.owned.all();
        let were_open = join_all(worlds.iter().map(|owned| owned.wait_until_open())).await;
        let Ok(statuses) = self.registry.statuses(&|_| true).await else { return WorldStatuses::new() };
        let mut by_name = BTreeMap::new();
        for (owned, was_open) in worlds.iter().zip(were_open) {
            if was_open && owned.is_authoritative() {
                by_name.insert(owned.name.clone(), None);
            }
        }
        for mut status in statuses {
            if let Some(serialised) = by_name.get_mut(&status.name) {
                status.node = Some(self.node_name.clone());
                *serialised = to_raw_value(&status).ok();
            }
        }
        by_name.into_iter().collect()
    }
}
