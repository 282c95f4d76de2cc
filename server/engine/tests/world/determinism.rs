//! The same commands give the same world, whatever is cached, asleep, vectorised or shared among threads.

use fastrand::Rng;
use fearless_simd::Level;
use serde_json::{Map, Value, json};
use spritecast_engine::{Rules, Tuning, View};
use spritecast_protocol::WorldRect;

use crate::fixture::{Fixture, described, sprite, with};

const IDS: u32 = 400;

fn id(rng: &mut Rng) -> String {
    format!("o{}", rng.u32(..IDS))
}

fn point(rng: &mut Rng) -> [f64; 2] {
    [rng.f64() * 640.0 - 20.0, rng.f64() * 440.0 - 20.0]
}

fn look(rng: &mut Rng) -> Value {
    match rng.u32(..8) {
        0 => json!({"text": format!("t{}", rng.u32(..20)), "stroke": "red"}),
        1 => json!({"shape": {"ellipse": [rng.u32(1..90), 12]}, "fill": "#0f08"}),
        2 => json!({"shape": {"polygon": [[0, 0], [20, 5], [-4, 17]]}}),
        3 => json!({"sprite": "sheet"}),
        4 => json!({"sprite": "ball"}),
        _ => json!({"sprite": "dot"}),
    }
}

fn feature(rng: &mut Rng) -> Value {
    match rng.u32(..20) {
        0 | 1 => {
            json!({"vx": rng.i32(-300..300), "vy": rng.f64() * 90.0, "edge": rng.choice(["bounce", "wrap", "stop", "terminate"])})
        }
        2 => {
            json!({"vx": rng.i32(-900..900), "sweep": rng.bool(), "on_collision": rng.choice(["wait", "stop", "bounce"])})
        }
        3 => json!({"on_collision": rng.choice(["report", "terminate", "wait", "stop", "bounce"])}),
        4 => json!({"ay": 200, "edge": "bounce", "ttl": rng.f64() * 3.0}),
        5 => json!({"spin": rng.i32(-200..200), "pivot": [0.2, 1], "scale": [-1.5, 0.7]}),
        6 => json!({"motion": {"kind": "orbit", "center": point(rng), "radius": 40, "period": 1.7, "swing": 2}}),
        7 => {
            json!({"motion": {"kind": "wave", "center": 99, "amplitude": 40, "wavelength": 90}, "vx": 70, "edge": "wrap"})
        }
        8 => {
            json!({"motion": {"kind": "path", "points": [point(rng), point(rng)], "speed": 500, "face": true, "notify": true}})
        }
        9 => {
            json!({"tween": [{"duration": 0.1}, {"to": {"x": 300, "angle": 70, "scale": 2, "opacity": 0.4}, "duration": 0.4, "notify": true}]})
        }
        10 => json!({"parent": id(rng), "x": rng.i32(-9..9), "y": 3}),
        11 => json!({"screen": rng.choice(["main", "top", "hud"])}),
        12 => json!({"z": rng.i32(-2..3), "clip": true, "draggable": true, "anchor": [0.5, 0.5]}),
        13 => json!({"hits": ["t"], "tags": ["t"], "sensor": rng.bool()}),
        14 => json!({"visible": rng.bool(), "tint": "teal", "data": {"n": rng.u32(..9)}}),
        15 => look(rng),
        16 => json!({"x": point(rng)[0], "collide": rng.choice(["none", "box", "pixel"])}),
        _ => json!({"vx": 0, "vy": 0, "ay": 0, "spin": 0, "motion": null}),
    }
}

fn object(rng: &mut Rng, id: String) -> Value {
    let [x, y] = point(rng);
    with(json!({"id": id, "x": x, "y": y, "collide": "pixel"}), look(rng))
}

fn command(rng: &mut Rng) -> Value {
    let id = id(rng);
    match rng.u32(..40) {
        0 => json!({"patch_screen": ["top", {"paused": rng.bool(), "visible": rng.bool()}]}),
        1 => json!({"draw": ["dot", [{"shape": {"rect": [3, 3]}, "x": rng.u32(..9), "erase": rng.bool()}]]}),
        2 => json!({"configure": {"tick_rate": rng.choice([50, 60])}}),
        3..6 => json!({"object": {"op": "delete", "id": id}}),
        6..12 => json!({"object": with(object(rng, id), json!({"op": "put"}))}),
        12 => {
            json!({"objects": (0..90).map(|_| json!({"op": "spawn", "sprite": "dot", "ttl": 0.05})).collect::<Vec<_>>()})
        }
        _ => json!({"object": with(json!({"op": "patch", "id": id}), feature(rng))}),
    }
}

