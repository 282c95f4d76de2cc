//! `backup` and `restore` on a single server, and the routes behind them.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::Path,
    sync::mpsc,
    thread,
};

use image::RgbaImage;
use serde_json::{Value, json};
use spritecast_tests::{Http, Process, ProcessOutput, RawSocket, Server, encode_png, run, server_command, wait_until};

use super::{FONT, folder::Folder, ids, seq};

const GOLDEN_SCENE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data/golden/scene.toml");
const EVENT_JUMP: u64 = 10_000_000_000;

fn backup(url: &str, folder: &Folder, flags: &[&str]) -> ProcessOutput {
    run(server_command().args(["backup", url, "--out", folder.path()]).args(flags))
}

fn restore(folder: &Folder, url: &str, flags: &[&str]) -> ProcessOutput {
    run(server_command().args(["restore", folder.path(), url]).args(flags))
}

/// The names of the worlds that a subcommand has printed a line for.
fn printed(output: ProcessOutput) -> Vec<String> {
    let name = |line| serde_json::from_str::<Value>(line).unwrap()["name"].as_str().unwrap().to_owned();
    output.expect(0).stdout.lines().map(name).collect()
}

#[track_caller]
fn assert_fails(output: ProcessOutput, words: &str) {
    assert!(output.code == Some(1) && output.stderr.contains(words), "{output:#?}");
}

/// Asserts that neither the folder nor a temporary one beside it exists.
#[track_caller]
fn assert_nothing_written(folder: &Folder) {
    let entries = fs::read_dir(Path::new(folder.path()).parent().unwrap());
    assert_eq!(entries.into_iter().flatten().map(|entry| entry.unwrap().path()).next(), None);
}

fn noise_png(side: u32, seed: u64) -> Vec<u8> {
    let mut pixels = vec![0; (side * side * 4) as usize];
    fastrand::Rng::with_seed(seed).fill(&mut pixels);
    encode_png(&RgbaImage::from_raw(side, side, pixels).unwrap())
}

#[test]
fn a_backup_opens_replays_and_restores_to_worlds_that_go_on_like_the_originals() {
    let (original, folder) = (Server::start(&[GOLDEN_SCENE]), Folder::new());
    original.delete("objects/launcher").expect(204);
    original.send("PUT", "fonts/square", FONT).expect(201);
    original.send("PUT", "sprites/noise", noise_png(40, 1)).expect(201);
    original.post("objects", json!([{ "sprite": "noise" }, { "text": "A", "font": "square" }])).expect(201);
    original.step(40);
    // The bot holds the key, and the scripts have yet to hear of it.
    original.post("input?name=ann", json!({ "type": "key", "action": "down", "code": "ArrowRight" })).expect(200);
    original.world("a%20b%3F").put("", json!({ "objects": [{ "id": "running", "vx": 60 }] })).expect(201);
    let (hash, last_event) = (original.hash(), seq(&original));

    let saved = backup(original.url(), &folder, &[]);
    assert_eq!(saved.json()["hash"], hash);
    assert_eq!(printed(saved), ["a b?", "main"]);
    assert_eq!(folder.contents().into_keys().collect::<Vec<_>>(), [folder.file()]);
    assert_eq!(folder.replay(&[]).expect(0).json()["hash"], hash);

    let restored = Server::empty();
    assert_eq!(printed(restore(&folder, restored.url(), &[])), ["a b?", "main"]);
    let opened = folder.serve_with(&["empty"]);
    for copy in [&restored, &opened] {
        assert_eq!((copy.hash(), &copy.status()["paused"]), (hash.clone(), &json!(true)));
        assert!((0..=1).contains(&(seq(copy) - last_event - EVENT_JUMP)));
        assert!(copy.frame() == original.frame());
        assert_eq!(copy.world("a%20b%3F").status()["paused"], false);
        assert_eq!(ids(&copy.world("a%20b%3F")), ["running"]);
    }
    let futures = [&original, &restored, &opened].map(|server| (server.step(30)["tick"].clone(), server.hash()));
    assert!(futures.iter().all(|future| *future == futures[0]), "{futures:?}");
}

