//! Bad input is answered with its place, cause and cure, and changes nothing.

use image::{ImageFormat, RgbaImage};
use serde_json::json;
use spritecast_tests::{Server, solid_png};

fn refuses<B: AsRef<[u8]>>(cases: &[(&str, B, u16, &str)]) {
    let server = Server::with_scene(json!({
        "sprites": {"paper": {"width": 4, "height": 4}},
        "objects": [{"id": "a", "sprite": "paper", "vx": 5}],
    }));
    let before = server.read("?hash=true");
    for (request, body, status, words) in cases {
        let (method, path) = request.split_once(' ').unwrap_or((request, ""));
        server.send(method, path, body).expect_problem(*status, words);
        assert_eq!(server.read("?hash=true"), before, "after {request}");
    }
    assert!(server.process().peak_memory() < 200 << 20);
}

#[test]
fn what_does_not_parse() {
    refuses::<&[u8]>(&[
        ("POST objects", b"", 400, "there is no JSON here"),
        ("PUT", b"", 400, "there is no JSON here"),
        ("POST objects", b"{\"x\": 1", 400, "ends too early"),
        (
            "POST objects",
            b"{\"x\": 1,\n \"y\": 2,\n}",
            400,
            "line 3, column 1: JSON allows no comma after the last item",
        ),
        ("POST objects", b"{'x': 1}", 400, "double quotes"),
        ("POST objects", b"{x: 1}", 400, "double quotes"),
        ("POST objects", b"{} {}", 400, "more follows the end"),
        ("POST objects", b"{\"x\": NaN}", 400, "column 7"),
        ("POST objects", b"{\"sprit\": 1, ", 400, "ends too early"),
        ("POST objects", b"{\"text\": \"caf\xe9\"}", 400, "column 14: this is not UTF-8"),
    ]);
}

