//! How a sprite's pages are split into frames, and which frame shows at a given time.

use serde::{Deserialize, Serialize};
use spritecast_values::Error;
use xxhash_rust::xxh3::Xxh3;

use super::frame::FrameImage;
use crate::formats::delay::Delay;

/// Absorbs the rounding error of `ticks * dt`, so that a frame starts on the tick that it is due.
const EPSILON: f64 = 1e-6;

/// The frame layout and the timing of a sprite, as its spec and its file give them. Journals and snapshots store this.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Playback {
    /// Splits a sheet into frames of this size.
    pub frame_size: Option<[u32; 2]>,
    pub fps: Option<f64>,
    /// One for each page of an animation.
    pub delays: Vec<Delay>,
}

impl Playback {
    /// Rejects options that do not suit these pages.
    pub fn check(&self, pages: &[FrameImage]) -> Result<(), Error> {
        let animated = pages.len() > 1;
        if pages.is_empty() || self.delays.len() != if animated { pages.len() } else { 0 } {
            return Err(Error::invalid("the sprite's frames and delays do not match; load it again"));
        }
        if animated && self.frame_size.is_some() {
            return Err(Error::invalid("an animation has its frames already; leave it out").at("frame_size"));
        }
        if !animated && self.fps.is_some() && self.frame_size.is_none() {
            return Err(Error::invalid("the image has one frame; give frame_size to cut it, or leave it out").at("fps"));
        }
        Ok(())
    }

    /// The hash of the pages and of these options.
    pub fn hash(&self, pages: &[FrameImage]) -> u128 {
        let mut hasher = Xxh3::new();
        let [width, height] = self.frame_size.unwrap_or_default().map(u64::from);
        for number in [width, height, self.fps.map_or(0, f64::to_bits)] {
            hasher.update(&number.to_le_bytes());
        }
        for page in pages {
            hasher.update(&page.image_hash().0.to_le_bytes());
        }
        for delay in &self.delays {
            hasher.update([delay.0, delay.1].map(u16::to_le_bytes).as_flattened());
        }
        hasher.digest128()
    }
}

/// Maps a time to a frame.
#[derive(Debug)]
pub(super) enum Timing {
    /// The first frame always shows.
    Still,
    /// Every frame lasts `1 / fps` seconds.
    FixedRate { fps: f64, frames: u32 },
    /// The time within the loop, in seconds, at which each frame ends.
    EndTimes(Vec<f64>),
}

impl Timing {
    /// `fps` overrides the file's own delays.
    pub fn new(frames: usize, fps: Option<f64>, delays: &[Delay]) -> Self {
        let add = |end: &mut f64, delay: &Delay| {
            *end += delay.seconds();
            Some(*end)
        };
        match fps {
            _ if frames == 1 => Self::Still,
            Some(fps) => Self::FixedRate { fps, frames: frames as u32 },
            None if delays.is_empty() => Self::Still,
            None => Self::EndTimes(delays.iter().scan(0.0, add).collect()),
        }
    }

    pub fn frame_at(&self, seconds: f64) -> u32 {
        match self {
            Self::Still => 0,
            Self::FixedRate { fps, frames } => ((seconds * fps + EPSILON) as u64 % u64::from(*frames)) as u32,
            Self::EndTimes(ends) => {
                let moment = (seconds + EPSILON) % ends[ends.len() - 1];
                ends.partition_point(|&end| end <= moment) as u32
            }
        }
    }
}