#[test]
fn scripts_hear_that_the_viewers_of_the_original_have_left() {
    let script = "return { on_viewer = function(self, event) self.data.log ..= ` {event.type} {event.name}` end }";
    let objects = json!([{ "id": "a", "script": "s", "data": { "log": "" } }]);
    let original = Server::with_scene(json!({ "scripts": { "s": { "source": script } }, "objects": objects }));
    let _viewer = RawSocket::open(&original, "name=Zoe");
    wait_until("the viewer to join", || original.read("events?type=joined")["events"] != json!([]));
    original.step(1);
    let (folder, restored) = (Folder::new(), Server::empty());
    backup(original.url(), &folder, &[]).expect(0);
    restore(&folder, restored.url(), &[]).expect(0);
    assert_eq!(restored.hash(), original.hash());
    restored.step(1);
    assert_eq!(restored.read("objects/a")["data"]["log"], " joined Zoe left Zoe");
}

#[test]
fn a_world_larger_than_every_limit_on_a_body_is_restored_and_stored() {
    let (original, folder, data) = (Server::empty(), Folder::new(), Folder::new());
    for seed in 0..3 {
        original.send("PUT", &format!("sprites/{seed}"), noise_png(300, seed)).expect(201);
    }
    original
        .post("objects", vec![json!({ "sprite": "1", "data": { "a": "x".repeat(100) } }); 2_000].into())
        .expect(201);
    backup(original.url(), &folder, &[]).expect(0);
    let mut restored = data.serve_with(&["empty", "--max-body", "10kB", "--max-scene", "10kB"]);
    restore(&folder, restored.url(), &[]).expect(0);
    restored.restart();
    assert_eq!(restored.hash(), original.hash());
    assert!(seq(&restored) > seq(&original) + 2 * EVENT_JUMP, "one jump for the restore, and one for the crash");
}

