//! The state that a channel and a connection share for one viewer. The channel queues messages for the connection to
//! send, and the connection reports the viewer's acknowledgements, which decide when the next frame may be queued.

use std::{
    collections::VecDeque,
    mem::replace,
    sync::{Arc, Mutex, OnceLock, atomic::Ordering::Relaxed},
    time::Instant,
};

use spritecast_engine::{Layers, ViewerLayer, spec::Name};
use spritecast_protocol::{Camera, Cursor, DecodeError, Encoder, LayerRefused, MessageKind, WorldRect};
use spritecast_runtime::{Frame, FrameSounds, ServiceError, lock};
use tokio::sync::Notify;

use super::{close_reason::CloseReason, outbox::Outbox, shared::Shared, sound::SoundCursor};
use crate::limits::{QUEUED_MESSAGES, REFRESH_PERIOD};

/// One viewer, for as long as it is connected. It may move from one channel to another.
#[derive(Default)]
pub(super) struct Subscriber {
    /// The viewer's id, which decides what private objects it is shown.
    viewer: OnceLock<Name>,
    /// The viewer's place in the encoded stream. This lock is held while encoding, so connections never take it.
    cursor: Mutex<Cursor>,
    /// Only for a viewer that has asked for sound.
    sound: OnceLock<Mutex<SoundCursor>>,
    state: Mutex<State>,
    pub outbox: Arc<Outbox>,
    needs_own_channel: Notify,
}

/// What one frame shows.
#[derive(Clone, Copy)]
pub(super) struct FrameView {
    pub view: WorldRect,
    /// The zooms that the server has drawn it at. A `vector` viewer has its own.
    pub camera: Camera,
}

#[derive(Default)]
struct State {
    /// Rises whenever the subscriber joins or leaves a channel, which invalidates its earlier [`SubscriberHandle`].
    membership_id: u64,
    /// How many frames the viewer has acknowledged, modulo 2^32.
    acknowledged: u32,
    /// The frames that were queued but are not acknowledged, oldest first.
    in_flight: VecDeque<FrameView>,
    last_acknowledged: Option<FrameView>,
    wants_refresh: bool,
    refreshed_at: Option<Instant>,
    /// The channel has a picture that has not been queued for this viewer yet.
    needs_frame: bool,
    /// The channel is going to serve this subscriber anyway, because it is new there or has asked to be served.
    is_scheduled: bool,
    /// A frame could not be queued, so no later one would make sense.
    has_lost_frame: bool,
}

/// A channel's handle to a subscriber. It has no effect once the subscriber has left that channel.
#[derive(Clone)]
pub(super) struct SubscriberHandle {
    subscriber: Arc<Subscriber>,
    membership_id: u64,
}

/// What a channel needs to queue its current frame for a subscriber.
pub(super) struct FrameContext<'a> {
    encoder: &'a mut Encoder,
    shown: FrameView,
    layers: &'a Layers,
    sounds: &'a FrameSounds,
    shared: &'a Shared,
    /// Whether the subscribers that are being served have had to wait for the frame.
    pub is_late: bool,
    /// Grows by the memory of each served subscriber's private layer.
    pub layer_bytes: usize,
}

impl<'a> FrameContext<'a> {
    pub fn new(encoder: &'a mut Encoder, frame: &'a Frame, camera: Camera, shared: &'a Shared) -> Self {
        let shown = FrameView { view: frame.list.view(), camera };
        Self { encoder, shown, layers: &frame.layers, sounds: &frame.sounds, shared, is_late: false, layer_bytes: 0 }
    }
}

impl Subscriber {
    pub fn identify(&self, viewer: Name) {
        self.viewer.set(viewer).ok();
    }

    pub fn enable_sound(&self) {
        self.sound.get_or_init(Mutex::default);
    }

    pub fn viewer(&self) -> Option<&Name> {
        self.viewer.get()
    }

    /// Waits until a shared channel cannot send the viewer's picture. The future is safe to cancel.
    pub async fn needs_own_channel(&self) {
        self.needs_own_channel.notified().await;
    }

    /// Starts a membership of a channel, and ends any earlier one.
    pub fn join_channel(self: &Arc<Self>) -> SubscriberHandle {
        let mut state = lock(&self.state);
        state.membership_id += 1;
        state.needs_frame = true;
        state.is_scheduled = true;
        SubscriberHandle { subscriber: Arc::clone(self), membership_id: state.membership_id }
    }

    pub fn leave_channel(&self) {
        lock(&self.state).membership_id += 1;
    }

    /// Takes the viewer's total of received frames, and returns how many of them are newly acknowledged.
    pub fn acknowledge(&self, frames: u32) -> Result<usize, DecodeError> {
        let mut state = lock(&self.state);
        let count = frames.wrapping_sub(state.acknowledged) as usize;
        if count > state.in_flight.len() {
            return Err(DecodeError::Malformed("it acknowledges a frame that was not sent"));
        }
        let last = state.in_flight.drain(..count).next_back();
        state.acknowledged = frames;
        state.last_acknowledged = last.or(state.last_acknowledged);
        Ok(count)
    }

