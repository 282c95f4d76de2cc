//! The thread that writes a recording: one frame in each frame's time, whether or not the picture has changed.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use spritecast_protocol::Pixmap;
use spritecast_video::{Error, KillSwitch, Target, VideoWriter};

use super::{queue::Queue, timeline::Timeline};
use crate::desktop::error::log;

/// A live stream that is further behind than this skips to the present. A file keeps every frame.
const MAX_STREAM_LAG: Duration = Duration::from_secs(2);
/// The pause before a live stream that was lost is started again.
const RECONNECT_DELAY: Duration = Duration::from_secs(1);

pub(super) struct Output {
    pub target: Target,
    pub timeline: Timeline,
    pub queue: Arc<Queue>,
    /// The most frames to write, if that is known from the start.
    pub frame_limit: Option<u64>,
    /// For the `ffmpeg` that was started last.
    pub kill_switch: Arc<Mutex<Option<KillSwitch>>>,
}

impl Output {
    /// Writes until the queue is closed and all its frames are written. A live stream that has once been accepted is
    /// started again whenever it breaks.
    pub fn run(&self, mut picture: Pixmap) -> Result<(), Error> {
        let (mut frame, mut was_live) = (0, false);
        loop {
            let Err(error) = self.write_from(frame, &mut picture) else { return Ok(()) };
            if matches!(error, Error::Ffmpeg { had_started: true, .. }) && self.target.is_stream() {
                was_live = true;
                log(format_args!("{error} (trying again)"));
            }
            if !was_live || self.queue.wait(Instant::now() + RECONNECT_DELAY).is_some() {
                return if error.is_closed_pipe() { Ok(()) } else { Err(error) };
            }
            frame = self.timeline.frame_at(Instant::now());
        }
    }

    fn write_from(&self, mut frame: u64, picture: &mut Pixmap) -> Result<(), Error> {
        let mut writer = VideoWriter::start(&self.target, picture, self.timeline.rate)?;
        *self.kill_switch.lock().unwrap_or_else(PoisonError::into_inner) = writer.kill_switch();
        let mut has_skipped = false;
        loop {
            let due = self.timeline.end_of(frame);
            let frame_count = self.queue.wait(due);
            if frame_count.or(self.frame_limit).is_some_and(|count| frame >= count) {
                return writer.finish();
            }
            if self.target.is_stream() && due.elapsed() > MAX_STREAM_LAG {
                if !std::mem::replace(&mut has_skipped, true) {
                    log(format_args!("{} is too slow, so frames are dropped; lower --fps or the size", self.target));
                }
                frame = self.timeline.frame_at(Instant::now());
            }
            if self.queue.apply(frame, picture) {
                writer.show(picture)?;
            }
            writer.hold(self.timeline.rate.get().recip())?;
            frame += 1;
        }
    }
}
