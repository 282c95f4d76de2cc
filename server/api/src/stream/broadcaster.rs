//! The part of a channel that computes: it encodes each frame, and queues it for the subscribers.

use std::{
    mem::{replace, take},
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use spritecast_protocol::{Camera, Codec, Encoder};
use spritecast_runtime::{Frame, ServiceError};
use tokio::time::Instant;

use super::{
    close_reason::CloseReason,
    memory::ChannelMemory,
    shared::Shared,
    subscriber::{FrameContext, SubscriberHandle},
};

pub(super) const HEARTBEAT_PERIOD: Duration = Duration::from_secs(1);
/// A channel whose last frame took longer to encode and queue runs as heavy work in the encoder pool.
const HEAVY_FRAME_TIME: Duration = Duration::from_millis(4);

pub(super) struct Broadcaster {
    shared: Arc<Shared>,
    memory: ChannelMemory,
    encoder: Encoder,
    /// The channel skips frames to keep to a rate, and so holds each for longer than a tick.
    is_paced: bool,
    pub members: Vec<SubscriberHandle>,
    /// Subscribers that start with the next frame, so that they see no picture from before they joined.
    pub joining: Vec<SubscriberHandle>,
    /// The memory of the members' private layers.
    layer_bytes: usize,
    last_frame: Option<Frame>,
    last_camera: Camera,
    last_heartbeat_at: Instant,
    /// How much earlier than usual the second heartbeat is sent. Zero after the first.
    heartbeat_offset: Duration,
    is_heavy: bool,
}

/// An offset within the heartbeat period for a new channel. A heartbeat's checksum costs drawing a whole picture, so
/// the heartbeats of channels that open together are spread out. Otherwise all their viewers would lose frames to one
/// burst.
fn next_heartbeat_offset() -> Duration {
    static OPENED: AtomicU32 = AtomicU32::new(0);
    const GOLDEN_RATIO: f64 = 0.618_034;
    HEARTBEAT_PERIOD.mul_f64((f64::from(OPENED.fetch_add(1, Relaxed)) * GOLDEN_RATIO).fract())
}

impl Broadcaster {
    pub fn new(codec: Codec, is_paced: bool, shared: Arc<Shared>, memory: ChannelMemory) -> Self {
        Self {
            encoder: Encoder::new(codec, shared.encoders.rasters()),
            shared,
            memory,
            is_paced,
            members: Vec::new(),
            joining: Vec::new(),
            layer_bytes: 0,
            last_frame: None,
            last_camera: Camera::default(),
            last_heartbeat_at: Instant::now(),
            heartbeat_offset: next_heartbeat_offset(),
            is_heavy: codec != Codec::Vector,
        }
    }

    /// The members, and those that are joining.
    pub fn subscribers(&self) -> impl Iterator<Item = &SubscriberHandle> {
        self.members.iter().chain(&self.joining)
    }

    /// Whether the next job is expected to be slow.
    pub fn is_heavy(&self) -> bool {
        self.is_heavy
    }

    /// Whether the world was paused in the last frame, or there has been none.
    pub fn is_paused(&self) -> bool {
        self.last_frame.as_ref().is_none_or(|frame| frame.paused)
    }

    pub fn next_heartbeat_at(&self) -> Instant {
        self.last_heartbeat_at + HEARTBEAT_PERIOD
    }

    /// Encodes a frame and any heartbeat that is due, and queues them for all members. If it `may_admit` the joining
    /// subscribers, they become members first.
    pub fn broadcast(&mut self, mut frame: Frame, camera: Camera, may_admit: bool) -> Result<(), CloseReason> {
        let start = Instant::now();
        self.memory.reserve_for(&frame.list, camera, &self.encoder, self.layer_bytes).map_err(ServiceError::Memory)?;
        if self.is_paced {
            frame.list = frame.list.detached();
        }
        let last = self.last_frame.take();
        let frame = &*self.last_frame.insert(frame);
        let is_same_camera = replace(&mut self.last_camera, camera) == camera;
        let is_same_list = is_same_camera && last.as_ref().is_some_and(|last| last.list.is_clone_of(&frame.list));
        let is_new_frame = !is_same_list && self.encoder.encode(&frame.list, camera)?;
        if last.as_ref().is_some_and(|last| last.resets != frame.resets) {
            self.members.iter().for_each(SubscriberHandle::force_refresh);
        }
        let state = |frame: &Frame| (frame.paused, frame.halts, frame.resets);
        let state_changed = last.as_ref().map(state) != Some(state(frame));
        let has_new_sounds = last.as_ref().is_some_and(|last| !Arc::ptr_eq(&last.sounds, &frame.sounds));
        let has_layers = !frame.layers.is_empty() || last.is_some_and(|last| !last.layers.is_empty());
        let needs_heartbeat = state_changed || is_same_list || !is_same_camera || start >= self.next_heartbeat_at();
        if needs_heartbeat {
            self.prepare_heartbeat();
        }
        let admits = may_admit && !self.joining.is_empty();
        if admits {
            self.members.append(&mut self.joining);
        }
        if is_new_frame || has_layers || has_new_sounds || needs_heartbeat || admits {
            self.serve_all(is_new_frame || has_layers);
        }
        if !is_same_list {
            self.is_heavy = start.elapsed() > HEAVY_FRAME_TIME;
        }
        Ok(())
    }

    /// Queues a heartbeat for all members, without a frame.
    pub fn send_heartbeat(&mut self) {
        self.prepare_heartbeat();
        self.serve_all(false);
    }

    /// Serves members that are behind, and may have room for a frame again.
    pub fn serve(&mut self, members: &[SubscriberHandle]) {
        let Some(frame) = &self.last_frame else { return };
        let mut context = FrameContext::new(&mut self.encoder, frame, self.last_camera, &self.shared);
        context.is_late = true;
        members.iter().for_each(|member| member.serve(&mut context));
    }

    /// Has the encoder prepare a heartbeat, which each subscriber gets when it is next served.
    fn prepare_heartbeat(&mut self) {
        self.last_heartbeat_at = Instant::now();
        if let Some(frame) = &self.last_frame {
            self.last_heartbeat_at -= take(&mut self.heartbeat_offset);
            self.encoder.heartbeat(frame.tick, frame.paused);
        }
    }

    /// Serves every member, and forgets those that have left. Members that are behind come last, since each may need an
    /// encoding of its own.
    fn serve_all(&mut self, is_new_frame: bool) {
        let Some(frame) = &self.last_frame else { return };
        let mut context = FrameContext::new(&mut self.encoder, frame, self.last_camera, &self.shared);
        let mut behind = Vec::new();
        self.members.retain(|member| {
            let Some(is_behind) = member.check_behind(is_new_frame) else { return false };
            if is_behind {
                behind.push(member.clone())
            } else {
                member.serve(&mut context)
            }
            true
        });
        context.is_late = true;
        behind.iter().for_each(|member| member.serve(&mut context));
        self.layer_bytes = context.layer_bytes;
    }
}
