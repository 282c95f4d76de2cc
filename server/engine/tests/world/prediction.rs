//! Worlds of objects that fly straight, whose contacts are predicted, compared with worlds that are searched in every tick.

use fastrand::Rng;
use fearless_simd::Level;
use serde_json::{Map, Value, json};
use spritecast_engine::Tuning;

use crate::fixture::{Fixture, sprite, square, with};

const SIDE: u32 = 1_400;
const MOVERS: usize = 1_500;

/// Speeds that land on the edges of pixels, that are too fast for a long prediction, and any others.
fn speed(rng: &mut Rng, most: f64) -> f64 {
    match rng.u32(..8) {
        0 => f64::from(rng.i32(-6..=6) * 20),
        1 => 0.0,
        _ => (2.0 * rng.f64() - 1.0) * most,
    }
}

fn mover(rng: &mut Rng, id: String, most_speed: f64) -> Value {
    let [x, y] = [(); 2].map(|()| f64::from(rng.u32(..4 * SIDE)) / 4.0 - 50.0);
    let (sprite, collide) = rng.choice([(0, "pixel"), (1, "pixel"), (1, "box"), (2, "pixel"), (3, "box")]).unwrap();
    json!({
        "id": id, "sprite": format!("s{sprite}"), "collide": collide, "x": x, "y": y,
        "vx": speed(rng, most_speed), "vy": speed(rng, most_speed), "edge": rng.choice(["pass", "bounce", "wrap"]),
    })
}

/// `accelerating` movers are never predicted. An `ax` so small changes no velocity but 0, and no pixel.
fn scene(seed: u64, most_speed: f64, accelerating: bool) -> Value {
    let rng = &mut Rng::with_seed(seed);
    let sizes = [[32, 32], [16, 9], [3, 31], [25, 1]];
    let sprites: Map<_, _> =
        (0..).zip(sizes).map(|(n, [w, h])| (format!("s{n}"), sprite(w, h, |_, _| rng.u32(..9) == 0))).collect();
    let mut objects: Vec<_> = (0..MOVERS).map(|n| mover(rng, format!("o{n}"), most_speed)).collect();
    for object in objects.iter_mut().filter(|object| accelerating && object["vx"] != 0.0) {
        object["ax"] = json!(1e-200);
    }
    // Walls, which fall asleep, and objects that take the general test.
    let place = |rng: &mut Rng| json!({"x": rng.u32(..SIDE), "y": rng.u32(..SIDE), "collide": "box"});
    // With an even seed, the world has too many small masks for a table of their Minkowski differences.
    let least_side = if seed.is_multiple_of(2) { 10 } else { 32 };
    objects.extend((0..45).map(|n| square(&format!("wall{n}"), least_side + 2 * n, place(rng))));
    objects.extend((0..5).map(|n| with(mover(rng, format!("picky{n}"), most_speed), json!({"hits": ["t"]}))));
    objects.push(with(mover(rng, "bouncer".into(), most_speed), json!({"on_collision": "bounce"})));
    json!({"width": SIDE, "height": SIDE, "sprites": sprites, "objects": objects})
}

/// A write that may leave an object where it was predicted, but changes what it touches.
fn disturbance(rng: &mut Rng, tick: usize, most_speed: f64) -> Value {
    let id = format!("o{}", rng.usize(..MOVERS));
    let fields = match rng.u32(..11) {
        0 => return json!({"op": "delete", "id": id}),
        1 => return with(mover(rng, format!("new{tick}"), most_speed), json!({"op": "upsert"})),
        // Each of these shapes has a bitmap of its own, which takes over the index of the last.
        2..=4 => {
            return json!({"op": "patch", "id": format!("o{}", tick % 3), "sprite": null, "shape": {"rect": [1 + rng.u32(..32), 32]}});
        }
        5 => json!({"sprite": "s0", "shape": null}),
        6 => json!({"collide": rng.choice(["none", "box", "pixel"])}),
        7 => json!({"hitbox": [-5, -5, 12, 12]}),
        8 => json!({"hits": ["t"], "tags": ["t"]}),
        9 => json!({"x": 65_536 * rng.i32(0..2) + rng.i32(0..900)}),
        _ => json!({"vy": speed(rng, most_speed)}),
    };
    with(json!({"op": "patch", "id": id}), fields)
}

