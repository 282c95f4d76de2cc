//! Runs the steps of a tween.

use serde::{Deserialize, Serialize};

use super::Placement;
use crate::{
    object::Record,
    spec::{Coord, Ease, Field, Fraction, Pair, Step, Turn, Tween},
    units::ticks,
};

/// How far a tween has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TweenRun {
    step: usize,
    /// Ticks of that step.
    pub elapsed: u64,
    /// x, y, angle, both scales and opacity when that step began.
    from: [Coord; 6],
}

impl TweenRun {
    /// Itself if it can be a run of `tween`, else the start. An exported scene may have been edited.
    pub fn fitted_to(self, tween: Option<&Tween>) -> Self {
        if tween.is_some_and(|tween| self.step < tween.0.len() && self.elapsed < 1 << 53) {
            self
        } else {
            Self::default()
        }
    }
}

/// The steps that have not ended.
fn steps_left(record: &Record) -> &[Step] {
    record.extra.tween.as_ref().map_or(&[], |tween| &tween.0[record.extra.tween_run.step..])
}

/// Whether writing these fields ends the tween that the object has.
pub(crate) fn interrupts_tween(record: &Record, fields: &[Field]) -> bool {
    let carries = |step: &Step, field: &Field| match field {
        Field::X(_) => step.to.x.is_some(),
        Field::Y(_) => step.to.y.is_some(),
        Field::Angle(_) => step.to.angle.is_some(),
        Field::Scale(_) => step.to.scale.is_some(),
        Field::Opacity(_) => step.to.opacity.is_some(),
        other => matches!(other, Field::Tween(_)),
    };
    steps_left(record).iter().any(|step| fields.iter().any(|field| carries(step, field)))
}

/// The largest scale along each axis that its tween takes an object to.
pub(crate) fn largest_scale(record: &Record) -> Option<Pair> {
    let scales = steps_left(record).iter().filter_map(|step| step.to.scale);
    scales.reduce(|a, b| Pair([0, 1].map(|axis| a.0[axis].abs().max(b.0[axis].abs()))))
}

/// Runs one tick of an object's tween, if it has one. Says whether a step with `notify` ended.
pub(super) fn advance(record: &mut Record, tick_rate: u32, before: Placement, now: &mut Placement) -> bool {
    let [step, later @ ..] = steps_left(record) else { return false };
    let (Step { to, duration, ease, turn, notify }, is_last) = (step.clone(), later.is_empty());
    let mut run = record.extra.tween_run;
    if run.elapsed == 0 {
        let ([x, y], [scale_x, scale_y]) = (before.position, record.pose.scale.0);
        run.from = [x, y, before.angle, scale_x, scale_y, record.extra.opacity.0].map(Coord);
    }
    run.elapsed += 1;
    let length = ticks(duration.0, tick_rate);
    let (ended, part) = (run.elapsed >= length, eased(ease, run.elapsed as f64 / length as f64));
    let carry = |from: f64, by: f64, target: f64| if ended { target } else { from + by * part + 0.0 };
    let toward = |from: Coord, target: f64| carry(from.0, target - from.0, target);

    let [x, y, angle, scale_x, scale_y, opacity] = run.from;
    for (axis, (from, target)) in [(x, to.x), (y, to.y)].into_iter().enumerate() {
        if let Some(target) = target {
            (now.position[axis], now.steered[axis]) = (toward(from, target.0), true);
        }
    }
    if let Some(Coord(target)) = to.angle {
        now.angle = match turn {
            Turn::Direct => toward(angle, target),
            Turn::Shortest => carry(angle.0, 180.0 - (180.0 - (target - angle.0)).rem_euclid(360.0), target),
        };
    }
    if let Some(Pair([target_x, target_y])) = to.scale {
        record.pose.scale = Pair([toward(scale_x, target_x), toward(scale_y, target_y)]);
    }
    if let Some(target) = to.opacity {
        record.extra.opacity = Fraction(toward(opacity, target.0).clamp(0.0, 1.0));
    }

    record.extra.tween_run = if ended { TweenRun { step: run.step + 1, ..TweenRun::default() } } else { run };
    if ended && is_last {
        (record.extra.tween, record.extra.tween_run) = (None, TweenRun::default());
    }
    ended && notify
}

fn eased(ease: Ease, u: f64) -> f64 {
    match ease {
        Ease::Linear => u,
        Ease::In => u * u,
        Ease::Out => 1.0 - (1.0 - u) * (1.0 - u),
        Ease::InOut => 3.0 * u * u - 2.0 * u * u * u,
    }
}
