//! The points that an object with `trail` remembers.
//!
//! They change only when the line would visibly change, and a stretch at one velocity is two points. So a trail costs
//! a world and its viewers by the pixels that it moves, and not by the ticks.

use serde::{Deserialize, Serialize};
use spritecast_values::{Coord, rounding::snapped};

use super::limits::TRAIL_POINTS;

/// How far a position that is left out may lie from where the line has it at that tick, in steps.
const TOLERANCE: f64 = 0.5;
/// How far the tail falls behind before it is moved by itself, in steps. Otherwise it moves when the head does.
const TAIL_LAG: f64 = 1.5;
/// A move of more steps than this in one tick does not belong to the slower move before it.
const JUMP: f64 = 2.0;
/// The line's points are rounded to this fraction of a pixel, which keeps them short on the wire.
const SUBDIVISIONS: f64 = 4.0;

/// A position, and the object's age in ticks when it was there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Sample([Coord; 2], i64);

/// Where something has been.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TrailPoints {
    /// From old to new, and never empty.
    samples: Vec<Sample>,
    /// The age at which the line starts. It lies between the first two samples.
    start: i64,
    /// For x and for y, the least and the greatest velocity from the last sample but one that passes close enough to
    /// all positions since. A new sample that lies within these replaces the last.
    velocities: [[f64; 2]; 2],
}

/// What a trail follows at one tick.
#[derive(Clone, Copy)]
pub(crate) struct TrailHead {
    pub position: [f64; 2],
    pub age: i64,
    /// How many ticks the trail reaches back.
    pub ticks: i64,
    /// The distance, in pixels, at which a move shows.
    pub step: f64,
    pub max_points: usize,
}

impl Sample {
    fn position(self) -> [f64; 2] {
        self.0.map(Coord::get)
    }
}

fn distance(a: [f64; 2], b: [f64; 2]) -> f64 {
    (a[0] - b[0]).abs().max((a[1] - b[1]).abs())
}

impl TrailPoints {
    pub fn starting_at(position: [f64; 2], age: i64) -> Self {
        Self { samples: vec![Sample(position.map(Coord), age)], start: age, velocities: [[0.0; 2]; 2] }
    }

    /// Whether these are possible at this age. An exported scene may have been edited.
    pub fn is_valid_at(&self, age: i64) -> bool {
        let ages = || self.samples.iter().map(|sample| sample.1);
        (1..=TRAIL_POINTS).contains(&self.samples.len())
            && ages().is_sorted_by(|a, b| a < b)
            && ages().chain([self.start]).all(|at| (-1..=age).contains(&at))
    }

    /// Whether there is a line, which has yet to shrink away.
    pub fn has_length(&self) -> bool {
        self.samples.len() > 1
    }

    pub fn memory(&self) -> usize {
        self.samples.capacity() * size_of::<Sample>()
    }

    /// The line, from old to new.
    pub fn line(&self) -> Vec<[f64; 2]> {
        let points = [self.position_at(self.start)].into_iter().chain(self.samples[1..].iter().map(|at| at.position()));
        let mut line: Vec<_> =
            points.map(|point| point.map(|at| (at * SUBDIVISIONS).round() / SUBDIVISIONS + 0.0)).collect();
        line.dedup();
        line
    }

    fn last(&self) -> Sample {
        self.samples[self.samples.len() - 1]
    }

    fn position_at(&self, age: i64) -> [f64; 2] {
        let Some(next) = self.samples.iter().position(|sample| sample.1 > age) else { return self.last().position() };
        let (before, after) = (self.samples[next.saturating_sub(1)], self.samples[next]);
        let share = (age - before.1).max(0) as f64 / (after.1 - before.1).max(1) as f64;
        [0, 1].map(|axis| before.position()[axis] + (after.position()[axis] - before.position()[axis]) * share)
    }

    /// The points after a tick, or `None` if they stay as they are.
    pub fn advanced(&self, head: TrailHead) -> Option<Self> {
        let (last, start) = (self.last(), self.start.max(head.age - head.ticks));
        let cell = |position: [f64; 2]| position.map(|at| snapped(at / head.step));
        let has_moved = head.age > last.1 && cell(head.position) != cell(last.position());
        let has_shrunk = || {
            start >= last.1 || distance(self.position_at(start), self.position_at(self.start)) >= TAIL_LAG * head.step
        };
        if !(has_moved || self.has_length() && has_shrunk()) {
            return None;
        }
        let mut next = Self { start, ..self.clone() };
        if has_moved {
            if head.age > last.1 + 1 && distance(head.position, last.position()) > JUMP * head.step {
                next.push(Sample(last.0, head.age - 1), head.step);
            }
            next.push(Sample(head.position.map(Coord), head.age), head.step);
        }
        let expired = next.samples[1..].iter().take_while(|sample| sample.1 <= start).count();
        next.samples.drain(..expired.max(next.samples.len().saturating_sub(head.max_points)));
        next.samples.shrink_to_fit();
        next.start = start.max(next.samples[0].1);
        Some(next)
    }

    /// Adds a sample, in place of the last if the line stays close to that without it: the swinging door algorithm.
    fn push(&mut self, sample: Sample, step: f64) {
        let velocities_from = |from: Sample, slack: f64| {
            let velocity = |axis: usize, by: f64| {
                (sample.position()[axis] + by - from.position()[axis]) / (sample.1 - from.1) as f64
            };
            [0, 1].map(|axis| [velocity(axis, -slack), velocity(axis, slack)])
        };
        let (allowed, count) = (self.velocities, self.samples.len());
        let is_allowed =
            |exact: [[f64; 2]; 2]| (0..2).all(|axis| (allowed[axis][0]..=allowed[axis][1]).contains(&exact[axis][0]));
        let replaces = count > 1 && is_allowed(velocities_from(self.samples[count - 2], 0.0));
        self.samples.truncate(count - usize::from(replaces));
        self.velocities = velocities_from(self.last(), TOLERANCE * step);
        if replaces {
            let own = self.velocities;
            self.velocities =
                [0, 1].map(|axis| [own[axis][0].max(allowed[axis][0]), own[axis][1].min(allowed[axis][1])]);
        }
        self.samples.push(sample);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The plain twin remembers every position.
    #[test]
    fn the_points_stay_close_to_every_recent_position() {
        for seed in 0..40 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (ticks, mut velocity, mut all) = (rng.i64(1..120), [0.0; 2], vec![[0.0; 2]]);
            let mut points = TrailPoints::starting_at(all[0], 0);
            for age in 1..400 {
                if rng.u8(..25) == 0 {
                    let speed = [0.0, 0.2, 1.0, 30.0][rng.usize(..4)];
                    velocity = [(); 2].map(|()| speed * (2.0 * rng.f64() - 1.0));
                }
                let position = [0, 1].map(|axis| all[all.len() - 1][axis] + velocity[axis]);
                all.push(position);
                points =
                    points.advanced(TrailHead { position, age, ticks, step: 1.0, max_points: 999 }).unwrap_or(points);
                assert!(points.is_valid_at(age) && points.samples.len() < 60, "seed {seed}, age {age}");
                let first = (age - ticks).max(0);
                assert!(distance(points.line()[0], all[first as usize]) < 4.0, "seed {seed}, age {age}");
                for earlier in first..=age {
                    assert!(
                        distance(points.position_at(earlier), all[earlier as usize]) < 2.5,
                        "seed {seed}, age {age}"
                    );
                }
            }
        }
    }
}
