//! Changes a world's settings, and the limits that the server puts on it.

use crate::{
    model::{FeatureLevel, Settings, Time},
    store::Store,
};

impl Store {
    /// Records that a feature of this level is used.
    pub fn raise_feature_level(&mut self, level: FeatureLevel) {
        self.feature_level = self.feature_level.max(level);
    }

    /// Goes back to the level from before a command that was refused.
    pub fn reset_feature_level(&mut self, level: FeatureLevel) {
        self.feature_level = level;
    }

    /// Replaces the settings. The background must have passed `Assets::check_background`.
    pub fn set_settings(&mut self, settings: Settings) {
        let old_rate = self.time.rate;
        self.time = Time::new(self.time.tick, settings.tick_rate.get());
        self.settings = settings;
        if self.time.rate != old_rate {
            self.convert_tick_counts(old_rate);
        }
        self.changed = true;
    }

    /// Keeps every clock and tween at the same time in seconds, after the tick rate has changed.
    fn convert_tick_counts(&mut self, old_rate: u32) {
        let Time { tick, rate, .. } = self.time;
        let convert = |ticks: i64| (i128::from(ticks) * i128::from(rate) / i128::from(old_rate)) as i64;
        for slot in self.objects.slots().collect::<Vec<_>>() {
            let record = self.objects.record(slot);
            let uses_clock = record.extra.motion.is_some() || self.assets.is_animated(record);
            let (clock, mut tween) = (record.clock(tick), record.extra.tween_progress);
            self.update(slot, |object| {
                object.set_clock(if uses_clock { convert(clock) } else { clock });
                if tween.elapsed > 0 {
                    tween.elapsed = convert(tween.elapsed as i64).max(1) as u64;
                    object.set_tween_progress(tween);
                }
            });
        }
    }

    /// Sets the limit for later spawns. Objects that are past it already stay.
    pub fn set_max_objects(&mut self, max_objects: usize) {
        self.max_objects = max_objects;
    }

    /// Refuses new bitmaps once they take `bytes` more than now. A write that is accepted lifts the limit.
    pub fn limit_new_bitmaps(&mut self, bytes: Option<usize>) {
        self.assets.cache.limit_growth(bytes);
    }

    /// Drops the cached bitmaps that no object uses, and spare buffers.
    pub fn shrink_caches(&mut self) {
        self.contacts.shrink();
        self.assets.cache.shrink();
    }
}
