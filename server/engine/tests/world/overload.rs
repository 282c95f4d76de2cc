use serde_json::{Value, json};

use crate::stage::{Stage, square};

fn pile(count: usize, fields: Value) -> impl Iterator<Item = Value> {
    (0..count).map(move |n| square(&format!("p{n}"), 8, fields.clone()))
}

#[test]
fn past_the_cap_crowded_pairs_keep_their_state_and_others_are_tested() {
    let boxed = |id, x, vx| square(id, 8, json!({"x": x, "vx": vx, "collide": "box"}));
    let objects = [boxed("a", 0, 0), boxed("b", 0, 0), boxed("c", 300, 0), boxed("d", 310, -60)];
    let mut stage = Stage::new(json!({"objects": objects}));
    assert_eq!(stage.step(1).news(), ["collision a b"]);
    let crowd = pile(2000, json!({"op": "spawn", "collide": "box"}));
    stage.run(json!({"objects": crowd.collect::<Vec<_>>()})).news();
    assert_eq!(stage.step(2).news(), ["overload", "collision c d"]);
    assert_eq!(stage.contacts(), ["a b", "c d"]);
    assert_eq!(Stage::new(stage.export()).step(1).hash(), stage.step(1).hash());
    assert_eq!(stage.step(58).news(), ["separation c d", "overload"]);
}

#[test]
fn a_pile_of_blockers_is_capped_too() {
    let mut stage = Stage::of(pile(2000, json!({"vx": 60, "on_collision": "bounce", "sweep": true})));
    let overloads = stage.step(2).news().into_iter().filter(|line| line == "overload");
    assert_eq!(overloads.count(), 1);
}

#[test]
fn one_huge_object_among_many_small_ones_is_no_overload() {
    let small = (0..10_000)
        .map(|n| square(&format!("o{n}"), 8, json!({"x": n % 100 * 20, "y": n / 100 * 20, "collide": "box"})));
    let mut stage = Stage::of(small.chain([square("huge", 2000, json!({"collide": "box"}))]));
    assert_eq!((stage.step(2).world.contact_count(), stage.news().len()), (10_000, 10_000));
}
