//! Patches that only move an object, which need no draft, compared with the same patches made the general way.

use fastrand::Rng;
use serde_json::{Value, json};
use spritecast_protocol::WorldRect;

use crate::fixture::{Fixture, described, square, with};

const OBJECTS: usize = 40;
const SIDE: u32 = 160;

/// Fields that give a move more to do, or that a move has to carry along. A parent has a lower number, so there is no loop.
fn some_fields(rng: &mut Rng, number: usize) -> Value {
    match rng.u32(..15) {
        0 | 1 if number > 0 => json!({"parent": format!("o{}", rng.usize(..number))}),
        2 => json!({"tween": {"to": {"x": rng.u32(..SIDE)}, "duration": 0.3}}),
        3 => json!({"on_collision": "slide", "ay": 900}),
        4 => json!({"group": true, "scale": 1.5, "angle": rng.choice([0, 30])}),
        5 => json!({"layout": {"direction": "row"}}),
        6 => json!({"viewers": ["someone"]}),
        7 => json!({"spin": 90}),
        8 => json!({"vx": 40, "edge": "bounce"}),
        9 => json!({"shape": null, "trail": 0.5, "stroke": "red"}),
        10 => json!({"motion": {"kind": "orbit", "center": [80, 80], "radius": 30, "period": 1}}),
        11 => json!({"parent": null, "tween": null, "motion": null, "spin": 0, "vx": 0}),
        12 => json!({"on_collision": "bounce", "vy": 50}),
        _ => json!({"collide": "box"}),
    }
}

fn object(rng: &mut Rng, number: usize) -> Value {
    let place = json!({"x": rng.u32(..SIDE), "y": rng.u32(..SIDE), "collide": "box"});
    with(square(&format!("o{number}"), 12, place), some_fields(rng, number))
}

/// An operation, and its twin. A field that is at its default already makes the twin of a move a general write.
fn operation(rng: &mut Rng) -> [Value; 2] {
    let number = rng.usize(..OBJECTS);
    let patch = json!({"op": "patch", "id": format!("o{number}")});
    let [x, y] = [(); 2].map(|()| f64::from(rng.u32(..4 * SIDE)) / 4.0);
    let same = match rng.u32(..24) {
        0 => with(patch, json!({"op": "delete"})),
        1..=4 => with(object(rng, number), json!({"op": "put"})),
        5..=7 => with(patch, some_fields(rng, number)),
        kind => {
            let moved =
                with(patch, [json!({"x": x}), json!({"y": y}), json!({"x": x, "y": y})][kind as usize % 3].clone());
            return [moved.clone(), with(moved, json!({"notify": false}))];
        }
    };
    [same.clone(), same]
}

#[test]
fn a_plain_move_does_what_the_general_write_does() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..12 {
        let rng = &mut Rng::with_seed(seed);
        let floor = json!({"id": "floor", "shape": {"rect": [SIDE, 9]}, "y": SIDE - 9, "collide": "box"});
        let objects: Vec<_> = (0..OBJECTS).map(|number| object(rng, number)).chain([floor]).collect();
        let mut twins = [(); 2].map(|()| Fixture::new(json!({"width": SIDE, "height": SIDE, "objects": objects})));
        for round in 0..120 {
            let batch: Vec<_> = (0..rng.usize(1..6)).map(|_| operation(rng)).collect();
            // A long pause lets objects fall asleep.
            let ticks = rng.choice([0, 0, 1, 1, 2, 20]).unwrap();
            let [quick, general] = [0, 1].map(|twin| {
                let world = &mut twins[twin];
                let outcome =
                    world.try_apply(json!({"objects": batch.iter().map(|ops| &ops[twin]).collect::<Vec<_>>()}));
                let rects: Vec<_> = (0..OBJECTS)
                    .map(|n| format!("o{n}"))
                    .filter(|id| world.has(id))
                    .map(|id| world.rect(&id))
                    .collect();
                let list = described(&world.world.display(&[WorldRect::new(0, 0, SIDE, SIDE).into()])[0]);
                let hashes = [world.hash(), world.step(ticks).hash()];
                (outcome.map_err(|error| error.to_string()), rects, list, hashes, world.events())
            });
            assert_eq!(quick, general, "seed {seed}, round {round}: {batch:?}");
            *if quick.0.is_ok() { &mut accepted } else { &mut refused } += 1;
        }
    }
    assert!(accepted > 500 && refused > 100, "{accepted} batches were accepted, and {refused} refused");
}
