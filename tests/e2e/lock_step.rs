//! `POST W/reset` and `POST /v1/step`.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use spritecast_client::Codec;
use spritecast_tests::{Http, Nats, Reply, Server, Viewer, noise_png, wait_until};
use tempfile::TempDir;

/// A ship that steers by keys and by chance.
fn arena(seed: i64) -> Value {
    let source = "return { update = function(self)
        self.x += if world.key_down('KeyD') then 3 else world.random()
        self.data.ticks = (self.data.ticks or 0) + 1
        if self.data.fails then self.terminate = true; error('no fuel') end
        world.emit('reward', self.x)
    end }";
    let objects = json!([
        { "id": "ship", "script": "s", "shape": { "rect": [9, 9] }, "fill": "orange", "tags": ["agent"] },
        { "id": "paper", "sprite": "paper", "y": 20 },
    ]);
    let sprites = json!({ "paper": { "width": 30, "height": 10, "fill": "#00f8" } });
    let scripts = json!({ "s": { "source": source } });
    json!({ "width": 60, "height": 40, "background": "transparent", "paused": true, "seed": seed, "sprites": sprites, "scripts": scripts, "objects": objects })
}

fn key_down() -> Value {
    json!({ "type": "key", "action": "down", "code": "KeyD", "name": "bot" })
}

/// The results, and the bytes of the frames.
fn results(reply: &Reply) -> (Value, &[u8]) {
    let (line, frames) = reply.body.split_at(reply.body.iter().position(|&byte| byte == b'\n').unwrap() + 1);
    (serde_json::from_slice::<Value>(line).unwrap()["results"].take(), frames)
}

/// Changes all that a reset has to undo.
fn play(world: &Http) {
    world.post("input", key_down()).expect(200);
    world.post("objects", json!({ "text": "extra" })).expect(201);
    world.post("sprites/paper/draw", json!([{ "shape": { "rect": [5, 5] } }])).expect(200);
    world.step(7);
}

#[test]
fn a_world_that_is_reset_goes_on_as_a_fresh_one_with_that_seed() {
    let server = Server::with_scene(arena(1));
    let fresh = server.world("fresh");
    for (round, (body, seed)) in
        [(json!({ "seed": 5 }), 5), (json!({}), 1), (json!({ "seed": -2 }), -2)].into_iter().enumerate()
    {
        play(&server);
        if round == 2 {
            server.send("PUT", "scripts/s", "return {}").expect(200);
            server.patch("", json!({ "width": 99 })).expect(200);
        }
        let status = server.post("reset?hash=true", body).expect(200).json();
        assert_eq!(status["hash"], fresh.put("?hash=true", arena(seed)).json()["hash"]);
        assert_eq!(server.step(9)["tick"], fresh.step(9)["tick"]);
        assert_eq!(server.hash(), fresh.hash());
    }
}

#[test]
fn a_reset_of_the_scene_with_every_script_call_repeats_its_run() {
    let server = Server::start(&[concat!(env!("CARGO_MANIFEST_DIR"), "/data/golden/scene.toml")]);
    let run = || {
        server.delete("objects/launcher").expect(204);
        server.step(25);
        server.hash()
    };
    let first = run();
    server.post("reset", json!({})).expect(200);
    assert_eq!(run(), first);
}

#[test]
fn a_reset_sends_viewers_no_image_again_and_leaves_the_world_paused() {
    let sprites = json!({ "noise": { "base64": BASE64_STANDARD.encode(noise_png(64)) } });
    let server = Server::empty();
    server
        .put(
            "",
            json!({ "width": 200, "height": 100, "sprites": sprites, "objects": [{ "sprite": "noise", "vx": 60 }] }),
        )
        .expect(200);
    server.patch("", json!({ "paused": true })).expect(200);
    server.post("reset", json!({})).expect(200);
    let mut viewers = [Viewer::new(&server, Codec::Sprites), Viewer::with(&server, spritecast_client::Options::vector)];
    server.step(30);
    viewers.iter_mut().for_each(|viewer| viewer.wait_for_tick(30));
    let before = viewers.each_ref().map(|viewer| viewer.stats().bytes);
    assert_eq!(server.post("reset", json!({})).json()["paused"], true);
    for (viewer, before) in viewers.iter_mut().zip(before) {
        viewer.wait_for_tick(0);
        viewer.expect(&server.frame());
        assert!(before > 10_000 && viewer.stats().bytes - before < 200, "{before}, {:?}", viewer.stats());
    }
}

