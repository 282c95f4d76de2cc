use std::{fs, path::PathBuf};

use serde_json::json;
use spritecast_client::Error;
use spritecast_tests::{Server, Viewer, run, server_command, wait_until};
use tempfile::TempDir;

fn entry(name: &str, role: &str, more: &str) -> String {
    format!("[[token]]\nname = \"{name}\"\nsecret = \"hush-{name}\"\nrole = \"{role}\"\n{more}\n")
}

struct Guarded {
    server: Server,
    file: PathBuf,
    _folder: TempDir,
}

impl Guarded {
    fn new(tokens: impl AsRef<[u8]>, flags: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("tokens.toml");
        fs::write(&file, tokens).unwrap();
        let server = Server::start(&[&["empty", "--paused", "--tokens", file.to_str().unwrap()], flags].concat());
        Self { server, file, _folder: folder }
    }

    /// Waits until the log has `words` once more.
    fn reload(&self, tokens: &str, words: &str) {
        let count = || self.server.process().stderr().matches(words).count();
        let before = count();
        fs::write(&self.file, tokens).unwrap();
        self.server.process().signal("HUP");
        wait_until("the file to be read", || count() > before);
    }
}

#[test]
fn a_token_holds_only_in_its_worlds() {
    let tokens = entry("admin", "control", "") + &entry("team", "control", r#"worlds = ["blue", "a b"]"#);
    let Guarded { server, .. } = &Guarded::new(tokens, &[]);
    let (admin, team) = (server.with_token("hush-admin"), server.with_token("hush-team"));
    for world in ["blue", "a%20b", "%62lue"] {
        assert!(team.world(world).put("", json!({})).status < 300);
    }
    for world in ["main", "absent", "Blue"] {
        team.world(world).get("").expect_problem(403, "not for this world");
        team.world(world).put("", json!({})).expect_problem(403, "not for this world");
        server.world(world).get("stream?token=hush-team").expect_problem(403, "not for this world");
    }
    let names = |list: serde_json::Value| {
        list["worlds"].as_array().unwrap().iter().map(|world| world["name"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(names(team.read("/v1/worlds")), ["a b", "blue"]);
    assert_eq!(names(admin.read("/v1/worlds")), ["a b", "blue", "main"]);
    team.get("/metrics").expect_problem(403, "every world");
}

#[test]
fn outside_its_worlds_a_token_has_what_everybody_has() {
    let Guarded { server, .. } = &Guarded::new(entry("team", "control", "worlds = ['blue']"), &["--anonymous", "view"]);
    let team = server.with_token("hush-team");
    team.get("").expect(200);
    team.get("objects").expect(403);
    assert_eq!(team.read("/v1/worlds")["worlds"][0]["name"], "main");
}

#[test]
fn a_token_names_its_viewer_and_a_player_reads_only_its_own_input() {
    let Guarded { server, .. } = &Guarded::new(entry("ann", "play", "") + &entry("bob", "play", ""), &[]);
    for (name, code) in [("ann", "KeyA"), ("bob", "KeyB")] {
        let key = json!({"type": "key", "action": "down", "code": code, "name": "somebody"});
        assert_eq!(server.with_token(&format!("hush-{name}")).post("input", key).expect(200).json()["name"], name);
    }
    let events = server.with_token("hush-bob").read("events?type=key")["events"].take();
    assert_eq!((events.as_array().unwrap().len(), &events[0]["code"]), (1, &json!("KeyB")));
}

#[test]
fn a_hangup_takes_new_tokens_and_closes_the_streams_of_those_that_were_removed_or_changed() {
    let tokens = ["stays", "goes", "sinks", "moves"].map(|name| entry(name, "play", "")).concat();
    let guarded = Guarded::new(tokens, &["--token", "own"]);
    let server = &guarded.server;
    let open = |name: &str| {
        let secret = format!("hush-{name}");
        (
            server.with_token(&secret).event_stream("events?type=spawned"),
            Viewer::with(server, |options| options.token(secret)),
        )
    };
    let (mut events, mut viewer) = open("stays");
    let doomed = ["goes", "sinks", "moves"].map(open);
    let poller = server.with_token("hush-goes");
    let poll = std::thread::spawn(move || poller.get("events?type=reset&wait=600").status);

    let tokens = [
        ("stays", "play", "worlds = ['main']"),
        ("sinks", "view", ""),
        ("moves", "play", "worlds = ['other']"),
        ("comes", "control", ""),
    ];
    guarded.reload(&tokens.map(|(name, role, more)| entry(name, role, more)).concat(), "read the tokens again");
    for (events, mut viewer) in doomed {
        assert!(events.into_iter().all(|line| !line.starts_with("data")));
        let ending = viewer.wait_for_end();
        assert!(matches!(&ending, Error::Closed { code: 1008, reason } if reason.contains("token")), "{ending}");
    }
    assert_eq!(poll.join().unwrap(), 401);
    server.with_token("hush-goes").get("").expect(401);
    server.with_token("hush-comes").post("objects", json!({"id": "news"})).expect(201);
    assert!(events.any(|line| line.contains("news")));
    server.with_token("own").step(3);
    viewer.wait_for_tick(3);
}

#[test]
fn a_broken_file_leaves_the_old_tokens_and_an_empty_one_lets_nobody_in() {
    let guarded = Guarded::new(entry("ann", "view", ""), &[]);
    let ann = guarded.server.with_token("hush-ann");
    guarded.reload(&(entry("bob", "view", "") + "[[token]\n"), "the tokens stay as they were");
    ann.get("").expect(200);
    guarded.server.with_token("hush-bob").get("").expect(401);
    guarded.reload("", "read the tokens again");
    ann.get("").expect(401);
    guarded.server.get("").expect(401);
}

#[test]
fn a_file_is_read_as_windows_saves_it() {
    let text = format!(
        "\u{feff}{}",
        entry("zoë", "Control", "worlds = 'main'").replace("hush-zoë", "hush").replace('\n', "\r\n")
    );
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        Guarded::new(bytes, &[]).server.with_token("hush").post("objects", json!({})).expect(201);
    }
}

#[test]
fn a_mistake_is_named_with_its_line_and_no_secret() {
    let folder = tempfile::tempdir().unwrap();
    let good = entry("ann", "view", "");
    let call =
        || run(server_command().current_dir(&folder).args(["--listen", "127.0.0.1:0", "--tokens", "t.toml"])).expect(1);
    assert!(call().stderr.contains("cannot read the tokens file t.toml"));
    for (text, words) in [
        (good.replace("\"hush-ann\"", "hush-ann"), "line 3, column 10"),
        (good.replace("\"hush-ann\"", "4711"), "line 3, column 10: token[0].secret: this is not text"),
        (good.replace("hush-ann", "hush-änn"), "token[0].secret: it is empty, too long, or not fit"),
        (good.replace("view", "hush-view"), "line 4, column 8: token[0].role: this is no role"),
        (good.replace("view", "none"), "this is no role"),
        (good.replace("role", "#"), "line 1, column 1: token[0].role: it is missing"),
        (good.replace("\"ann\"", "\"hush/\""), "token[0].name: this is no name"),
        (good.clone() + "world = ['main']", "token[0]: unknown field; did you mean \"worlds\"?"),
        (good.clone() + "hush-key = 1", "token[0]: unknown field"),
        (good.clone() + "worlds = []", "leave the field out to allow all"),
        (good.replace("name = ", "name =\u{a0}"), "line 2, column 7: this is a no-break"),
        (good.repeat(2), "line 6, column 1: token[1].secret: an earlier token has the same"),
        (good.replace("[[token]]", "[token]"), "[[token]]"),
        (good.replace("token", "tokens"), "[[token]]"),
    ] {
        fs::write(folder.path().join("t.toml"), &text).unwrap();
        let said = call().stderr;
        assert!(said.contains(words) && !said.contains("hush") && !said.contains("4711"), "{text}\ngave {said}");
    }
}
