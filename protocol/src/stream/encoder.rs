//! The server's end of a stream, which turns display lists into messages for any number of viewers.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;

use super::frames::FrameEncoder;
use super::layer::{LayerEncoder, LayerRefused};
use super::send_window::SendWindow;
use crate::codecs::vector::unchanged_body;
use crate::display::ViewList;
use crate::layer::PrivateLayer;
use crate::limits::MAX_UNUSED_BYTES;
use crate::raster::{DrawError, RasterCache};
use crate::slots::{HeldSlots, SlotCache, Uploader};
use crate::wire::error::DecodeError;
use crate::wire::hello::Codec;
use crate::wire::message::{self, Heartbeat, ZoomedView, tag};
use crate::zoom::Camera;

/// How many encodings of the current frame are cached, to be shared by viewers that are equally far behind.
const MAX_ENCODINGS: usize = 16;

/// Encodes one view once, for any number of viewers, each of which has a [`Cursor`].
///
/// Send each new viewer a [`crate::Hello`]. Then:
/// - pass each new display list to [`Encoder::encode`];
/// - call [`Encoder::heartbeat`] once a second (also while frames flow, since it carries the checksum), and when the
///   world pauses, resumes or ends a step;
/// - after either, [`Encoder::poll`] every cursor, before the next `encode`;
/// - also poll a cursor when it is new, and after [`Cursor::acknowledge`] and [`Cursor::refresh`].
///
/// The lists may show any view of any world, so a view that scrolls or follows an object should keep its encoder, which
/// is far cheaper than a new one. A cursor may move to another encoder of the same codec, and then gets a keyframe.
pub struct Encoder {
    id: u64,
    inner: FrameEncoder,
    cache: SlotCache,
    uploader: Uploader,
    tick: u64,
    paused: bool,
    /// The number of the current frame. Frames are numbered from 1.
    frames: u64,
    heartbeats: u64,
    /// The encodings of the current frame. Each is made when a viewer first needs it.
    encodings: Vec<EncodedFrame>,
    checksum: Option<u32>,
    zoomed: Option<ZoomedView>,
}

/// One encoding of the current frame.
struct EncodedFrame {
    /// How many frames behind its viewers are, or `None` for a keyframe.
    behind: Option<u64>,
    body: Vec<u8>,
    tick: u64,
    messages: Vec<Bytes>,
}

/// One viewer's position in a stream: what it has been sent, and what it has acknowledged. A cursor lasts as long as
/// the connection.
#[derive(Default)]
pub struct Cursor {
    /// The id of the encoder whose frames and heartbeats the fields below count.
    encoder: Option<u64>,
    /// The last frame sent, or 0 if the viewer needs a keyframe.
    frame: u64,
    /// The frame that was current at the last poll.
    polled: u64,
    /// The last heartbeat sent.
    heartbeat: Option<u64>,
    held_slots: HeldSlots,
    window: SendWindow,
    skipped_frames: u64,
    is_current: bool,
    /// Present from the viewer's first private layer until its next keyframe.
    layer: Option<Box<LayerEncoder>>,
    /// Whether the viewer has a layer that it has to drop before its next frame.
    has_stale_layer: bool,
}

impl Cursor {
    /// A cursor for a viewer that has been sent nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies a [`crate::ViewerMessage::Ack`].
    pub fn acknowledge(&mut self, frames: u32) -> Result<(), DecodeError> {
        self.window.acknowledge(frames)
    }

    /// Applies a [`crate::ViewerMessage::Refresh`]: the next frame is a keyframe, which relies on nothing sent before.
    pub fn refresh(&mut self) {
        self.encoder = None;
    }

    /// How many frames the viewer has skipped because it was behind.
    pub fn skipped_frames(&self) -> u64 {
        self.skipped_frames
    }

    /// Whether the last poll left no frame for later.
    pub fn is_current(&self) -> bool {
        self.is_current
    }

    /// About how many bytes the encoder of the viewer's private layer holds.
    pub fn memory(&self) -> usize {
        self.layer.as_deref().map_or(0, LayerEncoder::memory)
    }

