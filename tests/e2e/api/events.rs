use std::thread;

use serde_json::{Value, json};
use spritecast_tests::Server;

use super::column;

fn numbers(server: &Server, query: &str) -> (Value, Value) {
    let page = server.read(&format!("events?{query}"));
    (column(&page["events"], "seq"), page["next"].clone())
}

fn next_event(lines: &mut impl Iterator<Item = String>) -> Value {
    loop {
        let id = next_id(lines);
        if let Some(data) = lines.next().unwrap().strip_prefix("data: ") {
            let event: Value = serde_json::from_str(data).unwrap();
            assert_eq!(event["seq"].to_string(), id);
            return event;
        }
    }
}

fn next_id(lines: &mut impl Iterator<Item = String>) -> String {
    lines.find_map(|line| line.strip_prefix("id: ").map(String::from)).expect("an id")
}

#[test]
fn a_reader_that_is_cut_off_before_its_first_event_misses_none() {
    let server = Server::empty();
    server.post("objects", json!([{"id": "old"}, {"id": "a"}])).expect(201);
    server.delete("objects/old").expect(204);
    let opening: Vec<_> = server.event_stream("events?type=terminated").take_while(|line| !line.is_empty()).collect();
    let id = next_id(&mut opening.into_iter());
    server.delete("objects/a").expect(204);
    let mut lines = server.with_header("Last-Event-ID", &id).event_stream("events?type=terminated");
    assert_eq!(next_event(&mut lines)["id"], "a");
}

#[test]
fn events_are_filtered_and_paged() {
    let server = Server::empty();
    let ball = |id| json!({"id": id, "sprite": "ball", "collide": "box", "tags": ["t"]});
    server.post("objects", json!([ball("a"), ball("b")])).expect(201);
    server.step(1);
    server.delete("objects/a").expect(204);
    let expected = json!([
        {"seq": 1, "tick": 0, "type": "spawned", "id": "a"},
        {"seq": 2, "tick": 0, "type": "spawned", "id": "b"},
        {"seq": 3, "tick": 1, "type": "collision", "a": "a", "b": "b"},
        {"seq": 4, "tick": 1, "type": "terminated", "id": "a", "reason": "request", "tags": ["t"]},
        {"seq": 5, "tick": 1, "type": "separation", "a": "a", "b": "b"},
    ]);
    assert_eq!(server.read("events"), json!({"events": expected, "next": 5}));
    assert_eq!(numbers(&server, "after=1&limit=2"), (json!([2, 3]), json!(3)));
    assert_eq!(numbers(&server, "type=collision,terminated"), (json!([3, 4]), json!(5)));
    assert_eq!(numbers(&server, "id=b"), (json!([2, 3, 5]), json!(5)));
    assert_eq!(numbers(&server, "after=5&wait=0.05"), (json!([]), json!(5)));
}

#[test]
fn a_long_poll_is_held_until_an_event_passes_its_filter() {
    let server = Server::empty();
    thread::scope(|scope| {
        let poll = scope.spawn(|| numbers(&server, "type=terminated&wait=600"));
        for n in 0..20 {
            server.put(&format!("objects/{n}"), json!({})).expect(201);
        }
        assert!(!poll.is_finished());
        server.delete("objects/3").expect(204);
        assert_eq!(poll.join().unwrap(), (json!([21]), json!(21)));
    });
}

#[test]
fn a_stream_starts_now_or_where_it_is_told() {
    let server = Server::empty();
    server.post("objects", json!([{}, {}, {}])).expect(201);
    let mut streams = [
        server.event_stream("events"),
        server.event_stream("events?after=1"),
        server.with_header("Last-Event-ID", "2").event_stream("events?after=0"),
        server.with_header("Last-Event-ID", "999").event_stream("events"),
    ];
    server.post("objects", json!({})).expect(201);
    assert_eq!(streams.each_mut().map(|lines| next_event(lines)["seq"].clone()), [4, 2, 3, 4]);
}

#[test]
fn a_stream_is_kept_alive_outlives_a_reset_and_ends_with_its_world() {
    let server = Server::empty();
    server.post("objects", json!({})).expect(201);
    let mut lines = server.event_stream("events");
    assert!(lines.any(|line| line == ": keep-alive"));
    server.put("", json!({"paused": true})).expect(200);
    assert_eq!(next_event(&mut lines), json!({"seq": 2, "tick": 0, "type": "reset"}));
    server.delete("").expect(204);
    assert!(lines.all(|line| !line.starts_with("data")));
}

#[test]
fn a_reader_that_fell_behind_gets_one_gap() {
    let server = Server::empty();
    server.post("objects", json!(vec![json!({}); 65_540])).expect(201);
    let events = &server.read("events?limit=3")["events"];
    assert_eq!(column(events, "type"), json!(["gap", "spawned", "spawned"]));
    assert_eq!(column(events, "seq"), json!([4, 5, 6]));
    assert_eq!(server.read("events?type=collision")["events"], json!([]));
}
