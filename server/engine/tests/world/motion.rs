//! Orbits, waves, paths and tweens.

use serde_json::json;

use crate::fixture::{Fixture, assert_near, square};

fn sin(degrees: f64) -> f64 {
    libm::sin(degrees.to_radians())
}

#[test]
fn orbits_and_roses_follow_their_formula() {
    let orbit =
        json!({"kind": "orbit", "center": [400, 300], "radius": [100, 50], "period": -3, "phase": 30, "ratio": [2, 3]});
    let rose = json!({"kind": "orbit", "center": [0, 0], "radius": 250, "period": 7, "swing": 10});
    let mut fixture = Fixture::of([
        json!({"id": "o", "motion": orbit, "vx": 99, "edge": "stop"}),
        json!({"id": "r", "motion": rose}),
    ]);
    for tick in 0..500 {
        let [u, v] = [-3.0, 7.0].map(|period| 360.0 * f64::from(tick) / 60.0 / period);
        assert_near(fixture.position("o"), [400.0 + 100.0 * sin(30.0 + 2.0 * u), 300.0 - 50.0 * sin(120.0 + 3.0 * u)]);
        assert_near(fixture.position("r"), [250.0 * sin(10.0 * v) * sin(v), -250.0 * sin(10.0 * v) * sin(v + 90.0)]);
        fixture.step(1);
    }
}

#[test]
fn a_wave_takes_its_height_after_the_edge() {
    let wave = json!({"kind": "wave", "center": 300, "amplitude": 350, "wavelength": 190});
    let mut fixture =
        Fixture::of([square("a", 10, json!({"x": 20, "vx": 120, "vy": 50, "edge": "wrap", "motion": wave}))]);
    for tick in 0..500 {
        let x = f64::from((30 + 2 * tick) % 810 - 10);
        assert_near(fixture.position("a"), [x, 300.0 - 350.0 * sin(360.0 * x / 190.0)]);
        fixture.step(1);
    }
}

#[test]
fn paths_end_loop_and_return() {
    let on = |repeat: &str| {
        let points = json!([[0, 0], [30, 0], [30, 0], [30, 40]]);
        Fixture::of([
            json!({"id": "a", "motion": {"kind": "path", "points": points, "speed": 600, "repeat": repeat, "face": true, "notify": true}}),
        ])
    };
    let mut once = on("once");
    assert_near(once.step(4).position("a"), [30.0, 10.0]);
    assert_eq!((once.number("a", "angle"), once.step(2).event_lines()), (90.0, vec![]));
    assert_eq!(once.step(1).event_lines(), ["arrived a"]);
    assert_eq!((once.step(5).position("a"), once.get("a").get("motion")), ([30.0, 40.0], None));
    assert_near(on("loop").step(8).position("a"), [24.0, 32.0]);
    assert_near(on("loop").step(13).position("a"), [10.0, 0.0]);
    let mut back = on("pingpong");
    assert_near(back.step(12).position("a"), [20.0, 0.0]);
    assert_eq!(back.number("a", "angle"), 180.0);
}

#[test]
fn tweens_ease_to_exactly_their_target() {
    type Ease = fn(f64) -> f64;
    let eases: [(_, Ease); 4] =
        [("linear", |u| u), ("in", |u| u * u), ("out", |u| 2.0 * u - u * u), ("in_out", |u| u * u * (3.0 - 2.0 * u))];
    for (ease, part) in eases {
        let tween = json!({"to": {"x": 0.3, "opacity": 0, "scale": [3, 2]}, "duration": 0.5, "ease": ease});
        let mut fixture = Fixture::of([square("a", 10, json!({"x": 100.1, "vx": 500, "vy": 60, "tween": tween}))]);
        for tick in 1..30 {
            let part = part(f64::from(tick) / 30.0);
            assert_near(fixture.step(1).position("a"), [100.1 - 99.8 * part, tick.into()]);
            assert_near(
                [fixture.number("a", "opacity"), fixture.get("a")["scale"][0].as_f64().unwrap()],
                [1.0 - part, 1.0 + 2.0 * part],
            );
        }
        assert_eq!((fixture.step(1).position("a")[0], fixture.rect("a")), (0.3, [0, 30, 30, 20]));
        assert_eq!((fixture.get("a").get("tween"), fixture.event_lines()), (None, vec![]));
    }
}

#[test]
fn steps_run_in_turn_and_take_the_short_way_round() {
    let turn = json!({"to": {"angle": 10}, "duration": 1, "turn": "shortest", "notify": true});
    let mut fixture = Fixture::of([json!({"id": "a", "angle": 350, "tween": [{"duration": 0.1}, turn]})]);
    assert_eq!(fixture.step(6).number("a", "angle"), 350.0);
    assert_eq!(fixture.step(45).number("a", "angle"), 365.0);
    assert_eq!((fixture.step(15).number("a", "angle"), fixture.event_lines()), (10.0, vec!["arrived a".into()]));
}

#[test]
fn a_new_tween_goes_on_from_here_and_a_write_cancels_it() {
    let to = |x: i32| json!({"tween": {"to": {"x": x}, "duration": 1}});
    let mut fixture = Fixture::of([json!({"id": "a"})]);
    assert_near(fixture.patch("a", to(60)).step(30).patch("a", to(-30)).step(1).position("a"), [29.0, 0.0]);
    assert_near(fixture.patch("a", json!({"y": 5})).step(1).position("a"), [28.0, 5.0]);
    assert_near(fixture.patch("a", json!({"x": 7})).step(9).position("a"), [7.0, 5.0]);
}
