//! Font files as people have them, emoji, and where the lines of other scripts break.

use std::{collections::BTreeSet, fs, path::Path};

use super::{rich_text::ink, text::size, *};

pub fn file(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("data/fonts").join(name)).unwrap()
}

/// Adds a font under the name of its file, without the extension.
pub fn add(server: &Http, name: &str) {
    server.send("PUT", &format!("fonts/{}", name.split('.').next().unwrap()), file(name)).expect(201);
}

pub fn is_colorful(picture: &RgbaImage) -> bool {
    picture.pixels().filter(|pixel| pixel[3] > 200 && pixel[0].abs_diff(pixel[2]) > 60).count() > 10
}

#[test]
fn emoji_show_with_no_font_uploaded() {
    let server = transparent_world();
    let emoji = |text: &str| drawn(&server, json!({ "text": text, "size": 32 }));
    for text in ["🔥", "😀", "❤️", "🎉", "👍🏽", "🇯🇵", "👨‍👩‍👧", "🏳️‍🌈", "1️⃣"]
    {
        let picture = emoji(text);
        assert!(is_colorful(&picture) && picture.width() < 36 && picture.height() == 38, "{text}");
    }
    for text in ["❤", "©", "1", "#", "↔", "😀\u{fe0e}"] {
        assert!(!is_colorful(&emoji(text)), "{text}");
    }
    let faded = drawn(&server, json!({ "text": "🔥", "size": 32, "color": "#fff8" }));
    assert!(ink(&faded).abs_diff(ink(&emoji("🔥")) * 0x88 / 0xff) < 8);
}

#[test]
fn an_emoji_that_dejavu_has_keeps_its_size_and_its_contacts() {
    let server = transparent_world();
    let probes = (0..20 * 20).map(|index| {
        json!({ "id": format!("p{index}"), "shape": { "rect": [1, 1] }, "x": index % 20 * 2, "y": index / 20 * 2, "collide": "box" })
    });
    server.post("objects", probes.collect()).expect(201);
    let touched = |text: &str| {
        let rect = place(&server, json!({ "text": text, "size": 32, "collide": "pixel" }));
        server.step(1);
        (rect, server.read("contacts")["contacts"].as_array().unwrap().clone())
    };
    for (emoji, letter) in [("😀", "😀\u{fe0e}"), ("❤️", "❤"), ("⚡", "⚡\u{fe0e}")] {
        assert_eq!(touched(emoji), touched(letter), "{emoji}");
        assert!(touched(emoji).1.len() > 5);
    }
    assert!(touched("🔥").1.len() > 100, "any other collides as it is drawn");
}

#[test]
fn a_colour_emoji_font_is_used_for_emoji() {
    let fire = json!({ "text": "🔥", "size": 40 });
    let server = transparent_world();
    let mut seen = BTreeSet::from([drawn(&server, fire.clone()).into_raw()]);
    let digit = drawn(&server, json!({ "text": "1" }));
    for name in ["emoji-cbdt.ttf", "emoji-colr1.woff2", "emoji-sbix.ttf"] {
        server.send("PUT", "fonts/emoji", file(name));
        let picture = drawn(&server, fire.clone());
        assert!(is_colorful(&picture) && seen.insert(picture.into_raw()), "{name}");
        assert_eq!(drawn(&server, json!({ "text": "1" })), digit);
        assert!(is_colorful(&drawn(&server, json!({ "text": "🎉" }))), "the built-in emoji fill the gaps");
    }
    let halves = RgbaImage::from_fn(20, 20, |_, y| Rgba(if y < 10 { RED } else { BLUE }));
    assert_eq!(drawn(&server, json!({ "text": "🔥", "size": 20, "font": "emoji" })), halves);
}

#[test]
fn a_font_whose_glyphs_are_only_svg_is_never_drawn_blank() {
    let server = transparent_world();
    let built_in = drawn(&server, json!({ "text": "🔥" }));
    server.send("PUT", "fonts/f", file("emoji-svg.ttf")).expect_problem(422, "only as SVG");
    // The first release took such a font, so a scene that it has exported may hold one.
    let base64 = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, file("emoji-svg.ttf"));
    server.put("", json!({ "background": "transparent", "fonts": { "f": { "base64": base64 } } })).expect(200);
    assert_eq!(drawn(&server, json!({ "text": "🔥" })), built_in);
}

