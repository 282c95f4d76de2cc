//! Finds overlapping boxes, with broccoli and with rapier2d.

use cpu_time::ProcessTime;
use rapier2d::prelude::*;
use serde_json::{Value, json};

use crate::scene::{Axis, Mover};

/// Times movement plus `find_pairs`, after one uncounted call that builds any lasting state.
pub fn measure(mut movers: Vec<Mover>, ticks: u32, mut find_pairs: impl FnMut(&[Mover]) -> usize) -> Value {
    let mut pairs = find_pairs(&movers);
    let start = ProcessTime::now();
    for _ in 0..ticks {
        movers.iter_mut().flatten().for_each(Axis::advance);
        pairs = std::hint::black_box(find_pairs(&movers));
    }
    let ms = start.elapsed().as_secs_f64() * 1e3 / f64::from(ticks);
    json!({"cpu_ms": (ms * 1e4).round() / 1e4, "box_pairs": pairs})
}

pub fn with_broccoli() -> impl FnMut(&[Mover]) -> usize {
    let (mut boxes, mut pairs) = (Vec::new(), Vec::new());
    move |movers| {
        // The boxes stay in the order of the last tree, which makes the next one cheaper to build.
        if boxes.is_empty() {
            boxes.extend((0..movers.len() as u32).map(|index| (broccoli::rect(0, 0, 0, 0), index)));
        }
        for (rect, index) in &mut boxes {
            let [x, y] = &movers[*index as usize];
            *rect = broccoli::rect(x.first_pixel(), x.last_pixel(), y.first_pixel(), y.last_pixel());
        }
        pairs.clear();
        broccoli::Tree::new(&mut boxes).find_colliding_pairs(|a, b| pairs.push((a.1, b.1)));
        pairs.len()
    }
}

pub fn with_rapier(movers: &[Mover]) -> impl FnMut(&[Mover]) -> usize + use<> {
    let (mut pipeline, mut islands) = (CollisionPipeline::new(), IslandManager::new());
    let (mut broad, mut narrow) = (BroadPhaseBvh::new(), NarrowPhase::new());
    let (mut bodies, mut colliders) = (RigidBodySet::new(), ColliderSet::new());
    // A little smaller than the sprite, so that boxes which only share an edge do not count.
    let half = |axis: &Axis| f32::from(axis.size) / 2.0 - 0.25;
    let sensor = |[x, y]: &Mover| {
        ColliderBuilder::cuboid(half(x), half(y)).sensor(true).active_collision_types(ActiveCollisionTypes::all())
    };
    let handles: Vec<_> = movers.iter().map(|mover| colliders.insert(sensor(mover))).collect();
    move |movers| {
        for (handle, [x, y]) in handles.iter().zip(movers) {
            colliders[*handle].set_translation(Vector::new(x.centre(), y.centre()));
        }
        pipeline.step(0.0, &mut islands, &mut broad, &mut narrow, &mut bodies, &mut colliders, &(), &());
        narrow.intersection_pairs().filter(|(_, _, touching)| *touching).count()
    }
}
