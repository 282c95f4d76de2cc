//! Publishes a display list for each view of a world that somebody watches.
//!
//! A view holds only its newest frame, so a slow reader misses frames and never delays the world.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{FutureExt, future::BoxFuture};
use spritecast_engine::{Layers, View};
use spritecast_protocol::ViewList;
use tokio::sync::watch;

use super::hosted::HostedWorld;
use crate::{
    error::ServiceError,
    sound::{FrameSounds, SoundTracker},
    view::{Frame, FrameSource},
};

/// Changes by commands and steps are published at most this often. Each tick of a running world is published.
const FRAME_PERIOD: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// The longest time without a frame while a world catches up on its ticks.
const LONGEST_GAP: Duration = Duration::from_millis(100);
/// A watched world publishes its tick this often, even if nothing changes.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// Frames are sent in the order of their views: from left to right in each band of the world that is this high.
const BAND_HEIGHT: i32 = 256;

/// `None` until the first frame.
type Latest = Option<Result<Frame, ServiceError>>;

/// Receives the frames of one view of a world on this server.
pub struct FrameReceiver(watch::Receiver<Latest>);

impl FrameReceiver {
    /// See [`FrameSource::next`].
    pub async fn recv(&mut self) -> Result<Frame, ServiceError> {
        let has_ended = self.0.changed().await.is_err();
        match self.0.borrow_and_update().clone() {
            Some(Ok(_) | Err(ServiceError::Failed)) if has_ended => Err(ServiceError::Deleted),
            latest => latest.unwrap_or(Err(ServiceError::Deleted)),
        }
    }
}

impl FrameSource for FrameReceiver {
    fn next(&mut self) -> BoxFuture<'_, Result<Frame, ServiceError>> {
        self.recv().boxed()
    }
}

/// Sends the frames of one view to a [`FrameReceiver`].
pub(super) struct FrameSender {
    view: View,
    latest: watch::Sender<Latest>,
    shown: Option<(ViewList, Arc<Layers>)>,
}

pub(super) fn channel(view: View) -> (FrameSender, FrameReceiver) {
    let (latest, receiver) = watch::channel(None);
    (FrameSender { view, latest, shown: None }, FrameReceiver(receiver))
}

/// The state of the world that a round of frames showed.
#[derive(Clone, Copy)]
struct Published {
    at: Instant,
    revision: u64,
    resets: u64,
    halts: u64,
    paused: bool,
}

impl Published {
    fn of(hosted: &HostedWorld, at: Instant) -> Self {
        let lifecycle = &hosted.lifecycle;
        let (resets, halts, paused) = (lifecycle.resets(), lifecycle.halts(), !lifecycle.is_ticking());
        Self { at, revision: hosted.world.revision(), resets, halts, paused }
    }
}

/// The views of one world that have a receiver.
#[derive(Default)]
pub(super) struct WatchedViews {
    senders: Vec<FrameSender>,
    /// Those that wait for their first frame.
    new_senders: Vec<FrameSender>,
    last: Option<Published>,
    sounds: SoundTracker,
}

impl WatchedViews {
    pub fn add(&mut self, sender: FrameSender) {
        self.new_senders.push(sender);
    }

    /// When frames have to be published next, unless a tick publishes them sooner.
    pub fn deadline(&self, hosted: &HostedWorld) -> Option<Instant> {
        let last = self.last.filter(|_| !self.senders.is_empty() && hosted.lifecycle.check_readable().is_ok())?;
        let present = Published::of(hosted, last.at);
        let wait = if (present.resets, present.halts, present.paused) != (last.resets, last.halts, last.paused) {
            Duration::ZERO
        } else if present.revision == last.revision {
            HEARTBEAT
        } else if hosted.next_tick_at().is_some_and(|tick| tick <= Instant::now() + FRAME_PERIOD) {
            LONGEST_GAP
        } else {
            FRAME_PERIOD
        };
        Some(last.at + wait)
    }

    /// Sends a frame to each new view, and to all the others if one is due.
    pub fn publish(&mut self, hosted: &mut HostedWorld, has_ticked: bool) {
        if let Err(error) = hosted.lifecycle.check_readable() {
            if !self.new_senders.is_empty() {
                self.send_error(&error);
            }
            return;
        }
        let now = Instant::now();
        let present = Published::of(hosted, now);
        let changed = self.last.is_none_or(|last| (last.revision, last.resets) != (present.revision, present.resets));
        let has_caught_up = has_ticked && !present.paused && hosted.next_tick_at().is_none_or(|next| next > now);
        let is_due = (changed && has_caught_up) || self.deadline(hosted).is_some_and(|deadline| deadline <= now);
        if is_due || self.senders.is_empty() {
            self.senders.retain(|sender| !sender.latest.is_closed());
            if changed {
                self.sounds.update(&mut hosted.world);
            }
            send_frames(&mut self.senders, hosted, present, self.sounds.current(), changed);
            self.last = Some(present);
        }
        send_frames(&mut self.new_senders, hosted, present, self.sounds.current(), true);
        self.senders.append(&mut self.new_senders);
    }

    /// Tells every receiver why no frames come.
    pub fn send_error(&mut self, error: &ServiceError) {
        self.senders.append(&mut self.new_senders);
        self.senders.retain(|sender| sender.latest.send(Some(Err(error.clone()))).is_ok());
    }
}

/// Unless the world has `changed`, each frame repeats the view's last display list.
fn send_frames(
    senders: &mut [FrameSender],
    hosted: &mut HostedWorld,
    present: Published,
    sounds: &Arc<FrameSounds>,
    changed: bool,
) {
    if changed && !senders.is_empty() {
        let shown = hosted.world.display_with_layers(senders.iter().map(|sender| &sender.view));
        senders.iter_mut().zip(shown).for_each(|(sender, shown)| sender.shown = Some(shown));
        // Views that overlap are then encoded one after another, while the items that they share are in the cache.
        senders.sort_by_cached_key(|sender| {
            sender.shown.as_ref().map(|(list, _)| (list.view().y().div_euclid(BAND_HEIGHT), list.view().x()))
        });
    }
    let (tick, Published { paused, resets, halts, .. }) = (hosted.world.current_tick(), present);
    let has_private = hosted.world.private_object_count() > 0;
    for sender in senders {
        let sounds = Arc::clone(sounds);
        let frame = |(list, layers)| Ok(Frame { list, layers, has_private, sounds, tick, paused, resets, halts });
        sender.latest.send_replace(sender.shown.clone().map(frame));
    }
}
