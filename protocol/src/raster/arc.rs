//! Turns an arc of a circle into a polyline that is smooth at the size it is drawn at.

use super::affine::{Affine, square_root, times};
use crate::display::{ANGLE_UNITS, Cap, CircularArc, Path, PathPoint, PointKind, Stroke};

/// The most sides that replace one arc.
const MAX_SIDES: i64 = 2_048;

/// The outline that is stroked, or without a stroke the sector that is filled. `scale` is how much it will be enlarged.
pub(super) fn arc_path(arc: CircularArc, stroke: Option<Stroke>, scale: i64) -> Path {
    let (turn, radius) = (i64::from(ANGLE_UNITS), i64::from(arc.radius));
    let sweep = i64::from(arc.sweep).clamp(-turn, turn);
    if sweep == 0 || radius < 0 {
        return Path::default();
    }
    // A flat end is square to the last side, so it takes shorter sides to point at the centre.
    let fineness = if stroke.is_some_and(|stroke| stroke.cap == Cap::Butt) { 4 } else { 1 };
    let sides = (fineness * sweep.abs() * square_root(times(radius, scale) as u64) as i64 / turn + 1).min(MAX_SIDES);
    let point = |side: i64| {
        let offset = Affine::rotation((i64::from(arc.start) + sweep * side / sides) as u16, [0; 2]).map([0, -radius]);
        PathPoint { kind: PointKind::On, at: [0, 1].map(|axis| arc.centre[axis].wrapping_add(offset[axis] as i32)) }
    };
    let mut points: Vec<_> = (0..sides + 1).map(point).collect();
    points[0].kind = if sweep.abs() == turn { PointKind::Closed } else { PointKind::Open };
    if stroke.is_none() && sweep.abs() < turn {
        points.push(PathPoint { kind: PointKind::On, at: arc.centre });
    }
    Path::new(points).unwrap_or_default()
}
