//! Spans, inline sprites, and the fields that set a text's weight, spacing and length.

use spritecast_client::Codec;
use spritecast_tests::{Viewer, solid_png};

use super::{text::size, *};

/// The summed alpha of a text, in pixels.
pub fn ink(picture: &RgbaImage) -> u32 {
    picture.pixels().map(|pixel| u32::from(pixel[3])).sum::<u32>() / 255
}

fn count(picture: &RgbaImage, color: [u8; 4]) -> usize {
    picture.pixels().filter(|pixel| pixel.0 == color).count()
}

/// Adds the sprite `blink`, which is red and green by turns for ten ticks each.
fn add_blink(server: &Http) {
    let sheet = RgbaImage::from_fn(16, 8, |x, _| Rgba(if x < 8 { RED } else { GREEN }));
    server.send("PUT", "sprites/blink?frame_size=8,8&fps=10", encode(&sheet, ImageFormat::Png)).expect(201);
}

#[test]
fn a_span_takes_what_it_leaves_out_from_its_object() {
    let server = transparent_world();
    server.send("PUT", "fonts/mono", dejavu::sans_mono::regular()).expect(201);
    let plain = drawn(&server, json!({ "text": "AVATAR 21.5" }));
    assert_eq!(drawn(&server, json!({ "text": ["AV", { "text": "ATAR" }, "", " ", 21.5] })), plain);
    for (field, value) in
        [("color", json!("gold")), ("size", json!(30)), ("weight", json!(700)), ("italic", json!(true))]
    {
        let own = drawn(&server, json!({ "text": "AVATAR 21.5", field: value }));
        assert_ne!(own, plain, "{field}");
        assert_eq!(drawn(&server, json!({ "text": [{ "text": "AVATAR 21.5", field: value }] })), own, "{field}");
        assert_eq!(drawn(&server, json!({ "text": ["AVATAR 21.5"], field: value })), own, "{field}");
    }
    let mono = |text: &str| size(&server, json!({ "text": [{ "text": text, "font": "mono" }] }));
    assert_eq!(mono("iii"), mono("WWW"));
    server.delete("fonts/mono").expect_problem(409, "in use");
}

#[test]
fn a_change_of_colour_keeps_kerning_and_joining() {
    let server = transparent_world();
    for (first, second) in [("AV", "AV"), ("مرح", "با")] {
        let whole = drawn(&server, json!({ "text": format!("{first}{second}"), "size": 40 }));
        let parts = drawn(&server, json!({ "text": [first, { "text": second, "color": "red" }], "size": 40 }));
        assert!(count(&parts, RED) > 20 && count(&parts, WHITE) > 20);
        assert!(whole.dimensions() == parts.dimensions() && ink(&whole).abs_diff(ink(&parts)) < 3, "{first}");
    }
}

#[test]
fn a_gradient_covers_its_object_or_its_span() {
    let server = transparent_world();
    let halves = json!({ "linear": [[0.5, "red"], [0.5, "blue"]], "angle": 90 });
    let blocks = |fields: Value| {
        let picture = drawn(&server, fields);
        [1, 3, 5, 7].map(|eighth| picture[(picture.width() * eighth / 8, 9)].0)
    };
    assert_eq!(blocks(json!({ "text": ["██", { "text": "██" }], "color": halves })), [RED, RED, BLUE, BLUE]);
    assert_eq!(blocks(json!({ "text": ["██", { "text": "██", "color": halves }] })), [WHITE, WHITE, RED, BLUE]);
}

#[test]
fn a_string_is_never_markup_and_a_number_is_its_digits() {
    let server = transparent_world();
    let markup = r#"[{"sprite": "ball"}] <b>"#;
    assert!(size(&server, json!({ "text": markup }))[0] > 150);
    assert_eq!(server.read("objects/o")["text"], markup);
    for (number, text) in [(json!(21.5), "21.5"), (json!(-7), "-7"), (json!(3.0), "3")] {
        place(&server, json!({ "text": number }));
        assert_eq!(server.read("objects/o")["text"], text);
    }
}

