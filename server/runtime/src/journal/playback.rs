//! Runs a stored history again, and compares the result with what was stored. Both recovery and `replay` use it.

use std::{collections::VecDeque, ops::Range, sync::Arc};

use bytes::Bytes;
use spritecast_engine::{Rules, Tuning, World};

use super::{
    divergence::{apply_leniently, describe_difference},
    reader::{JournalReader, RecordCursor},
    record::{Progress, Record},
};
use crate::{
    receipts::Receipt,
    store::{Position, StoreError},
};

/// How well a playback agreed with the stored history.
#[derive(Debug, Default)]
pub struct ReplayReport {
    pub equal_hashes: usize,
    /// A description of the first difference, if there was any.
    pub difference: Option<String>,
    /// How many commands, or operations of a list, could not be applied to the replayed world.
    pub(super) left_out: usize,
    /// The release that stored the last whole state.
    pub release: String,
    /// Whether a part of the history has other rules of simulation than this release, and was played by those.
    pub has_other_rules: bool,
}

/// Applies stored records to a world. The caller runs the ticks between the records.
pub struct Playback<'a> {
    reader: &'a JournalReader,
    tuning: Tuning,
    /// The positions of the segments that are still to be opened.
    remaining: Range<Position>,
    /// The first segments of `remaining`, already fetched from the store.
    prefetched: VecDeque<Bytes>,
    cursor: RecordCursor,
    /// The positions of the snapshots ahead, whose hashes are checked on the way.
    snapshots_ahead: VecDeque<Position>,
    /// The progress that was stored after the last segment is still to be played.
    has_last_progress: bool,
    /// A record that was read, but is not due yet.
    peeked: Option<Record>,
    world: Option<Box<World>>,
    report: ReplayReport,
    /// The receipts that were played, or `None` if they are not collected.
    receipts: Option<Vec<Arc<Receipt>>>,
    is_at_clean_exit: bool,
}

impl<'a> Playback<'a> {
    /// Prepares to play the segments at `positions`. Either a snapshot stands at the first position, or the segment
    /// there has to begin a world.
    pub fn new(reader: &'a JournalReader, positions: Range<Position>, tuning: Tuning) -> Result<Self, StoreError> {
        let (Range { start, end }, snapshots) = (positions, reader.snapshots());
        let has_snapshot = snapshots.iter().any(|info| info.position == start);
        let ahead =
            snapshots.iter().filter(|info| !info.starts_generation && start < info.position && info.position <= end);
        Ok(Self {
            reader,
            tuning,
            remaining: start..end,
            prefetched: VecDeque::new(),
            cursor: if has_snapshot { reader.open_snapshot(start)? } else { RecordCursor::default() },
            snapshots_ahead: ahead.map(|info| info.position).collect(),
            has_last_progress: end == reader.positions().end,
            peeked: None,
            world: None,
            report: ReplayReport::default(),
            receipts: None,
            is_at_clean_exit: false,
        })
    }

    /// Prepares to play no more than is needed to reach the end of the history.
    pub fn from_last_snapshot(reader: &'a JournalReader, tuning: Tuning) -> Result<Self, StoreError> {
        let start = reader.snapshots().last().map_or(reader.positions().start, |info| info.position);
        Self::new(reader, start..reader.positions().end, tuning)
    }

    /// Plays all remaining records, and runs the ticks between them.
    pub fn play_to_end(&mut self) -> Result<(), StoreError> {
        while let Some(next_tick) = self.play_current_tick()? {
            if let Some(world) = self.world_mut() {
                world.skip(next_tick - world.current_tick());
            }
        }
        Ok(())
    }

    /// The replayed world. There is none before the first state record, or after a deletion.
    pub fn world_mut(&mut self) -> Option<&mut World> {
        self.world.as_deref_mut()
    }

    /// Plays the records of the world's current tick. Returns the tick of the next record, up to which the caller has
    /// to run the world, or `None` at the end.
    pub fn play_current_tick(&mut self) -> Result<Option<u64>, StoreError> {
        self.play_while(|_| true)
    }

    /// Plays the first state record and the records that only verify the current tick, and stops before any change.
    pub fn play_until_change(&mut self) -> Result<(), StoreError> {
        let mut has_world = self.world.is_some();
        let is_no_change = move |record: &Record| match record {
            Record::State { .. } => !std::mem::replace(&mut has_world, true),
            Record::Command { .. } | Record::Delete => false,
            _ => true,
        };
        self.play_while(is_no_change).map(drop)
    }

    pub fn finish(self) -> (Option<Box<World>>, ReplayReport) {
        (self.world, self.report)
    }

    /// Keeps the receipts that are played from here on, for [`Self::take_receipts`].
    pub(super) fn collect_receipts(&mut self) {
        self.receipts = Some(Vec::new());
    }

    pub(super) fn take_receipts(&mut self) -> Vec<Arc<Receipt>> {
        self.receipts.take().unwrap_or_default()
    }

