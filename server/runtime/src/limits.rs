//! The limits of the runtime. Those of a single world are in the engine.

use std::{num::NonZero, sync::LazyLock, thread, time::Duration};

/// The most JSON values in one object of a request, or in a request that is no list. No real use comes near it.
pub(crate) const JSON_VALUES: usize = 500_000;
/// Up to this `--max-memory`, the program takes its own memory on top.
pub const SMALL_LIMIT: usize = 64 << 20;
/// How much lost time a world makes up for by ticking faster. Older ticks are dropped, and counted as late.
pub const CATCH_UP: Duration = Duration::from_millis(250);
/// The most threads that worlds run on, unless the machine has more than half as many cores.
pub const WORLD_THREADS: usize = 64;
/// A world whose time slices take this long counts as overloaded, and runs at a lower priority.
pub const SLOW_SLICE: Duration = Duration::from_millis(50);
/// For each core, the most overloaded worlds that run at once. The others take turns with them.
pub const OVERLOADED_PER_CORE: usize = 2;
/// The most jobs in one world's mailbox.
pub const QUEUED_JOBS: usize = 16_384;
/// The places in a mailbox beyond [`QUEUED_JOBS`] that only writes may take, so that readers cannot shut them out.
pub const RESERVED_WRITES: usize = 1_024;
/// The most `step` requests that wait for one world.
pub const QUEUED_STEPS: usize = 256;
/// Objects or events in one answer, unless the request says otherwise.
pub const DEFAULT_PAGE: u32 = 1_000;
/// A list up to this long is serialised in place, which is quicker than handing it to another thread.
pub const SHORT_LIST: usize = 100;
/// The most bytes of decoded images in one scene.
pub const SCENE_IMAGES: usize = 2 << 30;
/// The most inputs from one viewer in a second.
pub const INPUT_RATE: u32 = 500;
/// How long after a viewer has left it can return under its id.
pub const RETURN_WINDOW: Duration = Duration::from_secs(60);
/// The most departures of viewers that a world remembers for [`RETURN_WINDOW`].
pub const REMEMBERED_DEPARTURES: usize = 1_024;
/// How long a bot stays a viewer after its last input.
pub const BOT_TIMEOUT: Duration = Duration::from_secs(300);
/// For each core, the most slow reads that run at once. Views and snapshots each get as many.
pub const JOBS_PER_CORE: usize = 4;
/// The most writes that parse, decode or compile at once, unless the machine has more than half as many cores.
pub const WRITE_JOBS: usize = 64;
/// A write of more bytes than this is parsed, decoded and journalled at a lower priority.
pub const LARGE_WRITE: usize = 1 << 20;
/// How long a list or a scrape waits for a resting world to get a thread, before it takes that world's last report.
pub const REPORT_TIMEOUT: Duration = Duration::from_millis(250);

