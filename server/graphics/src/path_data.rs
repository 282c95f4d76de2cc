//! The shape `path`: SVG path data, and the lines and Bézier curves that it stands for.

use std::{f64::consts::TAU, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spritecast_values::{
    limits::{COORDINATE, POINTS},
    schema,
};
use svgtypes::{PathParser, PathSegment};

use crate::{limits::PATH_BYTES, transform::affine::Affine};

type Point = [f64; 2];

/// One step of an outline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Segment {
    Move(Point),
    Line(Point),
    Quadratic([Point; 2]),
    Cubic([Point; 3]),
    Close,
}

impl Segment {
    /// The control points, and then the end.
    pub fn points(&self) -> &[Point] {
        match self {
            Self::Move(point) | Self::Line(point) => std::slice::from_ref(point),
            Self::Quadratic(points) => points,
            Self::Cubic(points) => points,
            Self::Close => &[],
        }
    }
}

/// Path data as it was written, and its segments, of which the first is a move. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct PathData {
    text: Arc<str>,
    segments: Arc<[Segment]>,
}

impl PathData {
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// Whether one of its contours is closed.
    pub(crate) fn is_closed(&self) -> bool {
        self.segments.contains(&Segment::Close)
    }

    pub(crate) fn memory(&self) -> usize {
        self.text.len() + size_of_val(self.segments())
    }

    fn parse(text: &str) -> Result<Self, String> {
        const EXAMPLE: &str = r#"use the "d" of an SVG path, such as "M0 0 L40 0 Q40 30 0 30 Z""#;
        if text.len() > PATH_BYTES {
            return Err(format!(
                "it is past the limit of {PATH_BYTES} bytes for a path; split it among several objects"
            ));
        }
        let (mut reader, mut segments) = (Reader::default(), Vec::new());
        for (index, command) in PathParser::from(text).enumerate() {
            let (first, number) = (segments.len(), index + 1);
            reader.add(
                command.map_err(|error| format!("command {number} has a fault: {error}; {EXAMPLE}"))?,
                &mut segments,
            );
            if !segments[first..].iter().flat_map(Segment::points).flatten().all(|value| value.abs() <= COORDINATE) {
                return Err(format!(
                    "command {number} is past the limit of {COORDINATE} for a coordinate; use smaller numbers"
                ));
            }
            if segments.len() > POINTS {
                return Err(format!(
                    "it is past the limit of {POINTS} lines and curves; split it among several objects"
                ));
            }
        }
        if segments.iter().all(|segment| matches!(segment, Segment::Move(_) | Segment::Close)) {
            return Err(format!("the path has no line and no curve; {EXAMPLE}"));
        }
        Ok(Self { text: text.into(), segments: segments.into() })
    }
}

/// Turns commands into absolute segments. svgtypes can do that too, but its arcs use the platform's trigonometry.
#[derive(Default)]
struct Reader {
    start: Point,
    at: Point,
    /// The segment of the last command, unless that was an arc.
    last: Option<Segment>,
}

