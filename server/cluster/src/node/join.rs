//! Makes a server a node: connects to NATS, builds the components from the lowest layer up, and starts their tasks.

use std::{error::Error, net::SocketAddr, sync::Arc, time::Duration};

use futures_util::{
    FutureExt,
    future::{BoxFuture, join_all},
};
use spritecast_engine::{World, spec::Name};
use spritecast_nats::{JoinError, LeaseBucket, LeaseRenewer, Nats, NatsConfig, NatsError, NodeReporter, random_id};
use spritecast_runtime::{EncoderPool, WorldRegistry, journal::Storage, store::Store};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::{Cluster, rpc_server::RpcServer};
use crate::{
    forwarding::{Forwarder, RequestExecutor, RequestHandler},
    limits::STARTUP_TIMEOUT,
    listing::{Listing, LocalStatuses},
    maintenance::Maintenance,
    messages::RpcCall,
    ownership::{OwnedWorlds, WorldLoader},
    reconciler::Reconciler,
    relay::{FramePublishers, OwnerLookup, Relays},
    rpc::RpcEndpoint,
    store::{BlobCollector, Catalog, JetStreamStore},
};

/// How long a node that has the same name as this one gets to show that it is alive.
const PING_TIMEOUT: Duration = Duration::from_secs(1);

type BoxError = Box<dyn Error + Send + Sync>;

/// The parts of the server that a node works with.
pub struct LocalServer {
    pub worlds: Arc<WorldRegistry>,
    /// The storage of `worlds`, which has to be made on [`PendingNode::store`].
    pub storage: Arc<Storage>,
    pub handler: Box<dyn RequestHandler>,
    pub encoders: EncoderPool,
    /// Cancelled when the server begins to stop.
    pub shutdown: CancellationToken,
}

/// A server that has connected to NATS, and has not joined the cluster yet.
pub struct PendingNode {
    name: Name,
    is_relay: bool,
    nats: Arc<Nats>,
    bucket: Arc<LeaseBucket>,
    store: JetStreamStore,
}

