//! Records the client's picture at a constant frame rate, for `--record`.
//!
//! The session hands over each picture as it arrives, and never waits for the encoder. What has changed goes into a
//! [`queue`], from which the [`output`] thread makes the frames.

mod delta;
mod output;
mod queue;
mod timeline;

use std::{
    future::pending,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use spritecast_protocol::Pixmap;
use spritecast_video::{Error, FrameRate, KillSwitch, Target, VideoWriter, letterbox};
use tokio::{
    select,
    task::{JoinHandle, spawn_blocking},
    time::{sleep, timeout},
};

use self::{delta::Delta, output::Output, queue::Queue, timeline::Timeline};
use super::error::{ProgramError, log};

/// If completing a file takes longer than this, the user is told what the program waits for.
const QUIET_FINISH: Duration = Duration::from_secs(2);
/// How long `ffmpeg` gets to end a live stream, or a file that the user has cut short.
const FINISH_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct Recorder {
    target: Target,
    rate: FrameRate,
    /// The length of the recording, unless it is ended earlier.
    duration: Option<Duration>,
    /// `None` before the first picture, and after the output has ended.
    running: Option<Running>,
}

struct Running {
    timeline: Timeline,
    frame_limit: Option<u64>,
    queue: Arc<Queue>,
    /// The picture after all queued changes, and the first frame that shows it.
    latest: (Pixmap, u64),
    has_dropped_pictures: bool,
    kill_switch: Arc<Mutex<Option<KillSwitch>>>,
    output: JoinHandle<Result<(), Error>>,
}

impl Recorder {
    /// Fails if the target cannot be written. The recording starts with the first picture.
    pub fn new(target: Target, rate: FrameRate, duration: Option<Duration>) -> Result<Self, Error> {
        VideoWriter::check(&target).map(|()| Self { target, rate, duration, running: None })
    }

    /// Records the picture from this moment on. While the queue is full, the earlier picture lasts longer instead.
    pub fn show(&mut self, picture: &Pixmap) {
        match &mut self.running {
            None => self.running = Some(self.start(picture)),
            Some(running) if !running.queue.is_full() => running.enqueue(picture),
            Some(running) => {
                if !std::mem::replace(&mut running.has_dropped_pictures, true) {
                    log(format_args!("{} is too slow, so some frames repeat; lower --fps or the size", self.target));
                }
            }
        }
    }

    fn start(&self, picture: &Pixmap) -> Running {
        if self.target == Target::Raw {
            log(format_args!(
                "recording {}x{} RGBA at {} frames a second",
                picture.width(),
                picture.height(),
                self.rate
            ));
        }
        let timeline = Timeline { start: Instant::now(), rate: self.rate };
        let frame_limit = self.duration.map(|duration| timeline.frames_in(duration).max(1));
        let (queue, kill_switch, first) = (Arc::default(), Arc::default(), picture.clone());
        let output = Output {
            target: self.target.clone(),
            timeline,
            queue: Arc::clone(&queue),
            frame_limit,
            kill_switch: Arc::clone(&kill_switch),
        };
        let output = spawn_blocking(move || output.run(first));
        let latest = (picture.clone(), 0);
        Running { timeline, frame_limit, queue, latest, has_dropped_pictures: false, kill_switch, output }
    }

    /// Completes if the output ends by itself: it has failed, its reader has gone, or it has all its frames.
    pub async fn ended(&mut self) -> Result<(), ProgramError> {
        let Some(running) = &mut self.running else { return pending().await };
        let outcome = running.join().await;
        self.running = None;
        outcome
    }

    /// Ends the recording with this picture, and waits until it is complete. If `interrupt` completes first, the frames
    /// that still wait for the encoder are left out.
    pub async fn finish(self, last: Option<&Pixmap>, interrupt: impl Future<Output = ()>) -> Result<(), ProgramError> {
        let Some(mut running) = self.running else { return Ok(()) };
        if let Some(picture) = last {
            running.enqueue(picture);
        }
        let frame_count = running.timeline.frame_at(Instant::now()).max(running.latest.1) + 1;
        running.queue.close(frame_count.min(running.frame_limit.unwrap_or(u64::MAX)));
        if !self.target.is_stream() {
            let notice = async {
                sleep(QUIET_FINISH).await;
                log(format_args!("completing {}; press Ctrl+C to cut it short", self.target));
                pending().await
            };
            select! {
                outcome = running.join() => return outcome,
                () = interrupt => running.queue.close(0),
                () = notice => {}
            }
        }
        if let Ok(outcome) = timeout(FINISH_TIMEOUT, running.join()).await {
            return outcome;
        }
        // The `ffmpeg` of a file is left running: it completes the file when this program's exit ends its input.
        let kill_switch = running.kill_switch.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(ffmpeg) = kill_switch.filter(|_| self.target.is_stream()) {
            ffmpeg.kill();
        }
        Err(ProgramError::RecordingStalled { target: self.target.to_string(), waited: FINISH_TIMEOUT })
    }
}

impl Running {
    fn enqueue(&mut self, picture: &Pixmap) {
        let (arrival, (latest, frame)) = (Instant::now(), &mut self.latest);
        let delta = Delta::between(latest, &letterbox(picture, [latest.width(), latest.height()]));
        if !delta.is_empty() {
            delta.apply(latest);
            *frame = self.timeline.place(arrival, *frame);
            self.queue.push(*frame, delta);
        }
    }

    async fn join(&mut self) -> Result<(), ProgramError> {
        Ok((&mut self.output).await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))?)
    }
}
