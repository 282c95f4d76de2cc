//! A model of what JetStream stores: the lease bucket, and the journal of the one world.

use std::{collections::HashMap, rc::Rc};

use spritecast_cluster_state::entry::Key;
use spritecast_engine::FeatureLevel;

/// A set of writes, with a bit for each.
pub type Writes = u128;

/// An entry of the bucket. A deleted one has an empty value, and a missing one also has the revision 0.
#[derive(Clone, Default)]
pub struct Entry {
    pub revision: u64,
    pub value: Rc<[u8]>,
}

#[derive(Default)]
pub struct Bucket {
    pub entries: HashMap<Key, Entry>,
    last_revision: u64,
}

impl Bucket {
    pub fn read(&self, key: &Key) -> Entry {
        self.entries.get(key).cloned().unwrap_or_default()
    }

    /// Replaces this `revision` of an entry. `None` if it has another.
    pub fn compare_and_swap(&mut self, key: &Key, revision: u64, value: Rc<[u8]>) -> Option<Entry> {
        if self.entries.get(key).map_or(0, |entry| entry.revision) != revision {
            return None;
        }
        self.last_revision += 1;
        let entry = Entry { revision: self.last_revision, value };
        self.entries.insert(key.clone(), entry.clone());
        Some(entry)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum JournalMessage {
    Claim,
    Segment(Writes),
    /// Replaces all earlier messages.
    Base(Writes),
}

#[derive(Clone, Copy, Default)]
pub struct Journal {
    /// The sequence number of the last message, or 0 if there is none.
    pub last_sequence: u64,
    pub level: FeatureLevel,
    pub writes: Writes,
    stream_sequence: u64,
}

impl Journal {
    /// Adds a message if it follows the last one, and returns its sequence number.
    pub fn publish(&mut self, after: u64, level: FeatureLevel, message: JournalMessage) -> Option<u64> {
        if after != self.last_sequence {
            return None;
        }
        match message {
            JournalMessage::Claim => {}
            JournalMessage::Segment(writes) => self.writes |= writes,
            JournalMessage::Base(writes) => self.writes = writes,
        }
        self.stream_sequence += 1;
        (self.last_sequence, self.level) = (self.stream_sequence, level);
        Some(self.last_sequence)
    }

    /// Deletes the empty base that ends a world, which leaves no message unless another has followed.
    pub fn delete_base(&mut self, sequence: u64) {
        if self.last_sequence == sequence {
            self.last_sequence = 0;
        }
    }
}
