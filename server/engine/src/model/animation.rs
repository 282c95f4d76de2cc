//! How far an object's animation has played.

use serde::{Deserialize, Serialize};

use super::{Record, Time};

/// It stays at its default while a sprite simply loops, which it does on the object's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AnimationProgress {
    /// What the object's clock read when the animation began.
    pub start: i64,
    /// The animation holds its last frame, and has given its event.
    pub has_ended: bool,
}

impl AnimationProgress {
    /// The progress, with a start that no count of ticks can overflow from.
    pub fn bounded(self) -> Self {
        Self { start: self.start.clamp(-(1 << 53), 1 << 53), ..self }
    }
}

impl Record {
    /// The number of ticks that the object's animation has run at the world's `tick`.
    #[inline]
    pub fn animation_clock(&self, tick: u64) -> i64 {
        (self.clock(tick) - self.extra.animation_progress.start).max(0)
    }

    #[inline]
    pub fn animation_seconds(&self, time: Time) -> f64 {
        time.seconds(self.animation_clock(time.tick))
    }

    /// An equal value is left alone, so that no shared group is copied.
    pub fn set_animation_progress(&mut self, progress: AnimationProgress) {
        if progress != self.extra.animation_progress {
            self.extra.animation_progress = progress;
        }
    }
}
