//! What a server finds when it starts again.

use image::{Rgba, RgbaImage};
use serde_json::{Value, json};
use spritecast_tests::{Http, encode_png, wait_until};

use super::{folder::Folder, ids, seq};

#[test]
fn a_clean_exit_leaves_one_whole_file_and_the_same_world() {
    let folder = Folder::new();
    let mut server = folder.serve_with(&["demo", "--paused"]);
    server.step(90);
    let (status, frame) = (server.read("?hash=true"), server.frame());
    server.stop("TERM").expect(0);
    let names: Vec<_> = folder.contents().into_keys().map(|path| path.file_name().unwrap().to_owned()).collect();
    assert_eq!(names, ["lock", "spritecast.db"]);

    let server = folder.serve_with(&["no-such-scene.toml"]);
    assert_eq!(server.read("?hash=true"), status);
    assert!(server.frame() == frame);
    wait_until("the log", || server.process().stderr().contains("serving the stored world main"));
}

#[test]
fn created_replaced_and_deleted_worlds_stay_so() {
    let folder = Folder::new();
    let mut server = folder.serve();
    let scene = |id: &str| json!({ "paused": true, "objects": [{ "id": id }] });
    let odd = "'; DROP TABLE worlds; --".replace(' ', "%20");
    for name in [&odd, "replaced", "deleted", "again"] {
        server.world(name).put("", scene("old")).expect(201);
    }
    server.world("replaced").put("", scene("new")).expect(200);
    server.world("deleted").delete("").expect(204);
    server.world("again").delete("").expect(204);
    server.world("again").put("", scene("new")).expect(201);
    server.restart();

    server.world("deleted").get("").expect(404);
    assert_eq!([&odd, "replaced", "again"].map(|name| ids(&server.world(name))), [["old"], ["new"], ["new"]]);
    assert_eq!(server.read("/v1/worlds")["worlds"].as_array().unwrap().len(), 4);
}

#[test]
fn the_tick_of_a_world_that_nobody_writes_to_is_noted() {
    for scene in ["empty", "demo"] {
        let folder = Folder::new();
        let mut server = folder.serve_with(&[scene]);
        let noted = || folder.replay(&[]).expect(0).json()["tick"].as_u64().unwrap();
        wait_until("a note of the tick", || noted() > 0);
        server.kill();
        let (last, server) = (folder.replay(&[]).expect(0).json(), folder.serve_with(&["--paused"]));
        let status = server.read("?hash=true");
        assert_eq!((&status["tick"], &status["hash"], &status["paused"]), (&last["tick"], &last["hash"], &json!(true)));
    }
}

#[test]
fn event_numbers_go_on_and_a_reader_is_told_of_the_gap() {
    let folder = Folder::new();
    let mut server = folder.serve();
    let mut last = 0;
    for round in 0..3 {
        server.post("objects", json!({ "id": round })).expect(201);
        let events = server.read(&format!("events?after={last}&type=spawned"));
        let events = events["events"].as_array().unwrap();
        assert_eq!(events.last().unwrap()["id"], round.to_string());
        assert_eq!(events[0]["type"], if round == 0 { "spawned" } else { "gap" });
        assert!(seq(&server) > last);
        last = seq(&server);
        server.restart();
    }
}

#[test]
fn a_bot_still_holds_its_key_and_drags_its_object() {
    let folder = Folder::new();
    let mut server = folder.serve();
    server.post("objects", json!({ "id": "box", "sprite": "checker", "draggable": true })).expect(201);
    server.post("input?name=robot", json!({ "type": "pointer", "action": "down", "x": 5, "y": 5 })).expect(200);
    server.restart();
    assert_eq!(server.read("viewers")["viewers"][0]["name"], "robot");
    server.post("input?name=robot", json!({ "type": "pointer", "action": "move", "x": 105, "y": 5 })).expect(200);
    assert_eq!(server.read("objects/box")["x"], 100);
}

#[test]
fn a_sprite_of_many_megabytes_comes_back_whole() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    let picture = RgbaImage::from_fn(1400, 1100, |_, _| Rgba((random.u32(..) | 0xff).to_be_bytes()));
    let mut server = folder.serve();
    server.send("PUT", "sprites/noise", encode_png(&picture)).expect(201);
    let hash = server.hash();
    server.restart();
    assert_eq!(server.hash(), hash);
    server.stop("TERM").expect(0);
    assert!(folder.serve().get("sprites/noise").expect(200).picture() == picture);
}

#[test]
fn lower_limits_cost_no_stored_world_or_object() {
    let folder = Folder::new();
    let mut server = folder.serve();
    server.world("other").put("", json!({})).expect(201);
    server.post("objects", json!([{}, {}, {}])).expect(201);
    server.kill();
    let server = folder.serve_with(&["--max-objects", "2", "--max-worlds", "1"]);
    assert_eq!(ids(&server).len(), 3);
    server.world("other").status();
    server.post("objects", json!({})).expect_problem(422, "limit of 2 objects");
}

#[test]
fn a_put_beside_a_delete_creates_or_replaces_the_world() {
    let folder = Folder::new();
    let server = folder.serve();
    let world = server.world("busy");
    std::thread::scope(|scope| {
        let puts = scope.spawn(|| (0..60).map(|_| world.put("", json!({})).status).collect::<Vec<_>>());
        while !puts.is_finished() {
            assert!([204, 404].contains(&world.delete("").status));
        }
        let statuses = puts.join().unwrap();
        assert!(statuses.iter().all(|status| [200, 201].contains(status)), "{statuses:?}");
    });
    assert!(world.put("", json!({ "objects": [{ "id": "last" }] })).status < 300);
    drop(server);
    assert_eq!(ids(&folder.serve().world("busy")), ["last"]);
}

#[test]
fn a_cursor_outlasts_a_crash_a_clean_exit_and_a_replacement() {
    let folder = Folder::new();
    let mut server = folder.serve();
    let spawn = |world: &Http, count| world.post("objects", json!(vec![json!({}); count])).expect(201);
    let rest = |world: &Http, next: &Value| world.read(&format!("objects?after={next}"))["objects"].clone();
    spawn(&server, 500);
    server.delete("objects?all=true").expect(200);
    // A refused list is not in the journal, so it must not count either.
    server.post("objects", json!([{}, {}, { "sprite": "none" }])).expect(422);
    spawn(&server, 1_000);
    server.delete("objects/_550").expect(204);
    let next = server.read("objects?limit=100")["next"].clone();
    let expected = rest(&server, &next);
    assert_eq!(expected.as_array().unwrap().len(), 899);
    for signal in ["KILL", "TERM"] {
        server.stop(signal);
        server = folder.serve();
        assert!(rest(&server, &next) == expected, "after SIG{signal}");
    }
    server.put("", json!({ "paused": true, "objects": [{ "id": "new" }] })).expect(200);
    server.restart();
    assert_eq!(rest(&server, &next)[0]["id"], "new");
}
