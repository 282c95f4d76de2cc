//! What segments and snapshots hold: lines of JSON, packed and sealed with a checksum.

use std::{
    io::{self, BufWriter, Write},
    sync::Arc,
};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use spritecast_engine::{Checkpoint, Command, World};
use xxhash_rust::xxh3::xxh3_64;

use crate::{receipts::Receipt, store::FORMAT};

const CHECKSUM_BYTES: usize = 8;
const PLAIN: u8 = 0;
const ZSTD: u8 = 1;
/// Fewer bytes than this are not worth packing.
const PACK_FROM: usize = 1024;
/// More bytes than this are packed as they come, and never held unpacked.
const BUFFER: usize = 64 * 1024;

/// One line of a segment or a snapshot.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Record {
    /// The whole world, in place of whatever came before.
    State { tick: u64, release: String, max_objects: usize, world: Box<Checkpoint> },
    /// A command that was applied after this tick.
    Command { tick: u64, command: Command },
    /// How far the world had come.
    Note(Note),
    /// A server took the world up, after a restart or an outage. Its events go on from `seq`.
    Resume { tick: u64, seq: u64, max_objects: usize },
    /// The answer to a write with an idempotency key.
    Receipt(Arc<Receipt>),
    /// The world was deleted.
    Delete,
    /// The last line of the snapshot of a clean exit: nothing happened that is not stored.
    Closed,
}

impl Record {
    /// The tick at which it happened, unless that is the one of the record before.
    pub fn tick(&self) -> Option<u64> {
        match *self {
            Self::State { tick, .. } | Self::Command { tick, .. } | Self::Resume { tick, .. } => Some(tick),
            Self::Note(Note { tick, .. }) => Some(tick),
            Self::Receipt(_) | Self::Delete | Self::Closed => None,
        }
    }
}

/// A world at one moment, in brief. A replay has to come to the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub(super) tick: u64,
    pub(super) seq: u64,
    pub(super) objects: usize,
    pub(super) contacts: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) hash: Option<String>,
}

impl Note {
    pub fn of(world: &World) -> Self {
        let (objects, contacts) = (world.object_count(), world.contact_count());
        Self { tick: world.current_tick(), seq: world.seq(), objects, contacts, hash: None }
    }
}

/// Records, ready to be stored.
pub(super) struct Sealed {
    pub bytes: Bytes,
    /// How long they are as text, which is what reading them costs.
    pub text_length: usize,
}

pub(super) fn seal(records: impl IntoIterator<Item = Record>) -> io::Result<Sealed> {
    let mut text = BufWriter::with_capacity(BUFFER, Packer::default());
    for record in records {
        serde_json::to_writer(&mut text, &record)?;
        text.write_all(b"\n")?;
    }
    let packer = text.into_inner()?;
    let mut bytes = match packer.zstd {
        Some(zstd) => zstd.finish()?,
        None => [header(PLAIN), packer.plain].concat(),
    };
    let (checksum, rest) = bytes.split_at_mut(CHECKSUM_BYTES);
    checksum.copy_from_slice(&xxh3_64(rest).to_le_bytes());
    Ok(Sealed { bytes: bytes.into(), text_length: packer.length })
}

fn header(packing: u8) -> Vec<u8> {
    [&[0; CHECKSUM_BYTES][..], &[FORMAT as u8, packing]].concat()
}

#[derive(Default)]
struct Packer {
    plain: Vec<u8>,
    zstd: Option<zstd::Encoder<'static, Vec<u8>>>,
    length: usize,
}

impl Write for Packer {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.length += text.len();
        if self.zstd.is_none() && self.length >= PACK_FROM {
            let mut zstd = zstd::Encoder::new(header(ZSTD), 1)?;
            if self.length < BUFFER / 2 {
                // Without the hint, zstd clears a window of half a megabyte for every small segment.
                zstd.window_log(BUFFER.ilog2())?;
            }
            zstd.write_all(&self.plain)?;
            self.zstd = Some(zstd);
        }
        match &mut self.zstd {
            Some(zstd) => zstd.write_all(text)?,
            None => self.plain.extend_from_slice(text),
        }
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Why bytes are not the records that were sealed.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Unreadable {
    Damaged(String),
    Newer(u32),
}

/// The records of one segment or snapshot. Each is parsed when it is asked for.
#[derive(Default)]
pub(super) struct Records {
    text: Bytes,
    read: usize,
}

pub(super) fn unseal(sealed: &Bytes) -> Result<Records, Unreadable> {
    let whole = sealed.split_first_chunk::<CHECKSUM_BYTES>();
    let whole = whole.filter(|(checksum, rest)| u64::from_le_bytes(**checksum) == xxh3_64(rest));
    let text = match whole.map(|(_, rest)| rest) {
        Some(&[format, ..]) if u32::from(format) > FORMAT => return Err(Unreadable::Newer(format.into())),
        Some([_, PLAIN, text @ ..]) => sealed.slice_ref(text),
        Some([_, ZSTD, packed @ ..]) => {
            zstd::decode_all(packed).map_err(|error| Unreadable::Damaged(error.to_string()))?.into()
        }
        _ => return Err(Unreadable::Damaged("its checksum is wrong".into())),
    };
    Ok(Records { text, read: 0 })
}

impl Iterator for Records {
    type Item = Result<Record, Unreadable>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut rest = serde_json::Deserializer::from_slice(&self.text[self.read..]).into_iter();
        let record = rest.next()?;
        self.read = if record.is_ok() { self.read + rest.byte_offset() } else { self.text.len() };
        Some(record.map_err(|error| Unreadable::Damaged(error.to_string())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sealed_ticks(count: u64) -> Bytes {
        seal((0..count).map(|tick| Record::Resume { tick, seq: 0, max_objects: 0 })).unwrap().bytes
    }

    #[test]
    fn records_come_back_at_every_size() {
        for count in [0, 1, 30, 600, 20_000] {
            let ticks = unseal(&sealed_ticks(count)).unwrap().map(|record| record.unwrap().tick().unwrap());
            assert!(ticks.eq(0..count));
        }
    }

    #[test]
    fn every_changed_bit_and_every_cut_is_noticed() {
        for sealed in [sealed_ticks(2), sealed_ticks(40)] {
            for bit in 0..8 * sealed.len() {
                let mut changed = sealed.to_vec();
                changed[bit / 8] ^= 1 << (bit % 8);
                assert!(matches!(unseal(&changed.into()), Err(Unreadable::Damaged(_))));
                assert!(matches!(unseal(&sealed.slice(..bit / 8)), Err(Unreadable::Damaged(_))));
            }
        }
    }
}
