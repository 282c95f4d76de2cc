//! The command line of the load generator.

use std::{num::NonZero, process::ExitCode, time::Duration};

use clap::Parser;
use serde_json::{Value, json};
use spritecast_client::{Codec, Options};
use spritecast_tests::load::{Endpoint, LoadError, ViewerGroup, Write, Writers, raise_socket_limit, scattered_views};

/// Puts viewers and writers on a running spritecast server, and prints what they got as JSON.
#[derive(Parser)]
#[command(group = clap::ArgGroup::new("load").args(["viewers", "writers"]).multiple(true).required(true))]
struct Flags {
    /// The server: http, https or a bare host:port, with any path prefix
    #[arg(default_value = "http://127.0.0.1:7878")]
    url: String,
    /// The world to load
    #[arg(long, value_name = "NAME", default_value = "main")]
    world: String,
    /// A token; writers need the role control
    #[arg(long, env = "SPRITECAST_TOKEN", value_name = "SECRET", hide_env_values = true)]
    token: Option<String>,
    /// How long to measure, once all have connected
    #[arg(long, value_name = "S", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    seconds: u64,
    /// How many viewers to connect
    #[arg(long, value_name = "N", value_parser = count)]
    viewers: Option<usize>,
    /// How many of the viewers draw their pictures and check them
    #[arg(long, value_name = "N", default_value_t = 2)]
    compositing: usize,
    /// pixels or sprites [default: the best that the server has]
    #[arg(long, value_parser = |name: &str| Codec::negotiate(Some(name)))]
    codec: Option<Codec>,
    /// Give each viewer a view of its own, of this size and at a random place
    #[arg(long, value_name = "WxH", value_parser = size)]
    own_views: Option<[u32; 2]>,
    /// How many connections write
    #[arg(long, value_name = "N", value_parser = count)]
    writers: Option<usize>,
    /// What each request does
    #[arg(long, default_value = "patch")]
    write: Write,
    /// Objects in each request
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = count)]
    list: usize,
    /// How long a writer waits after each answer
    #[arg(long, value_name = "MS", default_value_t = 0)]
    pause: u64,
}

fn count(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|count| (1..=100_000).contains(count)).ok_or("write a number from 1 to 100000")
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.parse().ok().map(NonZero::get);
    let size = text.split_once('x').and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or("this is not a size; write one as in 1280x720")
}

fn main() -> ExitCode {
    let flags = Flags::parse();
    raise_socket_limit();
    let runtime = tokio::runtime::Runtime::new().expect("threads can be started");
    let fault = runtime.block_on(run(&flags)).unwrap_or_else(|error| Some(error.to_string()));
    fault.map_or(ExitCode::SUCCESS, |fault| {
        eprintln!("error: {fault}");
        ExitCode::FAILURE
    })
}

fn viewers(flags: &Flags, endpoint: &Endpoint, status: &Value) -> Vec<Options> {
    let viewer = flags.codec.into_iter().fold(endpoint.viewer(), Options::codec);
    let viewers = std::iter::repeat_n(viewer, flags.viewers.unwrap_or_default());
    let Some(size) = flags.own_views else { return viewers.collect() };
    let world = ["width", "height"].map(|side| status[side].as_u64().unwrap_or_default() as u32);
    viewers.zip(scattered_views(world, size, 1)).map(|(viewer, view)| viewer.view(view)).collect()
}

/// Prints the report, and returns what went wrong for the viewers, if anything.
async fn run(flags: &Flags) -> Result<Option<String>, LoadError> {
    let endpoint = Endpoint::new(&flags.url, &flags.world, flags.token.as_deref())?;
    let viewers = viewers(flags, &endpoint, &endpoint.status().await?);
    let compositing = flags.compositing.min(viewers.len());
    let group = ViewerGroup::join(viewers, compositing).await?;
    let (time, before) = (Duration::from_secs(flags.seconds), endpoint.status().await?);
    let writing = async {
        let Some(connections) = flags.writers else { return Ok(None) };
        let pause = Duration::from_millis(flags.pause);
        Writers { connections, write: flags.write, list: flags.list, pause }.run(&endpoint, time).await.map(Some)
    };
    let (viewing, writing) = futures_util::future::try_join(async { Ok(group.measure(time).await) }, writing).await?;
    let after = endpoint.status().await?;
    let gain = |name: &str| after[name].as_u64().zip(before[name].as_u64()).map(|(new, old)| new.saturating_sub(old));
    let report = json!({
        "ticks": gain("tick"),
        "late_ticks": gain("late_ticks"),
        "viewing": flags.viewers.map(|_| &viewing),
        "writing": writing,
    });
    println!("{report}");
    Ok(viewing.fault())
}
