//! Sends one view's frames from the node that owns a world to a node that shows it.

use std::{
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use spritecast_engine::{Layers, ViewerLayer, spec::Name};
use spritecast_protocol::{Camera, Codec, Cursor, DisplayList, Encoder, Hello, MessageKind, Role, ViewList};
use spritecast_runtime::{
    EncoderPool, Frame, FrameSounds,
    memory::{Category, MemoryBudget, Priority, Reservation},
};
use tokio::select;

use super::{
    layers::LayerSender,
    resolver::{Unreachable, open_local},
    view_watcher::ViewWatcher,
};
use crate::{
    messages::FrameMessage,
    ownership::OwnedWorlds,
    rpc::{RpcError, RpcStream},
};

/// A frame that shows nothing new is still sent this often, to carry its tick.
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(900);
/// A list with more items, or more bytes in its images, may take longer to encode than other views should wait.
const LIGHT_ITEMS: usize = 20_000;
const LIGHT_BYTES: u64 = 4 << 20;

/// Starts a publisher for each view that another node subscribes to.
pub(crate) struct FramePublishers {
    pub owned: Arc<OwnedWorlds>,
    pub encoders: EncoderPool,
    pub budget: MemoryBudget,
}

impl FramePublishers {
    /// Starts a task on the encoders' threads, which sends frames until the world ends here or the stream breaks.
    pub async fn start(&self, stream: RpcStream, world: &Name, incarnation: u64, codec: Codec) {
        if self.budget.check_for(Category::Views, Priority::Growth, 0).is_err() {
            // The subscriber asks again, and its viewers keep their picture meanwhile.
            return;
        }
        let opened = open_local(&self.owned, world, incarnation).await.map(|(world, _)| world);
        let (encoders, reservation) = (self.encoders.clone(), self.budget.reservation(Category::Views));
        let name = world.clone();
        self.encoders.spawn(async move {
            let Err(reason) = match opened {
                Ok(world) => {
                    FramePublisher::new(&stream, name, codec, encoders, reservation).run(ViewWatcher::new(world)).await
                }
                Err(reason) => Err(reason),
            };
            if reason == Unreachable::Deleted {
                stream.send(&FrameMessage::Deleted, &[]).await.ok();
            }
        });
    }
}

struct FramePublisher<'a> {
    stream: &'a RpcStream,
    world: Name,
    encoder: Encoder,
    layers: LayerSender,
    encoders: EncoderPool,
    /// Covers the memory of the encoder and the layers.
    reservation: Reservation,
    cursor: Cursor,
    frames_encoded: u32,
    last_list: Option<ViewList>,
    last_sounds: Option<Arc<FrameSounds>>,
    last_sent: Option<(FrameState, Instant)>,
}

/// What the subscriber has to hear of at once when it changes, even if the picture does not.
#[derive(Clone, Copy, PartialEq, Eq)]
struct FrameState {
    serial: u64,
    paused: bool,
    resets: u64,
    halts: u64,
    has_private: bool,
}

impl<'a> FramePublisher<'a> {
    fn new(stream: &'a RpcStream, world: Name, codec: Codec, encoders: EncoderPool, reservation: Reservation) -> Self {
        Self {
            stream,
            world,
            encoder: Encoder::new(codec, encoders.rasters()),
            layers: LayerSender::default(),
            encoders,
            reservation,
            cursor: Cursor::new(),
            frames_encoded: 0,
            last_list: None,
            last_sounds: None,
            last_sent: None,
        }
    }

    async fn run(mut self, mut watcher: ViewWatcher) -> Result<Infallible, Unreachable> {
        let hello = Hello { viewer: "relay".into(), role: Role::View, codec: self.encoder.codec() };
        self.stream.send(&FrameMessage::Partial, &hello.encode()).await?;
        loop {
            // While the subscriber is a full window behind, newer frames replace older ones without being encoded.
            self.stream.writable().await?;
            select! {
                biased;
                frame = watcher.next() => match frame? {
                    Some(frame) => self.send(frame, watcher.serial()).await?,
                    None => self.stream.send(&FrameMessage::Failed, &[]).await?,
                },
                request = self.stream.receive() => watcher.set_request(request?.0),
            }
        }
    }

