//! The viewer's end of a stream, which turns messages into pictures.

use std::borrow::Cow;
use std::sync::Arc;

use crate::codecs::pixels;
use crate::codecs::sprites::SpritesDecoder;
use crate::compositor;
use crate::damage::Damage;
use crate::display_list::DisplayList;
use crate::geometry::{ViewRect, WorldRect};
use crate::image_slots::ImageStore;
use crate::limits::MAX_BODY_BYTES;
use crate::matching::match_items;
use crate::pixmap::Pixmap;
use crate::wire::error::{DecodeError, ensure, ensure_at_most};
use crate::wire::hello::{Codec, Hello};
use crate::wire::message::tag;
use crate::wire::reader::Reader;
use crate::wire::viewer::ViewerMessage;

/// The effect of one message on a [`Decoder`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// Nothing visible has changed yet.
    Pending,
    /// [`Decoder::hello`] is now known.
    Hello,
    /// There is a new picture.
    Frame,
    /// A heartbeat confirmed that the picture is current at [`Decoder::tick`]. [`Decoder::paused`] may have changed.
    Heartbeat,
    /// A heartbeat showed that the picture is wrong. [`Decoder::reply`] asks for a keyframe.
    ChecksumFailure,
}

/// Turns the messages of one connection into pictures.
///
/// Pass each binary message to [`Decoder::feed`], and then send whatever [`Decoder::reply`] returns.
#[derive(Default)]
pub struct Decoder {
    hello: Option<Hello>,
    /// The start of a body that is arriving in parts.
    parts: Vec<u8>,
    is_relay: bool,
    store: ImageStore,
    sprites: SpritesDecoder,
    /// The display list of the last `sprites` frame.
    list: Option<Arc<DisplayList>>,
    picture: Option<Pixmap>,
    /// The picture's checksum, cached so that heartbeats cost nothing while the picture is unchanged.
    checksum: Option<u32>,
    view: WorldRect,
    dirty: Vec<ViewRect>,
    world_size: [u32; 2],
    tick: u64,
    paused: bool,
    frames: u64,
    acknowledged: u64,
    checksum_failures: u64,
    wants_refresh: bool,
}

impl Decoder {
    /// A decoder for a new connection.
    pub fn new() -> Self {
        Self::default()
    }

    /// A decoder for a relay, which needs only [`Decoder::display_list`]. It does not draw `sprites` frames, and
    /// verifies no checksums.
    pub fn for_relay() -> Self {
        Self { is_relay: true, ..Self::default() }
    }

    /// Decodes one message. After an error, close the connection and drop the decoder.
    pub fn feed(&mut self, message: &[u8]) -> Result<Update, DecodeError> {
        let Some(hello) = &self.hello else {
            self.hello = Some(Hello::decode(message)?);
            return Ok(Update::Hello);
        };
        let mut reader = Reader(message);
        match (reader.byte()?, hello.codec) {
            (tag::HEARTBEAT, _) => return self.heartbeat(reader),
            (tag::PART, _) => self.add_part(reader.0)?,
            (tag::FORGET, _) => self.store.forget(reader.0)?,
            (tag::IMAGES, _) => {
                let body = self.join_parts(reader.0)?;
                self.store.receive(&body)?;
            }
            (tag::PIXELS, codec @ Codec::Pixels) | (tag::SPRITES, codec @ Codec::Sprites) => {
                let (tick, body) = (reader.uint()?, self.join_parts(reader.0)?);
                match codec {
                    Codec::Pixels => self.pixels_frame(&body)?,
                    Codec::Sprites => self.sprites_frame(tick, &body)?,
                }
                (self.tick, self.checksum) = (tick, None);
                self.frames += 1;
                return Ok(Update::Frame);
            }
            _ => return Err(DecodeError::Malformed("unknown kind of message")),
        }
        Ok(Update::Pending)
    }

    fn add_part(&mut self, part: &[u8]) -> Result<(), DecodeError> {
        ensure_at_most((self.parts.len() + part.len()) as u64, MAX_BODY_BYTES, "a message's size")?;
        self.parts.extend(part);
        Ok(())
    }

