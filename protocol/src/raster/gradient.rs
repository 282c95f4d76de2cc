//! Works out the colour that a layer's paint has at each pixel.
//!
//! Positions in a gradient are offsets with 16 more fraction bits.

use super::affine::{Affine, PIXEL, square_root};
use crate::display::{Gradient, GradientKind, Paint, STOP_UNITS, Stop};
use crate::pixel::Pixel;

/// What a step of one pixel may add to a position. A gradient is then a sixteenth of a pixel long.
const MAX_STEP: i128 = 1 << 36;
/// Positions are clamped to this, so that adding the steps to any pixel cannot overflow.
const MAX_START: i128 = 1 << 60;

/// A paint under a transform.
pub(crate) enum Shader<'a> {
    Color(Pixel),
    Gradient(PlacedGradient<'a>),
}

pub(crate) struct PlacedGradient<'a> {
    pub(crate) kind: GradientKind,
    pub(crate) stops: &'a [Stop],
    /// For u and for v: the position at the centre of the pixel 0,0, and what a step along x and along y adds.
    pub(crate) axes: [[i64; 3]; 2],
}

impl<'a> Shader<'a> {
    pub(crate) fn new(paint: &'a Paint, transform: Affine) -> Self {
        match paint {
            Paint::Color(color) => Self::Color(*color),
            Paint::Gradient(gradient) => Self::of_gradient(gradient, transform),
        }
    }

    fn of_gradient(gradient: &'a Gradient, transform: Affine) -> Self {
        let ([x, y, a, b, c, d], stops) = (gradient.coordinates().map(i64::from), gradient.stops());
        let to_picture = Affine { axes: [[a << 16, b << 16], [c << 16, d << 16]], translation: [x, y] }.then(transform);
        let [[a, b], [c, d]] = to_picture.axes.map(|axis| axis.map(i128::from));
        let determinant = a * d - b * c;
        if determinant == 0 {
            return Self::Color(stops[stops.len() - 1].color);
        }
        let centre = to_picture.translation.map(|shift| i128::from(PIXEL / 2 - shift));
        let axes = [[d, -c], [-b, a]].map(|row| {
            let [x, y] = row.map(|cofactor| ((cofactor << 56) / determinant).clamp(-MAX_STEP, MAX_STEP));
            [((x * centre[0] + y * centre[1]) >> 8).clamp(-MAX_START, MAX_START) as i64, x as i64, y as i64]
        });
        Self::Gradient(PlacedGradient { kind: gradient.kind(), stops, axes })
    }

    /// Sets `colors` to those of a row of pixels that starts at `x`, `y`.
    pub(super) fn shade(&self, [x, y]: [i32; 2], colors: &mut [Pixel]) {
        let gradient = match self {
            Self::Color(color) => return colors.fill(*color),
            Self::Gradient(gradient) => gradient,
        };
        let [mut u, mut v] =
            gradient.axes.map(|[start, across, down]| start + i64::from(x) * across + i64::from(y) * down);
        let (mut last_offset, mut last_color, mut next) = (i64::MIN, Pixel::TRANSPARENT, 0);
        for color in colors {
            let offset = gradient.offset(u, v);
            if offset != last_offset {
                (last_offset, last_color) = (offset, gradient.color(offset, &mut next));
            }
            *color = last_color;
            (u, v) = (u + gradient.axes[0][1], v + gradient.axes[1][1]);
        }
    }
}

impl PlacedGradient<'_> {
    #[inline(always)]
    fn offset(&self, u: i64, v: i64) -> i64 {
        const END: i64 = STOP_UNITS as i64;
        let (u, v) = ((u >> 16).clamp(-END, END), (v >> 16).clamp(-END, END));
        match self.kind {
            GradientKind::Linear => u,
            GradientKind::Radial => square_root((u * u + v * v) as u64) as i64,
        }
    }

    /// `next` is the index of the first stop past the last offset, and is moved to that of this one.
    #[inline(always)]
    fn color(&self, offset: i64, next: &mut usize) -> Pixel {
        let is_reached = |stop: &Stop| i64::from(stop.offset) <= offset;
        if self.stops.get(*next).is_some_and(is_reached) || (*next > 0 && !is_reached(&self.stops[*next - 1])) {
            *next = self.stops.partition_point(is_reached);
        }
        let (before, after) = (self.stops[next.saturating_sub(1)], self.stops[(*next).min(self.stops.len() - 1)]);
        let length = after.offset - before.offset;
        if length == 0 {
            return before.color;
        }
        let weight = u64::from(((offset as u32 - before.offset) * 256 + length / 2) / length);
        let sum = before.color.to_lanes() * (256 - weight) + after.color.to_lanes() * weight;
        Pixel::from_lanes((sum + 128 * Pixel::LANE_ONES) >> 8)
    }
}