#[test]
fn a_variable_font_has_every_weight_and_is_regular_by_default() {
    let server = transparent_world();
    add(&server, "montserrat.woff2");
    let at =
        |weight: Value| drawn(&server, json!({ "text": "Weight", "font": "montserrat", "size": 40, "weight": weight }));
    assert_eq!(at(Value::Null), at(400.into()));
    let inks = [100, 400, 450, 700, 900].map(|weight| ink(&at(weight.into())));
    assert!(inks.is_sorted_by(|lighter, bolder| lighter < bolder) && inks[1] > 2 * inks[0], "{inks:?}");

    let copy = server.world("copy");
    copy.put("", server.read("scene")).expect(201);
    assert_eq!((copy.hash(), copy.frame()), (server.hash(), server.frame()));
}

#[test]
fn bold_and_italic_come_from_the_family_or_else_are_made() {
    let server = transparent_world();
    let set = |font: Option<&str>, weight: Option<u32>, italic: bool| {
        drawn(&server, json!({ "text": "Weight", "size": 40, "font": font, "weight": weight, "italic": italic }))
    };
    let built_in_bold = set(None, Some(700), false);
    server.send("PUT", "fonts/bold", dejavu::sans::bold()).expect(201);
    assert_eq!(set(Some("bold"), None, false), built_in_bold);

    server.send("PUT", "fonts/mono", dejavu::sans_mono::regular()).expect(201);
    let thickened = set(Some("mono"), Some(700), false);
    assert!(ink(&thickened) > ink(&set(Some("mono"), None, false)) * 5 / 4);
    server.send("PUT", "fonts/other", dejavu::sans_mono::bold()).expect(201);
    assert_eq!(set(Some("mono"), Some(700), false), set(Some("other"), None, false));
    assert_ne!(set(Some("mono"), Some(700), false), thickened);

    add(&server, "montserrat.woff2");
    let slanted = set(Some("montserrat"), None, true);
    add(&server, "montserrat-italic.woff");
    assert_eq!(set(Some("montserrat"), None, true), set(Some("montserrat-italic"), None, true));
    assert_ne!(set(Some("montserrat"), None, true), slanted);
}

#[test]
fn tabular_digits_have_one_width() {
    let server = transparent_world();
    add(&server, "montserrat.woff2");
    let width = |text: &str, is_tabular: bool| {
        size(&server, json!({ "text": text, "font": "montserrat", "size": 40, "tabular_digits": is_tabular }))[0]
    };
    assert!(width("11:11", false) + 20 < width("08:00", false));
    assert_eq!(width("11:11", true), width("08:00", true));
}

#[test]
fn lines_break_where_each_script_allows() {
    let server = transparent_world();
    add(&server, "thai.woff2");
    add(&server, "chinese.woff2");
    let cases = [
        ("Thai, between words", 62, "ฉันรัก\nภาษาไทย\nมาก"),
        ("Chinese, but never before a comma or a full stop", 40, "你\n好，\n世\n界。"),
        ("Chinese", 70, "你好，世\n界。"),
        ("Arabic", 60, "مرحبا \nبالعالم \nكله"),
        ("emoji, but never inside a sequence", 20, "👨‍👩‍👧\n🇯🇵\n🇧🇷\n👍🏽\n1️⃣"),
        ("emoji that are wider than the line", 5, "🇯🇵\n👨‍👩‍👧"),
    ];
    for (what, width, lines) in cases {
        let set = |text: &str| drawn(&server, json!({ "text": text, "wrap_width": width }));
        let wrapped = set(&lines.replace('\n', ""));
        assert!(wrapped == set(lines), "{what}");
        assert_eq!(i64::from(wrapped.height()), size(&server, json!({ "text": lines }))[1], "{what}");
    }
}

#[test]
fn a_damaged_font_is_refused_or_drawn() {
    let (server, mut rng) = (transparent_world(), fastrand::Rng::with_seed(1));
    for name in ["paints.ttf", "emoji-cbdt.ttf", "emoji-sbix.ttf", "montserrat.woff2", "montserrat-italic.woff"] {
        for _ in 0..15 {
            let mut bytes = file(name);
            for _ in 0..4 {
                let at = rng.usize(..bytes.len());
                bytes[at] = rng.u8(..);
            }
            assert!(server.send("PUT", "fonts/f", bytes).status < 500, "{name}");
            let text = json!({ "text": "abcdefgh Weight 🔥", "font": "f", "weight": 700, "collide": "pixel" });
            assert!(server.put("objects/o", text).status < 500, "{name}");
            server.frame();
        }
    }
}
