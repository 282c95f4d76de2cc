//! The eases, repeats and targets of tweens.

use serde_json::{Value, json};
use spritecast_engine::FeatureLevel;

use crate::fixture::{Fixture, square, with};

/// A square of 10 px whose tween has these fields, and lasts four ticks unless they say otherwise.
fn tweened(step: Value) -> Fixture {
    Fixture::of([square("a", 10, json!({"tween": with(json!({"to": {"x": 100}, "duration": 4.0 / 60.0}), step)}))])
}

fn xs(fixture: &mut Fixture, ticks: usize) -> Vec<f64> {
    (0..ticks).map(|_| (fixture.step(1).number("a", "x") * 100.0).round() / 100.0).collect()
}

#[test]
fn the_eases_have_their_published_values() {
    // Robert Penner's "out" curves, and CSS's `ease`.
    for (ease, expected) in [
        (json!("back"), [81.74, 108.77, 106.41, 100.0]),
        (json!("elastic"), [91.16, 101.56, 100.55, 100.0]),
        (json!("bounce"), [47.27, 76.56, 97.27, 100.0]),
        (json!([0.25, 0.1, 0.25, 1]), [40.85, 80.24, 96.05, 100.0]),
        (json!("cubic-bezier(.25, .1, .25, 1)"), [40.85, 80.24, 96.05, 100.0]),
    ] {
        assert_eq!(xs(&mut tweened(json!({"ease": ease})), 4), expected, "{ease}");
    }
}

#[test]
fn a_step_repeats_and_goes_back_and_then_ends() {
    let mut twice = tweened(json!({"repeat": 1, "notify": true}));
    assert_eq!(xs(&mut twice, 9), [25.0, 50.0, 75.0, 100.0, 25.0, 50.0, 75.0, 100.0, 100.0]);
    assert_eq!((twice.event_lines(), &twice.get("a")["tween"]), (vec!["arrived a".into()], &Value::Null));
    let mut yoyo = tweened(json!({"yoyo": true, "ease": "in"}));
    assert_eq!(xs(&mut yoyo, 9), [6.25, 25.0, 56.25, 100.0, 56.25, 25.0, 6.25, 0.0, 0.0]);
}

#[test]
fn an_endless_step_notifies_after_each_run_and_goes_on_in_an_export() {
    for forever in [json!("forever"), json!(true), json!(-1)] {
        let mut fixture =
            tweened(json!({"to": {"x": 100, "width": 50}, "repeat": forever, "yoyo": true, "notify": true}));
        assert_eq!(fixture.step(29).event_lines().len(), 3);
        let mut copy = Fixture::new(fixture.export());
        assert_eq!([copy.step(9).rect("a"), fixture.step(9).rect("a")], [[50, 0, 30, 10]; 2]);
        assert_eq!(copy.hash(), fixture.hash());
    }
}

#[test]
fn an_overshoot_stays_within_what_can_be_drawn_and_exported() {
    for to in [json!({"scale": 819}), json!({"width": 8_192}), json!({"height": 0, "opacity": 0})] {
        let mut fixture = tweened(json!({"to": to, "ease": "back"}));
        let rect = fixture.step(2).rect("a");
        assert!(rect[2].max(rect[3]) > 8_000 || rect[3] == 0, "{rect:?}");
        assert_eq!(Fixture::new(fixture.export()).rect("a"), rect);
    }
}

#[test]
fn a_new_look_cancels_a_tween_of_its_size() {
    let mut fixture = tweened(json!({"to": {"width": 50}}));
    assert_eq!(fixture.step(1).patch("a", json!({"shape": {"ellipse": [5, 5]}})).step(1).rect("a"), [0, 0, 5, 5]);
}

#[test]
fn a_target_or_a_curve_that_cannot_work_is_refused_with_its_cure() {
    for (look, step, expected) in [
        (json!({"text": "a"}), json!({"to": {"width": 9}}), "tween.to.width: only a rect or an ellipse has this"),
        (
            json!({"shape": {"rect": "fit"}}),
            json!({"to": {"height": 9}}),
            r#"tween.to.height: this side of the rect is"#,
        ),
        (json!({"shape": {"rect": [9, 9]}, "scale": 2}), json!({"to": {"width": 5_000}}), "past the limit of 8192"),
        (json!({}), json!({"ease": [2, 0, 0, 1]}), "ease: this curve is out of range"),
        (json!({}), json!({"ease": "bonce"}), r#"did you mean "bounce"?"#),
        (json!({}), json!({"repeat": 1.5}), r#"repeat: this is no count; use "forever""#),
    ] {
        let op = with(json!({"op": "spawn", "tween": with(json!({"duration": 1}), step)}), look);
        let error = Fixture::of([]).try_apply(json!({"object": op})).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn only_a_tween_with_something_new_needs_the_second_release() {
    let level = |step| tweened(step).world.feature_level();
    assert_eq!(level(json!({"ease": "in_out", "repeat": 0, "yoyo": false})), FeatureLevel::V1);
    let newer = [json!({"ease": "back"}), json!({"repeat": 1}), json!({"yoyo": true}), json!({"to": {"width": 1}})];
    assert_eq!(newer.map(level), [FeatureLevel::V2; 4]);
}
