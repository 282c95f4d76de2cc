//! Still images of every format, and colour keys.

use image::ImageFormat::{Bmp, Gif, Jpeg, Png, Qoi, WebP};
use png::{BitDepth, ColorType};

use super::*;

#[test]
fn lossless_formats_load_exactly_and_are_told_by_content() {
    let server = transparent_world();
    let mut picture = pattern(13, 7);
    picture.put_pixel(3, 2, Rgba(CLEAR));
    for format in [Png, Bmp, Gif, WebP, Qoi] {
        let misnamed = server.with_header("Content-Type", "image/jpeg");
        assert_eq!(upload(&misnamed, "", encode(&picture, format)), picture, "{format:?}");
    }
    let saved = server.get("sprites/s?format=bmp").expect(200);
    assert!(saved.body.starts_with(b"BM"));
    assert_eq!(upload(&server, "", saved.body), picture);
}

#[test]
fn a_jpeg_is_turned_as_its_exif_says() {
    let server = transparent_world();
    let plain = encode(&pattern(24, 16), Jpeg);
    let upright = upload(&server, "", &plain);
    assert!(upright.iter().zip(pattern(24, 16).iter()).all(|(a, b)| a.abs_diff(*b) < 12));
    let with_orientation = |orientation: u8| {
        let exif = b"\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0";
        upload(&server, "", [&plain[..2], exif, &[orientation, 0, 0, 0, 0, 0, 0], &plain[2..]].concat())
    };
    assert_eq!(with_orientation(2), imageops::flip_horizontal(&upright));
    assert_eq!(with_orientation(3), imageops::rotate180(&upright));
    assert_eq!(with_orientation(6), imageops::rotate90(&upright));
    assert_eq!(with_orientation(8), imageops::rotate270(&upright));
}

/// A PNG of two pixels.
fn two_pixels(color: ColorType, depth: BitDepth, transparency: &[u8], data: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 2, 1);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if color == ColorType::Indexed {
        encoder.set_palette(&[255, 0, 0, 0, 255, 0][..]);
    }
    if !transparency.is_empty() {
        encoder.set_trns(transparency);
    }
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    file
}

#[test]
fn pngs_are_transparent_where_they_say_so() {
    use {BitDepth::*, ColorType::*};
    let server = transparent_world();
    let deep = [255, 255, 0, 0, 0, 0, 128, 128, 0, 0, 255, 255, 0, 0, 0, 0];
    let cases = [
        (two_pixels(Rgba, Sixteen, &[], &deep), [[255, 0, 0, 128], CLEAR]),
        (two_pixels(Indexed, Eight, &[0], &[0, 1]), [CLEAR, GREEN]),
        (two_pixels(Indexed, One, &[255, 64], &[0b0100_0000]), [RED, [0, 255, 0, 64]]),
        (two_pixels(Grayscale, Eight, &[0, 9], &[9, 255]), [CLEAR, WHITE]),
        (two_pixels(Grayscale, Two, &[0, 3], &[0b1101_0000]), [CLEAR, [85, 85, 85, 255]]),
        (two_pixels(Grayscale, Sixteen, &[255, 254], &[255, 254, 255, 255]), [CLEAR, WHITE]),
        (two_pixels(Rgb, Eight, &[0, 0, 0, 0, 0, 255], &[0, 0, 255, 255, 0, 0]), [CLEAR, RED]),
    ];
    for (index, (file, expected)) in cases.into_iter().enumerate() {
        assert_eq!(pixels(&upload(&server, "", file)), expected, "case {index}");
    }
}

/// A 32-bit BMP of two pixels, with a header of this length.
fn bmp(header: u32, masks: &[u32], data: [u32; 2]) -> Vec<u8> {
    let compression = if masks.is_empty() { 0 } else { 3 };
    let mut info = [&[header, 2, 1, 32 << 16 | 1, compression, 8, 0, 0, 0, 0], masks].concat();
    info.resize(info.len().max(header as usize / 4), 0);
    let start = 14 + 4 * info.len() as u32;
    let words = [&[start + 8, 0, start], &info[..], &data].concat();
    b"BM".iter().copied().chain(words.into_iter().flat_map(u32::to_le_bytes)).collect()
}

#[test]
fn a_32_bit_bmp_has_alpha_only_if_it_has_an_alpha_mask() {
    let server = transparent_world();
    let masks = [0xff_0000, 0xff00, 0xff, 0xff00_0000];
    for (header, masks) in [(40, &[][..]), (40, &masks[..3]), (108, &[]), (124, &masks[..3])] {
        let file = bmp(header, masks, [0x00ff_0000, 0x0000_00ff]);
        assert_eq!(pixels(&upload(&server, "", file)), [RED, BLUE], "a header of {header}, masks {masks:x?}");
    }
    for header in [56, 108, 124] {
        let file = bmp(header, &masks, [0x80ff_0000, 0x0000_00ff]);
        assert_eq!(pixels(&upload(&server, "", file)), [[255, 0, 0, 128], CLEAR], "a header of {header}");
    }
}

#[test]
fn a_colour_key_takes_out_exactly_its_colour() {
    let server = transparent_world();
    let (magenta, nearly) = ([255, 0, 255, 255], [255, 1, 255, 255]);
    let picture = RgbaImage::from_raw(4, 1, [GREEN, magenta, nearly, GREEN].concat()).unwrap();
    for format in [Png, Bmp, Gif, WebP, Qoi] {
        let keyed = |key: &str| pixels(&upload(&server, &format!("?color_key={key}"), encode(&picture, format)));
        assert_eq!(keyed("magenta"), [GREEN, CLEAR, nearly, GREEN], "{format:?}");
        assert_eq!(keyed("%23f0f"), [GREEN, CLEAR, nearly, GREEN], "{format:?}");
        assert_eq!(keyed("corner"), [CLEAR, magenta, nearly, CLEAR], "{format:?}");
    }
}

#[test]
fn a_transparent_corner_keys_nothing_out() {
    let picture = RgbaImage::from_raw(2, 1, [CLEAR, [0, 0, 0, 255]].concat()).unwrap();
    assert_eq!(upload(&transparent_world(), "?color_key=corner", encode(&picture, Png)), picture);
}

#[test]
fn the_built_in_sprites_are_there_until_hidden() {
    let server = transparent_world();
    for name in ["ball", "red", "green", "blue"] {
        let ball = drawn(&server, json!({ "sprite": name }));
        assert_eq!((ball.dimensions(), ball[(0, 0)].0, ball[(20, 20)][3]), ((40, 40), CLEAR, 255));
    }
    let checker = drawn(&server, json!({ "sprite": "checker" }));
    assert_eq!(checker.dimensions(), (40, 40));
    assert!(pixels(&checker).iter().all(|pixel| [RED, [0, 0, 0, 255]].contains(pixel)));
    server.send("PUT", "sprites/checker", encode(&pattern(3, 2), Png));
    assert_eq!(drawn(&server, json!({ "sprite": "checker" })), pattern(3, 2));
}
