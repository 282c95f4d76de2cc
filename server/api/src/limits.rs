//! The limits of the HTTP API and of streams, and the flags that set limits. The other crates name their own.

use std::time::Duration;

use spritecast_documents::SceneLimits;
use spritecast_engine::Tuning;
use spritecast_runtime::limits::{SMALL_LIMIT, cores};

/// The most ticks in one `step`.
pub(crate) const STEP_TICKS: u32 = 100_000;
/// The most worlds in one `POST /v1/step`.
pub(crate) const STEPPED_WORLDS: usize = 10_000;
/// The most objects or events in one answer.
pub(crate) const PAGE: u32 = 100_000;
/// The longest that a long poll waits for an event.
pub(crate) const LONGEST_POLL: Duration = Duration::from_secs(3_600);
/// The most bytes in one input of a bot.
pub(crate) const INPUT_BYTES: usize = 4096;
/// The most bytes in an idempotency key.
pub(crate) const KEY_BYTES: usize = 255;
/// The most bytes in a token's secret.
pub(crate) const SECRET_BYTES: usize = 4096;
/// The most bytes in the tokens file.
pub(crate) const TOKENS_FILE: usize = 4 << 20;
/// The most connections that wait to be accepted.
pub(crate) const BACKLOG: u32 = 4096;
/// The most bytes in a request's header.
pub(crate) const HEADER_BYTES: usize = 64 * 1024;
/// How long the rest of a refused request's body is read, so that its sender gets to see the answer.
pub(crate) const LINGER: Duration = Duration::from_secs(10);
/// The longest silence on an event stream.
pub(crate) const KEEP_ALIVE: Duration = Duration::from_secs(2);
/// The bytes reserved for a connection: its buffers, its task, and its viewer if it has one.
pub(crate) const CONNECTION_MEMORY: usize = 32 << 10;
/// The most that the process takes beyond what is counted: its code, its threads, and what the allocator keeps.
const UNCOUNTED_MEMORY: usize = 56 << 20;
/// Without `--max-script-budget`, a world may have the default budget once for each so much of `--max-memory`.
const MEMORY_PER_SCRIPT_BUDGET: usize = 256 << 20;
/// The least `--max-memory`.
const LEAST_MEMORY: usize = 16 << 20;

/// The most messages that wait for one viewer's socket. Past it, the viewer skips frames.
pub(crate) const QUEUED_MESSAGES: usize = 16;
/// The least time between two moves of one viewer's view. Of the moves that it asks for in between, the last counts.
pub(crate) const SCROLL_PERIOD: Duration = Duration::from_millis(15);
/// The least time between two whole pictures that one viewer asks for.
pub(crate) const REFRESH_PERIOD: Duration = Duration::from_millis(500);
/// How long a viewer gets to read why its stream ends.
pub(crate) const CLOSING: Duration = Duration::from_secs(2);

/// The limits that flags change.
#[derive(Clone, Copy, Debug, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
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
    /// The greatest `script_budget` of a world. For each 80,000,000, a handler may briefly take 64 MiB [default: 80,000,000 for each 256 MiB of --max-memory]
    #[arg(long = "max-script-budget", env = "SPRITECAST_MAX_SCRIPT_BUDGET", value_name = "WORK", global = true)]
    pub script_budget: Option<u32>,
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
    /// The part of `--max-memory` that is set aside for the program. From twice [`SMALL_LIMIT`] on, the process may take
    /// a quarter more than the limit, and this is what that quarter lacks of [`UNCOUNTED_MEMORY`].
    pub fn program_memory(&self) -> usize {
        UNCOUNTED_MEMORY.saturating_sub(self.memory / 4).min(self.memory.saturating_sub(SMALL_LIMIT) / 2)
    }

    /// Those that apply to a scene file.
    pub fn for_scenes(&self) -> SceneLimits {
        SceneLimits { file_bytes: self.scene, tuning: self.tuning() }
    }

    /// How worlds are run within these limits.
    pub fn tuning(&self) -> Tuning {
        let budgets = u32::try_from(self.memory / MEMORY_PER_SCRIPT_BUDGET).unwrap_or(u32::MAX);
        let max_script_budget =
            self.script_budget.unwrap_or(spritecast_engine::limits::SCRIPT_BUDGET.saturating_mul(budgets));
        Tuning {
            max_objects: self.objects,
            max_script_budget,
            scripts: &spritecast_script::Luau,
            threads: cores(),
            ..Tuning::default()
        }
    }
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().parse().ok().filter(|seconds| (0.001..=1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("this is not a time; write seconds from 0.001 to 1000000, as in 30")
}

fn parse_memory(text: &str) -> Result<usize, String> {
    let too_small =
        || format!("this is below the least of {} MiB; write a size with its unit, as in 512MiB", LEAST_MEMORY >> 20);
    Some(parse_size(text)?).filter(|bytes| *bytes >= LEAST_MEMORY).ok_or_else(too_small)
}

/// Reads a number of bytes, as in `4096`, `64MiB` or `1.5 GB`.
pub fn parse_size(text: &str) -> Result<usize, String> {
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
