//! Pictures that must stay the same to the bit. `UPDATE_GOLDEN=1` writes them again; look at them before you commit.

use std::{env, path::Path};

use super::*;

#[track_caller]
fn compare(name: &str, server: &Http) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("e2e/looks/golden/{name}.png"));
    let frame = server.frame();
    if env::var_os("UPDATE_GOLDEN").is_some() {
        frame.save(&path).unwrap();
    }
    if image::open(&path).unwrap().into_rgba8() != frame {
        let actual = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.png"));
        frame.save(&actual).unwrap();
        panic!("{} differs from {}", actual.display(), path.display());
    }
}

fn showing(height: u32, objects: Value) -> Server {
    Server::with_scene(json!({ "width": 480, "height": height, "background": "#203", "objects": objects }))
}

#[test]
fn text() {
    let words = "Lines end between words, or-after-hyphens";
    let server = showing(
        300,
        json!([
            { "text": "AVATAR office Ångström Привет Ελλάδα", "x": 8, "y": 4, "size": 20 },
            { "text": "left שלום עולם (12) مرحبا بالعالم right", "x": 8, "y": 32, "size": 20, "color": "gold" },
            { "text": "missing 漢🦀, present 😀❤, fallback \u{2339}", "x": 8, "y": 60, "size": 20 },
            { "text": "Small text stays even: illicit minimum 0123456789", "x": 8, "y": 90, "size": 10 },
            { "text": words, "x": 8, "y": 110, "wrap_width": 138, "padding": 6, "fill": "teal" },
            { "text": words, "x": 165, "y": 110, "wrap_width": 138, "padding": 6, "fill": "teal", "align": "center" },
            { "text": words, "x": 322, "y": 110, "wrap_width": 138, "padding": 6, "fill": "teal", "align": "right" },
            { "text": "Outline", "x": 4, "y": 190, "size": 48, "padding": 4, "stroke": "crimson", "stroke_width": 3 },
            { "text": "Turned", "x": 220, "y": 220, "size": 28, "angle": -25, "fill": "#fff3" },
            { "text": "Big", "x": 360, "y": 200, "size": 10, "scale": 5, "smooth": false },
        ]),
    );
    server.send("PUT", "fonts/mono", dejavu::sans_mono::regular()).expect(201);
    server.post("objects", json!({ "text": "mono\twith שלום", "font": "mono", "x": 8, "y": 268 })).expect(201);
    compare("text", &server);
}

#[test]
fn shapes() {
    let star = json!([[0, -40], [24, 32], [-38, -12], [38, -12], [-24, 32]]);
    let zigzag = json!([[0, 60], [20, 0], [40, 60], [70, 10]]);
    let objects = json!([
        { "shape": { "rect": [70, 50] }, "x": 10, "y": 10 },
        { "shape": { "rect": [70, 50], "radius": 14 }, "x": 100, "y": 10, "fill": "teal", "stroke": "gold", "stroke_width": 4 },
        { "shape": { "rect": [70, 50], "radius": 99 }, "x": 190, "y": 10, "stroke": "white" },
        { "shape": { "ellipse": [80, 50] }, "x": 280, "y": 10, "fill": "crimson" },
        { "shape": { "ellipse": [120, 60] }, "x": 330, "y": 20, "fill": "#08f8", "stroke": "#fff8", "stroke_width": 8 },
        { "shape": { "polygon": star }, "x": 50, "y": 130, "fill": "gold" },
        { "shape": { "polygon": star }, "x": 145, "y": 130, "stroke": "lime", "stroke_width": 3 },
        { "shape": { "line": zigzag }, "x": 200, "y": 100 },
        { "shape": { "line": zigzag }, "x": 290, "y": 100, "stroke": "#f80a", "stroke_width": 12 },
        { "shape": { "rect": [70, 30], "radius": 6 }, "x": 390, "y": 120, "angle": 33, "fill": "teal", "stroke": "white" },
    ]);
    compare("shapes", &showing(180, objects));
}

#[test]
fn turning() {
    let poses = [
        json!({}),
        json!({ "angle": 10 }),
        json!({ "angle": 45.4 }),
        json!({ "angle": 90 }),
        json!({ "angle": 200, "scale": [1.5, 0.75] }),
        json!({ "angle": 30, "scale": [-1, 1], "pivot": [0, 0], "tint": "yellow", "opacity": 0.7 }),
    ];
    let server = showing(160, json!([]));
    let mut flag = pattern(32, 24);
    imageops::replace(&mut flag, &RgbaImage::from_pixel(12, 6, Rgba(WHITE)), 2, 2);
    upload(&server, "", encode(&flag, ImageFormat::Png));
    for (smooth, y) in [(true, 25), (false, 105)] {
        for (column, mut fields) in poses.clone().into_iter().enumerate() {
            (fields["sprite"], fields["smooth"]) = ("s".into(), smooth.into());
            (fields["x"], fields["y"]) = ((24 + 78 * column).into(), y.into());
            server.post("objects", fields).expect(201);
        }
    }
    compare("turning", &server);
}

#[test]
fn svg() {
    let drawing = r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 240 50">
        <style>.ring { fill: none; stroke: gold; stroke-width: 4; stroke-dasharray: 6 3 }</style>
        <linearGradient id="fade"><stop stop-color="teal"/><stop offset="1" stop-color="pink"/></linearGradient>
        <clipPath id="half"><rect width="125" height="50"/></clipPath>
        <rect x="5" y="5" width="50" height="40" rx="8" fill="url(#fade)"/>
        <path class="ring" d="M65 40Q80-15 100 40Z"/>
        <circle cx="125" cy="25" r="20" fill="crimson" opacity=".8" clip-path="url(#half)"/>
        <text x="135" y="33" font-family="Arial" font-size="22" fill="white">Any font</text>
    </svg>"##;
    let server = showing(100, json!([]));
    upload(&server, "?width=480", drawing);
    place(&server, json!({ "sprite": "s" }));
    compare("svg", &server);
}
