//! Streams that the first release wrote. Every later release must decode them, so they are never recorded again.
//!
//! A file is a sequence of messages, each preceded by its length as a `uint`. Every frame is followed by a heartbeat,
//! whose checksum verifies the picture.

use crate::stream::decoder::{Decoder, Update};
use crate::wire::reader::Reader;

/// Decodes a stream. Returns the number of frames, and the number of heartbeats whose checksum matched.
fn play(stream: &[u8]) -> (u64, u64) {
    let (mut reader, mut decoder, mut checked) = (Reader(stream), Decoder::new(), 0);
    while !reader.0.is_empty() {
        let length = reader.uint().unwrap();
        checked += u64::from(decoder.feed(reader.take(length).unwrap()).unwrap() == Update::Heartbeat);
    }
    (decoder.frames(), checked)
}

#[test]
fn streams_of_version_1_still_decode() {
    assert_eq!(play(include_bytes!("../../golden/pixels-1.bin")), (60, 60));
    assert_eq!(play(include_bytes!("../../golden/pixels-1-kept.bin")), (20, 20));
    assert_eq!(play(include_bytes!("../../golden/sprites-1.bin")), (60, 60));
}
