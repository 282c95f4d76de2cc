//! Builds the vector images of the shapes that their points place: lines, polygons, paths, arcs and trails.
//!
//! Their strokes are centred on their outlines, and their boxes are whole pixels.

use std::{f64::consts::PI, sync::Arc};

use spritecast_protocol::display::{self, ANGLE_UNITS, CircularArc, Geometry, PathPoint, PointKind};
use spritecast_values::{Error, rounding::snapped};
use tiny_skia::{Path, PathBuilder, PathSegment};

use super::{
    drawing::Units,
    image::{Layer, VectorImage},
    outline::{PlacedOutline, stroke_resolution},
    pen::Pen,
};
use crate::{
    look::{ArcShape, Pose},
    paint::Paint,
    path_data::{PathData, Segment, arc_curves},
    transform::affine::Affine,
};

/// Absorbs the `f32` rounding error of outlines when their bounds are rounded outward.
const BOUNDS_EPSILON: f64 = 2e-3;

/// The outlines of a shape.
#[derive(Default)]
struct Contours {
    /// What the paths and the bounds are relative to, so that large coordinates keep their precision in `f32`.
    base: [f64; 2],
    path: Option<Path>,
    /// What is filled, if that is not `path`.
    sector: Option<Path>,
    /// Whether the inside is solid, even if it is not filled.
    is_closed: bool,
    /// The least and the greatest coordinates, with the stroke. Without them, the stroke is made to find them.
    bounds: Option<[[f64; 2]; 2]>,
    /// The points that a linear gradient without an angle runs between.
    ends: Option<[[f64; 2]; 2]>,
}

pub(super) fn polyline_image(
    points: &[[f64; 2]],
    is_closed: bool,
    pen: &Pen<'_>,
    pose: &Pose,
) -> Result<VectorImage, Error> {
    let contours = Contours::of_polyline(points, is_closed);
    contours.image(pen, pose, |corner, units| Some(polyline_geometry(points, corner, is_closed, units)))
}

/// A line whose points are from old to new. It is made anew in many ticks, so its bounds are not measured.
pub(super) fn trail_image(points: &[[f64; 2]], pen: &Pen<'_>, pose: &Pose) -> Result<VectorImage, Error> {
    let mut contours = Contours::of_polyline(points, false);
    contours.bounds = contours.path.as_ref().map(|path| outer_edges(path.bounds(), pen.width / 2.0));
    contours.ends = points.first().zip(points.last()).map(|(tail, head)| [*tail, *head]);
    contours.image(pen, pose, |corner, units| Some(polyline_geometry(points, corner, false, units)))
}

pub(super) fn path_image(data: &PathData, pen: &Pen<'_>, pose: &Pose) -> Result<VectorImage, Error> {
    let base = data.segments()[0].points()[0].map(snapped);
    let path = build_path(data.segments().iter().copied(), base);
    let contours = Contours { base, path, is_closed: data.is_closed(), ..Contours::default() };
    let mut image = contours.image(pen, pose, |_, _| None)?;
    image.generated_points += data.segments().iter().map(|segment| segment.points().len()).sum::<usize>();
    Ok(image)
}

