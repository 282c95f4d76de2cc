//! Reads the pages of an Ogg file that holds Vorbis or Opus.

use crate::stream_info::{Refusal, StreamInfo, bytes_at};

const HEADER_BYTES: usize = 27;
/// Opus counts its samples at this rate, whatever that of its input was.
const OPUS_RATE: u32 = 48_000;

struct Page<'a> {
    stream: u32,
    /// The samples up to the end of the page. Negative if no packet ends on it.
    position: i64,
    content: &'a [u8],
}

pub(crate) fn read(file: &[u8]) -> Result<StreamInfo, Refusal> {
    let mut rest = file;
    let mut pages = std::iter::from_fn(|| take_page(&mut rest));
    let Page { stream, content: header, .. } = pages.next().ok_or(Refusal::Damaged)?;
    let (channels, sample_rate, skipped) = if header.starts_with(b"\x01vorbis") {
        (bytes_at::<1>(header, 11)?[0], u32::from_le_bytes(bytes_at(header, 12)?), 0)
    } else if header.starts_with(b"OpusHead") {
        (bytes_at::<1>(header, 9)?[0], OPUS_RATE, u16::from_le_bytes(bytes_at(header, 10)?))
    } else {
        return Err(Refusal::Unsupported("an Ogg file that starts with neither Vorbis nor Opus"));
    };
    let mut end = 0;
    for page in pages {
        if page.stream != stream {
            return Err(Refusal::Unsupported("an Ogg file with several streams"));
        }
        end = end.max(page.position);
    }
    let samples = end.unsigned_abs().saturating_sub(skipped.into());
    Ok(StreamInfo { channels: channels.into(), sample_rate, samples })
}

/// `None` unless a whole page comes next.
fn take_page<'a>(rest: &mut &'a [u8]) -> Option<Page<'a>> {
    let header = rest.split_off(..HEADER_BYTES).filter(|header| header.starts_with(b"OggS"))?;
    let segments = rest.split_off(..usize::from(header[HEADER_BYTES - 1]))?;
    Some(Page {
        stream: u32::from_le_bytes(bytes_at(header, 14).ok()?),
        position: i64::from_le_bytes(bytes_at(header, 6).ok()?),
        content: rest.split_off(..segments.iter().map(|&length| usize::from(length)).sum::<usize>())?,
    })
}
