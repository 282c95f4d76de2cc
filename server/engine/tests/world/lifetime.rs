//! Spawning and termination, and their events.

use serde_json::json;
use spritecast_engine::{EventQuery, EventType};

use crate::fixture::{Fixture, square};

#[test]
fn a_lifetime_ends_in_its_last_tick() {
    for (ttl, ticks) in [(0.0, 1), (0.001, 1), (0.1, 6), (0.5, 30), (1.01, 61)] {
        let mut fixture = Fixture::of([json!({"id": "a", "ttl": ttl})]);
        assert!(fixture.step(ticks - 1).has("a"), "{ttl}");
        assert_eq!(fixture.step(1).event_lines(), ["terminated a ttl"]);
    }
}

#[test]
fn state_tells_what_is_new_and_what_moved() {
    let mut fixture = Fixture::of([json!({"id": "a", "x": 5, "vx": 60}), json!({"id": "b"})]);
    let state = |fixture: &Fixture, id| {
        ["is_new", "has_moved", "age", "previous"].map(|key| fixture.get(id)["state"][key].clone())
    };
    assert_eq!(json!(state(&fixture, "a")), json!([true, true, 0, [5, 0]]));
    fixture.step(2);
    assert_eq!(json!(state(&fixture, "a")), json!([false, true, 2, [6, 0]]));
    assert_eq!(json!(state(&fixture, "b")), json!([false, false, 2, [0, 0]]));
    assert_eq!(state(fixture.patch("b", json!({"z": 1})), "b")[1], true);
    assert_eq!(state(fixture.step(1), "b")[1], false);
}

#[test]
fn a_marked_object_collides_once_more_and_keeps_its_first_reason() {
    let mut fixture = Fixture::of([
        square("a", 10, json!({"on_collision": "terminate", "terminate": true})),
        square("b", 10, json!({"on_collision": "terminate"})),
    ]);
    assert_eq!(
        fixture.step(1).event_lines(),
        ["collision a b", "terminated a request", "terminated b collision", "separation a b"]
    );
}

#[test]
fn a_refused_list_changes_nothing() {
    let mut fixture = Fixture::of([square("a", 10, json!({})), json!({"id": "child", "parent": "a"})]);
    let before = fixture.hash();
    let ops = json!([{"op": "spawn"}, {"op": "patch", "id": "child", "x": 9}, {"op": "delete", "id": "a"}, {"op": "spawn", "sprite": "bal"}]);
    let error = fixture.try_apply(json!({"objects": ops})).unwrap_err();
    assert_eq!(error.to_string(), r#"[3].sprite: there is no sprite "bal"; did you mean "ball"?"#);
    assert_eq!((fixture.hash(), fixture.event_lines()), (before, vec![]));
}

#[test]
fn assigned_ids_skip_taken_ones_and_never_return() {
    let mut fixture = Fixture::of([json!({}), json!({"id": "_2"})]);
    fixture.apply(json!({"object": {"op": "delete", "id": "_1"}})).apply(json!({"object": {"op": "spawn"}}));
    assert_eq!(fixture.event_lines(), ["terminated _1 request", "spawned _3"]);
}

#[test]
fn contact_events_keep_their_ids_after_the_objects_are_removed() {
    let pairs = (0..1000).map(|n| square(&format!("o{n}"), 4, json!({"x": n / 2 * 10, "collide": "box", "ttl": 0})));
    let lines = Fixture::of(pairs).step(1).event_lines();
    assert_eq!(
        [&lines[0], &lines[499], &lines[1999]],
        ["collision o0 o1", "collision o998 o999", "separation o998 o999"]
    );
}

#[test]
fn a_flood_of_contacts_loses_no_other_event_and_says_what_it_lost() {
    let mut fixture = Fixture::of((0..400).map(|n| square(&format!("o{n}"), 4, json!({"collide": "box"}))));
    fixture.apply(json!({"object": {"op": "spawn", "id": "first"}})).step(1);
    let read = |kind| fixture.world.events(&EventQuery { types: vec![kind], limit: 2, ..EventQuery::default() }).events;
    assert_eq!(json!(read(EventType::Spawned)), json!([{"seq": 1, "tick": 0, "type": "spawned", "id": "first"}]));
    let lost = 400 * 399 / 2 - 65_536;
    assert_eq!(json!(read(EventType::Collision)[0]), json!({"seq": 1 + lost, "tick": 1, "type": "gap"}));
}