    /// Asks for a whole picture, which is granted at most once in each [`REFRESH_PERIOD`].
    pub fn request_refresh(&self) {
        let mut state = lock(&self.state);
        state.wants_refresh = true;
        state.needs_frame = true;
    }

    /// Returns the membership for the channel to serve, if the subscriber needs a frame and is not scheduled already.
    pub fn schedule(self: &Arc<Self>) -> Option<SubscriberHandle> {
        let mut state = lock(&self.state);
        let must_schedule = state.needs_frame && !replace(&mut state.is_scheduled, true);
        must_schedule.then(|| SubscriberHandle { subscriber: Arc::clone(self), membership_id: state.membership_id })
    }

    /// The frame that the viewer is showing, to which its pointer positions refer.
    pub fn shown(&self) -> Option<FrameView> {
        let state = lock(&self.state);
        state.last_acknowledged.or(state.in_flight.front().copied())
    }
}

impl SubscriberHandle {
    /// Returns whether the subscriber still needs an earlier frame, or `None` if it has left the channel. If
    /// `has_new_frame`, it is also marked as needing a frame.
    pub fn check_behind(&self, has_new_frame: bool) -> Option<bool> {
        let mut state = lock(&self.subscriber.state);
        if state.membership_id != self.membership_id {
            return None;
        }
        let was_behind = state.needs_frame;
        state.needs_frame |= has_new_frame;
        Some(was_behind)
    }

    /// Makes the next frame a whole picture, however recent the last refresh was.
    pub fn force_refresh(&self) {
        let mut state = lock(&self.subscriber.state);
        state.wants_refresh = true;
        state.refreshed_at = None;
        state.needs_frame = true;
    }

    pub fn viewer(&self) -> Option<&Name> {
        self.subscriber.viewer()
    }

    pub fn is_current(&self) -> bool {
        lock(&self.subscriber.state).membership_id == self.membership_id
    }

    pub fn close(&self, reason: &CloseReason) {
        if self.is_current() {
            self.subscriber.outbox.close(reason.clone());
        }
    }

    /// Queues the messages that the subscriber is due, if its outbox has room.
    pub fn serve(&self, context: &mut FrameContext) {
        let subscriber = &*self.subscriber;
        // Held until the messages are queued, so that those of the subscriber's next channel come after them.
        let mut cursor = lock(&subscriber.cursor);
        if !self.update_cursor(&mut cursor) {
            return;
        }
        let skipped = cursor.skipped_frames();
        let polled = match subscriber.viewer().and_then(|viewer| context.layers.get(viewer)) {
            None => context.encoder.poll_with(&mut cursor, None),
            Some(ViewerLayer::Items(layer)) => context.encoder.poll_with(&mut cursor, Some(layer)),
            Some(ViewerLayer::NeedsOwnList) => Err(LayerRefused),
        };
        context.layer_bytes += cursor.memory();
        let Ok(mut messages) = polled else { return subscriber.needs_own_channel.notify_one() };
        if let Some(sound) = subscriber.sound.get().filter(|_| cursor.is_current()) {
            messages.extend(lock(sound).advance(context.sounds, subscriber.viewer(), context.is_late));
        }
        let mut state = lock(&subscriber.state);
        if cursor.is_current() {
            state.needs_frame = state.wants_refresh || state.membership_id != self.membership_id;
        }
        if messages.is_empty() {
            return;
        }
        if messages.iter().any(|message| matches!(MessageKind::of(message), Ok(MessageKind::Frame { .. }))) {
            state.in_flight.push_back(context.shown);
            context.shared.counters.frames_sent.fetch_add(1, Relaxed);
            context.shared.counters.skipped_frames.fetch_add(cursor.skipped_frames() - skipped, Relaxed);
        }
        // A viewer that is behind has frames of its own, which no channel has reserved room for.
        match messages
            .into_iter()
            .map(|message| context.shared.outgoing.try_track(message))
            .collect::<Result<Vec<_>, _>>()
        {
            Ok(tracked) => subscriber.outbox.queue_messages(tracked),
            Err(refusal) => {
                state.has_lost_frame = true;
                subscriber.outbox.close(ServiceError::Memory(refusal).into());
            }
        }
        drop(state);
        context.shared.sends.push(&subscriber.outbox);
    }

    /// Passes the viewer's acknowledgements and refresh request to the cursor, and returns whether more may be queued.
    fn update_cursor(&self, cursor: &mut Cursor) -> bool {
        let mut state = lock(&self.subscriber.state);
        if state.membership_id != self.membership_id || state.has_lost_frame {
            return false;
        }
        state.is_scheduled = false;
        if state.wants_refresh && state.refreshed_at.is_none_or(|time| time.elapsed() >= REFRESH_PERIOD) {
            state.wants_refresh = false;
            state.refreshed_at = Some(Instant::now());
            cursor.refresh();
        }
        cursor.acknowledge(state.acknowledged).is_ok() && self.subscriber.outbox.message_count() < QUEUED_MESSAGES
    }
}
