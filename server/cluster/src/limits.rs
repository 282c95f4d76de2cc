//! The limits and time-outs of a cluster.

use std::time::Duration;

/// How often a node renews its lease.
pub const LEASE_RENEWAL: Duration = Duration::from_secs(1);
/// How long a lease holds after a renewal was sent.
pub const LEASE: Duration = Duration::from_millis(4_800);
/// A node whose last renewal was seen this long ago gets no more worlds.
pub const LEASE_DOUBT: Duration = Duration::from_millis(2_500);
/// A node whose last renewal was seen this long ago loses its worlds.
pub const LEASE_EXPIRY: Duration = Duration::from_secs(5);
/// How long writes in flight get to finish before their world is handed over.
pub const HANDOVER_DRAIN: Duration = Duration::from_millis(300);
/// The most worlds that a node recovers or places at once.
pub const MOVES_AT_ONCE: usize = 32;
/// How long JetStream may take to answer.
pub const NATS_ANSWER: Duration = Duration::from_secs(4);
/// How long JetStream may take to be ready when a node starts.
pub const NATS_START: Duration = Duration::from_secs(30);
/// The least `max_payload` that NATS has to allow.
pub const NATS_MESSAGE: usize = 1_000_000;
/// The most bytes that the journal puts into one message.
pub const NATS_PAYLOAD: usize = 512 << 10;
/// A segment or a snapshot of more bytes goes to the object store.
pub const INLINE_BYTES: usize = 64 << 10;
/// The most requests and views that other nodes have open on one node.
pub const PIPES: usize = 65_536;
/// The most messages of one of those that are on the way.
pub const PIPE_WINDOW: u32 = 16;
/// The most bytes of a body in one message.
pub const PIPE_PART: usize = 64 << 10;
/// The silence after which the other node counts as gone.
pub const PIPE_SILENCE: Duration = Duration::from_secs(5);
