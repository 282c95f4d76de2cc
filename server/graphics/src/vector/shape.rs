//! Chooses how a shape is painted, and builds the vector images of rectangles and ellipses.

use std::sync::Arc;

use spritecast_protocol::display::{self, Geometry, RoundedBox};
use spritecast_values::{Color, Coord, Error};
use tiny_skia::{Path, PathBuilder};

use super::{
    contours,
    drawing::Units,
    image::{Layer, VectorImage},
    outline::PlacedOutline,
    pen::Pen,
};
use crate::{
    look::{Pose, Shape, Style},
    paint::Paint,
    transform::affine::Affine,
};

/// The distance of the control points along the tangents, for a cubic curve that approximates a unit quarter circle.
const KAPPA: f64 = 0.552_284_75;

pub(crate) fn shape_image(shape: &Shape, style: &Style, pose: &Pose) -> Result<VectorImage, Error> {
    let pen = Pen::new(style, style.shape_paints(Some(shape)), shape.is_closed());
    let numbers = |points: &[[Coord; 2]]| points.iter().map(|point| point.map(Coord::get)).collect::<Vec<_>>();
    match shape {
        Shape::Rect { size, radius, fit: _ } => {
            let size = size.map(|side| side.0);
            box_image(size, [radius.0.min(size[0].min(size[1]) / 2.0); 2], &pen, pose)
        }
        Shape::Ellipse(size) => box_image(size.map(|side| side.0), size.map(|side| side.0 / 2.0), &pen, pose),
        Shape::Line(points) if points.len() < 2 => {
            let message =
                format!("a list of {} does not fit here; use at least 2 points, or give it a trail", points.len());
            Err(Error::invalid(message).at("shape.line"))
        }
        Shape::Line(points) => contours::polyline_image(&numbers(points), false, &pen, pose),
        Shape::Polygon(points) => contours::polyline_image(&numbers(points), true, &pen, pose),
        Shape::Arc(arc) => contours::arc_image(*arc, &pen, pose),
        Shape::Path(data) => contours::path_image(data, &pen, pose),
    }
}

pub(crate) fn trail_image(points: &[[f64; 2]], style: &Style, pose: &Pose) -> Result<VectorImage, Error> {
    contours::trail_image(points, &Pen::new(style, style.shape_paints(None), false), pose)
}

/// A rounded rectangle or an ellipse. The stroke lies inside the box, so the shape has exactly the given size.
fn box_image(size: [f64; 2], radii: [f64; 2], pen: &Pen<'_>, pose: &Pose) -> Result<VectorImage, Error> {
    let inset = |by: f64| rounded_rect_path(size, radii, by).map(PlacedOutline::from);
    let (stroke, units) = (pen.stroke.filter(|_| pen.width > 0.0), Units::new(size, pose));
    let middle = stroke.filter(|_| pen.is_dashed()).and_then(|_| rounded_rect_path(size, radii, pen.width / 2.0));
    let dashes = middle.map(|middle| pen.dashes(&middle)).transpose()?.flatten();
    // The fill ends under an opaque stroke, or its colour would bleed into the anti-aliased outer edge.
    let is_edge_hidden = stroke.is_some_and(Paint::is_opaque) && pen.width >= 1.0 && dashes.is_none();
    let fill_inset = if is_edge_hidden { pen.width / 2.0 } else { 0.0 };
    let fill = pen.fill.map(|paint| Layer::filled(inset(fill_inset), paint.in_box([0.0; 2], size)));
    let ring = stroke.map(|paint| paint.in_box([0.0; 2], size)).map(|paint| {
        if dashes.is_some() {
            return Layer { stroke: Some(pen.stroke_style()), ..Layer::filled(dashes.clone(), paint) };
        }
        // Mirroring reverses the inner outline, which makes it a hole.
        let hole = inset(pen.width)
            .map(|inner| PlacedOutline { transform: Affine::scale([-1.0, 1.0]).translated([size[0], 0.0]), ..inner });
        Layer::filled(inset(0.0).into_iter().chain(hole), paint)
    });
    let mask_matches_image = pen.fill.is_some_and(Paint::is_opaque) && fill_inset == 0.0;
    let mask_layers = (!mask_matches_image).then(|| vec![Layer::filled(inset(0.0), Color::WHITE.pixel())]);

    let whole = units.rounded_box(size, radii, 0.0);
    let layer =
        |shape, paint: &Paint| display::Layer::filled(Geometry::Box(shape), paint.placed([0.0; 2], size, units));
    let inside = pen.fill.map(|paint| layer(units.rounded_box(size, radii, fill_inset), paint));
    let mut frame = stroke.map(|paint| layer(RoundedBox { border: units.length(pen.width).max(1), ..whole }, paint));
    if let (Some(frame), Some(dashes), stroke @ Some(_)) = (&mut frame, &dashes, pen.display_stroke(units)) {
        (frame.geometry, frame.stroke) = (Geometry::Path(Arc::new(pen.display_path(dashes, [0.0; 2], units))), stroke);
    }
    let mut image =
        VectorImage::new(size, fill.into_iter().chain(ring).collect(), units, inside.into_iter().chain(frame));
    (image.mask_layers, image.inside) = (mask_layers, Some(Geometry::Box(whole)));
    image.generated_points = dashes.map_or(0, |dashes| dashes.points().len());
    Ok(image)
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