#[test]
fn the_scene_is_stored_with_its_world_and_a_backup_has_none() {
    let folder = TempDir::new().unwrap();
    let mut server = Server::start(&["empty", "--data", folder.path().to_str().unwrap()]);
    let start = server.put("?hash=true", arena(1)).expect(200).json()["hash"].take();
    for signal in ["KILL", "TERM", "KILL"] {
        play(&server);
        let hash = server.hash();
        server.stop(signal);
        server.restart();
        assert_eq!(server.hash(), hash);
        assert_eq!(server.post("reset?hash=true", json!({})).expect(200).json()["hash"], start);
    }
    server.send("PUT", "backup", server.get("backup").body).expect(200);
    server.post("reset", json!({})).expect_problem(409, "load that again with PUT");
}

/// Steps three worlds, one in each format of pixels, and compares that with the single routes.
fn expect_same_as_single_routes(server: &Http) {
    let formats = ["rgba", "rgb", "grey"];
    let ops = json!([{ "op": "patch", "id": "ship", "y": 11 }]);
    let entry = |format: &str| {
        server.world(format).put("", arena(1)).expect(201);
        let frame = json!({ "view": [0, 0, 40, 40], "follow": "ship", "fit": [20, 20], "format": format });
        let read =
            json!({ "hash": true, "objects": { "tag": "agent" }, "events": { "type": ["script"] }, "frame": frame });
        json!({ "world": format, "reset": { "seed": 4 }, "ops": ops, "input": [key_down()], "ticks": 3, "read": read })
    };
    let (request, keyed) = (json!(formats.map(entry)), server.with_header("Idempotency-Key", "once"));
    let reply = keyed.post("/v1/step", request.clone()).expect(200);
    let seq = server.world("rgb").status()["seq"].take();
    assert!(keyed.post("/v1/step", request).expect(200).body == reply.body);
    assert_eq!(server.world("rgb").status()["seq"], seq);

    server.put("", arena(4)).expect(200);
    server.post("batch", ops.clone()).expect(200);
    server.post("input", key_down()).expect(200);
    server.step(3);
    let (results, frames) = results(&reply);
    for (index, format) in formats.into_iter().enumerate() {
        let result = &results[index];
        assert_eq!(json!([result["world"], result["tick"], result["hash"]]), json!([format, 3, server.hash()]));
        assert_eq!(result["objects"], json!([server.read("objects/ship")]));
        assert_eq!(
            result["events"].as_array().unwrap().iter().map(|event| &event["data"]).collect::<Vec<_>>(),
            [3, 6, 9]
        );
        assert_eq!(
            result["frame"],
            json!({ "width": 20, "height": 20, "format": format, "length": 400 * [4, 3, 1][index] })
        );
    }
    let picture = server.get("frame.png?view=0,0,40,40&follow=ship&fit=20x20").picture();
    assert!(frames.len() == 3200 && frames[..1600] == **picture.as_raw());
    for (index, pixel) in picture.pixels().enumerate() {
        let over_black = [0, 1, 2].map(|channel| f64::from(pixel[channel]) * f64::from(pixel[3]) / 255.0);
        let luma = 0.299 * over_black[0] + 0.587 * over_black[1] + 0.114 * over_black[2];
        let found = frames[1600 + 3 * index..][..3].iter().chain([&frames[2800 + index]]);
        assert!(
            found
                .zip(over_black.into_iter().chain([luma]))
                .all(|(&found, wanted)| (f64::from(found) - wanted).abs() < 1.5)
        );
    }
}

#[test]
fn a_step_of_many_worlds_does_what_the_single_routes_do() {
    expect_same_as_single_routes(&Server::empty());
}

#[test]
#[ignore = "needs nats-server"]
fn a_step_reaches_its_worlds_on_their_nodes_and_a_reset_works_after_a_failover() {
    let nats = Nats::start();
    let [mut a, b] =
        ["a", "b"].map(|name| Server::start(&["empty", "--paused", "--nats", &nats.url(), "--node", name]));
    expect_same_as_single_routes(&b);
    b.post("/v1/step", json!([{ "world": "absent" }])).expect_problem(404, "no world");
    a.kill();
    wait_until("a new owner", || b.get("").status == 200);
    let reply = b
        .post("/v1/step", json!([{ "world": "main", "reset": true, "ticks": 0, "read": { "hash": true } }]))
        .expect(200);
    assert_eq!(results(&reply).0[0]["hash"], b.world("fresh").put("?hash=true", arena(4)).json()["hash"]);
}

