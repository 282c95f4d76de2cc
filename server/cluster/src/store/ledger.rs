//! The messages on a world's subject, and what they come to.

use std::collections::BTreeSet;

use bytes::{Buf, BufMut, Bytes};

use spritecast_runtime::store::{JournalIndex, Position, SnapshotInfo};

/// The first byte of every message.
pub(super) const FORMAT: u8 = 1;

/// A segment or a snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Body {
    Inline(Bytes),
    /// Its name in the object store.
    Blob(u64),
}

/// All that is stored of a world.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Ledger {
    pub snapshot: Option<(SnapshotInfo, Body)>,
    /// The position of the first of the segments.
    pub start: Position,
    pub segments: Vec<Body>,
    /// It follows the last segment.
    pub note: Option<Bytes>,
}

/// What one message says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Entry {
    /// It says nothing, but whoever wrote before it cannot write after it.
    Claim,
    Segment(Position, Body),
    Note(Bytes),
    /// It takes the place of all earlier messages. The blobs are those that it makes needless.
    Base(Ledger, Vec<u64>),
    /// A base that is too long for a message, and so stands in this blob.
    Spilled(u64),
}

impl Ledger {
    pub fn end(&self) -> Position {
        self.start + self.segments.len() as u64
    }

    pub fn extent(&self) -> JournalIndex {
        let (snapshots, end) = (self.snapshot.iter().map(|(point, _)| *point).collect(), self.end());
        JournalIndex { start: self.start, end, snapshots, progress: self.note.clone().map(|note| (end, note)) }
    }

    /// What is left of it from this position on.
    pub fn since(&self, position: Position) -> Self {
        let start = position.clamp(self.start, self.end());
        Self {
            snapshot: self.snapshot.clone().filter(|(point, _)| point.position >= start),
            start,
            segments: self.segments[(start - self.start) as usize..].into(),
            note: self.note.clone(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.snapshot.is_none() && self.segments.is_empty()
    }

    fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.snapshot.iter().map(|(_, body)| body).chain(&self.segments)
    }

    pub fn blobs(&self) -> BTreeSet<u64> {
        self.bodies().filter_map(|body| if let Body::Blob(blob) = body { Some(*blob) } else { None }).collect()
    }

    pub fn inline_bytes(&self) -> usize {
        self.bodies().map(|body| if let Body::Inline(bytes) = body { bytes.len() } else { 0 }).sum()
    }
}

impl Entry {
    /// `epoch` is that of the lease under which it is written.
    pub fn encode(&self, epoch: u64) -> Bytes {
        let mut out = vec![FORMAT];
        out.put_u64_le(epoch);
        match self {
            Self::Claim => out.push(0),
            Self::Segment(position, body) => {
                out.push(1);
                out.put_u64_le(*position);
                put_body(&mut out, body);
            }
            Self::Note(note) => {
                out.push(2);
                put_bytes(&mut out, note);
            }
            Self::Base(ledger, litter) => {
                out.push(3);
                put_ledger(&mut out, ledger);
                litter.iter().for_each(|blob| out.put_u64_le(*blob));
            }
            Self::Spilled(blob) => {
                out.push(4);
                out.put_u64_le(*blob);
            }
        }
        out.into()
    }

    /// With its epoch. None if it is not a whole message of this format.
    pub fn decode(mut bytes: Bytes) -> Option<(u64, Self)> {
        let from = &mut bytes;
        let (format, epoch) = (from.try_get_u8().ok()?, number(from)?);
        let entry = match (format, from.try_get_u8().ok()?) {
            (FORMAT, 0) => Self::Claim,
            (FORMAT, 1) => Self::Segment(number(from)?, take_body(from)?),
            (FORMAT, 2) => Self::Note(take_bytes(from)?),
            (FORMAT, 3) => Self::Base(take_ledger(from)?, std::iter::from_fn(|| number(from)).collect()),
            (FORMAT, 4) => Self::Spilled(number(from)?),
            _ => return None,
        };
        bytes.is_empty().then_some((epoch, entry))
    }
}

fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    out.put_u64_le(bytes.len() as u64);
    out.put_slice(bytes);
}

fn put_body(out: &mut Vec<u8>, body: &Body) {
    out.push(matches!(body, Body::Blob(_)).into());
    match body {
        Body::Inline(bytes) => put_bytes(out, bytes),
        Body::Blob(blob) => out.put_u64_le(*blob),
    }
}

fn put_ledger(out: &mut Vec<u8>, Ledger { snapshot, start, segments, note }: &Ledger) {
    out.push(snapshot.is_some().into());
    if let Some((point, body)) = snapshot {
        out.put_u64_le(point.position);
        out.put_u64_le(point.tick);
        out.push(point.begins.into());
        put_body(out, body);
    }
    out.put_u64_le(*start);
    out.put_u64_le(segments.len() as u64);
    segments.iter().for_each(|body| put_body(out, body));
    put_bytes(out, note.as_deref().unwrap_or_default());
}

fn number(from: &mut Bytes) -> Option<u64> {
    from.try_get_u64_le().ok()
}

fn flag(from: &mut Bytes) -> Option<bool> {
    from.try_get_u8().ok().map(|byte| byte != 0)
}

fn take_bytes(from: &mut Bytes) -> Option<Bytes> {
    let length = number(from).filter(|&length| length <= from.len() as u64)?;
    Some(from.split_to(length as usize))
}

fn take_body(from: &mut Bytes) -> Option<Body> {
    if flag(from)? { number(from).map(Body::Blob) } else { take_bytes(from).map(Body::Inline) }
}

fn take_ledger(from: &mut Bytes) -> Option<Ledger> {
    let snapshot = match flag(from)? {
        true => {
            Some((SnapshotInfo { position: number(from)?, tick: number(from)?, begins: flag(from)? }, take_body(from)?))
        }
        false => None,
    };
    let (start, count) = (number(from)?, number(from)?);
    let segments = (0..count).map(|_| take_body(from)).collect::<Option<_>>()?;
    Some(Ledger { snapshot, start, segments, note: Some(take_bytes(from)?).filter(|note| !note.is_empty()) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_is_read_back_and_a_cut_one_is_refused() {
        let inline = Body::Inline("text".into());
        let snapshot = Some((SnapshotInfo { position: 7, tick: 9, begins: true }, Body::Blob(3)));
        let ledger =
            Ledger { snapshot, start: 7, segments: vec![inline.clone(), Body::Blob(4)], note: Some("n".into()) };
        let bases = [Entry::Base(ledger, vec![1, 2]), Entry::Base(Ledger::default(), Vec::new()), Entry::Spilled(8)];
        for entry in bases.into_iter().chain([Entry::Claim, Entry::Segment(5, inline), Entry::Note("n".into())]) {
            let bytes = entry.encode(11);
            assert_eq!(Entry::decode(bytes.slice(..bytes.len() - 1)), None);
            assert_eq!(Entry::decode(bytes), Some((11, entry)));
        }
    }
}
