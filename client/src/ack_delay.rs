//! Lets one acknowledgement cover several small frames. A packet from a viewer costs the server as much as a frame.

use std::{pin::Pin, task::Context, time::Duration};

use tokio::time::{Instant, Sleep, sleep};

use crate::limits::SMALL_FRAME_BYTES;

/// The most frames that one acknowledgement waits for.
const FRAMES: u32 = 4;
/// A server always allows two unacknowledged frames, and perhaps no more. So from the second on, the wait is limited.
const LONGEST_WAIT: Duration = Duration::from_millis(60);

pub(crate) struct AckDelay {
    /// The frames whose acknowledgement is being held back.
    waiting: u32,
    timer: Pin<Box<Sleep>>,
}

impl AckDelay {
    pub fn new() -> Self {
        Self { waiting: 0, timer: Box::pin(sleep(LONGEST_WAIT)) }
    }

    pub fn count_frame(&mut self, bytes: usize) {
        self.waiting = if bytes < SMALL_FRAME_BYTES { (self.waiting + 1) % FRAMES } else { 0 };
        if self.waiting == 2 {
            self.timer.as_mut().reset(Instant::now() + LONGEST_WAIT);
        }
    }

    /// Ends the wait.
    pub fn cancel(&mut self) {
        self.waiting = 0;
    }

    /// Whether acknowledgements are held back. If that ends in time, the task is woken then.
    pub fn poll_is_waiting(&mut self, context: &mut Context<'_>) -> bool {
        if self.waiting >= 2 && self.timer.as_mut().poll(context).is_ready() {
            self.cancel();
        }
        self.waiting > 0
    }
}
