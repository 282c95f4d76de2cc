//! The counters that one world's journal recorder and journal writer share without a lock.

use std::{
    sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use crate::memory::{Category, MemoryBudget, Reservation};

pub(super) struct SharedState {
    /// The estimated bytes of the batches that are not stored yet.
    pub backlog: Reservation,
    /// The uncompressed size of the segments since the last snapshot.
    pub bytes_since_snapshot: AtomicUsize,
    pub segments_since_snapshot: AtomicUsize,
    pub is_snapshot_pending: AtomicBool,
    /// The stored size of the last snapshot.
    pub snapshot_bytes: AtomicUsize,
    /// How long the last snapshot took to encode.
    pub snapshot_time: AtomicDuration,
    /// How long the last hash of the world took.
    pub hash_time: AtomicDuration,
    /// The last tick that the world may run, given what is stored. It applies only to a world under a lease.
    pub tick_limit: AtomicU64,
}

impl SharedState {
    pub fn new(budget: &MemoryBudget) -> Self {
        Self {
            backlog: budget.reservation(Category::Journal),
            bytes_since_snapshot: AtomicUsize::default(),
            segments_since_snapshot: AtomicUsize::default(),
            is_snapshot_pending: AtomicBool::default(),
            snapshot_bytes: AtomicUsize::default(),
            snapshot_time: AtomicDuration::default(),
            hash_time: AtomicDuration::default(),
            tick_limit: AtomicU64::default(),
        }
    }
}

/// A duration in whole microseconds.
#[derive(Default)]
pub(super) struct AtomicDuration(AtomicU64);

impl AtomicDuration {
    pub fn set(&self, time: Duration) {
        self.0.store(time.as_micros() as u64, Relaxed);
    }

    pub fn get(&self) -> Duration {
        Duration::from_micros(self.0.load(Relaxed))
    }
}
