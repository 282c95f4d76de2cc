//! Streams that releases wrote. Every later release must decode them, so they are never recorded again.
//!
//! A file is a sequence of messages, each preceded by its length as a `uint`. Every frame is followed by a heartbeat,
//! whose checksum verifies the picture, or for `vector` the display list.

use super::viewer::Viewer;
use crate::pixel::Pixel;
use crate::stream::decoder::{Decoder, Update};
use crate::wire::hello::Codec;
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
    assert_eq!(play(include_bytes!("../../golden/vector-1.bin")), (56, 57));
    assert_eq!(play(include_bytes!("../../golden/vector-2.bin")), (58, 60));
}

#[test]
fn the_example_in_the_manual_decodes() {
    let (_, example) = include_str!("../../../docs/vector.md").split_once("## An example").unwrap();
    let rows = example.lines().skip_while(|line| !line.starts_with("|---")).skip(1).take(4);
    let mut decoder = Viewer::new(Codec::Vector).decoder;
    for row in rows {
        let hex = row.rsplit('`').nth(1).unwrap().split(' ');
        let message: Vec<_> = hex.map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect();
        assert_ne!(decoder.feed(&message).unwrap(), Update::ChecksumFailure);
    }
    let (black, red) = (Pixel([0, 0, 0, 255]), Pixel([255, 0, 0, 255]));
    assert_eq!(decoder.picture().unwrap().row(2), [black, black, red, black]);
}
