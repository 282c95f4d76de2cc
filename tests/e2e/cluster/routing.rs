//! Any node answers for every world.

use std::thread;

use serde_json::{Value, json};
use spritecast_tests::{Http, Nats, wait_until};

use super::{node, owner, three_nodes};

fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

#[test]
#[ignore = "needs nats-server"]
fn new_worlds_go_to_the_least_loaded_node_and_every_node_lists_them() {
    let nats = Nats::start();
    let (nodes, relay) = (three_nodes(&nats), node(&nats.url(), "r", &["--relay"]));
    for name in ["w1", "w2", "w3", "w4", "%F0%9F%8C%8D%20*.%3E"] {
        relay.world(name).put("", json!({ "paused": true })).expect(201);
    }
    for node in nodes.iter().chain([&relay]) {
        let worlds = &node.read("/v1/worlds")["worlds"];
        assert_eq!(column(worlds, "name"), json!(["main", "w1", "w2", "w3", "w4", "🌍 *.>"]));
        assert_eq!(column(worlds, "node"), json!(["a", "b", "c", "a", "b", "c"]));
        let list = &node.read("/v1/nodes")["nodes"];
        assert_eq!(column(list, "name"), json!(["a", "b", "c", "r"]));
        assert_eq!(column(list, "worlds"), json!([2, 2, 2, 0]));
        assert_eq!(column(list, "relay"), json!([false, false, false, true]));
    }

    // Neither a deleted world nor a refused one keeps a place.
    nodes[0].world("w2").delete("").expect(204);
    nodes[0].world("wrong").put("", json!({ "widht": 1 })).expect_problem(422, "width");
    wait_until("the places to be free", || column(&relay.read("/v1/nodes")["nodes"], "worlds") == json!([2, 2, 1, 0]));
    relay.world("wrong").get("").expect_problem(404, "there is no world");
    relay.world("w5").put("", json!({})).expect(201);
    assert_eq!(owner(&relay.world("w5")), "c");
}

#[test]
#[ignore = "needs nats-server"]
fn a_write_through_one_node_is_read_through_the_next() {
    let nats = Nats::start();
    let nodes = three_nodes(&nats);
    for turn in 0..30 {
        let [one, other, third] = [0, 1, 2].map(|step| nodes[(turn + step) % 3].world("brief"));
        one.put("", json!({ "paused": true })).expect(201);
        other.put("objects/a", json!({ "x": turn })).expect(201);
        assert_eq!(third.read("objects/a")["x"].as_f64(), Some(turn as f64));
        assert_eq!(one.read("/v1/worlds")["worlds"].as_array().unwrap().len(), 2);
        one.delete("").expect(204);
        other.get("objects/a").expect_problem(404, "world");
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_long_answer_has_its_length_on_every_node() {
    let nats = Nats::start();
    let nodes = three_nodes(&nats);
    nodes[0].world("large").put("", json!({ "width": 400, "height": 300 })).expect(201);
    for world in nodes.each_ref().map(|node| node.world("large")) {
        let [whole, head] = ["GET", "HEAD"].map(|method| world.send(method, "frame.bmp", "").expect(200));
        let length = whole.body.len().to_string();
        assert_eq!([whole.header("content-length"), head.header("content-length")], [Some(&*length); 2]);
        assert!(whole.body.len() > 400 * 300 && head.body.is_empty());
    }
}

#[test]
#[ignore = "needs nats-server"]
fn of_nodes_that_create_one_world_at_once_only_one_does() {
    let nats = Nats::start();
    let nodes = three_nodes(&nats);
    for round in 0..10 {
        let worlds = nodes.each_ref().map(|node| node.world(&format!("w{round}")));
        let mut statuses = thread::scope(|scope| {
            worlds
                .each_ref()
                .map(|world| scope.spawn(|| world.put("", json!({})).status))
                .map(|put| put.join().unwrap())
        });
        statuses.sort_unstable();
        assert_eq!(statuses, [200, 200, 201]);
        assert!(worlds.iter().all(|world| owner(world) == owner(&worlds[0])));
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_repeated_delete_does_not_hit_a_new_world_on_another_node() {
    let nats = Nats::start();
    let [mut a, b, c] = three_nodes(&nats);
    let keyed = c.with_header("Idempotency-Key", "gone");
    keyed.delete("").expect(204);
    a.stop("TERM").expect(0);
    assert_eq!(keyed.delete("").expect(204).header("idempotent-replayed"), Some("true"));
    b.put("", json!({})).expect(201);
    keyed.delete("").expect(204);
    b.get("").expect(200);
}

#[test]
#[ignore = "needs nats-server"]
fn a_put_beside_a_delete_creates_or_replaces_the_world() {
    let nats = Nats::start();
    let [_, b, c] = &three_nodes(&nats);
    let repeat = |node: &Http, method, body: &str, statuses: [u16; 2]| {
        for reply in (0..25).map(|_| node.send(method, "", body)) {
            assert!(statuses.contains(&reply.status), "{method}: {}", reply.text());
        }
    };
    thread::scope(|scope| {
        scope.spawn(|| repeat(b, "DELETE", "", [204, 404]));
        repeat(c, "PUT", r#"{"paused": true}"#, [200, 201]);
    });
}
