//! Lines that show where their parents have been.

use serde_json::{Value, json};
use spritecast_protocol::{Scale, WorldRect, Zoom, render_plain};

use crate::fixture::{Fixture, square, with};

/// A red trail of half a second, 2 px wide.
fn trail(fields: Value) -> Value {
    with(json!({"id": "t", "parent": "p", "trail": 0.5, "stroke": "red", "stroke_width": 2}), fields)
}

/// A parent at 100,100 that moves right by 2 px a tick.
fn mover(fields: Value) -> Value {
    with(json!({"id": "p", "x": 100, "y": 100, "vx": 120}), fields)
}

#[test]
fn a_trail_grows_follows_and_shrinks_away() {
    let mut fixture = Fixture::of([mover(json!({})), trail(json!({"shape": {"line": []}}))]);
    assert_eq!(fixture.step(10).rect("t"), [99, 99, 22, 2]);
    assert_eq!(fixture.step(40).rect("t"), [139, 99, 62, 2]);
    assert_eq!(fixture.patch("p", json!({"vx": 0})).step(15).rect("t"), [169, 99, 32, 2]);
    assert_eq!(fixture.step(17).rect("t")[2..], [0, 0]);
    assert!(fixture.world.is_idle());
}

#[test]
fn a_jump_stays_whole_for_its_time_and_a_write_moves_no_point() {
    let mut fixture = Fixture::of([mover(json!({"vx": 0})), trail(json!({}))]);
    assert_eq!(fixture.step(200).patch("p", json!({"y": 300})).step(29).rect("t"), [99, 99, 2, 202]);
    assert_eq!(fixture.patch("p", json!({"x": 500})).rect("t"), [99, 99, 2, 202]);
    assert_eq!(fixture.step(3).rect("t"), [99, 299, 402, 2]);
}

#[test]
fn a_trail_lies_behind_its_parent_and_outside_its_clip() {
    let parent = square("p", 10, mover(json!({"anchor": [0.5, 0.5], "clip": true})));
    let mut fixture = Fixture::of([parent, trail(json!({}))]);
    fixture.step(20);
    assert_eq!([fixture.pixel(138, 100), fixture.pixel(110, 100)], [[255; 4], [255, 0, 0, 255]]);
}

#[test]
fn a_trail_follows_plain_ancestors_and_is_carried_by_groups_above_its_parent() {
    let rect = |above: Value, parent: Value, own: Value| {
        let objects = [with(json!({"id": "g"}), above), mover(with(json!({"parent": "g"}), parent)), trail(own)];
        let mut fixture = Fixture::of(objects);
        let rect @ [x, y, width, height] = fixture.step(10).rect("t");
        assert_eq!(fixture.pixel(x + width / 2, y + height / 2), [255, 0, 0, 255]);
        rect
    };
    assert_eq!(rect(json!({"vy": 60}), json!({"vx": 0}), json!({})), [99, 99, 2, 12]);
    assert_eq!(rect(json!({"vy": 60, "group": true}), json!({}), json!({})), [99, 109, 22, 2]);
    assert_eq!(rect(json!({"scale": 2, "group": true}), json!({}), json!({})), [198, 198, 44, 4]);
    assert_eq!(rect(json!({}), json!({"angle": 90, "group": true}), json!({"x": 30, "scale": 5})), [99, 129, 22, 2]);
}

#[test]
fn the_trail_of_a_marker_is_zoomed_with_the_world() {
    let mut fixture = Fixture::of([mover(json!({"keep_size": true})), trail(json!({}))]);
    let list = fixture.step(20).world.display(&[WorldRect::new(90, 99, 60, 2).into()]).remove(0);
    let picture = render_plain(&list, Scale::Zoom(Zoom::clamped(2.0)).camera(list.view)).unwrap();
    assert_eq!([15, 22, 98, 105].map(|x| picture.row(0)[x].0[0]), [0, 255, 255, 0]);
}

#[test]
fn a_gradient_runs_from_the_tail_to_the_head() {
    let mut fixture = Fixture::of([mover(json!({"vx": -120})), trail(json!({"stroke": {"linear": ["black", "red"]}}))]);
    fixture.step(20);
    assert_eq!([95, 65].map(|x| fixture.pixel(x, 100)[0]), [29, 220]);
}

#[test]
fn a_trail_starts_again_where_no_line_should_be() {
    let mut wrapping = Fixture::of([square("p", 1, mover(json!({"x": 790, "edge": "wrap"}))), trail(json!({}))]);
    assert!(wrapping.step(12).rect("t")[2] < 20);
    let mut leaping = Fixture::of([mover(json!({})), trail(json!({}))]);
    assert_eq!(leaping.step(5).patch("p", json!({"x": 1e6})).step(2).rect("t"), [1_000_001, 99, 4, 2]);
}

#[test]
fn an_export_keeps_the_points_and_a_damaged_one_drops_them() {
    let orbit = json!({"motion": {"kind": "orbit", "center": [99, 99], "radius": 50, "period": 1}, "vx": 0});
    let mut fixture = Fixture::of([mover(orbit), trail(json!({}))]);
    let (mut export, view) = (fixture.step(45).export(), WorldRect::new(0, 0, 200, 200));
    let mut resumed = Fixture::new(export.clone());
    assert!(resumed.picture(view) == fixture.picture(view));
    assert_eq!(resumed.step(20).hash(), fixture.step(20).hash());
    export["resume"]["objects"][1][3]["trail"]["samples"][0][1] = 44.into();
    assert_eq!(Fixture::new(export).rect("t")[2], 0);
}
