//! Records the changes of one world on that world's thread, and decides when a hash or a snapshot is due.
//!
//! Nothing here waits, encodes or touches the store.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use spritecast_engine::{Command, Shortage, World};
use tokio::{sync::mpsc, task::JoinHandle};

use super::{
    batch::{Batch, FollowUp, OBJECT_BYTES, PendingRecord, PendingSnapshot},
    commit::Commit,
    record::{Progress, Record},
    shared::SharedState,
    storage::Storage,
    tick_limit::tick_limit,
};
use crate::{
    limits::{JOURNAL_BACKLOG, PROGRESS_PERIOD, SNAPSHOT_INTERVAL_BYTES, SNAPSHOT_SEGMENTS, SNAPSHOT_WORK},
    memory::QueuedInput,
    receipts::PendingReceipt,
    store::LeaseDeadline,
};

/// Hashes, and snapshots that are not due yet, may each cost one part in so many of a world's simulation time.
const WORK_PER_OVERHEAD: u32 = 20;
/// A hash that takes no longer is always worth computing.
const FREE_HASH_TIME: Duration = Duration::from_micros(100);
/// Writes queue behind a hash in the journal, so a world whose hash takes longer is hashed only in its snapshots.
const MAX_HASH_TIME: Duration = Duration::from_millis(10);
/// The least time that hashing one object is assumed to take, which serves until a hash has been timed.
const HASH_TIME_PER_OBJECT: Duration = Duration::from_micros(2);

/// Collects what happens to one world, in order, and passes it in batches to the world's journal writer.
pub(crate) struct JournalRecorder {
    storage: Arc<Storage>,
    lease_deadline: Option<Arc<LeaseDeadline>>,
    shared: Arc<SharedState>,
    /// What was recorded since the last flush.
    batch: Batch,
    /// Bounded by [`SharedState::backlog`].
    queue: mpsc::UnboundedSender<Batch>,
    writer_task: JoinHandle<()>,
    /// The tick of the last record.
    tick: u64,
    changed_since_progress: bool,
    next_progress_at: Instant,
    /// The world's revision at its last hash.
    hashed_revision: Option<u64>,
    work_since_hash: Duration,
    work_since_snapshot: Duration,
}

impl JournalRecorder {
    pub(super) fn new(
        storage: &Arc<Storage>,
        lease_deadline: Option<Arc<LeaseDeadline>>,
        shared: Arc<SharedState>,
        queue: mpsc::UnboundedSender<Batch>,
        writer_task: JoinHandle<()>,
    ) -> Self {
        Self {
            storage: Arc::clone(storage),
            lease_deadline,
            shared,
            batch: Batch::default(),
            queue,
            writer_task,
            tick: 0,
            changed_since_progress: false,
            next_progress_at: next_progress_time(storage, Instant::now()),
            hashed_revision: None,
            work_since_hash: Duration::ZERO,
            work_since_snapshot: Duration::ZERO,
        }
    }

    /// Whether the backlog of unstored writes is small enough to accept another.
    pub fn has_room(&self) -> bool {
        self.shared.backlog.bytes() < JOURNAL_BACKLOG
    }

    /// How many more ticks the world may run before more of it is stored, or its lease is renewed.
    pub fn ticks_allowed(&self, world: &World, now: Instant) -> u64 {
        match &self.lease_deadline {
            None => u64::MAX,
            Some(lease_deadline) if lease_deadline.holds_at(now) => {
                self.shared.tick_limit.load(Relaxed).saturating_sub(world.current_tick())
            }
            Some(_) => 0,
        }
    }

    /// Lets a world tick again whose current state has just been stored, after a stall or a recovery.
    pub fn reset_tick_limit(&self, world: &World) {
        self.shared.tick_limit.store(tick_limit(world), Relaxed);
    }

    /// Records a command that has just been applied.
    pub fn record_command(&mut self, world: &World, mut command: Command) {
        let memory = command.memory();
        let input = command.omit_fields_above(world.feature_level());
        self.tick = world.current_tick();
        self.changed_since_progress = true;
        self.batch.changes_after.get_or_insert(self.tick);
        self.update_batch(world);
        self.batch.memory += OBJECT_BYTES + memory;
        self.batch.records.push(PendingRecord::Ready(Record::Command { tick: self.tick, command, input }));
    }

