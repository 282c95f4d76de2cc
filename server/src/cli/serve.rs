//! Serving: from the flags to a listening server, and from a signal to a clean end.

use std::{
    io,
    net::{SocketAddr, ToSocketAddrs},
    pin::pin,
    sync::{Arc, LazyLock},
    time::Duration,
};

use clap::builder::BoolishValueParser;
#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::{sleep, timeout};

use super::{
    Failure, print,
    start::{Start, open_storage},
    watch, wrong_call,
};
use crate::{
    access::{Access, AccessError, AccessFlags},
    app::App,
    cluster::{Applicant, ClusterFlags},
    http::{Keys, Listeners},
    limits::Limits,
    memory,
    metrics::METRICS,
    scene::{Source, Visited},
    storage::StorageFlags,
};

/// The world that a server starts with.
pub(super) const MAIN: &str = "main";
/// How long the last answers and the goodbyes of streams get, once the worlds have stopped.
const FAREWELL: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[group(id = "serve")]
pub(super) struct Flags {
    /// A .toml or .json file, or a built-in scene, to serve as the world `main`
    #[arg(env = "SPRITECAST_SCENE", default_value = spritecast_assets::SCENES[0].name)]
    scene: Source,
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

pub(super) fn run(flags: Flags, limits: Limits) -> Result<(), Failure> {
    if flags.watch && matches!(flags.scene, Source::BuiltIn(_)) {
        wrong_call(format!("--watch needs a scene file, and {} is built in", flags.scene));
    }
    // Clap would take a variable that says `false` for a flag that is given.
    if flags.watch && flags.cluster.is_set() {
        wrong_call("--watch does not go with --nats; send the changed scene with PUT instead".into());
    } else if flags.cluster.relay && !flags.cluster.is_set() {
        wrong_call("--relay serves the worlds of a cluster; add --nats URL".into());
    }
    allow_many_sockets();
    memory::set_limit(limits.memory);
    LazyLock::force(&METRICS);
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_name("network").build()?;
    runtime.spawn(memory::sweep());
    let served = runtime.block_on(serve(flags, limits));
    // Dropping it would wait for decoding and drawing whose answers nobody can get any more.
    runtime.shutdown_background();
    served
}

async fn serve(flags: Flags, limits: Limits) -> Result<(), Failure> {
    let address = flags.listen.unwrap_or(Listeners::DEFAULT);
    let (access, keys) = match Access::new(flags.access, address.ip()) {
        Err(error @ AccessError::Secret(_)) => wrong_call(error.to_string()),
        access => (access?, Keys::default()),
    };
    // From here on a signal waits its turn, however long recovery takes.
    let mut stop = pin!(stop_signal()?);
    #[cfg(unix)]
    let hangups = access.has_tokens_file().then(|| signal(SignalKind::hangup())).transpose()?;
    let storage = open_storage(&flags.storage, &keys.receipts, &limits)?;
    let start = Start::read(storage.as_ref()).await?;
    let (visited, relay, mut stored) = (Visited::default(), flags.cluster.relay, start.has_main());
    let world =
        (!stored && !relay || flags.watch).then(|| flags.scene.load(&limits, flags.paused, &visited)).transpose()?;
    let listeners = Listeners::bind(flags.listen).map_err(|error| {
        format!("cannot listen on {address}: {error}; choose another address or port with --listen")
    })?;
    let applicant = match flags.cluster.is_set() {
        true => tokio::select! {
            node = Applicant::connect(flags.cluster, listeners.address(), &keys.receipts, &limits) => Some(node?),
            () = &mut stop => return Ok(()),
        },
        false => None,
    };
    let storage = storage.or(applicant.as_ref().map(|applicant| Arc::clone(&applicant.storage)));
    let app = Arc::new(App::new(access, limits, keys, storage));
    match applicant {
        Some(node) => stored = !node.join(&app, Some(MAIN.parse()?).zip(world)).await?,
        None => start.run(&app.worlds, world.filter(|_| !stored), flags.paused).await?,
    }

    #[cfg(unix)]
    if let Some(hangups) = hangups {
        tokio::spawn(read_tokens_on(hangups, Arc::clone(&app)));
    }
    print(format_args!("listening on http://{}", listeners.address()))?;
    if relay {
        tracing::info!("serving the worlds of the other nodes");
    } else if stored {
        tracing::info!("serving the stored world {MAIN}, which wins over the scene {}", flags.scene);
    } else {
        tracing::info!("serving {} as the world {MAIN}", flags.scene);
    }
    if flags.watch {
        tokio::spawn(watch::run(Arc::clone(&app), flags.scene, flags.paused, visited));
    }
    let mut requests = tokio::spawn(listeners.serve(Arc::clone(&app)));
    stop.await;

    tracing::info!("stopping");
    if let Some(cluster) = app.cluster.get() {
        cluster.leave().await;
    }
    app.begin_stopping();
    timeout(limits.drain, &mut requests).await.ok();
    app.worlds.close().await;
    let goodbyes = async {
        while !requests.is_finished() || app.worlds.viewer_count() > 0 {
            sleep(FAREWELL / 100).await;
        }
    };
    timeout(FAREWELL, goodbyes).await.ok();
    Ok(())
}

fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = text.trim().to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    found.ok_or("this is not an address and a port; write them as in 127.0.0.1:7878, 0.0.0.0:80 or [::1]:7878")
}

/// The handlers are in place when this returns.
#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or_default() })
}

/// Without a tokens file, SIGHUP keeps its usual meaning: the terminal has gone.
#[cfg(unix)]
async fn read_tokens_on(mut hangups: Signal, app: Arc<App>) {
    while hangups.recv().await.is_some() {
        match tokio::task::block_in_place(|| app.access.read_tokens()) {
            Ok(count) => tracing::info!(count, "read the tokens again"),
            Err(error) => tracing::error!("{error} (the tokens stay as they were)"),
        }
    }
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