    async fn send(&mut self, frame: Frame, serial: u64) -> Result<(), RpcError> {
        let Frame { list, layers, has_private, sounds, tick, paused, resets, halts } = frame;
        let (mut messages, layer_messages) = self.encode_if_new(list, &layers).await;
        let memory = self.encoder.memory() + self.layers.memory();
        self.reservation.resize(Priority::Essential, memory).map_err(|_| RpcError::Closed)?;
        let state = FrameState { serial, paused, resets, halts, has_private };
        let is_known = self.last_sent.is_some_and(|(sent, at)| sent == state && at.elapsed() < HEARTBEAT_INTERVAL);
        let sounds = self.sounds_if_new(sounds);
        if messages.is_empty() && layer_messages.is_empty() && sounds.is_none() && is_known {
            return Ok(());
        }
        self.last_sent = Some((state, Instant::now()));
        for (head, bytes) in layer_messages {
            self.stream.send(&head, &bytes).await?;
        }
        let last = messages.pop().unwrap_or_default();
        for message in messages {
            self.stream.send(&FrameMessage::Partial, &message).await?;
        }
        self.stream.send(&FrameMessage::Frame { serial, tick, paused, resets, halts, has_private, sounds }, &last).await
    }

    /// A subscriber of the first release gets none, and a new one none of the cues that have expired.
    fn sounds_if_new(&mut self, mut sounds: Arc<FrameSounds>) -> Option<Arc<FrameSounds>> {
        match self.last_sounds.replace(Arc::clone(&sounds)) {
            _ if self.encoder.codec() != Codec::Vector => return None,
            Some(last) if Arc::ptr_eq(&last, &sounds) => return None,
            Some(_) => {}
            None => Arc::make_mut(&mut sounds).cues.retain(|cue| !cue.has_expired()),
        }
        Some(sounds)
    }

    /// The codec's messages that bring the subscriber to this list, and the messages for the layers. There are none if
    /// no picture has changed.
    async fn encode_if_new(&mut self, list: ViewList, layers: &Layers) -> (Vec<Bytes>, Vec<(FrameMessage, Bytes)>) {
        if self.last_list.replace(list.clone()).is_some_and(|last| last.is_clone_of(&list)) {
            return Default::default();
        }
        let list = list.get();
        let private = layers.values().filter_map(|layer| match layer {
            ViewerLayer::Items(layer) => Some(&layer.list),
            ViewerLayer::NeedsOwnList => None,
        });
        let (items, bytes) = private
            .chain([&list])
            .fold((0, 0), |(items, bytes), it| (items + it.items.len(), bytes + it.image_bytes()));
        let is_light = items <= LIGHT_ITEMS && bytes <= LIGHT_BYTES && self.encoder.codec() == Codec::Vector;
        let (encoders, world) = (self.encoders.clone(), self.world.clone());
        let encode = || (self.encode(&list), self.layers.messages(layers, self.encoder.takes_layers()));
        if is_light { encoders.run_light(&world, encode).await } else { encoders.run_heavy(&world, encode).await }
    }

    fn encode(&mut self, list: &Arc<DisplayList>) -> Vec<Bytes> {
        // A subscriber that takes `sprites` cannot zoom, and `vector` needs no camera.
        if !self.encoder.encode(&list.into(), Camera::default()).unwrap_or(false) {
            return Vec::new();
        }
        let mut messages = self.encoder.poll(&mut self.cursor);
        messages.retain(|message| !matches!(MessageKind::of(message), Ok(MessageKind::Heartbeat { .. })));
        // The RPC stream has a window of its own, so the codec's is kept open.
        self.frames_encoded = self.frames_encoded.wrapping_add(1);
        self.cursor.acknowledge(self.frames_encoded).ok();
        messages
    }
}
