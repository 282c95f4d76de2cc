//! Acting on the roster. Each node takes up what it was given, and one of them looks after what others have left.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use futures_util::{StreamExt, stream};
use tokio::time::{sleep, timeout};

use super::{
    Cluster,
    roster::{Deed, Key, NodeId},
};
use crate::limits::{LEASE_DOUBT, LEASE_EXPIRY, MOVES_AT_ONCE};
use spritecast_runtime::ServiceError;

const ROUND: Duration = Duration::from_millis(200);
/// Changes that come faster than this are acted on together.
const BREATH: Duration = Duration::from_millis(5);

impl Cluster {
    /// Never returns.
    pub(super) async fn steward(self: Arc<Self>) {
        let mut silent = BTreeSet::new();
        loop {
            timeout(ROUND, self.registry.changed.notified()).await.ok();
            let own: Vec<_> = self.registry.roster().estate(self.term().node).collect();
            own.into_iter().for_each(|(world, deed)| drop(self.take_up(&world, deed, None)));
            self.hang_up_on_the_gone(&mut silent);
            let is_steward = self.is_steward();
            if is_steward {
                self.revoke_expired().await;
                self.place_orphans().await;
            }
            self.registry.clear_graves(is_steward).await;
            sleep(BREATH).await;
        }
    }

    /// It falls to the first of the nodes that are heard. Two at once would only waste requests.
    fn is_steward(&self) -> bool {
        let (roster, term) = (self.registry.roster(), self.term());
        let first = roster.nodes.iter().find(|(_, member)| member.heard.elapsed() < LEASE_DOUBT);
        term.holds() && roster.is_watched && first.is_some_and(|(node, _)| *node == term.node)
    }

    /// A node that has resigned may still be answering, so only one whose lease ran out is hung up on.
    fn hang_up_on_the_gone(&self, silent: &mut BTreeSet<NodeId>) {
        let roster = self.registry.roster();
        silent.iter().filter(|node| !roster.nodes.contains_key(node)).for_each(|node| self.pipes.cut(node.process));
        let doubtful = roster.nodes.iter().filter(|(_, member)| member.heard.elapsed() > LEASE_DOUBT);
        *silent = doubtful.map(|(node, _)| *node).collect();
    }

    async fn revoke_expired(&self) {
        let nodes = self.registry.roster().nodes.clone();
        for (node, member) in nodes.into_iter().filter(|(_, member)| member.heard.elapsed() > LEASE_EXPIRY) {
            if let Ok(true) = self.registry.delete(&Key::Node(node), member.revision).await {
                tracing::warn!(node = %member.card.name, "a node has let its lease run out, and loses its worlds");
            }
        }
    }

    async fn place_orphans(&self) {
        let gone: Vec<_> = {
            let roster = self.registry.roster();
            let can_place = roster.least_loaded(|_, _| true, &[]).is_some();
            roster.owners().filter(|node| can_place && !roster.nodes.contains_key(node)).collect()
        };
        for node in gone {
            // A copy that has just been loaded may lack a node that is there.
            if !self.registry.read(&Key::Node(node)).await.is_ok_and(|(_, card)| card.is_empty()) {
                continue;
            }
            let orphans: Vec<_> = self.registry.roster().estate(node).collect();
            let place = |(world, deed): (_, Deed)| async move {
                match self.registry.place(&world, deed.epoch, deed.birth, |_| true).await {
                    Ok(()) | Err(ServiceError::NoNode) => {}
                    Err(refusal) => tracing::debug!(%world, "the world has no owner yet: {refusal}"),
                }
            };
            stream::iter(orphans).for_each_concurrent(MOVES_AT_ONCE, place).await;
        }
    }
}
