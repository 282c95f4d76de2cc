//! Compares a cluster of a released and a present node with a cluster of two released nodes.

use serde_json::json;
use spritecast_protocol::{Pointer, PointerAction, ViewerMessage};
use spritecast_tests::{Nats, Server, wait_until};

use crate::{
    pair::{Pair, Target, expect_same},
    programs::{Programs, Version},
    requests::RandomRequests,
    streams::{self, ViewerPair},
};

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

/// Leaves out the nodes' loads, which are measured.
fn compare_node_lists(pair: &Pair) {
    let lists = pair.get_both("/v1/nodes").map(|reply| {
        let mut list = reply.expect(200).json();
        for node in list["nodes"].as_array_mut().expect("it is a list") {
            node["load"] = node["load"].is_number().into();
        }
        list
    });
    expect_same("/v1/nodes", lists);
}

fn compare_relayed_viewers(pair: &Pair) {
    streams::compare(pair, &["codec=pixels", "codec=sprites", "codec=sprites&view=0,0,60,50&follow=0"], 6);
    let mut player = ViewerPair::join(pair, "name=Zoe&view=10,10,80,60");
    player.send(&ViewerMessage::Key { down: true, code: "KeyA".into() }, "key");
    let press = Pointer { action: PointerAction::Down, position: [30, 30], button: 0, buttons: 1, delta: [0.0; 2] };
    player.send(&ViewerMessage::Pointer(press), "pointer");
    pair.get("viewers").expect(200);
    pair.step(2);
    player.leave();
}
