//! The limits and timeouts of a cluster, apart from those that its state machines and its connections define.

use std::time::Duration;

pub use spritecast_cluster_state::limits::RENEWAL_INTERVAL;
pub use spritecast_nats::limits::{MIN_STORE_BYTES, STARTUP_TIMEOUT};

/// How long a node that leaves may take to hand its worlds over. Those that are left then move as after a crash.
pub const HANDOVER_TIMEOUT: Duration = Duration::from_secs(15);
/// A node that leaves goes on answering until no other has called it for this long. The others take a moment to learn of
/// its worlds' new owners, and could not tell whether a write that it left unanswered was applied.
pub const LINGER_QUIET: Duration = Duration::from_millis(100);
/// The longest that it waits for that.
pub const LINGER_TIMEOUT: Duration = Duration::from_secs(2);
/// The most worlds that a node recovers at once, and the most that it assigns at once.
pub const CONCURRENT_MOVES: usize = 32;
/// The most bytes in one message of a journal.
pub const JOURNAL_MESSAGE_BYTES: usize = 512 << 10;
/// A segment or a snapshot of more bytes goes to the object store.
pub const INLINE_BYTES: usize = 64 << 10;
/// While the journals' stream is nearly empty it takes snapshots up to this size, which spares a handover the object store's
/// round trips. A snapshot holds a world twice: as it is, and as the scene that a reset goes back to.
pub const INLINE_SNAPSHOT_BYTES: usize = 2 * INLINE_BYTES;
/// The most bytes in one message of a blob.
pub const BLOB_CHUNK_BYTES: usize = 128 << 10;
/// How often the streams and the lease bucket are checked, and needless blobs are looked for.
pub const MAINTENANCE_INTERVAL: Duration = Duration::from_secs(60);
/// How long after a node has taken a world over it looks for needless blobs. Other worlds may be moving too.
pub const COLLECTION_DELAY: Duration = Duration::from_secs(1);
/// An upload that has not grown for this long has failed, or its node has lost its lease.
pub const ABANDONED_UPLOAD_WAIT: Duration = Duration::from_secs(10);
/// A node that has this many RPC streams open accepts no more.
pub const RPC_STREAMS: usize = 65_536;
/// The most messages of one RPC stream that have been sent and not yet read.
pub const RPC_WINDOW: u32 = 16;
/// The most bytes of large messages that are on their way to one node, over all streams. NATS drops the connection of a
/// node for which more than its `max_pending` waits, 64 MB by default.
pub const RPC_PEER_WINDOW_BYTES: usize = 5 << 20;
/// A message between nodes is large from this size on. A smaller one never waits behind those of other streams.
pub const RPC_LARGE_BYTES: usize = 8 << 10;
/// An RPC stream breaks when its peer has been silent for this long.
pub const RPC_IDLE_TIMEOUT: Duration = Duration::from_secs(5);
/// The most bytes of an HTTP body in one message between nodes.
pub const BODY_PART_BYTES: usize = 64 << 10;
