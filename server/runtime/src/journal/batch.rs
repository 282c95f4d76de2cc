//! The unit that a world hands over to be stored: cheap copies, which another thread turns into records.

use std::time::Instant;

use spritecast_engine::{FeatureLevel, Rules, Snapshot};

use super::{
    commit::CommitSender,
    record::{Progress, Record},
    shared::SharedState,
};
use crate::{limits::GROUP_BYTES, memory::QueuedInput, receipts::PendingReceipt, store::StoreError};

/// The estimated memory of one queued record, or of the copy of an object.
pub(super) const OBJECT_BYTES: usize = 256;

/// A record that may still need slow work, which is kept off the world's thread.
pub(super) enum PendingRecord {
    Ready(Record),
    /// A progress record that still needs the hash of this copy of the world.
    Unhashed(Progress, Box<Snapshot>),
    /// A state record that still has to be made from this copy of the world.
    State {
        tick: u64,
        copy: Box<Snapshot>,
    },
}

impl PendingRecord {
    /// Does the slow work. The time that a hash takes is stored in `shared`.
    pub fn into_record(self, max_objects: usize, shared: &SharedState) -> Record {
        match self {
            Self::Ready(record) => record,
            Self::Unhashed(progress, copy) => hashed_progress(progress, &copy, shared),
            Self::State { tick, copy } => state_record(tick, *copy, max_objects),
        }
    }
}

/// Makes a progress record that has the hash of `copy`, and stores the time that hashing took in `shared`.
pub(super) fn hashed_progress(progress: Progress, copy: &Snapshot, shared: &SharedState) -> Record {
    let start = Instant::now();
    let hash = Some(copy.hash());
    shared.hash_time.set(start.elapsed());
    Record::Progress(Progress { hash, ..progress })
}

pub(super) fn state_record(tick: u64, copy: Snapshot, max_objects: usize) -> Record {
    let release = env!("CARGO_PKG_VERSION").into();
    Record::State { tick, release, max_objects, rules: Rules::CURRENT, world: Box::new(copy.into_checkpoint()) }
}

/// A copy of a world, to be stored as a snapshot.
pub(super) struct PendingSnapshot {
    pub progress: Progress,
    pub copy: Box<Snapshot>,
    /// This is the last snapshot before a clean exit.
    pub is_final: bool,
}

/// What the journal writer does after it has stored a batch.
pub(super) enum FollowUp {
    Snapshot(PendingSnapshot),
    /// The batch deleted the world, so its history is to be dropped.
    Erase,
}

/// Records that are stored together, in one segment, or not at all.
#[derive(Default)]
pub(super) struct Batch {
    pub records: Vec<PendingRecord>,
    pub receipts: Vec<PendingReceipt>,
    /// The writes that wait for the batch to be stored.
    pub waiters: Vec<CommitSender>,
    /// If the batch starts with a new or replaced world, the tick of that world.
    pub begins_at: Option<u64>,
    /// The tick before the batch's first change, or `None` if it records only the passing of time.
    pub changes_after: Option<u64>,
    /// The batch's progress records verify earlier changes, so they have to stay in the history.
    pub keeps_progress: bool,
    pub follow_up: Option<FollowUp>,
    /// The last tick that the world may run once the batch is stored.
    pub tick_limit: Option<u64>,
    /// The level of the world after the batch's last record.
    pub feature_level: FeatureLevel,
    /// The estimated bytes that the batch holds.
    pub memory: usize,
    /// The viewers' input among the records, which counts as waiting until the batch is dropped.
    pub inputs: Vec<QueuedInput>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.waiters.is_empty()
    }

    /// Whether `next` can go into the same segment as this batch.
    pub fn can_merge(&self, next: &Self) -> bool {
        self.follow_up.is_none() && next.begins_at.is_none() && self.memory + next.memory <= GROUP_BYTES
    }

    pub fn merge(&mut self, next: Self) {
        self.records.extend(next.records);
        self.receipts.extend(next.receipts);
        self.waiters.extend(next.waiters);
        self.changes_after = self.changes_after.or(next.changes_after);
        self.keeps_progress |= next.keeps_progress;
        self.follow_up = next.follow_up;
        self.tick_limit = next.tick_limit.or(self.tick_limit);
        self.feature_level = self.feature_level.max(next.feature_level);
        self.memory += next.memory;
        self.inputs.extend(next.inputs);
    }

    /// Whether the batch only says how far the world has ticked, so that the next such batch may overwrite it.
    pub fn is_only_progress(&self) -> bool {
        self.changes_after.is_none() && self.follow_up.is_none() && !self.keeps_progress
    }

    /// Whether the batch ends with the deletion of its world.
    pub fn is_deletion(&self) -> bool {
        matches!(self.follow_up, Some(FollowUp::Erase))
    }

    /// Tells the waiting writes whether the batch was stored.
    pub fn notify_waiters(&mut self, outcome: &Result<(), StoreError>) {
        for waiter in self.waiters.drain(..) {
            waiter.send(outcome.clone()).ok();
        }
    }
}
