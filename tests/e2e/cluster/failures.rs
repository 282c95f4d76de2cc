//! Nodes and NATS servers fail under writers. No answered write is lost or applied twice, and no tick has two owners.

use std::{
    thread::{self, sleep},
    time::{Duration, Instant},
};

use serde_json::json;
use spritecast_client::{Codec, Update};
use spritecast_tests::{CODECS, Nats, Server, Viewer, wait_for, wait_until};

use super::{
    JOURNAL, event_stream, node, node_names, owner, owner_index, read_when_owned, three_nodes,
    traffic::{Traffic, moving_scene},
};

/// Pauses the world, and checks that viewers who stayed connected reach its current picture.
#[track_caller]
fn expect_current_picture(node: &Server, viewers: &mut [Viewer]) {
    wait_until("a pause", || node.patch("", json!({ "paused": true })).status == 200);
    let tick = node.step(1)["tick"].as_u64().unwrap();
    for viewer in viewers {
        viewer.wait_for_tick(tick);
        viewer.expect(&node.frame());
    }
}

/// Kills the owner, so that the next one has only what is stored. Returns the index of a surviving node.
fn kill_owner(nodes: &mut [Server; 3], traffic: &Traffic, asked: usize) -> usize {
    let index = owner_index(&nodes[asked]);
    nodes[index].kill();
    traffic.wait_for_writes_through((0..3).filter(|other| *other != index));
    (index + 1) % 3
}

#[test]
#[ignore = "needs nats-server"]
fn another_node_takes_over_from_an_owner_that_is_killed() {
    let nats = Nats::start();
    let mut nodes = three_nodes(&nats);
    let traffic = Traffic::start(&nodes);
    // One of these nodes becomes the owner.
    let mut viewers = [Viewer::new(&nodes[1], Codec::Sprites), Viewer::new(&nodes[2], Codec::Pixels)];
    let mut viewer_events = event_stream(&nodes[2], "events?type=joined,left,key");
    viewers[0].run("a key", async |client| client.send_key("KeyA", true).await);
    assert_eq!(viewer_events.next().unwrap()["action"], "down");
    traffic.wait_for_writes_through(0..3);

    nodes[0].kill();
    assert_ne!(owner(&nodes[1]), "a");
    traffic.wait_for_writes_through(1..3);
    assert_eq!(traffic.check(&nodes[2]), 2);
    assert_eq!(node_names(&nodes[1]), ["b", "c"].map(String::from).into());

    // The reader is told that it may have missed something. The viewers never left, but let go of their keys.
    assert_eq!(viewer_events.next().unwrap()["type"], "gap");
    let release = viewer_events.next().unwrap();
    assert_eq!((&release["action"], &release["viewer"]), (&json!("up"), &json!(viewers[0].id())));
    expect_current_picture(&nodes[1], &mut viewers);
    assert_eq!(nodes[1].status()["viewer_count"], 2);
}

#[test]
#[ignore = "needs nats-server"]
fn an_owner_that_wakes_after_15_seconds_owns_nothing() {
    let nats = Nats::start();
    let mut nodes = three_nodes(&nats);
    let traffic = Traffic::start(&nodes);
    let mut viewers = [0, 1].map(|index| Viewer::new(&nodes[index], Codec::Sprites));

    nodes[0].process().signal("STOP");
    let stopped = Instant::now();
    let new_owner = owner(&nodes[1]);
    assert_ne!(new_owner, "a");
    nodes[1].put("objects/meanwhile", json!({})).expect(201);
    thread::scope(|scope| {
        // These requests wait in the stopped node's sockets, and are the first that it sees.
        let read = scope.spawn(|| nodes[0].get("objects/meanwhile"));
        let write = scope.spawn(|| nodes[0].put("objects/meanwhile", json!({})));
        sleep(Duration::from_secs(15).saturating_sub(stopped.elapsed()));
        nodes[0].process().signal("CONT");
        [read, write]
            .map(|thread| thread.join().unwrap().status)
            .iter()
            .for_each(|status| assert!([200, 503].contains(status)));
    });
    traffic.wait_for_writes_through(0..3);
    assert_eq!(owner(&nodes[0]), new_owner);
    wait_until("it to join again", || node_names(&nodes[2]).len() == 3);
    assert_eq!(traffic.check(&nodes[0]), 2);
    expect_current_picture(&nodes[0], &mut viewers);

    drop(viewers);
    let (hash, index) = (nodes[0].hash(), owner_index(&nodes[0]));
    nodes[index].kill();
    assert_eq!(
        read_when_owned(&nodes[0], "?hash=true")["hash"],
        hash,
        "the journal has something that the owner lacked"
    );
}

