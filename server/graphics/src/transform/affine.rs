//! Affine transforms in plain `f64` arithmetic, which gives the same bits on every machine.

/// A linear map followed by a translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Affine {
    /// The image of the unit vector along x.
    pub x_axis: [f64; 2],
    /// The image of the unit vector along y.
    pub y_axis: [f64; 2],
    pub translation: [f64; 2],
}

impl Affine {
    pub const IDENTITY: Self = Self::scale([1.0; 2]);

    pub const fn scale([x, y]: [f64; 2]) -> Self {
        Self { x_axis: [x, 0.0], y_axis: [0.0, y], translation: [0.0; 2] }
    }

    /// Mirrors along the chosen axes, about the centre of a box of this size.
    pub fn mirror(mirrored: [bool; 2], size: [u32; 2]) -> Self {
        let translation = [0, 1].map(|axis| if mirrored[axis] { size[axis].into() } else { 0.0 });
        Self::scale(mirrored.map(|mirrored| if mirrored { -1.0 } else { 1.0 })).translated(translation)
    }

    pub fn translated(self, by: [f64; 2]) -> Self {
        Self { translation: [self.translation[0] + by[0], self.translation[1] + by[1]], ..self }
    }

    /// This transform followed by `next`.
    pub fn then(self, next: Self) -> Self {
        let linear = Self { translation: [0.0; 2], ..next };
        Self {
            x_axis: linear.map(self.x_axis),
            y_axis: linear.map(self.y_axis),
            translation: next.map(self.translation),
        }
    }

    #[inline]
    pub fn map(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| x * self.x_axis[axis] + y * self.y_axis[axis] + self.translation[axis])
    }

    /// An upper estimate of the factor by which lengths grow.
    pub fn max_scale(&self) -> f64 {
        (self.x_axis[0].abs() + self.x_axis[1].abs()).max(self.y_axis[0].abs() + self.y_axis[1].abs())
    }
}
