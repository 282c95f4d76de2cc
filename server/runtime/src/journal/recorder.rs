//! A world's end of its journal. Nothing here waits, encodes or touches the store.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use spritecast_engine::{Command, World};
use tokio::{sync::mpsc, task::JoinHandle};

use super::{
    Commit, Storage,
    batch::{self, Batch, Draft, OBJECT_BYTES, Sequel},
    horizon::horizon,
    record::{Note, Record},
};
use crate::limits::{JOURNAL_BACKLOG, NOTE_PERIOD, SNAPSHOT_JOURNAL, SNAPSHOT_SEGMENTS, SNAPSHOT_WORK};
use crate::receipts::PendingReceipt;
use crate::store::LeaseDeadline;

/// A world spends about this many times as long on its own work as on hashes, or on snapshots that come early.
const THRIFT: u32 = 20;
/// A hash that takes this long is free.
const CHEAP_HASH: Duration = Duration::from_micros(100);
/// Writes wait behind a hash in the journal, so one that takes longer than this is left to the snapshots.
const DEAR_HASH: Duration = Duration::from_millis(10);
/// What hashing an object takes, until that has been measured.
const OBJECT_HASH: Duration = Duration::from_micros(2);

/// What a world and its scribe tell each other without waiting.
#[derive(Default)]
pub(super) struct Gauges {
    /// The weight of the batches that are not stored yet.
    pub backlog: AtomicUsize,
    /// The text of the segments since the last snapshot.
    pub journal_bytes: AtomicUsize,
    /// How many they are.
    pub segments: AtomicUsize,
    pub snapshot_under_way: AtomicBool,
    /// Of the last snapshot: its stored size, and how long it took to make.
    pub snapshot_bytes: AtomicUsize,
    pub snapshot_time: Timing,
    /// How long the last hash took.
    pub hash_time: Timing,
    /// The last tick that what is stored allows.
    pub horizon: AtomicU64,
}

#[derive(Default)]
pub(super) struct Timing(AtomicU64);

impl Timing {
    pub fn set(&self, time: Duration) {
        self.0.store(time.as_micros() as u64, Relaxed);
    }

    fn get(&self) -> Duration {
        Duration::from_micros(self.0.load(Relaxed))
    }
}

/// Takes down what happens to one world, in order.
pub(crate) struct Journal {
    storage: Arc<Storage>,
    lease_deadline: Option<Arc<LeaseDeadline>>,
    gauges: Arc<Gauges>,
    batch: Batch,
    /// [`Gauges::backlog`] bounds it.
    queue: mpsc::UnboundedSender<Batch>,
    scribe: JoinHandle<()>,
    /// The tick of the last record.
    tick: u64,
    /// Whether a change was taken down since the last note.
    changed: bool,
    next_note: Instant,
    hashed_revision: Option<u64>,
    work_since_hash: Duration,
    work_since_snapshot: Duration,
}

impl Journal {
    pub(super) fn new(
        storage: &Arc<Storage>,
        lease_deadline: Option<Arc<LeaseDeadline>>,
        gauges: Arc<Gauges>,
        queue: mpsc::UnboundedSender<Batch>,
        scribe: JoinHandle<()>,
    ) -> Self {
        let (batch, tick, changed, hashed_revision, work_since_hash, work_since_snapshot) = Default::default();
        let (storage, next_note) = (Arc::clone(storage), next_note(storage, Instant::now()));
        Self {
            storage,
            lease_deadline,
            gauges,
            batch,
            queue,
            scribe,
            tick,
            changed,
            next_note,
            hashed_revision,
            work_since_hash,
            work_since_snapshot,
        }
    }

    /// Whether the store keeps up well enough to take another write.
    pub fn has_room(&self) -> bool {
        self.gauges.backlog.load(Relaxed) < JOURNAL_BACKLOG
    }

    /// How many more ticks the world may run for now.
    pub fn ticks_allowed(&self, world: &World, now: Instant) -> u64 {
        match &self.lease_deadline {
            None => u64::MAX,
            Some(lease_deadline) if lease_deadline.holds_at(now) => {
                self.gauges.horizon.load(Relaxed).saturating_sub(world.current_tick())
            }
            Some(_) => 0,
        }
    }

    /// For a world that has just been stored as it is, after a stall or a recovery.
    pub fn resumed(&self, world: &World) {
        self.gauges.horizon.store(horizon(world), Relaxed);
    }

    /// Takes down a command that has just been applied.
    pub fn command(&mut self, world: &World, command: Command) {
        (self.tick, self.changed) = (world.current_tick(), true);
        self.batch.changes_after.get_or_insert(self.tick);
        self.batch.horizon = Some(horizon(world));
        self.batch.weight += batch::weight(&command);
        self.batch.drafts.push(Draft::Ready(Record::Command { tick: self.tick, command }));
    }

    /// Takes down a world that has just been created or replaced.
    pub fn begin(&mut self, world: &World) {
        self.batch.lasting = true;
        self.flush();
        self.batch.changes_after = Some(std::mem::replace(&mut self.tick, world.current_tick()));
        (self.batch.begins, self.batch.horizon) = (Some(self.tick), Some(horizon(world)));
        self.batch.weight = world.memory();
        self.batch.drafts.push(Draft::State(self.tick, Box::new(world.snapshot())));
        self.gauges.hash_time.set(Duration::ZERO);
        (self.changed, self.work_since_snapshot) = (true, Duration::ZERO);
    }

