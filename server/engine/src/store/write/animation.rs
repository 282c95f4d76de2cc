//! Decides whether a write starts an object's animation afresh, or lets it play on.

use spritecast_graphics::Label;
use spritecast_values::Name;

use crate::{
    model::{AnimationProgress, Record},
    store::Store,
};

/// What an object was playing before a write.
pub(super) struct Playing {
    sprite: Name,
    animation: Option<Label>,
    ticks: i64,
    ends: bool,
    has_ended: bool,
}

impl Store {
    /// `None` if the object's sprite is still, or it holds a frame.
    pub(super) fn playing(&self, record: &Record) -> Option<Playing> {
        let ends = self.assets.timeline(record)?.ends(record.extra.looping);
        Some(Playing {
            sprite: record.sprite()?.clone(),
            animation: record.extra.animation.clone(),
            ticks: record.animation_clock(self.time.tick),
            ends,
            has_ended: record.extra.animation_progress.has_ended,
        })
    }

    /// Sets the progress of an object's animation after its fields have been written.
    pub(super) fn continue_animation(&self, before: Option<Playing>, record: &mut Record) {
        let (extra, clock) = (&record.extra, record.clock(self.time.tick));
        let has_own_start = |ends: bool| ends || extra.animation.is_some() || extra.looping.is_some();
        let Some(timeline) =
            self.assets.timeline(record).filter(|timeline| has_own_start(timeline.ends(extra.looping)))
        else {
            return record.set_animation_progress(AnimationProgress::default());
        };
        let ends = timeline.ends(extra.looping);
        let same =
            before.filter(|before| record.sprite() == Some(&before.sprite) && extra.animation == before.animation);
        let (ticks, has_ended) = match same {
            // A loop that is told to end finishes the pass that it is in.
            Some(before) if ends && !before.ends => {
                let seconds = timeline.seconds_into_pass(self.time.seconds(before.ticks));
                ((seconds * f64::from(self.time.rate)).round() as i64, false)
            }
            Some(before) if ends || !before.has_ended => (before.ticks, before.has_ended),
            _ => (0, false),
        };
        record.set_animation_progress(AnimationProgress { start: clock - ticks, has_ended });
    }
}
