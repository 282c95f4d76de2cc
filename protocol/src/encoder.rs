//! The server's end of a stream.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;

use crate::window::Window;
use crate::wire::message::{self, tag};
use crate::wire::writer::Writer;
use crate::{Codec, DecodeError, DisplayList, Pixmap, SizeError, render};

/// Encodes one view once, for any number of viewers, each of whom has a [`Cursor`].
///
/// Send each new viewer a [`crate::Hello`]. Then:
/// - give each new display list to [`Encoder::encode`];
/// - call [`Encoder::beat`] once a second (also while frames flow, since it brings the checksum), and when the world
///   pauses, resumes or ends a step;
/// - after either, [`Encoder::poll`] every cursor, before the next `encode`;
/// - poll a cursor also when it is new, and after [`Cursor::acknowledge`] and [`Cursor::refresh`].
///
/// The lists may show any view of any world, so a view that scrolls or follows should keep its encoder: that is far
/// cheaper than a new one. A cursor may move to another encoder of the same codec, and then gets a fresh picture.
pub struct Encoder {
    id: u64,
    codec: Codec,
    tick: u64,
    paused: bool,
    frames: u64,
    beats: u64,
    shown: Option<(Arc<DisplayList>, Pixmap, Vec<Bytes>)>,
}

/// One viewer's place in a stream: what it was sent, and what it has acknowledged. It lasts as long as the connection.
#[derive(Debug, Default)]
pub struct Cursor {
    /// The encoder that the counts below belong to.
    encoder: Option<u64>,
    frame: u64,
    polled: u64,
    beat: Option<u64>,
    window: Window,
    skipped: u64,
}

impl Cursor {
    /// A viewer that has been sent nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes a [`crate::ViewerMessage::Ack`].
    pub fn acknowledge(&mut self, frames: u32) -> Result<(), DecodeError> {
        self.window.acknowledge(frames)
    }

    /// Takes a [`crate::ViewerMessage::Refresh`]: the next frame relies on nothing that was sent before.
    pub fn refresh(&mut self) {
        self.encoder = None;
    }

    /// How many frames it has been spared because it was behind.
    pub fn skipped_frames(&self) -> u64 {
        self.skipped
    }
}

impl Encoder {
    /// An encoder that has seen no list.
    pub fn new(codec: Codec) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self { id, codec, tick: 0, paused: false, frames: 0, beats: 0, shown: None }
    }

    /// The codec that it writes.
    pub fn codec(&self) -> Codec {
        self.codec
    }

    /// About how many bytes it holds, apart from the display lists and their images.
    pub fn memory(&self) -> usize {
        self.shown.as_ref().map_or(0, |shown| shown.1.bytes().len())
    }

    /// Moves the stream on to `list`, and says whether that made a frame. Lists may be left out when time is short.
    pub fn encode(&mut self, list: &Arc<DisplayList>) -> Result<bool, SizeError> {
        let picture = render(list)?;
        self.tick = list.tick;
        if self.shown.as_ref().is_some_and(|(old, shown, _)| {
            (old.view, old.world_size) == (list.view, list.world_size) && *shown == picture
        }) {
            return Ok(false);
        }
        let mut body = Vec::new();
        body.rect(list.view);
        list.world_size.iter().for_each(|&side| body.uint(side));
        body.extend(zstd::bulk::compress(picture.bytes(), 1).unwrap_or_default());
        self.shown = Some((list.clone(), picture, message::frame(tag::PIXELS, list.tick, &body)));
        self.frames += 1;
        Ok(true)
    }

    /// Owes every viewer a heartbeat, which says that the last list's picture holds at `tick`.
    pub fn beat(&mut self, tick: u64, paused: bool) {
        (self.tick, self.paused) = (tick, paused);
        self.beats += 1;
    }

    /// The messages that are due to a viewer, all of which must be sent, in order: at most one frame and one heartbeat.
    /// There are none if it is up to date, or has too many frames on the way. One that was behind skips to the present.
    pub fn poll(&mut self, cursor: &mut Cursor) -> Vec<Bytes> {
        let Some((_, picture, frame)) = &self.shown else { return Vec::new() };
        if cursor.encoder != Some(self.id) {
            (cursor.encoder, cursor.frame, cursor.polled, cursor.beat) = (Some(self.id), 0, self.frames, None);
        }
        cursor.window.pass(self.frames - std::mem::replace(&mut cursor.polled, self.frames));
        let mut messages = Vec::new();
        if cursor.frame != self.frames {
            let in_step = cursor.frame + 1 == self.frames;
            if !(if in_step { cursor.window.has_room() } else { cursor.window.has_drained() }) {
                return messages;
            }
            messages.clone_from(frame);
            cursor.window.send(messages.iter().map(Bytes::len).sum());
            cursor.skipped += if cursor.frame == 0 { 0 } else { self.frames - cursor.frame - 1 };
            cursor.frame = self.frames;
        }
        if cursor.beat.replace(self.beats) != Some(self.beats) {
            messages.push(message::heartbeat(self.tick, self.paused, picture.checksum()));
        }
        messages
    }
}
