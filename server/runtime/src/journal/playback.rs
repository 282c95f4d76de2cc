//! Runs a stored history again. Recovery and `replay` are both made of this.

use std::{collections::VecDeque, sync::Arc};

use bytes::Bytes;
use spritecast_engine::{
    Command, Tuning, World,
    spec::{Name, Op, OpKind},
};

use super::record::{Note, Record, Records, Unreadable, unseal};
use crate::receipts::Receipt;
use crate::store::{JournalIndex, Position, SnapshotInfo, Store, StoreError, StoreReader};

/// One world in a store, as it was when it was opened.
pub struct JournalReader {
    history: Box<dyn StoreReader>,
    pub(super) extent: JournalIndex,
    name: Name,
    place: String,
}

impl JournalReader {
    pub fn open(store: &dyn Store, name: &Name) -> Result<Self, StoreError> {
        let history = store.reader(name)?;
        Ok(Self { extent: history.index()?, history, name: name.clone(), place: store.location() })
    }

    /// Whether the store has dropped this position since it was opened.
    fn has_dropped(&self, position: Position) -> bool {
        self.history.index().is_ok_and(|now| now.start > position.max(self.extent.start) || now.end < self.extent.end)
    }

    fn fault(&self, what: &str, position: Position, fault: Unreadable) -> StoreError {
        let place = self.place.clone();
        match fault {
            Unreadable::Newer(found) => StoreError::Newer { location: place, found },
            Unreadable::Damaged(cause) => StoreError::Damaged {
                location: place,
                cause: format!("{what} {position} of the world {:?}: {cause}", self.name),
            },
        }
    }

    fn missing(&self, what: &str, position: Position) -> StoreError {
        if self.has_dropped(position) {
            return StoreError::Unavailable("the server has dropped this part of the history meanwhile".into());
        }
        self.fault(what, position, Unreadable::Damaged("it is missing".into()))
    }

    fn open_part(&self, what: &'static str, position: Position, sealed: Option<Bytes>) -> Result<Part, StoreError> {
        let sealed = sealed.ok_or_else(|| self.missing(what, position))?;
        Ok(Part { records: unseal(&sealed).map_err(|fault| self.fault(what, position, fault))?, what, position })
    }

    fn snapshot(&self, position: Position) -> Result<Part, StoreError> {
        self.open_part("snapshot", position, self.history.snapshot(position)?)
    }

    /// The note of time that follows the last segment.
    fn last_note(&self) -> Result<Part, StoreError> {
        match self.extent.progress.clone().filter(|&(position, _)| position == self.extent.end) {
            Some((position, note)) => self.open_part("note", position, Some(note)),
            None => Ok(Part::default()),
        }
    }

    /// The tick that the world had come to before this position, if a segment is left that says so.
    pub(super) fn tick_before(&self, end: Position) -> Result<Option<u64>, StoreError> {
        let mut part = if end == self.extent.end { self.last_note()? } else { Part::default() };
        let mut earlier = (self.extent.start..end).rev();
        loop {
            let mut tick = None;
            while let Some(record) = part.next(self)? {
                tick = record.tick().or(tick);
            }
            let Some(position) = earlier.next().filter(|_| tick.is_none()) else { return Ok(tick) };
            part = self.open_part("segment", position, self.history.segments(position)?.into_iter().next())?;
        }
    }
}

/// What is left of one segment, snapshot or note.
#[derive(Default)]
struct Part {
    records: Records,
    what: &'static str,
    position: Position,
}

impl Part {
    fn next(&mut self, reel: &JournalReader) -> Result<Option<Record>, StoreError> {
        self.records.next().transpose().map_err(|fault| reel.fault(self.what, self.position, fault))
    }
}

/// How far a playback agreed with what was stored.
#[derive(Debug, Default)]
pub struct ReplayReport {
    pub equal_hashes: usize,
    /// The first thing that came out differently.
    pub difference: Option<String>,
    /// Commands, or operations of a list, that made no sense in the world as it came out.
    pub left_out: usize,
    /// The release that stored the last whole state.
    pub release: String,
}

