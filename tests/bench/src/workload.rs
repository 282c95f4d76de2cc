//! The reference scenes: sprites that fly, bounce off the edges and report pixel contacts.

use rand_mt::Mt;
use serde_json::json;
use spritecast_protocol::WorldRect;

use crate::scene::{Object, Scene, TICK_RATE};

const SPRITES: [&str; 8] = ["bee", "fish", "key", "ladybug", "meteor", "saw", "ship", "star"];
/// Pixels a second, along each axis.
pub const TOP_SPEED: f64 = 180.0;

#[derive(Clone, Copy, Debug)]
pub struct Workload {
    pub name: &'static str,
    pub width: u32,
    pub height: u32,
    pub objects: u32,
    pub sprite_size: u32,
}

const REFERENCE: [Workload; 5] = [
    Workload { name: "sparse", width: 1280, height: 720, objects: 50, sprite_size: 32 },
    Workload { name: "swarm", width: 1280, height: 720, objects: 1_000, sprite_size: 32 },
    Workload { name: "storm", width: 1920, height: 1080, objects: 10_000, sprite_size: 16 },
    Workload { name: "meadow", width: 5184, height: 5184, objects: 10_000, sprite_size: 32 },
    Workload { name: "field", width: 16_384, height: 16_384, objects: 100_000, sprite_size: 32 },
];

#[derive(Clone, Copy)]
pub struct Workloads {
    pub sparse: Workload,
    pub swarm: Workload,
    pub storm: Workload,
    /// A tenth of `field`, at the same density.
    pub meadow: Workload,
    pub field: Workload,
}

impl Workloads {
    /// The reference workloads, but for those that are given.
    pub fn with(others: &[Workload]) -> Self {
        let chosen = |usual: Workload| others.iter().rfind(|other| other.name == usual.name).map_or(usual, |one| *one);
        let [sparse, swarm, storm, meadow, field] = REFERENCE.map(chosen);
        Self { sparse, swarm, storm, meadow, field }
    }

    pub fn all(self) -> [Workload; 5] {
        [self.sparse, self.swarm, self.storm, self.meadow, self.field]
    }
}

impl Workload {
    /// Reads `SCENE=WIDTH,HEIGHT,OBJECTS,SPRITE`.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let (name, numbers) = text.split_once('=').unwrap_or((text, ""));
        let usual = REFERENCE.iter().find(|usual| usual.name == name);
        let name = usual.ok_or("there is no such scene; use sparse, swarm, storm, meadow or field")?.name;
        match numbers.split(',').map(str::parse).collect::<Result<Vec<u32>, _>>().as_deref() {
            Ok(&[width, height, objects @ 1..=1_000_000, sprite_size]) if sprite_size < width.min(height) => {
                Ok(Self { name, width, height, objects, sprite_size })
            }
            _ => Err("give a world larger than its sprites, and 1 to 1000000 objects, as in swarm=1280,720,2000,32"),
        }
    }

    /// What the peers show: the whole world, or the corner of one that no screen holds.
    pub fn view(self) -> WorldRect {
        let whole = self.width <= 1920 && self.height <= 1080;
        if whole { WorldRect::new(0, 0, self.width, self.height) } else { WorldRect::new(0, 0, 1280, 720) }
    }

    pub fn scene(self, seed: u64) -> Scene {
        let Self { width, height, sprite_size, .. } = self;
        let mut random = Random::new(seed);
        let object = |index| Object {
            id: format!("o{index}"),
            sprite: Some(random.choice(&SPRITES)),
            x: random.between(0.0, (width - sprite_size).into()),
            y: random.between(0.0, (height - sprite_size).into()),
            vx: random.between(-TOP_SPEED, TOP_SPEED),
            vy: random.between(-TOP_SPEED, TOP_SPEED),
            edge: Some("bounce"),
            collide: Some("pixel"),
            ..Object::default()
        };
        let files = SPRITES.map(|name| (name, format!("{name}-{sprite_size}"))).into_iter();
        let files = files.chain([("sand", "sand".into())]);
        Scene {
            width,
            height,
            tick_rate: TICK_RATE,
            background: json!({ "sprite": "sand" }),
            sprites: files.map(|(name, file)| (name.into(), json!({ "file": format!("art/{file}.png") }))).collect(),
            scripts: Default::default(),
            objects: (0..self.objects).map(object).collect(),
        }
    }
}

/// The numbers of Python's `random.Random`, so that a seed means the same scene to the peers' own tools.
pub struct Random(Mt);

impl Random {
    pub fn new(seed: u64) -> Self {
        let high = Some((seed >> 32) as u32).filter(|&high| high != 0);
        Self(Mt::new_with_key([seed as u32].into_iter().chain(high).collect::<Vec<_>>()))
    }

    fn choice<T: Copy>(&mut self, all: &[T]) -> T {
        let unused_bits = (all.len() as u32).leading_zeros();
        loop {
            if let Some(&one) = all.get((self.0.next_u32() >> unused_bits) as usize) {
                return one;
            }
        }
    }

    /// Evenly spread, to two decimal places.
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        let bits = u64::from(self.0.next_u32() >> 5) << 26 | u64::from(self.0.next_u32() >> 6);
        let exact = low + (high - low) * (bits as f64 / (1u64 << 53) as f64);
        format!("{exact:.2}").parse().expect("a number reads back")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_gives_the_objects_that_python_gives() {
        let Workloads { sparse, swarm, storm, .. } = Workloads::with(&[]);
        for (workload, seed, sprite, numbers) in [
            (sparse, 1, "fish", [571.3, 190.7, 103.33, 118.0]),
            (swarm, 0, "star", [339.93, 505.35, 149.66, -99.7]),
            (storm, (1 << 40) + 7, "star", [1627.96, 117.37, 123.48, 68.48]),
        ] {
            let last = workload.scene(seed).objects.pop().unwrap();
            assert_eq!((last.sprite, [last.x, last.y, last.vx, last.vy]), (Some(sprite), numbers));
        }
    }
}
