//! Streams that the first release wrote. Every later one must still decode them, so never record them again.
//!
//! A file is messages, each after its length as a `uint`. A heartbeat follows every frame, and checks its picture.

use crate::wire::reader::Reader;
use crate::{Decoder, Update};

/// The numbers of frames and of heartbeats that found the picture right.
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
