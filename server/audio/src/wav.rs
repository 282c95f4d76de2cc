//! Reads the chunks of a WAV file.

use crate::stream_info::{Refusal, StreamInfo, bytes_at};

const PCM: u16 = 1;
const FLOAT: u16 = 3;
const A_LAW: u16 = 6;
const MU_LAW: u16 = 7;
/// The real encoding then follows, at the start of a GUID.
const EXTENSIBLE: u16 = 0xfffe;

pub(crate) fn read(file: &[u8]) -> Result<StreamInfo, Refusal> {
    let (mut rest, mut format) = (file.get(12..).ok_or(Refusal::Damaged)?, None);
    loop {
        let (id, length) = (bytes_at::<4>(rest, 0)?, u32::from_le_bytes(bytes_at(rest, 4)?) as usize);
        // A program that writes to a pipe cannot know the length, and gives one that is too large.
        let (content, after) = rest[8..].split_at(length.min(rest.len() - 8));
        match &id {
            b"fmt " => format = Some(content),
            b"data" => return measure(format.ok_or(Refusal::Damaged)?, content.len()),
            _ => {}
        }
        rest = after.get(length % 2..).unwrap_or_default();
    }
}

fn measure(format: &[u8], data_bytes: usize) -> Result<StreamInfo, Refusal> {
    let number = |offset| bytes_at(format, offset).map(u16::from_le_bytes);
    let encoding = if number(0)? == EXTENSIBLE { number(24)? } else { number(0)? };
    let (channels, bits) = (u32::from(number(2)?), u32::from(number(14)?));
    if !matches!((encoding, bits), (PCM, 8 | 16 | 24 | 32) | (FLOAT, 32) | (A_LAW | MU_LAW, 8)) {
        return Err(Refusal::Unsupported("a WAV file that is compressed, or has samples of an unusual size"));
    }
    let samples = (data_bytes as u64).checked_div(u64::from(channels * bits / 8)).ok_or(Refusal::Damaged)?;
    Ok(StreamInfo { channels, sample_rate: u32::from_le_bytes(bytes_at(format, 4)?), samples })
}
