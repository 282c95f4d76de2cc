//! `--max-memory` holds, whatever is sent.

mod accounting;
mod events;
mod readers;
mod ticks;

use std::{io::Cursor, net::TcpStream, thread};

use image::{ImageFormat, RgbaImage};
use serde_json::{Value, json};
use spritecast_client::{Codec, Error};
use spritecast_protocol::WorldRect;
use spritecast_tests::{Http, Reply, Server, Viewer, solid_png, wait_for, wait_until};

use super::metric;

const MIB: u64 = 1 << 20;
/// About the resident code of a release build. What a debug build has beyond that is not held against it.
const RELEASE_CODE: u64 = 22 * MIB;
const WORDS: &str = "--max-memory";

fn limited(limit: &str) -> Server {
    Server::start(&["empty", "--paused", "--max-memory", limit])
}

/// A square sprite that takes four bytes a pixel. It is a sheet of small frames, since a large frame is compressed.
fn ballast(side: u32) -> Value {
    json!({"width": side, "height": side, "fill": "red", "frame_size": [100, 100]})
}

/// The bytes that are counted for one use.
fn reserved(server: &Http, purpose: &str) -> u64 {
    metric(server, &format!("spritecast_memory_bytes{{use=\"{purpose}\"}}")) as u64
}

/// The process must never have taken more than a quarter over its limit, which has to be at least 128 MiB.
#[track_caller]
fn assert_within_limit(server: &Server, limit: u64) {
    let peak = server.process().peak_memory() - server.process().code_memory().saturating_sub(RELEASE_CODE);
    assert!(peak < limit / 4 * 5, "{} MiB under a limit of {}", peak / MIB, limit / MIB);
}

/// A paused world with one object, whose `update` has this body.
fn scripted(body: &str) -> Value {
    let source = format!("return {{ update = function(self) {body} end }}");
    json!({"paused": true, "scripts": {"s": {"source": source}}, "objects": [{"script": "s"}]})
}

fn noise(side: u32) -> Vec<u8> {
    let mut pixels = vec![0; 4 * (side * side) as usize];
    fastrand::Rng::with_seed(1).fill(&mut pixels);
    let mut file = Cursor::new(Vec::new());
    RgbaImage::from_raw(side, side, pixels).unwrap().write_to(&mut file, ImageFormat::Qoi).unwrap();
    file.into_inner()
}

/// Sends requests until one is refused for memory, and returns how many were accepted.
fn until_refused(mut send: impl FnMut(usize) -> Reply) -> usize {
    let (taken, refusal) = (0..2_000).map(|n| (n, send(n))).find(|(_, reply)| reply.status >= 300).expect("a refusal");
    assert_eq!(refusal.expect_problem(503, WORDS).header("retry-after"), Some("1"));
    taken
}

fn uploads(server: &Http, file: &[u8], sender: usize) -> usize {
    until_refused(|n| server.send("PUT", &format!("sprites/{sender}-{n}"), file))
}

fn objects(server: &Http) -> usize {
    let list =
        json!(vec![json!({"sprite": "ball", "x": -99, "data": {"a": {"b": "c".repeat(200)}}}); 2_000]).to_string();
    until_refused(|_| server.send("POST", "objects", &list))
}

/// Connects viewers that have views of their own, and stop reading after the first picture.
fn viewers(server: &Http) -> Vec<Viewer> {
    let mut viewers = Vec::new();
    loop {
        let view = WorldRect::new(viewers.len() as i32, 0, 1_280, 720);
        match Viewer::try_with(server, |options| options.codec(Codec::Pixels).view(view).decode(false)) {
            Ok(viewer) => viewers.push(viewer),
            Err(Error::Refused { status: 503, detail }) if detail.contains(WORDS) => return viewers,
            Err(error) => panic!("{error}"),
        }
    }
}

#[test]
fn a_flood_is_refused_and_the_server_stays_small_and_ticks_on() {
    let (server, file) = (limited("256MiB"), noise(1_000));
    server.put("", json!({"objects": [{"id": "mover", "sprite": "ball", "vx": 60, "edge": "wrap"}]})).expect(200);
    let mut watcher = Viewer::new(&server, Codec::Sprites);
    let flooded = server.world("flooded");
    let mut ticks_on = || {
        let tick = server.tick();
        watcher.until("the world to tick on", |client, _| client.tick() > tick + 5);
        server.patch("objects/mover", json!({"y": 9})).expect(200);
        server.get("frame.png").expect(200);
        assert_within_limit(&server, 256 * MIB);
    };
    let start_afresh = || {
        flooded.delete("");
        let held = |purpose| reserved(&server, purpose);
        wait_until("the memory to be free", || held("worlds") + held("views") < MIB);
        flooded.put("", json!({"paused": true, "width": 1_920})).expect(201);
    };

    // Each kind gets all the memory that the one before has given back, and then they come together.
    start_afresh();
    thread::scope(|scope| {
        (1..=6).for_each(|sender| {
            drop(scope.spawn({
                let (flooded, file) = (&flooded, &file);
                move || uploads(flooded, file, sender)
            }))
        })
    });
    uploads(&flooded, &file, 0);
    assert!(flooded.read("sprites")["sprites"].as_array().unwrap().len() >= 45);
    ticks_on();

    start_afresh();
    assert!(objects(&flooded) >= 30);
    ticks_on();

    start_afresh();
    let connected = viewers(&flooded);
    assert!(connected.len() >= 12);
    ticks_on();
    drop(connected);

    start_afresh();
    let connected = thread::scope(|scope| {
        for sender in 0..3 {
            let (flooded, file) = (&flooded, &file);
            scope.spawn(move || uploads(flooded, file, sender));
            scope.spawn(move || objects(flooded));
        }
        viewers(&flooded)
    });
    ticks_on();
    drop(connected);
}

