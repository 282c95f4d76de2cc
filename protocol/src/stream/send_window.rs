//! Flow control: how many frames a viewer may have unacknowledged.

use std::collections::VecDeque;

use crate::wire::error::{DecodeError, ensure};

const INITIAL_FRAMES: usize = 8;
const MIN_FRAMES: usize = 2;
const MAX_FRAMES: usize = 12;
/// No frame is sent while this many bytes are unacknowledged, unless they are fewer than [`MIN_FRAMES`] frames.
const MAX_BYTES: usize = 2 << 20;
/// The window shrinks when an acknowledgement takes more than this many frames longer than the quickest one did.
const MAX_QUEUEING_DELAY: u64 = 12;

#[derive(Debug)]
struct SentFrame {
    time: u64,
    bytes: usize,
}

/// The frames that a viewer has yet to acknowledge, and how many of them are allowed.
///
/// A viewer with a long but steady round trip keeps a wide window, and one that lets frames queue up gets a narrow one.
/// Time is counted in the frames that the encoder makes.
#[derive(Debug)]
pub(crate) struct SendWindow {
    in_flight: VecDeque<SentFrame>,
    /// The count in the viewer's last acknowledgement.
    acknowledged: u32,
    size: usize,
    now: u64,
    min_delay: u64,
}

impl Default for SendWindow {
    fn default() -> Self {
        Self { in_flight: VecDeque::new(), acknowledged: 0, size: INITIAL_FRAMES, now: 0, min_delay: u64::MAX }
    }
}

impl SendWindow {
    /// Moves time on by this many frames.
    pub(crate) fn advance(&mut self, frames: u64) {
        self.now += frames;
    }

    pub(crate) fn has_room(&self) -> bool {
        let bytes = || self.in_flight.iter().map(|sent| sent.bytes).sum::<usize>();
        self.in_flight.len() < MIN_FRAMES || (self.in_flight.len() < self.size && bytes() < MAX_BYTES)
    }

    /// Whether a viewer that has fallen behind may resume. Waiting until the window is nearly empty makes its costly
    /// catch-up frames rare.
    pub(crate) fn has_drained(&self) -> bool {
        self.in_flight.len() < MIN_FRAMES
    }

    pub(crate) fn record_sent(&mut self, bytes: usize) {
        self.in_flight.push_back(SentFrame { time: self.now, bytes });
    }

    /// Takes the total number of frames that the viewer has received, and resizes the window by their delay.
    pub(crate) fn acknowledge(&mut self, frames: u32) -> Result<(), DecodeError> {
        let count = frames.wrapping_sub(self.acknowledged) as usize;
        ensure(count <= self.in_flight.len(), "it acknowledges a frame that was not sent")?;
        self.acknowledged = frames;
        for sent in self.in_flight.drain(..count) {
            let delay = self.now - sent.time;
            self.min_delay = self.min_delay.min(delay);
            let size = if delay - self.min_delay > MAX_QUEUEING_DELAY { self.size / 2 } else { self.size + 1 };
            self.size = size.clamp(MIN_FRAMES, MAX_FRAMES);
        }
        Ok(())
    }
}
