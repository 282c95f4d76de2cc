//! `Idempotency-Key`, with and without `--data`.

use std::thread;

use serde_json::json;
use spritecast_tests::{Http, Reply, Server, solid_png};

use super::{folder::Folder, ids};

fn with_and_without_data(test: impl Fn(&Server)) {
    test(&Server::empty());
    test(&Folder::new().serve());
}

fn keyed(world: &Http, key: &str) -> Http {
    world.with_header("Idempotency-Key", key)
}

/// Sends one write of each kind, each with its own key.
fn write_all(server: &Http) -> Vec<Reply> {
    let json = |value: serde_json::Value| value.to_string().into_bytes();
    let writes = [
        ("PUT", "", json(json!({ "paused": true, "objects": [{ "id": "old" }] }))),
        ("PATCH", "", json(json!({ "width": 100 }))),
        ("POST", "objects", json(json!({ "vx": 60 }))),
        ("POST", "batch", json(json!([{ "op": "spawn" }, { "op": "spawn", "tags": ["t"] }]))),
        ("POST", "step?hash=true", json(json!({ "ticks": 7 }))),
        ("DELETE", "objects/old", Vec::new()),
        ("DELETE", "objects?tag=t", Vec::new()),
        ("PUT", "sprites/dot", solid_png(2, 2, [9, 9, 9, 255])),
        ("POST", "input", json(json!({ "type": "key", "action": "down", "code": "KeyA" }))),
        ("PUT", "/v1/worlds/brief", json(json!({}))),
        ("DELETE", "/v1/worlds/brief", Vec::new()),
    ];
    let send = |(n, (method, path, body))| keyed(server, &format!("key {n}")).send(method, path, body);
    writes.into_iter().enumerate().map(send).inspect(|reply| assert!(reply.status < 300, "{}", reply.text())).collect()
}

#[track_caller]
fn expect_repeats(server: &Http, first: &[Reply]) {
    let worlds = |server: &Http| (server.hash(), server.read("/v1/worlds"));
    let before = worlds(server);
    for (again, first) in write_all(server).iter().zip(first) {
        assert_eq!((again.status, again.text()), (first.status, first.text()));
        assert_eq!(again.header("content-type"), first.header("content-type"));
        assert_eq!((first.header("idempotent-replayed"), again.header("idempotent-replayed")), (None, Some("true")));
    }
    assert_eq!(worlds(server), before);
}

#[test]
fn a_write_sent_again_gets_its_first_answer_and_changes_nothing() {
    with_and_without_data(|server| {
        let first = write_all(server);
        assert_eq!((server.tick(), ids(server)), (7, vec!["_1".into(), "_2".into()]));
        expect_repeats(server, &first);
    });
}

#[test]
fn keys_outlast_crashes_snapshots_pruning_and_deletion() {
    let folder = Folder::new();
    let start = || folder.serve_with(&["empty", "--paused", "--history", "0"]);
    let mut server = start();
    let first = write_all(&server);
    server.restart();
    expect_repeats(&server, &first);

    server.world("brief").put("", json!({ "paused": true })).expect(201);
    server.put("", json!({ "paused": true })).expect(200);
    server.stop("TERM").expect(0);
    expect_repeats(&start(), &first);
}

#[test]
fn the_same_write_at_once_from_many_is_applied_once() {
    with_and_without_data(|server| {
        let sender = keyed(server, "once");
        let answers: Vec<_> = thread::scope(|scope| {
            let threads: Vec<_> =
                (0..8).map(|_| scope.spawn(|| sender.post("objects", json!({})).expect(201))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap().json()["id"].clone()).collect()
        });
        assert_eq!((answers, ids(server)), (vec![json!("_1"); 8], vec!["_1".into()]));
    });
}

#[test]
fn a_key_is_for_one_request_to_one_world() {
    with_and_without_data(|server| {
        let sender = keyed(server, "k");
        sender.patch("objects/a", json!({ "x": 1 })).expect(404);
        sender.put("objects/a", json!({ "x": 1 })).expect(201);
        sender.put("objects/a", json!({ "x": 2 })).expect_problem(422, "came with another request");
        sender.put("objects/b", json!({ "x": 1 })).expect_problem(422, "came with another request");
        sender.patch("objects/a", json!({ "x": 1 })).expect_problem(422, "came with another request");
        assert_eq!((sender.read("objects/a")["x"].clone(), ids(server)), (json!(1), vec!["a".into()]));
        sender.world("other").put("", json!({})).expect(201);
    });
}

#[test]
fn a_key_has_a_length() {
    let server = Server::empty();
    for key in ["", &"k".repeat(256)] {
        keyed(&server, key).post("objects", json!({})).expect_problem(400, "1 to 255 characters");
    }
    keyed(&server, &"k".repeat(255)).post("objects", json!({})).expect(201);
}

#[test]
fn a_kept_answer_is_not_for_another_caller() {
    let server = Server::start(&["empty", "--paused", "--token", "secret", "--anonymous", "play"]);
    let (anybody, owner) = (keyed(&server, "k"), keyed(&server, "k").with_token("secret"));
    owner.post("objects", json!({})).expect(201);
    anybody.post("objects", json!({})).expect(403);
    anybody.post("input", json!({ "type": "blur" })).expect(200);
}
