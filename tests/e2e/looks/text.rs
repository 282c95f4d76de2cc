//! How text is measured, shaped and broken, and which font a character comes from.

use super::*;

pub fn size(server: &Http, fields: Value) -> [i64; 2] {
    let [_, _, width, height] = place(server, fields);
    [width, height]
}

fn has_ink(picture: &RgbaImage) -> bool {
    picture.pixels().any(|pixel| pixel[3] > 0)
}

#[test]
fn the_size_of_a_text_is_its_line_boxes_plus_padding() {
    let server = transparent_world();
    let [width, line] = size(&server, json!({ "text": "Hello" }));
    assert_eq!([width, line], [41, 19]);
    assert_eq!(size(&server, json!({ "text": "Hello", "padding": 5, "stroke": "red" })), [width + 10, line + 10]);
    for text in ["Hello\nyou", "Hello\r\nyou", "you\u{2028}Hello"] {
        assert_eq!(size(&server, json!({ "text": text })), [width, 2 * line], "{text:?}");
    }
    assert_eq!(size(&server, json!({ "text": "Hello Hello Hello", "wrap_width": 90 })), [90, 2 * line]);
    assert_eq!(size(&server, json!({ "text": "WWWWW", "wrap_width": 33 })), [33, 3 * line]);
    let filled = drawn(&server, json!({ "text": "Hello", "padding": 2, "fill": "blue" }));
    assert!(filled.pixels().all(|pixel| pixel[3] == 255) && filled[(0, 0)].0 == BLUE);
}

#[test]
fn empty_and_blank_text_shows_nothing() {
    let server = transparent_world();
    for text in ["", "   ", "\n", "\t", "\u{200b}", "\u{feff}"] {
        assert!(!has_ink(&drawn(&server, json!({ "text": text, "stroke": "red" }))), "{text:?}");
    }
    assert!(size(&server, json!({ "text": "   " }))[0] > 0);
}

#[test]
fn a_character_that_no_font_has_is_a_box() {
    let server = transparent_world();
    let letter = |text: &str| drawn(&server, json!({ "text": text }));
    let missing = letter("\u{10fffd}");
    assert!(has_ink(&missing));
    assert_eq!(letter("漢"), missing);
    assert_eq!(letter("❤\u{fe0e}"), letter("❤"));
}

#[test]
fn an_outline_far_wider_than_its_letter_is_drawn() {
    let label = json!({ "text": ".o", "size": 1, "scale": 20, "color": "red", "stroke": "red", "stroke_width": 4_000 });
    assert!(has_ink(&drawn(&transparent_world(), label)));
}

#[test]
fn text_is_shaped_and_ordered() {
    let server = transparent_world();
    let set = |text: &str| drawn(&server, json!({ "text": text, "size": 32 }));
    assert_eq!(set("e\u{301}"), set("é"), "accents combine");
    assert!(set("AVAVAV").width() + 4 < set("AAAVVV").width(), "pairs are kerned");
    assert_eq!(set("لا"), set("\u{fefb}"), "Arabic letters join");
    assert_eq!(set("a אבג b"), set("a \u{202d}גבא\u{202c} b"), "Hebrew runs from right to left");
    assert_ne!(set("a אבג b"), set("a גבא b"));
}

#[test]
fn every_font_of_a_world_is_a_fallback() {
    const ONLY_IN_MONO: &str = "\u{2339}";
    let server = transparent_world();
    let missing = drawn(&server, json!({ "text": ONLY_IN_MONO }));
    assert_eq!(missing, drawn(&server, json!({ "text": "漢" })));
    let hebrew = drawn(&server, json!({ "text": "א" }));

    place(&server, json!({ "text": ONLY_IN_MONO, "x": 40, "y": 40 }));
    let before = server.frame();
    server.send("PUT", "fonts/mono", dejavu::sans_mono::regular()).expect(201);
    assert_ne!(server.frame(), before, "text that was there is set again");

    let mono = |text: &str| drawn(&server, json!({ "text": text, "font": "mono" }));
    assert_eq!(drawn(&server, json!({ "text": ONLY_IN_MONO })), mono(ONLY_IN_MONO));
    assert_eq!(mono("iii").width(), mono("WWW").width());
    assert_eq!(mono("א"), hebrew, "the built-in font is the last resort");

    let copy = server.world("copy");
    copy.put("", server.read("scene")).expect(201);
    assert_eq!((copy.hash(), copy.frame()), (server.hash(), server.frame()));
}

#[test]
fn letters_that_are_copied_equal_those_drawn_from_their_outlines() {
    let server = transparent_world();
    let label = json!({ "text": "jumpy Ǻ 0123", "size": 21, "padding": 1, "stroke": "navy", "stroke_width": 1.5 });
    let copied = drawn(&server, label.clone());
    // So slight a turn is drawn upright, but from the outlines and with a pixel to spare on each side.
    let mut turned = label;
    turned["angle"] = 0.001.into();
    let turned = drawn(&server, turned);
    let weighted = |pixel: &Rgba<u8>| pixel.0.map(|channel| u32::from(channel) * u32::from(pixel[3]) / 255);
    for (x, y, pixel) in copied.enumerate_pixels() {
        let pairs = weighted(pixel).into_iter().zip(weighted(&turned[(x + 1, y + 1)]));
        assert!(pairs.map(|(a, b)| a.abs_diff(b)).max() < Some(4), "{x},{y}");
    }
}
