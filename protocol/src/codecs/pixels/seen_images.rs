//! Tracks which small images a stream has shown before. Only an image that recurs is worth storing in a viewer.

use foldhash::HashMap;

use crate::image::ImageId;

/// When this many images are known, all are forgotten. That only delays storing those that recur.
const MAX_KNOWN: usize = 50_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SeenStatus {
    /// No earlier frame showed the image.
    New,
    /// An earlier frame showed the image.
    Recurring,
    /// Viewers have been sent the image to store in a slot.
    Stored,
}

#[derive(Default)]
pub(super) struct SeenImages {
    frame: u64,
    /// For each image, the frame that first showed it, or `None` once viewers store it.
    known: HashMap<ImageId, Option<u64>>,
}

impl SeenImages {
    pub(super) fn memory(&self) -> usize {
        self.known.capacity() * size_of::<(ImageId, Option<u64>)>()
    }

    pub(super) fn start_frame(&mut self) {
        self.frame += 1;
    }

    /// Records that the current frame shows an image, and returns what was known of it.
    pub(super) fn observe(&mut self, id: ImageId) -> SeenStatus {
        if self.known.len() >= MAX_KNOWN {
            self.known.clear();
        }
        match *self.known.entry(id).or_insert(Some(self.frame)) {
            None => SeenStatus::Stored,
            Some(first) if first < self.frame => SeenStatus::Recurring,
            Some(_) => SeenStatus::New,
        }
    }

    pub(super) fn mark_stored(&mut self, id: ImageId) {
        self.known.insert(id, None);
    }
}