#[test]
#[ignore = "needs nats-server"]
fn while_nats_is_away_writes_are_refused_and_viewers_keep_their_picture() {
    let mut nats = Nats::start();
    let mut nodes = three_nodes(&nats);
    let traffic = Traffic::start(&nodes);
    let mut viewers = [0, 1].map(|index| Viewer::new(&nodes[index], CODECS[index]));

    nats.kill();
    for node in &nodes {
        wait_until("it to notice", || node.process().stderr().contains("the connection to NATS is lost"));
        let refusal = node.put("objects/refused", json!({})).expect_problem(503, "NATS");
        assert_eq!(refusal.header("retry-after"), Some("1"));
        node.get("/healthz").expect(200);
    }
    wait_until("the lease to run out", || nodes[0].get("").status == 503);
    for viewer in &mut viewers {
        let mut last = None;
        viewer.until("two heartbeats with one tick", |client, update| {
            update == Update::Heartbeat && last.replace(client.tick()) == Some(client.tick())
        });
    }
    nats.restart();
    traffic.wait_for_writes_through(0..3);
    assert_eq!(owner(&nodes[1]), "a");
    nodes[1].get("objects/refused").expect(404);

    // This time NATS is back before the leases run out.
    nats.restart();
    traffic.wait_for_writes_through(0..3);
    let survivor = kill_owner(&mut nodes, &traffic, 1);
    assert_eq!(traffic.check(&nodes[survivor]), 2);
    expect_current_picture(&nodes[survivor], &mut viewers[1..]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_write_that_nats_hangs_on_is_applied_once_and_no_tick_is_taken_back() {
    let nats = Nats::start();
    let owner = node(&nats.url(), "a", &[]);
    owner.put("", moving_scene()).expect(200);
    let keyed = owner.with_header("Idempotency-Key", "once");
    nats.process().signal("STOP");
    let mut shown = 0;
    thread::scope(|scope| {
        let write = scope.spawn(|| keyed.post("objects", json!({ "tags": ["once"] })));
        wait_until("the write to be refused", || {
            shown = shown.max(owner.get("").json()["tick"].as_u64().unwrap_or(0));
            write.is_finished()
        });
        write.join().unwrap().expect_problem(503, "NATS");
    });
    nats.process().signal("CONT");
    wait_until("the write to be answered", || keyed.post("objects", json!({ "tags": ["once"] })).status == 201);
    let page = read_when_owned(&owner, "objects?tag=once");
    assert_eq!(page["objects"].as_array().unwrap().len(), 1);
    assert!(page["tick"].as_u64().unwrap() >= shown, "{page} follows tick {shown}");
}

#[test]
#[ignore = "needs nats-server"]
fn the_cluster_outlives_one_of_three_nats_servers() {
    let mut nats_servers = Nats::cluster_of_three();
    let mut nodes = [("a", 0), ("b", 1), ("c", 2)].map(|(name, index)| node(&nats_servers[index].url(), name, &[]));
    let traffic = Traffic::start(&nodes);
    let leader = wait_for("a leader", || nats_servers.iter().position(|nats| nats.leads(JOURNAL)));
    assert_eq!(nats_servers[leader].stream(JOURNAL)["cluster"]["replicas"].as_array().unwrap().len(), 2);

    // The next owner has to read each of these from the object store.
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..12 {
        let heavy =
            |_| json!({ "data": std::iter::repeat_with(|| random.alphanumeric()).take(10_000).collect::<String>() });
        nodes[1].post("objects", (0..12).map(heavy).collect()).expect(201);
    }

    nats_servers[leader].kill();
    traffic.wait_for_writes_through(0..3);
    let survivor = kill_owner(&mut nodes, &traffic, 0);
    assert!(traffic.check(&nodes[survivor]) >= 2);
}

#[test]
#[ignore = "needs nats-server"]
fn the_list_of_worlds_does_not_wait_for_a_hung_node_that_owns_none() {
    let nats = Nats::start();
    let [_owner, hung, asked] = three_nodes(&nats);
    hung.process().signal("STOP");
    // Each list that waited for the node would take more than half of its lease.
    for _ in 0..4 {
        assert_eq!(asked.read("/v1/worlds")["worlds"][0]["name"], "main");
    }
    assert!(node_names(&asked).contains("b"), "the lists came only after the node had lost its lease");
}
