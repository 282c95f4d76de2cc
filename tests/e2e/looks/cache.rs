//! Looks are made once and kept within bounds. HTTP does not show this, so these tests hold a world of their own.

use std::sync::Arc;

use spritecast_engine::{Command, World, spec::Scene};
use spritecast_protocol::display::Figure;

use super::*;

fn world_of(objects: Value) -> World {
    let scene: Scene = serde_json::from_value(json!({ "objects": objects })).unwrap();
    World::new(scene.convert(|_| unreachable!(), |_| unreachable!()).unwrap()).unwrap()
}

fn apply(world: &mut World, op: Value) -> Result<(), spritecast_engine::Error> {
    world.apply(Command::Object(serde_json::from_value(op).unwrap())).map(drop)
}

fn rect(world: &World, id: &str) -> Value {
    json!(world.object(id).unwrap())["state"]["rect"].take()
}

#[test]
fn a_spin_that_never_repeats_its_angles_still_has_few_masks() {
    let mut world = world_of(json!([{ "sprite": "checker", "x": 100, "y": 100, "spin": 97.123, "collide": "pixel" }]));
    world.skip(5_000);
    let settled = world.memory();
    world.skip(5_000);
    assert!(settled < 2 << 20 && world.memory() < settled + settled / 10, "{settled}, then {} bytes", world.memory());
}

#[test]
fn looks_that_never_repeat_take_bounded_memory() {
    let mut world = world_of(json!([{ "id": "o", "shape": { "rect": [400, 400] }, "collide": "pixel" }]));
    let mut first = None;
    for round in 0..2_000 {
        let change = json!({ "op": "patch", "id": "o", "fill": format!("#{round:06x}"), "angle": round % 2 * 30 });
        apply(&mut world, change).unwrap();
        first.get_or_insert_with(|| match world.display(&[world.default_view().into()]).remove(0).figures.remove(0) {
            Figure::Drawing(drawing) => Arc::downgrade(&drawing),
            other => panic!("a shape is {other:?}"),
        });
        assert!(world.memory() < 56 << 20, "{} bytes", world.memory());
    }
    assert!(first.unwrap().upgrade().is_none());
    world.shrink();
    assert!(world.memory() < 1 << 20);
}

fn huge(n: u32) -> Value {
    json!({ "op": "spawn", "x": 9_000 * n, "shape": { "rect": [8000, 8000 + n] }, "collide": "pixel" })
}

#[test]
fn the_looks_that_collide_by_pixel_have_a_limit() {
    let mut world = world_of(json!([]));
    let refusal = (0..10).find_map(|n| apply(&mut world, huge(n)).err()).unwrap();
    assert!(refusal.to_string().contains("limit of 1024 MiB"), "{refusal}");
    apply(&mut world, huge(0)).expect("a look that is there already costs nothing");
    for n in 0..100 {
        let scenery = json!({ "op": "spawn", "shape": { "rect": [8000, 8000 + n] } });
        apply(&mut world, scenery).expect("a look without a mask costs only its outline");
    }
}

#[test]
fn what_another_thread_still_holds_changes_no_result() {
    let run = |holds_a_snapshot: bool| {
        let mut world = world_of(json!([]));
        (0..4).for_each(|n| apply(&mut world, huge(n)).unwrap());
        let held = holds_a_snapshot.then(|| world.snapshot());
        (1..=4).for_each(|n| apply(&mut world, json!({ "op": "delete", "id": format!("_{n}") })).unwrap());
        let spinning =
            json!({ "op": "spawn", "id": "box", "shape": { "rect": [8000, 3000] }, "collide": "pixel", "spin": 600 });
        apply(&mut world, spinning).unwrap();
        world.skip(3);
        drop(held);
        rect(&world, "box")
    };
    assert_eq!(run(true), json!([-215, -1800, 8430, 6600]));
    assert_eq!(run(false), run(true));
}

#[test]
fn masks_that_turn_past_the_limit_overload_collision_and_keep_their_rects() {
    let mut world = world_of(json!([]));
    for n in 0..4 {
        apply(&mut world, json!({ "op": "spawn", "id": format!("o{n}"), "x": 20_000 * n, "shape": { "rect": [8000, 8000 + n] }, "collide": "pixel", "spin": 2_700 })).unwrap();
    }
    world.tick();
    assert_eq!(rect(&world, "o0"), json!([-1657, -1657, 11_314, 11_314]));
    let events = world.events(&spritecast_engine::EventQuery { limit: 100, ..Default::default() });
    assert_eq!(json!(events.events.last())["type"], "overload");
}