#[test]
fn an_inline_sprite_is_as_high_as_its_size_and_plays() {
    let server = transparent_world();
    add_blink(&server);
    let line = json!(["a ", { "sprite": "blink", "size": 24 }, " b"]);
    let first = drawn(&server, json!({ "text": line }));
    assert_eq!((count(&first, RED), first.height()), (24 * 24, 24));
    assert_eq!(i64::from(first.width()), size(&server, json!({ "text": "a  b" }))[0] + 24);

    place(&server, json!({ "text": line }));
    for color in [GREEN, RED, GREEN] {
        server.step(10);
        assert_eq!(count(&server.frame(), color), 24 * 24);
    }
    server.patch("objects/o", json!({ "frame": 0 })).expect(200);
    assert_eq!(count(&server.frame(), RED), 24 * 24);

    server.delete("sprites/blink").expect_problem(409, "in use");
    server.send("PUT", "sprites/blink", solid_png(2_000, 1_000, BLUE)).expect(200);
    assert_eq!(count(&server.frame(), BLUE), 48 * 24, "the text follows its sprite");
}

#[test]
fn letters_and_lines_are_spaced() {
    let server = transparent_world();
    let [width, height] = size(&server, json!({ "text": "Hello" }));
    assert_eq!(size(&server, json!({ "text": "Hello", "letter_spacing": 4 })), [width + 20, height]);
    assert_eq!(size(&server, json!({ "text": "Hello", "letter_spacing": -1 })), [width - 4, height]);
    assert_eq!(size(&server, json!({ "text": "a\nb\nc", "size": 20, "line_height": 1.5 }))[1], 90);
    let arabic = |spacing: u32| drawn(&server, json!({ "text": "مرحبا", "letter_spacing": spacing }));
    assert_eq!(arabic(5), arabic(0), "joined letters stay joined");
}

#[test]
fn a_text_that_is_too_long_ends_in_an_ellipsis() {
    let server = transparent_world();
    let words = "one two three four five six";
    let cases = [
        (json!({ "text": words, "max_width": 300 }), json!({ "text": words })),
        (json!({ "text": words, "max_width": 82 }), json!({ "text": "one two…" })),
        (json!({ "text": "a\nb\nc", "max_lines": 2 }), json!({ "text": "a\nb…" })),
        (json!({ "text": "a\nb\n", "max_lines": 2 }), json!({ "text": "a\nb" })),
        (
            json!({ "text": words, "wrap_width": 100, "max_lines": 2 }),
            json!({ "text": "one two\nthree four…", "wrap_width": 100 }),
        ),
        (json!({ "text": words, "max_width": 100, "max_lines": 2 }), json!({ "text": "one two\nthree four…" })),
        (json!({ "text": "👨‍👩‍👧👨‍👩‍👧👨‍👩‍👧👨‍👩‍👧", "max_width": 60 }), json!({ "text": "👨‍👩‍👧👨‍👩‍👧…" })),
        (json!({ "text": "אבג דהו זחט יכל", "max_width": 73 }), json!({ "text": "אבג דהו…" })),
    ];
    for (cut, expected) in cases {
        assert!(drawn(&server, cut.clone()) == drawn(&server, expected), "{cut}");
    }
}

#[test]
fn a_line_may_be_longer_than_8192_pixels() {
    let server = transparent_world();
    let end = |text: String| {
        let [_, _, width, _] = place(&server, json!({ "text": text, "size": 32, "x": 300, "anchor": [1, 0] }));
        (width, server.frame())
    };
    // At this size a digit and the space before it take a whole number of pixels in 64 pairs.
    let (long, short) = (end(" 7".repeat(64 * 30)), end(" 7".repeat(64)));
    assert!(long.0 > 58_000 && short.0 < 8_192 && ink(&long.1) > 100);
    assert!(long.1 == short.1);
}

#[test]
fn bad_spans_and_fields_are_refused_by_place() {
    let server = transparent_world();
    let cases = [
        (json!({ "text": ["a", { "sprite": "bal" }] }), "text[1].sprite"),
        (json!({ "text": [{ "text": "a", "font": "nope" }] }), "text[0].font"),
        (json!({ "text": [{ "text": "a", "colour": "red" }] }), "color"),
        (json!({ "text": [{ "text": "a", "sprite": "ball" }] }), "exactly one"),
        (json!({ "text": [{ "sprite": "ball", "weight": 700 }] }), "only a size"),
        (json!({ "text": [["a"]] }), "text[0]"),
        (json!({ "text": vec!["a"; 1_001] }), "1000 spans"),
        (json!({ "text": ["a".repeat(6_000), "a".repeat(6_000)] }), "12000 characters"),
        (json!({ "text": "a", "weight": "heavy" }), "bold"),
        (json!({ "text": "a", "line_height": 24 }), "not pixels"),
        (json!({ "text": "a", "max_lines": 0 }), "max_lines"),
    ];
    for (fields, words) in cases {
        server.put("objects/o", fields).expect_problem(422, words);
    }
}

