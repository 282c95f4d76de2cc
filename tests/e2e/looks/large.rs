//! Large sprites, which are kept as pyramids of compressed tiles.

use spritecast_client::{Codec, Options};
use spritecast_protocol::WorldRect;
use spritecast_tests::{Viewer, difference, encode_png};

use super::*;

const MIB: u64 = 1 << 20;
/// The bytes of a tile of opaque noise.
const TILE_BYTES: u64 = 256 * 256 * 3;

fn noise(width: u32, height: u32) -> RgbaImage {
    let mut bytes = vec![0; (width * height * 4) as usize];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes.chunks_exact_mut(4).for_each(|pixel| pixel[3] = 255);
    RgbaImage::from_raw(width, height, bytes).unwrap()
}

fn crop(picture: &RgbaImage, [x, y, width, height]: [u32; 4]) -> RgbaImage {
    imageops::crop_imm(picture, x, y, width, height).to_image()
}

/// Each pixel is the rounded mean of four. The sides must be even.
fn halved(picture: &RgbaImage) -> RgbaImage {
    RgbaImage::from_fn(picture.width() / 2, picture.height() / 2, |x, y| {
        let four = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(dx, dy)| picture[(2 * x + dx, 2 * y + dy)].0);
        Rgba(
            [0, 1, 2, 3]
                .map(|channel| ((four.iter().map(|pixel| u32::from(pixel[channel])).sum::<u32>() + 2) / 4) as u8),
        )
    })
}

/// A world as large as a picture, which the object `o` shows.
fn showing(picture: &RgbaImage) -> Server {
    let server = Server::with_scene(json!({ "width": picture.width(), "height": picture.height() }));
    server.send("PUT", "sprites/s", encode_png(picture)).expect(201);
    place(&server, json!({ "sprite": "s" }));
    server
}

/// Checks a view in `frame.png` and in every codec. Returns the bytes that `vector` took.
#[track_caller]
fn expect_view(server: &Http, [x, y, width, height]: [u32; 4], zoom: f64, expected: &RgbaImage) -> u64 {
    let frame = server.get(&format!("frame.png?view={x},{y},{width},{height}&zoom={zoom}")).expect(200).picture();
    assert_eq!(difference(&frame, expected), None);
    let view = |options: Options| options.view(WorldRect::new(x as i32, y as i32, width, height)).zoom(zoom);
    for codec in [Codec::Pixels, Codec::Sprites] {
        Viewer::with(server, |options| view(options).codec(codec)).expect(expected);
    }
    let viewer = Viewer::with(server, |options| view(options).vector());
    viewer.expect(expected);
    viewer.stats().bytes
}

#[test]
fn a_view_gets_exact_pixels_from_only_the_tiles_and_the_level_that_it_needs() {
    let picture = noise(17_000, 272);
    let server = showing(&picture);
    for view in [[16_300, 200, 200, 72], [16_800, 0, 200, 100]] {
        let bytes = expect_view(&server, view, 1.0, &crop(&picture, view));
        assert!(bytes < 3 * TILE_BYTES, "{bytes} bytes");
    }
    let eighth = halved(&halved(&halved(&picture)));
    let bytes = expect_view(&server, [0, 0, 17_000, 272], 0.125, &eighth);
    assert!(bytes < eighth.len() as u64, "{bytes} bytes");
}

#[test]
fn a_large_background_repeats() {
    let picture = noise(1_100, 1_000);
    let server = Server::with_scene(json!({ "width": 3_000, "height": 3_000 }));
    assert!(upload(&server, "", encode_png(&picture)) == picture);
    server.patch("", json!({ "background": { "sprite": "s" } })).expect(200);
    let expected = RgbaImage::from_fn(200, 100, |x, y| picture[((2_100 + x) % 1_100, (950 + y) % 1_000)]);
    let bytes = expect_view(&server, [2_100, 950, 200, 100], 1.0, &expected);
    assert!(bytes < 6 * TILE_BYTES, "{bytes} bytes");
}

#[test]
fn a_large_image_that_spins_or_grows_costs_a_few_bytes_a_tick() {
    let server = showing(&noise(1_920, 1_080));
    let growing = json!({ "sprite": "s", "scale": 0.2, "tween": { "to": { "scale": 1 }, "duration": 0.4 } });
    for fields in [json!({ "sprite": "s", "spin": 200 }), growing] {
        place(&server, fields.clone());
        let mut viewer = Viewer::with(&server, |options| options.vector().decode(false));
        let before = viewer.stats().bytes;
        for _ in 0..20 {
            server.step(1);
            viewer.wait_for_tick(server.tick());
        }
        let bytes = (viewer.stats().bytes - before) / 20;
        assert!(bytes < 50, "{fields}: {bytes} bytes a tick");
    }
}

#[test]
fn painting_reaches_every_level_and_travels_as_edits() {
    let mut picture = noise(2_400, 440);
    let server = showing(&picture);
    let view = [1_950, 200, 200, 120];
    let mut viewer = Viewer::with(&server, |options| options.vector().view(WorldRect::new(1_950, 200, 200, 120)));
    let mut paint = |x: u32| {
        let before = viewer.stats().bytes;
        server
            .post("sprites/s/draw", json!({ "shape": { "rect": [10, 10] }, "fill": "red", "x": x, "y": 250 }))
            .expect(200);
        imageops::replace(&mut picture, &RgbaImage::from_pixel(10, 10, Rgba(RED)), x.into(), 250);
        server.step(1);
        viewer.wait_for_tick(server.tick());
        viewer.expect(&crop(&picture, view));
        viewer.stats().bytes - before
    };
    paint(2_043);
    let bytes = paint(2_060);
    assert!(bytes < 400, "{bytes} bytes");
    expect_view(&server, [0, 0, 2_400, 440], 0.25, &halved(&halved(&picture)));
    let hash = server.hash();
    server.send("PUT", "sprites/s", encode_png(&picture)).expect(200);
    assert_eq!(server.hash(), hash);
}