/// Its box is that of the whole circle, so that neither it nor a gradient moves when the arc's ends do.
pub(super) fn arc_image(
    ArcShape { radius, from, to }: ArcShape,
    pen: &Pen<'_>,
    pose: &Pose,
) -> Result<VectorImage, Error> {
    let (radius, start, sweep) = (radius.0, from.0.rem_euclid(360.0), (to.0 - from.0).clamp(-360.0, 360.0));
    let circle = Affine::scale([radius; 2]).then(Affine::rotation(start - 90.0, [0.0; 2]));
    let path = |ending: &[Segment]| {
        let curves = arc_curves(circle, 0.0, sweep * (PI / 180.0));
        let segments = [Segment::Move(circle.map([1.0, 0.0]))].into_iter().chain(curves).chain(ending.iter().copied());
        build_path(segments, [0.0; 2]).filter(|_| sweep != 0.0)
    };
    let (path, sector) = match sweep.abs() == 360.0 {
        true => (path(&[Segment::Close]), None),
        false => (path(&[]), path(&[Segment::Line([0.0; 2]), Segment::Close])),
    };
    let reach = radius + pen.stroke.map_or(0.0, |_| pen.width / 2.0);
    let (is_closed, bounds) = (pen.fill.is_some(), Some([[-reach; 2], [reach; 2]]));
    Contours { path, sector, is_closed, bounds, ..Contours::default() }.image(pen, pose, |corner, units| {
        let [start, sweep] = [start, sweep].map(|degrees| (degrees * f64::from(ANGLE_UNITS) / 360.0).round() as i32);
        let centre = corner.map(|edge| units.length(-edge));
        Some(Geometry::Arc(CircularArc { centre, radius: units.length(radius), start, sweep }))
    })
}

impl Contours {
    fn of_polyline(points: &[[f64; 2]], is_closed: bool) -> Self {
        let Some((&first, rest)) = points.split_first() else { return Self::default() };
        let segments = [Segment::Move(first)].into_iter().chain(rest.iter().copied().map(Segment::Line));
        let base = first.map(snapped);
        Self {
            base,
            path: build_path(segments.chain(is_closed.then_some(Segment::Close)), base),
            is_closed,
            ..Self::default()
        }
    }

    fn measure(&self, pen: &Pen<'_>) -> Option<[[f64; 2]; 2]> {
        let (path, style) = (self.path.as_ref()?, pen.stroke_style());
        let is_straight =
            !path.segments().any(|segment| matches!(segment, PathSegment::QuadTo(..) | PathSegment::CubicTo(..)));
        let resolution = if is_straight { 4.0 } else { stroke_resolution(path, &style, 1.0) };
        let line = pen.stroke.and_then(|_| path.stroke(&style, resolution));
        let bounds = line.as_ref().and_then(Path::compute_tight_bounds).or_else(|| path.compute_tight_bounds());
        bounds.map(|bounds| outer_edges(bounds, 0.0))
    }

    /// `geometry` gives the outline for viewers from the corner of the box, if the shape has a better form than `path`.
    fn image(
        self,
        pen: &Pen<'_>,
        pose: &Pose,
        geometry: impl FnOnce([f64; 2], Units) -> Option<Geometry>,
    ) -> Result<VectorImage, Error> {
        let Some([least, most]) = self.bounds.or_else(|| self.measure(pen)) else {
            return Ok(VectorImage::new([0.0; 2], Vec::new(), Units::PLAIN, []));
        };
        let min = least.map(|edge| snapped(edge + BOUNDS_EPSILON));
        let size = [0, 1].map(|axis| (-snapped(BOUNDS_EPSILON - most[axis]) - min[axis]).max(0.0));
        let (corner, shift) = ([0, 1].map(|axis| self.base[axis] + min[axis]), min.map(|edge| -edge));
        let units = Units::new(size, pose);
        let ends = self.ends.map(|ends| ends.map(|end| [0, 1].map(|axis| end[axis] - corner[axis])));
        let place = |paint: &Paint, units| {
            ends.and_then(|ends| paint.along(ends, units)).unwrap_or_else(|| paint.placed([0.0; 2], size, units))
        };

        let dashes = self.path.as_ref().map(|path| pen.dashes(path)).transpose()?.flatten();
        let generated_points = dashes.as_ref().map_or(0, |dashes| dashes.points().len());
        let of_path = |path: &Option<Path>| {
            Geometry::Path(Arc::new(path.as_ref().map(|path| pen.display_path(path, shift, units)).unwrap_or_default()))
        };
        let geometry = geometry(corner, units).unwrap_or_else(|| of_path(&self.path));
        let fill = pen.fill.map(|paint| display::Layer::filled(geometry.clone(), place(paint, units)));
        let stroke = pen.stroke.zip(pen.display_stroke(units)).map(|(paint, stroke)| display::Layer {
            geometry: if pen.is_dashed() { of_path(&dashes) } else { geometry.clone() },
            paint: place(paint, units),
            stroke: Some(stroke),
        });

        let [whole, sector, dashes] = [self.path, self.sector, dashes].map(|path| {
            path.map(|path| PlacedOutline { transform: Affine::IDENTITY.translated(shift), ..path.into() })
        });
        let layers = |fill: Option<&Paint>, stroke: Option<&Paint>, stroked: &Option<PlacedOutline>| {
            let fill = fill
                .map(|paint| Layer::filled(sector.as_ref().or(whole.as_ref()).cloned(), place(paint, Units::PLAIN)));
            let stroke = stroke.map(|paint| Layer {
                stroke: Some(pen.stroke_style()),
                ..Layer::filled(stroked.clone(), place(paint, Units::PLAIN))
            });
            fill.into_iter().chain(stroke).collect::<Vec<_>>()
        };
        let painted = layers(pen.fill, pen.stroke, if pen.is_dashed() { &dashes } else { &whole });
        let mut image = VectorImage::new(size, painted, units, fill.into_iter().chain(stroke));
        let is_solid = self.is_closed || pen.fill.is_some();
        let mask_matches_image = (!is_solid || pen.fill.is_some_and(Paint::is_opaque))
            && pen.stroke.is_none_or(Paint::is_opaque)
            && !pen.is_dashed();
        let white = Paint::WHITE;
        image.mask_layers =
            (!mask_matches_image).then(|| layers(is_solid.then_some(&white), pen.stroke.map(|_| &white), &whole));
        (image.corner, image.inside) = (Some(corner), is_solid.then_some(geometry));
        image.generated_points = generated_points;
        Ok(image)
    }
}