#[test]
fn restore_replaces_worlds_of_the_same_name_unless_told_to_keep_them_and_leaves_the_others() {
    let with_object = |world: Http, id: &str| world.put("", json!({ "paused": true, "objects": [{ "id": id }] }));
    // The folder of a server that has crashed serves as well as a backup does.
    let (folder, target) = (Folder::new(), Server::empty());
    let mut source = folder.serve();
    for name in ["main", "both", "new", "deleted"] {
        with_object(source.world(name), "saved");
    }
    source.with_header("Idempotency-Key", "kept").world("deleted").delete("").expect(204);
    source.step(5);
    source.kill();
    for name in ["main", "both", "own"] {
        with_object(target.world(name), "own");
    }
    let state = || ["main", "both", "own"].map(|name| ids(&target.world(name)).concat());

    assert_fails(restore(&folder, target.url(), &["--world", "bth"]), r#"has no world "bth"; did you mean "both"?"#);
    assert_eq!(printed(restore(&folder, target.url(), &["--keep-existing"])), ["new"]);
    assert_eq!(state(), ["own", "own", "own"]);
    assert_eq!(printed(restore(&folder, target.url(), &["--world", "both"])), ["both"]);
    assert_eq!(state(), ["own", "saved", "own"]);
    assert_eq!(printed(restore(&folder, target.url(), &[])), ["both", "main", "new"]);
    assert_eq!((state(), target.tick()), (["saved", "saved", "own"].map(String::from), 5));
}

#[test]
fn a_damaged_folder_or_a_refused_world_changes_nothing() {
    let (original, folder) = (Server::with_scene(json!({ "objects": [{}, {}, {}] })), Folder::new());
    original.world("z").put("", json!({})).expect(201);
    backup(original.url(), &folder, &[]).expect(0);
    let target = Server::start(&["empty", "--paused", "--max-objects", "2"]);
    let before = target.hash();
    let refused = restore(&folder, target.url(), &[]);
    assert!(refused.stderr.contains("raise --max-objects"), "{refused:?}");
    assert_fails(refused, r#"restored 0 of 2 worlds, and stopped at "main""#);
    assert_eq!(target.hash(), before);

    let target = Server::empty();
    let damage = "UPDATE snapshots SET body = x'00' WHERE world = (SELECT id FROM worlds WHERE name = 'z')";
    assert_eq!(folder.sql().execute(damage, []), Ok(1));
    assert_fails(restore(&folder, target.url(), &[]), "is damaged");
    assert_eq!(target.hash(), before);
    assert_fails(restore(&Folder::new(), target.url(), &[]), "has no spritecast.db");
}

#[test]
fn both_need_a_token_with_the_role_control() {
    let server = Server::start(&["empty", "--paused", "--token", "hush", "--anonymous", "play"]);
    let folder = Folder::new();
    assert_fails(backup(server.url(), &folder, &[]), "status 403");
    assert_fails(backup(server.url(), &folder, &["--token", "wrong"]), "status 401");
    assert_nothing_written(&folder);
    run(server_command().args(["backup", server.url(), "--out", folder.path()]).env("SPRITECAST_TOKEN", "hush"))
        .expect(0);
    assert_fails(restore(&folder, server.url(), &[]), "status 403");
    restore(&folder, server.url(), &["--token", "hush"]).expect(0);
    let wrong_url = restore(&folder, "ftp://127.0.0.1#token=hush", &[]).expect(2);
    assert!(!wrong_url.stderr.contains("hush"), "{wrong_url:?}");
}

#[test]
fn backup_fills_an_empty_folder_and_refuses_any_other() {
    let (mut server, folder) = (Server::empty(), Folder::new());
    server.world("other").put("", json!({})).expect(201);
    fs::create_dir_all(folder.path()).unwrap();
    assert_eq!(printed(backup(server.url(), &folder, &["--world", "other"])), ["other"]);
    let contents = folder.contents();
    assert_eq!(contents.keys().collect::<Vec<_>>(), [&folder.file()]);
    assert_fails(backup(server.url(), &folder, &[]), "is not empty");
    assert!(folder.contents() == contents);

    let unused = Folder::new();
    assert_fails(backup(server.url(), &unused, &["--world", "nope"]), r#"the server has no world "nope""#);
    server.kill();
    assert_fails(backup(server.url(), &unused, &[]), "cannot reach");
    assert_nothing_written(&unused);
}

/// Starts a proxy for reads, and returns its URL. `intercept` is given each path, and may give a whole HTTP response.
fn proxy(server: &Http, mut intercept: impl FnMut(&str) -> Option<&'static str> + Send + 'static) -> String {
    let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.clone());
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut socket in listener.incoming().map(Result::unwrap) {
            let head: Vec<_> =
                BufReader::new(&socket).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let path = head[0].split(' ').nth(1).unwrap();
            let response = intercept(path).map(String::from).unwrap_or_else(|| {
                let reply = server.get(path);
                format!("HTTP/1.1 {} \r\nContent-Length: {}\r\n\r\n{}", reply.status, reply.body.len(), reply.text())
            });
            socket.write_all(response.as_bytes()).ok();
        }
    });
    url
}

#[test]
fn a_release_without_the_route_is_saved_through_its_export() {
    let (server, folder) = (Server::start(&[GOLDEN_SCENE]), Folder::new());
    server.delete("objects/launcher").expect(204);
    server.step(10);
    let url = proxy(&server, |path| path.ends_with("/backup").then_some("HTTP/1.1 404 \r\nContent-Length: 0\r\n\r\n"));
    backup(&url, &folder, &[]).expect(0);
    let opened = folder.serve();
    assert_eq!((opened.hash(), seq(&opened)), (server.hash(), seq(&server) + EVENT_JUMP));
}

