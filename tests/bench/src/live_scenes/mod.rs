//! Scenes as users make them: a scene file, and a program that changes the world over HTTP.

mod city;
mod dashboard;
mod fleet;
mod overlay;
mod street_map;
mod wall;

use std::{fs, path::PathBuf};

use fastrand::Rng;
use serde_json::Value;

use self::{city::City, dashboard::Dashboard, fleet::Fleet, overlay::Overlay, wall::Wall};
use crate::{context::Bench, driver::Driver, error::Result};

pub use self::{
    fleet::{CENTRE_VIEW, TRAIL_SECONDS},
    overlay::CYCLE_SECONDS,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LiveScene {
    Demo,
    Shooter,
    Overlay,
    Dashboard,
    Wall,
    Fleet,
    FleetWithTrailField,
}

impl LiveScene {
    pub fn name(self) -> &'static str {
        match self {
            Self::Demo => "demo",
            Self::Shooter => "shooter",
            Self::Overlay => "overlay",
            Self::Dashboard => "dashboard",
            Self::Wall => "wall",
            Self::Fleet | Self::FleetWithTrailField => "fleet",
        }
    }

    /// The scene as the server's command line names it, and its driver if it has one. Every call gives the same scene
    /// and the same writes.
    pub fn prepare(self, bench: &Bench) -> Result<(PathBuf, Option<Box<dyn Driver>>)> {
        let random = Rng::with_seed(bench.seed);
        let (scene, driver): (Value, Box<dyn Driver>) = match self {
            Self::Demo | Self::Shooter => return Ok((self.name().into(), None)),
            Self::Overlay => return Ok((self.name().into(), Some(Box::new(Overlay(random))))),
            Self::Dashboard => return Ok((self.name().into(), Some(Box::new(Dashboard(random))))),
            Self::Wall => {
                let wall = Wall::new(random);
                (wall.scene(), Box::new(wall))
            }
            Self::Fleet | Self::FleetWithTrailField => {
                let city = City::new(bench.seed);
                let map = street_map::cached_file(&city, bench.seed)?;
                let fleet = Fleet::new(city, random, self == Self::FleetWithTrailField);
                (fleet.scene(&map), Box::new(fleet))
            }
        };
        let path = bench.folder().join(self.name()).with_extension("json");
        fs::write(&path, scene.to_string())?;
        Ok((path, Some(driver)))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::scene::TICK_RATE;

    /// All operations of one cycle of the overlay.
    fn operations(mut driver: impl Driver) -> Vec<Value> {
        (0..CYCLE_SECONDS * TICK_RATE).flat_map(|tick| driver.operations(tick)).collect()
    }

    #[test]
    fn the_drivers_write_at_the_documented_rates() {
        let random = || Rng::with_seed(1);
        let count = |operations: &[Value], field: &str| operations.iter().filter(|each| !each[field].is_null()).count();

        let overlay = operations(Overlay(random()));
        assert_eq!(count(&overlay, "data"), 1);
        assert_eq!(overlay.iter().filter(|each| each["op"] == "spawn" && each["parent"] == "chat").count(), 10);

        let wall = operations(Wall::new(random()));
        assert_eq!((count(&wall, "text"), count(&wall, "shape")), (20 * 10, 20 * 10));

        let mut fleet = Fleet::new(City::new(1), random(), false);
        assert_eq!(count(fleet.scene(Path::new("map.png"))["objects"].as_array().unwrap(), "keep_size"), 2_000);
        let reports: Vec<_> = (0..3 * TICK_RATE).flat_map(|tick| fleet.operations(tick)).collect();
        assert_eq!((count(&reports, "text"), count(&reports, "shape")), (2_000, 2_000));
    }
}
