//! Reads from the segments of a JPEG what its decoder does not tell.

const START_OF_SCAN: u8 = 0xda;
/// The markers that start a baseline frame and an extended sequential one.
const SEQUENTIAL_FRAMES: [u8; 2] = [0xc0, 0xc1];
const END: [u8; 2] = [0xff, 0xd9];

/// Detects a truncated file, which the decoder would silently fill with grey.
pub(super) fn has_end_marker(bytes: &[u8]) -> bool {
    // The segments before the scan are skipped, because a thumbnail in them has an end marker of its own.
    segments(bytes).last().is_some_and(|scan| scan.windows(2).any(|pair| pair == END))
}

/// Whether the first scan holds the whole image, so that the decoder keeps no coefficients for later ones.
pub(super) fn has_one_scan(bytes: &[u8]) -> bool {
    let components = |markers: &[u8], offset: usize| {
        segments(bytes).find(|segment| segment.get(1).is_some_and(|marker| markers.contains(marker)))?.get(offset)
    };
    components(&SEQUENTIAL_FRAMES, 9).is_some_and(|count| components(&[START_OF_SCAN], 4) == Some(count))
}

/// The rest of the file from the start of each segment, up to that of the first scan.
fn segments(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::successors(bytes.get(2..), |rest| match **rest {
        [0xff, START_OF_SCAN, ..] => None,
        [0xff, 0xff, _, _, ..] => Some(&rest[1..]),
        [0xff, _, high, low, ..] => {
            Some(rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default())
        }
        _ => None,
    })
}
