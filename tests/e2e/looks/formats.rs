//! Still images of every format, and colour keys.

use image::ImageFormat::{Bmp, Gif, Ico, Jpeg, Png, Qoi, Tga, WebP};
use png::{BitDepth, ColorType};

use super::*;

#[test]
fn lossless_formats_load_exactly_and_are_told_by_content() {
    let server = transparent_world();
    let mut picture = pattern(13, 7);
    picture.put_pixel(3, 2, Rgba(CLEAR));
    for format in [Png, Bmp, Gif, WebP, Qoi, Tga, Ico] {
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

#[test]
fn a_file_that_lacks_only_its_end_loads() {
    let server = transparent_world();
    for (format, ends) in [(Gif, &[1, 2][..]), (Png, &[1, 4, 12]), (Jpeg, &[1, 2])] {
        let file = encode(&pattern(16, 16), format);
        let whole = upload(&server, "", &file);
        for missing in ends {
            assert_eq!(upload(&server, "", &file[..file.len() - missing]), whole, "{format:?} less {missing}");
        }
    }
    let jpeg = encode(&pattern(16, 16), Jpeg);
    server.send("PUT", "sprites/s", &jpeg[..jpeg.len() - 12]).expect_problem(422, "cut off");
    let gif = animation::gif_of(1, &[(0, &[0][..], 5, gif::DisposalMethod::Keep); 3]);
    for file in [&gif[..gif.len() - 1], &[&gif[..gif.len() - 1], b"\0junk"].concat()] {
        let info = server.send("PUT", "sprites/s", file).expect(200).json();
        assert!(info["frames"] == 3 && info["warnings"][0].as_str().unwrap().contains("after frame 3"), "{info}");
    }
}

#[test]
fn alpha_that_was_left_at_zero_is_no_alpha() {
    let server = transparent_world();
    let tga = [&[0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 1, 0, 32, 0][..], &[0, 0, 255, 0, 255, 0, 0, 0]].concat();
    for file in [tga, bmp(124, &[0xff_0000, 0xff00, 0xff, 0xff00_0000], [0x00ff_0000, 0x0000_00ff])] {
        assert_eq!(pixels(&upload(&server, "", file)), [RED, BLUE]);
    }
}

#[test]
fn an_icon_shows_its_largest_image() {
    let server = transparent_world();
    // A bitmap of 2x1 pixels with 24 bits each, and a mask that hides the second.
    let header = [40, 2, 2, 24 << 16 | 1, 0, 0, 0, 0, 0, 0].map(u32::to_le_bytes).concat();
    let bitmap = [&header[..], &[0, 0, 255, 0, 255, 0, 0, 0], &[0b0100_0000, 0, 0, 0]].concat();
    let png = encode(&pattern(1, 1), Png);
    let entry = |width, image: &[u8], start: usize| {
        [[width, 1, 0, 0], [1, 0, 32, 0], (image.len() as u32).to_le_bytes(), (start as u32).to_le_bytes()].concat()
    };
    let file = [vec![0, 0, 1, 0, 2, 0], entry(2, &bitmap, 38), entry(1, &png, 38 + bitmap.len()), bitmap, png].concat();
    assert_eq!(pixels(&upload(&server, "", file)), [RED, CLEAR]);
}

/// An uncompressed TIFF of two pixels in one strip. Each of `more` is a tag and its values.
fn tiff(photometric: u16, bits: &[u16], more: &[(u16, &[u16])], data: &[u8]) -> Vec<u8> {
    let (photometric, channels, length) = ([photometric], [bits.len() as u16], [data.len() as u16]);
    let tags: [(u16, &[u16]); _] =
        [(256, &[2]), (257, &[1]), (258, bits), (262, &photometric), (273, &[8]), (277, &channels), (279, &length)];
    let (mut file, mut directory) = ([b"II*\0\0\0\0\0", data].concat(), Vec::new());
    let tags = std::collections::BTreeMap::from_iter(tags.into_iter().chain(more.iter().copied()));
    for (tag, values) in &tags {
        let mut bytes: Vec<_> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        if bytes.len() > 4 {
            let start = file.len() as u32;
            file.append(&mut bytes);
            bytes.extend(start.to_le_bytes());
        }
        bytes.resize(4, 0);
        directory.extend([&tag.to_le_bytes()[..], &[3, 0], &(values.len() as u32).to_le_bytes(), &bytes].concat());
    }
    let start = file.len() as u32;
    file[4..8].copy_from_slice(&start.to_le_bytes());
    [&file[..], &[tags.len() as u8, 0], &directory, &[0; 4]].concat()
}

#[test]
fn a_tiff_whose_compressed_tiles_reach_past_its_edges_loads() {
    let picture = upload(&transparent_world(), "", include_bytes!("../../data/tiles-lzw.tif"));
    assert_eq!(picture, image::load_from_memory(include_bytes!("../../data/tiles-lzw.png")).unwrap().into_rgba8());
    let narrower_than_a_tile = upload(&transparent_world(), "", include_bytes!("../../data/tiles-lzw-narrow.tif"));
    assert_eq!(narrower_than_a_tile, image::imageops::crop_imm(&picture, 0, 0, 200, 480).to_image());
}

#[test]
fn tiffs_load_in_each_colour_model() {
    let server = transparent_world();
    let (black, half_red) = ([0, 0, 0, 255], [255, 0, 0, 128]);
    let cases = [
        (tiff(2, &[8; 3], &[], &[255, 0, 0, 0, 0, 255]), [RED, BLUE]),
        (tiff(2, &[8; 3], &[(274, &[2])], &[255, 0, 0, 0, 0, 255]), [BLUE, RED]),
        (tiff(2, &[8; 3], &[(273, &[8, 10, 12]), (279, &[2; 3]), (284, &[2])], &[255, 0, 0, 255, 0, 0]), [RED, GREEN]),
        (tiff(2, &[8; 4], &[(338, &[2])], &[half_red, GREEN].concat()), [half_red, GREEN]),
        (tiff(2, &[8; 4], &[(338, &[1])], &[[128, 0, 0, 128], GREEN].concat()), [half_red, GREEN]),
        (tiff(1, &[16], &[], &[0, 0x80, 255, 255]), [[128, 128, 128, 255], WHITE]),
        (tiff(1, &[8; 2], &[(338, &[2])], &[255, 255, 9, 0]), [WHITE, CLEAR]),
        (tiff(0, &[1], &[], &[0b1000_0000]), [black, WHITE]),
        (tiff(3, &[1], &[(320, &[65_535, 0, 0, 0, 0, 65_535])], &[0b1000_0000]), [BLUE, RED]),
        (tiff(5, &[8; 4], &[], &[0, 255, 255, 0, 0, 0, 0, 255]), [RED, black]),
    ];
    for (index, (file, expected)) in cases.into_iter().enumerate() {
        assert_eq!(pixels(&upload(&server, "", file)), expected, "case {index}");
    }
    server
        .send("PUT", "sprites/s", tiff(8, &[8; 3], &[], &[0; 6]))
        .expect_problem(422, "this kind of TIFF is not supported");
}
