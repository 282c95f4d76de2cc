//! Where an orbit, a wave or a path puts an object.

use super::Placement;
use crate::{
    object::Record,
    spec::{Coord, Motion, Repeat},
    units::{SLACK, confine},
};

/// Puts an object at the start of its motion.
pub(crate) fn start_motion(record: &mut Record, position: &mut [f64; 2]) {
    let mut now = Placement { position: *position, angle: record.pose.angle.0, steered: [false; 2] };
    if let Some(motion) = &record.extra.motion {
        place(motion, 0.0, &mut now);
    }
    if let Some(height_at) = wave(record) {
        now.position[1] = height_at(now.position[0]);
    }
    if now.angle != record.pose.angle.0 {
        record.pose.angle.0 = confine(now.angle);
    }
    *position = now.position.map(confine);
}

/// Places an object by its orbit or path, and clears a path that has ended. Says whether that is to be notified.
pub(super) fn follow(record: &mut Record, seconds: f64, now: &mut Placement) -> bool {
    let ended = record.extra.motion.as_ref().is_some_and(|motion| place(motion, seconds, now));
    ended && matches!(record.extra.motion.take().as_deref(), Some(Motion::Path { notify: true, .. }))
}

/// If the object is on a wave, its y for any x.
pub(super) fn wave(record: &Record) -> Option<impl Fn(f64) -> f64 + use<>> {
    let &Motion::Wave { center, amplitude, wavelength } = record.extra.motion.as_deref()? else { return None };
    Some(move |x: f64| confine(center.0 - amplitude.0 * sine(360.0 * x / wavelength.0)))
}

/// Says whether the motion has ended.
fn place(motion: &Motion, seconds: f64, now: &mut Placement) -> bool {
    match motion {
        Motion::Wave { .. } => false,
        Motion::Orbit { center, radius, period, phase, ratio, swing } => {
            let turn = 360.0 * seconds / period.0;
            let [rx, ry] = radius.0.map(|radius| swing.map_or(radius, |swing| radius * sine(swing.0 * turn)));
            let [along_x, along_y] = ratio.map(|ratio| phase.0 + ratio.0 * turn);
            now.position = [center[0].0 + rx * sine(along_x), center[1].0 - ry * libm::cos(radians(along_y))];
            now.steered = [true; 2];
            false
        }
        Motion::Path { points, speed, repeat, face, .. } => {
            let (position, heading, ended) = walk(points, *repeat, speed.0 * seconds);
            (now.position, now.steered) = (position, [true; 2]);
            if let Some([dx, dy]) = heading.filter(|_| *face) {
                now.angle = libm::atan2(dy, dx).to_degrees();
            }
            ended
        }
    }
}

/// The place after `distance` along a path, the way that it goes there, and whether it has ended.
fn walk(points: &[[Coord; 2]], repeat: Repeat, distance: f64) -> ([f64; 2], Option<[f64; 2]>, bool) {
    let point = |index: usize| points[index % points.len()].map(Coord::get);
    let legs = || {
        let count = if repeat == Repeat::Loop { points.len() } else { points.len() - 1 };
        let all = (0..count).map(|index| {
            let ([x, y], [next_x, next_y]) = (point(index), point(index + 1));
            let [dx, dy] = [next_x - x, next_y - y];
            ([x, y], [dx, dy], (dx * dx + dy * dy).sqrt())
        });
        all.filter(|&(.., length)| length > 0.0)
    };
    let total: f64 = legs().map(|(.., length)| length).sum();
    let Some((_, last_heading, _)) = legs().next_back() else { return (point(0), None, repeat == Repeat::Once) };
    let (mut left, direction) = match repeat {
        Repeat::Once if distance >= total - SLACK => return (point(points.len() - 1), Some(last_heading), true),
        Repeat::Once | Repeat::Loop => (distance % total, 1.0),
        Repeat::Pingpong => match distance % (2.0 * total) {
            there if there < total => (there, 1.0),
            back => (2.0 * total - back, -1.0),
        },
    };
    for ([x, y], [dx, dy], length) in legs() {
        if left < length || direction < 0.0 && left == length {
            let heading = [direction * dx + 0.0, direction * dy + 0.0];
            return ([x + dx * left / length, y + dy * left / length], Some(heading), false);
        }
        left -= length;
    }
    let end = if repeat == Repeat::Loop { 0 } else { points.len() - 1 };
    (point(end), Some(last_heading.map(|along| direction * along + 0.0)), false)
}

/// Whole turns are taken off exactly first, so that a motion is as precise after a year as at its start.
fn radians(degrees: f64) -> f64 {
    (degrees % 360.0).to_radians()
}

fn sine(degrees: f64) -> f64 {
    libm::sin(radians(degrees))
}
