//! Pictures that must stay the same to the bit. `UPDATE_GOLDEN=1` writes them again; look at them before you commit.

use std::{env, path::Path};

use super::*;

#[track_caller]
fn compare(name: &str, server: &Http) {
    compare_within(0, name, server);
}

#[track_caller]
fn compare_within(tolerance: u32, name: &str, server: &Http) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("e2e/looks/golden/{name}.png"));
    let frame = server.frame();
    if env::var_os("UPDATE_GOLDEN").is_some() {
        frame.save(&path).unwrap();
    }
    let golden = image::open(&path).unwrap().into_rgba8();
    if golden != frame && (tolerance == 0 || largest_difference(&golden, &frame) > tolerance) {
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
            { "text": "missing 漢字, present ☺❤, fallback \u{2339}", "x": 8, "y": 60, "size": 20 },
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
fn rich_text() {
    let chat = json!([
        { "text": "ada", "color": "gold", "weight": 700 }, ": that was ", { "text": "really", "italic": true }, " close ",
        { "sprite": "ball" }, " 🔥😀❤️👍🏽🇧🇷 and a ", { "text": "big", "size": 28, "color": "cyan" }, " word, then more than fits",
    ]);
    let weights = [100, 400, 700, 900].map(|weight| json!({ "text": "Weight ", "weight": weight }));
    let objects = json!([
        { "text": chat, "x": 8, "y": 6, "size": 18, "wrap_width": 290, "max_lines": 2, "padding": 4, "fill": "#fff2" },
        { "text": "SPACED\nLINES", "x": 320, "y": 6, "size": 18, "letter_spacing": 6, "line_height": 1.8 },
        { "text": weights, "x": 8, "y": 76, "size": 26, "font": "montserrat" },
        { "text": "11:10\n08:48", "x": 400, "y": 112, "size": 20, "font": "montserrat", "tabular_digits": true },
        { "text": "ฉันรักภาษาไทยมาก", "x": 8, "y": 112, "size": 20, "wrap_width": 110, "fill": "teal" },
        { "text": "你好，世界。", "x": 130, "y": 112, "size": 20, "wrap_width": 105, "fill": "teal" },
        { "text": "مرحبا بالعالم كله مرحبا", "x": 248, "y": 112, "size": 20, "max_width": 135, "fill": "teal" },
        { "text": "🔥👍🏽", "x": 8, "y": 180, "size": 48, "font": "emoji-cbdt" },
        { "text": "🔥😀🌍", "x": 140, "y": 180, "size": 48, "font": "emoji-colr1" },
        { "text": "🎉 Yes", "x": 335, "y": 185, "size": 18, "scale": 2, "angle": -12, "stroke": "crimson", "padding": 2 },
        { "text": "abc", "x": 8, "y": 245, "size": 48, "font": "paints" },
        { "text": "Goal ⚽", "x": 180, "y": 245, "size": 40, "weight": 700, "color": { "linear": ["gold", "crimson"] },
          "shadow": { "color": "cyan", "blur": 8, "offset": [2, 2] } },
    ]);
    let server = showing(300, json!([]));
    for name in ["montserrat.woff2", "thai.woff2", "chinese.woff2", "emoji-cbdt.ttf", "emoji-colr1.woff2", "paints.ttf"]
    {
        fonts::add(&server, name);
    }
    server.post("objects", objects).expect(201);
    compare("rich-text", &server);
}

/// These are drawn with floating point, so another machine may differ by a shade.
#[test]
fn colour_glyphs_that_are_images() {
    let server = showing(70, json!([]));
    fonts::add(&server, "paints.ttf");
    fonts::add(&server, "emoji-colr1.woff2");
    place(&server, json!({ "text": "defgh🇯🇵", "x": 8, "y": 4, "size": 48, "font": "paints" }));
    compare_within(2, "colour-glyphs", &server);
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
fn effects() {
    let (sunset, panel) = (json!(["gold", [0.6, "crimson"], "navy"]), json!({ "rect": [100, 60], "radius": 10 }));
    let heart = "M0 -12C-14 -36 -44 -14 -26 8L0 30L26 8C44 -14 14 -36 0 -12Z";
    let arc = |from: i32, to: i32| json!({ "arc": { "radius": 30, "from": from, "to": to } });
    let light = |x: u32, y: u32, fill: &str| json!({ "shape": { "ellipse": [44, 44] }, "x": x, "y": y, "fill": fill, "blend": "add" });
    let orbit = json!({ "kind": "orbit", "center": [400, 290], "radius": [55, 25], "period": 1, "ratio": [1, 2] });
    let objects = json!([
        { "shape": panel, "x": 10, "y": 10, "fill": { "linear": sunset } },
        { "shape": panel, "x": 130, "y": 10, "fill": { "linear": ["cyan", "transparent"], "angle": 60 } },
        { "shape": panel, "x": 250, "y": 10, "fill": { "radial": sunset } },
        { "shape": panel, "x": 370, "y": 10, "stroke": { "linear": ["lime", "magenta"], "angle": 90 }, "stroke_width": 6 },
        { "shape": { "rect": [240, 80] }, "y": 82, "fill": "#dde" },
        { "shape": panel, "x": 15, "y": 90, "fill": "white", "shadow": { "color": "#0009", "blur": 12, "offset": [3, 5] } },
        { "text": "Sun", "x": 130, "y": 92, "size": 48, "color": { "linear": sunset }, "shadow": { "blur": 3, "offset": [2, 2] } },
        { "text": "Glow", "x": 252, "y": 98, "size": 40, "shadow": { "color": "cyan", "blur": 16 } },
        light(380, 86, "red"), light(406, 86, "lime"), light(393, 108, "blue"),
        { "shape": arc(-120, 120), "x": 50, "y": 210, "stroke": "#fff3", "stroke_width": 10 },
        { "shape": arc(-120, 50), "x": 50, "y": 210, "stroke": { "linear": ["lime", "red"], "angle": 90 }, "stroke_width": 10 },
        { "shape": arc(0, 130), "x": 145, "y": 210, "stroke": "gold", "stroke_width": 16, "cap": "butt" },
        { "shape": arc(130, 360), "x": 145, "y": 210, "stroke": "teal", "stroke_width": 16, "cap": "butt" },
        { "shape": arc(120, 420), "x": 240, "y": 210, "fill": "gold" },
        { "shape": { "path": heart }, "x": 330, "y": 208, "fill": "crimson", "stroke": "white", "stroke_width": 2 },
        { "shape": { "path": "M0 0a20 30 30 1 1 30 10q20 20 40 -20" }, "x": 395, "y": 228, "stroke_width": 3 },
        { "shape": panel, "x": 10, "y": 260, "stroke": "white", "stroke_width": 2, "dash": [10, 5] },
        { "shape": arc(0, 360), "x": 165, "y": 290, "stroke": "gold", "stroke_width": 5, "dash": [0, 11.78] },
        { "shape": { "line": [[0, 50], [40, 0], [90, 50]] }, "x": 220, "y": 265, "stroke_width": 4, "dash": [14, 4, 3, 4] },
        { "id": "comet", "shape": { "ellipse": [10, 10] }, "anchor": [0.5, 0.5], "motion": orbit },
        { "parent": "comet", "trail": 0.6, "stroke": { "linear": ["transparent", "cyan"] }, "stroke_width": 4 },
    ]);
    let server = showing(330, objects);
    server.step(48);
    compare("effects", &server);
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