/// One part in so many of the memory budget is kept for viewers and readers, whatever the worlds hold.
pub const READERS_SHARE: usize = 8;
/// Ticks leave one part in so many of the memory budget for requests to grow into.
pub const REQUESTS_SHARE: usize = 8;
/// While memory is short, a world's ticks may still add one part in so many of the budget to it.
pub const TICK_GRACE_SHARE: usize = 64;
/// The events of all worlds take about one part in so many of the memory budget.
pub const EVENTS_SHARE: usize = 8;
/// The events of one world may take one part in so many of the memory budget.
pub const WORLD_EVENTS_SHARE: usize = 16;
/// The input that waits for one world may take one part in so many of the memory budget.
pub const WORLD_INPUT_SHARE: usize = 32;
/// Receipts may take one part in so many of the memory budget.
pub const RECEIPTS_SHARE: usize = 8;
/// A world has few receipts while they take under one part in so many of the room for all.
pub const FEW_RECEIPTS_SHARE: usize = 64;
/// A page of events may take one part in so many of the memory budget.
pub const EVENT_PAGE_SHARE: usize = 64;
/// The most bytes of events in one part of an event stream.
pub const EVENT_STREAM_PAGE_BYTES: usize = 256 << 10;
/// The bytes reserved for an open event stream: what its connection buffers if the reader stalls.
pub const EVENT_STREAM_BYTES: usize = 64 << 10;
/// The bytes reserved for an empty world, with its actor and its journal.
pub const WORLD_BYTES: usize = 8 << 10;
/// The bytes reserved for a bot, which stand for a viewer's connection, and cover the keys that it may hold.
pub const BOT_BYTES: usize = 32 << 10;
/// The bytes reserved for an input that waits in a mailbox or a journal, without its names.
pub const INPUT_BYTES: usize = 512;
/// So many inputs may wait for a world's scripts, however short memory is.
pub const FREE_INPUTS: usize = 256;
/// Connections may take one part in so many of the memory budget, even when all of it is reserved.
pub const CONNECTIONS_SHARE: usize = 32;
/// So may the work on answers to reads, which views would otherwise keep out of a full server.
pub const READS_SHARE: usize = 32;
/// The bytes reserved for a copy of an object, which shares its text, data and bitmap with the original.
pub const OBJECT_COPY_BYTES: usize = 320;
/// A request or a new bitmap of up to this size is never refused. It is also the least that a view reserves.
pub const SMALL_MEMORY: usize = 64 << 10;
/// An answer or a frame of up to this size is covered by the reservation of its connection.
pub const UNTRACKED_BYTES: usize = 4 << 10;
/// How long a write waits for views to give back the memory that it needs.
pub const RECLAIM_TIMEOUT: Duration = Duration::from_secs(2);
/// While memory is short, caches are dropped at most this often.
pub const CACHE_DROP_PERIOD: Duration = Duration::from_millis(250);

/// How often a stored world records its tick. With the time that a commit takes, that is at least once a second.
pub const PROGRESS_PERIOD: Duration = Duration::from_millis(750);
/// The simulation time between two snapshots, which is about what a restart has to spend again.
pub const SNAPSHOT_WORK: Duration = Duration::from_secs(2);
/// The most bytes of journal between two snapshots.
pub const SNAPSHOT_INTERVAL_BYTES: usize = 16 << 20;
/// The most segments between two snapshots in a cluster, where a new owner has to fetch each one.
pub const SNAPSHOT_SEGMENTS: usize = 4_096;
/// The most bytes of one world's writes that wait to be stored.
pub const JOURNAL_BACKLOG: usize = 256 << 20;
/// The most bytes that are gathered into one segment or one commit. A single write may be larger.
pub const GROUP_BYTES: usize = 4 << 20;
/// How long a store may take to answer.
pub const STORE_TIMEOUT: Duration = Duration::from_secs(30);
/// A store gets one second more than [`STORE_TIMEOUT`] for every so many bytes that it has to write.
pub const STORE_BYTES_PER_SECOND: usize = 4 << 20;
/// How often a store that has failed is tried again.
pub const STORE_RETRY: Duration = Duration::from_millis(500);
/// How far event numbers jump after a crash. No world makes so many events within [`STORE_TIMEOUT`].
pub const EVENT_JUMP: u64 = 10_000_000_000;
/// How long the answer to a write with an idempotency key is kept.
pub const KEY_TTL: Duration = Duration::from_secs(600);
/// The most bytes of the answers that are kept for idempotency keys.
pub const RECEIPT_BYTES: usize = 256 << 20;

/// How far a world in a cluster may tick past what is stored.
pub const TICK_LEAD: Duration = Duration::from_secs(2);
/// How long a request waits for its world to have an owner, and a new owner for the viewers to reconnect.
pub const OWNER_WAIT: Duration = Duration::from_secs(3);

/// How many threads can run at once.
pub fn cores() -> usize {
    // The answer is cached, because the standard library reads several files to find it.
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
    *CORES
}
/// The cache of rasterised looks takes at most one part in this many of the memory.
pub(crate) const RASTER_CACHE_SHARE: usize = 24;
/// A cue that is older than this is not played, since it would no longer belong to the picture.
pub const CUE_LIFETIME: Duration = Duration::from_millis(250);
