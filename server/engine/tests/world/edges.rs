use serde_json::json;

use crate::stage::{Stage, assert_near, square};

#[test]
fn opposite_speeds_cover_the_same_pixels() {
    let mut stage = Stage::of([
        square("right", 4, json!({"x": 0.5, "vx": 6})),
        square("left", 4, json!({"x": 0.5, "vx": -6})),
        square("tenths", 4, json!({"vx": 6})),
        square("below", 4, json!({"x": -0.5})),
    ]);
    assert_eq!(stage.step(10).rect("tenths")[0], 1);
    stage.step(50);
    assert_eq!(["right", "left", "below"].map(|id| stage.rect(id)[0]), [6, -6, -1]);
}

#[test]
fn acceleration_comes_before_the_move() {
    let mut stage = Stage::of([json!({"id": "a", "ay": 3600})]);
    assert_near(stage.step(2).at("a"), [0.0, 3.0]);
    assert_near(stage.velocity("a"), [0.0, 120.0]);
}

/// Objects with only a velocity take another way through the engine than those with a lifetime.
#[test]
fn each_rule_acts_at_each_side() {
    for extra in [json!({}), json!({"ttl": 100})] {
        for (edge, from, speed, to, then) in [
            ("bounce", 88.0, 300.0, 87.0, -300.0),
            ("bounce", 2.0, -300.0, 3.0, 300.0),
            ("stop", 88.0, 300.0, 90.0, 0.0),
            ("stop", 2.0, -300.0, 0.0, 0.0),
            ("wrap", 96.0, 300.0, -9.0, 300.0),
            ("wrap", -6.0, -300.0, 99.0, -300.0),
            ("wrap", 94.0, 300.0, 99.0, 300.0),
            ("pass", 99.0, 300.0, 104.0, 300.0),
            ("bounce", -5.0, 60.0, -4.0, 60.0),
        ] {
            let fields = json!({"x": from, "y": from, "vx": speed, "vy": speed, "edge": edge});
            let object = crate::stage::with(square("a", 10, fields), extra.clone());
            let mut stage = Stage::new(json!({"width": 100, "height": 100, "objects": [object]}));
            assert_near(stage.step(1).at("a"), [to; 2]);
            assert_near(stage.velocity("a"), [then; 2]);
        }
    }
}

#[test]
fn an_edge_terminates_what_is_wholly_outside() {
    let edge = json!({"top": "bounce", "bottom": "terminate"});
    let mut stage = Stage::of([square("a", 10, json!({"y": 598, "vy": 60, "edge": edge}))]);
    assert!(stage.step(1).has("a"));
    assert_eq!(stage.step(1).news(), ["terminated a edge"]);
}

#[test]
fn edges_act_on_the_anchored_unturned_box() {
    let fields = json!({"x": 790, "y": 50, "vx": 60, "edge": "stop", "anchor": [0.5, 0.5], "angle": 45});
    assert_near(Stage::of([square("a", 10, fields)]).step(20).at("a"), [795.0, 50.0]);
}

#[test]
fn a_very_fast_object_bounces_as_if_it_were_folded_step_by_step() {
    let object = square("a", 10, json!({"x": 13, "vx": 1_000_000, "edge": "bounce"}));
    let mut stage = Stage::new(json!({"width": 100, "objects": [object]}));
    let (mut x, mut speed) = (13.0, 1e6);
    for _ in 0..200 {
        x += speed / 60.0;
        while !(0.0..=90.0).contains(&x) {
            (x, speed) = (if x > 90.0 { 180.0 - x } else { -x }, -speed);
        }
        assert_near([stage.step(1).at("a")[0], stage.velocity("a")[0]], [x, speed]);
    }
}

#[test]
fn an_object_wider_than_the_world_stays_in_it() {
    let mut stage =
        Stage::new(json!({"width": 10, "objects": [square("a", 30, json!({"vx": 500, "edge": "bounce"}))]}));
    assert_near(stage.step(9).at("a"), [-10.0, 0.0]);
}

#[test]
fn a_runaway_is_held_where_it_can_still_be_exported() {
    let mut stage = Stage::of([square("a", 4, json!({"vx": 1e9, "ax": 1e9, "spin": 1e9, "collide": "pixel"}))]);
    assert_eq!(stage.step(200).at("a")[0], 1e9);
    assert_eq!(Stage::new(stage.export()).hash(), stage.hash());
}