pub struct Playback<'a> {
    reel: &'a JournalReader,
    tuning: Tuning,
    /// The next segment, and the first that is not played.
    position: Position,
    end: Position,
    /// The segments from `position` on that have been read.
    page: VecDeque<Bytes>,
    part: Part,
    /// The snapshots ahead, whose hashes are checked on the way.
    checks: VecDeque<SnapshotInfo>,
    note_is_left: bool,
    /// A record that waits for its tick.
    waiting: Option<Record>,
    pub world: Option<Box<World>>,
    pub verdict: ReplayReport,
    /// They are gathered only if this is set.
    pub(super) receipts: Option<Vec<Arc<Receipt>>>,
    /// Whether the last record was that of a clean exit.
    pub(super) closed: bool,
}

impl<'a> Playback<'a> {
    /// Plays from the snapshot at `start`, or else from the segment there, which then has to begin a world.
    pub fn new(reel: &'a JournalReader, start: Position, end: Position, tuning: Tuning) -> Result<Self, StoreError> {
        let snapshots = &reel.extent.snapshots;
        let has_snapshot = snapshots.iter().any(|point| point.position == start);
        let ahead = snapshots.iter().filter(|point| !point.begins && start < point.position && point.position <= end);
        Ok(Self {
            reel,
            tuning,
            position: start,
            end,
            page: VecDeque::new(),
            part: if has_snapshot { reel.snapshot(start)? } else { Part::default() },
            checks: ahead.copied().collect(),
            note_is_left: end == reel.extent.end,
            waiting: None,
            world: None,
            verdict: ReplayReport::default(),
            receipts: None,
            closed: false,
        })
    }

    /// Plays the records of the present tick, and answers the tick of the next one. The caller runs the world up to there.
    pub fn settle(&mut self) -> Result<Option<u64>, StoreError> {
        self.play_while(|_| true)
    }

    /// Plays what only checks the present tick or brings the first state, and stops before the next change.
    pub fn settle_unchanged(&mut self) -> Result<(), StoreError> {
        let mut has_world = self.world.is_some();
        let unchanging = move |record: &Record| match record {
            Record::State { .. } => !std::mem::replace(&mut has_world, true),
            Record::Command { .. } | Record::Delete => false,
            _ => true,
        };
        self.play_while(unchanging).map(drop)
    }

    fn play_while(&mut self, mut wanted: impl FnMut(&Record) -> bool) -> Result<Option<u64>, StoreError> {
        while let Some(record) = self.next_record()? {
            let present = self.world.as_ref().filter(|_| !matches!(record, Record::State { .. }));
            let ahead = record.tick().filter(|&tick| present.is_some_and(|world| world.current_tick() < tick));
            if ahead.is_some() || !wanted(&record) {
                self.waiting = Some(record);
                return Ok(ahead);
            }
            self.play(record)?;
        }
        Ok(None)
    }

    fn next_record(&mut self) -> Result<Option<Record>, StoreError> {
        if let Some(record) = self.waiting.take() {
            return Ok(Some(record));
        }
        loop {
            if let Some(record) = self.part.next(self.reel)? {
                return Ok(Some(record));
            } else if self.checks.pop_front_if(|point| point.position == self.position).is_some() {
                self.check_snapshot()?;
            } else if self.position < self.end {
                if self.page.is_empty() {
                    self.page = self.reel.history.segments(self.position)?.into();
                }
                self.part = self.reel.open_part("segment", self.position, self.page.pop_front())?;
                self.position += 1;
            } else if std::mem::take(&mut self.note_is_left) {
                self.part = self.reel.last_note()?;
            } else {
                return Ok(None);
            }
        }
    }

