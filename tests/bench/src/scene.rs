//! Scene files for the server and the peers.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use serde::Serialize;
use serde_json::{Map, Value};

use crate::Result;

pub const TICK_RATE: u32 = 60;

#[derive(Clone, Serialize)]
pub struct Scene {
    pub width: u32,
    pub height: u32,
    pub tick_rate: u32,
    pub background: Value,
    pub sprites: Map<String, Value>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub scripts: Map<String, Value>,
    pub objects: Vec<Object>,
}

/// An object of a scene. The common fields are struct fields, so that a million objects take little memory.
#[derive(Clone, Default, Serialize)]
pub struct Object {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sprite: Option<&'static str>,
    pub x: f64,
    pub y: f64,
    pub vx: f64,
    pub vy: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edge: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collide: Option<&'static str>,
    #[serde(flatten)]
    pub more: Map<String, Value>,
}

impl Object {
    /// An object with this id and these fields, and defaults otherwise.
    pub fn new(id: &str, fields: Value) -> Self {
        let mut object = Self { id: id.into(), ..Self::default() };
        object.add(fields);
        object
    }

    pub fn add(&mut self, fields: Value) {
        self.more.extend(fields.as_object().cloned().expect("fields are a JSON object"));
    }

    pub fn stop(&mut self) {
        (self.vx, self.vy) = (0.0, 0.0);
    }
}

impl Scene {
    /// The same scene, with each object changed.
    pub fn each(mut self, change: impl FnMut(&mut Object)) -> Self {
        self.objects.iter_mut().for_each(change);
        self
    }

    pub fn save(&self, folder: &Path, name: &str) -> Result<PathBuf> {
        let path = folder.join(name).with_extension("json");
        let mut file = BufWriter::new(File::create(&path)?);
        serde_json::to_writer(&mut file, self)?;
        file.flush()?;
        Ok(path)
    }
}

/// Copies the PNG files of `art` to where the scenes in `folder` look for them.
pub fn copy_art(art: &Path, folder: &Path) -> Result<()> {
    let (files, copy) = (fs::read_dir(art), folder.join("art"));
    let files = files.map_err(|error| format!("cannot read the art in {}: {error}", art.display()))?;
    fs::create_dir_all(&copy).map_err(|error| format!("cannot make {}: {error}", copy.display()))?;
    for file in files {
        let file = file?;
        if file.path().extension().is_some_and(|extension| extension == "png") {
            fs::write(copy.join(file.file_name()), fs::read(file.path())?)?;
        }
    }
    Ok(())
}
