//! The log of events and its readers are bounded by bytes.

use serde_json::{Value, json};
use spritecast_tests::{Http, wait_until};

use super::{MIB, assert_within_limit, ballast, limited, reserved, scripted};

fn page(world: &Http, query: &str) -> (Vec<Value>, u64) {
    let mut page = world.read(&format!("events?{query}"));
    (serde_json::from_value(page["events"].take()).unwrap(), page["next"].as_u64().unwrap())
}

/// Makes a script emit so many events of 8 kB.
fn emit(world: &Http, events: u64) {
    let body = "for _ = 1, 10 do world.emit('text', string.rep('a', 8000)) end";
    assert!(world.put("", scripted(body)).status < 300);
    world.step(events / 10);
}

#[test]
fn old_events_give_way_to_a_script_that_emits_tables_and_a_gap_stands_for_them() {
    let server = limited("128MiB");
    let rows = "local rows = {} for i = 1, 100 do rows[i] = { name = 'the name of a player in the table', at = i } end";
    server.put("", scripted(&format!("{rows} world.emit('table', rows)"))).expect(200);
    let seq = server.step(1_700)["seq"].as_u64().unwrap();
    assert_within_limit(&server, 128 * MIB);
    assert!((7 * MIB..9 * MIB).contains(&reserved(&server, "events")));

    let (first, next) = page(&server, "type=script&limit=2");
    assert_eq!((&first[0]["type"], &first[1]["seq"]), (&json!("gap"), &json!(next)));
    assert_eq!(first[0]["seq"], next - 1);
    assert!(seq - next > 1_000, "{} events are kept", seq - next);
    let (last, _) = page(&server, &format!("after={}", seq - 1));
    assert_eq!(last[0]["data"][99], json!({"name": "the name of a player in the table", "at": 100}));
}

#[test]
fn pages_of_large_events_end_early_and_lose_nothing() {
    let server = limited("64MiB");
    emit(&server, 400);
    let (mut numbers, mut after, mut pages) = (Vec::new(), 0, 0);
    while after < 401 {
        let (events, next) = page(&server, &format!("after={after}&limit=100000"));
        numbers.extend(events.iter().map(|event| event["seq"].as_u64().unwrap()));
        (after, pages) = (next, pages + 1);
    }
    assert!(pages > 2 && numbers.into_iter().eq(1..=401));
    let streamed = server.event_stream("events?after=0").filter(|line| line.starts_with("data: "));
    let numbers = streamed.map(|line| serde_json::from_str::<Value>(&line[6..]).unwrap()["seq"].as_u64().unwrap());
    assert!(numbers.take(401).eq(1..=401));
}

#[test]
fn streams_and_polls_that_do_not_read_hold_little_and_keep_nobody_from_writing_or_reading() {
    let server = limited("256MiB");
    emit(&server, 3_000);
    let streaming = server.with_header("Accept", "text/event-stream");
    let streams: Vec<_> = (0..150).map(|_| streaming.get_unread("events?after=0")).collect();
    let polls: Vec<_> = (0..10).map(|_| server.get_unread("events?limit=100000")).collect();
    assert!(streams.iter().chain(&polls).all(|reply| reply.status == 200));

    server.put("sprites/small", json!({"width": 500, "height": 500})).expect(201);
    let mut lines = server.event_stream("events");
    server.step(1);
    assert!(lines.any(|line| line.starts_with("data: ")));
    assert_within_limit(&server, 256 * MIB);
}

#[test]
fn the_logs_of_many_worlds_share_a_part_of_the_limit() {
    let server = limited("16MiB");
    for name in 0..16 {
        let world = server.world(&name.to_string());
        emit(&world, 130);
        world.put("", json!({"paused": true})).expect(200);
    }
    assert!(reserved(&server, "events") < 7 * MIB);
    // A write that needs the room makes the first worlds give up what is beyond an equal part.
    wait_until("room", || server.put("sprites/large", ballast(1_500)).status == 201);
    assert!(reserved(&server, "events") < 3 * MIB);
    assert!(page(&server.world("0"), "type=script").0.len() > 10);
}
