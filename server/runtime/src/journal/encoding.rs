//! Encodes records as the bytes of a segment or a snapshot: a checksum, a header, and lines of JSON, which are
//! compressed if they are long.

use std::io::{self, Write};

use bytes::Bytes;
use spritecast_engine::{
    FeatureLevel,
    spec::json::{self, JsonWriter},
};
use xxhash_rust::xxh3::xxh3_64;

use super::record::Record;
use crate::store::FORMAT;

const CHECKSUM_BYTES: usize = 8;
/// The values of the header's compression byte.
const PLAIN: u8 = 0;
const ZSTD: u8 = 1;
/// Shorter text is not worth compressing.
const MIN_COMPRESSED_BYTES: usize = 1024;
/// Longer text is compressed as it is written, and never held whole.
const BUFFER_BYTES: usize = 64 * 1024;

/// Records, ready to be stored.
pub(super) struct Encoded {
    pub bytes: Bytes,
    /// The uncompressed size, which measures the cost of reading the records back.
    pub text_length: usize,
}

/// `level` is the feature level of the world that the records tell of.
pub(super) fn encode(level: FeatureLevel, records: impl IntoIterator<Item = Record>) -> io::Result<Encoded> {
    let mut compressor = Compressor { level, ..Compressor::default() };
    let mut text = JsonWriter::with_capacity(BUFFER_BYTES, &mut compressor);
    for record in records {
        json::append(&mut text, &record)?;
        text.write_all(b"\n")?;
    }
    text.flush()?;
    drop(text);
    let mut bytes = match compressor.zstd {
        Some(zstd) => zstd.finish()?,
        None => [header(level, PLAIN), compressor.plain].concat(),
    };
    let (checksum, rest) = bytes.split_at_mut(CHECKSUM_BYTES);
    checksum.copy_from_slice(&xxh3_64(rest).to_le_bytes());
    Ok(Encoded { bytes: bytes.into(), text_length: compressor.length })
}

/// The header, with zeros in place of the checksum.
fn header(level: FeatureLevel, compression: u8) -> Vec<u8> {
    [&[0; CHECKSUM_BYTES][..], &[level.0, compression]].concat()
}

/// Collects text, and switches to zstd once there is enough of it.
#[derive(Default)]
struct Compressor {
    level: FeatureLevel,
    plain: Vec<u8>,
    zstd: Option<zstd::Encoder<'static, Vec<u8>>>,
    length: usize,
}

impl Write for Compressor {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.length += text.len();
        if self.zstd.is_none() && self.length >= MIN_COMPRESSED_BYTES {
            let mut zstd = zstd::Encoder::new(header(self.level, ZSTD), 1)?;
            if self.length < BUFFER_BYTES / 2 {
                // Without the hint, zstd clears a window of half a megabyte for every small segment.
                zstd.window_log(BUFFER_BYTES.ilog2())?;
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

/// Why stored bytes cannot be decoded.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum DecodeError {
    Damaged(String),
    /// The bytes have this format, which is above [`FORMAT`].
    Newer(u32),
}

/// An iterator that parses the records of one segment or snapshot on demand.
#[derive(Default)]
pub(super) struct Records {
    text: String,
    offset: usize,
}

/// Verifies the checksum, and decompresses the text.
pub(super) fn decode(encoded: &Bytes) -> Result<Records, DecodeError> {
    let parts = encoded.split_first_chunk::<CHECKSUM_BYTES>();
    let verified = parts.filter(|(checksum, rest)| u64::from_le_bytes(**checksum) == xxh3_64(rest));
    let text = match verified.map(|(_, rest)| rest) {
        Some(&[format, ..]) if u32::from(format) > FORMAT => return Err(DecodeError::Newer(format.into())),
        Some([_, PLAIN, text @ ..]) => text.to_vec(),
        Some([_, ZSTD, compressed @ ..]) => {
            zstd::decode_all(compressed).map_err(|error| DecodeError::Damaged(error.to_string()))?
        }
        _ => return Err(DecodeError::Damaged("its checksum is wrong".into())),
    };
    Ok(Records { text: String::from_utf8(text).map_err(|error| DecodeError::Damaged(error.to_string()))?, offset: 0 })
}

impl Iterator for Records {
    type Item = Result<Record, DecodeError>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut rest = serde_json::Deserializer::from_str(&self.text[self.offset..]).into_iter();
        let record = rest.next()?;
        self.offset = if record.is_ok() { self.offset + rest.byte_offset() } else { self.text.len() };
        Some(record.map_err(|error| DecodeError::Damaged(error.to_string())))
    }
}

#[cfg(test)]
mod tests {
    use spritecast_engine::Rules;

    use super::*;

    fn encoded_ticks(count: u64) -> Bytes {
        encode(
            FeatureLevel::V1,
            (0..count).map(|tick| Record::Resume { tick, seq: 0, max_objects: 0, rules: Rules::CURRENT }),
        )
        .unwrap()
        .bytes
    }

    #[test]
    fn records_round_trip_at_every_size() {
        for count in [0, 1, 30, 600, 20_000] {
            let ticks = decode(&encoded_ticks(count)).unwrap().map(|record| record.unwrap().tick().unwrap());
            assert!(ticks.eq(0..count));
        }
    }

    #[test]
    fn the_format_is_the_feature_level_and_a_later_one_is_refused() {
        for (level, count) in [(1, 1), (1, 600), (FORMAT as u8, 1), (FORMAT as u8, 600), (FORMAT as u8 + 1, 1)] {
            let bytes = encode(FeatureLevel(level), (0..count).map(|_| Record::Closed)).unwrap().bytes;
            assert_eq!(crate::store::feature_level_of(&bytes), FeatureLevel(level));
            assert_eq!(decode(&bytes).err(), (level > FORMAT as u8).then_some(DecodeError::Newer(level.into())));
        }
    }

    #[test]
    fn every_changed_bit_and_every_truncation_is_detected() {
        for encoded in [encoded_ticks(2), encoded_ticks(40)] {
            for bit in 0..8 * encoded.len() {
                let mut changed = encoded.to_vec();
                changed[bit / 8] ^= 1 << (bit % 8);
                assert!(matches!(decode(&changed.into()), Err(DecodeError::Damaged(_))));
                assert!(matches!(decode(&encoded.slice(..bit / 8)), Err(DecodeError::Damaged(_))));
            }
        }
    }
}
