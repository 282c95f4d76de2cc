//! Every limit of the server, by name. Those of a world are in the engine.

use std::{num::NonZero, sync::LazyLock, thread, time::Duration};

use clap::{Args, FromArgMatches};
use spritecast_engine::Tuning;

/// How far a world that fell behind catches up.
pub(crate) const CATCH_UP: Duration = Duration::from_millis(250);
/// Threads that worlds run on, on a machine with few cores.
pub(crate) const WORLD_THREADS: usize = 64;
/// Requests that wait for one world.
pub(crate) const QUEUED_JOBS: usize = 16_384;
/// `step` requests that wait for one world.
pub(crate) const QUEUED_STEPS: usize = 256;
/// Ticks in one `step`.
pub(crate) const STEP_TICKS: u32 = 100_000;
/// Objects or events in one answer.
pub(crate) const PAGE: u32 = 100_000;
/// Objects or events in one answer, unless the request says otherwise.
pub(crate) const DEFAULT_PAGE: u32 = 1_000;
/// How long an empty answer about events is held back.
pub(crate) const WAIT: Duration = Duration::from_secs(3_600);
/// JSON values in one object of a request, or in a request that is no list. Well above the largest of use.
pub(crate) const JSON_VALUES: usize = 500_000;
/// Bytes of decoded images in one scene.
pub(crate) const SCENE_IMAGES: usize = 2 << 30;
/// Inputs from one viewer in a second.
pub(crate) const INPUT_RATE: u32 = 500;
/// Bytes in one input.
pub(crate) const INPUT_BYTES: usize = 4096;
/// Messages that wait for one viewer's socket. Past it, the viewer skips frames.
pub(crate) const QUEUED_MESSAGES: usize = 16;
/// The least time between two moves of one viewer's view. Of the wishes in between, the last counts.
pub(crate) const SCROLL_PERIOD: Duration = Duration::from_millis(15);
/// The least time between two fresh pictures that one viewer asks for.
pub(crate) const REFRESH_PERIOD: Duration = Duration::from_millis(500);
/// How long a viewer gets to read why its stream ends.
pub(crate) const CLOSING: Duration = Duration::from_secs(2);
/// Requests that decode, draw or serialise at once, on a machine with few cores.
pub(crate) const SLOW_JOBS: usize = 8;
/// One part in so many of `--max-memory` is kept for reading and changing what is there.
pub(crate) const UPKEEP_SHARE: usize = 8;
/// Connections may have one part in so many of `--max-memory`, even when all of it is taken.
pub(crate) const CONNECTIONS_SHARE: usize = 32;
/// The memory that a connection counts for: its buffers, its task, and its viewer if it has one.
pub(crate) const CONNECTION_MEMORY: usize = 32 << 10;
/// The memory that a copy of an object counts for, without what it shares with the object.
pub(crate) const COPY_MEMORY: usize = 320;
/// Memory that a request, a view or a look gets without asking.
pub(crate) const SMALL_MEMORY: usize = 64 << 10;
/// The least `--max-memory`.
const LEAST_MEMORY: usize = 16 << 20;
/// While memory is short, caches are dropped at most this often.
pub(crate) const CACHE_PERIOD: Duration = Duration::from_millis(250);
/// How long a scrape of the metrics waits for a world.
pub(crate) const SCRAPE: Duration = Duration::from_secs(3);
/// Bytes in a token's secret.
pub(crate) const SECRET_BYTES: usize = 4096;
/// Bytes in the tokens file.
pub(crate) const TOKENS_FILE: usize = 4 << 20;
/// Connections that wait to be accepted.
pub(crate) const BACKLOG: u32 = 4096;
/// Bytes in a request's header.
pub(crate) const HEADER_BYTES: usize = 64 * 1024;
/// How long the rest of a refused request's body is read, so that its sender gets to see the answer.
pub(crate) const LINGER: Duration = Duration::from_secs(10);
/// The longest silence on an event stream.
pub(crate) const KEEP_ALIVE: Duration = Duration::from_secs(2);
/// How long a bot stays a viewer after its last input.
pub(crate) const BOT_SILENCE: Duration = Duration::from_secs(300);
/// How often a stored world notes its tick. With the time that a commit takes, that is at least once a second.
pub(crate) const NOTE_PERIOD: Duration = Duration::from_millis(750);
/// The simulation work between two snapshots, which is about what a restart has to do again.
pub(crate) const SNAPSHOT_WORK: Duration = Duration::from_secs(2);
/// Bytes of journal between two snapshots.
pub(crate) const SNAPSHOT_JOURNAL: usize = 16 << 20;
/// Segments between two snapshots in a cluster, where a new owner has to ask for each.
pub(crate) const SNAPSHOT_SEGMENTS: usize = 4_096;
/// Bytes of one world's writes that wait to be stored.
pub(crate) const JOURNAL_BACKLOG: usize = 256 << 20;
/// Bytes that are gathered into one segment or one commit. A single write may be larger.
pub(crate) const GROUP_BYTES: usize = 4 << 20;
/// How long a store may take to answer, and the bytes that earn it one more second.
pub(crate) const STORE_STALL: Duration = Duration::from_secs(30);
pub(crate) const STORE_RATE: usize = 4 << 20;
/// How often a store that has failed is tried again.
pub(crate) const STORE_RETRY: Duration = Duration::from_millis(500);
/// Bytes that have to fit on a disk that was full, before the worlds go on.
pub(crate) const DISK_ROOM: usize = 512 << 10;
/// How far event numbers jump after a crash. No world makes so many events within [`STORE_STALL`].
pub(crate) const EVENT_JUMP: u64 = 10_000_000_000;
/// How long an idempotency key counts.
pub(crate) const KEY_LIFE: Duration = Duration::from_secs(600);
/// Bytes in an idempotency key.
pub(crate) const KEY_BYTES: usize = 255;
/// Bytes of the answers that are kept for idempotency keys.
pub(crate) const RECEIPT_BYTES: usize = 256 << 20;
/// How often a node renews its lease, and for how long that holds.
pub(crate) const LEASE_RENEWAL: Duration = Duration::from_secs(1);
pub(crate) const LEASE: Duration = Duration::from_millis(4_800);
/// The silence after which a node gets no more worlds, and that after which it loses those it has.
pub(crate) const LEASE_DOUBT: Duration = Duration::from_millis(2_500);
pub(crate) const LEASE_EXPIRY: Duration = Duration::from_secs(5);
/// How far a world in a cluster may tick past what is stored.
pub(crate) const TICK_LEAD: Duration = Duration::from_secs(2);
/// How long a request waits for its world to have an owner, and a new owner for the viewers to come back.
pub(crate) const OWNER_WAIT: Duration = Duration::from_secs(3);
/// How long writes in flight get to finish before their world is handed over.
pub(crate) const HANDOVER_DRAIN: Duration = Duration::from_millis(300);
/// Worlds that a node takes up or places at once.
pub(crate) const MOVES_AT_ONCE: usize = 32;
/// How long JetStream may take to answer, and to be ready when a node starts.
pub(crate) const NATS_ANSWER: Duration = Duration::from_secs(4);
pub(crate) const NATS_START: Duration = Duration::from_secs(30);
/// Bytes in a message that NATS has to take, and the most that the journal puts into one.
pub(crate) const NATS_MESSAGE: usize = 1_000_000;
pub(crate) const NATS_PAYLOAD: usize = 512 << 10;
/// Bytes in a segment or a snapshot, past which it goes to the object store.
pub(crate) const INLINE_BYTES: usize = 64 << 10;
/// Requests and views that other nodes have open on one node.
pub(crate) const PIPES: usize = 65_536;
/// Messages of one of those that are on the way, and the bytes of a body in one message.
pub(crate) const PIPE_WINDOW: u32 = 16;
pub(crate) const PIPE_PART: usize = 64 << 10;
/// The silence after which the other node counts as gone.
pub(crate) const PIPE_SILENCE: Duration = Duration::from_secs(5);

