//! Colour profiles, large photos, and scaling on the way in.

use base64::{Engine, prelude::BASE64_STANDARD};
use moxcms::ColorProfile;

use super::{svg::drawing, *};

/// A baseline JPEG in which each component has one level throughout. `profile` may be empty.
pub fn flat_jpeg([width, height]: [u16; 2], levels: &[u8], profile: &[u8]) -> Vec<u8> {
    let segment = |marker: u8, parts: &[&[u8]]| {
        let body = parts.concat();
        [&[0xff, marker][..], &(body.len() as u16 + 2).to_be_bytes(), &body].concat()
    };
    let each = |entry: fn(u8) -> Vec<u8>| (1..=levels.len() as u8).flat_map(entry).collect::<Vec<_>>();
    // A difference of no bits has the code 0, one of n bits 1 and then n - 1 in four bits, and a block's end 0.
    let mut bits = String::new();
    for &level in levels {
        let difference = i32::from(level) - 128;
        bits += &match 32 - difference.unsigned_abs().leading_zeros() as usize {
            0 => "00".into(),
            length => format!(
                "1{:04b}{:0length$b}0",
                length - 1,
                (difference - i32::from(difference < 0)) & ((1 << length) - 1)
            ),
        };
    }
    let blocks = usize::from(width.div_ceil(8)) * usize::from(height.div_ceil(8));
    bits += &"00".repeat((blocks - 1) * levels.len());
    let byte = |bits: &[u8]| (0..8).fold(0, |byte, index| byte << 1 | bits.get(index).map_or(1, |bit| bit - b'0'));
    let scan =
        bits.as_bytes().chunks(8).map(byte).flat_map(|byte| if byte == 0xff { vec![byte, 0] } else { vec![byte] });
    let count = [levels.len() as u8];
    [
        vec![0xff, 0xd8],
        if profile.is_empty() { Vec::new() } else { segment(0xe2, &[b"ICC_PROFILE\0\x01\x01", profile]) },
        segment(0xdb, &[&[0], &[8; 64]]),
        segment(0xc0, &[&[8], &height.to_be_bytes(), &width.to_be_bytes(), &count, &each(|id| vec![id, 0x11, 0])]),
        segment(0xc4, &[&[0, 1, 0, 0, 0, 8], &[0; 11], &[0, 1, 2, 3, 4, 5, 6, 7, 8], &[0x10, 1], &[0; 16]]),
        segment(0xda, &[&count, &each(|id| vec![id, 0]), &[0, 63, 0]]),
        scan.collect(),
        vec![0xff, 0xd9],
    ]
    .concat()
}

fn png_with(profile: &[u8], color: png::ColorType, row: &[u8]) -> Vec<u8> {
    let (mut info, mut file) = (png::Info::with_size((row.len() / color.samples()) as u32, 1), Vec::new());
    (info.color_type, info.icc_profile) = (color, Some(profile.into()));
    png::Encoder::with_info(&mut file, info).unwrap().write_header().unwrap().write_image_data(row).unwrap();
    file
}

#[track_caller]
fn assert_near(picture: &RgbaImage, [r, g, b]: [u8; 3], tolerance: u32) {
    let expected = RgbaImage::from_pixel(picture.width(), picture.height(), Rgba([r, g, b, 255]));
    assert!(largest_difference(picture, &expected) <= tolerance, "{:?} is not {:?}", picture[(0, 0)], [r, g, b]);
}

/// A colour in Display P3, and in sRGB by the matrices of CSS Color 4.
const P3: [u8; 3] = [200, 100, 50];
const P3_IN_SRGB: [u8; 3] = [215, 93, 31];

