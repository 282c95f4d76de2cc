//! A fleet map: 2,000 vehicles with headings, labels and trails, each of which reports every three seconds.

use std::{collections::VecDeque, path::Path};

use fastrand::Rng;
use serde_json::{Value, json};
use spritecast_client::WorldRect;

use super::city::{BLOCKS, City, Crossing, Point, SIDE, interpolate};
use crate::{driver::Driver, scene::TICK_RATE};

/// A 1080p view of the middle of the city.
pub const CENTRE_VIEW: WorldRect = WorldRect::new((SIDE as i32 - 1920) / 2, (SIDE as i32 - 1080) / 2, 1920, 1080);

const VEHICLES: usize = 2_000;
const REPORT_SECONDS: u32 = 3;
/// The reports that have come in are written in one batch, ten times a second.
const BATCH_TICKS: u32 = TICK_RATE / 10;
const TRAIL_POINTS: usize = 12;
/// The time between the first and the last point of a trail.
pub const TRAIL_SECONDS: u32 = (TRAIL_POINTS as u32 - 1) * REPORT_SECONDS;
/// How far a reported position may be out along each axis.
const POSITION_ERROR: f64 = 1.5;
const KINDS: [(&str, &str); 4] = [("Van", "#1570ef"), ("Taxi", "#dc6803"), ("Bus", "#d92d45"), ("Truck", "#079455")];

pub struct Fleet {
    city: City,
    random: Rng,
    vehicles: Vec<Vehicle>,
    /// Whether the server makes the trails, by the field `trail`. Otherwise the driver writes their points.
    has_trail_field: bool,
}

struct Vehicle {
    /// The street that it is on, and how far along.
    from: Crossing,
    to: Crossing,
    distance: f64,
    /// Metres a second.
    speed: f64,
    /// Degrees clockwise from east.
    heading: f64,
    /// Its last reported positions, oldest first.
    reports: VecDeque<Point>,
}

impl Fleet {
    pub fn new(city: City, mut random: Rng, has_trail_field: bool) -> Self {
        let mut vehicles = Vec::new();
        while vehicles.len() < VEHICLES {
            let from = [random.usize(..=BLOCKS), random.usize(..=BLOCKS)];
            let Some(to) = random.choice(city.neighbours(from)) else { continue };
            let (distance, speed) = (100.0 * random.f64(), 6.0 + 9.0 * random.f64());
            let mut vehicle = Vehicle { from, to, distance, speed, heading: 0.0, reports: VecDeque::new() };
            (0..=TRAIL_POINTS).for_each(|_| vehicle.drive(&city, &mut random));
            vehicles.push(vehicle);
        }
        Self { city, random, vehicles, has_trail_field }
    }

    /// Each vehicle starts part of the way to its last reported position, and gets there when its next report is due.
    pub fn scene(&self, map: &Path) -> Value {
        let mut objects = vec![json!({ "sprite": "map" })];
        for (index, vehicle) in self.vehicles.iter().enumerate() {
            let (id, color) = (format!("vehicle{index}"), KINDS[index % KINDS.len()].1);
            let seconds_left = f64::from(report_tick(index) + 1) / f64::from(TICK_RATE);
            let [previous, last] = [TRAIL_POINTS - 1, TRAIL_POINTS].map(|at| vehicle.reports[at]);
            let [x, y] = interpolate(last, previous, seconds_left / f64::from(REPORT_SECONDS));
            let mut trail =
                json!({ "id": format!("trail{index}"), "stroke": color, "stroke_width": 4, "opacity": 0.55 });
            if self.has_trail_field {
                (trail["parent"], trail["trail"]) = (id.as_str().into(), TRAIL_SECONDS.into());
            } else {
                trail["shape"] = vehicle.trail();
            }
            objects.extend([
                trail,
                json!({ "id": id, "x": x, "y": y, "z": 1, "keep_size": true, "tween": vehicle.glide(seconds_left) }),
                json!({ "id": format!("marker{index}"), "parent": id, "angle": vehicle.heading, "fill": color,
                        "shape": { "polygon": [[10, 0], [-10, 8], [-5, 0], [-10, -8]] }, "stroke": "white" }),
                json!({ "id": format!("label{index}"), "parent": id, "x": 15, "y": -10, "min_zoom": 0.5,
                        "text": vehicle.label(index), "size": 13, "padding": 3, "color": "#101828", "fill": "#ffffffd9" }),
            ]);
        }
        json!({ "width": SIDE, "height": SIDE, "sprites": { "map": { "file": map } }, "objects": objects })
    }
}

impl Driver for Fleet {
    fn operations(&mut self, tick: u32) -> Vec<Value> {
        let mut operations = Vec::new();
        for (index, vehicle) in self.vehicles.iter_mut().enumerate() {
            if tick % (REPORT_SECONDS * TICK_RATE) != report_tick(index) {
                continue;
            }
            vehicle.drive(&self.city, &mut self.random);
            operations.extend([
                json!({ "op": "patch", "id": format!("vehicle{index}"), "tween": vehicle.glide(REPORT_SECONDS.into()) }),
                json!({ "op": "patch", "id": format!("marker{index}"), "angle": vehicle.heading }),
                json!({ "op": "patch", "id": format!("label{index}"), "text": vehicle.label(index) }),
            ]);
            if !self.has_trail_field {
                operations.push(json!({ "op": "patch", "id": format!("trail{index}"), "shape": vehicle.trail() }));
            }
        }
        operations
    }
}

/// The tick of a vehicle's first report.
fn report_tick(index: usize) -> u32 {
    index as u32 * BATCH_TICKS % (REPORT_SECONDS * TICK_RATE)
}

impl Vehicle {
    /// Drives until the next report, and records it.
    fn drive(&mut self, city: &City, random: &mut Rng) {
        self.speed = (self.speed + 4.0 * (random.f64() - 0.5)).clamp(4.0, 16.0);
        self.distance += self.speed * f64::from(REPORT_SECONDS);
        while self.distance > self.street_length(city) {
            self.distance -= self.street_length(city);
            let onward = city.neighbours(self.to).into_iter().filter(|&next| next != self.from);
            (self.from, self.to) = (self.to, random.choice(onward.collect::<Vec<_>>()).unwrap_or(self.from));
        }
        let exact = interpolate(city.place(self.from), city.place(self.to), self.distance / self.street_length(city));
        let [x, y] = exact.map(|at| at + POSITION_ERROR * (2.0 * random.f64() - 1.0));
        if let Some([last_x, last_y]) = self.reports.back() {
            self.heading = (y - last_y).atan2(x - last_x).to_degrees();
        }
        self.reports.push_back([x, y]);
        if self.reports.len() > TRAIL_POINTS + 1 {
            self.reports.pop_front();
        }
    }

    fn street_length(&self, city: &City) -> f64 {
        let [from, to] = [self.from, self.to].map(|end| city.place(end));
        (to[0] - from[0]).hypot(to[1] - from[1])
    }

    /// A tween to the last reported position.
    fn glide(&self, seconds: f64) -> Value {
        let [x, y] = self.reports[TRAIL_POINTS];
        json!({ "to": { "x": x, "y": y }, "duration": seconds })
    }

    /// A line through the reported positions that the marker has passed.
    fn trail(&self) -> Value {
        json!({ "line": self.reports.iter().take(TRAIL_POINTS).collect::<Vec<_>>() })
    }

    fn label(&self, index: usize) -> String {
        format!("{} {} · {:.0} km/h", KINDS[index % KINDS.len()].0, index + 1, 3.6 * self.speed)
    }
}