/// The limits that flags change.
#[derive(Clone, Copy, Debug, clap::Args)]
#[command(next_help_heading = "Limits")]
pub(crate) struct Limits {
    /// Memory for worlds, images, views, queues and requests together; past it the answer is 503
    #[arg(long = "max-memory", env = "SPRITECAST_MAX_MEMORY", value_name = "SIZE", default_value = "4GiB")]
    #[arg(value_parser = parse_memory)]
    pub memory: usize,
    /// The largest request body, other than a scene
    #[arg(long = "max-body", env = "SPRITECAST_MAX_BODY", value_name = "SIZE", default_value = "64MiB", value_parser = parse_size)]
    pub body: usize,
    /// The largest scene, and the largest file that one names
    #[arg(long = "max-scene", env = "SPRITECAST_MAX_SCENE", value_name = "SIZE", default_value = "512MiB", value_parser = parse_size)]
    #[arg(id = "max_scene", global = true)]
    pub scene: usize,
    /// Objects in one world
    #[arg(long = "max-objects", env = "SPRITECAST_MAX_OBJECTS", value_name = "N", global = true)]
    #[arg(default_value_t = spritecast_engine::limits::OBJECTS)]
    pub objects: usize,
    /// Worlds in this server
    #[arg(long = "max-worlds", env = "SPRITECAST_MAX_WORLDS", value_name = "N", default_value_t = 1_000)]
    pub worlds: usize,
    /// Viewers and bots of all worlds together
    #[arg(long = "max-viewers", env = "SPRITECAST_MAX_VIEWERS", value_name = "N", default_value_t = 10_000)]
    pub viewers: usize,
    /// Distinct views that are sent with the `pixels` codec
    #[arg(long = "max-pixel-views", env = "SPRITECAST_MAX_PIXEL_VIEWS", value_name = "N", default_value_t = 64)]
    pub pixel_views: usize,
    /// How long a request's header, or the next part of a body or an answer, may take
    #[arg(long = "stall-timeout", env = "SPRITECAST_STALL_TIMEOUT", value_name = "SECONDS", default_value = "30")]
    #[arg(value_parser = parse_seconds)]
    pub stall: Duration,
    /// How long requests in flight get to finish when the server stops
    #[arg(long, env = "SPRITECAST_DRAIN", value_name = "SECONDS", default_value = "2", value_parser = parse_seconds)]
    pub drain: Duration,
}

