//! Builds the vector images of rectangles, ellipses, lines and polygons.

use std::sync::Arc;

use spritecast_protocol::display::{self, Geometry, Join, PathPoint, PointKind, RoundedBox};
use spritecast_values::{Color, Points, rounding::snapped};
use tiny_skia::{LineCap, LineJoin, Path, PathBuilder, Stroke};

use super::{
    drawing::Units,
    image::{Layer, VectorImage},
    outline::PlacedOutline,
};
use crate::{
    look::{Pose, Shape, Style},
    transform::affine::Affine,
};

/// The distance of the control points along the tangents, for a cubic curve that approximates a unit quarter circle.
const KAPPA: f64 = 0.552_284_75;
/// Absorbs the `f32` rounding error of outlines when their bounds are rounded outward.
const BOUNDS_EPSILON: f64 = 2e-3;

/// The fill and the stroke of a shape.
struct Paint {
    fill: Option<Color>,
    stroke: Option<Color>,
    stroke_width: f64,
}

/// A shape whose style has neither a fill nor a stroke is painted white.
pub(crate) fn shape_image(shape: &Shape, style: &Style, pose: &Pose) -> VectorImage {
    let fill = style.fill.or(style.stroke.is_none().then_some(Color::WHITE));
    let paint = Paint { fill, stroke: style.stroke, stroke_width: style.stroke_width.0 };
    match shape {
        Shape::Rect { size, radius, fit: _ } => {
            let size = size.map(|side| side.0);
            box_image(size, [radius.0.min(size[0].min(size[1]) / 2.0); 2], &paint, pose)
        }
        Shape::Ellipse(size) => box_image(size.map(|side| side.0), size.map(|side| side.0 / 2.0), &paint, pose),
        Shape::Line(points) => {
            polyline_image(points, false, &Paint { fill: None, stroke: paint.stroke.or(fill), ..paint }, pose)
        }
        Shape::Polygon(points) => polyline_image(points, true, &paint, pose),
    }
}

/// A rounded rectangle or an ellipse. The stroke lies inside the box, so the shape has exactly the given size.
fn box_image(size: [f64; 2], radii: [f64; 2], paint: &Paint, pose: &Pose) -> VectorImage {
    let inset = |by: f64| rounded_rect_path(size, radii, by).map(PlacedOutline::from);
    let stroke = paint.stroke.filter(|_| paint.stroke_width > 0.0);
    // The fill ends under an opaque stroke, or its colour would bleed into the anti-aliased outer edge.
    let fill_inset =
        if stroke.is_some_and(Color::is_opaque) && paint.stroke_width >= 1.0 { paint.stroke_width / 2.0 } else { 0.0 };
    let fill = paint.fill.map(|color| Layer::filled(inset(fill_inset), color));
    let ring = stroke.map(|color| {
        // Mirroring reverses the inner outline, which makes it a hole.
        let hole = inset(paint.stroke_width)
            .map(|inner| PlacedOutline { transform: Affine::scale([-1.0, 1.0]).translated([size[0], 0.0]), ..inner });
        Layer::filled(inset(0.0).into_iter().chain(hole), color)
    });
    let mask_matches_image = paint.fill.is_some_and(Color::is_opaque) && fill_inset == 0.0;
    let mask_layers = (!mask_matches_image).then(|| vec![Layer::filled(inset(0.0), Color::WHITE)]);

    let units = Units::new(size, pose);
    let whole = units.rounded_box(size, radii, 0.0);
    let frame = RoundedBox { border: units.length(paint.stroke_width).max(1), ..whole };
    let drawn = [(units.rounded_box(size, radii, fill_inset), paint.fill), (frame, stroke)]
        .map(|(shape, color)| Some(display::Layer::filled(Geometry::Box(shape), color?.pixel())));
    let mut image = VectorImage::new(size, fill.into_iter().chain(ring).collect(), units, drawn.into_iter().flatten());
    (image.mask_layers, image.inside) = (mask_layers, Some(Geometry::Box(whole)));
    image
}

