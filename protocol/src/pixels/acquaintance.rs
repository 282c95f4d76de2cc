//! Which small images a stream has shown before, since only one that comes back is worth a viewer's memory.

use foldhash::HashMap;

use crate::ImageId;

/// With this many, all are forgotten, which costs no more than meeting them again.
const MAX_KNOWN: usize = 50_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    New,
    /// An earlier frame showed it.
    Recurring,
    /// Viewers have been asked to keep it.
    Kept,
}

#[derive(Default)]
pub(super) struct Acquaintance {
    frame: u64,
    /// The frame that first showed each, or none once it is kept.
    known: HashMap<ImageId, Option<u64>>,
}

impl Acquaintance {
    pub(super) fn memory(&self) -> usize {
        self.known.capacity() * size_of::<(ImageId, Option<u64>)>()
    }

    pub(super) fn start_frame(&mut self) {
        self.frame += 1;
    }

    pub(super) fn meet(&mut self, id: ImageId) -> Standing {
        if self.known.len() >= MAX_KNOWN {
            self.known.clear();
        }
        match *self.known.entry(id).or_insert(Some(self.frame)) {
            None => Standing::Kept,
            Some(first) if first < self.frame => Standing::Recurring,
            Some(_) => Standing::New,
        }
    }

    pub(super) fn keep(&mut self, id: ImageId) {
        self.known.insert(id, None);
    }
}
