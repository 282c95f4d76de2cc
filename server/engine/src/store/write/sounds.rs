//! Adds, replaces, removes and plays sounds.

use spritecast_audio::Sound;
use spritecast_values::{Error, ErrorKind, Name};

use crate::{
    model::{Cue, FeatureLevel, limits},
    store::{Store, check_limit},
};

impl Store {
    /// Adds or replaces a sound, and returns whether its name is new.
    pub fn put_sound(&mut self, name: Name, sound: Sound) -> Result<bool, Error> {
        let sounds = &mut self.sounds.by_name;
        check_limit(sounds.len() + usize::from(!sounds.contains_key(&name)), limits::SOUNDS, "sounds")?;
        let created = sounds.insert(name, sound).is_none();
        self.raise_feature_level(FeatureLevel::V2);
        self.changed = true;
        Ok(created)
    }

    pub fn delete_sound(&mut self, name: &Name) -> Result<(), Error> {
        self.sounds.get(name, ErrorKind::NotFound)?;
        self.sounds.by_name.remove(name);
        self.changed = true;
        Ok(())
    }

    /// Queues a cue for the next frame. It must have passed [`Sounds::check`](crate::store::sounds::Sounds::check).
    pub fn play(&mut self, cue: Cue) {
        self.sounds.queue(self.time.tick, cue);
        self.changed = true;
    }

    /// The cues since the last call, oldest first, each with the tick in or after which it was played.
    pub fn take_cues(&mut self) -> impl Iterator<Item = (u64, Cue)> + use<> {
        self.sounds.take_cues().into_iter()
    }
}
