//! Several servers as one, on NATS JetStream. `docs/cluster.md` gives the promises, and the files' jobs.
//!
//! ```text
//! request ─► any node ─ pipe ─► the owner ─► world ─► journal ─► JetStream
//! viewers ◄─ any node ◄─ pipe, one for each view ◄─────┘
//! ```

mod errand;
mod event_stream;
mod forward;
mod lease;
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
    ffi::OsStr,
    hash::{BuildHasher, RandomState},
    net::SocketAddr,
    path::PathBuf,
    sync::{Arc, Mutex, Weak},
};

use async_nats::ServerAddr;
use axum::Router;
use clap::{
    Arg, Command,
    builder::{BoolishValueParser, TypedValueParser},
    error::ErrorKind,
};
use futures_util::future::join_all;
use spritecast_engine::{World, spec::Name};
use tokio::{
    runtime::Handle,
    sync::{Notify, Semaphore, mpsc, watch},
    task::JoinHandle,
    time::timeout,
};

pub(crate) use self::{
    event_stream::STREAM_START,
    listing::Node,
    relay::{Relay, RelayFeed, RelaySeat},
};
use self::{
    lease::{Renewer, Term},
    nats::{JoinError, Nats},
    pipe::{Pipe, Switchboard},
    registry::Registry,
    roster::{Deed, Key, NodeId},
    store::JetStore,
    tenancy::Tenancy,
};
use crate::{
    app::App,
    limits::{Limits, MOVES_AT_ONCE, NATS_ANSWER, NATS_START},
    lock::lock,
    storage::{Receipts, Storage},
};

/// The flags about a cluster.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub(crate) struct ClusterFlags {
    /// Join the cluster on this NATS, as in nats://host:4222 or tls://host:4222; list several servers with commas
    #[arg(long, env = "SPRITECAST_NATS", value_name = "URL", value_delimiter = ',', hide_env_values = true)]
    #[arg(value_parser = ServerParser, conflicts_with = "data")]
    nats: Vec<ServerAddr>,
    /// Log in to NATS with this .creds file
    #[arg(long, env = "SPRITECAST_NATS_CREDS", value_name = "FILE", requires = "nats")]
    nats_creds: Option<PathBuf>,
    /// How many copies JetStream keeps; the first node decides [default: 3, or 1 on a lone NATS server]
    #[arg(long, env = "SPRITECAST_NATS_REPLICAS", value_name = "N", requires = "nats")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=5))]
    nats_replicas: Option<u8>,
    /// What the cluster calls this server [default: HOSTNAME-PORT]
    #[arg(long, env = "SPRITECAST_NODE", value_name = "NAME", requires = "nats")]
    node: Option<Name>,
    /// Own no worlds, and only serve those of other nodes
    #[arg(long, env = "SPRITECAST_RELAY", value_parser = BoolishValueParser::new())]
    pub relay: bool,
}

impl ClusterFlags {
    pub fn is_set(&self) -> bool {
        !self.nats.is_empty()
    }
}

/// The usual parsers quote a wrong value, and this one may hold a password.
#[derive(Clone)]
struct ServerParser;

impl TypedValueParser for ServerParser {
    type Value = ServerAddr;

    fn parse_ref(&self, command: &Command, _: Option<&Arg>, text: &OsStr) -> Result<ServerAddr, clap::Error> {
        const CURE: &str = "write one as in nats://127.0.0.1:4222 or tls://nats.example.com";
        let server = text.to_str().and_then(|text| text.trim().parse::<ServerAddr>().ok());
        server.filter(|server| ["nats", "tls"].contains(&server.scheme())).ok_or_else(|| {
            command
                .clone()
                .error(ErrorKind::InvalidValue, format!("--nats: this is not the URL of a NATS server; {CURE}"))
        })
    }
}

type Failure = Box<dyn Error + Send + Sync>;

/// A server that has reached NATS, and is no node yet.
pub(crate) struct Applicant {
    name: Name,
    relay: bool,
    nats: Arc<Nats>,
    store: JetStore,
    pub storage: Arc<Storage>,
}

/// The cluster, as one node sees it.
pub(crate) struct Cluster {
    pub name: Name,
    relay: bool,
    app: Arc<App>,
    router: Router,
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
    pub async fn connect(
        flags: ClusterFlags,
        address: SocketAddr,
        receipts: &Arc<Receipts>,
        limits: &Limits,
    ) -> Result<Self, Failure> {
        let name = flags.node.clone().map_or_else(|| usual_name(address).parse(), Ok)?;
        let nats = Arc::new(Nats::connect(&flags, &name).await?);
        let store = JetStore::new(Arc::clone(&nats));
        let storage = Storage::new(Box::new(store.clone()), usize::MAX, Arc::clone(receipts), limits.tuning());
        Ok(Self { name, relay: flags.relay, nats, store, storage })
    }

    /// Becomes a node, which founds the `first` world unless the cluster has one of that name. Says whether it did.
    pub async fn join(self, app: &Arc<App>, first: Option<(Name, Box<World>)>) -> Result<bool, Failure> {
        let (Self { name, relay, nats, store, storage }, process) = (self, random());
        let (pipes, calls) = Switchboard::start(nats.traffic.clone(), process).await?;
        let cluster = Arc::new(Cluster {
            name,
            relay,
            app: Arc::clone(app),
            router: crate::http::router(app),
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
        app.cluster.get_or_init(|| Arc::clone(&cluster));
        let late = |_| JoinError::NotReady(cluster.nats.place.clone(), "it does not take this node in".into());
        let entered =
            timeout(NATS_START, cluster.enter(calls, first)).await.map_err(late).map_err(Into::into).flatten();
        if entered.is_err() {
            cluster.leave().await;
        }
        entered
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
