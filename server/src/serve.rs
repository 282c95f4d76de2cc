//! Runs the server: starts its worlds, listens, and shuts down cleanly on a signal.

use std::{
    net::{SocketAddr, ToSocketAddrs},
    pin::pin,
    sync::Arc,
    time::Duration,
};

use clap::builder::BoolishValueParser;
use spritecast_api::{Access, AccessError, AccessFlags, Limits, Listeners};
use spritecast_documents::scene::{FileVersions, SceneSource};
use spritecast_runtime::memory::allocator;
use tokio::{
    task::JoinHandle,
    time::{sleep, timeout},
};

use crate::{
    Failure, MAIN,
    cluster::ClusterFlags,
    exit_with_usage_error, print, signals,
    start::{StorageFlags, StoredWorlds},
    watch,
    wiring::{Server, Wiring},
};

/// How long the last answers and the close frames of streams get to be sent, once the worlds have stopped.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[group(id = "serve")]
pub(crate) struct Flags {
    /// A .toml or .json file, a Tiled map, or a built-in scene, to serve as the world `main`
    #[arg(env = "SPRITECAST_SCENE", default_value = spritecast_assets::SCENES[0].name)]
    scene: SceneSource,
    /// Where to listen; port 0 picks a free one [default: 127.0.0.1:7878, and [::1]:7878 if there is one]
    #[arg(long, env = "SPRITECAST_LISTEN", value_name = "ADDRESS:PORT", value_parser = parse_address)]
    listen: Option<SocketAddr>,
    /// Start paused
    #[arg(long, env = "SPRITECAST_PAUSED", value_parser = BoolishValueParser::new())]
    paused: bool,
    /// Load SCENE again when it or its files change
    #[arg(long, env = "SPRITECAST_WATCH", value_parser = BoolishValueParser::new())]
    watch: bool,
    #[command(flatten)]
    access: AccessFlags,
    #[command(flatten)]
    storage: StorageFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub(crate) fn run(flags: Flags, limits: Limits) -> Result<(), Failure> {
    if flags.watch && matches!(flags.scene, SceneSource::BuiltIn(_)) {
        exit_with_usage_error(format!("--watch needs a scene file, and {} is built in", flags.scene));
    }
    // These conflicts are not left to clap, which counts a variable that is set to `false` as a flag that is given.
    if flags.watch && flags.cluster.is_set() {
        exit_with_usage_error("--watch does not go with --nats; send the changed scene with PUT instead".into());
    } else if flags.cluster.relay && !flags.cluster.is_set() {
        exit_with_usage_error("--relay serves the worlds of a cluster; add --nats URL".into());
    }
    allow_many_sockets();
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_name("network").build()?;
    runtime.spawn(allocator::purge_periodically());
    let served = runtime.block_on(serve(flags, limits));
    // Dropping the runtime would wait for decoding and drawing whose answers nobody can get any more.
    runtime.shutdown_background();
    served
}

async fn serve(flags: Flags, limits: Limits) -> Result<(), Failure> {
    let address = flags.listen.unwrap_or(Listeners::DEFAULT);
    let access = match Access::new(flags.access, address.ip()) {
        Err(error @ AccessError::Secret(_)) => exit_with_usage_error(error.to_string()),
        access => Arc::new(access?),
    };
    // From here on a stop signal is kept until start-up is done, however long recovery takes.
    let mut stop = pin!(signals::stop_signal()?);
    #[cfg(unix)]
    signals::reload_tokens_on_hangup(Arc::clone(&access))?;

    let wiring = Wiring::new(limits);
    tokio::spawn(allocator::reserve_for_fragmentation(wiring.budget.clone()));
    let storage = flags.storage.open()?.map(|store| wiring.storage(store, flags.storage.history));
    let stored_worlds = StoredWorlds::read(storage.as_ref()).await?;
    let (versions, is_relay) = (FileVersions::default(), flags.cluster.relay);
    let needs_scene = !(stored_worlds.has_main() || is_relay) || flags.watch;
    let scene_world = needs_scene
        .then(|| flags.scene.load(limits.for_scenes(), &wiring.budget, flags.paused, &versions))
        .transpose()?;
    let listeners = Listeners::bind(flags.listen).map_err(|error| {
        format!("cannot listen on {address}: {error}; choose another address or port with --listen")
    })?;

    let is_node = flags.cluster.is_set();
    let (server, serves_scene) = if is_node {
        let node = tokio::select! {
            node = flags.cluster.connect(listeners.address()) => node?,
            () = &mut stop => return Ok(()),
        };
        wiring.cluster_node(access, node, scene_world).await?
    } else {
        let (server, serves_scene) = (wiring.server(access, storage, None), !stored_worlds.has_main());
        stored_worlds.start(&server.worlds, scene_world.filter(|_| serves_scene), flags.paused).await?;
        (server, serves_scene)
    };

    print(format_args!("listening on http://{}", listeners.address()))?;
    if is_relay {
        tracing::info!("serving the worlds of the other nodes");
    } else if serves_scene {
        tracing::info!("serving {} as the world {MAIN}", flags.scene);
    } else if is_node {
        tracing::info!("serving the stored worlds of the cluster, which win over the scene {}", flags.scene);
    } else {
        tracing::info!("serving the stored world {MAIN}, which wins over the scene {}", flags.scene);
    }
    if flags.watch {
        tokio::spawn(watch::run(server.app.service.clone(), limits, flags.scene, flags.paused, versions));
    }
    let requests = tokio::spawn(listeners.serve(Arc::new(server.app.clone())));

    stop.await;
    shut_down(&server, requests).await;
    Ok(())
}

/// Hands the worlds over if there is a cluster, lets the `requests` in flight finish, and ends the worlds.
async fn shut_down(Server { app, worlds, cluster }: &Server, mut requests: JoinHandle<()>) {
    tracing::info!("stopping");
    if let Some(cluster) = cluster {
        cluster.leave().await;
    }
    app.shutdown.cancel();
    timeout(app.limits.drain, &mut requests).await.ok();
    worlds.close().await;
    let connections_closed = async {
        while !requests.is_finished() || worlds.viewer_count() > 0 {
            sleep(CLOSE_TIMEOUT / 100).await;
        }
    };
    timeout(CLOSE_TIMEOUT, connections_closed).await.ok();
}

fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = text.trim().to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    found.ok_or("this is not an address and a port; write them as in 127.0.0.1:7878, 0.0.0.0:80 or [::1]:7878")
}

/// The usual soft limit of 1,024 open files is far below the limit of viewers.
fn allow_many_sockets() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let maximum = getrlimit(Resource::Nofile).maximum;
        setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).ok();
    }
}
