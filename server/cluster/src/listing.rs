//! The lists that cover the whole cluster: its nodes, and its worlds.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use serde_json::value::{RawValue, to_raw_value};
use spritecast_engine::spec::Name;
use tokio::time::{Instant, timeout};

use super::{
    Cluster,
    forward::Backoff,
    lock,
    nats::Away,
    pipe::{Broken, Pipe},
    reception::Ask,
    roster::{Member, NodeId},
};
use crate::limits::LEASE_RENEWAL;
use spritecast_runtime::{NodeStatus, ServiceError, limits::OWNER_WAIT};

/// Statuses in one message.
const PAGE: usize = 100;

/// The worlds of a node. One without a status does not exist, or cannot be read.
type Statuses = Vec<(Name, Option<Box<RawValue>>)>;

impl Cluster {
    /// In order of name.
    pub(super) fn node_statuses(&self) -> Result<Vec<NodeStatus>, ServiceError> {
        if !self.nats.is_connected() {
            return Err(Away::cut_off().into());
        }
        let roster = self.registry.roster();
        let mut members: Vec<_> = roster.nodes.iter().collect();
        // A node that has just been restarted also stands there as it was before.
        members.sort_by_key(|(_, member)| (&member.card.name, std::cmp::Reverse(member.revision)));
        members.dedup_by_key(|(_, member)| member.card.name.clone());
        let describe = |(node, Member { card, .. }): (&NodeId, &Member)| NodeStatus {
            name: card.name.clone(),
            relay: card.relay,
            worlds: roster.world_count(*node),
            viewers: card.viewers,
            load: (card.load * 1000.0).round() / 1000.0,
        };
        Ok(members.into_iter().map(describe).collect())
    }

    /// Whether another node of this name answers. One that has crashed stays in the roster for some seconds.
    pub(super) async fn has_namesake(&self) -> bool {
        let (nodes, own) = (self.registry.roster().nodes.clone(), self.term().node.process);
        let namesakes = nodes.into_iter().filter(|(node, member)| node.process != own && member.card.name == self.name);
        let answers = namesakes.map(async |(node, _)| {
            let pipe = self.pipes.open(node.process);
            pipe.send(&Ask::Ping, &[]).await.is_ok()
                && matches!(timeout(LEASE_RENEWAL, pipe.receive::<()>()).await, Ok(Ok(_)))
        });
        join_all(answers).await.contains(&true)
    }

    /// The statuses of the `wanted` worlds, in order of name. It refuses rather than leave one out.
    pub(super) async fn world_statuses(
        &self,
        wanted: &(dyn Fn(&Name) -> bool + Sync),
    ) -> Result<Vec<Box<RawValue>>, ServiceError> {
        let (deadline, mut backoff) = (Instant::now() + OWNER_WAIT, Backoff::new());
        while Instant::now() < deadline {
            if !self.nats.is_connected() {
                return Err(Away::cut_off().into());
            }
            // All nodes are asked, since the roster may not know of a world yet whose creation has been answered.
            let nodes = self.registry.roster().nodes.clone();
            let asked = nodes.into_iter().filter(|(_, member)| !member.card.relay);
            let answers = join_all(asked.map(|(node, _)| timeout(OWNER_WAIT, self.ask_statuses(node)))).await;
            let found: BTreeMap<_, _> = answers.into_iter().flatten().flatten().flatten().collect();
            if self.registry.roster().worlds().all(|world| !wanted(world) || found.contains_key(world)) {
                return Ok(found
                    .into_iter()
                    .filter(|(world, _)| wanted(world))
                    .filter_map(|(_, status)| status)
                    .collect());
            }
            backoff.wait().await;
        }
        Err(ServiceError::NoOwner)
    }

    async fn ask_statuses(&self, node: NodeId) -> Result<Statuses, Broken> {
        if node == self.term().node {
            return Ok(self.own_statuses().await);
        }
        let (pipe, mut statuses) = (self.pipes.open(node.process), Statuses::new());
        pipe.send(&Ask::Statuses, &[]).await?;
        while let (Some(page), _) = pipe.receive::<Option<Statuses>>().await? {
            statuses.extend(page);
        }
        Ok(statuses)
    }

    pub(super) async fn send_statuses(&self, pipe: &Pipe) -> Result<(), Broken> {
        for page in self.own_statuses().await.chunks(PAGE) {
            pipe.send(&page, &[]).await?;
        }
        pipe.send(&(), &[]).await
    }

    async fn own_statuses(&self) -> Statuses {
        let mut tenancies: Vec<_> = lock(&self.tenancies).values().cloned().collect();
        let mut are_open = join_all(tenancies.iter().map(|tenancy| tenancy.is_open())).await.into_iter();
        let Ok(statuses) = self.worlds.statuses(&|_| true).await else { return Statuses::new() };
        tenancies.retain(|tenancy| are_open.next() == Some(true) && tenancy.holds());
        let mut own: BTreeMap<_, _> = tenancies.iter().map(|tenancy| (tenancy.world.clone(), None)).collect();
        for mut status in statuses {
            status.node = Some(self.name.clone());
            own.entry(status.name.clone()).and_modify(|known| *known = to_raw_value(&status).ok());
        }
        own.into_iter().collect()
    }
}