#[test]
fn the_largest_canvas_takes_little_memory_and_a_script_paints_on_it() {
    let source = "return { update = function()
        world.draw('s', { shape = { rect = { 8, 8 } }, fill = 'red', x = 32760, y = 32760 })
    end }";
    let server = Server::start(&["empty", "--paused", "--max-memory", "64MiB"]);
    let sprites = json!({ "s": { "width": 32_768, "height": 32_768, "fill": "blue" } });
    let objects = json!([{ "sprite": "s", "script": "p" }]);
    let scripts = json!({ "p": { "source": source } });
    let scene = json!({ "paused": true, "width": 32_768, "height": 32_768, "sprites": sprites, "scripts": scripts, "objects": objects });
    server.put("", scene).expect(200);
    server.step(2);
    let corner = RgbaImage::from_fn(16, 16, |x, y| Rgba(if x.min(y) >= 8 { RED } else { BLUE }));
    expect_view(&server, [32_752, 32_752, 16, 16], 1.0, &corner);
    let dot = |n: u32| json!({ "sprite": "ball", "x": n % 64 * 512 + 240, "y": n / 64 * 512 + 240 });
    server.post("sprites/s/draw", (0..500).map(dot).collect()).expect_problem(503, "--max-memory");
    server.get("sprites/s?format=bmp").expect_problem(422, "ask for a PNG");
    server.put("sprites/t", json!({ "width": 32_769, "height": 1 })).expect_problem(422, "32768");
    assert!(server.process().peak_memory() < server.process().code_memory() + 64 * MIB);
}

#[test]
fn a_png_is_never_in_memory_as_a_whole() {
    let png = |rows: usize| {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, 6_000, rows as u32);
        encoder.set_depth(png::BitDepth::One);
        encoder.write_header().unwrap().write_image_data(&vec![0x0f; 750 * rows]).unwrap();
        file
    };
    let server = Server::start(&["empty", "--paused", "--max-memory", "64MiB"]);
    server.send("PUT", "sprites/s", png(6_000)).expect(201);
    assert!(server.process().peak_memory() < server.process().code_memory() + 64 * MIB);

    let mut claim = Vec::new();
    png::Encoder::new(&mut claim, 32_768, 32_768)
        .write_header()
        .unwrap()
        .write_chunk(png::chunk::IDAT, &[0; 9])
        .unwrap();
    server.send("PUT", "sprites/t", claim).expect_problem(422, "cut off");
    let mut bmp = encode(&pattern(4, 4), ImageFormat::Bmp);
    bmp[18..26].copy_from_slice(&32_768_u32.to_le_bytes().repeat(2));
    server.send("PUT", "sprites/t", &bmp).expect_problem(422, "save it as a PNG");
    bmp[18..26].copy_from_slice(&9_000_u32.to_le_bytes().repeat(2));
    server.send("PUT", "sprites/t", &bmp).expect_problem(503, "--max-memory");
}

#[test]
fn an_svg_is_drawn_in_bands_that_join() {
    let server = Server::with_scene(json!({ "width": 9_000, "height": 600, "background": "transparent" }));
    let svg = r#"<svg width="900" height="60"><rect x="880" y="50" width="10" height="3" fill="red"/></svg>"#;
    server.send("PUT", "sprites/s?width=9000", svg).expect(201);
    place(&server, json!({ "sprite": "s" }));
    let expected = RgbaImage::from_fn(20, 50, |x, y| Rgba(if x >= 10 && (10..40).contains(&y) { RED } else { CLEAR }));
    assert_eq!(difference(&server.get("frame.png?view=8790,490,20,50").picture(), &expected), None);
}

#[test]
fn a_painted_sheet_survives_a_restart_an_export_and_a_backup() {
    let folder = tempfile::TempDir::new().unwrap();
    let mut server = Server::start(&["empty", "--paused", "--data", folder.path().to_str().unwrap()]);
    let mut picture = noise(20_000, 12);
    let key = picture[(0, 0)];
    server.send("PUT", "sprites/s?frame_size=9000,12&color_key=corner", encode_png(&picture)).expect(201);
    picture.pixels_mut().filter(|pixel| **pixel == key).for_each(|pixel| pixel.0 = CLEAR);
    server.post("sprites/s/draw", json!({ "shape": { "rect": [9, 9] }, "fill": "red", "x": 9_001 })).expect(200);
    imageops::replace(&mut picture, &RgbaImage::from_pixel(9, 9, Rgba(RED)), 9_001, 0);
    place(&server, json!({ "sprite": "s", "frame": 1 }));
    let hash = server.hash();
    let check = |world: &Http| {
        assert_eq!(world.hash(), hash);
        assert!(world.get("sprites/s").expect(200).picture() == picture);
        assert!(world.get("frame.png?view=0,0,300,12").picture() == crop(&picture, [9_000, 0, 300, 12]));
    };
    check(&server);
    // A crash leaves the journal, and a clean stop a snapshot.
    server.restart();
    check(&server);
    server.stop("TERM").expect(0);
    let server = Server::start(&["empty", "--paused", "--data", folder.path().to_str().unwrap()]);
    check(&server);
    server.world("copy").send("PUT", "", server.get("scene").expect(200).text()).expect(201);
    check(&server.world("copy"));
    let backup = server.get("backup").expect(200).text();
    server.world("restored").send("PUT", "backup", backup).expect(201);
    check(&server.world("restored"));
}
