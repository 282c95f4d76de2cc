//! Bodies as no-code tools and older clients send them.

use std::io::Read;

use flate2::{Compression, bufread};
use serde_json::json;
use spritecast_tests::{Server, solid_png};

fn all_of(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    all_of(bufread::GzEncoder::new(bytes, Compression::fast()))
}

#[test]
fn numbers_and_flags_may_be_in_quotes() {
    let server = Server::with_scene(json!({ "width": "320", "tick_rate": "30" }));
    let fields = |quote: &str| {
        let text = r#"{"x": '120', "y": '-0.5', "scale": '2', "anchor": ['0.5', '1'], "visible": 'false', "loop": 'true',
            "shape": {"rect": ['4', '3']}, "tween": {"to": {"x": '1e2'}, "duration": '2'},
            "motion": {"kind": "wave", "center": '1', "amplitude": '2', "wavelength": '9'}}"#;
        server.send("PUT", "objects/o", text.replace('\'', quote));
        server.read("objects/o")
    };
    assert_eq!(fields("\""), fields(""));
    assert_eq!(server.read("objects/o")["x"], 120);
    assert_eq!(server.post("step", json!({ "ticks": " 3 " })).expect(200).json()["width"], 320);
    for wrong in ["", "1,5", "12px", "NaN", "inf"] {
        server.patch("objects/o", json!({ "x": wrong })).expect_problem(422, "use a number");
    }
    server.patch("objects/o", json!({ "visible": "no" })).expect_problem(422, "use true or false");
}

#[test]
fn a_body_is_read_in_the_charset_that_it_names() {
    let server = Server::with_scene(json!({}));
    let sent = |charset: &str, text: &[u8]| {
        let client = server.with_header("Content-Type", &format!("application/json; {charset}"));
        client.send("POST", "objects", [br#"{"text": ""#, text, br#""}"#].concat())
    };
    assert_eq!(sent("charset=ISO-8859-1", b"caf\xe9 \x80").json()["text"], "café €");
    assert_eq!(sent(r#"Charset="windows-1251""#, b"\xe4\xe0").json()["text"], "да");
    assert_eq!(sent("charset=ISO-8859-1", "café".as_bytes()).json()["text"], "café");
    sent("charset=utf-8", b"caf\xe9").expect_problem(400, "not UTF-8");

    let latin = server.with_header("Content-Type", "text/plain; charset=latin1");
    latin.send("PUT", "scripts/s", b"return {} -- \xe9").expect(201);
    assert!(server.get("scripts/s").text().ends_with('é'));
    latin.send("PUT", "sprites/s", solid_png(2, 2, [200; 4])).expect(201);
}

#[test]
fn a_compressed_body_is_read_within_the_limit() {
    let server = Server::start(&["empty", "--max-body", "200000"]);
    let with = |encoding| server.with_header("Content-Encoding", encoding);
    let body = br#"{"x": 7}"#;
    for (encoding, packed) in [
        ("gzip", gzip(body)),
        ("deflate", all_of(bufread::ZlibEncoder::new(&body[..], Compression::fast()))),
        ("Deflate", all_of(bufread::DeflateEncoder::new(&body[..], Compression::fast()))),
        ("identity", body.into()),
    ] {
        assert_eq!(with(encoding).send("POST", "objects", packed).expect(201).json()["x"], 7);
    }
    with("gzip").send("PUT", "sprites/s", gzip(&solid_png(2, 2, [200; 4]))).expect(201);
    let padded = |length: usize| gzip(format!("{{}}{}", " ".repeat(length - 2)).as_bytes());
    with("gzip").send("POST", "objects", padded(200_000)).expect(201);
    with("gzip").send("POST", "objects", padded(200_001)).expect_problem(413, "200000 bytes");
    with("gzip").send("POST", "objects", &gzip(body)[..20]).expect_problem(400, "cut off");
    with("gzip").send("POST", "objects", body).expect_problem(400, "not compressed as Content-Encoding says");
    with("br").send("POST", "objects", body).expect_problem(415, "gzip");
}

#[test]
fn half_a_surrogate_pair_becomes_a_replacement_character() {
    let server = Server::with_scene(json!({}));
    let body = r#"{"text": "\ud83d\udd25 \\ud83d \udd25\ud83d\ud83d\udd25 \ud83d", "data": {"\uD83D": "é\ud83d\n"}}"#;
    let object = server.send("POST", "objects", body).expect(201).json();
    assert_eq!(object["text"], "🔥 \\ud83d \u{fffd}\u{fffd}🔥 \u{fffd}");
    assert_eq!(object["data"], json!({ "\u{fffd}": "é\u{fffd}\n" }));

    let units = r#"{"text": "a"#.encode_utf16().chain([0xd83d]).chain(r#""}"#.encode_utf16());
    let object =
        server.send("POST", "objects", units.flat_map(u16::to_le_bytes).collect::<Vec<_>>()).expect(201).json();
    assert_eq!(object["text"], "a\u{fffd}");
}
