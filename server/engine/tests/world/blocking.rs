//! Objects that wait for, stop at and bounce off each other, and swept moves.

use serde_json::{Value, json};

use crate::fixture::{Fixture, assert_near, square, with};

fn wall(fields: Value) -> Value {
    with(json!({"id": "wall", "shape": {"rect": [2, 400]}, "x": 100, "collide": "box"}), fields)
}

#[test]
fn a_stopped_object_slides_along_a_wall_and_touches_it() {
    let mut fixture =
        Fixture::of([square("a", 10, json!({"x": 88, "vx": 180, "vy": 60, "on_collision": "stop"})), wall(json!({}))]);
    assert_eq!(fixture.step(1).event_lines(), ["collision a wall"]);
    assert_eq!((fixture.position("a"), fixture.velocity("a")), ([88.0, 1.0], [0.0, 60.0]));
    assert_eq!(fixture.step(1).event_lines(), ["separation a wall"]);
}

#[test]
fn a_bounce_reverses_only_the_blocked_axis_and_a_corner_reverses_both() {
    let ball = square("a", 10, json!({"x": 88, "y": 88, "vx": 180, "vy": 180, "on_collision": "bounce"}));
    assert_eq!(Fixture::of([wall(json!({})), ball.clone()]).step(1).velocity("a"), [-180.0, 180.0]);
    let floor = json!({"shape": {"rect": [400, 2]}, "y": 100, "collide": "box"});
    let mut fixture = Fixture::of([wall(json!({})), floor, ball]);
    assert_eq!((fixture.step(1).position("a"), fixture.velocity("a")), ([88.0; 2], [-180.0; 2]));
    assert_eq!(fixture.contacts(), ["wall _1", "wall a", "_1 a"]);
}

#[test]
fn sensors_and_objects_that_cannot_touch_block_nothing() {
    for (fields, touches) in
        [(json!({"sensor": true}), true), (json!({"hits": ["other"]}), false), (json!({"collide": "none"}), false)]
    {
        let mut fixture =
            Fixture::of([wall(fields), square("a", 10, json!({"x": 88, "vx": 180, "on_collision": "stop"}))]);
        assert_eq!((fixture.step(1).position("a")[0], fixture.contacts().len() == 1), (91.0, touches));
    }
}

#[test]
fn an_overlapping_pair_may_move_apart_but_not_closer() {
    for (speed, x) in [(-60, 94.0), (60, 95.0)] {
        let mut fixture =
            Fixture::of([wall(json!({})), square("a", 10, json!({"x": 95, "vx": speed, "on_collision": "stop"}))]);
        assert_near(fixture.step(1).position("a"), [x, 0.0]);
    }
}

#[test]
fn the_later_spawned_has_the_right_of_way() {
    let path = json!({"kind": "path", "points": [[0, 50], [100, 50]], "speed": 60});
    let mut fixture = Fixture::of([
        square("first", 10, json!({"motion": path, "on_collision": "wait"})),
        square("second", 10, json!({"x": 15, "y": 50, "on_collision": "wait"})),
    ]);
    assert_near(fixture.step(100).position("first"), [5.0, 50.0]);
    assert_eq!(fixture.event_lines(), ["collision first second"]);
    fixture.patch("second", json!({"vx": -60})).step(20);
    assert_eq!([fixture.position("first")[0], fixture.position("second")[0]].map(f64::round), [5.0, -5.0]);
    assert_near(fixture.step(1).position("first"), [6.0, 50.0]);
}

#[test]
fn a_swept_bullet_meets_a_thin_wall() {
    for (sweep, lines) in
        [(true, vec!["collision wall a", "terminated a collision", "separation wall a"]), (false, vec![])]
    {
        let bullet = square("a", 2, json!({"x": 50, "vx": 6000, "sweep": sweep, "on_collision": "terminate"}));
        assert_eq!(Fixture::of([wall(json!({})), bullet]).step(1).event_lines(), lines);
    }
}

#[test]
fn a_swept_object_ends_at_the_last_free_pixel() {
    for (from, speed, to) in [(50.5, 6000.0, [90.0, 120.0]), (142.0, -6e8, [102.0, 120.0])] {
        let fields = json!({"x": from, "y": 100, "vx": speed, "vy": f64::abs(speed) / 2.0, "sweep": true, "on_collision": "bounce"});
        let mut fixture = Fixture::of([wall(json!({})), square("a", 10, fields)]);
        assert_eq!((fixture.step(1).position("a"), fixture.velocity("a")), (to, [-speed, speed.abs() / 2.0]));
        assert_eq!(fixture.contacts(), ["wall a"]);
    }
}

#[test]
fn a_wrap_is_not_swept() {
    let bullet = square("a", 2, json!({"x": 799, "vx": 600, "edge": "wrap", "sweep": true, "collide": "box"}));
    assert_eq!(Fixture::of([wall(json!({})), bullet]).step(1).event_lines(), [""; 0]);
}

#[test]
fn a_swept_walker_slides_along_a_floor_up_to_a_wall() {
    let floor = json!({"shape": {"rect": [400, 2]}, "y": 10, "collide": "box"});
    let walker = square("a", 10, json!({"vx": 120, "ay": 600, "sweep": true, "on_collision": "stop"}));
    let mut fixture = Fixture::of([wall(json!({})), floor, walker]);
    assert_eq!(fixture.step(30).position("a").map(f64::floor), [60.0, 0.0]);
    assert_eq!((fixture.step(30).position("a").map(f64::floor), fixture.velocity("a")[0]), ([90.0, 0.0], 0.0));
}

#[test]
fn the_clock_of_a_waiting_object_stops_even_if_it_would_not_move() {
    let tween = json!([{"duration": 0.1}, {"to": {"x": 0}, "duration": 0.1}]);
    let mut fixture =
        Fixture::of([square("a", 10, json!({"x": 95, "tween": tween, "on_collision": "wait"})), wall(json!({}))]);
    fixture.step(60).patch("wall", json!({"x": 300}));
    assert_eq!(fixture.step(6).position("a")[0], 95.0);
    assert_eq!(fixture.step(7).position("a")[0], 0.0);
}
