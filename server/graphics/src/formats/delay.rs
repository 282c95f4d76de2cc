//! The duration of one frame of an animated image file.

use serde::{Deserialize, Serialize};

/// How long a frame shows: seconds as a fraction in lowest terms, which an APNG can hold exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Delay(pub u16, pub u16);

impl Delay {
    /// From milliseconds as a fraction. As in browsers, 10 ms or less counts as 100 ms.
    pub fn from_milliseconds((numerator, denominator): (u32, u32)) -> Self {
        let (numerator, denominator) = (u64::from(numerator), u64::from(denominator.max(1)) * 1000);
        if numerator * 100 <= denominator {
            return Self(1, 10);
        }
        let common = greatest_common_divisor(numerator, denominator);
        match (u16::try_from(numerator / common), u16::try_from(denominator / common)) {
            (Ok(numerator), Ok(denominator)) => Self(numerator, denominator),
            _ => Self((numerator / denominator).clamp(1, u16::MAX.into()) as u16, 1),
        }
    }

    /// From at least one millisecond, however short that is.
    pub fn exact(milliseconds: u16) -> Self {
        let common = greatest_common_divisor(milliseconds.into(), 1000) as u16;
        Self(milliseconds / common, 1000 / common)
    }

    /// Whether [`Self::from_milliseconds`] would lengthen it.
    pub fn is_too_short_for_browsers(self) -> bool {
        u32::from(self.0) * 100 <= self.1.into()
    }

    pub fn seconds(self) -> f64 {
        f64::from(self.0.max(1)) / f64::from(self.1.max(1))
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
