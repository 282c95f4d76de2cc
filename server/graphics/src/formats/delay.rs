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

    pub fn seconds(self) -> f64 {
        f64::from(self.0.max(1)) / f64::from(self.1.max(1))
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