    /// Keeps the input that was just recorded in its backlog, until it is stored.
    pub fn hold_until_stored(&mut self, input: QueuedInput) {
        self.batch.inputs.push(input);
    }

    /// Records what a tick or a command was refused, with the world's progress `before` it. The next record has to be
    /// that command, or the progress after that tick.
    pub fn record_shortage(&mut self, before: Progress, shortage: Shortage) {
        // A replay cannot work this out, so like a command it has to be undone if it is not stored.
        self.batch.changes_after.get_or_insert(before.tick);
        self.batch.memory += OBJECT_BYTES;
        let record = Record::Progress(Progress { shortage: Some(shortage), ..before });
        self.batch.records.push(PendingRecord::Ready(record));
    }

    /// Records the whole state of a world that has just been created or replaced, at the start of a new segment.
    pub fn record_state(&mut self, world: &World) {
        self.batch.keeps_progress = true;
        self.flush();
        self.batch.changes_after = Some(self.tick);
        self.tick = world.current_tick();
        self.batch.begins_at = Some(self.tick);
        self.update_batch(world);
        self.batch.memory = world.memory();
        self.batch.records.push(PendingRecord::State { tick: self.tick, copy: Box::new(world.snapshot()) });
        self.shared.hash_time.set(Duration::ZERO);
        self.changed_since_progress = true;
        self.work_since_snapshot = Duration::ZERO;
    }

    /// Records that the world is deleted. Nothing more may be recorded, unless the deletion fails to be stored.
    pub fn record_deletion(&mut self) {
        self.batch.changes_after.get_or_insert(self.tick);
        self.batch.records.push(PendingRecord::Ready(Record::Delete));
        self.batch.follow_up = Some(FollowUp::Erase);
    }

    /// Records how far the world has run, with its hash if that is cheap compared with the work since the last hash.
    pub fn record_progress(&mut self, world: &World) {
        let record = if self.is_hash_due(world) {
            self.hashed_revision = Some(world.revision());
            self.work_since_hash = Duration::ZERO;
            self.batch.memory += world.object_count() * OBJECT_BYTES;
            PendingRecord::Unhashed(Progress::of(world), Box::new(world.snapshot()))
        } else {
            PendingRecord::Ready(Record::Progress(Progress::of(world)))
        };
        self.batch.records.push(record);
        self.batch.keeps_progress |= self.changed_since_progress;
        self.update_batch(world);
        self.batch.memory += OBJECT_BYTES;
        self.tick = world.current_tick();
        self.changed_since_progress = false;
    }

    /// Returns a commit that resolves when all that was recorded so far is stored, in the same segment as `receipt`.
    pub fn commit(&mut self, receipt: Option<PendingReceipt>) -> Commit {
        let (waiter, commit) = Commit::channel();
        self.batch.changes_after.get_or_insert(self.tick);
        self.batch.receipts.extend(receipt);
        self.batch.waiters.push(waiter);
        commit
    }

    /// Counts time spent on ticks or commands, which a recovery would have to spend again.
    pub fn add_simulation_time(&mut self, time: Duration) {
        self.storage.simulation_nanos.fetch_add(time.as_nanos() as u64, Relaxed);
        self.work_since_hash += time;
        self.work_since_snapshot = self.work_since_snapshot.saturating_add(time);
    }

    /// Makes a snapshot due at the next call of [`Self::record_if_due`].
    pub(super) fn request_snapshot(&mut self) {
        self.work_since_snapshot = Duration::MAX;
    }

    /// When [`Self::record_if_due`] has to be called, unless something happens to the world before.
    pub fn deadline(&self, world: &World) -> Option<Instant> {
        (!world.settings().paused || self.has_unrecorded_progress(world)).then_some(self.next_progress_at)
    }

