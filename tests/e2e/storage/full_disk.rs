//! A disk that fills. A limit on the size of the server's files stands in for one.
#![cfg(target_os = "linux")]

use std::fs;

use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde_json::json;
use spritecast_tests::{Server, wait_until};

use super::{folder::Folder, ids, noise, seq};

fn limit_files(server: &Server, bytes: Option<u64>) {
    let process = Pid::from_raw(server.process().id() as i32);
    prlimit(process, Resource::Fsize, Rlimit { current: bytes, maximum: None }).unwrap();
}

/// Leaves no room at all.
fn fill(folder: &Folder, server: &Server) {
    limit_files(server, Some(fs::metadata(folder.file().with_extension("db-wal")).unwrap().len()));
}

fn wait_for_room(server: &Server) {
    limit_files(server, None);
    wait_until("writes to be taken", || server.send("PUT", "objects/room", "{}").status == 201);
}

#[test]
fn writes_are_refused_and_change_nothing_until_there_is_room() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(3));
    let mut server = folder.serve_with(&["demo"]);
    let mut answered = ids(&server);
    limit_files(&server, Some(300_000));
    let refusal = loop {
        let id = answered.len().to_string();
        let reply = server.post("objects", json!({ "id": id, "sprite": "red", "data": noise(&mut random, 16_000) }));
        if reply.status != 201 {
            break reply;
        }
        answered.push(id);
    };
    assert!(refusal.expect_problem(503, "disk is full").header("retry-after").is_some());

    let (status, frame) = (server.read("?hash=true"), server.frame());
    assert_eq!((ids(&server), &status["paused"]), (answered.clone(), &json!(true)));
    server.patch("", json!({ "paused": false })).expect_problem(503, "disk is full");
    server.post("step", json!({})).expect_problem(503, "disk is full");
    server.put("", json!({})).expect_problem(503, "disk is full");
    server.delete("").expect_problem(503, "disk is full");
    server.get("/healthz").expect(200);
    assert!(server.read("?hash=true") == status && server.frame() == frame);

    wait_for_room(&server);
    wait_until("ticks", || server.tick() > status["tick"].as_u64().unwrap());
    assert!(seq(&server) > status["seq"].as_u64().unwrap());
    server.patch("", json!({ "paused": true })).expect(200);
    let hash = server.hash();
    assert_eq!(folder.replay(&[]).expect(0).json()["hash"], hash);
    server.restart();
    answered.push("room".into());
    assert_eq!((server.hash(), ids(&server)), (hash, answered));
}

#[test]
fn a_world_that_only_ticks_pauses_and_goes_on() {
    let folder = Folder::new();
    let server = folder.serve_with(&["demo"]);
    fill(&folder, &server);
    wait_until("the pause", || server.status()["paused"] == true);
    let tick = server.tick();
    limit_files(&server, None);
    wait_until("ticks", || server.tick() > tick);
    assert_eq!(server.status()["paused"], false);
    folder.replay(&[]).expect(0);
}

#[test]
fn every_kind_of_write_is_taken_back() {
    let writes = [
        ("PUT", "", r#"{"width": 5}"#),
        ("DELETE", "", ""),
        ("POST", "step", "{}"),
        ("POST", "objects", "{}"),
        ("PUT", "/v1/worlds/new", "{}"),
    ];
    std::thread::scope(|scope| {
        for ((method, path, body), keyed) in writes.into_iter().flat_map(|write| [(write, false), (write, true)]) {
            scope.spawn(move || {
                let folder = Folder::new();
                let mut server = folder.serve_with(&["demo", "--paused"]);
                server.step(3);
                let (hash, sender) =
                    (server.hash(), server.with_header(if keyed { "Idempotency-Key" } else { "X" }, "1"));
                fill(&folder, &server);
                sender.send(method, path, body).expect_problem(503, "disk is full");
                assert_eq!(server.hash(), hash, "{method} {path}");
                server.world("new").get("").expect(404);

                wait_for_room(&server);
                let again = sender.send(method, path, body);
                assert!(again.status < 300 && again.header("idempotent-replayed").is_none(), "{method} {path}");
                server.stop("TERM").expect(0);
            });
        }
    });
}

#[test]
fn a_server_on_a_full_disk_stops_when_told_to() {
    let folder = Folder::new();
    let mut server = folder.serve();
    server.post("objects", json!({ "id": "a" })).expect(201);
    fill(&folder, &server);
    server.post("objects", json!({ "id": "b" })).expect(503);
    server.stop("TERM").expect(0);
    assert_eq!(ids(&folder.serve()), ["a"]);
}
