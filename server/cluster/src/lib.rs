//! Several servers as one, on NATS JetStream. `docs/cluster.md` gives the promises, and the files' jobs.
//!
//! ```text
//! request ─► any node ─ pipe ─► the owner ─► world ─► journal ─► JetStream
//! viewers ◄─ any node ◄─ pipe, one for each view ◄─────┘
//! ```

mod errand;
mod forward;
mod lease;
mod limits;
mod listing;
mod nats;
mod pipe;
mod reception;
mod registry;
mod relay;
mod roster;
mod steward;
mod store;
mod tenancy;

use std::{
    collections::HashMap,
    error::Error,
    hash::{BuildHasher, RandomState},
    net::SocketAddr,
    path::PathBuf,
    sync::{Arc, Mutex, Weak},
};

pub use async_nats::ServerAddr;
use futures_util::{
    FutureExt,
    future::{BoxFuture, join_all},
};
use serde_json::value::RawValue;
use spritecast_engine::{World, spec::Name};
use spritecast_runtime::{
    EncoderPool, NodeStatus, RemoteWorlds, ServiceError, WorldLink, WorldRegistry, journal::Storage, lock, store::Store,
};
use tokio::{
    runtime::Handle,
    sync::{Notify, Semaphore, mpsc, watch},
    task::JoinHandle,
    time::timeout,
};
use tokio_util::sync::CancellationToken;

pub use self::{
    errand::{ForwardedRequest, Headers, RequestHandler},
    forward::{Delivery, RequestBody},
    limits::PIPE_PART as WHOLE_BODY_BYTES,
};
use self::{
    lease::{Renewer, Term},
    limits::{MOVES_AT_ONCE, NATS_ANSWER, NATS_START},
    nats::{JoinError, Nats},
    pipe::{Pipe, Switchboard},
    registry::Registry,
    relay::Relay,
    roster::{Deed, Key, NodeId},
    store::JetStore,
    tenancy::Tenancy,
};

/// How to reach NATS.
pub struct NatsConfig {
    pub servers: Vec<ServerAddr>,
    /// A `.creds` file to log in with.
    pub credentials: Option<PathBuf>,
    /// How many copies JetStream keeps, if this node is the one to create the streams.
    pub replicas: Option<u8>,
}

/// The parts of the server that a node works with.
pub struct LocalServer {
    /// Its storage has to be made on [`Applicant::store`].
    pub worlds: Arc<WorldRegistry>,
    pub storage: Arc<Storage>,
    pub handler: Box<dyn RequestHandler>,
    pub encoders: EncoderPool,
    /// Cancelled when the server begins to stop.
    pub shutdown: CancellationToken,
}

type Failure = Box<dyn Error + Send + Sync>;

/// A server that has reached NATS, and is no node yet.
pub struct Applicant {
    name: Name,
    relay: bool,
    nats: Arc<Nats>,
    store: JetStore,
}

/// The cluster, as one node sees it.
pub struct Cluster {
    name: Name,
    relay: bool,
    worlds: Arc<WorldRegistry>,
    handler: Box<dyn RequestHandler>,
    encoders: EncoderPool,
    shutdown: CancellationToken,
    /// The threads that do I/O, which some callers are not on.
    runtime: Handle,
    nats: Arc<Nats>,
    store: JetStore,
    storage: Arc<Storage>,
    registry: Registry,
    pipes: Arc<Switchboard>,
    term: Mutex<Arc<Term>>,
    renewer: Mutex<Option<JoinHandle<()>>>,
    tenancies: Mutex<HashMap<Name, Arc<Tenancy>>>,
    /// Turns at taking up a world.
    moves: Semaphore,
    relays: Mutex<HashMap<Name, Weak<Relay>>>,
    leaving: watch::Sender<bool>,
}

impl Applicant {
    /// Without a `name`, the node is called after this host and the port of its `address`. A `relay` owns no worlds.
    pub async fn connect(
        config: &NatsConfig,
        name: Option<Name>,
        address: SocketAddr,
        relay: bool,
    ) -> Result<Self, Failure> {
        let name = name.map_or_else(|| usual_name(address).parse(), Ok)?;
        let nats = Arc::new(Nats::connect(config, &name).await?);
        Ok(Self { name, relay, store: JetStore::new(Arc::clone(&nats)), nats })
    }

    pub fn name(&self) -> &Name {
        &self.name
    }

    /// The store on JetStream. It reaches a world only while this node owns it.
    pub fn store(&self) -> Box<dyn Store> {
        Box::new(self.store.clone())
    }

