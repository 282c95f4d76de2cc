//! The state that all HTTP requests of one server share.

use std::sync::Arc;

use spritecast_cluster::RequestForwarder;
use spritecast_runtime::{RemoteWorlds, WorldService, memory::OutgoingBytes};
use tokio_util::sync::CancellationToken;

use super::access::Access;
use crate::{limits::Limits, metrics::ServerMetrics, stream::ChannelRegistry};

#[derive(Clone)]
pub struct App {
    pub service: WorldService,
    pub streams: Arc<ChannelRegistry>,
    pub access: Arc<Access>,
    pub limits: Limits,
    pub metrics: Arc<ServerMetrics>,
    pub outgoing: OutgoingBytes,
    /// Cancelled when the server begins to stop. Connections then finish the requests that they have, and take no more.
    pub shutdown: CancellationToken,
    /// Takes requests to the owners of their worlds. With `None`, every request is answered from this server's worlds.
    pub forwarder: Option<Arc<dyn RequestForwarder>>,
}

impl App {
    /// The same app as the front of a cluster.
    ///
    /// The cluster answers requests through the app that this is called on. That one has no forwarder, so the two never
    /// hold each other, and no request is forwarded twice.
    pub fn in_cluster(&self, cluster: Arc<impl RemoteWorlds + RequestForwarder + 'static>) -> Self {
        Self { service: self.service.with_remote_worlds(cluster.clone()), forwarder: Some(cluster), ..self.clone() }
    }
}
