//! Advances an object's tween by one tick.

use std::sync::Arc;

use spritecast_graphics::{ArcShape, Shape};
use spritecast_values::{Coord, Fraction, Pair};

use super::Transform;
use crate::{
    model::{LookValues, Record, Step, Time, TurnDirection, TweenProgress, TweenTarget, clamp_coordinate},
    store::ObjectMut,
};

/// A point on the way from where a step began to its target.
#[derive(Clone, Copy, PartialEq)]
enum Point {
    /// This fraction of the distance, which is outside 0 to 1 while an ease overshoots.
    Between(f64),
    /// Exactly the target, which the fraction 1 might miss by a rounding error.
    Target,
}

impl Point {
    /// The value at this point of a way that starts at `from`, is `distance` long, and ends at `target`.
    fn along(self, from: f64, distance: f64, target: f64) -> f64 {
        match self {
            Self::Between(fraction) => from + distance * fraction + 0.0,
            Self::Target => target,
        }
    }

    fn toward(self, from: f64, target: f64) -> f64 {
        self.along(from, target - from, target)
    }
}

/// Runs one tick of the object's tween, if it has one. Returns whether that asks for an `arrived` event.
///
/// `before` is the object at the start of its update. The tween's position and angle are written to `now`.
pub(super) fn advance(object: &mut ObjectMut<'_>, time: Time, before: Transform, now: &mut Transform) -> bool {
    let record = object.record();
    let Some(tween) = record.extra.tween.clone() else { return false };
    let mut progress = record.extra.tween_progress.clone();
    let step = &tween.0[progress.step];
    if progress.elapsed == 0 && progress.leg == 0 {
        begin(&mut progress, step, record, before);
    }
    progress.elapsed += 1;
    let length = time.ticks(step.duration.0);
    let (has_leg_ended, u) = (progress.elapsed >= length, progress.elapsed as f64 / length as f64);
    let is_way_back = step.yoyo && progress.leg % 2 == 1;
    let point = match (has_leg_ended, is_way_back) {
        (false, false) => Point::Between(step.ease.at(u)),
        (false, true) => Point::Between(step.ease.at(1.0 - u)),
        (true, false) => Point::Target,
        (true, true) => Point::Between(0.0),
    };
    place(step, &progress, point, now);
    restyle(object, &step.to, &progress, point);
    // A write checks that the look can be drawn at each target, but not beyond it.
    if let Point::Between(fraction) = point
        && !(0.0..=1.0).contains(&fraction)
        && !object.redraw()
    {
        restyle(object, &step.to, &progress, Point::Between(fraction.clamp(0.0, 1.0)));
    }

    if has_leg_ended {
        (progress.leg, progress.elapsed) = (progress.leg + 1, 0);
    }
    let has_step_ended = step.legs().is_some_and(|legs| progress.leg >= legs);
    if !has_step_ended {
        object.set_tween_progress(progress);
    } else if progress.step + 1 == tween.0.len() {
        object.clear_tween();
    } else {
        object.set_tween_progress(TweenProgress { step: progress.step + 1, ..TweenProgress::default() });
    }
    let has_run_ended = has_leg_ended && is_way_back == step.yoyo;
    step.notify && if step.legs().is_some() { has_step_ended } else { has_run_ended }
}

/// Records the values that a step starts from.
fn begin(progress: &mut TweenProgress, step: &Step, record: &Record, before: Transform) {
    let ([x, y], [scale_x, scale_y]) = (before.position, record.pose.scale.0);
    progress.from = [x, y, before.angle, scale_x, scale_y, record.extra.opacity.0].map(Coord);
    progress.look = step.to.changes_look().then(|| Arc::new(LookValues::of(record, &step.to)));
}

/// Sets the position and the angle.
fn place(Step { to, turn, .. }: &Step, progress: &TweenProgress, point: Point, now: &mut Transform) {
    let [from_x, from_y, Coord(from_angle), ..] = progress.from;
    for (axis, (from, target)) in [(from_x, to.x), (from_y, to.y)].into_iter().enumerate() {
        if let Some(target) = target {
            (now.position[axis], now.steered[axis]) = (point.toward(from.0, target.0), true);
        }
    }
    if let Some(Coord(target)) = to.angle {
        now.angle = match turn {
            TurnDirection::Direct => point.toward(from_angle, target),
            TurnDirection::Shortest => {
                point.along(from_angle, 180.0 - (180.0 - (target - from_angle)).rem_euclid(360.0), target)
            }
        };
    }
}

/// Sets all but the position and the angle.
fn restyle(object: &mut ObjectMut<'_>, to: &TweenTarget, progress: &TweenProgress, point: Point) {
    let [.., from_scale_x, from_scale_y, from_opacity] = progress.from.map(Coord::get);
    if let Some(Pair([x, y])) = to.scale {
        object.set_scale(Pair([point.toward(from_scale_x, x), point.toward(from_scale_y, y)].map(clamp_coordinate)));
    }
    if let Some(target) = to.opacity {
        object.set_opacity(Fraction(point.toward(from_opacity, target.0).clamp(0.0, 1.0)));
    }
    let Some(from) = &progress.look else { return };
    if let Some(mut size) = object.record().shape_size() {
        for (axis, target) in [to.width, to.height].into_iter().enumerate() {
            size[axis] = target.map_or(size[axis], |target| point.toward(from.size[axis].0, target.0));
        }
        object.set_shape_size(size);
    }
    if let Some(arc) = object.record().shape().and_then(Shape::arc) {
        let end = |now: Coord, from: Coord, target: Option<Coord>| {
            target.map_or(now, |target| Coord(clamp_coordinate(point.toward(from.0, target.0))))
        };
        object.set_arc(ArcShape {
            from: end(arc.from, from.arc[0], to.from),
            to: end(arc.to, from.arc[1], to.to),
            ..arc
        });
    }
    let fraction = point.toward(0.0, 1.0);
    if let Some((from, target)) = from.tint.zip(to.tint) {
        object.set_tint(from.toward(target, fraction));
    }
    let paint =
        |index: usize| from.paints[index].as_ref().zip(to.paints()[index]).map(|(from, to)| from.toward(to, fraction));
    object.set_paints([0, 1, 2].map(paint));
}