    /// Records a snapshot or the world's progress, if either is due.
    pub fn record_if_due(&mut self, world: &World) {
        let now = Instant::now();
        if self.is_snapshot_due() {
            self.record_snapshot(world, false);
        } else if now >= self.next_progress_at && self.has_unrecorded_progress(world) {
            self.record_progress(world);
        }
        if now >= self.next_progress_at {
            self.next_progress_at = next_progress_time(&self.storage, now);
        }
    }

    /// Passes the recorded batch to the journal writer. What was recorded between two flushes is stored atomically.
    pub fn flush(&mut self) {
        let batch = std::mem::take(&mut self.batch);
        if !batch.is_empty() {
            self.shared.backlog.force_grow(batch.memory);
            self.queue.send(batch).ok();
        }
    }

    /// Ends the journal, with a final snapshot if a `world` is given. The returned task ends once everything is stored.
    pub fn close(mut self, world: Option<&World>) -> JoinHandle<()> {
        match world {
            Some(world) => self.record_snapshot(world, true),
            None => self.flush(),
        }
        self.writer_task
    }

    fn record_snapshot(&mut self, world: &World, is_final: bool) {
        let progress = Progress::of(world);
        self.batch.records.push(PendingRecord::Ready(Record::Progress(progress.clone())));
        self.update_batch(world);
        let snapshot = PendingSnapshot { progress, copy: Box::new(world.snapshot()), is_final };
        self.batch.follow_up = Some(FollowUp::Snapshot(snapshot));
        self.shared.is_snapshot_pending.store(true, Relaxed);
        self.tick = world.current_tick();
        self.changed_since_progress = false;
        self.work_since_snapshot = Duration::ZERO;
        self.flush();
    }

    /// Notes in the batch what follows from the world's state at its newest record.
    fn update_batch(&mut self, world: &World) {
        self.batch.tick_limit = Some(tick_limit(world));
        self.batch.feature_level = world.feature_level();
    }

    fn has_unrecorded_progress(&self, world: &World) -> bool {
        self.changed_since_progress || self.tick != world.current_tick()
    }

    fn is_hash_due(&self, world: &World) -> bool {
        let cost = self.shared.hash_time.get().max(HASH_TIME_PER_OBJECT.saturating_mul(world.object_count() as u32));
        let allowance = MAX_HASH_TIME.min(FREE_HASH_TIME + self.work_since_hash / WORK_PER_OVERHEAD);
        cost <= allowance && self.hashed_revision != Some(world.revision())
    }

    /// All worlds share the time of a restart and the room for history. So the more worlds there are, the earlier each
    /// takes its snapshots, but never so early that they cost more than they save.
    fn is_snapshot_due(&self) -> bool {
        let (shared, worlds) = (&self.shared, self.storage.open_journals.load(Relaxed).max(1));
        let min_work = (shared.snapshot_time.get() * WORK_PER_OVERHEAD).max(SNAPSHOT_WORK / WORK_PER_OVERHEAD);
        let work_limit = (SNAPSHOT_WORK / worlds as u32).max(min_work).min(SNAPSHOT_WORK);
        let min_bytes = shared.snapshot_bytes.load(Relaxed).max(SNAPSHOT_INTERVAL_BYTES / 1024);
        let byte_share = SNAPSHOT_INTERVAL_BYTES.min(self.storage.history_limit / 4) / worlds;
        let byte_limit = byte_share.max(min_bytes).min(SNAPSHOT_INTERVAL_BYTES);
        let is_due = self.work_since_snapshot >= work_limit
            || shared.bytes_since_snapshot.load(Relaxed) >= byte_limit
            || (self.lease_deadline.is_some() && shared.segments_since_snapshot.load(Relaxed) >= SNAPSHOT_SEGMENTS);
        is_due && !shared.is_snapshot_pending.load(Relaxed)
    }
}

/// All worlds record their progress at the same moments, so that one transaction of the store holds it all.
fn next_progress_time(storage: &Storage, now: Instant) -> Instant {
    let periods = now.saturating_duration_since(storage.opened_at).div_duration_f64(PROGRESS_PERIOD).floor();
    storage.opened_at + PROGRESS_PERIOD.mul_f64(periods + 1.0)
}
