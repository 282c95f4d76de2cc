//! `.aseprite` files, which these tests write themselves.

use std::io::Write;

use flate2::{Compression, write::ZlibEncoder};

use super::{
    sheets::{copy_of, frame, reds},
    *,
};

const VISIBLE: u16 = 1;
const GROUP: u16 = 1;
const TILES: u16 = 2;
const MULTIPLY: u16 = 1;

fn words(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn packed(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A frame or a chunk.
fn block(kind: u16, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&(body.len() as u32 + 6).to_le_bytes()[..], &kind.to_le_bytes(), &body].concat()
}

/// A file that is one pixel high. Each frame is its milliseconds and its chunks.
fn file(width: u16, depth: u16, flags: u16, frames: &[(u16, Vec<Vec<u8>>)]) -> Vec<u8> {
    let mut header = words(&[0, 0, 0xa5e0, frames.len() as u16, width, 1, depth, flags]);
    header.resize(128, 0);
    let frame = |(milliseconds, chunks): &(u16, Vec<Vec<u8>>)| {
        block(0xf1fa, &[&words(&[chunks.len() as u16, *milliseconds, 0, 0, 0]), &chunks.concat()])
    };
    header.into_iter().chain(frames.iter().flat_map(frame)).collect()
}

fn layer(flags: u16, kind: u16, level: u16, mode: u16, opacity: u16) -> Vec<u8> {
    block(0x2004, &[&words(&[flags, kind, level, 0, 0, mode, opacity, 0, 0, 0, 0])])
}

fn cel(layer: u16, x: i16, z: i16, kind: u16, content: &[&[u8]]) -> Vec<u8> {
    block(0x2005, &[&words(&[layer, x as u16, 0]), &[255], &words(&[kind, z as u16]), &[0; 5], &content.concat()])
}

fn image(layer: u16, x: i16, z: i16, pixels: &[[u8; 4]]) -> Vec<u8> {
    cel(layer, x, z, 2, &[&words(&[pixels.len() as u16, 1]), &packed(pixels.as_flattened())])
}

/// Three frames whose reds are 1, 2 and again 1, and the tag `end` of the last two.
pub fn animation() -> Vec<u8> {
    let tags = block(0x2018, &[&words(&[1, 0, 0, 0, 0, 1, 2]), &[0; 13], &words(&[3]), b"end"]);
    let first = vec![layer(VISIBLE, 0, 0, 0, 255), tags, image(0, 0, 0, &[[1, 0, 0, 255]])];
    let raw = cel(0, 0, 0, 0, &[&words(&[1, 1]), &[2, 0, 0, 255]]);
    file(1, 32, 1, &[(10, first), (30, vec![raw]), (20, vec![cel(0, 0, 0, 1, &[&words(&[0])])])])
}

#[test]
fn frames_play_with_their_durations_and_tags_also_when_exported() {
    let server = transparent_world();
    assert_eq!(server.send("PUT", "sprites/s", animation()).expect(201).json()["animations"], json!(["end"]));
    place(&server, json!({ "sprite": "s" }));
    let copy = copy_of(&server);
    assert_eq!(reds(&copy, 8), [1, 2, 2, 2, 1, 1, 1, 2]);
    place(&copy, json!({ "sprite": "s", "animation": "end" }));
    assert_eq!(reds(&copy, 7), [2, 2, 2, 1, 1, 2, 2]);
}

#[test]
fn visible_layers_are_blended_in_their_order() {
    let chunks = vec![
        layer(VISIBLE, 0, 0, 0, 255),
        layer(VISIBLE, 0, 0, MULTIPLY, 255),
        layer(VISIBLE, 0, 0, 0, 51),
        layer(0, GROUP, 0, 0, 255),
        layer(VISIBLE, 0, 1, 0, 255),
        layer(VISIBLE, 0, 0, 0, 255),
        image(0, -1, 0, &[RED, [200, 100, 50, 255], WHITE, WHITE]),
        image(1, 0, 0, &[[51, 255, 0, 255]]),
        image(2, 1, 0, &[BLUE]),
        image(4, 0, 0, &[GREEN; 4]),
        image(5, 2, -9, &[RED; 9]),
    ];
    let picture = upload(&transparent_world(), "", file(4, 32, 1, &[(100, chunks)]));
    assert_eq!(pixels(&picture), [[40, 100, 0, 255], [204, 204, 255, 255], WHITE, RED]);
}

#[test]
fn a_group_fades_as_one_picture_if_the_file_says_so() {
    let server = transparent_world();
    let layers = [layer(VISIBLE, GROUP, 0, 0, 51), layer(VISIBLE, 0, 1, 0, 255), layer(VISIBLE, 0, 1, 0, 255)];
    let chunks = [&layers[..], &[image(1, 0, 0, &[RED]), image(2, 0, 0, &[BLUE])]].concat();
    for (flags, expected) in [(1, BLUE), (3, [0, 0, 255, 51])] {
        assert_eq!(pixels(&upload(&server, "", file(1, 32, flags, &[(100, chunks.clone())]))), [expected]);
    }
}

#[test]
fn indexed_tiles_take_the_palette_of_their_frame() {
    let server = transparent_world();
    let palette = |colors: [[u8; 4]; 3]| {
        block(
            0x2019,
            &[&words(&[3, 0, 0, 0, 2, 0, 0, 0, 0, 0]), &colors.map(|color| [&[0, 0][..], &color].concat()).concat()],
        )
    };
    let tileset = block(0x2023, &[&words(&[0, 0, 6, 0, 2, 0, 2, 1]), &[0; 22], &packed(&[0, 0, 1, 2])]);
    let masks = [0x1fff_ffff_u32, 1 << 31, 1 << 30, 1 << 29].map(u32::to_le_bytes).concat();
    let tiles = packed(&[1, 0, 1 | 1 << 31].map(u32::to_le_bytes).concat());
    let map = cel(0, 0, 0, 3, &[&words(&[3, 1, 32]), &masks, &[0; 10], &tiles]);
    let first = vec![palette([WHITE, RED, GREEN]), tileset, layer(VISIBLE, TILES, 0, 0, 255), map.clone()];
    upload(&server, "", file(6, 8, 1, &[(100, first), (100, vec![palette([WHITE, BLUE, GREEN]), map])]));
    assert_eq!(pixels(&frame(&server, 0)), [RED, GREEN, CLEAR, CLEAR, GREEN, RED]);
    assert_eq!(pixels(&frame(&server, 1)), [BLUE, GREEN, CLEAR, CLEAR, GREEN, BLUE]);
}

#[test]
fn a_small_file_that_would_take_long_to_draw_is_refused() {
    let huge = cel(0, 0, 0, 2, &[&words(&[65_535, 65_535])]);
    let file = file(1, 32, 1, &[(100, vec![layer(VISIBLE, 0, 0, 0, 255), huge])]);
    transparent_world().send("PUT", "sprites/s", file).expect_problem(422, "pixels to draw");
}
