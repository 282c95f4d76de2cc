//! The lists that cover the whole cluster: its nodes, and the statuses of its worlds.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use futures_util::future::join_all;
use serde_json::value::{RawValue, to_raw_value};
use spritecast_engine::spec::Name;
use spritecast_runtime::{NodeStatus, ServiceError, WorldRegistry, limits::OWNER_WAIT};
use tokio::time::{Instant, timeout};

use crate::{
    backoff::Backoff,
    bucket::LeaseBucket,
    lease::CurrentTerm,
    messages::{RpcCall, WorldStatuses},
    nats::Nats,
    ownership::OwnedWorlds,
    rpc::{RpcEndpoint, RpcError, RpcStream},
    state::{entry::NodeId, membership::Member},
};

/// The most statuses in one message.
const PAGE_SIZE: usize = 100;

/// Gathers the lists from all nodes.
pub(crate) struct Listing {
    pub nats: Arc<Nats>,
    pub term: CurrentTerm,
    pub bucket: Arc<LeaseBucket>,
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
        let deadline = Instant::now() + OWNER_WAIT;
        let mut backoff = Backoff::new();
        while Instant::now() < deadline {
            self.nats.check_connected()?;
            let mut found = self.fetch_from_all_nodes().await;
            if self.bucket.membership().worlds().all(|world| !wanted(world) || found.contains_key(world)) {
                found.retain(|world, _| wanted(world));
                return Ok(found.into_values().flatten().collect());
            }
            backoff.wait().await;
        }
        Err(ServiceError::NoOwner)
    }

    /// Asks every node that can own a world, since this node may not yet know of a world whose creation has been
    /// answered. A node that does not answer in time is left out.
    async fn fetch_from_all_nodes(&self) -> BTreeMap<Name, Option<Box<RawValue>>> {
        let nodes: Vec<_> =
            self.bucket.membership().members().filter(|(_, member)| !member.info.relay).map(|(node, _)| node).collect();
        let mut found = BTreeMap::new();
        for answer in join_all(nodes.into_iter().map(|node| timeout(OWNER_WAIT, self.fetch_from(node)))).await {
            if let Ok(Ok(statuses)) = answer {
                found.extend(statuses);
            }
        }
        found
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