#[test]
fn backup_asks_again_for_an_answer_that_was_cut_off_and_leaves_out_a_world_that_was_deleted() {
    let (server, folder) = (Server::empty(), Folder::new());
    let gone = server.world("gone");
    gone.put("", json!({})).expect(201);
    let mut cut_off = Some("HTTP/1.1 200 \r\nContent-Length: 99\r\n\r\n{");
    let url = proxy(&server, move |path| {
        if path.ends_with("gone/backup") {
            gone.delete("").expect(204);
        }
        cut_off.take_if(|_| path.ends_with("main/backup"))
    });
    let saved = backup(&url, &folder, &[]);
    assert!(saved.stderr.contains("deleted during the backup"), "{saved:?}");
    assert_eq!(printed(saved), ["main"]);
}

#[test]
fn a_backup_that_is_interrupted_or_gets_no_answer_leaves_no_folder() {
    let (server, folder) = (Server::empty(), Folder::new());
    server.world("first").put("", json!({})).expect(201);
    let (release, released) = mpsc::channel();
    let url = proxy(&server, move |path| path.ends_with("main/backup").then(|| released.recv().unwrap_or("")));
    let mut process = Process::spawn(server_command().args(["backup", &url, "--out", folder.path()]));
    wait_until("the first world to be saved", || process.stdout().contains("first"));
    assert!(!Path::new(folder.path()).exists());
    process.signal("TERM");
    assert_fails(process.wait(), "no backup was made: interrupted");
    assert_nothing_written(&folder);

    release.send("").unwrap();
    assert_fails(backup(&url, &folder, &["--timeout", "0.5"]), "no whole answer within 500ms");
    assert_nothing_written(&folder);
}

#[test]
fn the_route_refuses_a_backup_that_is_not_whole_and_unchanged() {
    let scene = json!({ "sprites": { "a": { "width": 2, "height": 2 } }, "objects": [{ "id": "a", "x": 77 }] });
    let server = Server::with_scene(scene);
    let (text, copy) = (server.get("backup").expect(200).text(), server.world("copy"));
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    for (body, words) in [
        (String::new(), "ends too early"),
        (text.trim_end().into(), "ends too early"),
        (text.clone() + "\n", "more follows"),
        (server.get("scene").text(), "does not begin as a backup does"),
        (text.replace(r#""format":1"#, r#""format":12"#), "use a newer one"),
        (text.replace(r#""seq":"#, r#""seq":900000000000000000"#), "seq: no world counts so far"),
        (text.replace(r#""x":77"#, r#""x":78"#), "when it was saved"),
        ([lines[0], "{\"file\":\"a.png\"}\n", lines[2]].concat(), "sprites.a.file: a request cannot read"),
        ([lines[0], "{\n", lines[2]].concat(), "sprites.a: the JSON breaks"),
        ([lines[0], lines[1], "{\"sprites\":{\"b\":{}}}\n"].concat(), "sprites.b: this belongs on a line of its own"),
    ] {
        copy.send("PUT", "backup", body).expect_problem(422, words);
        copy.get("").expect(404);
    }
    let keyed = copy.with_header("Idempotency-Key", "once");
    assert_eq!(keyed.send("PUT", "backup?hash=true", &text).expect(201).json()["hash"], server.hash());
    assert_eq!(keyed.send("PUT", "backup?hash=true", &text).expect(201).header("idempotent-replayed"), Some("true"));
    server.delete("objects/a").expect(204);
    keyed.send("PUT", "backup?hash=true", server.get("backup").body).expect_problem(422, "another request");
}

#[test]
fn the_route_keeps_to_the_memory_limit() {
    let server = Server::start(&["empty", "--paused", "--max-memory", "16MiB"]);
    server.put("sprites/a", json!({ "width": 2, "height": 2 })).expect(201);
    let text = server.get("backup").expect(200).text();
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let huge_sprite = [lines[0], "{\"width\":4000,\"height\":4000,\"frame_size\":[100,100]}\n", lines[2]].concat();
    let endless_line = lines[0].to_owned() + &" ".repeat(20 << 20);
    for body in [huge_sprite, endless_line] {
        server.send("PUT", "backup", body).expect_problem(503, "--max-memory");
    }
    server.send("PUT", "backup", text).expect(200);
    server.put("sprites/a", json!({ "width": 1000, "height": 1000 })).expect(200);
    server.get("backup").expect_problem(503, "--max-memory");
}
