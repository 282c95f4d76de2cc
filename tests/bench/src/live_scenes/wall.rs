//! A wall display: 20 tiles, each with a number and a sparkline or a gauge, which all change once a second.

use std::collections::VecDeque;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{driver::Driver, scene::TICK_RATE};

const COLUMNS: usize = 5;
const TILE_SIZE: [usize; 2] = [244, 156];
const GAP: usize = 10;
const HEADER_HEIGHT: usize = 56;
const GAUGE_CENTRE: [usize; 2] = [164, 138];
const SPARKLINE_POINTS: usize = 60;
const COLORS: [&str; 5] = ["#4db5ff", "#4cd98a", "#ffc53d", "#c08bff", "#ff7a8a"];

/// A tile's title, its unit and the largest value. Percentages have a gauge.
const METRICS: [(&str, &str, f64); 20] = [
    ("Requests", "/s", 9_000.0),
    ("Latency, median", " ms", 80.0),
    ("Latency, 99%", " ms", 900.0),
    ("Errors", "/s", 40.0),
    ("CPU, web", "%", 100.0),
    ("Sessions", "", 48_000.0),
    ("Sign-ins", "/min", 700.0),
    ("Cache hits", "%", 100.0),
    ("Queries", "/s", 22_000.0),
    ("Replica lag", " ms", 400.0),
    ("CPU, database", "%", 100.0),
    ("Queue depth", "", 3_000.0),
    ("Jobs done", "/s", 650.0),
    ("Workers busy", "%", 100.0),
    ("Orders", "/min", 320.0),
    ("Traffic in", " Mb/s", 800.0),
    ("Memory", "%", 100.0),
    ("Traffic out", " Mb/s", 4_000.0),
    ("Disk writes", "/s", 6_000.0),
    ("Disk busy", "%", 100.0),
];

pub struct Wall {
    random: Rng,
    /// For each tile, its last values as shares of the largest, oldest first.
    histories: Vec<VecDeque<f64>>,
}

impl Wall {
    pub fn new(random: Rng) -> Self {
        let mut wall = Self { random, histories: vec![VecDeque::from([0.5; SPARKLINE_POINTS]); METRICS.len()] };
        (0..2 * SPARKLINE_POINTS).for_each(|_| wall.sample());
        wall
    }

    pub fn scene(&self) -> Value {
        let mut objects = vec![json!({ "x": 14, "y": 14, "text": "Production · eu-west", "size": 24 })];
        for (index, (title, ..)) in METRICS.into_iter().enumerate() {
            let (tile, color) = (format!("tile{index}"), COLORS[(index + index / COLUMNS) % COLORS.len()]);
            let x = GAP + index % COLUMNS * (TILE_SIZE[0] + GAP);
            let y = HEADER_HEIGHT + index / COLUMNS * (TILE_SIZE[1] + GAP);
            objects.extend([
                json!({ "id": tile, "x": x, "y": y, "shape": { "rect": TILE_SIZE, "radius": 8 }, "fill": "#1b2333" }),
                json!({ "parent": tile, "x": 14, "y": 10, "text": title, "size": 15, "color": "#98a2b3" }),
                json!({ "id": format!("number{index}"), "parent": tile, "x": 14, "y": 32, "size": 32,
                        "text": self.number(index) }),
            ]);
            let [x, y] = if has_gauge(index) { GAUGE_CENTRE } else { [0; 2] };
            if has_gauge(index) {
                objects.push(json!({ "parent": tile, "x": x, "y": y, "shape": arc(1.0), "stroke": "#303b52", "stroke_width": 12 }));
            }
            objects.push(
                json!({ "id": format!("chart{index}"), "parent": tile, "x": x, "y": y, "shape": self.chart(index),
                                 "stroke": color, "stroke_width": if has_gauge(index) { 12 } else { 2 } }),
            );
        }
        json!({ "width": 1280, "height": 720, "background": "#0e131f", "objects": objects })
    }

    /// Gives each tile its next value: a random walk that is drawn toward the middle.
    fn sample(&mut self) {
        for history in &mut self.histories {
            let last = history[SPARKLINE_POINTS - 1];
            history.pop_front();
            history.push_back((last + 0.05 * (0.5 - last) + 0.24 * (self.random.f64() - 0.5)).clamp(0.02, 1.0));
        }
    }

    fn number(&self, index: usize) -> String {
        let (_, unit, largest) = METRICS[index];
        let decimals = usize::from(largest <= 100.0);
        format!("{:.decimals$}{unit}", largest * self.histories[index][SPARKLINE_POINTS - 1])
    }

    /// The shape of a tile's gauge or sparkline.
    fn chart(&self, index: usize) -> Value {
        let history = &self.histories[index];
        if has_gauge(index) {
            return arc(history[SPARKLINE_POINTS - 1]);
        }
        let step = (TILE_SIZE[0] - 28) as f64 / (SPARKLINE_POINTS - 1) as f64;
        let point = |(at, share): (usize, &f64)| [14.0 + step * at as f64, 144.0 - 66.0 * share];
        json!({ "line": history.iter().enumerate().map(point).collect::<Vec<_>>() })
    }
}

impl Driver for Wall {
    fn operations(&mut self, tick: u32) -> Vec<Value> {
        if tick % TICK_RATE != TICK_RATE / 2 {
            return Vec::new();
        }
        self.sample();
        let patches = |index| {
            [
                json!({ "op": "patch", "id": format!("number{index}"), "text": self.number(index) }),
                json!({ "op": "patch", "id": format!("chart{index}"), "shape": self.chart(index) }),
            ]
        };
        (0..METRICS.len()).flat_map(patches).collect()
    }
}

fn has_gauge(index: usize) -> bool {
    METRICS[index].1 == "%"
}

/// This share of a gauge's half circle.
fn arc(share: f64) -> Value {
    json!({ "arc": { "radius": 58, "from": -90, "to": 180.0 * share - 90.0 } })
}
