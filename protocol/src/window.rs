//! How many frames a viewer may have on the way.

use std::collections::VecDeque;

use crate::DecodeError;
use crate::wire::ensure;

const FIRST_FRAMES: usize = 8;
const MIN_FRAMES: usize = 2;
const MAX_FRAMES: usize = 12;
/// More bytes than this are on the way only if they are fewer than [`MIN_FRAMES`] frames.
const MAX_BYTES: usize = 2 << 20;
/// The window shrinks when an answer takes this many of the stream's frames longer than the quickest one did.
const MAX_QUEUEING: u64 = 12;

#[derive(Debug)]
struct Sent {
    at: u64,
    bytes: usize,
}

/// The frames not yet acknowledged. A far viewer keeps a wide window, and one that lets frames queue up gets a narrow
/// one. Time is counted in frames of the shared stream.
#[derive(Debug)]
pub(crate) struct Window {
    sent: VecDeque<Sent>,
    acknowledged: u32,
    size: usize,
    now: u64,
    quickest: u64,
}

impl Default for Window {
    fn default() -> Self {
        Self { sent: VecDeque::new(), acknowledged: 0, size: FIRST_FRAMES, now: 0, quickest: u64::MAX }
    }
}

impl Window {
    pub(crate) fn pass(&mut self, frames: u64) {
        self.now += frames;
    }

    pub(crate) fn has_room(&self) -> bool {
        let bytes = || self.sent.iter().map(|sent| sent.bytes).sum::<usize>();
        self.sent.len() < MIN_FRAMES || (self.sent.len() < self.size && bytes() < MAX_BYTES)
    }

    /// Whether a viewer that fell behind should start again. Waiting for this makes its restarts rare.
    pub(crate) fn has_drained(&self) -> bool {
        self.sent.len() < MIN_FRAMES
    }

    pub(crate) fn send(&mut self, bytes: usize) {
        self.sent.push_back(Sent { at: self.now, bytes });
    }

    pub(crate) fn acknowledge(&mut self, frames: u32) -> Result<(), DecodeError> {
        let count = frames.wrapping_sub(self.acknowledged) as usize;
        ensure(count <= self.sent.len(), "it acknowledges a frame that was not sent")?;
        self.acknowledged = frames;
        for sent in self.sent.drain(..count) {
            let delay = self.now - sent.at;
            self.quickest = self.quickest.min(delay);
            let size = if delay - self.quickest > MAX_QUEUEING { self.size / 2 } else { self.size + 1 };
            self.size = size.clamp(MIN_FRAMES, MAX_FRAMES);
        }
        Ok(())
    }
}
