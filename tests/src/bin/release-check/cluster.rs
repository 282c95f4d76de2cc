//! Runs released and present nodes in one cluster.

use serde_json::json;
use spritecast_client::{Codec, Options, WorldRect};
use spritecast_protocol::{Pointer, PointerAction, ViewerMessage};
use spritecast_tests::{Nats, Server, Viewer, noise_png, wait_for, wait_until};

use crate::{
    pair::{Pair, Target, expect_same},
    programs::{Programs, Version, newer_object},
    requests::RandomRequests,
    streams::{self, ViewerPair},
};

/// Compares a cluster of a released and a present node with a cluster of two released nodes.
///
/// A node of the version `owner` has the world at first. The other node forwards to it, and then takes the world over.
pub fn check(programs: &Programs, owner: Version) {
    let nats = [Nats::start(), Nats::start()];
    let start_nodes = |name: &str, version: Version| -> [Server; 2] {
        let start = |version, nats: &Nats| programs.serve(version, &["empty", "--nats", &nats.url(), "--node", name]);
        [start(Version::Released, &nats[0]), start(version, &nats[1])]
    };
    let mut owners = start_nodes("a", owner);
    let others = start_nodes("b", owner.other());
    let pair = Pair::new(&others);
    assert_eq!(pair.get("").expect(200).json()["node"], "a");

    let mut requests = RandomRequests::new(pair.clone(), 7);
    for _ in 0..12 {
        requests.send_round();
    }
    let last_event = pair.compare_state(0);
    pair.compare_export_and_frame();
    pair.get("/v1/worlds").expect(200);
    compare_node_lists(&pair);
    compare_relayed_viewers(&pair);
    pair.compare_state(last_event);

    let keyed = pair.with_header("Idempotency-Key", "before the handover");
    keyed.send_json("POST", "objects", &json!({})).expect(201);
    let before = pair.get("?hash=true").json();
    let mut event_streams = pair.0.each_ref().map(|node| node.event_stream("events?type=spawned"));
    for owner in &mut owners {
        owner.stop("TERM").expect(0);
    }
    for node in &others {
        wait_until("the other node to own the world", || node.get("").json()["node"] == "b");
    }
    assert_eq!(pair.get("?hash=true").json()["hash"], before["hash"], "the hash after the handover");
    assert_eq!(keyed.send_json("POST", "objects", &json!({})).header("idempotent-replayed"), Some("true"));
    pair.send_json("PUT", "objects/after", &json!({})).expect(201);
    let first_events = event_streams.each_mut().map(|lines| lines.find(|line| line.starts_with("data:")));
    expect_same("the event stream that followed the handover", first_events);
    for _ in 0..4 {
        requests.send_round();
    }
    pair.compare_state(before["seq"].as_u64().expect("a status has a seq"));
    pair.compare_export_and_frame();
}

/// Leaves out the nodes' loads and counts of viewers, which are as of whenever each last renewed its lease.
fn compare_node_lists(pair: &Pair) {
    let lists = pair.get_both("/v1/nodes").map(|reply| {
        let mut list = reply.expect(200).json();
        for node in list["nodes"].as_array_mut().expect("it is a list") {
            for measured in ["load", "viewers"] {
                node[measured] = node[measured].is_number().into();
            }
        }
        list
    });
    expect_same("/v1/nodes", lists);
}

fn compare_relayed_viewers(pair: &Pair) {
    streams::compare(pair, &["codec=pixels", "codec=sprites", "codec=sprites&view=0,0,60,50&follow=0"], 6);
    let mut player = ViewerPair::join(pair, "name=Zoe&view=10,10,80,60");
    player.send(&ViewerMessage::key("KeyA", true), "key");
    let press = Pointer { action: PointerAction::Down, position: [30, 30], button: 0, buttons: 1, delta: [0.0; 2] };
    player.send(&press.into(), "pointer");
    pair.get("viewers").expect(200);
    pair.step(2);
    player.leave();
}

/// A released node forwards to a world that uses something newer, and never takes it over.
pub fn newer_world(programs: &Programs) {
    let nats = Nats::start();
    let start = |version, name: &str, flags: &[&str]| {
        programs.serve(version, &[&["empty", "--nats", &nats.url(), "--node", name], flags].concat())
    };
    let mut owner = start(Version::Present, "a", &[]);
    let old = start(Version::Released, "old", &[]);
    let owner_name = || wait_for("an owner", || old.get("").json()["node"].as_str().map(str::to_owned));
    old.put("objects/newer", newer_object(true)).expect(201);
    old.put("objects/ball", json!({ "sprite": "ball" })).expect(201);
    let hash = old.hash();

    for (signal, next) in [("KILL", "b"), ("TERM", "c")] {
        owner.stop(signal);
        wait_until("its lease to go", || old.read("/v1/nodes")["nodes"].as_array().is_some_and(|all| all.len() == 1));
        old.put("", json!({})).expect_problem(503, "without an owner");
        assert_eq!(old.read("/v1/nodes")["nodes"][0]["worlds"], 0, "the worlds of the released node");
        let mut relay = start(Version::Present, "relay", &["--relay"]);
        relay.get("").expect_problem(503, "a node of a newer release");
        relay.stop("TERM").expect(0);
        owner = start(Version::Present, next, &[]);
        assert_eq!((owner_name().as_str(), &old.hash()), (next, &hash), "the world after SIG{signal}");
    }
    let mut viewer = Viewer::new(&old, Codec::Sprites);
    viewer.expect(&owner.frame());
    old.put("objects/card", json!({ "sprite": "red", "x": 99, "viewers": [viewer.id()] })).expect(201);
    old.patch("", json!({ "paused": true })).expect(200);
    viewer.wait_for_tick(old.step(1)["tick"].as_u64().expect("a tick"));
    viewer.expect(&owner.frame());

    // A replacement starts at the first level again, and a newer field at its default does not raise that.
    old.put("", json!({ "paused": true })).expect(200);
    owner.stop("TERM").expect(0);
    assert_eq!(owner_name(), "old");
    owner = start(Version::Present, "d", &[]);
    let far = |options: Options| options.view(WorldRect::new(0, 0, 50_000, 50_000)).zoom(0.01);
    let ending = Viewer::try_with(&owner, far).expect("the stream opens").wait_for_end();
    assert!(ending.to_string().contains("earlier release"), "{ending}");
    let other = old.world("other");
    owner.world("other").put("", json!({ "paused": true })).expect(201);
    other.put("objects/plain", newer_object(false)).expect(201);
    owner.kill();
    wait_until("the released node to take it over", || other.get("").json()["node"] == "old");
    other.get("objects/plain").expect(200);
}

/// A present node frees a JetStream that an upload to a released node has filled, and limits the streams under it.
pub fn full_store(programs: &Programs) {
    let nats = Nats::with("jetstream { max_file_store: 8MB }");
    let start = |version, name: &str| programs.serve(version, &["empty", "--nats", &nats.url(), "--node", name]);
    let old = start(Version::Released, "old");
    old.send("PUT", "sprites/kept", noise_png(200)).expect(201);
    let hash = old.hash();
    old.send("PUT", "sprites/large", noise_png(1_700)).expect(503);

    let new = start(Version::Present, "new");
    assert!(nats.stream("OBJ_spritecast_blobs")["config"]["max_bytes"].as_i64() > Some(0), "the streams have limits");
    wait_until("the world to go on", || old.get("?hash=true").json()["hash"] == hash);
    wait_until("a write", || old.send("PUT", "sprites/more", noise_png(300)).status != 503);
    new.get("sprites/more").expect(200);
}