    /// Whether the last record played marks a clean exit.
    pub(super) fn is_at_clean_exit(&self) -> bool {
        self.is_at_clean_exit
    }

    /// Plays records until one is not wanted or belongs to a later tick. In the second case, returns that tick.
    fn play_while(&mut self, mut is_wanted: impl FnMut(&Record) -> bool) -> Result<Option<u64>, StoreError> {
        while let Some(record) = self.next_record()? {
            // A state record replaces the world, so its tick is unrelated to the current one.
            let world = self.world.as_ref().filter(|_| !matches!(record, Record::State { .. }));
            let later_tick = record.tick().filter(|&tick| world.is_some_and(|world| world.current_tick() < tick));
            if later_tick.is_some() || !is_wanted(&record) {
                self.peeked = Some(record);
                return Ok(later_tick);
            }
            self.play(record)?;
        }
        Ok(None)
    }

    fn next_record(&mut self) -> Result<Option<Record>, StoreError> {
        if let Some(record) = self.peeked.take() {
            return Ok(Some(record));
        }
        loop {
            if let Some(record) = self.reader.next_record(&mut self.cursor)? {
                return Ok(Some(record));
            } else if let Some(position) = self.snapshots_ahead.pop_front_if(|next| *next == self.remaining.start) {
                self.verify_snapshot(position)?;
            } else if let Some(position) = self.remaining.next() {
                if self.prefetched.is_empty() {
                    self.prefetched = self.reader.fetch_segments(position)?.into();
                }
                self.cursor = self.reader.open_segment(position, self.prefetched.pop_front())?;
            } else if std::mem::take(&mut self.has_last_progress) {
                self.cursor = self.reader.open_last_progress()?;
            } else {
                return Ok(None);
            }
        }
    }

    /// Compares the world with a snapshot. If they differ, the snapshot is played next, so that the difference does not
    /// spread.
    fn verify_snapshot(&mut self, position: Position) -> Result<(), StoreError> {
        let mut snapshot = self.reader.open_snapshot(position)?;
        if let Some(Record::Progress(stored)) = self.reader.next_record(&mut snapshot)?
            && !self.verify(&stored)
        {
            self.cursor = snapshot;
        }
        Ok(())
    }

    fn play(&mut self, record: Record) -> Result<(), StoreError> {
        self.is_at_clean_exit = matches!(record, Record::Closed);
        let tuning = |max_objects, rules| Tuning { max_objects, rules, max_script_budget: u32::MAX, ..self.tuning };
        if let Record::State { rules, .. } | Record::Resume { rules, .. } = record {
            self.report.has_other_rules |= rules != Rules::CURRENT;
        }
        match (record, &mut self.world) {
            (Record::State { release, max_objects, rules, world, .. }, _) => {
                // The old world is freed first, so that only one is in memory.
                self.world = None;
                let world = World::restore(*world, tuning(max_objects, rules))
                    .map_err(|error| self.reader.damaged(&self.cursor, error.to_string()))?;
                self.world = Some(Box::new(world));
                self.report.release = release;
            }
            (Record::Command { tick, command, input }, Some(world)) => {
                let command = command.with_input(input);
                if let Err(error) = world.apply(command.clone()) {
                    self.report.difference.get_or_insert(format!("a command at tick {tick} was refused ({error})"));
                    self.report.left_out += apply_leniently(world, command);
                }
            }
            (Record::Resume { seq, max_objects, rules, .. }, Some(world)) => {
                world.skip_events_to(seq);
                world.retune(tuning(max_objects, rules));
            }
            (Record::Command { .. } | Record::Resume { .. }, None) => {
                return Err(self.reader.damaged(&self.cursor, "no world comes before it".into()));
            }
            (Record::Progress(mut stored), world) => {
                if let (Some(shortage), Some(world)) = (stored.shortage.take(), world) {
                    world.repeat_shortage(shortage);
                }
                self.verify(&stored);
            }
            (Record::Receipt(receipt), _) => {
                if let Some(receipts) = &mut self.receipts {
                    receipts.push(receipt);
                }
            }
            (Record::Delete, _) => self.world = None,
            (Record::Closed, _) => {}
        }
        Ok(())
    }

    /// Compares the world with a stored progress record, adds the result to the report, and returns whether they agree.
    fn verify(&mut self, stored: &Progress) -> bool {
        let Some(world) = &mut self.world else { return true };
        let replayed = Progress { hash: stored.hash.as_ref().map(|_| world.snapshot().hash()), ..Progress::of(world) };
        world.skip_events_to(stored.seq);
        let agrees = replayed == *stored;
        if agrees {
            self.report.equal_hashes += usize::from(replayed.hash.is_some());
        } else {
            self.report.difference.get_or_insert_with(|| describe_difference(&replayed, stored));
        }
        agrees
    }
}
