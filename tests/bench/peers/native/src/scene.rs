//! Reads a scene file, and moves its objects.

use std::{collections::HashMap, error::Error, fs, path::Path};

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Scene {
    pub width: f64,
    pub height: f64,
    tick_rate: f64,
    pub background: Background,
    pub sprites: HashMap<String, Sprite>,
    pub objects: Vec<Object>,
}

#[derive(Deserialize)]
pub struct Background {
    pub sprite: String,
}

#[derive(Deserialize)]
pub struct Sprite {
    pub file: String,
}

#[derive(Deserialize)]
pub struct Object {
    pub sprite: String,
    x: f64,
    y: f64,
    vx: f64,
    vy: f64,
}

/// One object's motion along one axis.
#[derive(Clone)]
pub struct Axis {
    at: f64,
    step: f64,
    limit: f64,
    pub size: i16,
}

pub type Mover = [Axis; 2];

impl Axis {
    pub fn advance(&mut self) {
        self.at += self.step;
        if self.at < 0.0 && self.step < 0.0 {
            (self.at, self.step) = (-self.at, -self.step);
        } else if self.at > self.limit && self.step > 0.0 {
            (self.at, self.step) = (2.0 * self.limit - self.at, -self.step);
        }
    }

    pub fn first_pixel(&self) -> i16 {
        self.at as i16
    }

    pub fn last_pixel(&self) -> i16 {
        self.first_pixel() + self.size - 1
    }

    pub fn centre(&self) -> f32 {
        f32::from(self.first_pixel()) + f32::from(self.size) / 2.0
    }
}

pub fn load(path: &Path) -> Result<(Scene, Vec<Mover>), Box<dyn Error>> {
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
    let movers = scene.objects.iter().map(mover).collect();
    Ok((scene, movers))
}
