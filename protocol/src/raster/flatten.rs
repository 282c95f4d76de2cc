//! Turns a path, or its stroke, into straight edges in the picture.

use super::affine::{Affine, ONE, Point, ratio, square_root, times};
use super::stroke::Stroker;
use super::work::DrawError;
use crate::display::{Cap, Join, Path, PathPoint, PointKind, Stroke};
use crate::limits::MAX_EDGES;

/// How far the edges that replace a curve may deviate from it: a 32nd of a pixel.
const TOLERANCE: i64 = 8;
/// The most edges that replace one curve.
const MAX_SEGMENTS: i64 = 1_024;
/// Coordinates are clamped to this, so that the product of two differences fits in 63 bits.
const MAX_COORDINATE: i64 = 1 << 30;

/// From where to where an edge runs.
pub(crate) type Edge = [[i32; 2]; 2];

/// A stroke whose width is in the units of a path.
#[derive(Clone, Copy)]
pub(crate) struct Pen {
    pub(crate) width: i64,
    pub(crate) join: Join,
    pub(crate) cap: Cap,
}

impl From<Stroke> for Pen {
    fn from(Stroke { width, join, cap }: Stroke) -> Self {
        Self { width: width.into(), join, cap }
    }
}

/// The edges of a path after `transform`. With a `pen`, those of its stroke.
pub(crate) fn edges(path: &Path, transform: Affine, pen: Option<Pen>) -> Result<Vec<Edge>, DrawError> {
    let (mut edges, mut points) = (Vec::with_capacity(2 * path.points().len()), Vec::new());
    let Some(Pen { width, join, cap }) = pen else {
        for contour in path.contours() {
            flatten(contour, transform, &mut points)?;
            add_polygon(&points, &mut edges)?;
        }
        return Ok(edges);
    };
    // The stroke is made at the larger of the two scales, where it is round, and then given the rest of the transform.
    let scale = transform.max_scale().max(1);
    let rest = Affine { axes: transform.axes.map(|axis| axis.map(|factor| ratio(factor, scale))), ..transform };
    let mut stroker = Stroker::new((times(width, scale) / 2).clamp(1, MAX_COORDINATE), join, cap);
    for contour in path.contours() {
        flatten(contour, Affine::scale([scale; 2]), &mut points)?;
        stroker.stroke(&mut points, contour[0].kind == PointKind::Closed, |outline| {
            for point in outline.iter_mut() {
                *point = mapped(rest, *point);
            }
            add_polygon(outline, &mut edges)
        })?;
    }
    Ok(edges)
}

#[inline]
fn mapped(transform: Affine, [x, y]: Point) -> Point {
    let point = match transform.axes {
        [[ONE, 0], [0, ONE]] => [x + transform.translation[0], y + transform.translation[1]],
        _ => transform.map([x, y]),
    };
    point.map(|value| value.clamp(-MAX_COORDINATE, MAX_COORDINATE))
}

/// Adds the sides of a closed polygon. Level ones cover nothing, and are left out.
fn add_polygon(points: &[Point], edges: &mut Vec<Edge>) -> Result<(), DrawError> {
    edges.reserve(points.len());
    let mut last = points.last().copied().unwrap_or_default();
    for &point in points {
        if point[1] != last[1] {
            edges.push([last, point].map(|end| end.map(|value| value as i32)));
        }
        last = point;
    }
    if edges.len() > MAX_EDGES { Err(DrawError::Work) } else { Ok(()) }
}

/// Fills `points` with a contour's polyline after `transform`.
fn flatten(contour: &[PathPoint], transform: Affine, points: &mut Vec<Point>) -> Result<(), DrawError> {
    points.clear();
    let (mut curve, mut count) = ([[0; 2]; 4], 0);
    for point in contour {
        curve[count] = mapped(transform, point.at.map(i64::from));
        count += 1;
        if point.kind != PointKind::Control {
            add_curve(&curve[..count], points);
            (curve[0], count) = (curve[count - 1], 1);
        }
        if points.len() > MAX_EDGES {
            return Err(DrawError::Work);
        }
    }
    Ok(())
}

/// Adds the points of a line or a Bézier curve, but not its first. They are evenly spaced in the curve's parameter.
fn add_curve(curve: &[Point], points: &mut Vec<Point>) {
    let bend_along = |three: &[Point], axis: usize| (three[0][axis] - 2 * three[1][axis] + three[2][axis]).abs();
    if let Some(bend) = curve.windows(3).map(|three| bend_along(three, 0) + bend_along(three, 1)).max() {
        let deviation = if curve.len() == 3 { bend / 4 } else { 3 * bend / 4 };
        let segments = (square_root((deviation / TOLERANCE) as u64) as i64 + 1).min(MAX_SEGMENTS);
        for t in 1..segments {
            let s = segments - t;
            let weights = match curve.len() {
                3 => [s * s, 2 * s * t, t * t, 0],
                _ => [s * s * s, 3 * s * s * t, 3 * s * t * t, t * t * t],
            };
            let total: i64 = weights.iter().sum();
            let sum = |axis: usize| curve.iter().zip(weights).map(|(point, weight)| point[axis] * weight).sum::<i64>();
            points.push([0, 1].map(|axis| (sum(axis) + total / 2).div_euclid(total)));
        }
    }
    points.push(curve[curve.len() - 1]);
}