fn scene(rng: &mut Rng) -> Value {
    let sheet = with(sprite(30, 10, |x, y| x % 10 + y < x / 2 + 4), json!({"frame_size": [10, 10], "fps": 12}));
    json!({
        "width": 600, "height": 400, "background": {"sprite": "checker"},
        "sprites": {"dot": sprite(12, 9, |x, y| (x + y) % 5 != 0), "sheet": sheet},
        "screens": {"top": {}, "hud": {"fixed": true}},
        "objects": (0..IDS).map(|n| object(rng, format!("o{n}"))).collect::<Vec<_>>(),
    })
}

/// A change to an object that the first release lacks.
fn later_feature(rng: &mut Rng) -> Value {
    match rng.u32(..9) {
        0 => json!({"sprite": "runs", "animation": rng.choice([None, Some("spin"), Some("once")]), "notify": true}),
        1 => json!({"loop": rng.choice([None, Some(false), Some(true)]), "frame": rng.choice([None, None, Some(1)])}),
        2 => json!({"tiles": {
            "sprite": "sheet", "columns": 3, "cells": [0, 1, -1, 2, rng.u32(..3), 1], "solid": [1, 2],
            "animations": {"0": [[0, 0.1], [2, 0.2]]}, "orientation": rng.choice(["orthogonal", "isometric"]),
        }}),
        3 | 4 => json!({"on_collision": "slide", "ay": 900, "vx": rng.i32(-200..200), "edge": "stop"}),
        5 => json!({"hitbox": [rng.i32(-5..5), 0, rng.u32(1..40), 9], "one_way": rng.bool()}),
        6 => json!({"layout": {"direction": "row", "gap": 2}, "group": rng.bool()}),
        7 => {
            json!({"text": ["a", {"sprite": "sheet"}, {"text": "b", "weight": 700}], "parallax": rng.choice([1.0, 0.5])})
        }
        _ => {
            json!({"tween": {"to": {"y": 90, "tint": "red"}, "duration": 0.2, "ease": "bounce", "repeat": 3, "yoyo": true}})
        }
    }
}

fn any_command(rng: &mut Rng) -> Value {
    match rng.u32(..20) {
        0 => json!({"edit_tiles": [id(rng), [{"column": rng.u32(..3), "row": 0, "cell": rng.i32(-1..3)}]]}),
        1..7 => json!({"object": with(json!({"op": "patch", "id": id(rng)}), later_feature(rng))}),
        _ => command(rng),
    }
}

fn scene_with_animations(rng: &mut Rng) -> Value {
    let mut scene = scene(rng);
    let runs = json!({"animations": {"spin": [2, 0], "once": {"from": 2, "to": 0, "loop": false}}});
    scene["sprites"]["runs"] = with(scene["sprites"]["sheet"].clone(), runs);
    scene
}

/// A world that has just been loaded has nothing cached or asleep, so it is the naive twin of one that has run.
#[test]
fn a_reloaded_world_goes_on_exactly_like_the_one_that_ran() {
    let view = WorldRect::new(130, -20, 300, 200);
    for seed in 0..4 {
        let mut rng = Rng::with_seed(seed);
        let mut fixture = Fixture::new(scene_with_animations(&mut rng));
        for round in 0..20 {
            let mut reloaded =
                Fixture::with_tuning(fixture.export(), Tuning { simd: Level::baseline(), ..Tuning::default() });
            assert_eq!(reloaded.hash(), fixture.hash(), "seed {seed}, round {round}");
            for _ in 0..13 {
                for command in (0..rng.u64(..2 + seed)).map(|_| any_command(&mut rng)).collect::<Vec<_>>() {
                    assert_eq!(reloaded.try_apply(command.clone()), fixture.try_apply(command));
                }
                assert_eq!(reloaded.step(1).event_lines(), fixture.step(1).event_lines(), "seed {seed}, round {round}");
            }
            assert_eq!(reloaded.hash(), fixture.hash(), "seed {seed}, round {round}");
            assert!(
                Fixture::new(fixture.export()).picture(view) == fixture.picture(view),
                "seed {seed}, round {round}"
            );
        }
    }
}

