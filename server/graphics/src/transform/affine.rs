//! Affine transforms in plain `f64` arithmetic, which gives the same bits on every machine.

use std::f64::consts::PI;

use spritecast_protocol::{Rect, ViewRect};

/// A linear map followed by a translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Affine {
    /// The image of the unit vector along x.
    pub x_axis: [f64; 2],
    /// The image of the unit vector along y.
    pub y_axis: [f64; 2],
    /// The image of 0,0.
    pub translation: [f64; 2],
}

impl Affine {
    /// The transform that changes nothing.
    pub const IDENTITY: Self = Self::scale([1.0; 2]);

    /// Scales about 0,0.
    pub const fn scale([x, y]: [f64; 2]) -> Self {
        Self { x_axis: [x, 0.0], y_axis: [0.0, y], translation: [0.0; 2] }
    }

    /// Mirrors along the chosen axes, about the centre of a box of this size.
    pub(crate) fn mirror(mirrored: [bool; 2], size: [u32; 2]) -> Self {
        let translation = [0, 1].map(|axis| if mirrored[axis] { size[axis].into() } else { 0.0 });
        Self::scale(mirrored.map(|mirrored| if mirrored { -1.0 } else { 1.0 })).translated(translation)
    }

    /// A clockwise rotation about `pivot` that is exact at every multiple of 90°.
    pub fn rotation(degrees: f64, pivot: [f64; 2]) -> Self {
        let degrees = degrees.rem_euclid(360.0);
        let quarters = (degrees / 90.0) as u32;
        let within = libm::sincos((degrees - 90.0 * f64::from(quarters)) * (PI / 180.0));
        let (sin, cos) = (0..quarters).fold(within, |(sin, cos), _| (cos, -sin));
        let about_origin = Self { x_axis: [cos, sin], y_axis: [-sin, cos], translation: [0.0; 2] };
        Self::IDENTITY.translated(pivot.map(|value| -value)).then(about_origin).translated(pivot)
    }

    /// This transform followed by a move.
    pub fn translated(self, by: [f64; 2]) -> Self {
        Self { translation: [self.translation[0] + by[0], self.translation[1] + by[1]], ..self }
    }

    /// This transform followed by `next`.
    pub fn then(self, next: Self) -> Self {
        let linear = next.linear();
        Self {
            x_axis: linear.map(self.x_axis),
            y_axis: linear.map(self.y_axis),
            translation: next.map(self.translation),
        }
    }

    /// The same transform without its translation.
    pub fn linear(self) -> Self {
        Self { translation: [0.0; 2], ..self }
    }

    /// The transform that undoes this one, unless this one flattens the plane.
    pub fn inverse(self) -> Option<Self> {
        let ([a, b], [c, d]) = (self.x_axis, self.y_axis);
        let determinant = a * d - b * c;
        let [x_axis, y_axis] = [[d, -b], [-c, a]].map(|axis| axis.map(|cofactor| cofactor / determinant));
        let linear = Self { x_axis, y_axis, translation: [0.0; 2] };
        let is_finite = x_axis.iter().chain(&y_axis).all(|factor| factor.is_finite());
        is_finite.then(|| linear.translated(linear.map(self.translation).map(|value| -value)))
    }

    /// The least and the greatest coordinates of a box after the transform.
    pub fn bounds(&self, [[left, top], [right, bottom]]: [[f64; 2]; 2]) -> [[f64; 2]; 2] {
        let corners = [[left, top], [right, top], [left, bottom], [right, bottom]].map(|corner| self.map(corner));
        let min = [0, 1].map(|axis| corners.iter().map(|corner| corner[axis]).fold(f64::MAX, f64::min));
        let max = [0, 1].map(|axis| corners.iter().map(|corner| corner[axis]).fold(f64::MIN, f64::max));
        [min, max]
    }

    /// [`Self::bounds`] of a rectangle of pixels.
    pub(crate) fn bounds_of<S: Copy>(&self, rect: Rect<S>) -> [[f64; 2]; 2] {
        self.bounds([[rect.x(), rect.y()], [rect.right(), rect.bottom()]].map(|corner| corner.map(f64::from)))
    }

    /// The pixels that `rect` touches after the transform.
    pub fn touched<S: Copy>(&self, rect: Rect<S>) -> ViewRect {
        let [[left, top], [right, bottom]] = self.bounds_of(rect);
        ViewRect::from_edges(left.floor() as i32, top.floor() as i32, right.ceil() as i32, bottom.ceil() as i32)
    }

    /// The factors by which lengths along x and along y grow.
    pub fn scales(&self) -> [f64; 2] {
        [self.x_axis, self.y_axis].map(|[x, y]| (x * x + y * y).sqrt())
    }

    /// The image of a point.
    #[inline]
    pub fn map(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| x * self.x_axis[axis] + y * self.y_axis[axis] + self.translation[axis])
    }

    /// An upper estimate of the factor by which lengths grow.
    pub(crate) fn max_scale(&self) -> f64 {
        (self.x_axis[0].abs() + self.x_axis[1].abs()).max(self.y_axis[0].abs() + self.y_axis[1].abs())
    }
}
