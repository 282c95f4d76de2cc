//! A world's sounds by name, and the cues that wait for a frame. Cues are no simulated state.

use std::collections::{BTreeMap, VecDeque};

use spritecast_audio::Sound;
use spritecast_values::{Error, ErrorKind, Name};

use super::{
    assets::{map_bytes, names},
    errors::unknown_name,
};
use crate::model::{Cue, limits};

#[derive(Default)]
pub(crate) struct Sounds {
    pub(super) by_name: BTreeMap<Name, Sound>,
    /// Oldest first, each with the tick in or after which it was played.
    cues: VecDeque<(u64, Cue)>,
}

impl Sounds {
    pub fn all(&self) -> &BTreeMap<Name, Sound> {
        &self.by_name
    }

    /// A sound, or an error of the kind `missing`.
    pub fn get(&self, name: &str, missing: ErrorKind) -> Result<&Sound, Error> {
        self.by_name.get(name).ok_or_else(|| unknown_name(missing, "sound", name, names(&self.by_name)))
    }

    /// Fails if a cue names a sound that does not exist.
    pub fn check(&self, cue: &Cue) -> Result<(), Error> {
        self.get(&cue.sound, ErrorKind::Invalid).map(drop).map_err(|error| error.at("sound"))
    }

    /// Past the limit, the oldest cue gives way.
    pub(super) fn queue(&mut self, tick: u64, cue: Cue) {
        if self.cues.len() == limits::CUES {
            self.cues.pop_front();
        }
        self.cues.push_back((tick, cue));
    }

    pub(super) fn take_cues(&mut self) -> VecDeque<(u64, Cue)> {
        std::mem::take(&mut self.cues)
    }

    pub(super) fn memory(&self) -> usize {
        let cues = self.cues.iter().map(|(_, cue)| size_of::<(u64, Cue)>() + cue.memory());
        map_bytes(&self.by_name, Sound::memory) + cues.sum::<usize>()
    }
}