#[test]
fn predicted_contacts_and_events_equal_those_of_a_search_in_every_tick() {
    for (seed, most_speed, simd) in [(1, 200.0, Level::new()), (2, 450.0, Level::new()), (3, 30.0, Level::baseline())] {
        let mut predicted = Fixture::with_tuning(scene(seed, most_speed, false), Tuning { simd, ..Tuning::default() });
        let (mut searched, mut rng) = (Fixture::new(scene(seed, most_speed, true)), Rng::with_seed(seed));
        let mut predicted_ticks = 0;
        for tick in 0..100 {
            let mut ops = vec![disturbance(&mut rng, tick, most_speed)];
            if tick == 70 {
                // So many gaps make the store compact its slots.
                ops = (100..550).map(|n| json!({"op": "delete", "id": format!("o{n}")})).collect();
            }
            for op in ops {
                let command = json!({"object": op});
                assert_eq!(predicted.try_apply(command.clone()).is_ok(), searched.try_apply(command).is_ok());
            }
            assert_eq!(predicted.step(1).contacts(), searched.step(1).contacts(), "seed {seed}, tick {tick}");
            assert_eq!(predicted.event_lines(), searched.event_lines(), "seed {seed}, tick {tick}");
            predicted_ticks += usize::from(predicted.world.predicted_object_count() > MOVERS / 2);
            assert_eq!(searched.world.predicted_object_count(), 0);
        }
        assert!(predicted_ticks > 70 && predicted.contacts().len() > 50, "seed {seed} tests little: {predicted_ticks}");
    }
}

#[test]
fn a_world_whose_objects_all_turn_is_soon_left_to_the_search_and_later_predicted_again() {
    let mut fixture = Fixture::new(scene(4, 100.0, false));
    assert!(fixture.step(2).world.predicted_object_count() >= MOVERS * 9 / 10);
    let turns = (0..MOVERS).map(|n| json!({"op": "patch", "id": format!("o{n}"), "vy": 150}));
    fixture.apply(json!({"objects": turns.collect::<Vec<_>>()}));
    assert_eq!(fixture.step(2).world.predicted_object_count(), 0);
    assert!(fixture.step(20).world.predicted_object_count() >= MOVERS * 9 / 10);
}

#[test]
fn an_overload_among_predicted_objects_is_that_of_a_world_that_was_just_loaded() {
    let mut fixture = Fixture::new(scene(5, 100.0, false));
    fixture.step(3).event_lines();
    let pile = (0..150).map(|n| square(&format!("p{n}"), 700, json!({"op": "spawn", "collide": "box"})));
    fixture.apply(json!({"objects": pile.collect::<Vec<_>>()}));
    let mut loaded = Fixture::new(fixture.export());
    assert_eq!(fixture.step(1).hash(), loaded.step(1).hash());
    assert!(fixture.event_lines().contains(&"overload".into()));
}

#[test]
fn tiny_objects_are_predicted_unless_a_large_one_would_crowd_them_into_its_cell() {
    let grains = || {
        (0..4_000)
            .map(|n| square(&format!("g{n}"), 1, json!({"x": n % 64 * 2, "y": n / 64 * 2, "vx": 1, "collide": "box"})))
    };
    let rock = square("rock", 32, json!({"x": 500, "vx": 1, "collide": "box"}));
    assert!(Fixture::of(grains()).step(2).world.predicted_object_count() > 3_900);
    assert_eq!(Fixture::of(grains().chain([rock])).step(2).world.predicted_object_count(), 0);
}