    /// The messages that bring the viewer's layer to this one.
    fn layer_messages(&mut self, layer: Option<&PrivateLayer>) -> Result<Vec<Bytes>, LayerRefused> {
        let encoded = layer.map(|layer| self.layer.get_or_insert_default().encode(layer)).transpose();
        let mut messages = encoded.inspect_err(|_| self.drop_layer())?.unwrap_or_default();
        if std::mem::take(&mut self.has_stale_layer) {
            messages.insert(0, Bytes::from_static(&[tag::LAYER]));
        }
        Ok(messages)
    }

    fn drop_layer(&mut self) {
        self.has_stale_layer |= self.layer.take().is_some();
    }
}

impl Encoder {
    /// An encoder with no frame yet. What it rasterises goes into `rasters`.
    pub fn new(codec: Codec, rasters: RasterCache) -> Self {
        Self::with_unused_limit(codec, rasters, MAX_UNUSED_BYTES)
    }

    /// An encoder whose viewers keep at most `unused_limit` bytes of images that are not in use.
    pub(crate) fn with_unused_limit(codec: Codec, rasters: RasterCache, unused_limit: u64) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let cache = SlotCache::new(unused_limit);
        Self {
            id,
            inner: FrameEncoder::new(codec, rasters),
            cache,
            uploader: Uploader::new(codec.into()),
            tick: 0,
            paused: false,
            frames: 0,
            heartbeats: 0,
            encodings: Vec::new(),
            checksum: None,
            zoomed: None,
        }
    }

    /// The codec that the encoder writes.
    pub fn codec(&self) -> Codec {
        self.inner.codec()
    }

    /// About how many bytes the encoder holds, apart from the display lists and their images.
    pub fn memory(&self) -> usize {
        self.inner.memory()
            + self.cache.memory()
            + self.uploader.memory()
            + self.encodings.iter().map(|encoding| 2 * encoding.body.len()).sum::<usize>()
    }

    /// Advances the stream to `list`, and returns whether that made a new frame. A caller that is short of time may
    /// skip lists.
    ///
    /// `pixels` and `sprites` draw the list with `camera`. `vector` does so only if a viewer could not hold the list.
    pub fn encode(&mut self, list: &ViewList, camera: Camera) -> Result<bool, DrawError> {
        let is_frame = self.inner.encode(list, camera, &mut self.cache)?;
        let is_zoomed = self.codec() != Codec::Vector && camera != Camera::default();
        let zoomed = is_zoomed.then_some(ZoomedView { view: list.view(), world_size: list.world_size(), camera });
        // Viewers can work out where a zoomed view has moved to, but need a heartbeat for any other change of it.
        let shape = |zoomed: Option<ZoomedView>| zoomed.map(|it| (it.view.size(), it.world_size, it.camera));
        self.heartbeats += u64::from(shape(std::mem::replace(&mut self.zoomed, zoomed)) != shape(zoomed));
        self.tick = list.tick();
        if is_frame {
            self.frames += 1;
            self.encodings.clear();
            self.uploader.start_frame(&self.cache);
            self.checksum = None;
        }
        Ok(is_frame)
    }

    /// Schedules a heartbeat for every viewer, which says that the last list's picture is current at `tick`.
    pub fn heartbeat(&mut self, tick: u64, paused: bool) {
        (self.tick, self.paused) = (tick, paused);
        self.heartbeats += 1;
    }

    /// Returns the messages that are due to a viewer: at most one frame, preceded by the images that it needs, and one
    /// heartbeat. All of them must be sent, in order.
    ///
    /// There are none if the viewer is up to date, or has too many unacknowledged frames. A viewer that has fallen
    /// behind skips to the current frame.
    pub fn poll(&mut self, cursor: &mut Cursor) -> Vec<Bytes> {
        self.poll_with(cursor, None).unwrap_or_default()
    }

    /// As [`Self::poll`], for a viewer who may have a private layer that belongs to the last list. A change of the layer
    /// alone makes a frame too. Only `vector` has layers, and only as far as a viewer can hold each of the two lists.
    pub fn poll_with(&mut self, cursor: &mut Cursor, layer: Option<&PrivateLayer>) -> Result<Vec<Bytes>, LayerRefused> {
        cursor.is_current = false;
        if self.frames == 0 {
            return Ok(Vec::new());
        } else if layer.is_some() && !self.takes_layers() {
            return Err(LayerRefused);
        }
        if cursor.encoder != Some(self.id) {
            (cursor.encoder, cursor.frame, cursor.polled, cursor.heartbeat) = (Some(self.id), 0, self.frames, None);
            cursor.drop_layer();
        }
        cursor.window.advance(self.frames - std::mem::replace(&mut cursor.polled, self.frames));
        // A layer that has gone is emptied, so that the viewer keeps its images.
        let is_emptied = layer.is_none() && cursor.layer.as_ref().is_some_and(|own| own.has_items());
        let empty = is_emptied
            .then(|| PrivateLayer { list: Arc::new(PrivateLayer::empty_list(self.tick)), splices: Vec::new() });
        let changed_layer =
            layer.or(empty.as_ref()).filter(|layer| !cursor.layer.as_ref().is_some_and(|own| own.has_sent(layer)));
        let mut messages = Vec::new();
        if cursor.frame != self.frames || changed_layer.is_some() || cursor.has_stale_layer {
            let keeps_up = cursor.frame + 1 >= self.frames;
            if !(if keeps_up { cursor.window.has_room() } else { cursor.window.has_drained() }) {
                return Ok(messages);
            }
            messages = cursor.layer_messages(changed_layer)?;
            if cursor.frame == self.frames {
                messages.extend(message::frame(tag::VECTOR, self.tick, &unchanged_body()));
            } else {
                messages.extend(self.uploader.messages(&self.cache, &mut cursor.held_slots, cursor.frame));
                messages.extend(self.frame_messages(cursor.frame));
                cursor.skipped_frames += if cursor.frame == 0 { 0 } else { self.frames - cursor.frame - 1 };
            }
            cursor.window.record_sent(messages.iter().map(Bytes::len).sum());
            cursor.frame = self.frames;
        }
        cursor.is_current = true;
        if cursor.heartbeat.replace(self.heartbeats) != Some(self.heartbeats) {
            let checksum = *self.checksum.get_or_insert_with(|| self.inner.checksum())
                ^ cursor.layer.as_deref_mut().map_or(0, LayerEncoder::checksum);
            messages.push(Heartbeat { tick: self.tick, paused: self.paused, checksum, zoomed: self.zoomed }.encode());
        }
        Ok(messages)
    }

    /// Whether viewers get the last list item by item, so that a layer can be spliced into it.
    pub fn takes_layers(&self) -> bool {
        self.inner.has_sent_items()
    }

    /// The messages of the current frame for a viewer whose last frame was `since`, or 0 if it needs a keyframe.
    fn frame_messages(&mut self, since: u64) -> Vec<Bytes> {
        let delta = (since > 0).then(|| self.encoding(Some(self.frames - since))).flatten();
        let Some(index) = delta.or_else(|| self.encoding(None)) else { return Vec::new() };
        let kind = self.inner.tag();
        let encoding = &mut self.encodings[index];
        // A viewer that joins an unchanging world is told the current tick, not the tick of the last change.
        if encoding.messages.is_empty() || encoding.tick != self.tick {
            (encoding.tick, encoding.messages) = (self.tick, message::frame(kind, self.tick, &encoding.body));
        }
        encoding.messages.clone()
    }

    /// Finds or makes the encoding for viewers `behind` frames behind, and returns its index. Returns `None` if the
    /// codec would rather send them a keyframe.
    fn encoding(&mut self, behind: Option<u64>) -> Option<usize> {
        if let Some(index) = self.encodings.iter().position(|encoding| encoding.behind == behind) {
            return Some(index);
        }
        let body = self.inner.body(behind, &self.cache)?;
        self.encodings.truncate(MAX_ENCODINGS - 1);
        self.encodings.push(EncodedFrame { behind, body, tick: self.tick, messages: Vec::new() });
        Some(self.encodings.len() - 1)
    }
}
