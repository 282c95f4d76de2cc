//! Which frame of a sprite shows when.

use serde::{Deserialize, Serialize};

/// Forgives the rounding of `ticks * dt`, so that a frame starts on the tick that it is due.
const SLACK: f64 = 1e-6;

/// How long a frame shows: seconds as a fraction in lowest terms, which an APNG can hold exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Delay(pub u16, pub u16);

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

    fn seconds(self) -> f64 {
        f64::from(self.0.max(1)) / f64::from(self.1.max(1))
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// A sprite's clock.
#[derive(Debug)]
pub(super) enum Timing {
    /// The first frame stays.
    Still,
    /// So many frames a second.
    Steady { fps: f64, frames: u32 },
    /// The second of the loop at which each frame ends.
    Ends(Vec<f64>),
}

impl Timing {
    /// `fps` wins over a file's own delays.
    pub fn new(frames: usize, fps: Option<f64>, delays: &[Delay]) -> Self {
        let add = |end: &mut f64, delay: &Delay| {
            *end += delay.seconds();
            Some(*end)
        };
        match fps {
            _ if frames == 1 => Self::Still,
            Some(fps) => Self::Steady { fps, frames: frames as u32 },
            None if delays.is_empty() => Self::Still,
            None => Self::Ends(delays.iter().scan(0.0, add).collect()),
        }
    }

    pub fn frame_at(&self, seconds: f64) -> u32 {
        match self {
            Self::Still => 0,
            Self::Steady { fps, frames } => ((seconds * fps + SLACK) as u64 % u64::from(*frames)) as u32,
            Self::Ends(ends) => {
                let moment = (seconds + SLACK) % ends[ends.len() - 1];
                ends.partition_point(|&end| end <= moment) as u32
            }
        }
    }
}
