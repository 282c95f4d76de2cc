//! Counts the frames of an MP3 file.

use crate::stream_info::{Refusal, StreamInfo};

/// In kbit/s, by a frame's index. The index 0 is for a free rate, which browsers do not play.
const MPEG_1_BIT_RATES: [usize; 14] = [32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320];
const MPEG_2_BIT_RATES: [usize; 14] = [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160];
const MPEG_1_SAMPLE_RATES: [u32; 3] = [44_100, 48_000, 32_000];

struct Frame {
    bytes: usize,
    info: StreamInfo,
}

/// The file without the ID3 tags and the zeros at its start.
pub(crate) fn skip_tags(mut file: &[u8]) -> &[u8] {
    while let [b'I', b'D', b'3', _, _, flags, a, b, c, d, rest @ ..] = file {
        let length = [a, b, c, d].into_iter().fold(0, |length, digit| length << 7 | usize::from(digit & 0x7f));
        let footer = if flags & 0x10 == 0 { 0 } else { 10 };
        file = rest.get(length + footer..).unwrap_or_default();
    }
    &file[file.iter().take_while(|&&byte| byte == 0).count()..]
}

/// Like a browser, it passes over bytes that are no frame, such as tags at the end.
pub(crate) fn read(file: &[u8]) -> Result<StreamInfo, Refusal> {
    let (mut rest, mut total) = (skip_tags(file), None::<StreamInfo>);
    while !rest.is_empty() {
        // Other data can look like one frame, so the first counts only if another follows it.
        let found = frame(rest).filter(|first| total.is_some() || frame(&rest[first.bytes..]).is_some());
        rest = &rest[found.as_ref().map_or(1, |frame| frame.bytes)..];
        if let Some(Frame { info, .. }) = found {
            total.get_or_insert(StreamInfo { samples: 0, ..info }).samples += info.samples;
        }
    }
    total.ok_or(Refusal::Damaged)
}

/// The whole frame of layer III that these bytes start with, if they do.
fn frame(bytes: &[u8]) -> Option<Frame> {
    let [0xff, kind, rates, mode, ..] = *bytes else { return None };
    let (bit_rates, halvings, samples) = match kind & 0xfe {
        0xfa => (MPEG_1_BIT_RATES, 0, 1_152),
        0xf2 => (MPEG_2_BIT_RATES, 1, 576),
        0xe2 => (MPEG_2_BIT_RATES, 2, 576),
        _ => return None,
    };
    let bit_rate = 1_000 * bit_rates.get(usize::from(rates >> 4).checked_sub(1)?)?;
    let sample_rate = MPEG_1_SAMPLE_RATES.get(usize::from(rates >> 2 & 3))? >> halvings;
    let length = samples / 8 * bit_rate / sample_rate as usize + usize::from(rates >> 1 & 1);
    let info = StreamInfo { channels: if mode >> 6 == 3 { 1 } else { 2 }, sample_rate, samples: samples as u64 };
    (length <= bytes.len()).then_some(Frame { bytes: length, info })
}
