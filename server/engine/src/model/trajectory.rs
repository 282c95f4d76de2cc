//! Computes where an orbit, a wave or a path puts an object.

use spritecast_values::{Coord, rounding::SLACK};

use super::{Motion, Repeat, clamp_coordinate};

/// Where an orbit or a path puts an object at one moment.
pub(crate) struct Sample {
    pub position: [f64; 2],
    /// The angle in degrees, on a path with `face`.
    pub angle: Option<f64>,
    /// Whether the last point of a `once` path has been reached.
    pub has_ended: bool,
}

/// A wave motion. It does not depend on time, and gives a y for every x.
#[derive(Clone, Copy)]
pub(crate) struct Wave {
    center: f64,
    amplitude: f64,
    wavelength: f64,
}

impl Wave {
    pub fn y_at(self, x: f64) -> f64 {
        clamp_coordinate(self.center - self.amplitude * sine(360.0 * x / self.wavelength))
    }
}

impl Motion {
    /// The position that an object at `[x, y]` gets when this motion starts, and its angle if the motion sets one.
    pub(crate) fn start(&self, [x, y]: [f64; 2]) -> ([f64; 2], Option<f64>) {
        let (position, angle) = match self.sample(0.0) {
            Some(Sample { position, angle, .. }) => (position, angle),
            None => ([x, self.wave().map_or(y, |wave| wave.y_at(x))], None),
        };
        (position.map(clamp_coordinate), angle.map(clamp_coordinate))
    }

    pub(crate) fn wave(&self) -> Option<Wave> {
        let &Self::Wave { center, amplitude, wavelength } = self else { return None };
        Some(Wave { center: center.0, amplitude: amplitude.0, wavelength: wavelength.0 })
    }

    /// The point of an orbit or a path after `seconds`. `None` for a wave.
    pub(crate) fn sample(&self, seconds: f64) -> Option<Sample> {
        match self {
            Self::Wave { .. } => None,
            Self::Orbit { center, radius, period, phase, ratio, swing } => {
                let degrees = 360.0 * seconds / period.0;
                let [rx, ry] = radius.0.map(|radius| swing.map_or(radius, |swing| radius * sine(swing.0 * degrees)));
                let [along_x, along_y] = ratio.map(|ratio| phase.0 + ratio.0 * degrees);
                let position = [center[0].0 + rx * sine(along_x), center[1].0 - ry * libm::cos(radians(along_y))];
                Some(Sample { position, angle: None, has_ended: false })
            }
            Self::Path { points, speed, repeat, face, notify: _ } => {
                let (position, direction, has_ended) = walk(points, *repeat, speed.0 * seconds);
                let angle = direction.filter(|_| *face).map(|[dx, dy]| libm::atan2(dy, dx).to_degrees());
                Some(Sample { position, angle, has_ended })
            }
        }
    }
}

/// The point at `distance` along a path, the direction of travel there, and whether the path has ended.
/// A path whose points all coincide has no direction.
fn walk(points: &[[Coord; 2]], repeat: Repeat, distance: f64) -> ([f64; 2], Option<[f64; 2]>, bool) {
    let point = |index: usize| points[index % points.len()].map(Coord::get);
    // Each segment as its start, its vector and its length.
    let segments = || {
        let count = if repeat == Repeat::Loop { points.len() } else { points.len() - 1 };
        let all = (0..count).map(|index| {
            let ([x, y], [next_x, next_y]) = (point(index), point(index + 1));
            let [dx, dy] = [next_x - x, next_y - y];
            ([x, y], [dx, dy], (dx * dx + dy * dy).sqrt())
        });
        all.filter(|&(.., length)| length > 0.0)
    };
    let total: f64 = segments().map(|(.., length)| length).sum();
    let Some((_, last_vector, _)) = segments().next_back() else { return (point(0), None, repeat == Repeat::Once) };
    let (mut remaining, sign) = match repeat {
        Repeat::Once if distance >= total - SLACK => return (point(points.len() - 1), Some(last_vector), true),
        Repeat::Once | Repeat::Loop => (distance % total, 1.0),
        Repeat::Pingpong => match distance % (2.0 * total) {
            outward if outward < total => (outward, 1.0),
            back => (2.0 * total - back, -1.0),
        },
    };
    for ([x, y], [dx, dy], length) in segments() {
        if remaining < length || sign < 0.0 && remaining == length {
            let direction = [sign * dx + 0.0, sign * dy + 0.0];
            return ([x + dx * remaining / length, y + dy * remaining / length], Some(direction), false);
        }
        remaining -= length;
    }
    let end = if repeat == Repeat::Loop { 0 } else { points.len() - 1 };
    (point(end), Some(last_vector.map(|along| sign * along + 0.0)), false)
}

/// Whole turns are first taken off exactly, so that a motion is as precise after a year as at its start.
fn radians(degrees: f64) -> f64 {
    (degrees % 360.0).to_radians()
}

fn sine(degrees: f64) -> f64 {
    libm::sin(radians(degrees))
}
