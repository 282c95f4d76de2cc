use serde_json::json;

use crate::stage::{Stage, assert_near, square};

fn sin(degrees: f64) -> f64 {
    libm::sin(degrees.to_radians())
}

#[test]
fn orbits_and_roses_follow_their_formula() {
    let orbit =
        json!({"kind": "orbit", "center": [400, 300], "radius": [100, 50], "period": -3, "phase": 30, "ratio": [2, 3]});
    let rose = json!({"kind": "orbit", "center": [0, 0], "radius": 250, "period": 7, "swing": 10});
    let mut stage =
        Stage::of([json!({"id": "o", "motion": orbit, "vx": 99, "edge": "stop"}), json!({"id": "r", "motion": rose})]);
    for tick in 0..500 {
        let [u, v] = [-3.0, 7.0].map(|period| 360.0 * f64::from(tick) / 60.0 / period);
        assert_near(stage.at("o"), [400.0 + 100.0 * sin(30.0 + 2.0 * u), 300.0 - 50.0 * sin(120.0 + 3.0 * u)]);
        assert_near(stage.at("r"), [250.0 * sin(10.0 * v) * sin(v), -250.0 * sin(10.0 * v) * sin(v + 90.0)]);
        stage.step(1);
    }
}

#[test]
fn a_wave_takes_its_height_after_the_edge() {
    let wave = json!({"kind": "wave", "center": 300, "amplitude": 350, "wavelength": 190});
    let mut stage = Stage::of([square("a", 10, json!({"x": 20, "vx": 120, "vy": 50, "edge": "wrap", "motion": wave}))]);
    for tick in 0..500 {
        let x = f64::from((30 + 2 * tick) % 810 - 10);
        assert_near(stage.at("a"), [x, 300.0 - 350.0 * sin(360.0 * x / 190.0)]);
        stage.step(1);
    }
}

#[test]
fn paths_end_loop_and_return() {
    let on = |repeat: &str| {
        let points = json!([[0, 0], [30, 0], [30, 0], [30, 40]]);
        Stage::of([
            json!({"id": "a", "motion": {"kind": "path", "points": points, "speed": 600, "repeat": repeat, "face": true, "notify": true}}),
        ])
    };
    let mut once = on("once");
    assert_near(once.step(4).at("a"), [30.0, 10.0]);
    assert_eq!((once.number("a", "angle"), once.step(2).news()), (90.0, vec![]));
    assert_eq!(once.step(1).news(), ["arrived a"]);
    assert_eq!((once.step(5).at("a"), once.get("a").get("motion")), ([30.0, 40.0], None));
    assert_near(on("loop").step(8).at("a"), [24.0, 32.0]);
    assert_near(on("loop").step(13).at("a"), [10.0, 0.0]);
    let mut back = on("pingpong");
    assert_near(back.step(12).at("a"), [20.0, 0.0]);
    assert_eq!(back.number("a", "angle"), 180.0);
}

#[test]
fn tweens_ease_to_exactly_their_target() {
    type Ease = fn(f64) -> f64;
    let eases: [(_, Ease); 4] =
        [("linear", |u| u), ("in", |u| u * u), ("out", |u| 2.0 * u - u * u), ("in_out", |u| u * u * (3.0 - 2.0 * u))];
    for (ease, part) in eases {
        let tween = json!({"to": {"x": 0.3, "opacity": 0, "scale": [3, 2]}, "duration": 0.5, "ease": ease});
        let mut stage = Stage::of([square("a", 10, json!({"x": 100.1, "vx": 500, "vy": 60, "tween": tween}))]);
        for tick in 1..30 {
            let part = part(f64::from(tick) / 30.0);
            assert_near(stage.step(1).at("a"), [100.1 - 99.8 * part, tick.into()]);
            assert_near(
                [stage.number("a", "opacity"), stage.get("a")["scale"][0].as_f64().unwrap()],
                [1.0 - part, 1.0 + 2.0 * part],
            );
        }
        assert_eq!((stage.step(1).at("a")[0], stage.rect("a")), (0.3, [0, 30, 30, 20]));
        assert_eq!((stage.get("a").get("tween"), stage.news()), (None, vec![]));
    }
}

#[test]
fn steps_run_in_turn_and_take_the_short_way_round() {
    let turn = json!({"to": {"angle": 10}, "duration": 1, "turn": "shortest", "notify": true});
    let mut stage = Stage::of([json!({"id": "a", "angle": 350, "tween": [{"duration": 0.1}, turn]})]);
    assert_eq!(stage.step(6).number("a", "angle"), 350.0);
    assert_eq!(stage.step(45).number("a", "angle"), 365.0);
    assert_eq!((stage.step(15).number("a", "angle"), stage.news()), (10.0, vec!["arrived a".into()]));
}

#[test]
fn a_new_tween_goes_on_from_here_and_a_write_cancels_it() {
    let to = |x: i32| json!({"tween": {"to": {"x": x}, "duration": 1}});
    let mut stage = Stage::of([json!({"id": "a"})]);
    assert_near(stage.patch("a", to(60)).step(30).patch("a", to(-30)).step(1).at("a"), [29.0, 0.0]);
    assert_near(stage.patch("a", json!({"y": 5})).step(1).at("a"), [28.0, 5.0]);
    assert_near(stage.patch("a", json!({"x": 7})).step(9).at("a"), [7.0, 5.0]);
}
