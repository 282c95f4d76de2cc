//! The limits that flags change.

use serde_json::json;
use spritecast_tests::Server;

#[test]
fn a_body_and_a_scene_have_limits_of_their_own() {
    let server = Server::start(&["empty", "--paused", "--max-body", "1KiB", "--max-scene", "2KiB"]);
    let padded = |length: usize| format!("{{}}{}", " ".repeat(length - 2));
    server.send("POST", "objects", padded(1024)).expect(201);
    server.send("POST", "objects", padded(1025)).expect_problem(413, "--max-body");
    server.send("PUT", "", padded(2048)).expect(200);
    server.send("PUT", "", padded(2049)).expect_problem(413, "--max-scene");
}

#[test]
fn a_client_that_sends_all_before_it_reads_gets_the_refusal() {
    let server = Server::empty();
    server.send("POST", "objects", vec![b' '; (64 << 20) + 1]).expect_problem(413, "67108864");
    assert!(server.process().peak_memory() < server.process().code_memory() + (40 << 20));
}

#[test]
fn worlds_objects_and_viewers_are_counted() {
    let server = Server::start(&["empty", "--paused", "--max-worlds", "2", "--max-objects", "3", "--max-viewers", "1"]);
    server.world("second").put("", json!({})).expect(201);
    server.world("third").put("", json!({})).expect_problem(429, "--max-worlds");
    server.world("second").put("", json!({})).expect(200);

    server.post("objects", json!([{}, {}])).expect(201);
    server.post("objects", json!([{}, {}])).expect_problem(422, "limit of 3 objects");
    server.put("", json!({"objects": [{}, {}, {}, {}]})).expect_problem(422, "limit of 3 objects");
    assert_eq!(server.status()["object_count"], 2);

    let key = json!({"type": "key", "action": "down", "code": "KeyA"});
    server.world("second").post("input?name=one", key.clone()).expect(200);
    server.post("input?name=two", key.clone()).expect_problem(429, "--max-viewers");
    server.world("second").delete("").expect(204);
    server.post("input?name=two", key).expect(200);
}
