//! Sheets, and animated GIF, APNG and WebP. The test world ticks every 10 ms.

use gif::DisposalMethod;

use super::*;

/// The object `o` at each of the next `ticks` ticks, starting with the present one, as runs of equal pictures.
fn record_frames(server: &Http, width: u32, ticks: usize) -> Vec<(Vec<[u8; 4]>, usize)> {
    let capture = |_| {
        let frame = pixels(&server.get(&format!("frame.png?view=0,0,{width},1")).expect(200).picture());
        server.step(1);
        frame
    };
    let frames: Vec<_> = (0..ticks).map(capture).collect();
    frames.chunk_by(|a, b| a == b).map(|run| (run[0].clone(), run.len())).collect()
}

/// Each frame is its left, its colours (0 red, 1 green, 2 blue), its delay in hundredths of a second and its disposal.
pub fn gif_of(width: u16, frames: &[(u16, &[u8], u16, DisposalMethod)]) -> Vec<u8> {
    let mut encoder = gif::Encoder::new(Vec::new(), width, 1, &[255, 0, 0, 0, 255, 0, 0, 0, 255]).unwrap();
    for &(left, colors, delay, dispose) in frames {
        let frame = gif::Frame::from_indexed_pixels(colors.len() as u16, 1, colors, None);
        encoder.write_frame(&gif::Frame { left, delay, dispose, ..frame }).unwrap();
    }
    encoder.into_inner().unwrap()
}

/// A red pixel for 30 ms, then a half-transparent blue one for 50 ms.
const FRAMES: [([u8; 4], u16); 2] = [(RED, 30), ([0, 0, 255, 128], 50)];

pub fn apng() -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 1, 1);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_animated(2, 0).unwrap();
    let mut writer = encoder.write_header().unwrap();
    for (color, milliseconds) in FRAMES {
        writer.set_frame_delay(milliseconds, 1000).unwrap();
        writer.write_image_data(&color).unwrap();
    }
    writer.finish().unwrap();
    file
}

pub fn animated_webp() -> Vec<u8> {
    const ANIMATED_WITH_ALPHA: u8 = 0x12;
    const REPLACE: u8 = 2;
    let chunk = |name: &[u8], body: &[u8]| [name, &(body.len() as u32).to_le_bytes(), body].concat();
    let mut body = b"WEBP".to_vec();
    body.extend(chunk(b"VP8X", &[ANIMATED_WITH_ALPHA, 0, 0, 0, 0, 0, 0, 0, 0, 0]));
    body.extend(chunk(b"ANIM", &[255, 255, 255, 255, 0, 0]));
    for (color, milliseconds) in FRAMES {
        let still = encode(&RgbaImage::from_pixel(1, 1, Rgba(color)), ImageFormat::WebP);
        body.extend(chunk(b"ANMF", &[&[0; 12][..], &[milliseconds as u8, 0, 0, REPLACE], &still[12..]].concat()));
    }
    chunk(b"RIFF", &body)
}

#[test]
fn a_gif_looks_as_in_a_browser() {
    use DisposalMethod::*;
    let server = transparent_world();
    let frames: [(_, &[u8], _, _); _] =
        [(0, &[0, 0, 0], 0, Keep), (0, &[1], 1, Previous), (1, &[2], 2, Background), (2, &[1], 3, Keep)];
    upload(&server, "", gif_of(3, &frames));
    place(&server, json!({ "sprite": "s" }));
    let expected = [
        (vec![RED, RED, RED], 10),
        (vec![GREEN, RED, RED], 10),
        (vec![RED, BLUE, RED], 2),
        (vec![RED, CLEAR, GREEN], 3),
        (vec![RED, RED, RED], 1),
    ];
    assert_eq!(record_frames(&server, 3, 26), expected);
}

#[test]
fn apng_and_webp_play_with_their_own_delays_and_survive_export() {
    let [first, second] = FRAMES.map(|(color, _)| vec![color]);
    for file in [apng(), animated_webp()] {
        let server = transparent_world();
        upload(&server, "", file);
        server.step(7);
        place(&server, json!({ "sprite": "s" }));
        let copy = server.world("copy");
        copy.put("", server.read("scene")).expect(201);
        for world in [&server, &copy] {
            assert_eq!(record_frames(world, 1, 11), [(first.clone(), 3), (second.clone(), 5), (first.clone(), 3)]);
        }
        assert_eq!(copy.hash(), server.hash());
    }
}

fn sheet() -> Vec<u8> {
    encode(&RgbaImage::from_raw(2, 2, [RED, GREEN, BLUE, WHITE].concat()).unwrap(), ImageFormat::Png)
}

