//! The frame rate of a video.

use std::{fmt, num::NonZero, str::FromStr};

use crate::limits::FRAME_RATE;

/// The whole rates that television also has in a form that is slower by 1000/1001, such as 29.97.
const NTSC_RATES: [u32; 5] = [24, 30, 48, 60, 120];

/// Frames a second, as a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameRate {
    frames: u32,
    seconds: u32,
}

impl FrameRate {
    /// So many frames in so many seconds.
    pub fn new(frames: u32, seconds: NonZero<u32>) -> Self {
        Self { frames: frames.max(1), seconds: seconds.get() }
    }

    /// Frames a second.
    pub fn get(self) -> f64 {
        f64::from(self.frames) / f64::from(self.seconds)
    }

    fn from_decimal(rate: f64) -> Self {
        let is_near = |whole: &u32| (f64::from(*whole) / 1.001 - rate).abs() < 0.005;
        match NTSC_RATES.into_iter().find(is_near) {
            Some(whole) => Self { frames: whole * 1000, seconds: 1001 },
            None if rate.fract() == 0.0 => Self { frames: rate as u32, seconds: 1 },
            None => Self { frames: (rate * 1000.0).round() as u32, seconds: 1000 },
        }
    }
}

impl FromStr for FrameRate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let rate = match text.split_once('/') {
            Some((frames, seconds)) => {
                frames.parse().ok().zip(seconds.parse().ok()).map(|(frames, seconds)| Self { frames, seconds })
            }
            None => text.parse().ok().map(Self::from_decimal),
        };
        rate.filter(|rate| (0.001..=FRAME_RATE).contains(&rate.get())).ok_or_else(|| {
            format!("a frame rate is above 0 and at most {FRAME_RATE}; write one as in 30, 59.94 or 30000/1001")
        })
    }
}

/// The form that `ffmpeg` reads.
impl fmt::Display for FrameRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.seconds {
            1 => write!(f, "{}", self.frames),
            _ => write!(f, "{}/{}", self.frames, self.seconds),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_is_whole_a_decimal_or_a_fraction() {
        let read = |text: &str| text.parse::<FrameRate>().map(|rate| rate.to_string()).ok();
        for (text, rate) in [("60", "60"), ("29.97", "30000/1001"), ("23.976", "24000/1001"), ("12.5", "12500/1000")] {
            assert_eq!(read(text).as_deref(), Some(rate));
            assert_eq!(read(rate).as_deref(), Some(rate));
        }
        for text in ["0", "-5", "1001", "NaN", "inf", "1/0", "0/0", "fast", ""] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