#[test]
fn a_small_request_for_much_memory_is_refused_before_that_is_taken() {
    let server = limited("64MiB");
    server.post("objects", json!({"id": "a", "sprite": "ball"})).expect(201);
    let hash = server.hash();
    let canvas = ballast(8_000);
    let nested = json!({"data": {"list": vec![json!({"a": 1}); 1_000]}});
    for (method, path, body) in [
        ("PUT", "sprites/canvas", canvas.clone()),
        ("PUT", "", json!({"sprites": {"canvas": canvas}})),
        ("POST", "objects", json!(vec![json!({}); 100_000])),
        ("POST", "objects", json!(vec![nested; 100])),
        ("GET", "frame.png?view=0,0,6000,6000", Value::Null),
    ] {
        server.send(method, path, body.to_string()).expect_problem(503, WORDS);
    }
    server.send("PUT", "sprites/file?frame_size=100,100", solid_png(4_000, 4_000, [9; 4])).expect_problem(503, WORDS);
    server.send("PUT", "sprites/file", vec![0; 60 << 20]).expect_problem(503, WORDS);
    assert_eq!(server.hash(), hash);
    assert!(server.process().peak_memory() < server.process().code_memory() + 40 * MIB);
}

#[test]
fn a_script_that_takes_much_memory_to_compile_is_refused_by_every_route() {
    let (server, roomy, scene) = (limited("64MiB"), Server::empty(), scripted(&"self.vx=1 ".repeat(8_000)));
    roomy.put("", scene.clone()).expect(200);
    server.put("scripts/s", scene["scripts"]["s"].clone()).expect_problem(503, WORDS);
    server.put("", scene).expect_problem(503, WORDS);
    server.send("PUT", "backup", roomy.get("backup").expect(200).body).expect_problem(503, WORDS);
    assert!(server.process().peak_memory() < server.process().code_memory() + 40 * MIB);
    server.put("", scripted(&format!("--[[{}]]", "self.vx=1 ".repeat(8_000)))).expect(200);
}

#[test]
fn masks_that_do_not_fit_are_refused() {
    let server = limited("16MiB");
    server.post("objects", json!({"id": "a", "sprite": "ball"})).expect(201);
    let hash = server.hash();
    let wall = json!({"shape": {"rect": [8_000, 8_000]}, "collide": "pixel", "angle": 45});
    let dot = json!({"op": "spawn", "sprite": "checker", "scale": 195, "collide": "pixel", "angle": 45});
    for (method, path, body) in [
        ("PUT", "", json!({"objects": [wall]})),
        ("POST", "objects", wall.clone()),
        ("PATCH", "objects/a", wall),
        ("POST", "batch", json!([{"op": "delete", "id": "a"}, dot])),
    ] {
        server.send(method, path, body.to_string()).expect_problem(503, WORDS);
    }
    assert_eq!(server.hash(), hash);
}

#[test]
fn a_full_server_takes_changes_and_deletions_and_then_has_room_again() {
    let server = limited("16MiB");
    let object = json!({"data": {"text": "a".repeat(15_000)}});
    let taken = until_refused(|n| server.put(&format!("objects/{n}"), object.clone()));
    assert!((700..1_000).contains(&taken), "{taken}");
    assert!(until_refused(|n| server.world(&n.to_string()).put("", json!({"objects": [object]}))) < 5);
    server.post("batch", json!([{"op": "upsert", "id": "0", "x": 1}])).expect(200);
    server.step(1);
    server.delete("objects?all=true").expect(200);
    server.put("objects/again", object).expect(201);
}

#[test]
fn caches_give_way_first() {
    let server = limited("32MiB");
    let held = || metric(&server, r#"spritecast_world_memory_bytes{world="main"}"#) as u64;
    for side in 4_000..4_003 {
        server.put("objects/a", json!({"shape": {"rect": [side, side]}, "collide": "pixel", "angle": 30}));
    }
    server.delete("objects/a").expect(204);
    assert!(held() > 11 * MIB);
    server.world("other").put("", json!({"sprites": {"large": ballast(2_300)}})).expect(201);
    assert!(held() < MIB);
}

#[test]
fn connections_count_too() {
    let server = limited("16MiB");
    let mut idle: Vec<_> = (0..500).map(|_| TcpStream::connect(server.address()).unwrap()).collect();
    let fresh = || Http::new(server.url()).get("/healthz");
    let refusal = wait_for("a refusal", || {
        idle.extend((0..4).map(|_| TcpStream::connect(server.address()).unwrap()));
        Some(fresh()).filter(|reply| reply.status != 200)
    });
    refusal.expect_problem(503, WORDS);
    drop(idle);
    wait_until("room", || fresh().status == 200);
}