/// The path that lies `inset` inside a rounded rectangle, or `None` if no area is left.
pub(crate) fn rounded_rect_path(size: [f64; 2], radii: [f64; 2], inset: f64) -> Option<Path> {
    let (left, top, right, bottom) = (inset, inset, size[0] - inset, size[1] - inset);
    if left >= right || top >= bottom {
        return None;
    }
    let [radius_x, radius_y] = radii.map(|radius| (radius - inset).max(0.0));
    let corners = [
        ([right - radius_x, top], [right, top], [right, top + radius_y]),
        ([right, bottom - radius_y], [right, bottom], [right - radius_x, bottom]),
        ([left + radius_x, bottom], [left, bottom], [left, bottom - radius_y]),
        ([left, top + radius_y], [left, top], [left + radius_x, top]),
    ];
    let mut path = PathBuilder::new();
    path.move_to((left + radius_x) as f32, top as f32);
    for (from, corner, to) in corners {
        let toward = |end: [f64; 2]| [0, 1].map(|axis| (end[axis] + KAPPA * (corner[axis] - end[axis])) as f32);
        let (first, second) = (toward(from), toward(to));
        path.line_to(from[0] as f32, from[1] as f32);
        path.cubic_to(first[0], first[1], second[0], second[1], to[0] as f32, to[1] as f32);
    }
    path.close();
    path.finish()
}

/// A line or a polygon. The stroke is centred on the points, and the box is the whole pixels that the shape touches.
fn polyline_image(points: &Points, closed: bool, paint: &Paint, pose: &Pose) -> VectorImage {
    // Points are taken relative to the first, so that large coordinates keep their precision in `f32`.
    let base = points[0].map(|value| snapped(value.0));
    let Some(path) = polyline_path(points, base, closed) else {
        return VectorImage::new([0.0; 2], Vec::new(), Units::new([0.0; 2], pose), []);
    };
    let line_join = if closed { LineJoin::Miter } else { LineJoin::Round };
    let stroke_style =
        Stroke { width: paint.stroke_width as f32, line_cap: LineCap::Round, line_join, ..Stroke::default() };
    let line = paint.stroke.and_then(|_| path.stroke(&stroke_style, 4.0));
    let bounds = line.as_ref().and_then(Path::compute_tight_bounds).unwrap_or(path.bounds());
    let min = [bounds.left(), bounds.top()].map(|edge| snapped(f64::from(edge) + BOUNDS_EPSILON));
    let max = [bounds.right(), bounds.bottom()].map(|edge| -snapped(BOUNDS_EPSILON - f64::from(edge)));
    let outline = PlacedOutline { transform: Affine::IDENTITY.translated(min.map(|edge| -edge)), ..path.into() };
    let layers = |fill: Option<Color>, stroke: Option<Color>| {
        let fill = fill.map(|color| Layer::filled([outline.clone()], color));
        let stroke =
            stroke.map(|color| Layer { stroke: Some(stroke_style.clone()), ..Layer::filled([outline.clone()], color) });
        fill.into_iter().chain(stroke).collect()
    };
    let mask_matches_image =
        (!closed || paint.fill.is_some_and(Color::is_opaque)) && paint.stroke.is_none_or(Color::is_opaque);
    let (size, corner) =
        ([0, 1].map(|axis| (max[axis] - min[axis]).max(0.0)), [0, 1].map(|axis| base[axis] + min[axis]));

    let units = Units::new(size, pose);
    let geometry = Geometry::Path(Arc::new(display_path(points, corner, closed, units)));
    let (width, join) =
        (units.length(paint.stroke_width).cast_unsigned(), if closed { Join::Miter } else { Join::Round });
    let drawn = [(paint.fill, None), (paint.stroke.filter(|_| width > 0), Some(display::Stroke::new(width, join)))]
        .map(|(color, stroke)| {
            Some(display::Layer { geometry: geometry.clone(), paint: color?.pixel().into(), stroke })
        });
    let mut image = VectorImage::new(size, layers(paint.fill, paint.stroke), units, drawn.into_iter().flatten());
    image.mask_layers =
        (!mask_matches_image).then(|| layers(closed.then_some(Color::WHITE), paint.stroke.map(|_| Color::WHITE)));
    (image.corner, image.inside) = (Some(corner), closed.then_some(geometry));
    image
}

/// The points of a line or a polygon, relative to the `corner` of its box.
fn display_path(points: &Points, corner: [f64; 2], closed: bool, units: Units) -> display::Path {
    let kinds =
        [if closed { PointKind::Closed } else { PointKind::Open }].into_iter().chain(std::iter::repeat(PointKind::On));
    let points = points
        .iter()
        .zip(kinds)
        .map(|(point, kind)| PathPoint { kind, at: [0, 1].map(|axis| units.length(point[axis].0 - corner[axis])) });
    display::Path::new(points.collect()).expect("straight lines make a path")
}

fn polyline_path(points: &Points, base: [f64; 2], closed: bool) -> Option<Path> {
    let mut path = PathBuilder::new();
    for point in points.iter() {
        let [x, y] = [0, 1].map(|axis| (point[axis].0 - base[axis]) as f32);
        if path.is_empty() { path.move_to(x, y) } else { path.line_to(x, y) }
    }
    if closed {
        path.close();
    }
    path.finish()
}
