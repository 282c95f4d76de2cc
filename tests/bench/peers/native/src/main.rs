//! CPU per tick to move a scene and find its overlapping boxes, with broccoli and with rapier2d.
//! Usage: native-peers SCENE [TICKS]

use std::{collections::HashMap, error::Error, fs, path::Path};

use cpu_time::ProcessTime;
use rapier2d::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Scene {
    width: f64,
    height: f64,
    tick_rate: f64,
    sprites: HashMap<String, Sprite>,
    objects: Vec<Object>,
}

#[derive(Deserialize)]
struct Sprite {
    file: String,
}

#[derive(Deserialize)]
struct Object {
    sprite: String,
    x: f64,
    y: f64,
    vx: f64,
    vy: f64,
}

/// One object's motion along one axis.
#[derive(Clone)]
struct Axis {
    at: f64,
    step: f64,
    limit: f64,
    size: i16,
}

type Mover = [Axis; 2];

impl Axis {
    fn advance(&mut self) {
        self.at += self.step;
        if self.at < 0.0 && self.step < 0.0 {
            (self.at, self.step) = (-self.at, -self.step);
        } else if self.at > self.limit && self.step > 0.0 {
            (self.at, self.step) = (2.0 * self.limit - self.at, -self.step);
        }
    }

    fn first_pixel(&self) -> i16 {
        self.at as i16
    }

    fn last_pixel(&self) -> i16 {
        self.first_pixel() + self.size - 1
    }

    fn centre(&self) -> f32 {
        f32::from(self.first_pixel()) + f32::from(self.size) / 2.0
    }
}

fn load(path: &Path) -> Result<Vec<Mover>, Box<dyn Error>> {
    let scene: Scene = serde_json::from_slice(&fs::read(path)?)?;
    let mut sizes = HashMap::new();
    for (name, sprite) in &scene.sprites {
        let png = fs::read(path.with_file_name(&sprite.file))?;
        sizes.insert(name, [18, 22].map(|at| i16::from_be_bytes([png[at], png[at + 1]])));
    }
    let axis = |at, speed: f64, span: f64, size: i16| Axis {
        at,
        step: speed / scene.tick_rate,
        limit: span - f64::from(size),
        size,
    };
    let mover = |o: &Object| {
        let [w, h] = sizes[&o.sprite];
        [axis(o.x, o.vx, scene.width, w), axis(o.y, o.vy, scene.height, h)]
    };
    Ok(scene.objects.iter().map(mover).collect())
}

/// Times movement plus `find_pairs`, after one uncounted call that builds any lasting state.
fn measure(mut movers: Vec<Mover>, ticks: u32, mut find_pairs: impl FnMut(&[Mover]) -> usize) -> Value {
    let mut pairs = find_pairs(&movers);
    let start = ProcessTime::now();
    for _ in 0..ticks {
        movers.iter_mut().flatten().for_each(Axis::advance);
        pairs = std::hint::black_box(find_pairs(&movers));
    }
    let ms = start.elapsed().as_secs_f64() * 1e3 / f64::from(ticks);
    json!({"cpu_ms": (ms * 1e4).round() / 1e4, "box_pairs": pairs})
}

fn with_broccoli() -> impl FnMut(&[Mover]) -> usize {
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

fn with_rapier(movers: &[Mover]) -> impl FnMut(&[Mover]) -> usize + use<> {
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

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let path = args.next().ok_or("usage: native-peers SCENE [TICKS]")?;
    let ticks = args.next().map_or(Ok(60), |text| text.parse())?;
    let path = Path::new(&path);
    let movers = load(path)?;
    let report = json!({
        "peer": "native",
        "scene": path.file_stem().map(|stem| stem.to_string_lossy()),
        "ticks": ticks,
        "broccoli": measure(movers.clone(), ticks, with_broccoli()),
        "rapier2d": measure(movers.clone(), ticks, with_rapier(&movers)),
    });
    println!("{report}");
    Ok(())
}