#[test]
fn extreme_values_are_drawn_or_refused() {
    let (server, mut rng) = (transparent_world(), fastrand::Rng::with_seed(1));
    let texts = ["", "\n", "a\u{301} fi", "😀❤️🇯🇵\u{200d}", "אב 12", "ภาษาไทย", "\r\t"];
    for _ in 0..150 {
        let mut one_of = |values: &[f64]| values[rng.usize(..values.len())];
        let (size, other_size) = (one_of(&[0.0, 0.01, 16.0, 900.0]), one_of(&[0.0, 1.0, 300.0]));
        let mut fields = json!({
            "size": size, "line_height": one_of(&[0.0, 1.0, 10.0]), "letter_spacing": one_of(&[-8_192.0, 0.0, 500.0]),
            "max_width": one_of(&[0.0, 5.0, 8_192.0]), "max_lines": one_of(&[1.0, 3.0]), "angle": one_of(&[0.0, 30.0]),
            "scale": one_of(&[0.0, -1.0, 1.0]), "weight": one_of(&[1.0, 1_000.0]), "collide": "pixel", "stroke": "red",
        });
        let mut text = || texts[rng.usize(..texts.len())];
        fields["text"] =
            json!([text(), { "sprite": "ball", "size": other_size }, { "text": text(), "size": other_size }]);
        let reply = server.put("objects/o", fields.clone());
        assert!(matches!(reply.status, 200 | 201 | 422), "{fields}: {}", reply.text());
        server.step(1);
    }
    server.frame();
}

#[test]
fn rich_text_from_a_script_is_exported_and_reaches_every_codec() {
    let server = transparent_world();
    add_blink(&server);
    let source = r#"return { update = function(self)
        self.text = { { text = "ada", color = "gold", weight = "bold" }, " 🔥😀 ", { sprite = "blink" }, world.tick }
        self.italic, self.letter_spacing, self.data.who = true, 1, self.text[1].text
    end }"#;
    server.put("scripts/chat", json!({ "source": source })).expect(201);
    place(&server, json!({ "script": "chat", "size": 30, "angle": 5, "y": 40 }));
    let vector = Viewer::with(&server, |options| options.vector());
    let mut viewers = [vector, Viewer::new(&server, Codec::Sprites), Viewer::new(&server, Codec::Pixels)];
    for _ in 0..3 {
        server.step(7);
        for viewer in &mut viewers {
            viewer.wait_for_tick(server.tick());
            viewer.expect(&server.frame());
        }
    }
    let object = server.read("objects/o");
    let spans = json!([{ "text": "ada", "color": "gold", "weight": 700 }, " 🔥😀 ", { "sprite": "blink" }, "21"]);
    assert_eq!((&object["text"], &object["data"]["who"]), (&spans, &json!("ada")));
    let copy = server.world("copy");
    copy.put("", server.read("scene")).expect(201);
    assert_eq!((copy.hash(), copy.frame()), (server.hash(), server.frame()));
}

#[test]
fn a_stamp_of_rich_text_looks_like_its_object() {
    let server = transparent_world();
    fonts::add(&server, "paints.ttf");
    let paints = json!({ "text": "abcf", "font": "paints" });
    let text = json!([{ "text": "a", "color": "red" }, "🔥😀", { "sprite": "checker" }, paints]);
    let fields = json!({ "text": text, "size": 32 });
    let object = drawn(&server, fields.clone());
    server.put("sprites/s", json!({ "width": object.width(), "height": object.height() })).expect(201);
    server.post("sprites/s/draw", fields).expect(200);
    let stamp = server.get("sprites/s").expect(200).picture();
    // The two place edges at different fractions of a pixel.
    let [object, stamp] = [object, stamp].map(|picture| imageops::thumbnail(&picture, 32, 4));
    assert!(largest_difference(&object, &stamp) < 24, "{}", largest_difference(&object, &stamp));
}
