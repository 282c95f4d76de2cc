//! Makes the outline of a stroked polyline, in integers.

use super::affine::{Point, length};
use super::work::DrawError;
use crate::display::{Cap, Join};
use crate::limits::MAX_EDGES;

/// An arc is not halved further once its chord deviates from it by less than this: a 32nd of a pixel.
const ARC_TOLERANCE: i64 = 8;
/// How often an arc is halved at most.
const MAX_ARC_DEPTH: u32 = 7;

/// A side of the polyline.
#[derive(Clone, Copy)]
struct Segment {
    /// At a right angle to the left, and as long as the stroke's radius.
    normal: Point,
    length: i64,
}

pub(super) struct Stroker {
    radius: i64,
    join: Join,
    cap: Cap,
    outline: Vec<Point>,
}

impl Stroker {
    /// `radius` is half the stroke's width.
    pub(super) fn new(radius: i64, join: Join, cap: Cap) -> Self {
        Self { radius, join, cap, outline: Vec::new() }
    }

    /// Passes the polygons of a polyline's stroke to `visit`: one for an open line, and two for a closed one.
    pub(super) fn stroke(
        &mut self,
        points: &mut Vec<Point>,
        is_closed: bool,
        mut visit: impl FnMut(&mut [Point]) -> Result<(), DrawError>,
    ) -> Result<(), DrawError> {
        points.dedup();
        if is_closed && points.len() > 1 && points.first() == points.last() {
            points.pop();
        }
        self.outline.clear();
        if let [centre] = points[..] {
            for normal in [[0, -self.radius], [0, self.radius]] {
                self.add_cap(centre, normal);
            }
            return visit(&mut self.outline);
        }
        // The right side is the left side of the reversed line.
        for is_last in [false, true] {
            self.add_left_side(points, is_closed)?;
            if is_closed || is_last {
                visit(&mut self.outline)?;
                self.outline.clear();
            }
            points.reverse();
        }
        Ok(())
    }

    fn segment(&self, from: Point, to: Point) -> Segment {
        let [dx, dy] = [to[0] - from[0], to[1] - from[1]];
        Segment { normal: self.with_radius([dy, -dx]), length: length([dx, dy]) }
    }

    /// A vector in the same direction that is as long as the radius. A short one is enlarged first, for precision.
    fn with_radius(&self, vector: Point) -> Point {
        let shift = vector[0].abs().max(vector[1].abs()).leading_zeros().saturating_sub(40);
        let vector = vector.map(|value| value << shift.min(24));
        let length = length(vector).max(1);
        vector.map(|value| (value * self.radius + value.signum() * length / 2) / length)
    }

    fn add_left_side(&mut self, points: &[Point], is_closed: bool) -> Result<(), DrawError> {
        let (count, last) = (points.len(), points[points.len() - 1]);
        let mut before = if is_closed { self.segment(last, points[0]) } else { self.segment(points[0], points[1]) };
        for index in if is_closed { 0..count } else { 1..count - 1 } {
            let after = self.segment(points[index], points[(index + 1) % count]);
            self.add_join(points[index], before, after);
            before = after;
            if self.outline.len() > MAX_EDGES {
                return Err(DrawError::Work);
            }
        }
        match self.cap {
            _ if is_closed => {}
            Cap::Round => self.add_cap(last, before.normal),
            Cap::Butt => {
                [before.normal, before.normal.map(|value| -value)].into_iter().for_each(|side| self.add(last, side))
            }
        }
        Ok(())
    }

    fn add(&mut self, centre: Point, offset: Point) {
        self.outline.push([centre[0] + offset[0], centre[1] + offset[1]]);
    }

    /// Adds half a circle, clockwise from `normal`.
    fn add_cap(&mut self, centre: Point, normal: Point) {
        self.add(centre, normal);
        self.add_arc(centre, normal, normal.map(|value| -value), MAX_ARC_DEPTH);
    }

    /// Adds the clockwise arc between two offsets from `centre`, but not its first point.
    fn add_arc(&mut self, centre: Point, from: Point, to: Point, depth: u32) {
        let chord = [to[0] - from[0], to[1] - from[1]];
        let is_flat = chord[0].unsigned_abs().pow(2) + chord[1].unsigned_abs().pow(2)
            <= (8 * ARC_TOLERANCE.min(self.radius / 8 + 1) * self.radius) as u64;
        if depth == 0 || is_flat {
            return self.add(centre, to);
        }
        let middle = self.with_radius([chord[1], -chord[0]]);
        self.add_arc(centre, from, middle, depth - 1);
        self.add_arc(centre, middle, to, depth - 1);
    }

    fn add_join(&mut self, corner: Point, before: Segment, after: Segment) {
        let ([a, b], radius) = ([before, after].map(|side| side.normal.map(i128::from)), i128::from(self.radius));
        let (cross, dot) = (a[0] * b[1] - a[1] * b[0], a[0] * b[0] + a[1] * b[1]);
        let (square, is_outer) = (radius * radius, cross > 0 || (cross == 0 && dot < 0));
        // The two offset sides meet in one point. Inside the corner that must lie within the nearer half of both.
        let has_miter = square + dot > 0
            && match is_outer {
                true => self.join == Join::Miter && 8 * (square + dot) >= square,
                false => 2 * cross.abs() * radius <= i128::from(before.length.min(after.length)) * (square + dot),
            };
        if has_miter {
            return self.add(corner, [0, 1].map(|axis| ((a[axis] + b[axis]) * square / (square + dot)) as i64));
        }
        self.add(corner, before.normal);
        match (is_outer, self.join) {
            (true, Join::Round) => return self.add_arc(corner, before.normal, after.normal, MAX_ARC_DEPTH),
            (true, Join::Miter) => {}
            (false, _) => self.add(corner, [0; 2]),
        }
        self.add(corner, after.normal);
    }
}