#[test]
fn a_step_that_is_refused_changes_nothing_and_leaves_the_other_worlds_alone() {
    let server = Server::with_scene(arena(1));
    server.world("running").put("", json!({})).expect(201);
    server.step(2);
    let before = server.read("?hash=true");
    for (second, status, words) in [
        (json!({ "world": "main" }), 422, "steps[1].world: this world is in the list twice"),
        (json!({ "world": "x", "tick": 1 }), 422, "steps[1].tick: unknown field"),
        (json!({ "world": "x", "read": { "frame": { "fit": [0, 5] } } }), 422, "steps[1].read.frame.fit"),
        (json!({ "world": "x", "read": { "frame": { "fit": "9x9", "zoom": 2 } } }), 422, "steps[1].read.frame.zoom"),
    ] {
        server.post("/v1/step", json!([{ "world": "main" }, second])).expect_problem(status, words);
    }
    let wrong = json!({ "world": "main", "reset": true, "ops": [{ "op": "patch", "id": "absent" }] });
    server.post("/v1/step", json!([wrong])).expect_problem(404, "ops[0]");
    server
        .post("/v1/step", json!([{ "world": "main", "read": { "frame": { "view": [0, 0, 9000, 9000] } } }]))
        .expect(422);
    server
        .post("/v1/step", json!([{ "world": "running", "reset": true }, wrong]))
        .expect_problem(409, "world \"running\"");
    assert_eq!(server.read("?hash=true"), before);

    let reply = server
        .post("/v1/step", json!([{ "world": "absent" }, { "world": "main", "read": { "frame": { "zoom": 8 } } }]))
        .expect(207);
    let (results, frames) = results(&reply);
    assert_eq!(
        json!([results[0]["error"]["status"], results[1]["tick"], frames.len()]),
        json!([404, 3, 480 * 320 * 3])
    );
}

#[test]
fn a_request_that_is_refused_adds_no_bot() {
    let server = Server::start(&["empty", "--paused", "--max-viewers", "2"]);
    let blurs = |names: &[&str]| names.iter().map(|name| json!({ "type": "blur", "name": name })).collect::<Value>();
    let step =
        |names: &[&str], ops| server.post("/v1/step", json!([{ "world": "main", "input": blurs(names), "ops": ops }]));
    step(&["old"], json!([])).expect(200);
    let before = (server.read("viewers"), server.read("?hash=true"));
    step(&["old", "a", "a", "b"], json!([])).expect(429);
    step(&["old", "a"], json!([{ "op": "patch", "id": "absent" }])).expect(404);
    server.with_header("If-None-Match", "*").post("input", json!({ "type": "blur", "name": "a" })).expect(412);
    assert_eq!((server.read("viewers"), server.read("?hash=true")), before);
    step(&["c"], json!([])).expect(200);
}

#[test]
fn a_token_steps_only_its_own_worlds_and_may_name_its_bots() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "[[token]]\nname = 'a'\nsecret = 'a'\nrole = 'control'\nworlds = ['main']").unwrap();
    let server = Server::start(&["empty", "--paused", "--tokens", file.path().to_str().unwrap()]);
    let caller = server.with_token("a");
    caller.post("/v1/step", json!([{ "world": "main" }, { "world": "other" }])).expect_problem(403, "steps[1]");
    assert_eq!(caller.post("/v1/step", json!([{ "world": "main" }])).expect(200).json()["results"][0]["tick"], 1);
    let input = json!([{ "type": "blur", "name": "red" }, { "type": "blur", "name": "blue" }, { "type": "blur" }]);
    caller.post("/v1/step", json!([{ "world": "main", "input": input }])).expect(200);
    let joined = caller.read("events?type=joined")["events"].take();
    assert_eq!(json!([0, 1, 2].map(|index| &joined[index]["name"])), json!(["red", "blue", "a"]));
}

#[test]
fn a_step_counts_the_scripts_that_failed_even_if_their_objects_have_left() {
    let server = Server::with_scene(arena(1));
    server.patch("objects/ship", json!({ "data": { "fails": true } })).expect(200);
    let status = server.step(2);
    assert_eq!(
        json!([status["new_script_errors"], status["script_errors"], server.step(1).get("new_script_errors")]),
        json!([1, 0, null])
    );
    let ops = json!([{ "op": "patch", "id": "ship", "data": { "fails": true } }]);
    let answer = server.post("/v1/step", json!([{ "world": "main", "reset": true, "ops": ops }])).expect(200).json();
    assert_eq!(answer["results"][0]["new_script_errors"], 1);
}

#[test]
fn a_large_tile_map_is_reset_too_and_after_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let mut server = Server::start(&["empty", "--data", folder.path().to_str().unwrap()]);
    let cells: Vec<_> = (0..300 * 300).map(|index| index % 7 % 2 - 1).collect();
    let map = json!({ "id": "map", "tiles": { "sprite": "ball", "columns": 300, "cells": cells } });
    server.put("", json!({ "paused": true, "objects": [{ "id": "first" }, map, { "id": "last" }] })).expect(200);
    let fresh = server.hash();
    for restarts in [false, true, false] {
        server.patch("objects/map/tiles", json!({ "column": 0, "row": 0, "cell": 0 })).expect(200);
        assert_ne!(server.hash(), fresh);
        if restarts {
            server.restart();
        }
        server.post("reset", json!({})).expect(200);
        assert_eq!(server.hash(), fresh);
    }
}
