//! What frames carry of a world's sounds: their list, and the latest cues.
//!
//! Readers skip frames, so a cue stays in the frames until a later one comes after it has expired.

use std::{
    sync::Arc,
    time::{Instant, SystemTime},
};

use serde::{Deserialize, Serialize};
use spritecast_engine::{
    World, limits,
    spec::{Cue, Name},
};

use crate::limits::CUE_LIFETIME;

/// The sounds of one frame.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FrameSounds {
    /// The name of each sound, and a version that changes with its file.
    pub list: Arc<[(Name, u32)]>,
    /// Oldest first.
    pub cues: Vec<PublishedCue>,
    /// No cue so far has a higher number, not even one that has been dropped from `cues`. It is 0 if a node omits it.
    #[serde(default)]
    pub newest_cue: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PublishedCue {
    /// Rises with each cue, also from one owner of the world to the next.
    pub number: u64,
    pub cue: Cue,
    /// When the first frame with it was made, or reached this node.
    #[serde(skip, default = "Instant::now")]
    published_at: Instant,
}

impl PublishedCue {
    /// Whether it is too late for a viewer that is behind.
    pub fn has_expired(&self) -> bool {
        self.published_at.elapsed() > CUE_LIFETIME
    }
}

/// Follows a world's sounds from one frame to the next.
pub(crate) struct SoundTracker {
    current: Arc<FrameSounds>,
    last_number: u64,
}

impl Default for SoundTracker {
    /// Cues count on from the present microsecond, which is past the numbers of any earlier owner.
    fn default() -> Self {
        let last_number = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_micros() as u64);
        Self { current: Arc::default(), last_number }
    }
}

impl SoundTracker {
    /// The same `Arc` until something changes.
    pub fn current(&self) -> &Arc<FrameSounds> {
        &self.current
    }

    /// Takes the world's cues. Those of ticks long past, as in a step of many ticks, are dropped.
    pub fn update(&mut self, world: &mut World) {
        let lifetime_ticks = (CUE_LIFETIME.as_secs_f64() * f64::from(world.settings().tick_rate.get())).ceil() as u64;
        let first_tick = world.current_tick().saturating_sub(lifetime_ticks);
        let mut new_cues = world.take_cues().filter(|(tick, _)| *tick >= first_tick).peekable();
        let list = world.sounds().iter().map(|(name, sound)| (name, sound.id() as u32));
        let is_same_list = list.clone().eq(self.current.list.iter().map(|(name, version)| (name, *version)));
        if is_same_list && new_cues.peek().is_none() {
            return;
        }
        let mut cues: Vec<_> = self.current.cues.iter().filter(|cue| !cue.has_expired()).cloned().collect();
        for (_, cue) in new_cues {
            self.last_number += 1;
            cues.push(PublishedCue { number: self.last_number, cue, published_at: Instant::now() });
        }
        cues.drain(..cues.len().saturating_sub(limits::CUES));
        let list = match is_same_list {
            true => Arc::clone(&self.current.list),
            false => list.map(|(name, version)| (name.clone(), version)).collect(),
        };
        self.current = Arc::new(FrameSounds { list, cues, newest_cue: self.last_number });
    }
}
