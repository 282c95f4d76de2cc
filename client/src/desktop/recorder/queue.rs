//! Passes the changes of the picture from the session's thread to the one that writes the video.

use std::{
    collections::VecDeque,
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use spritecast_protocol::Pixmap;

use super::delta::Delta;

/// How much may wait for a slow encoder before pictures are left out.
const MAX_QUEUED_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(super) struct Queue {
    state: Mutex<State>,
    closed: Condvar,
}

#[derive(Default)]
struct State {
    /// Each change, with the first frame that shows it.
    changes: VecDeque<(u64, Delta)>,
    bytes: usize,
    /// The number of frames in the recording, once no more changes will come.
    frame_count: Option<u64>,
}

impl Queue {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_full(&self) -> bool {
        self.lock().bytes >= MAX_QUEUED_BYTES
    }

    pub fn push(&self, frame: u64, delta: Delta) {
        let mut state = self.lock();
        state.bytes += delta.memory();
        state.changes.push_back((frame, delta));
    }

    /// Ends the recording after so many frames in all.
    pub fn close(&self, frame_count: u64) {
        self.lock().frame_count = Some(frame_count);
        self.closed.notify_all();
    }

    /// Waits until `time`, or until the queue is closed. In that case, returns the number of frames.
    pub fn wait(&self, time: Instant) -> Option<u64> {
        let timeout = time.saturating_duration_since(Instant::now());
        let waited = self.closed.wait_timeout_while(self.lock(), timeout, |state| state.frame_count.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0.frame_count
    }

    /// Applies the changes up to and with those of `frame`. Returns whether there were any.
    pub fn apply(&self, frame: u64, picture: &mut Pixmap) -> bool {
        let mut state = self.lock();
        let count = state.changes.iter().take_while(|(first, _)| *first <= frame).count();
        let due: Vec<_> = state.changes.drain(..count).map(|(_, delta)| delta).collect();
        state.bytes -= due.iter().map(Delta::memory).sum::<usize>();
        drop(state);
        due.iter().for_each(|delta| delta.apply(picture));
        count > 0
    }
}