#[test]
fn display_p3_is_converted_and_srgb_stays_exact() {
    let (server, p3) = (transparent_world(), ColorProfile::new_display_p3().encode().unwrap());
    let (jpeg, png) = (flat_jpeg([16, 8], &[124, 86, 182], &p3), png_with(&p3, png::ColorType::Rgb, &P3));
    assert_near(&upload(&server, "", flat_jpeg([16, 8], &[124, 86, 182], &[])), P3, 1);
    assert_near(&upload(&server, "", jpeg), P3_IN_SRGB, 2);
    assert_near(&upload(&server, "", &png), P3_IN_SRGB, 1);
    let embedded =
        format!(r#"<image width="20" height="20" href="data:image/png;base64,{}"/>"#, BASE64_STANDARD.encode(png));
    assert_near(&upload(&server, "", drawing(&embedded)), P3_IN_SRGB, 1);

    let row: Vec<_> = (0..=255).flat_map(|level| [level, 255 - level, level / 2]).collect();
    let kept = upload(&server, "", png_with(&ColorProfile::new_srgb().encode().unwrap(), png::ColorType::Rgb, &row));
    assert!(kept.pixels().flat_map(|pixel| &pixel.0[..3]).eq(&row));
    let linear = ColorProfile::new_gray_with_gamma(1.0).encode().unwrap();
    assert_near(&upload(&server, "", png_with(&linear, png::ColorType::Grayscale, &[128])), [188; 3], 1);
}

#[test]
fn a_colour_key_is_matched_before_the_profile_is_applied() {
    let (server, p3) = (transparent_world(), ColorProfile::new_display_p3().encode().unwrap());
    let file = png_with(&p3, png::ColorType::Rgb, [P3, [255; 3]].as_flattened());
    for key in ["%23c86432", "corner"] {
        assert_eq!(pixels(&upload(&server, &format!("?color_key={key}"), &file)), [CLEAR, WHITE]);
    }
}

#[test]
fn a_damaged_profile_is_ignored_with_a_warning() {
    let server = transparent_world();
    let info = server.send("PUT", "sprites/s", png_with(&[7; 200], png::ColorType::Rgb, &P3)).expect(201).json();
    assert!(info["warnings"][0].as_str().unwrap().contains("colour profile"), "{info}");
    assert_near(&server.get("sprites/s").picture(), P3, 0);
}

/// A profile for a press whose paper is white, whose cyan is that of offset printing, and whose other inks are black.
fn press_profile() -> Vec<u8> {
    let ramp: Vec<u8> = (0..=255).collect();
    let lab = |corner| match corner {
        0 => [255, 128, 128],
        8 => [140, 128 - 37, 128 - 50],
        _ => [0, 128, 128],
    };
    let matrix = [1, 0, 0, 0, 1, 0, 0, 0, 1].map(|one: u32| (one << 16).to_be_bytes()).concat();
    let table = [
        &b"mft1\0\0\0\0\x04\x03\x02\0"[..],
        &matrix,
        &ramp.repeat(4),
        &(0..16).flat_map(lab).collect::<Vec<_>>(),
        &ramp.repeat(3),
    ]
    .concat();
    let mut header = ColorProfile::new_srgb().encode().unwrap()[..128].to_vec();
    header[..4].copy_from_slice(&(144 + table.len() as u32).to_be_bytes());
    header[8..24].copy_from_slice(b"\x02\x10\0\0prtrCMYKLab ");
    [&header[..], b"\0\0\0\x01A2B0\0\0\0\x90", &(table.len() as u32).to_be_bytes(), &table].concat()
}

#[test]
fn cmyk_goes_through_its_profile() {
    let server = transparent_world();
    let cyan = |profile: &[u8]| upload(&server, "", flat_jpeg([8, 8], &[0, 255, 255, 255], profile));
    assert_near(&cyan(&[]), [0, 255, 255], 1);
    assert_near(&cyan(&press_profile()), [0, 151, 218], 4);
}

#[test]
fn a_photo_of_45_megapixels_loads() {
    let server = transparent_world();
    let info = server.send("PUT", "sprites/s", flat_jpeg([8_256, 5_504], &[90], &[])).expect(201).json();
    assert_eq!([&info["width"], &info["height"]], [8_256, 5_504]);
    place(&server, json!({ "sprite": "s", "x": -7_000, "y": -5_000 }));
    assert_near(&server.frame(), [90; 3], 0);
}

#[test]
fn three_seconds_of_a_gif_in_1080p_load() {
    let server = transparent_world();
    let mut encoder = gif::Encoder::new(Vec::new(), 1_920, 1_080, &[0, 0, 255, 255, 0, 0]).unwrap();
    for left in 0..75 {
        let frame = gif::Frame::from_indexed_pixels(1, 1, [u8::from(left == 74)], None);
        encoder.write_frame(&gif::Frame { left, delay: 4, ..frame }).unwrap();
    }
    assert_eq!(server.send("PUT", "sprites/s", encoder.into_inner().unwrap()).expect(201).json()["frames"], 75);
    place(&server, json!({ "sprite": "s" }));
    server.step(299);
    assert_eq!(pixels(&server.get("frame.png?view=73,0,3,1").picture()), [BLUE, RED, CLEAR]);
}

#[test]
fn a_bitmap_is_scaled_on_the_way_in() {
    let server = transparent_world();
    let stripes = RgbaImage::from_fn(8, 4, |x, _| {
        Rgba([[RED, [0, 0, 0, 255]], [[255, 0, 255, 255], BLUE]][x as usize / 4][x as usize % 2])
    });
    let file = encode(&stripes, ImageFormat::Png);
    let halved = upload(&server, "?width=2&color_key=magenta", &file);
    assert_eq!((halved.dimensions(), pixels(&halved)), ((2, 1), vec![[128, 0, 0, 255], [0, 0, 255, 128]]));
    assert_eq!(upload(&server, "?height=12", &file), imageops::resize(&stripes, 24, 12, imageops::FilterType::Nearest));

    let info = server.send("PUT", "sprites/s?width=3&height=2", animation::apng()).json();
    assert_eq!([&info["width"], &info["height"], &info["frames"]], [3, 2, 2]);
    let plain = flat_jpeg([32, 16], &[90], &[]);
    let turned = b"\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    assert_eq!(upload(&server, "?width=8", [&plain[..2], turned, &plain[2..]].concat()).dimensions(), (8, 16));
}
