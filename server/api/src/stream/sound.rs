//! Decides which messages about sounds one viewer is due.

use std::sync::Arc;

use bytes::Bytes;
use spritecast_engine::spec::Name;
use spritecast_protocol::{cues_message, sounds_message};
use spritecast_runtime::FrameSounds;

/// What a viewer that has asked for sound has been told.
#[derive(Default)]
pub(super) struct SoundCursor {
    list: Arc<[(Name, u32)]>,
    /// The number of the last cue that was sent or passed over. `None` before the viewer's first frame.
    last_cue: Option<u64>,
}

impl SoundCursor {
    /// The messages to follow a frame with these sounds. A viewer that `is_late` has had to wait for that frame.
    pub fn advance(&mut self, sounds: &FrameSounds, viewer: Option<&Name>, is_late: bool) -> Vec<Bytes> {
        let mut messages = Vec::new();
        if !Arc::ptr_eq(&self.list, &sounds.list)
            && std::mem::replace(&mut self.list, sounds.list.clone()) != sounds.list
        {
            messages.push(sounds_message(sounds.list.iter().map(|(name, version)| (&**name, *version))));
        }
        let last_cue = self.last_cue;
        self.last_cue = last_cue.max(Some(sounds.cues.last().map_or(sounds.newest_cue, |cue| cue.number)));
        let due = sounds.cues.iter().filter(|cue| Some(cue.number) > last_cue && !(is_late && cue.has_expired()));
        let mut heard = due
            .map(|published| &published.cue)
            .filter(|cue| match &cue.viewers {
                Some(viewers) => viewer.is_some_and(|viewer| viewers.contains(viewer)),
                // The cues of a first frame may be from before the viewer joined, unless they name it.
                None => last_cue.is_some(),
            })
            .peekable();
        if heard.peek().is_some() {
            messages.push(cues_message(heard.map(|cue| (&*cue.sound, cue.volume.map_or(1.0, |volume| volume.0)))));
        }
        messages
    }
}
