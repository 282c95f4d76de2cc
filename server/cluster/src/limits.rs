//! The limits and timeouts of a cluster.

use std::time::Duration;

/// How often a node renews its lease.
pub const RENEWAL_INTERVAL: Duration = Duration::from_secs(1);
/// How long a lease is valid for its holder, from the moment when a renewal was sent.
pub const LEASE_DURATION: Duration = Duration::from_millis(4_800);
/// A node whose last renewal was seen this long ago is suspected to have failed, and gets no more worlds.
pub const SUSPECT_TIMEOUT: Duration = Duration::from_millis(2_500);
/// A node whose last renewal was seen this long ago loses its lease. It exceeds [`LEASE_DURATION`], so that the holder
/// has stopped by then even if the two clocks run at slightly different rates.
pub const LEASE_EXPIRY: Duration = Duration::from_secs(5);
/// How long writes in flight get to finish before their world is handed over.
pub const DRAIN_TIMEOUT: Duration = Duration::from_millis(300);
/// The most worlds that a node recovers at once, and the most that it assigns at once.
pub const CONCURRENT_MOVES: usize = 32;
/// How long NATS may take to answer.
pub const NATS_TIMEOUT: Duration = Duration::from_secs(4);
/// How long JetStream may take to be ready when a node starts.
pub const STARTUP_TIMEOUT: Duration = Duration::from_secs(30);
/// The least `max_payload` that NATS has to allow.
pub const REQUIRED_MAX_PAYLOAD: usize = 1_000_000;
/// The most bytes in one message of a journal.
pub const JOURNAL_MESSAGE_BYTES: usize = 512 << 10;
/// A segment or a snapshot of more bytes goes to the object store.
pub const INLINE_BYTES: usize = 64 << 10;
/// A node that has this many RPC streams open accepts no more.
pub const RPC_STREAMS: usize = 65_536;
/// The most messages of one RPC stream that have been sent and not yet read.
pub const RPC_WINDOW: u32 = 16;
/// An RPC stream breaks when its peer has been silent for this long.
pub const RPC_IDLE_TIMEOUT: Duration = Duration::from_secs(5);
/// The most bytes of an HTTP body in one message between nodes.
pub const BODY_PART_BYTES: usize = 64 << 10;
