//! Advances an object's tween by one tick.

use spritecast_values::{Coord, Fraction, Pair};

use super::Transform;
use crate::{
    model::{Ease, Step, Time, TurnDirection, TweenProgress, TweenTarget},
    store::ObjectMut,
};

/// Runs one tick of the object's tween, if it has one. Returns whether a step with `notify` has ended.
///
/// `before` is the object at the start of its update. The tween's position and angle are written to `now`.
pub(super) fn advance(object: &mut ObjectMut<'_>, time: Time, before: Transform, now: &mut Transform) -> bool {
    let record = object.record();
    let [step, later @ ..] = record.remaining_tween_steps() else { return false };
    let (Step { to, duration, ease, turn, notify }, is_last) = (step.clone(), later.is_empty());
    let mut progress = record.extra.tween_progress;
    if progress.elapsed == 0 {
        let ([x, y], [scale_x, scale_y]) = (before.position, record.pose.scale.0);
        progress.from = [x, y, before.angle, scale_x, scale_y, record.extra.opacity.0].map(Coord);
    }
    progress.elapsed += 1;
    let length = time.ticks(duration.0);
    let (has_ended, fraction) = (progress.elapsed >= length, eased(ease, progress.elapsed as f64 / length as f64));
    let interpolate = |from: f64, by: f64, target: f64| if has_ended { target } else { from + by * fraction + 0.0 };
    let toward = |from: Coord, target: f64| interpolate(from.0, target - from.0, target);

    let TweenTarget { x, y, angle, scale, opacity } = to;
    let [from_x, from_y, from_angle, from_scale_x, from_scale_y, from_opacity] = progress.from;
    for (axis, (from, target)) in [(from_x, x), (from_y, y)].into_iter().enumerate() {
        if let Some(target) = target {
            (now.position[axis], now.steered[axis]) = (toward(from, target.0), true);
        }
    }
    if let Some(Coord(target)) = angle {
        now.angle = match turn {
            TurnDirection::Direct => toward(from_angle, target),
            TurnDirection::Shortest => {
                interpolate(from_angle.0, 180.0 - (180.0 - (target - from_angle.0)).rem_euclid(360.0), target)
            }
        };
    }
    if let Some(Pair([target_x, target_y])) = scale {
        object.set_scale(Pair([toward(from_scale_x, target_x), toward(from_scale_y, target_y)]));
    }
    if let Some(target) = opacity {
        object.set_opacity(Fraction(toward(from_opacity, target.0).clamp(0.0, 1.0)));
    }

    if !has_ended {
        object.set_tween_progress(progress);
    } else if is_last {
        object.clear_tween();
    } else {
        object.set_tween_progress(TweenProgress { step: progress.step + 1, ..TweenProgress::default() });
    }
    has_ended && notify
}

/// The fraction of the distance that is covered after the fraction `u` of the time.
fn eased(ease: Ease, u: f64) -> f64 {
    match ease {
        Ease::Linear => u,
        Ease::In => u * u,
        Ease::Out => 1.0 - (1.0 - u) * (1.0 - u),
        Ease::InOut => 3.0 * u * u - 2.0 * u * u * u,
    }
}
