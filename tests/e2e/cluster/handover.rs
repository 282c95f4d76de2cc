//! SIGTERM: a node passes its worlds on, and nobody on the other nodes is refused.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use serde_json::json;
use spritecast_client::Codec;
use spritecast_tests::{Http, Nats, Viewer};

use super::{event_stream, node, node_names, owner, read_when_owned, three_nodes, traffic::Traffic};

#[test]
#[ignore = "needs nats-server"]
fn worlds_move_on_under_writers_without_waiting_for_the_lease() {
    let nats = Nats::start();
    let mut nodes = three_nodes(&nats);
    let mut traffic = Traffic::start(&nodes);
    let mut viewer = Viewer::new(&nodes[2], Codec::Sprites);

    assert!(nodes[0].stop("TERM").expect(0).stderr.contains("handed the world over"));
    assert_eq!(node_names(&nodes[2]), ["b", "c"].map(String::from).into());
    assert_eq!(nodes[2].status()["node"], "b");
    traffic.wait_for_writes_through(1..3);
    nodes[1].stop("TERM").expect(0);
    traffic.wait_for_writes_through([2]);
    assert_eq!(traffic.refusals(), 0);
    assert_eq!(traffic.check(&nodes[2]), 3);

    let status = nodes[2].patch("", json!({ "paused": true })).expect(200).json();
    assert!(status["seq"].as_u64().unwrap() < 1_000_000, "event numbers have jumped, as after a crash");
    viewer.wait_for_tick(nodes[2].step(1)["tick"].as_u64().unwrap());
    viewer.expect(&nodes[2].frame());
}

#[test]
#[ignore = "needs nats-server"]
fn a_node_that_leaves_answers_the_writes_that_are_on_their_way_to_it() {
    let nats = Nats::start();
    let (mut owner, relay) = (node(&nats.url(), "n0", &[]), node(&nats.url(), "r", &["--relay"]));
    relay.put("objects/o", json!({})).expect(201);
    let http: &Http = &relay;
    for round in 1..=10 {
        let (next, has_left) = (node(&nats.url(), &format!("n{round}"), &[]), AtomicBool::new(false));
        std::thread::scope(|scope| {
            for _ in 0..6 {
                scope.spawn(|| {
                    while !has_left.load(Relaxed) {
                        http.patch("objects/o", json!({ "x": round })).expect(200);
                    }
                });
            }
            // The writers have to end even if the node does not.
            let ended = catch_unwind(AssertUnwindSafe(|| owner.stop("TERM")));
            has_left.store(true, Relaxed);
            ended.expect("the node ends").expect(0);
        });
        owner = next;
    }
}

#[test]
#[ignore = "needs nats-server"]
fn readers_and_keys_follow_a_world() {
    let nats = Nats::start();
    let [mut a, b, c] = three_nodes(&nats);
    let keyed = c.with_header("Idempotency-Key", "once");
    let first = keyed.post("objects", json!({})).expect(201).json();
    let mut events = event_stream(&c, "events?type=spawned");
    let after = c.status()["seq"].clone();
    std::thread::scope(|scope| {
        let poll = scope.spawn(|| c.read(&format!("events?after={after}&type=spawned&wait=60")));
        // Sleep for longer than other requests wait for an owner.
        std::thread::sleep(std::time::Duration::from_millis(3_300));
        a.stop("TERM").expect(0);
        b.put("objects/later", json!({})).expect(201);
        assert_eq!(poll.join().unwrap()["events"][0]["id"], "later");
    });
    assert_eq!(events.next().unwrap()["id"], "later");
    let again = keyed.post("objects", json!({})).expect(201);
    assert_eq!((again.header("idempotent-replayed"), again.json()), (Some("true"), first));

    b.delete("").expect(204);
    assert_eq!(events.next(), None);
}

#[test]
#[ignore = "needs nats-server"]
fn the_worlds_of_the_last_node_wait_for_the_next() {
    let nats = Nats::start();
    let (mut first, relay) = (node(&nats.url(), "a", &[]), node(&nats.url(), "r", &["--relay"]));
    let worlds = (0..40).map(|n| relay.world(&format!("w{n}"))).collect::<Vec<_>>();
    for (n, world) in worlds.iter().enumerate() {
        world.put("", json!({ "paused": true, "objects": [{ "x": n }] })).expect(201);
    }
    let hashes: Vec<_> = worlds.iter().map(|world| world.hash()).collect();
    first.stop("TERM").expect(0);
    relay.get("").expect_problem(503, "without an owner");
    relay.world("new").put("", json!({})).expect_problem(503, "start one without --relay");

    let _next = node(&nats.url(), "b", &[]);
    assert_eq!(read_when_owned(&relay, "/v1/worlds")["worlds"].as_array().unwrap().len(), 41);
    assert_eq!(worlds.iter().map(|world| world.hash()).collect::<Vec<_>>(), hashes);
    assert_eq!(owner(&relay), "b");
}

#[test]
#[ignore = "needs nats-server"]
fn a_world_of_a_later_release_waits_for_a_node_that_can_run_it() {
    let nats = Nats::start();
    let node = node(&nats.url(), "a", &[]);
    // The assignment of the world `next`, as its owner has left it.
    let assignment = json!({ "node": { "process": 1, "term": u32::MAX }, "birth": 7, "level": 200, "term": 0 });
    nats.request("$KV.spritecast_leases.world.bmV4dA", assignment.to_string());
    node.world("next").put("", json!({})).expect_problem(503, "a node of a newer release");
    node.get("/v1/worlds").expect_problem(503, "a node of a newer release");
    assert_eq!(node.read("/v1/nodes")["nodes"][0]["worlds"], 1);
}
