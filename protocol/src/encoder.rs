//! The server's end of a stream.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;

use crate::images::{Holdings, Shelf};
use crate::limits::MAX_IDLE_BYTES;
use crate::pixels::PixelsEncoder;
use crate::sprites::SpritesEncoder;
use crate::window::Window;
use crate::wire::message::{self, tag};
use crate::{Codec, DecodeError, DisplayList, Pixmap, SizeError};

/// How many forms of the current frame are kept for other viewers that are as far behind.
const MAX_EDITIONS: usize = 16;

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
    scheme: Scheme,
    shelf: Shelf,
    tick: u64,
    paused: bool,
    frames: u64,
    beats: u64,
    /// Each is made when a viewer first needs it, and lasts until the next frame.
    editions: Vec<Edition>,
    checksum: Option<u32>,
}

enum Scheme {
    Pixels(PixelsEncoder),
    Sprites(SpritesEncoder),
}

/// The current frame, for the viewers that are so many frames behind or that start afresh.
struct Edition {
    behind: Option<u64>,
    body: Vec<u8>,
    tick: u64,
    messages: Vec<Bytes>,
}

/// One viewer's place in a stream: what it was sent, and what it has acknowledged. It lasts as long as the connection.
#[derive(Debug, Default)]
pub struct Cursor {
    /// The encoder that the counts below belong to.
    encoder: Option<u64>,
    frame: u64,
    polled: u64,
    beat: Option<u64>,
    holdings: Holdings,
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
        Self::with_idle_limit(codec, MAX_IDLE_BYTES)
    }

    /// `idle_limit` is the bytes of images not in use that its viewers keep.
    pub(crate) fn with_idle_limit(codec: Codec, idle_limit: u64) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let scheme = match codec {
            Codec::Pixels => Scheme::Pixels(PixelsEncoder::default()),
            Codec::Sprites => Scheme::Sprites(SpritesEncoder::default()),
        };
        let shelf = Shelf::new(idle_limit);
        Self { id, scheme, shelf, tick: 0, paused: false, frames: 0, beats: 0, editions: Vec::new(), checksum: None }
    }

    /// The codec that it writes.
    pub fn codec(&self) -> Codec {
        match self.scheme {
            Scheme::Pixels(_) => Codec::Pixels,
            Scheme::Sprites(_) => Codec::Sprites,
        }
    }

    /// About how many bytes it holds, apart from the display lists and their images.
    pub fn memory(&self) -> usize {
        let scheme = match &self.scheme {
            Scheme::Pixels(pixels) => pixels.memory(),
            Scheme::Sprites(sprites) => sprites.memory(),
        };
        scheme + self.shelf.memory() + self.editions.iter().map(|edition| 2 * edition.body.len()).sum::<usize>()
    }

    /// Moves the stream on to `list`, and says whether that made a frame. Lists may be left out when time is short.
    pub fn encode(&mut self, list: &Arc<DisplayList>) -> Result<bool, SizeError> {
        Pixmap::check(list.view.width(), list.view.height())?;
        let is_frame = match &mut self.scheme {
            Scheme::Pixels(pixels) => pixels.encode(list, &mut self.shelf)?,
            Scheme::Sprites(sprites) => sprites.encode(list, &mut self.shelf)?,
        };
        self.tick = list.tick;
        if is_frame {
            self.frames += 1;
            self.editions.clear();
            self.checksum = None;
        }
        Ok(is_frame)
    }

    /// Owes every viewer a heartbeat, which says that the last list's picture holds at `tick`.
    pub fn beat(&mut self, tick: u64, paused: bool) {
        (self.tick, self.paused) = (tick, paused);
        self.beats += 1;
    }

    /// The messages that are due to a viewer, all of which must be sent, in order: at most one frame, after the images
    /// that it needs, and one heartbeat.
    /// There are none if it is up to date, or has too many frames on the way. One that was behind skips to the present.
    pub fn poll(&mut self, cursor: &mut Cursor) -> Vec<Bytes> {
        if self.frames == 0 {
            return Vec::new();
        }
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
            messages = self.shelf.deliver(&mut cursor.holdings, cursor.frame);
            messages.extend(self.frame_after(cursor.frame));
            cursor.window.send(messages.iter().map(Bytes::len).sum());
            cursor.skipped += if cursor.frame == 0 { 0 } else { self.frames - cursor.frame - 1 };
            cursor.frame = self.frames;
        }
        if cursor.beat.replace(self.beats) != Some(self.beats) {
            let checksum = *self.checksum.get_or_insert_with(|| match &self.scheme {
                Scheme::Pixels(pixels) => pixels.checksum(),
                Scheme::Sprites(sprites) => sprites.checksum(),
            });
            messages.push(message::heartbeat(self.tick, self.paused, checksum));
        }
        messages
    }

    /// The current frame for a viewer whose last was `since`, or 0 if it starts afresh.
    fn frame_after(&mut self, since: u64) -> Vec<Bytes> {
        let patch = (since > 0).then(|| self.edition(Some(self.frames - since))).flatten();
        let Some(index) = patch.or_else(|| self.edition(None)) else { return Vec::new() };
        let tag = if self.codec() == Codec::Pixels { tag::PIXELS } else { tag::SPRITES };
        let edition = &mut self.editions[index];
        // One who joins a still world is told the present tick, not that of the last change.
        if edition.messages.is_empty() || edition.tick != self.tick {
            (edition.tick, edition.messages) = (self.tick, message::frame(tag, self.tick, &edition.body));
        }
        edition.messages.clone()
    }

    /// Finds or makes an edition, and gives its index. The fresh one is always there to be had.
    fn edition(&mut self, behind: Option<u64>) -> Option<usize> {
        if let Some(index) = self.editions.iter().position(|edition| edition.behind == behind) {
            return Some(index);
        }
        let body = match (&self.scheme, behind) {
            (Scheme::Pixels(pixels), Some(behind)) => pixels.body_after(behind)?,
            (Scheme::Sprites(sprites), Some(behind)) => sprites.body_after(behind)?,
            (Scheme::Pixels(pixels), None) => pixels.fresh_body(),
            (Scheme::Sprites(sprites), None) => sprites.fresh_body(),
        };
        self.editions.truncate(MAX_EDITIONS - 1);
        self.editions.push(Edition { behind, body, tick: self.tick, messages: Vec::new() });
        Some(self.editions.len() - 1)
    }
}
