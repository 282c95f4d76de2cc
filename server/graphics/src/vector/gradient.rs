//! Lays a paint over a box, and works out its colours for masks and stamps.

use spritecast_protocol::{
    Pixel,
    display::{self, FIGURE_UNITS, GradientKind, STOP_UNITS, Stop},
};

use super::drawing::Units;
use crate::{
    paint::{Form, Gradient, Paint},
    transform::affine::Affine,
};

impl Paint {
    /// The paint over the box with this top-left and size, for a layer of a drawing.
    pub(crate) fn placed(&self, corner: [f64; 2], size: [f64; 2], units: Units) -> display::Paint {
        let gradient = match self {
            Self::Color(color) => return color.pixel().into(),
            Self::Gradient(gradient) => gradient,
        };
        let in_box = |fractions: [f64; 2]| [0, 1].map(|axis| corner[axis] + fractions[axis] * size[axis]);
        let [a, b, c, d] = gradient.form.numbers();
        if let Form::Radial { .. } = gradient.form {
            return gradient.placed(
                GradientKind::Radial,
                in_box([a, b]),
                [[c * size[0], 0.0], [0.0, d * size[1]]],
                units,
            );
        }
        // As in CSS, the ends' colours lie exactly in two opposite corners.
        let (direction, middle) = (Affine::rotation(a, [0.0; 2]).map([0.0, -1.0]), in_box([0.5; 2]));
        let reach = ((direction[0] * size[0]).abs() + (direction[1] * size[1]).abs()) / 2.0;
        gradient.between([-reach, reach].map(|along| [0, 1].map(|axis| middle[axis] + along * direction[axis])), units)
    }

    /// The same, for a layer of a vector image.
    pub(crate) fn in_box(&self, corner: [f64; 2], size: [f64; 2]) -> display::Paint {
        self.placed(corner, size, Units::PLAIN)
    }

    /// The paint from one point to another, if it is a linear gradient that names no angle.
    pub(super) fn along(&self, ends: [[f64; 2]; 2], units: Units) -> Option<display::Paint> {
        let gradient = self.gradient().filter(|gradient| gradient.form == Form::Linear { angle: None })?;
        Some(gradient.between(ends, units))
    }
}

impl Gradient {
    fn between(&self, [from, to]: [[f64; 2]; 2], units: Units) -> display::Paint {
        let [x, y] = [to[0] - from[0], to[1] - from[1]];
        self.placed(GradientKind::Linear, from, [[x, y], [-y, x]], units)
    }

    fn placed(&self, kind: GradientKind, origin: [f64; 2], axes: [[f64; 2]; 2], units: Units) -> display::Paint {
        let stops = self.stops(None).into_iter().map(|(offset, color)| Stop {
            offset: (offset * f64::from(STOP_UNITS)).round() as u32,
            color: color.pixel(),
        });
        let point = |point: [f64; 2]| point.map(|value| units.length(value));
        display::Gradient::new(kind, point(origin), axes.map(point), stops.collect())
            .expect("the stops are in order")
            .into()
    }
}

/// The colour of a gradient at the centre of each pixel, after `transform`.
pub(super) fn shader(gradient: &display::Gradient, transform: Affine) -> impl Fn([i32; 2]) -> Pixel {
    let [x, y, a, b, c, d] = gradient.coordinates().map(|value| f64::from(value) / f64::from(FIGURE_UNITS));
    let to_gradient = Affine { x_axis: [a, b], y_axis: [c, d], translation: [x, y] }.then(transform).inverse();
    move |pixel| {
        let [u, v] = to_gradient.map_or([1.0; 2], |inverse| inverse.map(pixel.map(|at| f64::from(at) + 0.5)));
        let offset =
            f64::from(STOP_UNITS) * if gradient.kind() == GradientKind::Linear { u } else { (u * u + v * v).sqrt() };
        let stops = gradient.stops();
        let next = stops.partition_point(|stop| f64::from(stop.offset) <= offset);
        let (before, after) = (stops[next.saturating_sub(1)], stops[next.min(stops.len() - 1)]);
        if before.offset == after.offset {
            return before.color;
        }
        let share = (offset - f64::from(before.offset)) / f64::from(after.offset - before.offset);
        let channel = |at: usize| f64::from(before.color.0[at]) * (1.0 - share) + f64::from(after.color.0[at]) * share;
        Pixel([0, 1, 2, 3].map(|at| (channel(at) + 0.5) as u8))
    }
}
