//! How a shape is filled and stroked, and the cutting of its stroke into dashes.

use spritecast_protocol::display::{self, Join, PathPoint, PointKind};
use spritecast_values::Error;
use tiny_skia::{LineCap, LineJoin, Path, PathSegment, Point, Stroke, StrokeDash};

use super::drawing::Units;
use crate::{limits::DASHES, look::Style, paint::Paint, stroke_style::Cap};

/// Curves are measured to this fraction of their path's size, or to an eighth of a pixel if that is more.
const MEASURING_PRECISION: f32 = 1.0 / 8_192.0;

pub(super) struct Pen<'a> {
    pub fill: Option<&'a Paint>,
    pub stroke: Option<&'a Paint>,
    pub width: f64,
    pub join: Join,
    pub cap: Cap,
    /// The lengths of dashes and gaps in turn.
    pattern: Option<Vec<f64>>,
}

impl<'a> Pen<'a> {
    /// `paints` are the fill and the stroke. Dashes end flat by default, but those of no length are dots.
    pub fn new(style: &Style, [fill, stroke]: [Option<&'a Paint>; 2], is_closed: bool) -> Self {
        let pattern = style.dash.as_ref().and_then(|dash| dash.pattern()).filter(|_| stroke.is_some());
        let is_flat = pattern.as_ref().is_some_and(|pattern| pattern.iter().step_by(2).all(|&length| length > 0.0));
        let cap = style.cap.unwrap_or(if is_flat { Cap::Butt } else { Cap::Round });
        let join = if is_closed { Join::Miter } else { Join::Round };
        Self { fill, stroke, width: style.stroke_width.0, join, cap, pattern }
    }

    pub fn is_dashed(&self) -> bool {
        self.pattern.is_some()
    }

    pub fn stroke_style(&self) -> Stroke {
        let line_cap = if self.cap == Cap::Round { LineCap::Round } else { LineCap::Butt };
        let line_join = if self.join == Join::Round { LineJoin::Round } else { LineJoin::Miter };
        Stroke { width: self.width as f32, line_cap, line_join, ..Stroke::default() }
    }

    /// The stroke for a drawing, unless it is too thin to show.
    pub fn display_stroke(&self, units: Units) -> Option<display::Stroke> {
        let width = units.length(self.width).cast_unsigned();
        let cap = if self.cap == Cap::Round { display::Cap::Round } else { display::Cap::Butt };
        (width > 0).then_some(display::Stroke { width, join: self.join, cap })
    }

    /// The dashes along a path, if the pen has any and the path has a length.
    pub fn dashes(&self, path: &Path) -> Result<Option<Path>, Error> {
        let Some(pattern) = &self.pattern else { return Ok(None) };
        let period = pattern.iter().sum::<f64>() / (pattern.len() / 2) as f64;
        if longest_length(path) / period > DASHES as f64 {
            let message = format!("it is past the limit of {DASHES} dashes for one shape; use longer dashes or gaps");
            return Err(Error::limit(message).at("dash"));
        }
        let side = path.bounds().width().max(path.bounds().height());
        let resolution = (0.5 / (side * MEASURING_PRECISION)).min(4.0);
        let dash = StrokeDash::new(pattern.iter().map(|&length| length as f32).collect(), 0.0);
        Ok(dash.and_then(|dash| path.dash(&dash, resolution)))
    }

    /// A path for a drawing, moved by `shift`. It leaves out the contours of one point that this pen does not show.
    pub fn display_path(&self, path: &Path, shift: [f64; 2], units: Units) -> display::Path {
        let (mut points, mut start) = (Vec::<PathPoint>::new(), 0);
        let at =
            |point: Point| [units.length(f64::from(point.x) + shift[0]), units.length(f64::from(point.y) + shift[1])];
        for segment in path.segments() {
            let (controls, end) = match segment {
                PathSegment::MoveTo(to) => {
                    start = points.len();
                    points.push(PathPoint { kind: PointKind::Open, at: at(to) });
                    continue;
                }
                PathSegment::Close => {
                    points[start].kind = PointKind::Closed;
                    continue;
                }
                PathSegment::LineTo(to) => ([None, None], to),
                PathSegment::QuadTo(control, to) => ([Some(control), None], to),
                PathSegment::CubicTo(first, second, to) => ([Some(first), Some(second)], to),
            };
            points.extend(
                controls.into_iter().flatten().map(|control| PathPoint { kind: PointKind::Control, at: at(control) }),
            );
            points.push(PathPoint { kind: PointKind::On, at: at(end) });
        }
        let shows = |contour: &&[PathPoint]| {
            contour[1..].iter().any(|point| self.cap == Cap::Round || point.at != contour[0].at)
        };
        let contours = points.chunk_by(|_, next| matches!(next.kind, PointKind::On | PointKind::Control));
        display::Path::new(contours.filter(shows).flatten().copied().collect()).expect("a path is made of whole curves")
    }
}

/// An upper bound on a path's length: that of the lines through all its points.
fn longest_length(path: &Path) -> f64 {
    let (mut length, mut start, mut last) = (0.0, Point::zero(), Point::zero());
    for segment in path.segments() {
        let through = match segment {
            PathSegment::MoveTo(to) => {
                (start, last) = (to, to);
                continue;
            }
            PathSegment::Close => [start; 3],
            PathSegment::LineTo(to) => [to; 3],
            PathSegment::QuadTo(control, to) => [control, to, to],
            PathSegment::CubicTo(first, second, to) => [first, second, to],
        };
        for point in through {
            length += f64::from(std::mem::replace(&mut last, point).distance(point));
        }
    }
    length
}