impl Limits {
    /// The limits of a server that is started without flags.
    pub fn usual() -> &'static Self {
        static USUAL: LazyLock<Limits> = LazyLock::new(|| {
            let matches = Limits::augment_args(clap::Command::new("")).get_matches_from([""]);
            Limits::from_arg_matches(&matches).expect("every limit has a default")
        });
        &USUAL
    }

    /// How worlds are run within these limits.
    pub fn tuning(&self) -> Tuning {
        Tuning { max_objects: self.objects, threads: cores(), ..Tuning::default() }
    }
}

/// How many threads can run at once.
pub(crate) fn cores() -> usize {
    // Finding out reads several files.
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
    *CORES
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().parse().ok().filter(|seconds| (0.001..=1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("this is not a time; write seconds from 0.001 to 1000000, as in 30")
}

fn parse_memory(text: &str) -> Result<usize, String> {
    let too_small =
        || format!("this is below the least of {} MiB; write a size with its unit, as in 512MiB", LEAST_MEMORY >> 20);
    Some(parse_size(text)?).filter(|bytes| *bytes >= LEAST_MEMORY).ok_or_else(too_small)
}

/// Reads a number of bytes, as in `4096`, `64MiB` or `1.5 GB`.
pub(crate) fn parse_size(text: &str) -> Result<usize, String> {
    let (number, unit) = text.split_at(text.find(|c: char| c.is_alphabetic()).unwrap_or(text.len()));
    let unit = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => Some(1u64),
        "kb" => Some(1_000),
        "mb" => Some(1_000_000),
        "gb" => Some(1_000_000_000),
        "tb" => Some(1_000_000_000_000),
        "k" | "kib" => Some(1 << 10),
        "m" | "mib" => Some(1 << 20),
        "g" | "gib" => Some(1 << 30),
        "t" | "tib" => Some(1 << 40),
        _ => None,
    };
    let number = number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0);
    let bytes = number.zip(unit).map(|(number, unit)| (number * unit as f64) as usize);
    bytes.ok_or_else(|| "this is not a size; write one as in 4096, 512KiB or 2GiB".into())
}
