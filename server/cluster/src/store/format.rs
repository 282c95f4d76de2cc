//! The binary format of the messages on a world's subject, and the journal that those messages add up to.
//!
//! A message is the feature level that it takes to read the journal, the epoch of its writer, a tag, and the fields of
//! its variant. Numbers and lengths have eight bytes, little-endian. Only the first release reads the epoch: it does
//! not write after a higher one than its own.

use std::collections::BTreeSet;

use bytes::{Buf, BufMut, Bytes};
use spritecast_engine::{FeatureLevel, spec::Name};
use spritecast_nats::JOURNAL_PREFIX;
use spritecast_runtime::store::{JournalIndex, Position, SnapshotInfo};

use crate::subject_name;

pub(super) fn journal_subject(world: &Name) -> String {
    format!("{JOURNAL_PREFIX}.{}", subject_name::encode(world))
}

pub(super) fn world_of_subject(subject: &str) -> Option<Name> {
    subject_name::decode(subject.strip_prefix(JOURNAL_PREFIX)?.strip_prefix('.')?)
}

pub(super) fn level_of_message(bytes: &[u8]) -> FeatureLevel {
    bytes.first().copied().map_or(FeatureLevel::V1, FeatureLevel)
}

mod tag {
    pub const CLAIM: u8 = 0;
    pub const SEGMENT: u8 = 1;
    pub const PROGRESS: u8 = 2;
    pub const BASE: u8 = 3;
    pub const SPILLED: u8 = 4;
}

/// Identifies a blob among those of its world.
pub(super) type BlobId = u64;

/// The bytes of a segment or a snapshot, or where to find them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Content {
    Inline(Bytes),
    Blob(BlobId),
}

/// All that is stored of a world.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct StoredJournal {
    pub snapshot: Option<(SnapshotInfo, Content)>,
    /// The position of the first of the segments.
    pub start: Position,
    pub segments: Vec<Content>,
    /// The progress record that follows the last segment.
    pub progress: Option<Bytes>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum JournalMessage {
    /// Carries nothing, and fences off the earlier writers.
    Claim,
    Segment(Position, Content),
    Progress(Bytes),
    /// The whole journal, which replaces all earlier messages, and the blobs that are no longer needed.
    Base(StoredJournal, Vec<BlobId>),
    /// A base that is too long for a message, and is in this blob instead.
    Spilled(BlobId),
}

impl Content {
    pub fn blob(&self) -> Option<BlobId> {
        match self {
            Self::Inline(_) => None,
            Self::Blob(id) => Some(*id),
        }
    }
}

impl StoredJournal {
    /// The position of the next segment to be appended.
    pub fn end(&self) -> Position {
        self.start + self.segments.len() as u64
    }

    pub fn index(&self) -> JournalIndex {
        JournalIndex {
            start: self.start,
            end: self.end(),
            snapshots: self.snapshot.iter().map(|(info, _)| *info).collect(),
            progress: self.progress.clone().map(|progress| (self.end(), progress)),
        }
    }