    /// Takes down that the world is deleted. Nothing may follow, unless that cannot be stored.
    pub fn delete(&mut self) {
        self.batch.changes_after.get_or_insert(self.tick);
        self.batch.drafts.push(Draft::Ready(Record::Delete));
        self.batch.sequel = Some(Sequel::Removal);
    }

    /// Takes down how far the world has come, with its hash if that is cheap beside the work done since the last.
    pub fn note(&mut self, world: &World) {
        let cost = self.gauges.hash_time.get().max(OBJECT_HASH.saturating_mul(world.object_count() as u32));
        let earned = cost <= DEAR_HASH.min(CHEAP_HASH + self.work_since_hash / THRIFT);
        let draft = if earned && self.hashed_revision != Some(world.revision()) {
            (self.hashed_revision, self.work_since_hash) = (Some(world.revision()), Duration::ZERO);
            self.batch.weight += world.object_count() * OBJECT_BYTES;
            Draft::Hashed(Note::of(world), Box::new(world.snapshot()))
        } else {
            Draft::Ready(Record::Note(Note::of(world)))
        };
        self.batch.drafts.push(draft);
        self.batch.lasting |= self.changed;
        self.batch.horizon = Some(horizon(world));
        self.batch.weight += OBJECT_BYTES;
        (self.tick, self.changed) = (world.current_tick(), false);
    }

    /// Says when all that was taken down so far is stored, along with the pledged receipt.
    pub fn confirm(&mut self, pledge: Option<PendingReceipt>) -> Commit {
        let (waiter, stored) = Commit::channel();
        self.batch.changes_after.get_or_insert(self.tick);
        self.batch.pledges.extend(pledge);
        self.batch.waiters.push(waiter);
        stored
    }

    /// Counts time that a replay would have to spend again.
    pub fn worked(&mut self, time: Duration) {
        self.storage.work.fetch_add(time.as_nanos() as u64, Relaxed);
        self.work_since_hash += time;
        self.work_since_snapshot = self.work_since_snapshot.saturating_add(time);
    }

    /// Has the next call of [`Self::keep_up`] take a snapshot.
    pub(super) fn want_snapshot(&mut self) {
        self.work_since_snapshot = Duration::MAX;
    }

    /// When [`Self::keep_up`] has to be called, if nothing happens to the world before.
    pub fn deadline(&self, world: &World) -> Option<Instant> {
        (!world.settings().paused || self.is_behind(world)).then_some(self.next_note)
    }

    fn is_behind(&self, world: &World) -> bool {
        self.changed || self.tick != world.current_tick()
    }

    /// Takes a snapshot or a note if one is due.
    pub fn keep_up(&mut self, world: &World) {
        let now = Instant::now();
        if self.snapshot_is_due() {
            self.snapshot(world, false);
        } else if now >= self.next_note && self.is_behind(world) {
            self.note(world);
        }
        if now >= self.next_note {
            self.next_note = next_note(&self.storage, now);
        }
    }

    /// Many worlds share the time of a restart and the room for history, so each takes its snapshots earlier.
    fn snapshot_is_due(&self) -> bool {
        let (gauges, worlds) = (&self.gauges, self.storage.journals.load(Relaxed).max(1));
        let least_work = (gauges.snapshot_time.get() * THRIFT).max(SNAPSHOT_WORK / THRIFT);
        let work = (SNAPSHOT_WORK / worlds as u32).max(least_work).min(SNAPSHOT_WORK);
        let least_bytes = gauges.snapshot_bytes.load(Relaxed).max(SNAPSHOT_JOURNAL / 1024);
        let bytes = (SNAPSHOT_JOURNAL.min(self.storage.history / 4) / worlds).max(least_bytes).min(SNAPSHOT_JOURNAL);
        let due = self.work_since_snapshot >= work || gauges.journal_bytes.load(Relaxed) >= bytes;
        let is_long = self.lease_deadline.is_some() && gauges.segments.load(Relaxed) >= SNAPSHOT_SEGMENTS;
        (due || is_long) && !gauges.snapshot_under_way.load(Relaxed)
    }

    fn snapshot(&mut self, world: &World, closed: bool) {
        let note = Note::of(world);
        self.batch.drafts.push(Draft::Ready(Record::Note(note.clone())));
        self.batch.horizon = Some(horizon(world));
        self.batch.sequel = Some(Sequel::Snapshot { note, copy: Box::new(world.snapshot()), closed });
        self.gauges.snapshot_under_way.store(true, Relaxed);
        (self.tick, self.changed, self.work_since_snapshot) = (world.current_tick(), false, Duration::ZERO);
        self.flush();
    }

    /// Hands what was taken down to the scribe. All that lies between two calls is stored together or not at all.
    pub fn flush(&mut self) {
        let batch = std::mem::take(&mut self.batch);
        if !batch.is_empty() {
            self.gauges.backlog.fetch_add(batch.weight, Relaxed);
            self.queue.send(batch).ok();
        }
    }

    /// Ends the journal, with a last snapshot if the world is sound. The task ends once all is stored.
    pub fn close(mut self, world: Option<&World>) -> JoinHandle<()> {
        match world {
            Some(world) => self.snapshot(world, true),
            None => self.flush(),
        }
        self.scribe
    }
}

/// All worlds take their notes at the same moments, so that one commit holds them all.
fn next_note(storage: &Storage, now: Instant) -> Instant {
    let periods = now.saturating_duration_since(storage.opened).div_duration_f64(NOTE_PERIOD).floor();
    storage.opened + NOTE_PERIOD.mul_f64(periods + 1.0)
}