#[test]
fn a_sheet_plays_row_by_row_unless_a_frame_is_held() {
    let server = transparent_world();
    upload(&server, "?frame_size=1,1&fps=50", sheet());
    place(&server, json!({ "sprite": "s" }));
    assert_eq!(record_frames(&server, 1, 10), [RED, GREEN, BLUE, WHITE, RED].map(|color| (vec![color], 2)));
    server.patch("objects/o", json!({ "frame": 2 })).expect(200);
    assert_eq!(record_frames(&server, 1, 5), [(vec![BLUE], 5)]);
}

#[test]
fn overlapping_frames_of_one_sheet_are_each_drawn_from_their_own() {
    let server = transparent_world();
    upload(&server, "?frame_size=2,1", sheet());
    let objects = json!([{ "sprite": "s", "frame": 0 }, { "sprite": "s", "frame": 1, "vx": 100 }]);
    server.post("objects", objects).expect(201);
    let expected = [[BLUE, WHITE, CLEAR], [RED, BLUE, WHITE], [RED, GREEN, BLUE]];
    assert_eq!(record_frames(&server, 3, 3), expected.map(|row| (row.to_vec(), 1)));
}

#[test]
fn an_apng_of_16_bits_is_put_together_as_in_a_browser() {
    use png::{BlendOp, DisposeOp};
    let (server, mut file) = (transparent_world(), Vec::new());
    let mut encoder = png::Encoder::new(&mut file, 2, 1);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_depth(png::BitDepth::Sixteen);
    encoder.set_animated(4, 0).unwrap();
    let mut writer = encoder.write_header().unwrap();
    let frames: [(_, &[[u8; 4]], _); _] = [
        (0, &[RED, RED], DisposeOp::None),
        (0, &[GREEN], DisposeOp::Background),
        (0, &[BLUE, CLEAR], DisposeOp::Previous),
        (1, &[WHITE], DisposeOp::None),
    ];
    for (left, colors, disposal) in frames {
        writer.set_frame_dimension(colors.len() as u32, 1).unwrap();
        writer.set_frame_position(left, 0).unwrap();
        writer.set_frame_delay(2, 100).unwrap();
        writer.set_blend_op(BlendOp::Over).unwrap();
        writer.set_dispose_op(disposal).unwrap();
        writer.write_image_data(&colors.as_flattened().iter().flat_map(|&byte| [byte; 2]).collect::<Vec<_>>()).unwrap();
    }
    writer.finish().unwrap();
    upload(&server, "", file);
    place(&server, json!({ "sprite": "s" }));
    let expected = [[RED, RED], [GREEN, RED], [BLUE, RED], [CLEAR, WHITE]];
    assert_eq!(record_frames(&server, 2, 8), expected.map(|row| (row.to_vec(), 2)));
}

#[test]
fn with_loop_file_an_animation_plays_as_often_as_its_file_says() {
    let gif = gif_of(1, &[(0, &[0], 3, DisposalMethod::Keep), (0, &[2], 5, DisposalMethod::Keep)]);
    let repeating = |repeats| [&gif[..25], b"!\xff\x0bNETSCAPE2.0\x03\x01", &[repeats, 0, 0], &gif[25..]].concat();
    let (mut webp, mut once) = (animated_webp(), Vec::new());
    webp[42] = 1;
    let mut encoder = png::Encoder::new(&mut once, 1, 1);
    encoder.set_animated(2, 1).unwrap();
    let mut writer = encoder.write_header().unwrap();
    for hundredths in [3, 5] {
        writer.set_frame_delay(hundredths, 100).unwrap();
        writer.write_image_data(&[hundredths as u8]).unwrap();
    }
    writer.finish().unwrap();

    let server = transparent_world();
    let endless: &[usize] = &[3, 5, 3, 5, 2];
    for (query, file, expected) in [
        ("?loop=file", gif.clone(), &[3, 15][..]),
        ("?loop=file", once, &[3, 15]),
        ("?loop=file", webp, &[3, 15]),
        ("?loop=file", repeating(1), &[3, 5, 3, 7]),
        ("?loop=file", repeating(0), endless),
        ("?loop=false", repeating(0), &[3, 15]),
        ("", gif.clone(), endless),
    ] {
        server.delete("objects?all=true").expect(200);
        upload(&server, query, file);
        place(&server, json!({ "sprite": "s" }));
        let runs = record_frames(&sheets::copy_of(&server), 1, 18);
        assert_eq!(runs.into_iter().map(|(_, ticks)| ticks).collect::<Vec<_>>(), expected, "{query}");
    }
    upload(&server, "?loop=file", gif);
    server.patch("objects/o", json!({ "sprite": "ball" })).expect(200);
    server.step(50);
    server.patch("objects/o", json!({ "sprite": "s" })).expect(200);
    assert_eq!(record_frames(&server, 1, 12), [(vec![RED], 3), (vec![BLUE], 9)]);
}