impl PendingNode {
    /// Without a `name`, the node is called after this host and the port of its `address`. A relay owns no worlds.
    pub fn connect(
        config: &NatsConfig,
        name: Option<Name>,
        address: SocketAddr,
        is_relay: bool,
    ) -> BoxFuture<'_, Result<Self, BoxError>> {
        Box::pin(async move {
            let name = name.map_or_else(|| default_name(address).parse(), Ok)?;
            let nats = Arc::new(Nats::connect(config, &name).await?);
            let bucket = Arc::new(LeaseBucket::new(Arc::clone(&nats)));
            let store = JetStreamStore::new(Arc::clone(&nats), Arc::clone(&bucket));
            if !is_relay && let Err(error) = limit_streams(&nats, &store).await {
                tracing::warn!("the limits of the streams could not be checked: {error}");
            }
            Ok(Self { name, is_relay, nats, bucket, store })
        })
    }

    pub fn name(&self) -> &Name {
        &self.name
    }

    /// The store on JetStream. It reaches a world only while this node owns it.
    pub fn store(&self) -> Box<dyn Store> {
        Box::new(self.store.clone())
    }

    /// The most bytes of all journals together, apart from their blobs.
    pub fn journal_limit(&self) -> usize {
        let limit = self.nats.streams.journal.cached_info().config.max_bytes;
        usize::try_from(limit).ok().filter(|&limit| limit > 0).unwrap_or(usize::MAX)
    }

    /// Joins the cluster, and creates the `initial` world if the cluster has never had a world. Says whether it did.
    pub fn join(
        self,
        server: LocalServer,
        initial: Option<(Name, Box<World>)>,
    ) -> BoxFuture<'static, Result<(Arc<Cluster>, bool), BoxError>> {
        async move {
            let budget = server.worlds.budget().clone();
            let (endpoint, incoming) = RpcEndpoint::start(self.nats.rpc_client.clone(), random_id(), budget).await?;
            let (nats, bucket) = (&self.nats, &self.bucket);
            let catalog = Catalog::new(nats.clone(), bucket.clone());
            let (cluster, rpc_server, reconciler) = self.build(server, &catalog, &endpoint);
            let term = cluster.lease.current_term();
            let maintenance =
                Maintenance { nats: nats.clone(), term, bucket: bucket.clone(), catalog: catalog.clone() };
            let start = async {
                cluster.lease.acquired().await;
                bucket.start_watching().await;
                if is_name_taken(&self.name, bucket, &endpoint).await {
                    return Err(JoinError::NameTaken(self.name.clone()).into());
                }
                catalog.adopt_all().await?;
                let was_used = catalog.was_used().await?;
                let created = match initial {
                    Some((name, world)) if !was_used => cluster.owned.create(name, world).await?,
                    _ => None,
                };
                // These start last, because either could accept the new assignment without the initial world.
                tokio::spawn(rpc_server.run(incoming));
                tokio::spawn(reconciler.run());
                tokio::spawn(maintenance.run());
                if !self.is_relay {
                    tokio::spawn(BlobCollector::new(&self.store).run());
                }
                let Some(owned) = created else { return Ok(false) };
                while !owned.wait_until_open().await && owned.is_authoritative() {}
                Ok(true)
            };
            let error: BoxError = match timeout(STARTUP_TIMEOUT, start).await {
                Ok(Ok(has_created)) => return Ok((Arc::new(cluster), has_created)),
                Ok(Err(error)) => error,
                Err(_) => JoinError::NotReady(self.nats.servers.clone(), "it does not take this node in".into()).into(),
            };
            cluster.leave().await;
            Err(error)
        }
        .boxed()
    }

    /// Builds the components, and begins to acquire the lease. The RPC server and the reconciler are not started.
    fn build(
        &self,
        LocalServer { worlds: registry, storage, handler, encoders, shutdown }: LocalServer,
        catalog: &Catalog,
        endpoint: &Arc<RpcEndpoint>,
    ) -> (Cluster, RpcServer, Reconciler) {
        let Self { name, is_relay, nats, bucket, store } = self;
        let reporter = NodeReporter::new(name.clone(), *is_relay, registry.clone(), storage.clone());
        let lease = LeaseRenewer::start(endpoint.process(), nats.clone(), bucket.clone(), reporter);
        let term = lease.current_term();

        let loader = WorldLoader::new(bucket.clone(), store.clone(), storage, registry.clone());
        let owned = Arc::new(OwnedWorlds::new(term.clone(), bucket.clone(), loader));
        let reconciler =
            Reconciler { term: term.clone(), bucket: bucket.clone(), endpoint: endpoint.clone(), owned: owned.clone() };

        let executor = Arc::new(RequestExecutor { owned: owned.clone(), registry: registry.clone(), handler });
        let forwarder = Forwarder {
            nats: nats.clone(),
            bucket: bucket.clone(),
            catalog: catalog.clone(),
            endpoint: endpoint.clone(),
            executor: executor.clone(),
        };

        let statuses =
            Arc::new(LocalStatuses { node_name: name.clone(), owned: owned.clone(), registry: registry.clone() });
        let listing = Listing {
            nats: nats.clone(),
            term,
            bucket: bucket.clone(),
            catalog: catalog.clone(),
            endpoint: endpoint.clone(),
            local: statuses.clone(),
        };

        let publishers =
            FramePublishers { owned: owned.clone(), encoders: encoders.clone(), budget: registry.budget().clone() };
        let lookup = OwnerLookup {
            bucket: bucket.clone(),
            catalog: catalog.clone(),
            endpoint: endpoint.clone(),
            owned: owned.clone(),
        };
        let relays = Arc::new(Relays::new(lookup, registry, encoders, shutdown));

        let rpc_server = RpcServer { executor, statuses, publishers, owned: owned.clone() };
        (Cluster { lease, owned, forwarder, relays, listing }, rpc_server, reconciler)
    }
}

/// Makes room if the streams hold too much to be given limits.
async fn limit_streams(nats: &Nats, store: &JetStreamStore) -> Result<(), NatsError> {
    if nats.streams.had_limits() {
        return Ok(());
    }
    BlobCollector::new(store).make_room().await?;
    if !nats.provision().await? {
        tracing::warn!(
            "JetStream has no room to reserve for the streams, so one that fills up can stop every world; raise its \
             max_file_store"
        );
    }
    Ok(())
}

/// Whether another node of this name answers a ping. Its entry alone proves nothing, since that outlasts a crash by
/// some seconds.
async fn is_name_taken(name: &Name, bucket: &LeaseBucket, endpoint: &RpcEndpoint) -> bool {
    let processes: Vec<_> = bucket
        .membership()
        .members()
        .filter(|(node, member)| node.process != endpoint.process() && member.info.name == *name)
        .map(|(node, _)| node.process)
        .collect();
    join_all(processes.into_iter().map(|process| answers_ping(endpoint, process))).await.contains(&true)
}

async fn answers_ping(endpoint: &RpcEndpoint, process: u64) -> bool {
    let stream = endpoint.open(process);
    stream.send(&RpcCall::Ping, &[]).await.is_ok()
        && matches!(timeout(PING_TIMEOUT, stream.receive::<()>()).await, Ok(Ok(_)))
}

fn default_name(address: SocketAddr) -> String {
    // The system call works where a service's sandbox hides /proc/sys, and on systems that have no /proc.
    #[cfg(unix)]
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    #[cfg(not(unix))]
    let host = std::env::var("COMPUTERNAME").unwrap_or_else(|_| format!("{:08x}", random_id() as u32));
    format!("{}-{}", host.trim(), address.port())
}
