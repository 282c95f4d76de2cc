//! Changes a world's settings, its clock, and the limits that the server puts on it.

use crate::{
    model::{Clock, FeatureLevel, Navigation, ScriptBudget, Settings, Time},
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
        if settings.tick_rate.get() != old_rate {
            self.add_time(0.0);
        }
        self.time = Time::new(self.time.tick, settings.tick_rate.get());
        if settings.navigation != Navigation::Auto || settings.script_budget != ScriptBudget::default() {
            self.raise_feature_level(FeatureLevel::V2);
        }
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
            let (clock, mut tween) = (record.clock(tick), record.extra.tween_progress.clone());
            let (new_clock, mut animation) =
                (if uses_clock { convert(clock) } else { clock }, record.extra.animation_progress);
            if animation.start != 0 {
                animation.start = new_clock - convert(record.animation_clock(tick));
            }
            self.update(slot, |object| {
                object.set_clock(new_clock);
                object.set_animation_progress(animation);
                if tween.elapsed > 0 {
                    tween.elapsed = convert(tween.elapsed as i64).max(1) as u64;
                    object.set_tween_progress(tween);
                }
            });
        }
    }

    /// Makes the clock a part of the world's state, since scripts use it.
    pub fn keep_time(&mut self) {
        self.keeps_time = true;
        self.raise_feature_level(FeatureLevel::V2);
    }

    /// The value of `world.time`.
    pub fn read_clock(&mut self) -> f64 {
        self.keep_time();
        self.clock.read(self.time)
    }

    pub fn add_time(&mut self, seconds: f64) {
        self.clock = self.clock.advanced(self.time, seconds);
    }

    pub fn restore_clock(&mut self, clock: Clock) {
        self.clock = clock;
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
