//! Weighs the arcs of an SVG before usvg cuts them into curves, whose number grows with the radius without bound.

use svgtypes::{Length, LengthListParser, LengthUnit, PathParser, PathSegment};

use spritecast_values::Error;

use crate::{limits::COORDINATE, limits::SVG_STROKE_REACH};

/// The pixels of an inch, which is the largest absolute unit.
const INCH: f64 = 96.0;
/// The most that a named font size, such as `xx-large`, enlarges by.
const NAMED_SIZE: f64 = 1.73;
/// An arc with a smaller radius is a straight line.
const STRAIGHT: f64 = 1e-5;

/// Bounds on what relative lengths refer to. They multiply from one element to the next.
#[derive(Clone, Copy)]
pub(super) struct Units {
    font: f64,
    viewport: f64,
    /// The most that one font size has enlarged by, which `inherit` does again.
    font_step: f64,
}

impl Default for Units {
    fn default() -> Self {
        Self { font: 16.0, viewport: 100.0, font_step: 1.0 }
    }
}

impl Units {
    /// Those that hold inside an element with these properties.
    pub fn within(self, element: &str, properties: &[(&str, &str)]) -> Result<Self, Error> {
        let is_viewport = matches!(element, "svg" | "symbol" | "use" | "marker" | "pattern");
        let (mut inner, mut stroke) = (self, 0.0_f64);
        for &(name, value) in properties {
            if matches!(name, "font" | "font-size") {
                let named = if value.contains("large") { NAMED_SIZE } else { 1.0 };
                let step = if value.contains("inherit") { self.font_step } else { named };
                inner.font = inner.font.max(self.font * step).max(self.longest(value, self.font));
                let relative = lengths(value).filter_map(|length| match length.unit {
                    LengthUnit::Em | LengthUnit::Ex => Some(length.number),
                    LengthUnit::Percent => Some(length.number / 100.0),
                    _ => None,
                });
                inner.font_step = relative.fold(inner.font_step.max(named), f64::max);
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

    /// The longest of the lengths in a value, where 100% is `whole`.
    fn longest(self, value: &str, whole: f64) -> f64 {
        let pixels = |Length { number, unit }| match unit {
            LengthUnit::None | LengthUnit::Px => number,
            LengthUnit::Em | LengthUnit::Ex => number * self.font,
            LengthUnit::Percent => number * whole / 100.0,
            _ => number * INCH,
        };
        lengths(value).map(pixels).fold(0.0, f64::max)
    }
}

fn lengths(value: &str) -> impl Iterator<Item = Length> {
    value.split([' ', '\t', '\n', '\r', '/']).flat_map(|word| LengthListParser::from(word).map_while(Result::ok))
}

/// The weight of the arcs in one property, where a byte of a path weighs 1.
pub(super) fn weigh(name: &str, value: &str, units: Units) -> Result<u64, Error> {
    match name {
        "r" | "rx" | "ry" => arc(units.longest(value, units.viewport)),
        "d" | "path" if value.contains(['a', 'A']) => path(value),
        _ => Ok(0),
    }
}

fn path(data: &str) -> Result<u64, Error> {
    // About how far from 0,0 the points so far can lie.
    let (mut reach, mut weight) = (0.0_f64, 0);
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
            && rx.abs().min(ry.abs()) > STRAIGHT
        {
            // Radii that are too short for the chord are enlarged until they span it.
            let chord = if abs { reach + step } else { step };
            weight += arc(rx.abs().max(ry.abs()) * (chord / rx.abs().min(ry.abs())).max(1.0))?;
        }
        reach = if abs { reach.max(step) } else { reach + step };
    }
    Ok(weight)
}

/// The number of curves is about the sixth root of the radius, and the time that they take is its square.
fn arc(radius: f64) -> Result<u64, Error> {
    // Drawing programs write a nearly straight line as an arc that is far larger than the drawing.
    const LARGEST: f64 = COORDINATE * COORDINATE;
    if radius <= LARGEST { Ok(libm::cbrt(radius) as u64) } else { Err(too_large("an arc's radius", LARGEST)) }
}

pub(super) fn too_large(what: &str, limit: f64) -> Error {
    Error::limit(format!("the SVG has {what} past the limit of {limit:e}; use smaller numbers, or save it as a PNG"))
}