impl Reader {
    fn add(&mut self, command: PathSegment, segments: &mut Vec<Segment>) {
        let at = self.at;
        let point = |x: f64, y: f64| if command.is_abs() { [x, y] } else { [at[0] + x, at[1] + y] };
        let mirrored = |[x, y]: Point| [2.0 * at[0] - x, 2.0 * at[1] - y];
        let segment = match command {
            PathSegment::MoveTo { x, y, .. } => Segment::Move(point(x, y)),
            PathSegment::LineTo { x, y, .. } => Segment::Line(point(x, y)),
            PathSegment::HorizontalLineTo { x, .. } => Segment::Line([point(x, 0.0)[0], at[1]]),
            PathSegment::VerticalLineTo { y, .. } => Segment::Line([at[0], point(0.0, y)[1]]),
            PathSegment::Quadratic { x1, y1, x, y, .. } => Segment::Quadratic([point(x1, y1), point(x, y)]),
            PathSegment::SmoothQuadratic { x, y, .. } => {
                let control = if let Some(Segment::Quadratic([last, _])) = self.last { mirrored(last) } else { at };
                Segment::Quadratic([control, point(x, y)])
            }
            PathSegment::CurveTo { x1, y1, x2, y2, x, y, .. } => {
                Segment::Cubic([point(x1, y1), point(x2, y2), point(x, y)])
            }
            PathSegment::SmoothCurveTo { x2, y2, x, y, .. } => {
                let control = if let Some(Segment::Cubic([_, last, _])) = self.last { mirrored(last) } else { at };
                Segment::Cubic([control, point(x2, y2), point(x, y)])
            }
            PathSegment::EllipticalArc { rx, ry, x_axis_rotation, large_arc, sweep, x, y, .. } => {
                (self.at, self.last) = (point(x, y), None);
                let radii = [rx.abs(), ry.abs()];
                return add_svg_arc([at, self.at], radii, x_axis_rotation, [large_arc, sweep], segments);
            }
            PathSegment::ClosePath { .. } => Segment::Close,
        };
        (self.at, self.last) = (segment.points().last().copied().unwrap_or(self.start), Some(segment));
        if let Segment::Move(start) = segment {
            self.start = start;
        }
        segments.push(segment);
    }
}

/// Adds an arc that is given by its ends, as the SVG specification's notes on elliptical arcs describe.
fn add_svg_arc(
    ends: [Point; 2],
    radii: [f64; 2],
    degrees: f64,
    [is_large, is_clockwise]: [bool; 2],
    segments: &mut Vec<Segment>,
) {
    let [from, to] = ends;
    if from == to {
        return;
    }
    let ellipse = Affine::scale(radii).then(Affine::rotation(degrees, [0.0; 2]));
    // In these coordinates the ellipse is a unit circle, and the chord's middle is 0,0.
    let [x, y] =
        ellipse.inverse().map_or([0.0; 2], |inverse| inverse.map([0, 1].map(|axis| (from[axis] - to[axis]) / 2.0)));
    let square = x * x + y * y;
    if !square.is_normal() {
        return segments.push(Segment::Line(to));
    }
    let growth = square.sqrt().max(1.0);
    let side = (1.0 / square - 1.0).max(0.0).sqrt() * if is_large == is_clockwise { -1.0 } else { 1.0 };
    let centre = [side * y, -side * x];
    let [start, end] = [1.0, -1.0].map(|sign| libm::atan2(sign * y - centre[1], sign * x - centre[0]));
    let sweep = if is_clockwise { (end - start).rem_euclid(TAU) } else { -(start - end).rem_euclid(TAU) };
    let middle = [0, 1].map(|axis| (from[axis] + to[axis]) / 2.0);
    segments.extend(arc_curves(
        Affine::scale([growth; 2]).translated(centre).then(ellipse).translated(middle),
        start,
        sweep,
    ));
    if let Some(Segment::Cubic([.., end])) = segments.last_mut() {
        *end = to;
    }
}

/// The curves along a unit circle after `transform`. The angles are in radians, clockwise from the right, and `sweep`
/// is at most a whole turn.
pub(crate) fn arc_curves(transform: Affine, start: f64, sweep: f64) -> impl Iterator<Item = Segment> {
    let count = ((sweep.abs() / (TAU / 4.0) - 1e-9).ceil() as u32).clamp(1, 4);
    let step = sweep / f64::from(count);
    let handle = 4.0 / 3.0 * libm::tan(step / 4.0);
    let point = move |index: u32, along: f64| {
        let (sin, cos) = libm::sincos(start + step * f64::from(index));
        transform.map([cos - along * sin, sin + along * cos])
    };
    (0..count)
        .map(move |index| Segment::Cubic([point(index, handle), point(index + 1, -handle), point(index + 1, 0.0)]))
}

impl Serialize for PathData {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&self.text)
    }
}

impl<'de> Deserialize<'de> for PathData {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(from)?).map_err(de::Error::custom)
    }
}

schema!(PathData, "PathData", |_| { "type": "string", "maxLength": PATH_BYTES, "examples": ["M0 0 L40 0 Q40 30 0 30 Z"] });