    /// Becomes a node, which founds the `first` world unless the cluster has one of that name. Says whether it did.
    pub async fn join(
        self,
        server: LocalServer,
        first: Option<(Name, Box<World>)>,
    ) -> Result<(Arc<Cluster>, bool), Failure> {
        let LocalServer { worlds, storage, handler, encoders, shutdown } = server;
        let (Self { name, relay, nats, store }, process) = (self, random());
        let (pipes, calls) = Switchboard::start(nats.traffic.clone(), process).await?;
        let cluster = Arc::new(Cluster {
            name,
            relay,
            worlds,
            handler,
            encoders,
            shutdown,
            runtime: Handle::current(),
            registry: Registry::new(Arc::clone(&nats)),
            nats,
            store,
            storage,
            pipes,
            term: Mutex::new(Term::new(NodeId { process, term: 0 })),
            renewer: Mutex::default(),
            tenancies: Mutex::default(),
            moves: Semaphore::new(MOVES_AT_ONCE),
            relays: Mutex::default(),
            leaving: watch::Sender::new(false),
        });
        let late = |_| JoinError::NotReady(cluster.nats.place.clone(), "it does not take this node in".into());
        let entered =
            timeout(NATS_START, cluster.enter(calls, first)).await.map_err(late).map_err(Into::into).flatten();
        if entered.is_err() {
            cluster.leave().await;
        }
        entered.map(|founded| (cluster, founded))
    }
}

impl Cluster {
    async fn enter(
        self: &Arc<Self>,
        calls: mpsc::Receiver<Pipe>,
        first: Option<(Name, Box<World>)>,
    ) -> Result<bool, Failure> {
        let mut renewer = Renewer::new(Arc::clone(self));
        renewer.insist().await;
        *lock(&self.renewer) = Some(tokio::spawn(renewer.run()));
        let (cluster, loaded) = (Arc::clone(self), Arc::new(Notify::new()));
        let told = Arc::clone(&loaded);
        tokio::spawn(async move { cluster.registry.follow(|| told.notify_one()).await });
        loaded.notified().await;
        if self.has_namesake().await {
            return Err(JoinError::NameTaken(self.name.clone()).into());
        }
        let founded = match first {
            Some((name, world)) => self.found(name, world).await?,
            None => None,
        };
        tokio::spawn(Arc::clone(self).receive(calls));
        tokio::spawn(Arc::clone(self).steward());
        while let Some(tenancy) = &founded
            && !tenancy.is_open().await
            && tenancy.holds()
        {}
        Ok(founded.is_some())
    }

    /// Of two nodes that start together, only one gets the deed.
    async fn found(self: &Arc<Self>, name: Name, world: Box<World>) -> Result<Option<Arc<Tenancy>>, Failure> {
        let (key, deed) = (Key::World(name.clone()), Deed { node: self.term().node, birth: random(), epoch: 0 });
        let (revision, value) = self.registry.read(&key).await?;
        let epoch = if value.is_empty() { self.registry.write(&key, revision, &deed).await? } else { None };
        Ok(epoch.and_then(|epoch| self.take_up(&name, Deed { epoch, ..deed }, Some(world))))
    }

    fn term(&self) -> Arc<Term> {
        Arc::clone(&lock(&self.term))
    }

    /// Hands all worlds over, and gives up the lease. The node can still pass requests on.
    pub async fn leave(&self) {
        let tenancies: Vec<_> = {
            let tenancies = lock(&self.tenancies);
            self.leaving.send_replace(true);
            tenancies.values().cloned().collect()
        };
        join_all(tenancies.iter().map(|tenancy| tenancy.ended())).await;
        lock(&self.renewer).take().inspect(|renewer| renewer.abort());
        if !matches!(timeout(NATS_ANSWER, self.resign()).await, Ok(Ok(()))) {
            tracing::warn!(
                "NATS cannot be told that this node leaves, so the others will wait for its lease to run out"
            );
        }
    }
}

impl RemoteWorlds for Cluster {
    fn link(self: Arc<Self>, world: Name) -> BoxFuture<'static, Result<Arc<dyn WorldLink>, ServiceError>> {
        async move { Ok(self.relay(world).await? as Arc<dyn WorldLink>) }.boxed()
    }

    fn statuses<'a>(
        &'a self,
        wanted: &'a (dyn Fn(&Name) -> bool + Sync),
    ) -> BoxFuture<'a, Result<Vec<Box<RawValue>>, ServiceError>> {
        self.world_statuses(wanted).boxed()
    }

    fn nodes(&self) -> Result<Vec<NodeStatus>, ServiceError> {
        self.node_statuses()
    }
}

fn usual_name(address: SocketAddr) -> String {
    let host = std::fs::read_to_string("/proc/sys/kernel/hostname").ok();
    let host =
        host.or_else(|| std::env::var("COMPUTERNAME").ok()).unwrap_or_else(|| format!("{:08x}", random() as u32));
    format!("{}-{}", host.trim(), address.port())
}

/// The standard library seeds each hasher from the system.
fn random() -> u64 {
    RandomState::new().hash_one(())
}