    /// If the world is not the one in the snapshot here, the snapshot is played, so that a difference does not spread.
    fn check_snapshot(&mut self) -> Result<(), StoreError> {
        let mut snapshot = self.reel.snapshot(self.position)?;
        if let Some(Record::Note(note)) = snapshot.next(self.reel)?
            && !self.check(&note)
        {
            self.part = snapshot;
        }
        Ok(())
    }

    fn play(&mut self, record: Record) -> Result<(), StoreError> {
        self.closed = matches!(record, Record::Closed);
        let tuning = |max_objects| Tuning { max_objects, ..self.tuning };
        match (record, &mut self.world) {
            (Record::State { release, max_objects, world, .. }, _) => {
                self.world = None;
                let world =
                    World::restore(*world, tuning(max_objects)).map_err(|error| self.damage(error.to_string()))?;
                (self.world, self.verdict.release) = (Some(Box::new(world)), release);
            }
            (Record::Command { tick, command }, Some(world)) => {
                if let Err(error) = world.apply(command.clone()) {
                    self.verdict.difference.get_or_insert(format!("a command at tick {tick} was refused ({error})"));
                    self.verdict.left_out += insist(world, command);
                }
            }
            (Record::Resume { seq, max_objects, .. }, Some(world)) => {
                world.skip_events_to(seq);
                world.retune(tuning(max_objects));
            }
            (Record::Command { .. } | Record::Resume { .. }, None) => {
                return Err(self.damage("no world comes before it".into()));
            }
            (Record::Note(note), _) => drop(self.check(&note)),
            (Record::Receipt(receipt), _) => self.receipts.iter_mut().for_each(|all| all.push(Arc::clone(&receipt))),
            (Record::Delete, _) => self.world = None,
            (Record::Closed, _) => {}
        }
        Ok(())
    }

    fn damage(&self, cause: String) -> StoreError {
        self.reel.fault(self.part.what, self.part.position, Unreadable::Damaged(cause))
    }

    fn check(&mut self, stored: &Note) -> bool {
        let Some(world) = &mut self.world else { return true };
        let own = Note { hash: stored.hash.as_ref().map(|_| world.snapshot().hash()), ..Note::of(world) };
        world.skip_events_to(stored.seq);
        if own == *stored {
            self.verdict.equal_hashes += usize::from(own.hash.is_some());
        } else {
            self.verdict.difference.get_or_insert_with(|| describe(&own, stored));
        }
        own == *stored
    }
}

fn describe(own: &Note, stored: &Note) -> String {
    let (what, now, then) = match (&own.hash, &stored.hash) {
        _ if own.objects != stored.objects => {
            ("number of objects", own.objects.to_string(), stored.objects.to_string())
        }
        (Some(now), Some(then)) if now != then => ("hash", now.clone(), then.clone()),
        _ if own.contacts != stored.contacts => {
            ("number of contacts", own.contacts.to_string(), stored.contacts.to_string())
        }
        _ => ("number of the last event", own.seq.to_string(), stored.seq.to_string()),
    };
    format!("at tick {} the {what} is {now}, where {then} was stored", stored.tick)
}

/// Gets as much of a refused command into the world as still makes sense, and answers how many parts do not.
fn insist(world: &mut World, command: Command) -> usize {
    let ops = match command {
        Command::Object(op) => vec![op],
        Command::Objects(ops) => ops,
        _ => return 1,
    };
    // An object that had left by then may still be here, and one that was here may have left.
    let lenient = |op: Op| match op.kind {
        OpKind::Spawn if op.patch.id.is_some() => Op { kind: OpKind::Put, ..op },
        _ => op,
    };
    let mut ops: Vec<_> = ops.into_iter().map(lenient).collect();
    if world.apply(Command::Objects(ops.clone())).is_ok() {
        return 0;
    }
    // A child may stand before its parent in a list, so what fails gets another try as long as others succeed.
    loop {
        let before = ops.len();
        ops.retain(|op| world.apply(Command::Object(op.clone())).is_err());
        if ops.len() == before {
            return ops.iter().filter(|op| op.kind != OpKind::Delete).count();
        }
    }
}
