//! What the messages on a world's subject add up to, and which blobs they need.

use std::collections::BTreeSet;

use spritecast_engine::FeatureLevel;
use spritecast_runtime::store::{Position, feature_level_of};

use super::format::{BlobId, JournalMessage, StoredJournal};

/// A subject is compacted into a new base once it has at least this many claims and progress records.
const COMPACT_AFTER_MESSAGES: usize = 64;
/// Compaction waits for one more such message for each so many bytes that the base would have to repeat.
const BYTES_PER_EXTRA_MESSAGE: usize = 4096;

/// A segment does not follow the one before it.
pub(super) struct MissingSegment;

/// A subject, as far as JetStream has confirmed it.
#[derive(Default)]
pub(super) struct SubjectState {
    pub journal: StoredJournal,
    /// The sequence number of the subject's last message, or 0.
    pub last_sequence: u64,
    /// The level that it takes to read the journal, which each message bears.
    pub level: FeatureLevel,
    /// The segments from this position on need no more than the first level.
    pub newer_segments_end: Position,
    /// The blobs that may exist, needed or not.
    pub known_blobs: BTreeSet<BlobId>,
    /// The claims and progress records since the last base.
    overhead_messages: usize,
    /// The blob that holds the last base, if that was too long for a message.
    base_blob: Option<BlobId>,
}

impl SubjectState {
    /// Brings the state past a message that JetStream has stored, perhaps in the blob `spilled_to`.
    pub fn apply(
        &mut self,
        sequence: u64,
        message: JournalMessage,
        spilled_to: Option<BlobId>,
    ) -> Result<(), MissingSegment> {
        match message {
            JournalMessage::Claim => self.overhead_messages += 1,
            JournalMessage::Progress(progress) => {
                self.journal.progress = Some(progress);
                self.overhead_messages += 1;
            }
            JournalMessage::Segment(position, content) if position == self.journal.end() => {
                self.known_blobs.extend(content.blob());
                self.journal.segments.push(content);
                self.journal.progress = None;
            }
            JournalMessage::Base(journal, garbage) => {
                self.known_blobs.extend(journal.blobs().into_iter().chain(garbage).chain(spilled_to));
                self.journal = journal;
                self.overhead_messages = 0;
                self.base_blob = spilled_to;
            }
            JournalMessage::Segment(..) | JournalMessage::Spilled(_) => return Err(MissingSegment),
        }
        self.last_sequence = sequence;
        Ok(())
    }

    pub fn is_compaction_due(&self) -> bool {
        let extra_messages = self.overhead_messages.checked_sub(COMPACT_AFTER_MESSAGES);
        extra_messages.is_some_and(|extra| extra >= self.journal.inline_bytes() / BYTES_PER_EXTRA_MESSAGE)
    }

    /// The level that it takes to read what follows a snapshot at this position.
    pub fn level_since(&self, position: Position) -> FeatureLevel {
        if position < self.newer_segments_end {
            return self.level;
        }
        self.journal.progress.as_deref().map_or(FeatureLevel::V1, feature_level_of)
    }

    pub fn needed_blobs(&self) -> BTreeSet<BlobId> {
        let mut needed = self.journal.blobs();
        needed.extend(self.base_blob);
        needed
    }

    /// Forgets the blobs that are no longer needed, and returns them.
    pub fn take_garbage(&mut self) -> Vec<BlobId> {
        let needed = self.needed_blobs();
        let garbage = self.known_blobs.difference(&needed).copied().collect();
        self.known_blobs = needed;
        garbage
    }
}