#[test]
fn wrong_fields_and_values() {
    refuses(&[
        ("POST objects", r#"{"sprit": "ball"}"#, 422, r#"sprit: unknown field; did you mean "sprite"?"#),
        ("POST objects", r#"{"sprite": "bal"}"#, 422, r#"sprite: there is no sprite "bal"; did you mean "ball"?"#),
        ("POST objects", r#"{"x": "5px"}"#, 422, "x: the string \"5px\" does not fit here; use a number"),
        ("POST objects", r#"{"x": 1e10}"#, 422, "x: 10000000000.0 is past the limit"),
        ("POST objects", r#"{"x": 1e999}"#, 422, "x: "),
        ("POST objects", r#"{"anchor": [1, 2, 3]}"#, 422, "anchor: the list is too long"),
        ("POST objects", r#"{"collide": true}"#, 422, "collide: "),
        ("POST objects", r#"{"motion": {"kind": "orbit", "centre": [0, 0]}}"#, 422, "motion.centre: unknown field"),
        ("POST objects", r#"{"sprite": "ball", "scale": 1e9}"#, 422, "limit"),
        ("POST objects", "7", 422, "7 does not fit here; use an object"),
        ("PATCH objects/a", r#"{"x": 1, "parent": "a"}"#, 422, "loop"),
        ("PATCH objects/a", "[]", 422, "a list does not fit here"),
        ("PATCH", "[5]", 422, "a list does not fit here"),
        ("PATCH", r#"{"width": 9, "tick_rate": 241}"#, 422, "tick_rate: 241 is past the limit"),
        ("PATCH", r#"{"background": "tael"}"#, 422, "background: "),
        ("PUT", r#"{"objects": [{}, {}, {}, {"sprit": 1}]}"#, 422, "objects[3].sprit: unknown field"),
        ("PUT", r#"{"width": 1000001}"#, 422, "width: 1000001 is past the limit"),
        ("POST step", r#"{"ticks": 100001}"#, 422, "ticks: 100001 is past the limit"),
        ("POST step", r#"{"ticks": -1}"#, 422, "ticks: "),
        ("POST input", r#"{"type": "key", "action": "down"}"#, 422, "code: this field is missing"),
        ("POST input", r#"{"type": "key", "action": "down", "code": "KeyA", "x": 1}"#, 422, "x: unknown field"),
    ]);
}

#[test]
fn a_list_whose_last_item_is_wrong() {
    refuses(&[
        ("POST objects", r#"[{}, {"id": "b"}, {"vz": 1}]"#, 422, "objects[2].vz: unknown field"),
        ("POST objects", r#"[{}, {"id": "b"}, {"sprite": "none"}]"#, 422, "objects[2].sprite: there is no sprite"),
        ("POST objects", r#"[{}, {"id": "b"}, {"id": "b"}]"#, 409, "objects[2].id: the id \"b\" is taken"),
        (
            "POST batch",
            r#"[{"op": "delete", "id": "a"}, {"op": "patch", "id": "a"}]"#,
            404,
            "objects[1].id: there is no object",
        ),
        (
            "POST batch",
            r#"[{"op": "spawn"}, {"op": "spwan"}]"#,
            422,
            r#"objects[1].op: unknown value "spwan"; did you mean "spawn"?"#,
        ),
        ("POST sprites/paper/draw", r#"[{"sprite": "ball"}, {"text": "a", "vx": 1}]"#, 422, "objects[1].vx: "),
    ]);
}

#[test]
fn wrong_queries() {
    refuses(&[
        ("GET objects?tags=a", "", 422, r#"?tags: unknown query name; did you mean "tag"?"#),
        ("POST objects?x=1", "{}", 422, "?x: unknown query name"),
        ("GET objects?limit=100001", "", 422, "?limit: 100001 is past the limit"),
        ("GET objects?limit=many", "", 422, "?limit: "),
        ("GET objects?tag=a&tag=b", "", 422, "?tag: this name is given twice"),
        ("GET objects?rect=1,2,3", "", 422, "x,y,width,height"),
        ("GET events?type=spawned,colision", "", 422, r#"did you mean "collision"?"#),
        ("GET events?after=-1", "", 422, "?after: "),
        ("GET events?wait=NaN", "", 422, "?wait: "),
        ("GET ?hash=maybe", "", 422, "true or false"),
        ("GET frame.png?view=0,0,16385,1", "", 422, "limit of a view"),
        ("GET frame.png?view=0,0,6001,6000", "", 422, "limit of a view"),
        ("GET frame.png?view=0,0,0,5", "", 422, "at least one"),
        ("GET frame.png?view=1e10,0,5,5", "", 422, "limit of a coordinate"),
    ]);
}

#[test]
fn deep_and_wide_json() {
    let nested = |levels| format!(r#"{{"data": {}{}}}"#, "[".repeat(levels), "]".repeat(levels));
    refuses(&[
        ("POST objects", nested(64), 400, "limit of JSON nesting"),
        ("POST objects", "[".repeat(1_000_000), 400, "limit of JSON nesting"),
        ("PUT", "{\"a\":".repeat(100_000), 400, "limit of JSON nesting"),
        ("PATCH objects/a", format!(r#"{{"data": "{}"}}"#, "x".repeat(16 * 1024)), 422, "limit of 16384"),
        ("POST objects", format!(r#"[{{"data": [{}0]}}]"#, "0,".repeat(4_000_000)), 422, "JSON values"),
        ("POST objects", format!("[{}{{}}]", "{},".repeat(1_000_000)), 422, "limit of 1000000 objects"),
        ("POST objects", format!(r#"{{"text": "{}"}}"#, "x".repeat(10_001)), 422, "text: "),
        ("POST input", format!("{:4097}", "{}"), 413, "limit of 4096 bytes for an input"),
    ]);
}

#[test]
fn broken_images_and_fonts() {
    let png = solid_png(64, 64, [1, 2, 3, 255]);
    let mut giant = std::io::Cursor::new(Vec::new());
    RgbaImage::new(1, 1).write_to(&mut giant, ImageFormat::Bmp).unwrap();
    let mut giant = giant.into_inner();
    giant[18..26].copy_from_slice([60_000u32; 2].map(u32::to_le_bytes).as_flattened());
    refuses::<&[u8]>(&[
        ("PUT sprites/paper", &png[..png.len() / 2], 422, "PNG"),
        ("PUT sprites/paper", &giant, 422, "limit of 32768"),
        ("PUT sprites/paper", b"", 422, "empty"),
        ("PUT sprites/paper", b"hello", 422, "not an image"),
        ("PUT sprites/paper", b"--form\r\nContent-Disposition: form-data", 422, "--data-binary"),
        ("PUT sprites/paper?color_key=pnk", &png, 422, "?color_key: "),
        ("PUT sprites/paper", br#"{"base64": "!"}"#, 422, "base64: this is not Base64"),
        ("PUT fonts/broken", &png, 422, "font"),
    ]);
}

#[test]
fn a_request_never_reads_the_disk() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("private.png");
    std::fs::write(&path, solid_png(1, 1, [0; 4])).unwrap();
    let file = json!({"file": path});
    refuses(&[
        ("PUT sprites/paper", file.to_string(), 422, "file: a request cannot read the server's disk"),
        ("PUT fonts/font", file.to_string(), 422, "file: a request cannot read the server's disk"),
        ("PUT", json!({"sprites": {"s": file}}).to_string(), 422, "sprites.s.file: a request cannot read"),
        ("PUT", json!({"fonts": {"f": file}}).to_string(), 422, "fonts.f.file: a request cannot read"),
    ]);
}
