//! Rectangles, ellipses, lines and polygons as figures.

use tiny_skia::{LineCap, LineJoin, Path, PathBuilder, Stroke};

use super::figure::{Affine, Figure, Layer, Piece};
use spritecast_values::{Color, Points, rounding::snapped};

use crate::{spec::Shape, spec::Style};

/// How far along its tangents the control points of a quarter circle lie.
const KAPPA: f64 = 0.552_284_75;
/// Forgives the `f32` arithmetic of outlines when their bounds are rounded outward.
const SLACK: f64 = 2e-3;

/// The colours of a shape. With neither it is white.
struct Inks {
    fill: Option<Color>,
    stroke: Option<Color>,
    width: f64,
}

pub(super) fn figure(shape: &Shape, style: &Style) -> Figure {
    let fill = style.fill.or(style.stroke.is_none().then_some(Color::WHITE));
    let inks = Inks { fill, stroke: style.stroke, width: style.stroke_width.0 };
    match shape {
        Shape::Rect { size, radius } => {
            let size = size.map(|side| side.0);
            boxed(size, [radius.0.min(size[0].min(size[1]) / 2.0); 2], &inks)
        }
        Shape::Ellipse(size) => boxed(size.map(|side| side.0), size.map(|side| side.0 / 2.0), &inks),
        Shape::Line(points) => traced(points, false, &Inks { fill: None, stroke: inks.stroke.or(fill), ..inks }),
        Shape::Polygon(points) => traced(points, true, &inks),
    }
}

/// A box with round corners. Its stroke lies inside it, so that it has the size that it was given.
fn boxed(size: [f64; 2], radii: [f64; 2], inks: &Inks) -> Figure {
    let inset = |by: f64| rounded_box(size, radii, by).map(Piece::from);
    let stroke = inks.stroke.filter(|_| inks.width > 0.0);
    // The fill ends under the stroke, or it would tinge the smooth outer edge.
    let under = if stroke.is_some_and(Color::is_opaque) && inks.width >= 1.0 { inks.width / 2.0 } else { 0.0 };
    let fill = inks.fill.map(|color| Layer::filled(inset(under), color));
    let ring = stroke.map(|color| {
        // Mirroring reverses the inner outline, which makes it a hole.
        let hole =
            inset(inks.width).map(|inner| Piece { place: Affine::scale([-1.0, 1.0]).moved([size[0], 0.0]), ..inner });
        Layer::filled(inset(0.0).into_iter().chain(hole), color)
    });
    let plain = inks.fill.is_some_and(Color::is_opaque) && under == 0.0;
    let solid = (!plain).then(|| vec![Layer::filled(inset(0.0), Color::WHITE)]);
    Figure { size, corner: None, layers: fill.into_iter().chain(ring).collect(), solid }
}

/// The outline that lies `inset` inside a box with round corners, if any room is left there.
pub(super) fn rounded_box(size: [f64; 2], radii: [f64; 2], inset: f64) -> Option<Path> {
    let (left, top, right, bottom) = (inset, inset, size[0] - inset, size[1] - inset);
    if left >= right || top >= bottom {
        return None;
    }
    let [across, down] = radii.map(|radius| (radius - inset).max(0.0));
    let corners = [
        ([right - across, top], [right, top], [right, top + down]),
        ([right, bottom - down], [right, bottom], [right - across, bottom]),
        ([left + across, bottom], [left, bottom], [left, bottom - down]),
        ([left, top + down], [left, top], [left + across, top]),
    ];
    let mut path = PathBuilder::new();
    path.move_to((left + across) as f32, top as f32);
    for (from, corner, to) in corners {
        let toward = |end: [f64; 2]| [0, 1].map(|axis| (end[axis] + KAPPA * (corner[axis] - end[axis])) as f32);
        let (first, second) = (toward(from), toward(to));
        path.line_to(from[0] as f32, from[1] as f32);
        path.cubic_to(first[0], first[1], second[0], second[1], to[0] as f32, to[1] as f32);
    }
    path.close();
    path.finish()
}

/// A line or a polygon. Its stroke is centred on its points, and its box is the whole pixels that it reaches.
fn traced(points: &Points, closed: bool, inks: &Inks) -> Figure {
    // Far points keep their precision in `f32` as offsets from the first.
    let base = points[0].map(|along| snapped(along.0));
    let Some(path) = through(points, base, closed) else { return Figure::default() };
    let line_join = if closed { LineJoin::Miter } else { LineJoin::Round };
    let pen = Stroke { width: inks.width as f32, line_cap: LineCap::Round, line_join, ..Stroke::default() };
    let line = inks.stroke.and_then(|_| path.stroke(&pen, 4.0));
    let reach = line.as_ref().and_then(Path::compute_tight_bounds).unwrap_or(path.bounds());
    let least = [reach.left(), reach.top()].map(|edge| snapped(f64::from(edge) + SLACK));
    let most = [reach.right(), reach.bottom()].map(|edge| -snapped(SLACK - f64::from(edge)));
    let piece = Piece { place: Affine::IDENTITY.moved(least.map(|edge| -edge)), ..path.into() };
    let layers = |fill: Option<Color>, stroke: Option<Color>| {
        let fill = fill.map(|color| Layer::filled([piece.clone()], color));
        let stroke = stroke.map(|color| Layer { pen: Some(pen.clone()), ..Layer::filled([piece.clone()], color) });
        fill.into_iter().chain(stroke).collect()
    };
    let plain = (!closed || inks.fill.is_some_and(Color::is_opaque)) && inks.stroke.is_none_or(Color::is_opaque);
    Figure {
        size: [0, 1].map(|axis| (most[axis] - least[axis]).max(0.0)),
        corner: Some([0, 1].map(|axis| base[axis] + least[axis])),
        layers: layers(inks.fill, inks.stroke),
        solid: (!plain).then(|| layers(closed.then_some(Color::WHITE), inks.stroke.map(|_| Color::WHITE))),
    }
}

fn through(points: &Points, base: [f64; 2], closed: bool) -> Option<Path> {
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
