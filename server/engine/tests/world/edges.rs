//! Velocities, and the rules for the world's edges.

use serde_json::json;

use crate::fixture::{Fixture, assert_near, square};

#[test]
fn opposite_speeds_cover_the_same_pixels() {
    let mut fixture = Fixture::of([
        square("right", 4, json!({"x": 0.5, "vx": 6})),
        square("left", 4, json!({"x": 0.5, "vx": -6})),
        square("tenths", 4, json!({"vx": 6})),
        square("below", 4, json!({"x": -0.5})),
    ]);
    assert_eq!(fixture.step(10).rect("tenths")[0], 1);
    fixture.step(50);
    assert_eq!(["right", "left", "below"].map(|id| fixture.rect(id)[0]), [6, -6, -1]);
}

#[test]
fn acceleration_comes_before_the_move() {
    let mut fixture = Fixture::of([json!({"id": "a", "ay": 3600})]);
    assert_near(fixture.step(2).position("a"), [0.0, 3.0]);
    assert_near(fixture.velocity("a"), [0.0, 120.0]);
}

/// Objects with only a velocity are updated by other code than those with a lifetime.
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
            let object = crate::fixture::with(square("a", 10, fields), extra.clone());
            let mut fixture = Fixture::new(json!({"width": 100, "height": 100, "objects": [object]}));
            assert_near(fixture.step(1).position("a"), [to; 2]);
            assert_near(fixture.velocity("a"), [then; 2]);
        }
    }
}

#[test]
fn an_edge_terminates_what_is_wholly_outside() {
    let edge = json!({"top": "bounce", "bottom": "terminate"});
    let mut fixture = Fixture::of([square("a", 10, json!({"y": 598, "vy": 60, "edge": edge}))]);
    assert!(fixture.step(1).has("a"));
    assert_eq!(fixture.step(1).event_lines(), ["terminated a edge"]);
}

#[test]
fn edges_act_on_the_anchored_unrotated_box() {
    let fields = json!({"x": 790, "y": 50, "vx": 60, "edge": "stop", "anchor": [0.5, 0.5], "angle": 45});
    assert_near(Fixture::of([square("a", 10, fields)]).step(20).position("a"), [795.0, 50.0]);
}

#[test]
fn a_very_fast_object_bounces_as_if_it_were_reflected_edge_by_edge() {
    let object = square("a", 10, json!({"x": 13, "vx": 1_000_000, "edge": "bounce"}));
    let mut fixture = Fixture::new(json!({"width": 100, "objects": [object]}));
    let (mut x, mut speed) = (13.0, 1e6);
    for _ in 0..200 {
        x += speed / 60.0;
        while !(0.0..=90.0).contains(&x) {
            (x, speed) = (if x > 90.0 { 180.0 - x } else { -x }, -speed);
        }
        assert_near([fixture.step(1).position("a")[0], fixture.velocity("a")[0]], [x, speed]);
    }
}

#[test]
fn an_object_wider_than_the_world_stays_in_it() {
    let mut fixture =
        Fixture::new(json!({"width": 10, "objects": [square("a", 30, json!({"vx": 500, "edge": "bounce"}))]}));
    assert_near(fixture.step(9).position("a"), [-10.0, 0.0]);
}

#[test]
fn an_ever_faster_object_stays_within_what_can_be_exported() {
    let mut fixture = Fixture::of([square("a", 4, json!({"vx": 1e9, "ax": 1e9, "spin": 1e9, "collide": "pixel"}))]);
    assert_eq!(fixture.step(200).position("a")[0], 1e9);
    assert_eq!(Fixture::new(fixture.export()).hash(), fixture.hash());
}
