//! The timeouts that the rules depend on.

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
/// How long NATS may take to answer.
pub const NATS_TIMEOUT: Duration = Duration::from_secs(4);
