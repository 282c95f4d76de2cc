//! The messages that tell a viewer which sounds its world has, and when to play one. Only the browser viewer reads them.

use bytes::Bytes;

use super::message::tag;
use super::writer::Writer;

/// The message that lists all the sounds. Each has a name, and a version that changes with its file.
pub fn sounds_message<'a>(sounds: impl Iterator<Item = (&'a str, u32)>) -> Bytes {
    named_numbers(tag::SOUNDS, sounds)
}

/// The message that plays sounds. Each has a name, and a volume from 0 to 1.
pub fn cues_message<'a>(cues: impl Iterator<Item = (&'a str, f64)>) -> Bytes {
    named_numbers(tag::CUES, cues.map(|(name, volume)| (name, (volume * 65_536.0).round() as u32)))
}

fn named_numbers<'a>(tag: u8, entries: impl Iterator<Item = (&'a str, u32)>) -> Bytes {
    let mut out = vec![tag];
    for (name, number) in entries {
        out.text(name);
        out.uint(u64::from(number));
    }
    out.into()
}
