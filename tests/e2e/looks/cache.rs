//! Looks are made once and kept within bounds. HTTP does not show this, so these tests hold a world of their own.

use std::{collections::BTreeMap, sync::Arc};

use spritecast_engine::{Command, World, spec::Scene};
use spritecast_protocol::Image;

use super::*;

fn world_of(objects: Value) -> World {
    let scene: Scene = serde_json::from_value(json!({ "objects": objects })).unwrap();
    World::new(scene.convert(|_| unreachable!(), |_| unreachable!()).unwrap()).unwrap()
}

fn shown(world: &mut World) -> Vec<Arc<Image>> {
    world.display(&[world.default_view().into()]).remove(0).images
}

/// The bitmaps that are shown in so many ticks, by address. They are held weakly, so only the world keeps them alive.
fn bitmaps(world: &mut World, ticks: usize) -> BTreeMap<*const Image, std::sync::Weak<Image>> {
    let mut tick = || {
        world.tick();
        shown(world).remove(0)
    };
    (0..ticks).map(|_| tick()).map(|image| (Arc::as_ptr(&image), Arc::downgrade(&image))).collect()
}

#[test]
fn a_spinning_look_shows_the_same_bitmaps_on_every_turn() {
    for (spin, ticks) in [(90, 240), (-54, 400), (100, 216), (18, 1200)] {
        let mut world = world_of(json!([{ "sprite": "checker", "x": 100, "y": 100, "spin": spin }]));
        let first = bitmaps(&mut world, ticks);
        assert!(first.len() > 200);
        assert!(bitmaps(&mut world, 5 * ticks).keys().eq(first.keys()), "spin {spin}");
    }
}

#[test]
fn a_spin_that_never_repeats_its_angles_still_has_few_bitmaps() {
    let mut world = world_of(json!([{ "sprite": "checker", "x": 100, "y": 100, "spin": 97.123 }]));
    let count = bitmaps(&mut world, 5_000).len();
    assert!((360..450).contains(&count), "{count}");
}

#[test]
fn looks_that_never_repeat_take_bounded_memory() {
    let mut world = world_of(json!([{ "id": "o", "shape": { "rect": [400, 400] } }]));
    let mut first = None;
    for round in 0..2_000 {
        let change = json!({ "op": "patch", "id": "o", "fill": format!("#{round:06x}"), "angle": round % 2 * 30 });
        world.apply(Command::Object(serde_json::from_value(change).unwrap())).unwrap();
        first.get_or_insert_with(|| Arc::downgrade(&shown(&mut world)[0]));
        assert!(world.memory() < 200 << 20, "{} bytes", world.memory());
    }
    assert!(first.unwrap().upgrade().is_none());
    world.shrink();
    assert!(world.memory() < 8 << 20);
}

#[test]
fn the_looks_in_use_have_a_limit() {
    let huge = |n: u32| json!({ "op": "spawn", "shape": { "rect": [8000, 8000 + n] } });
    let mut world = world_of(json!([]));
    let spawn = |world: &mut World, n| world.apply(Command::Object(serde_json::from_value(huge(n)).unwrap()));
    let refusal = (0..10).find_map(|n| spawn(&mut world, n).err()).unwrap();
    assert!(refusal.to_string().contains("limit of 1024 MiB"), "{refusal}");
    spawn(&mut world, 0).expect("a look that is there already costs nothing");
}
