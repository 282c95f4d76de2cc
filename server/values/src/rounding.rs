//! Rounds positions down to whole pixels, with a tolerance for floating-point error.

/// Absorbs the rounding error of repeated additions, so that ten steps of 0.1 reach pixel 1.
pub const SLACK: f64 = 1e-6;

/// The pixel that a position falls in, as a float.
#[inline(always)]
pub fn snapped(position: f64) -> f64 {
    (position + SLACK).floor()
}

/// The pixel that a position falls in.
#[inline(always)]
pub fn snap(position: f64) -> i32 {
    // The same as `snapped(position) as i32`, whose `floor` is a library call on plain x86-64.
    let exact = position + SLACK;
    let toward_zero = exact as i32;
    toward_zero.saturating_sub((f64::from(toward_zero) > exact).into())
}

/// A whole `f64` as an integer, modulo 2³². Unlike a cast, it lets a loop be vectorised.
#[inline(always)]
pub fn to_integer(whole: f64) -> i32 {
    // This sum has the integer in its low bits.
    (whole + (3u64 << 51) as f64).to_bits() as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn snap_is_snapped_as_an_integer() {
        let near = |whole: f64| [-0.5, -2.0 * SLACK, -SLACK, -SLACK / 2.0, 0.0, 0.5].map(|offset| whole + offset);
        for position in
            [0.0, 1.0, -1.0, 7e8, -7e8, 2_147_483_648.0, -2_147_483_648.0, 1e30, -1e30].into_iter().flat_map(near)
        {
            assert_eq!(snap(position), snapped(position) as i32, "{position}");
        }
    }
}
