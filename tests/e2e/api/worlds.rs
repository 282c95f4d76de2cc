use std::thread;

use serde_json::json;
use spritecast_tests::{Server, solid_png, wait_until};

use super::column;

#[test]
fn a_world_is_created_changed_listed_and_deleted() {
    let server = Server::empty();
    let other = server.world("%C3%BCber%20all");
    let created = other.put("", json!({"width": 320, "paused": true, "objects": [{}]})).expect(201).json();
    let mut expected = json!({
        "name": "über all", "width": 320, "height": 600, "tick_rate": 60, "background": created["background"],
        "paused": true, "seed": 0, "tick": 0, "seq": 0, "object_count": 1, "viewer_count": 0, "late_ticks": 0,
        "navigation": "auto", "script_errors": 0,
    });
    if let Some(node) = created.get("node") {
        expected["node"] = node.clone();
    }
    assert_eq!((&created, other.status()), (&expected, expected.clone()));

    let changed = other.patch("", json!({"width": null, "tick_rate": 30})).expect(200).json();
    assert_eq!((&changed["width"], &changed["tick_rate"]), (&json!(800), &json!(30)));
    assert_eq!(column(&server.read("/v1/worlds")["worlds"], "name"), json!(["main", "über all"]));
    assert_eq!(other.put("", json!({})).expect(200).json()["object_count"], 0);

    other.delete("").expect(204);
    other.get("").expect_problem(404, "there is no world \"über all\"");
    other.delete("").expect(404);
}

#[test]
fn only_a_paused_world_is_stepped() {
    let server = Server::with_scene(json!({"objects": [{"id": "a", "vx": 60}]}));
    assert_eq!(server.send("POST", "step", "").expect(200).json()["tick"], 1);
    let status = server.post("step?hash=true", json!({"ticks": 9})).expect(200).json();
    assert_eq!((&status["tick"], &status["hash"]), (&json!(10), &json!(server.hash())));
    assert_eq!(server.read("objects/a")["x"], 10);

    server.patch("", json!({"paused": false})).expect(200);
    server.post("step", json!({})).expect_problem(409, "pause it");
    wait_until("the world to run", || server.tick() > 12);
}

#[test]
fn requests_are_answered_during_a_long_step() {
    let objects: Vec<_> = (0..20_000).map(|n| json!({"sprite": "ball", "x": n, "vx": 50, "collide": "box"})).collect();
    let server = Server::with_scene(json!({"objects": objects}));
    thread::scope(|scope| {
        let step = scope.spawn(|| server.post("step", json!({"ticks": 100_000})));
        wait_until("the step to begin", || server.tick() > 0);
        server.put("objects/late", json!({})).expect(201);
        assert!(server.tick() < 100_000);
        server.put("", json!({"paused": true})).expect(200);
        step.join().unwrap().expect_problem(409, "replaced before the step ended");
    });
    assert_eq!(server.tick(), 0);
}

#[test]
fn an_exported_scene_goes_on_with_the_same_hash() {
    let server = Server::empty();
    server.send("PUT", "sprites/dot", solid_png(9, 9, [200, 100, 50, 77])).expect(201);
    let objects = json!([
        {"sprite": "dot", "x": 0.1, "vx": 33.3, "ay": 9.81, "edge": "bounce", "collide": "pixel", "data": {"n": 0.3}},
        {"sprite": "ball", "collide": "box", "ttl": 1},
    ]);
    server.post("objects", objects).expect(201);
    server.step(17);

    let copy = server.world("copy");
    copy.send("PUT", "", server.get("scene").expect(200).body).expect(201);
    for ticks in [0, 1, 100] {
        assert_eq!(copy.step(ticks)["tick"], server.step(ticks)["tick"]);
        assert_eq!(copy.hash(), server.hash());
    }
    assert_eq!(copy.frame(), server.frame());
}

#[test]
fn a_wrong_path_or_method_is_a_problem_with_a_hint() {
    let server = Server::empty();
    server.get("object/a").expect_problem(404, "did you mean /v1/worlds/main/objects/a?");
    server.get("/no/such/thing/at/all").expect_problem(404, "/openapi.json");
    assert_eq!(server.get("step").expect_problem(405, "use POST").header("allow"), Some("POST, OPTIONS"));
    assert_eq!(server.delete("contacts").expect_problem(405, "use GET").header("allow"), Some("GET, HEAD, OPTIONS"));
    assert_eq!(server.send("OPTIONS", "", []).header("allow"), Some("GET, PUT, PATCH, DELETE, HEAD, OPTIONS"));
    assert!(server.send("HEAD", "/healthz", "").expect(200).body.is_empty());
}
