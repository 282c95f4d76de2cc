//! Affine transforms in fixed point. Points are in 256ths of a pixel, and factors have 32 fraction bits.

use std::sync::LazyLock;

use crate::display::{ANGLE_UNITS, FIGURE_UNITS};

/// The factor 1.
pub(crate) const ONE: i64 = 1 << 32;
/// The length of a pixel.
pub(crate) const PIXEL: i64 = FIGURE_UNITS as i64;
/// Every result is clamped to this, so that no sum or product of results overflows.
const LIMIT: i128 = 1 << 54;

pub(crate) type Point = [i64; 2];

/// A linear map followed by a translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Affine {
    /// The images of the unit vectors along x and along y.
    pub(crate) axes: [[i64; 2]; 2],
    pub(crate) translation: Point,
}

/// Drops 32 fraction bits, rounding to the nearest.
#[inline]
fn rounded(product: i128) -> i64 {
    ((product + (1 << 31)) >> 32).clamp(-LIMIT, LIMIT) as i64
}

/// `value` times a factor.
#[inline]
pub(crate) fn times(value: i64, factor: i64) -> i64 {
    rounded(i128::from(value) * i128::from(factor))
}

/// The factor that turns `from`, which must be above 0, into `to`.
#[inline]
pub(crate) fn ratio(to: i64, from: i64) -> i64 {
    if to == from { ONE } else { ((i128::from(to) << 32) / i128::from(from)).clamp(-LIMIT, LIMIT) as i64 }
}

/// The square root of a number below 2⁶³, rounded down. The processor's estimate is corrected, so the result is exact.
#[inline(always)]
pub(crate) fn square_root(value: u64) -> u64 {
    let estimate = (value as i64 as f64).sqrt() as i64 as u64;
    estimate - u64::from(estimate * estimate > value) + u64::from((estimate + 1) * (estimate + 1) <= value)
}

/// The length of a vector, rounded down.
pub(crate) fn length([x, y]: [i64; 2]) -> i64 {
    let [x, y] = [x, y].map(i64::unsigned_abs);
    match x.max(y) {
        longer if x.min(y) == 0 => longer as i64,
        ..0x8000_0000 => square_root(x * x + y * y) as i64,
        _ => (u128::from(x).pow(2) + u128::from(y).pow(2)).isqrt() as i64,
    }
}

/// The sine of an angle of at most a quarter turn, by its Taylor series.
fn sine(angle: i64) -> i64 {
    /// 2π as a factor.
    const TURN: i64 = 26_986_075_409;
    if angle == i64::from(ANGLE_UNITS) / 4 {
        return ONE;
    }
    let x = angle * TURN / i64::from(ANGLE_UNITS);
    let square = times(x, x);
    times(x, [210, 156, 110, 72, 42, 20, 6].into_iter().fold(ONE, |sum, divisor| ONE - times(sum, square) / divisor))
}

impl Affine {
    pub(crate) const IDENTITY: Self = Self::scale([ONE; 2]);

    pub(crate) const fn scale([x, y]: [i64; 2]) -> Self {
        Self { axes: [[x, 0], [0, y]], translation: [0; 2] }
    }

    /// A clockwise rotation about `pivot`, which is exact at every quarter turn.
    pub(crate) fn rotation(angle: u16, pivot: Point) -> Self {
        const QUARTER: u16 = (ANGLE_UNITS / 4) as u16;
        static SINES: LazyLock<Vec<i64>> = LazyLock::new(|| (0..=QUARTER.into()).map(sine).collect());
        let within = angle % QUARTER;
        let first = (SINES[usize::from(within)], SINES[usize::from(QUARTER - within)]);
        let (sin, cos) = (0..angle / QUARTER).fold(first, |(sin, cos), _| (cos, -sin));
        let turn = Self { axes: [[cos, sin], [-sin, cos]], translation: [0; 2] };
        let moved = turn.map(pivot);
        turn.translated([pivot[0] - moved[0], pivot[1] - moved[1]])
    }

    pub(crate) fn translated(self, [x, y]: Point) -> Self {
        Self { translation: [self.translation[0] + x, self.translation[1] + y], ..self }
    }

    pub(crate) fn with_translation(self, translation: Point) -> Self {
        Self { translation, ..self }
    }

    /// This transform followed by `next`.
    pub(crate) fn then(self, next: Self) -> Self {
        Self { axes: self.axes.map(|axis| next.map_vector(axis)), translation: next.map(self.translation) }
    }

    #[inline]
    pub(crate) fn map_vector(&self, [x, y]: Point) -> Point {
        let along = |axis: usize| {
            rounded(i128::from(x) * i128::from(self.axes[0][axis]) + i128::from(y) * i128::from(self.axes[1][axis]))
        };
        [along(0), along(1)]
    }

    #[inline]
    pub(crate) fn map(&self, point: Point) -> Point {
        let [x, y] = self.map_vector(point);
        [x + self.translation[0], y + self.translation[1]]
    }

    /// The least and the greatest coordinates of a box after the transform.
    pub(crate) fn bounds(&self, [[left, top], [right, bottom]]: [Point; 2]) -> [Point; 2] {
        let corners = [[left, top], [right, top], [left, bottom], [right, bottom]].map(|corner| self.map(corner));
        let extreme = |pick: fn(i64, i64) -> i64| {
            corners.into_iter().fold(corners[0], |[x, y], corner| [pick(x, corner[0]), pick(y, corner[1])])
        };
        [extreme(i64::min), extreme(i64::max)]
    }

    /// The factors by which lengths along x and along y grow.
    pub(crate) fn scales(&self) -> [i64; 2] {
        self.axes.map(length)
    }

    pub(crate) fn max_scale(&self) -> i64 {
        let [x, y] = self.scales();
        x.max(y)
    }

    /// If the transform maps axes onto axes: the axis that the picture's x comes from, and that of its y.
    pub(crate) fn source_axes(&self) -> Option<[usize; 2]> {
        match self.axes {
            [[_, 0], [0, _]] => Some([0, 1]),
            [[0, _], [_, 0]] => Some([1, 0]),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn square_roots_are_exact_next_to_squares() {
        let mut rng = fastrand::Rng::with_seed(1);
        for root in (0..10_000).map(|_| 1 + (rng.u64(..3_037_000_498) >> rng.u32(..32))) {
            assert_eq!([root * root - 1, root * root, root * root + 2 * root].map(square_root), [root - 1, root, root]);
        }
    }

    #[test]
    fn a_rotation_is_within_a_billionth_of_the_true_one() {
        for angle in (0..=u16::MAX).step_by(7) {
            let radians = f64::from(angle) * std::f64::consts::TAU / 65_536.0;
            let [cos, sin] = Affine::rotation(angle, [0; 2]).axes[0].map(|factor| factor as f64 / ONE as f64);
            assert!((cos - radians.cos()).abs() < 1e-9 && (sin - radians.sin()).abs() < 1e-9, "{angle}");
        }
        assert_eq!(Affine::rotation(16_384, [512, 256]).map([0, 0]), [768, -256]);
    }
}
