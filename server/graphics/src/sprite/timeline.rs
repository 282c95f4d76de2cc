//! Which frame of a sprite, or of one of its named animations, shows at a given time.

use crate::formats::delay::Delay;

/// Absorbs the rounding error of `ticks * dt`, so that a frame starts on the tick that it is due.
const EPSILON: f64 = 1e-6;

/// A run of frames in time. Where a method takes `looping`, that is an object's `loop`, which overrides the sprite's.
#[derive(Debug)]
pub struct Timeline {
    /// The frame of each step.
    frames: Vec<u32>,
    timing: Timing,
    /// `None` for ever.
    passes: Option<u32>,
}

#[derive(Debug)]
pub(super) enum Timing {
    /// So many steps a second.
    FixedRate(f64),
    /// The time within a pass, in seconds, at which each step ends.
    EndTimes(Vec<f64>),
}

impl Timing {
    pub fn of_delays(delays: impl Iterator<Item = Delay>) -> Self {
        let add = |end: &mut f64, delay: Delay| {
            *end += delay.seconds();
            Some(*end)
        };
        Self::EndTimes(delays.scan(0.0, add).collect())
    }
}

impl Timeline {
    /// There is at least one frame, and the timing has as many steps.
    pub(super) fn new(frames: Vec<u32>, timing: Timing, passes: Option<u32>) -> Self {
        Self { frames, timing, passes }
    }

    /// The number of the frame that shows `seconds` after the start.
    #[inline]
    pub fn frame_at(&self, seconds: f64, looping: Option<bool>) -> u32 {
        if self.has_ended_at(seconds, looping) {
            return self.last_frame();
        }
        self.frames[match &self.timing {
            Timing::FixedRate(fps) => ((seconds * fps + EPSILON) as u64 % self.frames.len() as u64) as usize,
            Timing::EndTimes(ends) => {
                let moment = (seconds + EPSILON) % ends[ends.len() - 1];
                ends.partition_point(|&end| end <= moment)
            }
        }]
    }

    /// The frame that is held once it has ended.
    pub fn last_frame(&self) -> u32 {
        self.frames[self.frames.len() - 1]
    }

    /// Whether it ever ends.
    #[inline]
    pub fn ends(&self, looping: Option<bool>) -> bool {
        self.passes(looping).is_some()
    }

    /// Whether the last frame of the last pass has had its time.
    #[inline]
    pub fn has_ended_at(&self, seconds: f64, looping: Option<bool>) -> bool {
        self.passes(looping).is_some_and(|passes| self.passes_at(seconds) >= f64::from(passes))
    }

    /// The seconds since the pass began that is playing at `seconds`.
    pub fn seconds_into_pass(&self, seconds: f64) -> f64 {
        (seconds - self.passes_at(seconds).floor() * self.pass_seconds()).max(0.0)
    }

    /// Whether it has several steps.
    #[inline]
    pub fn changes(&self) -> bool {
        self.frames.len() > 1
    }

    pub(super) fn memory(&self) -> usize {
        size_of::<Self>() + self.frames.len() * (size_of::<u32>() + size_of::<f64>())
    }

    fn passes(&self, looping: Option<bool>) -> Option<u32> {
        looping.map_or(self.passes, |loops| (!loops).then_some(1))
    }

    /// Rounds as [`Self::frame_at`] does, so that the first frame never shows again before the end.
    fn passes_at(&self, seconds: f64) -> f64 {
        match &self.timing {
            Timing::FixedRate(fps) => (seconds * fps + EPSILON) / self.frames.len() as f64,
            Timing::EndTimes(_) => (seconds + EPSILON) / self.pass_seconds(),
        }
    }

    fn pass_seconds(&self) -> f64 {
        match &self.timing {
            Timing::FixedRate(fps) => self.frames.len() as f64 / fps,
            Timing::EndTimes(ends) => ends[ends.len() - 1],
        }
    }
}
