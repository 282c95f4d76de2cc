//! Picks one image out of an icon or a cursor file.

use image::ImageFormat::{self, Ico, Png};
use spritecast_values::Error;

use super::damaged;

const HEADER_BYTES: usize = 6;
const ENTRY_BYTES: usize = 16;

/// The largest image, and of those the one with the most data, as a PNG or as an icon file of its own.
pub(super) fn largest_image(bytes: &[u8]) -> Result<(Vec<u8>, ImageFormat), Error> {
    let number = |entry: &[u8; ENTRY_BYTES], index: usize| u32::from_le_bytes(entry.as_chunks().0[index]) as usize;
    // A side of 256 is written as 0.
    let side = |byte: u8| u32::from(byte.wrapping_sub(1)) + 1;
    let entries = bytes[HEADER_BYTES..].as_chunks::<ENTRY_BYTES>().0.get(..bytes[4].into()).unwrap_or_default();
    let entry = entries.iter().max_by_key(|entry| (side(entry[0]) * side(entry[1]), number(entry, 2)));
    let image = entry.and_then(|entry| Some((entry, bytes.get(number(entry, 3)..)?.get(..number(entry, 2))?)));
    let (entry, image) = image.ok_or_else(|| damaged(Ico, "its largest image is missing"))?;
    if image.starts_with(b"\x89PNG") {
        return Ok((image.into(), Png));
    }
    // A cursor has its hot spot where an icon has its planes and its depth, which the image repeats.
    let start = ((HEADER_BYTES + ENTRY_BYTES) as u32).to_le_bytes();
    Ok(([&[0, 0, 1, 0, 1, 0], &entry[..4], &[1, 0, 32, 0], &entry[8..12], &start, image].concat(), Ico))
}