#[test]
fn many_views_at_once_show_what_each_shows_alone() {
    let mut rng = Rng::with_seed(9);
    let mut fixture = Fixture::new(scene_with_animations(&mut rng));
    for _ in 0..10 {
        (0..8).for_each(|_| drop(fixture.try_apply(any_command(&mut rng))));
        let views: Vec<View> =
            (0..40).map(|_| WorldRect::new(rng.i32(-50..600), rng.i32(-50..400), 120, 90).into()).collect();
        let together = fixture.step(9).world.display(&views);
        for (view, list) in views.into_iter().zip(together) {
            assert_eq!(described(&fixture.world.display(&[view])[0]), described(&list));
        }
    }
}

#[test]
fn many_views_of_a_large_world_without_layers_show_what_each_shows_alone() {
    let mut rng = Rng::with_seed(4);
    let mover = |index: u32| {
        let side = if index.is_multiple_of(100) { rng.u32(1..1500) } else { 9 };
        json!({"shape": {"rect": [side, 9]}, "x": rng.i32(-900..9000), "y": rng.i32(-50..900), "vx": rng.i32(1..90)})
    };
    let mut fixture = Fixture::new(json!({"width": 9000, "objects": (0..3000).map(mover).collect::<Vec<_>>()}));
    let mut view = |width| WorldRect::new(rng.i32(-50..9000), rng.i32(-50..600), width, 90).into();
    let views: Vec<View> = (0..300).map(|index| view(if index == 70 { 8000 } else { 60 })).collect();
    let together = fixture.step(2).world.display(&views);
    assert!(together.iter().map(|list| list.items.len()).sum::<usize>() > 200);
    for (view, list) in views.into_iter().zip(together) {
        assert_eq!(described(&fixture.world.display(&[view])[0]), described(&list));
    }
}

#[test]
fn threads_instruction_sets_and_prediction_change_nothing() {
    let mut rng = Rng::with_seed(1);
    let mover = |_| json!({"sprite": "dot", "x": rng.u32(..8000), "y": rng.u32(..8000), "vx": rng.i32(-200..200), "edge": "bounce", "collide": "pixel"});
    let sprites = Map::from_iter([("dot".into(), sprite(12, 12, |x, y| x > y))]);
    let scene = json!({"width": 8000, "height": 8000, "sprites": sprites, "objects": (0..210_000).map(mover).collect::<Vec<_>>()});
    // An object that accelerates is not predicted, and an `ax` so small changes no `vx` but 0.
    let mut accelerating = scene.clone();
    let objects = accelerating["objects"].as_array_mut().unwrap().iter_mut();
    objects.filter(|object| object["vx"] != 0).for_each(|object| object["ax"] = json!(1e-200));
    let run = |scene: &Value, threads, simd| {
        let mut fixture = Fixture::with_tuning(scene.clone(), Tuning { threads, simd, ..Tuning::default() });
        let (hash, seq) = (fixture.step(18).hash(), fixture.world.seq());
        (hash, (seq, fixture.contacts()), fixture.world.predicted_object_count())
    };
    let (plain, optimised) = (run(&scene, 1, Level::baseline()), run(&scene, 4, Level::new()));
    let searched = run(&accelerating, 3, Level::new());
    assert!(plain.1.0 > 10_000 && plain.2 > 200_000 && searched.2 == 0);
    assert!(plain == optimised, "threads or instruction sets change the result");
    assert!(plain.1 == searched.1, "prediction changes the contacts");
}

fn hash_after_commands(rules: Rules, scene: fn(&mut Rng) -> Value, command: fn(&mut Rng) -> Value) -> String {
    let mut rng = Rng::with_seed(2024);
    let mut fixture = Fixture::with_tuning(scene(&mut rng), Tuning { rules, ..Tuning::default() });
    for _ in 0..1000 {
        drop(fixture.try_apply(command(&mut rng)));
        fixture.step(1);
    }
    fixture.hash()
}

/// A change of this hash means that the journals of the first release no longer replay exactly.
#[test]
fn a_scene_with_every_feature_keeps_its_hash() {
    assert_eq!(hash_after_commands(Rules::FIRST, scene, command), "929fdd75135fda21ec235e907c4a460e");
}

/// Once these rules are released, a change of this hash needs a new version of them.
#[test]
fn a_scene_with_the_later_features_keeps_its_hash() {
    assert_eq!(
        hash_after_commands(Rules::THIRD, scene_with_animations, any_command),
        "d872f067763c452ec11a5397db2f271c"
    );
}
