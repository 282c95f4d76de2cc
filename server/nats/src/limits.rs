//! The limits and timeouts of the connections and the streams.

use std::time::Duration;

pub(crate) use spritecast_cluster_state::limits::{NATS_TIMEOUT, RENEWAL_INTERVAL, SUSPECT_TIMEOUT};

/// How long JetStream may take to be ready when a node starts.
pub const STARTUP_TIMEOUT: Duration = Duration::from_secs(30);
/// The least `max_payload` that NATS has to allow.
pub const REQUIRED_MAX_PAYLOAD: usize = 1_000_000;
/// The most bytes that the streams may hold together, unless `--nats-max-bytes` says otherwise.
pub const DEFAULT_STORE_BYTES: u64 = 16 << 30;
/// The least that `--nats-max-bytes` may be.
pub const MIN_STORE_BYTES: usize = 4 << 20;
/// The most bytes of the lease bucket, which are enough for some 300,000 worlds.
pub const LEASE_BUCKET_BYTES: u64 = 64 << 20;
