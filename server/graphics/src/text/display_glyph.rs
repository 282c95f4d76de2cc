//! Converts the outline of a font's glyph into the integers that viewers get.

use spritecast_protocol::display::{Glyph, Path, PathPoint, PointKind};
use tiny_skia::{PathSegment, Point};

use crate::formats::font::Font;

/// A glyph has at least this many units to the em, so that points between a font's own units keep their place.
const MIN_UNITS_PER_EM: u32 = 16_000;

/// A glyph's units for each unit of its font. It is a power of two, which costs no bits on the wire.
pub(super) fn subdivision(font: &Font) -> f64 {
    MIN_UNITS_PER_EM.div_ceil(font.face().units_per_em().into()).next_power_of_two().into()
}

/// The glyph of an outline that is in font units with y up.
pub(super) fn display_glyph(font: &Font, outline: Option<&tiny_skia::Path>, advance: f32) -> Glyph {
    let path = outline.map_or_else(Path::default, |outline| display_path(font, outline));
    Glyph::new(path, (f64::from(advance) * subdivision(font)).round() as i32)
}

/// An outline that is in font units with y up, in the units of a glyph.
pub(super) fn display_path(font: &Font, outline: &tiny_skia::Path) -> Path {
    let factor = subdivision(font);
    let units = |value: f32| (f64::from(value) * factor).round() as i32;
    let mut points = Vec::new();
    let mut push = |kind, point: Point| points.push(PathPoint { kind, at: [units(point.x), units(-point.y)] });
    for segment in outline.segments() {
        let (controls, end) = match &segment {
            PathSegment::MoveTo(to) => {
                push(PointKind::Closed, *to);
                continue;
            }
            PathSegment::LineTo(to) => ([None, None], to),
            PathSegment::QuadTo(control, to) => ([Some(control), None], to),
            PathSegment::CubicTo(first, second, to) => ([Some(first), Some(second)], to),
            PathSegment::Close => continue,
        };
        controls.into_iter().flatten().for_each(|control| push(PointKind::Control, *control));
        push(PointKind::On, *end);
    }
    // Fonts mark anchors with contours of one point, which a stroke would show as dots.
    let contours = points.chunk_by(|_, next| next.kind != PointKind::Closed);
    let drawn = contours.filter(|contour| contour.iter().any(|point| point.at != contour[0].at));
    Path::new(drawn.flatten().copied().collect()).unwrap_or_default()
}
