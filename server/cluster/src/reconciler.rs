//! The task that acts on changes of the lease bucket.
//!
//! Every node starts the worlds that are assigned to it, and breaks its streams to nodes that have failed. One node
//! also revokes expired leases, and assigns their worlds to other nodes.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream};
use spritecast_engine::spec::Name;
use spritecast_nats::{CurrentTerm, LeaseBucket};
use spritecast_runtime::ServiceError;
use tokio::time::{sleep, timeout};

use crate::{
    limits::CONCURRENT_MOVES,
    ownership::OwnedWorlds,
    rpc::RpcEndpoint,
    state::{
        entry::{Assignment, Key},
        membership::FailureDetector,
    },
};

/// The longest wait for a change. A lease expires without one.
const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// Changes that come faster than this are acted on together.
const DEBOUNCE: Duration = Duration::from_millis(5);

pub(crate) struct Reconciler {
    pub term: CurrentTerm,
    pub bucket: Arc<LeaseBucket>,
    pub endpoint: Arc<RpcEndpoint>,
    pub owned: Arc<OwnedWorlds>,
}

impl Reconciler {
    /// Never returns.
    pub async fn run(self) {
        let mut detector = FailureDetector::default();
        loop {
            timeout(POLL_INTERVAL, self.bucket.changed()).await.ok();
            self.accept_assignments();
            self.disconnect_failed_nodes(&mut detector);
            if self.is_reconciler() {
                self.revoke_expired_leases().await;
                self.reassign_orphans().await;
            }
            sleep(DEBOUNCE).await;
        }
    }

    fn accept_assignments(&self) {
        let assignments = self.bucket.membership().assignments_of(self.term.get().node);
        for (world, assignment) in assignments {
            self.owned.accept(&world, assignment, None);
        }
    }

    fn disconnect_failed_nodes(&self, detector: &mut FailureDetector) {
        let failed = detector.poll(Instant::now(), &self.bucket.membership());
        self.endpoint.set_failed_processes(failed);
    }

    fn is_reconciler(&self) -> bool {
        let term = self.term.get();
        term.is_valid() && self.bucket.membership().is_reconciler(Instant::now(), term.node)
    }

    async fn revoke_expired_leases(&self) {
        let expired = self.bucket.membership().expired(Instant::now());
        for (node, member) in expired {
            if let Ok(true) = self.bucket.delete(&Key::Node(node), member.revision).await {
                tracing::warn!(node = %member.info.name, "a node has let its lease run out, and loses its worlds");
            }
        }
    }

    /// Finds new owners for the worlds of nodes that have no lease.
    async fn reassign_orphans(&self) {
        let departed = self.bucket.membership().departed_owners();
        for node in departed {
            let orphans = self.bucket.membership().orphans_of(Instant::now(), node);
            // A copy that has just been loaded may lack a node that does have a lease.
            if !orphans.is_empty() && self.bucket.read(&Key::Node(node)).await.is_ok_and(|entry| !entry.exists()) {
                let reassign = |(world, assignment)| self.reassign(world, assignment);
                stream::iter(orphans).for_each_concurrent(CONCURRENT_MOVES, reassign).await;
            }
        }
    }

    async fn reassign(&self, world: Name, assignment: Assignment) {
        match self.bucket.reassign(&world, &assignment).await {
            Ok(()) | Err(ServiceError::NoNode) => {}
            Err(error) => tracing::debug!(%world, "the world has no owner yet: {error}"),
        }
    }
}