    /// The journal without what lies before this position.
    pub fn since(&self, position: Position) -> Self {
        let start = position.clamp(self.start, self.end());
        Self {
            snapshot: self.snapshot.clone().filter(|(info, _)| info.position >= start),
            start,
            segments: self.segments[(start - self.start) as usize..].into(),
            progress: self.progress.clone(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.snapshot.is_none() && self.segments.is_empty()
    }

    /// Whether there is more than the receipts of a deleted world.
    pub fn has_world(&self) -> bool {
        !self.segments.is_empty() || self.snapshot.as_ref().is_some_and(|(info, _)| !info.starts_generation)
    }

    /// The blobs that the journal refers to.
    pub fn blobs(&self) -> BTreeSet<BlobId> {
        self.contents().filter_map(Content::blob).collect()
    }

    pub fn inline_bytes(&self) -> usize {
        self.contents().map(|content| if let Content::Inline(bytes) = content { bytes.len() } else { 0 }).sum()
    }

    fn contents(&self) -> impl Iterator<Item = &Content> {
        self.snapshot.iter().map(|(_, content)| content).chain(&self.segments)
    }
}

impl JournalMessage {
    /// `epoch` is that of the writer's assignment.
    pub fn encode(&self, level: FeatureLevel, epoch: u64) -> Bytes {
        let mut out = vec![level.0];
        out.put_u64_le(epoch);
        match self {
            Self::Claim => out.push(tag::CLAIM),
            Self::Segment(position, content) => {
                out.push(tag::SEGMENT);
                out.put_u64_le(*position);
                put_content(&mut out, content);
            }
            Self::Progress(progress) => {
                out.push(tag::PROGRESS);
                put_bytes(&mut out, progress);
            }
            Self::Base(journal, garbage) => {
                out.push(tag::BASE);
                put_journal(&mut out, journal);
                for id in garbage {
                    out.put_u64_le(*id);
                }
            }
            Self::Spilled(id) => {
                out.push(tag::SPILLED);
                out.put_u64_le(*id);
            }
        }
        out.into()
    }

    /// `None` unless the bytes are exactly one message of a level that this release knows.
    pub fn decode(mut bytes: Bytes) -> Option<Self> {
        let from = &mut bytes;
        if !(FeatureLevel::V1..=FeatureLevel::LATEST).contains(&FeatureLevel(from.try_get_u8().ok()?)) {
            return None;
        }
        let _epoch = take_number(from)?;
        let message = match from.try_get_u8().ok()? {
            tag::CLAIM => Self::Claim,
            tag::SEGMENT => Self::Segment(take_number(from)?, take_content(from)?),
            tag::PROGRESS => Self::Progress(take_bytes(from)?),
            tag::BASE => Self::Base(take_journal(from)?, std::iter::from_fn(|| take_number(from)).collect()),
            tag::SPILLED => Self::Spilled(take_number(from)?),
            _ => return None,
        };
        bytes.is_empty().then_some(message)
    }
}

fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    out.put_u64_le(bytes.len() as u64);
    out.put_slice(bytes);
}

fn put_content(out: &mut Vec<u8>, content: &Content) {
    out.push(content.blob().is_some().into());
    match content {
        Content::Inline(bytes) => put_bytes(out, bytes),
        Content::Blob(id) => out.put_u64_le(*id),
    }
}

fn put_journal(out: &mut Vec<u8>, StoredJournal { snapshot, start, segments, progress }: &StoredJournal) {
    out.push(snapshot.is_some().into());
    if let Some((info, content)) = snapshot {
        out.put_u64_le(info.position);
        out.put_u64_le(info.tick);
        out.push(info.starts_generation.into());
        put_content(out, content);
    }
    out.put_u64_le(*start);
    out.put_u64_le(segments.len() as u64);
    for content in segments {
        put_content(out, content);
    }
    put_bytes(out, progress.as_deref().unwrap_or_default());
}

fn take_number(from: &mut Bytes) -> Option<u64> {
    from.try_get_u64_le().ok()
}

fn take_flag(from: &mut Bytes) -> Option<bool> {
    from.try_get_u8().ok().map(|byte| byte != 0)
}

fn take_bytes(from: &mut Bytes) -> Option<Bytes> {
    let length = take_number(from).filter(|&length| length <= from.len() as u64)?;
    Some(from.split_to(length as usize))
}

fn take_content(from: &mut Bytes) -> Option<Content> {
    if take_flag(from)? { take_number(from).map(Content::Blob) } else { take_bytes(from).map(Content::Inline) }
}

fn take_journal(from: &mut Bytes) -> Option<StoredJournal> {
    let mut snapshot = None;
    if take_flag(from)? {
        let info = SnapshotInfo {
            position: take_number(from)?,
            tick: take_number(from)?,
            starts_generation: take_flag(from)?,
        };
        snapshot = Some((info, take_content(from)?));
    }
    let start = take_number(from)?;
    let count = take_number(from)?;
    let segments = (0..count).map(|_| take_content(from)).collect::<Option<_>>()?;
    let progress = Some(take_bytes(from)?).filter(|progress| !progress.is_empty());
    Some(StoredJournal { snapshot, start, segments, progress })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bytes of a list in which `#7` is a number of eight bytes, `7` is one byte, and a word is its text.
    fn bytes_of(list: &str) -> Vec<u8> {
        let item = |word: &str| match (word.strip_prefix('#'), word.parse()) {
            (Some(number), _) => number.parse::<u64>().unwrap().to_le_bytes().to_vec(),
            (None, Ok(byte)) => vec![byte],
            (None, Err(_)) => word.into(),
        };
        list.split(' ').flat_map(item).collect()
    }

    #[test]
    fn every_message_is_as_released_and_a_truncated_one_is_refused() {
        let inline = Content::Inline("text".into());
        let journal = StoredJournal {
            snapshot: Some((SnapshotInfo { position: 7, tick: 9, starts_generation: true }, Content::Blob(3))),
            start: 7,
            segments: vec![inline.clone(), Content::Blob(4)],
            progress: Some("n".into()),
        };
        for (message, expected) in [
            (JournalMessage::Claim, "1 #11 0"),
            (JournalMessage::Segment(5, inline), "1 #11 1 #5 0 #4 text"),
            (JournalMessage::Progress("n".into()), "1 #11 2 #1 n"),
            (JournalMessage::Base(journal, vec![1, 2]), "1 #11 3 1 #7 #9 1 1 #3 #7 #2 0 #4 text 1 #4 #1 n #1 #2"),
            (JournalMessage::Base(StoredJournal::default(), Vec::new()), "1 #11 3 0 #0 #0 #0"),
            (JournalMessage::Spilled(8), "1 #11 4 #8"),
        ] {
            let bytes = message.encode(FeatureLevel::V1, 11);
            assert_eq!(bytes, bytes_of(expected));
            assert_eq!(JournalMessage::decode(bytes.slice(..bytes.len() - 1)), None);
            assert_eq!(JournalMessage::decode(bytes), Some(message));
        }
    }
}