fn outer_edges(bounds: tiny_skia::Rect, margin: f64) -> [[f64; 2]; 2] {
    let [least, most] =
        [[bounds.left(), bounds.top()], [bounds.right(), bounds.bottom()]].map(|corner| corner.map(f64::from));
    [least.map(|edge| edge - margin), most.map(|edge| edge + margin)]
}

/// The points of a line or a polygon, relative to the `corner` of its box.
fn polyline_geometry(points: &[[f64; 2]], corner: [f64; 2], is_closed: bool, units: Units) -> Geometry {
    let kinds = [if is_closed { PointKind::Closed } else { PointKind::Open }]
        .into_iter()
        .chain(std::iter::repeat(PointKind::On));
    let points = points
        .iter()
        .zip(kinds)
        .map(|(point, kind)| PathPoint { kind, at: [0, 1].map(|axis| units.length(point[axis] - corner[axis])) });
    Geometry::Path(Arc::new(display::Path::new(points.collect()).expect("straight lines make a path")))
}

fn build_path(segments: impl Iterator<Item = Segment>, base: [f64; 2]) -> Option<Path> {
    let (mut path, relative) =
        (PathBuilder::new(), |point: [f64; 2]| [0, 1].map(|axis| (point[axis] - base[axis]) as f32));
    // A move waits for what follows it, since one that ends the path would widen its bounds.
    let mut start: Option<[f32; 2]> = None;
    for segment in segments {
        if let Some([x, y]) = start.take().filter(|_| !matches!(segment, Segment::Move(_))) {
            path.move_to(x, y);
        }
        match segment {
            Segment::Move(to) => start = Some(relative(to)),
            Segment::Line(to) => path.line_to(relative(to)[0], relative(to)[1]),
            Segment::Quadratic(points) => {
                let [[x1, y1], [x, y]] = points.map(relative);
                path.quad_to(x1, y1, x, y);
            }
            Segment::Cubic(points) => {
                let [[x1, y1], [x2, y2], [x, y]] = points.map(relative);
                path.cubic_to(x1, y1, x2, y2, x, y);
            }
            Segment::Close => path.close(),
        }
    }
    path.finish()
}
