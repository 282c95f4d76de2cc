//! Decodes GIF files.

use std::{borrow::Cow, io::Cursor, num::NonZeroU64};

use ::gif::{ColorOutput, DecodeOptions, DisposalMethod, MemoryLimit};
use image::ImageFormat::Gif;
use spritecast_values::Error;

use super::{
    Header,
    animation::{Canvas, Disposal, Patch},
    damaged,
};
use crate::{
    formats::{
        delay::Delay,
        pixels::{RgbaSink, area, check_frame_pixels},
    },
    limits::{DECODED_PIXELS, SPRITE_FRAMES},
};

const EXTENSION: u8 = 0x21;
const IMAGE: u8 = 0x2c;
const TRAILER: u8 = 0x3b;

/// Walks the blocks, since the header has no count of frames. A file that has whole frames but no proper end gets one.
pub(super) fn read_header(bytes: &[u8]) -> Result<(Cow<'_, [u8]>, Header), Error> {
    let cut_off = || damaged(Gif, "it ends inside a frame");
    let pair = |at: usize| {
        let &[a, b, c, d] = bytes.get(at..).and_then(<[u8]>::first_chunk).ok_or_else(cut_off)?;
        Ok::<_, Error>([[a, b], [c, d]].map(|word| u32::from(u16::from_le_bytes(word))))
    };
    // The offset of what follows a descriptor's flags, `more` bytes and its palette.
    let past_palette = |flags_at: usize, more: usize| {
        let flags = *bytes.get(flags_at).ok_or_else(cut_off)?;
        Ok::<_, Error>(flags_at + 1 + more + if flags & 0x80 == 0 { 0 } else { 6 << (flags & 7) })
    };
    let mut header = Header { frames: 0, passes: Some(1), ..Header::still(pair(6)?) };
    let (mut at, mut pixels) = (past_palette(10, 2)?, 0);
    while let Some(&kind @ (EXTENSION | IMAGE)) = bytes.get(at).filter(|_| header.frames <= SPRITE_FRAMES) {
        if kind == IMAGE {
            let patch = area(pair(at + 5)?);
            (header.frames, header.largest_patch, pixels) =
                (header.frames + 1, header.largest_patch.max(patch), pixels + patch);
            at = past_palette(at + 9, 1)?;
        } else {
            let body = &bytes[at + 1..];
            let repeats =
                body.strip_prefix(b"\xff\x0bNETSCAPE2.0\x03\x01").or(body.strip_prefix(b"\xff\x0bANIMEXTS1.0\x03\x01"));
            if let Some(&[low, high, ..]) = repeats {
                // As in browsers, the number is of the passes after the first, and 0 is for ever.
                header.passes = Some(u32::from(u16::from_le_bytes([low, high])) + 1).filter(|&passes| passes > 1);
            }
            at += 2;
        }
        while let Some(&length @ 1..) = bytes.get(at) {
            at += 1 + usize::from(length);
        }
        if at > bytes.len() || at == bytes.len() && kind != IMAGE {
            return Err(cut_off());
        }
        at += 1;
    }
    if header.frames == 0 {
        return Err(damaged(Gif, "it has no frame"));
    }
    check_frame_pixels(pixels, DECODED_PIXELS)?;
    if bytes.get(at) == Some(&TRAILER) {
        return Ok((bytes.into(), header));
    }
    header.warnings.push(format!(
        "the GIF has no proper end after frame {}; if it should have more, send it whole",
        header.frames
    ));
    Ok(([&bytes[..at - 1], &[0, TRAILER]].concat().into(), header))
}

pub(super) fn decode(bytes: &[u8], header: &Header, sink: RgbaSink<'_>) -> Result<Vec<Delay>, Error> {
    let mut options = DecodeOptions::new();
    options.set_color_output(ColorOutput::RGBA);
    options.set_memory_limit(MemoryLimit::Bytes(NonZeroU64::MIN.saturating_add(4 * header.largest_patch + (16 << 20))));
    let mut decoder = options.read_info(Cursor::new(bytes)).map_err(|error| damaged(Gif, error))?;
    let (mut canvas, mut delays) = (Canvas::new(header.size), Vec::new());
    for _ in 0..header.frames {
        let frame = decoder.read_next_frame().map_err(|error| damaged(Gif, error))?;
        let frame = frame.ok_or_else(|| damaged(Gif, "a frame is missing"))?;
        let disposal = match frame.dispose {
            DisposalMethod::Any | DisposalMethod::Keep => Disposal::Keep,
            DisposalMethod::Background => Disposal::Clear,
            DisposalMethod::Previous => Disposal::Restore,
        };
        let (corner, pixels) = ([frame.left, frame.top].map(u32::from), frame.buffer.as_chunks().0);
        canvas.show(&Patch { corner, width: frame.width.into(), pixels, blends: true, disposal }, sink)?;
        delays.push(Delay::from_milliseconds((u32::from(frame.delay) * 10, 1)));
    }
    Ok(delays)
}
