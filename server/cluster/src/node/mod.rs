//! One node of a cluster: joins it, wires the components together, and offers them to the server.
//!
//! The public functions return boxed futures. The body of an `async fn` is compiled in each crate that awaits it, which
//! would move most of this crate's code into the last crate of the build.

mod join;
mod rpc_server;

use std::sync::Arc;

use axum::response::Response;
use futures_util::{FutureExt, future::BoxFuture};
use serde_json::value::RawValue;
use spritecast_engine::spec::Name;
use spritecast_nats::LeaseRenewer;
use spritecast_runtime::{NodeStatus, RemoteWorlds, ServiceError, WorldLink};
use tokio::time::timeout;

pub use self::join::{LocalServer, PendingNode};
use crate::{
    forwarding::{ForwardOptions, Forwarder, RequestBody, RequestForwarder},
    limits::{HANDOVER_TIMEOUT, LINGER_QUIET, LINGER_TIMEOUT},
    listing::Listing,
    messages::ForwardedRequest,
    ownership::OwnedWorlds,
    relay::Relays,
};

/// The cluster, as one of its nodes sees it.
pub struct Cluster {
    lease: LeaseRenewer,
    owned: Arc<OwnedWorlds>,
    forwarder: Forwarder,
    relays: Arc<Relays>,
    listing: Listing,
}

impl Cluster {
    /// Hands all worlds over, gives up the lease, and waits until the other nodes have stopped calling this one. The node can
    /// still forward requests afterwards.
    pub fn leave(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            if timeout(HANDOVER_TIMEOUT, self.owned.hand_over_all()).await.is_err() {
                tracing::warn!("not every world was handed over in time; the rest go on from their journals");
            }
            self.lease.resign().await;
            timeout(LINGER_TIMEOUT, self.forwarder.endpoint.wait_until_quiet(LINGER_QUIET)).await.ok();
        })
    }
}

impl RequestForwarder for Cluster {
    fn forward<'a>(
        &'a self,
        request: &'a ForwardedRequest,
        body: RequestBody,
        options: ForwardOptions,
    ) -> BoxFuture<'a, Result<(Option<u64>, Response), ServiceError>> {
        self.forwarder.forward(request, body, options).boxed()
    }
}

impl RemoteWorlds for Cluster {
    fn link(self: Arc<Self>, world: Name) -> BoxFuture<'static, Result<Arc<dyn WorldLink>, ServiceError>> {
        async move { self.relays.link(world).await }.boxed()
    }

    fn statuses<'a>(
        &'a self,
        wanted: &'a (dyn Fn(&Name) -> bool + Sync),
    ) -> BoxFuture<'a, Result<Vec<Box<RawValue>>, ServiceError>> {
        self.listing.worlds(wanted).boxed()
    }

    fn nodes(&self) -> Result<Vec<NodeStatus>, ServiceError> {
        self.listing.nodes()
    }
}
