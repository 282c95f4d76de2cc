//! Worlds that reach the limit on the work of collision.

use serde_json::{Value, json};

use crate::fixture::{Fixture, square};

fn pile(count: usize, fields: Value) -> impl Iterator<Item = Value> {
    (0..count).map(move |n| square(&format!("p{n}"), 8, fields.clone()))
}

#[test]
fn past_the_limit_crowded_pairs_keep_their_state_and_others_are_tested() {
    let boxed = |id, x, vx| square(id, 8, json!({"x": x, "vx": vx, "collide": "box"}));
    let objects = [boxed("a", 0, 0), boxed("b", 0, 0), boxed("c", 300, 0), boxed("d", 310, -60)];
    let mut fixture = Fixture::new(json!({"objects": objects}));
    assert_eq!(fixture.step(1).event_lines(), ["collision a b"]);
    let crowd = pile(2000, json!({"op": "spawn", "collide": "box"}));
    fixture.apply(json!({"objects": crowd.collect::<Vec<_>>()})).event_lines();
    assert_eq!(fixture.step(2).event_lines(), ["overload", "collision c d"]);
    assert_eq!(fixture.contacts(), ["a b", "c d"]);
    assert_eq!(Fixture::new(fixture.export()).step(1).hash(), fixture.step(1).hash());
    assert_eq!(fixture.step(58).event_lines(), ["separation c d", "overload"]);
}

#[test]
fn the_work_of_blocking_is_limited_too() {
    let mut fixture = Fixture::of(pile(2000, json!({"vx": 60, "on_collision": "bounce", "sweep": true})));
    let overloads = fixture.step(2).event_lines().into_iter().filter(|line| line == "overload");
    assert_eq!(overloads.count(), 1);
}

#[test]
fn one_huge_object_among_many_small_ones_is_no_overload() {
    let small = (0..10_000)
        .map(|n| square(&format!("o{n}"), 8, json!({"x": n % 100 * 20, "y": n / 100 * 20, "collide": "box"})));
    let mut fixture = Fixture::of(small.chain([square("huge", 2000, json!({"collide": "box"}))]));
    assert_eq!((fixture.step(2).world.contact_count(), fixture.event_lines().len()), (10_000, 10_000));
}