    /// Returns the whole body: the parts received so far, followed by `rest`.
    fn join_parts<'a>(&mut self, rest: &'a [u8]) -> Result<Cow<'a, [u8]>, DecodeError> {
        if self.parts.is_empty() {
            return Ok(Cow::Borrowed(rest));
        }
        self.add_part(rest)?;
        Ok(Cow::Owned(std::mem::take(&mut self.parts)))
    }

    fn heartbeat(&mut self, mut reader: Reader) -> Result<Update, DecodeError> {
        ensure(self.frames > 0, "a heartbeat comes before the first frame")?;
        let (tick, flags, checksum) = (reader.uint()?, reader.byte()?, u32::from_le_bytes(reader.array()?));
        (self.tick, self.paused) = (tick, flags & 1 != 0);
        if self.is_relay {
            return Ok(Update::Heartbeat);
        }
        if *self.checksum.get_or_insert_with(|| self.picture.as_ref().map_or(0, Pixmap::checksum)) == checksum {
            return Ok(Update::Heartbeat);
        }
        self.checksum_failures += 1;
        self.wants_refresh = true;
        Ok(Update::ChecksumFailure)
    }

    fn pixels_frame(&mut self, body: &[u8]) -> Result<(), DecodeError> {
        let decoded = pixels::decode(body, &self.store, &mut self.picture)?;
        (self.view, self.world_size, self.dirty) = (decoded.view, decoded.world_size, decoded.damage.rects());
        Ok(())
    }

    fn sprites_frame(&mut self, tick: u64, body: &[u8]) -> Result<(), DecodeError> {
        let list = Arc::new(self.sprites.decode(tick, body, &self.store)?);
        (self.view, self.world_size) = (list.view, list.world_size);
        let old = self.list.replace(list.clone());
        if self.is_relay {
            return Ok(());
        }
        let (width, height) = (list.view.width(), list.view.height());
        let (damage, picture) = match (old, &mut self.picture) {
            (Some(old), Some(picture)) if (picture.width(), picture.height()) == (width, height) => {
                (Damage::between(&old, &list, &match_items(&old.items, &list.items)), picture)
            }
            (_, picture) => {
                let new = Pixmap::new(width, height).map_err(|_| DecodeError::Limit("a view's size"))?;
                (Damage::all(width, height), picture.insert(new))
            }
        };
        compositor::redraw(&list, &damage, picture);
        self.dirty = damage.rects();
        Ok(())
    }

    /// The next message to send to the server, if any: an acknowledgement, or a request for a keyframe.
    pub fn reply(&mut self) -> Option<ViewerMessage> {
        if std::mem::take(&mut self.wants_refresh) {
            return Some(ViewerMessage::Refresh);
        }
        let is_due = std::mem::replace(&mut self.acknowledged, self.frames) != self.frames;
        is_due.then_some(ViewerMessage::Ack(self.frames as u32))
    }

    /// The server's first message, once it has arrived.
    pub fn hello(&self) -> Option<&Hello> {
        self.hello.as_ref()
    }

    /// The last frame's picture.
    pub fn picture(&self) -> Option<&Pixmap> {
        self.picture.as_ref()
    }

    /// The rectangles that the last frame repainted. They do not overlap.
    pub fn dirty(&self) -> &[ViewRect] {
        &self.dirty
    }

    /// The tick of the last frame or heartbeat.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The part of the world that the picture shows; empty before the first frame.
    pub fn view(&self) -> WorldRect {
        self.view
    }

    /// The world's width and height.
    pub fn world_size(&self) -> [u32; 2] {
        self.world_size
    }

    /// Whether the world was paused at the last heartbeat.
    pub fn paused(&self) -> bool {
        self.paused
    }

    /// How many frames have been decoded.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// How many heartbeats found the picture wrong.
    pub fn checksum_failures(&self) -> u64 {
        self.checksum_failures
    }

    /// A display list that draws the last frame's picture. A relay receives one `sprites` stream for each view, and
    /// passes these lists to its own encoders, of either codec.
    pub fn display_list(&self) -> Option<Arc<DisplayList>> {
        let flat = |picture| Arc::new(DisplayList::from_picture(self.tick, self.view, self.world_size, picture));
        self.list.clone().or_else(|| self.picture.clone().map(flat))
    }

    /// The bytes of the images in the decoder's slots.
    pub fn image_bytes(&self) -> u64 {
        self.store.bytes()
    }
}
