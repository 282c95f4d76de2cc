//! NATS loses a stream.

use serde_json::json;
use spritecast_tests::{Http, Nats, wait_for};

use super::{BLOBS, JOURNAL, LEASES, node, read_when_owned};

fn lose(nats: &Nats, stream: &str) {
    assert_eq!(nats.request(&format!("$JS.API.STREAM.DELETE.{stream}"), "")["success"], true);
}

/// Gives later assignments a higher epoch than any that a new bucket will reach.
fn raise_revisions(nats: &Nats) {
    for _ in 0..100 {
        nats.request("$KV.spritecast_leases.unrelated", "1");
    }
}

fn world_names(server: &Http) -> Vec<String> {
    let list = read_when_owned(server, "/v1/worlds");
    list["worlds"].as_array().unwrap().iter().map(|world| world["name"].as_str().unwrap().into()).collect()
}

#[test]
#[ignore = "needs nats-server"]
fn the_worlds_come_back_when_the_lease_bucket_is_lost() {
    let nats = Nats::start();
    let [a, b] = ["a", "b"].map(|name| node(&nats.url(), name, &[]));
    raise_revisions(&nats);
    let [asked, unasked, deleted] = ["asked", "unasked", "deleted"].map(|name| b.world(name));
    for world in [&asked, &unasked, &deleted] {
        world.put("", json!({ "paused": true, "objects": [{ "id": "kept" }] })).expect(201);
    }
    deleted.with_header("Idempotency-Key", "leaves a receipt").delete("").expect(204);

    lose(&nats, LEASES);
    // A world is never reported as absent on the way.
    wait_for("a write", || {
        assert!([200, 503].contains(&asked.get("objects/kept").status));
        let has_rejoined = a.process().stderr().contains("joins again") && b.process().stderr().contains("joins again");
        has_rejoined.then(|| asked.put("objects/new", json!({}))).filter(|reply| reply.status != 503)
    });
    assert_eq!(world_names(&a), ["asked", "main", "unasked"]);
    assert_eq!(asked.status()["object_count"], 2);
    unasked.put("objects/kept", json!({ "x": 1 })).expect(200);
    deleted.get("").expect(404);
    assert!(nats.stream(LEASES)["config"]["max_bytes"].as_i64().unwrap() > 1 << 20);
}

#[test]
#[ignore = "needs nats-server"]
fn a_node_that_starts_without_the_lease_bucket_keeps_the_stored_main() {
    let nats = Nats::start();
    let mut a = node(&nats.url(), "a", &[]);
    a.put("objects/kept", json!({})).expect(201);
    raise_revisions(&nats);
    a.stop("TERM").expect(0);
    a.restart();
    read_when_owned(&a, "");
    a.kill();
    lose(&nats, LEASES);
    a.restart();
    assert_eq!(world_names(&a), ["main"]);
    a.put("objects/kept", json!({ "x": 1 })).expect(200);
}

#[test]
#[ignore = "needs nats-server"]
fn a_node_goes_on_without_its_worlds_when_nats_loses_everything() {
    let nats = Nats::start();
    let a = node(&nats.url(), "a", &[]);
    [JOURNAL, BLOBS, LEASES].into_iter().for_each(|stream| lose(&nats, stream));
    wait_for("the world to be gone", || (a.get("").status == 404).then_some(()));
    wait_for("a new one", || Some(a.put("", json!({}))).filter(|reply| reply.status != 503)).expect(201);
}
