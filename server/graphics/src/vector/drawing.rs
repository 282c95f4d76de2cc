//! Converts lengths and points into the fixed point of a display list's drawings.

use std::sync::Arc;

use spritecast_protocol::display::{Drawing, FIGURE_UNITS, Geometry, Layer, RoundedBox};

use crate::{look::Pose, paint::Paint};

/// From this scale on, a drawing is made larger than its look, so that its points keep their precision.
const MIN_MAGNIFIED_SCALE: f64 = 8.0;
/// The longest side of a drawing, in pixels. That of a longer look, which a scale has to shrink, is made smaller.
const MAX_SIDE: f64 = 262_144.0;

/// The units of one drawing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Units {
    /// A drawing's pixels for each pixel of its look. It is a power of two, and nearly always 1.
    magnification: f64,
}

impl Units {
    /// Those of a drawing that has the size of its look.
    pub const PLAIN: Self = Self { magnification: 1.0 };

    /// The units for a look of this size in this pose.
    pub fn new(size: [f64; 2], pose: &Pose) -> Self {
        let scale = pose.scale.0[0].abs().max(pose.scale.0[1].abs());
        let is_magnified = pose.smooth && scale >= MIN_MAGNIFIED_SCALE;
        let mut magnification = if is_magnified { (scale as u64).next_power_of_two() as f64 } else { 1.0 };
        while size[0].max(size[1]) * magnification > MAX_SIDE {
            magnification /= 2.0;
        }
        Self { magnification }
    }

    pub fn is_rescaled(self) -> bool {
        self.magnification != 1.0
    }

    /// A length in the drawing's units, not rounded.
    pub fn exact(self, length: f64) -> f64 {
        length * self.magnification * f64::from(FIGURE_UNITS)
    }

    pub fn length(self, length: f64) -> i32 {
        self.exact(length).round() as i32
    }

    /// The scale of a run whose glyphs have so many pixels to each of their units.
    pub fn glyph_scale(self, pixels_per_unit: f64) -> u32 {
        (self.exact(pixels_per_unit) * f64::from(1 << 24)).round() as u32
    }

    /// The box that lies `inset` inside one of this size and these radii.
    pub fn rounded_box(self, size: [f64; 2], radii: [f64; 2], inset: f64) -> RoundedBox {
        let edges = [inset, inset, size[0] - inset, size[1] - inset].map(|edge| self.length(edge));
        RoundedBox { edges, radii: radii.map(|radius| self.length((radius - inset).max(0.0))), border: 0 }
    }

    /// A layer that fills all of a box of this size.
    pub fn filled_box(self, size: [f64; 2], paint: &Paint) -> Layer {
        Layer::filled(Geometry::Box(self.rounded_box(size, [0.0; 2], 0.0)), paint.placed([0.0; 2], size, self))
    }

    pub fn drawing(self, size: [f64; 2], layers: impl IntoIterator<Item = Layer>) -> Arc<Drawing> {
        let size = size.map(|side| self.length(side).cast_unsigned());
        Arc::new(Drawing::new(size, layers.into_iter().filter(|layer| !layer.paint.is_transparent()).collect()))
    }
}
