//! Estimates the cost of the arcs in an SVG. usvg splits an arc into curves, whose number grows with the radius without
//! bound.

use spritecast_values::{Error, limits::COORDINATE};
use svgtypes::{Length, LengthListParser, LengthUnit, PathParser, PathSegment};

use super::errors::too_large;
use crate::limits::SVG_STROKE_REACH;

/// The inch is the largest absolute unit, so it bounds the others.
const PIXELS_PER_INCH: f64 = 96.0;
/// The most that a named font size, such as `xx-large`, enlarges by.
const NAMED_SIZE_FACTOR: f64 = 1.73;
/// An arc with a smaller radius is a straight line.
const MIN_RADIUS: f64 = 1e-5;

/// Upper bounds on the font size and the viewport, which relative lengths such as `2em` and `50%` refer to. Relative
/// sizes multiply from an element to its children.
#[derive(Clone, Copy)]
pub(super) struct UnitBounds {
    font: f64,
    viewport: f64,
    /// The largest factor of any relative font size so far. `font-size: inherit` applies that factor again.
    font_factor: f64,
}

impl Default for UnitBounds {
    fn default() -> Self {
        Self { font: 16.0, viewport: 100.0, font_factor: 1.0 }
    }
}

impl UnitBounds {
    /// The bounds inside an element that has these properties. Rejects sizes past the limits.
    pub fn within(self, element: &str, properties: &[(&str, &str)]) -> Result<Self, Error> {
        let is_viewport = matches!(element, "svg" | "symbol" | "use" | "marker" | "pattern");
        let (mut inner, mut stroke) = (self, 0.0_f64);
        for &(name, value) in properties {
            if matches!(name, "font" | "font-size") {
                let named = if value.contains("large") { NAMED_SIZE_FACTOR } else { 1.0 };
                let step = if value.contains("inherit") { self.font_factor } else { named };
                inner.font = inner.font.max(self.font * step).max(self.longest(value, self.font));
                let relative = lengths(value).filter_map(|length| match length.unit {
                    LengthUnit::Em | LengthUnit::Ex => Some(length.number),
                    LengthUnit::Percent => Some(length.number / 100.0),
                    _ => None,
                });
                inner.font_factor = relative.fold(inner.font_factor.max(named), f64::max);
            }
        }
        for &(name, value) in properties {
            match name {
                "width" | "height" | "viewBox" if is_viewport => {
                    inner.viewport = inner.viewport.max(inner.longest(value, self.viewport));
                }
                "stroke-width" => stroke = stroke.max(inner.longest(value, self.viewport)),
                _ => {}
            }
        }
        match (inner.font.max(stroke) <= SVG_STROKE_REACH, inner.viewport <= COORDINATE) {
            (true, true) => Ok(inner),
            (false, _) => Err(too_large("a font size or a stroke width", SVG_STROKE_REACH)),
            (_, false) => Err(too_large("a viewport", COORDINATE)),
        }
    }

    /// The longest of the lengths in a value, in pixels, where 100% is `whole`.
    fn longest(self, value: &str, whole: f64) -> f64 {
        let pixels = |Length { number, unit }| match unit {
            LengthUnit::None | LengthUnit::Px => number,
            LengthUnit::Em | LengthUnit::Ex => number * self.font,
            LengthUnit::Percent => number * whole / 100.0,
            _ => number * PIXELS_PER_INCH,
        };
        lengths(value).map(pixels).fold(0.0, f64::max)
    }
}

fn lengths(value: &str) -> impl Iterator<Item = Length> {
    value.split([' ', '\t', '\n', '\r', '/']).flat_map(|word| LengthListParser::from(word).map_while(Result::ok))
}

/// The cost of the arcs in one property, on a scale where a byte of path data costs 1.
pub(super) fn property_cost(name: &str, value: &str, units: UnitBounds) -> Result<u64, Error> {
    match name {
        "r" | "rx" | "ry" => arc_cost(units.longest(value, units.viewport)),
        "d" | "path" if value.contains(['a', 'A']) => path_cost(value),
        _ => Ok(0),
    }
}

fn path_cost(data: &str) -> Result<u64, Error> {
    // About how far from 0,0 the points so far can lie.
    let (mut reach, mut cost) = (0.0_f64, 0);
    for segment in PathParser::from(data).map_while(Result::ok) {
        let (abs, step) = match segment {
            PathSegment::MoveTo { abs, x, y, .. }
            | PathSegment::LineTo { abs, x, y, .. }
            | PathSegment::CurveTo { abs, x, y, .. }
            | PathSegment::SmoothCurveTo { abs, x, y, .. }
            | PathSegment::Quadratic { abs, x, y, .. }
            | PathSegment::SmoothQuadratic { abs, x, y, .. }
            | PathSegment::EllipticalArc { abs, x, y, .. } => (abs, x.abs() + y.abs()),
            PathSegment::HorizontalLineTo { abs, x: along, .. } | PathSegment::VerticalLineTo { abs, y: along, .. } => {
                (abs, along.abs())
            }
            PathSegment::ClosePath { .. } => continue,
        };
        if let PathSegment::EllipticalArc { rx, ry, .. } = segment
            && rx.abs().min(ry.abs()) > MIN_RADIUS
        {
            // Radii that are too short for the chord are enlarged until they span it.
            let chord = if abs { reach + step } else { step };
            cost += arc_cost(rx.abs().max(ry.abs()) * (chord / rx.abs().min(ry.abs())).max(1.0))?;
        }
        reach = if abs { reach.max(step) } else { reach + step };
    }
    Ok(cost)
}

/// An arc becomes about the sixth root of its radius in curves, and takes time by the square of their number.
fn arc_cost(radius: f64) -> Result<u64, Error> {
    // Drawing programs write a nearly straight line as an arc that is far larger than the drawing.
    const MAX_RADIUS: f64 = COORDINATE * COORDINATE;
    if radius <= MAX_RADIUS { Ok(libm::cbrt(radius) as u64) } else { Err(too_large("an arc's radius", MAX_RADIUS)) }
}
