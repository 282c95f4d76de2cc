//! Reads the outline of a glyph, and thickens or slants it for a font that has no bold or no italic.

use std::sync::Arc;

use skrifa::{
    DrawMemory,
    font::glyph::outline::{DrawOptions, PathSink},
};
use tiny_skia::{Path, PathBuilder, PathSegment, Point, Transform};

use super::face::Face;
use crate::{limits::GLYPH_POINTS, panic::catch_panic, vector::outline::Outline};

/// How far a slanted letter leans for each unit of its height: about 11°, as DejaVu Sans Oblique does.
const SLANT: f32 = 0.2;
/// How far each edge of a thickened letter moves outward, in ems.
const THICKENING: f32 = 0.02;
/// How many times further than an edge a sharp corner may move.
const MITER_LIMIT: f32 = 2.0;

/// The outline in font units, with y up. `None` for a space or a broken glyph.
pub(super) fn read_outline(face: &Face, glyph: u32) -> Option<Arc<Outline>> {
    read_path(face, glyph).map(Outline::new)
}

pub(super) fn read_path(face: &Face, glyph: u32) -> Option<Path> {
    let mut sink = PathCollector(PathBuilder::new());
    let draw = || {
        let outline = face.instance.outline_glyphs().get(glyph.into())?;
        outline.draw(&DrawOptions::default(), DrawMemory::Scratch, &mut sink).ok()
    };
    catch_panic(draw).flatten()?;
    let mut path = sink.0.finish().filter(|path| path.points().len() <= GLYPH_POINTS)?;
    if face.is_thickened {
        path = thickened(&path, THICKENING * face.units_per_em as f32)?;
    }
    if face.is_slanted {
        path = path.transform(Transform::from_skew(SLANT, 0.0))?;
    }
    Some(path)
}

/// Moves every point outward along the bisector of its neighbours, so that each edge moves by `distance`.
fn thickened(path: &Path, distance: f32) -> Option<Path> {
    let mut contours: Vec<Vec<Point>> = Vec::new();
    for segment in path.segments() {
        match segment {
            PathSegment::MoveTo(to) => contours.push(vec![to]),
            PathSegment::LineTo(to) => contours.last_mut()?.push(to),
            PathSegment::QuadTo(control, to) => contours.last_mut()?.extend([control, to]),
            PathSegment::CubicTo(first, second, to) => contours.last_mut()?.extend([first, second, to]),
            PathSegment::Close => {}
        }
    }
    // TrueType draws its outer contours clockwise, and CFF anticlockwise.
    let edges = contours.iter().flat_map(|points| points.iter().zip(points.iter().cycle().skip(1)));
    let distance = distance.copysign(edges.map(|(from, to)| from.x * to.y - from.y * to.x).sum());
    let mut moved = contours.iter().flat_map(|points| offset_contour(points, distance));
    let (mut next, mut sink) = (|| moved.next().unwrap_or_default(), PathBuilder::new());
    for segment in path.segments() {
        match segment {
            PathSegment::MoveTo(_) => {
                let to = next();
                sink.move_to(to.x, to.y);
            }
            PathSegment::LineTo(_) => {
                let to = next();
                sink.line_to(to.x, to.y);
            }
            PathSegment::QuadTo(..) => {
                let [control, to] = [next(), next()];
                sink.quad_to(control.x, control.y, to.x, to.y);
            }
            PathSegment::CubicTo(..) => {
                let [first, second, to] = [next(), next(), next()];
                sink.cubic_to(first.x, first.y, second.x, second.y, to.x, to.y);
            }
            PathSegment::Close => sink.close(),
        }
    }
    sink.finish()
}

/// The points of a closed contour whose edges have moved to their right by `distance`.
fn offset_contour(points: &[Point], distance: f32) -> Vec<Point> {
    let groups: Vec<_> = points.chunk_by(|one, next| one == next).collect();
    // The last point may repeat the first, and then moves as that does.
    let count = groups.len() - usize::from(groups.len() > 1 && points.first() == points.last());
    let corner = |index: usize| groups[index % count][0];
    let normal = |from: Point, to: Point| {
        let (x, y) = (to.x - from.x, to.y - from.y);
        let length = (x * x + y * y).sqrt().max(f32::MIN_POSITIVE);
        Point::from_xy(y / length, -x / length)
    };
    let moved = groups.iter().enumerate().flat_map(|(index, group)| {
        let (before, after) = (normal(corner(index + count - 1), group[0]), normal(group[0], corner(index + 1)));
        let factor = distance / (1.0 + before.x * after.x + before.y * after.y).max(2.0 / (MITER_LIMIT * MITER_LIMIT));
        let shift = Point::from_xy((before.x + after.x) * factor, (before.y + after.y) * factor);
        group.iter().map(move |&point| point + shift)
    });
    moved.collect()
}

struct PathCollector(PathBuilder);

impl PathSink for PathCollector {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, control_x: f32, control_y: f32, x: f32, y: f32) {
        self.0.quad_to(control_x, control_y, x, y);
    }

    /// Adds a cubic curve as four quadratic ones. tiny-skia strokes a cubic with the platform's trigonometry, whose
    /// results differ between machines.
    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        const PARTS: u8 = 4;
        let Point { x: x0, y: y0 } = self.0.last_point().unwrap_or_default();
        let at = |half: u8| {
            let t = f32::from(half) / f32::from(2 * PARTS);
            let s = 1.0 - t;
            [[x0, x1, x2, x], [y0, y1, y2, y]]
                .map(|[a, b, c, d]| s * s * (s * a + 3.0 * t * b) + t * t * (3.0 * s * c + t * d))
        };
        for part in 0..PARTS {
            let [from, middle, to] = [0, 1, 2].map(|half| at(2 * part + half));
            let control = [0, 1].map(|axis| 2.0 * middle[axis] - (from[axis] + to[axis]) / 2.0);
            self.0.quad_to(control[0], control[1], to[0], to[1]);
        }
    }

    fn close(&mut self) {
        self.0.close();
    }
}
