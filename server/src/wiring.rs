//! Builds the parts of a server, each from the ones below it: storage, the world registry, the service, and the adapters.

use std::sync::Arc;

use spritecast_api::{Access, App, ChannelRegistry, ForwardedHandler, Limits, ServerMetrics};
use spritecast_cluster::{Cluster, LocalServer, PendingNode};
use spritecast_engine::{World, spec::Name};
use spritecast_runtime::{
    EncoderPool, Receipts, RegistryConfig, ServiceConfig, WorldRegistry, WorldService,
    journal::Storage,
    memory::{MemoryBudget, OutgoingBytes, allocator},
    store::Store,
};
use tokio_util::sync::CancellationToken;

use crate::{Failure, MAIN};

/// What every layer of one server shares.
pub(crate) struct Wiring {
    pub budget: MemoryBudget,
    limits: Limits,
    metrics: Arc<ServerMetrics>,
    receipts: Arc<Receipts>,
    encoders: EncoderPool,
}

/// A server whose worlds can be started.
pub(crate) struct Server {
    pub app: App,
    pub worlds: Arc<WorldRegistry>,
    pub cluster: Option<Arc<Cluster>>,
}

impl Wiring {
    pub fn new(limits: Limits) -> Self {
        let budget = MemoryBudget::with_observer(limits.memory, allocator::follow_budget);
        budget.set_aside_for_program(limits.program_memory());
        let (metrics, encoders) = (Arc::new(ServerMetrics::default()), EncoderPool::new(&budget));
        Self { budget, limits, metrics, receipts: Arc::default(), encoders }
    }

    /// Storage on a store that keeps so many bytes of `history`.
    pub fn storage(&self, store: Box<dyn Store>, history: usize) -> Arc<Storage> {
        let (receipts, budget) = (Arc::clone(&self.receipts), self.budget.clone());
        Storage::new(store, history, receipts, budget, self.limits.tuning(), self.metrics.clone())
    }

    /// A server that answers from its own worlds alone. `node` is its name in a cluster.
    pub fn server(&self, access: Arc<Access>, storage: Option<Arc<Storage>>, node: Option<Name>) -> Server {
        let Self { budget, limits, metrics, receipts, encoders } = self;
        let worlds = Arc::new(WorldRegistry::new(RegistryConfig {
            max_worlds: limits.worlds,
            max_viewers: limits.viewers,
            budget: budget.clone(),
            storage,
            metrics: metrics.clone(),
        }));
        let (shutdown, outgoing) = (CancellationToken::new(), OutgoingBytes::new(budget.clone()));
        let service = WorldService::new(ServiceConfig {
            registry: Arc::clone(&worlds),
            receipts: Arc::clone(receipts),
            tuning: limits.tuning(),
            rasters: encoders.rasters(),
            node,
            shutdown: shutdown.clone(),
        });
        let streams = ChannelRegistry::new(limits.pixel_views, budget.clone(), outgoing.clone(), encoders.clone());
        let metrics = Arc::clone(metrics);
        let app = App { service, streams, access, limits: *limits, metrics, outgoing, shutdown, forwarder: None };
        Server { app, worlds, cluster: None }
    }

    /// A server that has joined a cluster. It creates the world `main` if the cluster is new, and says if it did.
    pub async fn cluster_node(
        &self,
        access: Arc<Access>,
        node: PendingNode,
        main: Option<Box<World>>,
    ) -> Result<(Server, bool), Failure> {
        let storage = self.storage(node.store(), node.journal_limit());
        let Server { app, worlds, .. } = self.server(access, Some(Arc::clone(&storage)), Some(node.name().clone()));
        let local = LocalServer {
            worlds: Arc::clone(&worlds),
            storage,
            handler: Box::new(ForwardedHandler::new(app.clone())),
            encoders: self.encoders.clone(),
            shutdown: app.shutdown.clone(),
        };
        let (cluster, created_main) = node.join(local, Some(MAIN.parse()?).zip(main)).await?;
        Ok((Server { app: app.in_cluster(Arc::clone(&cluster)), worlds, cluster: Some(cluster) }, created_main))
    }
}
