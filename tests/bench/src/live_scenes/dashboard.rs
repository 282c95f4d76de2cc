//! Drives the built-in scene `dashboard`: all its metrics change once a second.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{driver::Driver, scene::TICK_RATE};

/// The id of each metric, and its usual value.
const METRICS: [(&str, f64); 14] = [
    ("sessions", 31_000.0),
    ("latency", 210.0),
    ("orders", 250.0),
    ("errors", 15.0),
    ("requests", 5_600.0),
    ("europe", 760.0),
    ("north-america", 640.0),
    ("asia", 500.0),
    ("south-america", 260.0),
    ("africa", 170.0),
    ("oceania", 100.0),
    ("cpu", 62.0),
    ("memory", 47.0),
    ("disk", 74.0),
];

pub struct Dashboard(pub Rng);

impl Driver for Dashboard {
    fn operations(&mut self, tick: u32) -> Vec<Value> {
        let patch = |(id, usual): (&str, f64)| json!({ "op": "patch", "id": id, "data": { "value": (usual * (0.75 + self.0.f64() / 2.0)).round() } });
        if tick % TICK_RATE == TICK_RATE / 2 { METRICS.map(patch).into() } else { Vec::new() }
    }
}
