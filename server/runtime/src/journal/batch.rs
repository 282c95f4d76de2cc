//! What a world hands over to be stored: cheap copies, which another thread turns into records.

use std::time::{Duration, Instant};

use spritecast_engine::{Command, Snapshot};

use super::{
    commit::CommitSender,
    record::{Note, Record},
};
use crate::limits::GROUP_BYTES;
use crate::receipts::PendingReceipt;
use crate::store::StoreError;

/// About what one object or operation takes while it waits.
pub(super) const OBJECT_BYTES: usize = 256;

/// A record whose slow part is still to be done.
pub(super) enum Draft {
    Ready(Record),
    /// A note that gets the hash of this copy.
    Hashed(Note, Box<Snapshot>),
    State(u64, Box<Snapshot>),
}

impl Draft {
    /// If it takes a hash, it tells `hashed` how long that took.
    pub fn finish(self, max_objects: usize, hashed: impl Fn(Duration)) -> Record {
        match self {
            Self::Ready(record) => record,
            Self::Hashed(note, copy) => Record::Note(with_hash(note, &copy, hashed)),
            Self::State(tick, copy) => {
                let (release, world) = (env!("CARGO_PKG_VERSION").into(), Box::new(copy.into_checkpoint()));
                Record::State { tick, release, max_objects, world }
            }
        }
    }
}

pub(super) fn with_hash(note: Note, copy: &Snapshot, hashed: impl Fn(Duration)) -> Note {
    let start = Instant::now();
    let hash = Some(copy.hash());
    hashed(start.elapsed());
    Note { hash, ..note }
}

/// What follows once a batch is stored.
pub(super) enum Sequel {
    Snapshot {
        note: Note,
        copy: Box<Snapshot>,
        closed: bool,
    },
    /// The batch deleted the world.
    Removal,
}

/// What becomes one segment.
#[derive(Default)]
pub(super) struct Batch {
    pub drafts: Vec<Draft>,
    pub pledges: Vec<PendingReceipt>,
    pub waiters: Vec<CommitSender>,
    /// The tick of the new world, if it starts with one.
    pub begins: Option<u64>,
    /// The tick before its first change, if it holds more than the passing of time.
    pub changes_after: Option<u64>,
    /// Its notes check earlier changes, and so have to stay in the history.
    pub lasting: bool,
    pub sequel: Option<Sequel>,
    /// How far the world may tick once this is stored.
    pub horizon: Option<u64>,
    /// About the memory that it holds.
    pub weight: usize,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.drafts.is_empty() && self.waiters.is_empty()
    }

    /// Whether `next` can go into the same segment.
    pub fn takes(&self, next: &Self) -> bool {
        self.sequel.is_none() && next.begins.is_none() && self.weight + next.weight <= GROUP_BYTES
    }

    pub fn absorb(&mut self, next: Self) {
        self.drafts.extend(next.drafts);
        self.pledges.extend(next.pledges);
        self.waiters.extend(next.waiters);
        self.changes_after = self.changes_after.or(next.changes_after);
        self.lasting |= next.lasting;
        self.sequel = next.sequel;
        self.horizon = next.horizon.or(self.horizon);
        self.weight += next.weight;
    }

    /// Whether it only says how far the world has ticked, which the next such batch makes needless.
    pub fn only_notes(&self) -> bool {
        self.changes_after.is_none() && self.sequel.is_none() && !self.lasting
    }

    pub fn answer(&mut self, outcome: &Result<(), StoreError>) {
        for waiter in self.waiters.drain(..) {
            waiter.send(outcome.clone()).ok();
        }
    }
}

/// About the memory that a command holds.
pub(super) fn weight(command: &Command) -> usize {
    OBJECT_BYTES
        + match command {
            Command::Objects(ops) => ops.len() * OBJECT_BYTES,
            Command::Draw(_, stamps) => stamps.len() * OBJECT_BYTES,
            Command::PutSprite(_, sprite) => sprite.memory(),
            Command::PutFont(_, font) => font.memory(),
            _ => 0,
        }
}
