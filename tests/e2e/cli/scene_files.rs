use serde_json::json;
use spritecast_tests::{Server, solid_png};

use super::Folder;

const TOML: &str = r#"# Ein Schiff
width = 320

[sprites."schön"]
file = 'art/Bär 1.png'

[[objects]]
sprite = "schön"
vx = 7.5

[[objects]]
text = """
two
lines"""
"#;

const JSON: &str = r#"{
  "width": 320,
  "sprites": {"schön": {"file": "art/Bär 1.png"}},
  "objects": [{"sprite": "schön", "vx": 7.5}, {"text": "two\nlines"}]
}"#;

fn with_art() -> Folder {
    let folder = Folder::new();
    folder.write("mein Ördner/art/Bär 1.png", solid_png(3, 3, [9, 9, 9, 255]));
    folder
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn a_scene_gives_the_same_world_however_it_was_saved() {
    let folder = with_art();
    let summary = |name: &str, content: &[u8]| {
        let path = format!("mein Ördner/{name}");
        folder.write(&path, content);
        folder.run(&["render", &path, "--ticks", "3"]).expect(0).json()
    };
    let clean = summary("clean.toml", TOML.as_bytes());
    for (extension, text, backslash) in [("toml", TOML, r"art\"), ("json", JSON, r"art\\")] {
        let (marked, windows) = (format!("\u{feff}{text}"), text.replace('\n', "\r\n"));
        for (variant, content) in [
            ("plain", text.as_bytes()),
            ("mark", marked.as_bytes()),
            ("crlf", windows.as_bytes()),
            ("little", &utf16(&marked, u16::to_le_bytes)),
            ("big", &utf16(&marked, u16::to_be_bytes)),
            ("unmarked", &utf16(&windows, u16::to_le_bytes)),
            ("backslash", text.replace("art/", backslash).as_bytes()),
            ("case", text.replace("art/Bär 1.png", "Art/BÄR 1.PNG").as_bytes()),
        ] {
            assert_eq!(summary(&format!("{variant}.{extension}"), content), clean, "{variant}.{extension}");
        }
        assert_eq!(summary(&format!("场景.{}", extension.to_uppercase()), text.as_bytes()), clean);
        assert_eq!(summary(&format!("scene.{extension}.txt"), text.as_bytes()), clean);
    }
}

#[test]
fn check_prints_one_line() {
    let folder = with_art();
    folder.write("mein Ördner/a.toml", TOML);
    let expected = "mein Ördner/a.toml: 320x600 at 60 ticks a second, 2 objects, 1 sprite, 0 fonts, 1 screen\n";
    assert_eq!(folder.run(&["check", "mein Ördner/a.toml"]).expect(0).stdout, expected);
}

#[test]
fn a_scene_that_is_parsed_in_parts_has_all_its_objects_and_names_the_line_of_a_mistake() {
    let (folder, padding) = (Folder::new(), " ".repeat(450));
    let objects: Vec<_> = (0..20_000).map(|n| format!(r#"{{"x": {n}}}{padding}"#)).collect();
    let text = format!("{{\"objects\": [\n{}\n], \"width\": 320}}", objects.join(",\n"));
    folder.write("a.json", &text);
    assert!(folder.run(&["check", "a.json"]).expect(0).stdout.contains("320x600 at 60 ticks a second, 20000 objects"));
    for (wrong, place) in [(r#""xx": 1"#, "objects[19000].xx"), (r#""sprite": "none""#, "objects[19000].sprite")] {
        folder.write("a.json", text.replace(r#""x": 19000"#, wrong));
        let message = folder.run(&["check", "a.json"]).expect(1).stderr;
        assert!(message.contains("line 19002, ") && message.contains(place), "{message}");
    }
}

#[test]
fn a_mistake_is_reported_with_its_file_line_and_field() {
    let folder = with_art();
    for (name, text, right, wrong, words) in [
        ("a.toml", TOML, "vx =", "vxx =", r#"line 9, column 7: objects[0].vxx: unknown field; did you mean "vx"?"#),
        ("a.toml", TOML, "320", "'wide'", "line 2, column 9: width: the string \"wide\" does not fit here"),
        ("a.toml", TOML, "7.5", "nan", "line 9, column 6: objects[0].vx: "),
        ("a.toml", TOML, "7.5", "7,5", "line 9, column 7: "),
        (
            "a.toml",
            TOML,
            "sprite = \"schön\"",
            "sprite = 'schon'",
            "line 8, column 10: objects[0].sprite: there is no sprite",
        ),
        (
            "a.toml",
            TOML,
            "Bär 1",
            "Bär 2",
            "line 5, column 8: sprites.schön.file: there is no file mein Ördner/art/Bär 2.png; did you mean \"Bär 1.png\"?",
        ),
        ("a.toml", TOML, "art/Bär 1.png", "a.toml", "line 4, column 1: sprites.schön: this is not an image"),
        ("a.toml", TOML, "art/Bär 1.png", "art", "is not a file"),
        ("a.toml", TOML, "'art/Bär 1.png'", r#""art\ship.png""#, "in single quotes"),
        ("a.json", JSON, "\"text\"", "\"txt\"", "line 4, column 55: objects[1].txt: unknown field"),
        ("a.json", JSON, "Bär 1", "none", "line 3, column 33: sprites.schön.file: there is no file"),
        ("a.json", JSON, "320,", "320, // wide", "line 2, column 17: JSON has no comments"),
        ("a.json", JSON, "art/", r"art\", "write it twice"),
    ] {
        let path = format!("mein Ördner/{name}");
        folder.write(&path, text.replace(right, wrong));
        let message = folder.run(&["check", &path]).expect(1).stderr;
        assert!(message.starts_with(&format!("error: {path}, line ")) && message.contains(words), "{wrong}: {message}");
    }
    folder.write("latin.toml", b"width = 1\n# caf\xe9\n");
    assert!(folder.run(&["check", "latin.toml"]).expect(1).stderr.contains("line 2, column 6: this is not UTF-8"));
    folder.write("deep.toml", format!("a = {}", "[".repeat(100_000)));
    assert!(folder.run(&["check", "deep.toml"]).expect(1).stderr.contains("line 1"));
}

#[test]
fn toml_keeps_the_order_of_screens_and_its_dates() {
    let folder = Folder::new();
    folder.write("a.toml", "[screens.z]\n[screens.a]\n[[objects]]\nid = 1\ndata.due = 2030-01-02");
    let server = Server::start(&[folder.path("a.toml").to_str().unwrap()]);
    let screens = &server.read("screens")["screens"];
    assert_eq!([&screens[1]["name"], &screens[2]["name"]], ["z", "a"]);
    assert_eq!(server.read("objects/1")["data"], json!({"due": "2030-01-02"}));
}

#[test]
fn what_pasting_leaves_behind_is_named() {
    let folder = Folder::new();
    for (name, text, words) in [
        ("a.toml", "```toml\nwidth = 9\n```", "Markdown fence"),
        ("a.json", "```json\n{}\n```", "Markdown fence"),
        ("a.toml", "width =\u{a0}9", "no-break"),
        ("a.json", "{\"width\":\u{a0}9}", "no-break"),
        ("a.toml", "background = “red”", "curly quote"),
        ("a.json", "{“width”: 9}", "curly quote"),
        ("a.json", "{\"width\": NaN}", "finite number"),
        ("a.json", "{\"width\": -Infinity}", "finite number"),
    ] {
        folder.write(name, text);
        let said = folder.run(&["check", name]).expect(1).stderr;
        assert!(said.contains(words), "{text} gave {said}");
    }
}
