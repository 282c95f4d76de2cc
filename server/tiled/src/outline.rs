//! The outlines of Tiled's shapes, as points.

use std::f64::consts::TAU;

use spritecast_graphics::Affine;

use crate::{document::Object, projection::Projection};

/// The corners of the polygon that stands for an ellipse or a capsule.
const CURVE_POINTS: u32 = 32;

pub(crate) type Points = Vec<[f64; 2]>;

/// An object's outline in the picture, from its position there. `None` for a point, and for a box of no area.
pub(crate) fn outline(object: &Object, projection: Projection) -> Option<Points> {
    let size @ [width, height] = object.size();
    let points: Points = match object.polygon.as_ref().or(object.polyline.as_ref()) {
        Some(points) => points.iter().map(|point| point.get()).collect(),
        None if object.point || width <= 0.0 || height <= 0.0 => return None,
        None if object.ellipse => rounded(size, [width / 2.0, height / 2.0]),
        None if object.capsule => rounded(size, [width.min(height) / 2.0; 2]),
        None => vec![[0.0, 0.0], [width, 0.0], [width, height], [0.0, height]],
    };
    let (origin, turn) = (projection.point([0.0; 2]), Affine::rotation(object.degrees(), [0.0; 2]));
    let placed = |point| {
        let [x, y] = projection.point(point);
        turn.map([x - origin[0], y - origin[1]]).map(|value| (value * 1e4).round() / 1e4)
    };
    (points.len() >= 2).then(|| points.into_iter().map(placed).collect())
}

/// A box whose corners have these radii.
fn rounded(size: [f64; 2], radii: [f64; 2]) -> Points {
    let point = |index: u32| {
        let (sin, cos) = libm::sincos(TAU * (f64::from(index) + 0.5) / f64::from(CURVE_POINTS));
        let along = |axis: usize, unit: f64| {
            unit * radii[axis] + if unit > 0.0 { size[axis] - radii[axis] } else { radii[axis] }
        };
        [along(0, cos), along(1, sin)]
    };
    (0..CURVE_POINTS).map(point).collect()
}

/// The polygons that block for an object: its own, or for a line a strip along each of its sides.
pub(crate) fn polygons(object: &Object, projection: Projection, [left, top]: [f64; 2]) -> Vec<Points> {
    let [x, y] = projection.point([object.x.0, object.y.0]);
    let points: Points =
        outline(object, projection).into_iter().flatten().map(|at| [at[0] + x + left, at[1] + y + top]).collect();
    if object.polyline.is_none() {
        return if points.len() > 2 { vec![points] } else { Vec::new() };
    }
    let strip = |ends: &[[f64; 2]]| {
        let [dx, dy] =
            if (ends[1][0] - ends[0][0]).abs() >= (ends[1][1] - ends[0][1]).abs() { [0.0, 1.0] } else { [1.0, 0.0] };
        [(0, -1.0), (1, -1.0), (1, 1.0), (0, 1.0)]
            .map(|(end, side)| [ends[end][0] + side * dx, ends[end][1] + side * dy])
            .into()
    };
    points.windows(2).map(strip).collect()
}
