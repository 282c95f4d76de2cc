//! Unpacks a WOFF or WOFF2 file into the TTF or OTF file that it holds.

use spritecast_values::Error;

use super::pixels::Reserve;
use crate::limits::UNPACKED_FONT_BYTES;

/// What unpacking holds for each byte of the tables: those bytes, the outlines that are rebuilt from them, the file that
/// they are put into, and the font's own copy.
const BYTES_PER_TABLE_BYTE: usize = 5;

pub(super) fn is_woff(bytes: &[u8]) -> bool {
    bytes.starts_with(b"wOFF") || bytes.starts_with(b"wOF2")
}

/// Returns `None` for a damaged file. `reserve` is asked for the memory before anything is decompressed.
pub(super) fn unpack(bytes: &[u8], reserve: Reserve<'_>) -> Result<Option<Vec<u8>>, Error> {
    let is_second_version = bytes.starts_with(b"wOF2");
    let size = if is_second_version { woff2_table_bytes(bytes) } else { woff_table_bytes(bytes) };
    let Some(size) = size else { return Ok(None) };
    check_size(size)?;
    reserve(BYTES_PER_TABLE_BYTE * size as usize)?;
    let file = if is_second_version { wuff::decompress_woff2(bytes) } else { wuff::decompress_woff1(bytes) };
    file.ok().map(|file| check_size(file.len() as u64).map(|()| file)).transpose()
}

fn check_size(bytes: u64) -> Result<(), Error> {
    if bytes <= UNPACKED_FONT_BYTES {
        return Ok(());
    }
    let limit = UNPACKED_FONT_BYTES >> 20;
    Err(Error::limit(format!("the font unpacks past the limit of {limit} MiB for a WOFF file; use a subset of it")))
}

/// Sums the lengths in the directory. The total that the header claims does not bound them.
fn woff_table_bytes(bytes: &[u8]) -> Option<u64> {
    const HEADER_BYTES: usize = 44;
    const ENTRY_BYTES: usize = 20;
    let count = u16::from_be_bytes(*bytes.get(12..)?.first_chunk()?);
    let (entries, _) = bytes.get(HEADER_BYTES..)?.as_chunks::<ENTRY_BYTES>();
    let length = |entry: &[u8; ENTRY_BYTES]| {
        let (words, _) = entry.as_chunks();
        let (packed, unpacked) = (words[2], words[3]);
        u64::from(u32::from_be_bytes(packed).max(u32::from_be_bytes(unpacked)))
    };
    Some(entries.get(..count.into())?.iter().map(length).sum())
}

/// Has wuff read the directory, and stops it when it asks for the tables to be decompressed.
fn woff2_table_bytes(bytes: &[u8]) -> Option<u64> {
    let mut size = None;
    let _ = wuff::decompress_woff2_with_custom_brotli(bytes, &mut |_, unpacked| {
        size = Some(unpacked as u64);
        Err("only the size is needed".into())
    });
    size
}
