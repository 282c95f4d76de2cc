//! The viewer's end of a stream.

use std::sync::Arc;

use crate::wire::message::tag;
use crate::wire::reader::Reader;
use crate::wire::within;
use crate::{
    Background, DecodeError, DisplayList, Hello, Image, Item, Pixel, Pixmap, ViewRect, ViewerMessage, WorldRect,
};

/// What a message did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// Nothing that shows yet.
    Pending,
    /// [`Decoder::hello`] is now known.
    Hello,
    /// There is a new picture.
    Frame,
    /// The picture is right, and holds at [`Decoder::tick`]. [`Decoder::paused`] may have changed.
    Heartbeat,
    /// A heartbeat showed that the picture is wrong. [`Decoder::reply`] asks for a fresh one.
    ChecksumFailure,
}

/// Turns the messages of one connection into pictures.
///
/// Give it each binary message with [`Decoder::feed`], and then send whatever [`Decoder::reply`] gives.
#[derive(Default)]
pub struct Decoder {
    hello: Option<Hello>,
    parts: Vec<u8>,
    shown: Option<(WorldRect, Pixmap)>,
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

    /// A decoder for a relay, which wants [`Decoder::display_list`] and no picture. It draws nothing that it need not,
    /// and so checks no checksum.
    pub fn for_relay() -> Self {
        Self::default()
    }

    /// Takes one message. After an error, close the connection and drop the decoder.
    pub fn feed(&mut self, message: &[u8]) -> Result<Update, DecodeError> {
        if self.hello.is_none() {
            self.hello = Some(Hello::decode(message)?);
            return Ok(Update::Hello);
        }
        let mut reader = Reader(message);
        match reader.byte()? {
            tag::PART => {
                within((self.parts.len() + reader.0.len()) as u64, 1 << 28, "a frame's size")?;
                self.parts.extend(reader.0);
                Ok(Update::Pending)
            }
            tag::HEARTBEAT => {
                (self.tick, self.paused) = (reader.uint()?, reader.byte()? & 1 != 0);
                if self.picture().map(Pixmap::checksum) == Some(u32::from_le_bytes(reader.array()?)) {
                    return Ok(Update::Heartbeat);
                }
                self.checksum_failures += 1;
                self.wants_refresh = true;
                Ok(Update::ChecksumFailure)
            }
            tag::PIXELS => {
                self.tick = reader.uint()?;
                let mut body = std::mem::take(&mut self.parts);
                body.extend(reader.0);
                let mut reader = Reader(&body);
                let view: WorldRect = reader.rect()?;
                self.world_size = [reader.uint()?, reader.uint()?];
                let mut picture = Pixmap::new(view.width(), view.height()).map_err(|_| DecodeError::Limit("a view"))?;
                zstd::bulk::decompress_to_buffer(reader.0, bytemuck::cast_slice_mut(picture.pixels_mut()))
                    .map_err(|_| DecodeError::Malformed("it does not decompress"))?;
                self.dirty = vec![picture.bounds()];
                self.shown = Some((view, picture));
                self.frames += 1;
                Ok(Update::Frame)
            }
            _ => Err(DecodeError::Malformed("unknown kind of message")),
        }
    }

    /// The next message that the server is owed, if any: an acknowledgement, or a request for a fresh picture.
    pub fn reply(&mut self) -> Option<ViewerMessage> {
        if std::mem::take(&mut self.wants_refresh) {
            return Some(ViewerMessage::Refresh);
        }
        let is_due = std::mem::replace(&mut self.acknowledged, self.frames) != self.frames;
        is_due.then_some(ViewerMessage::Ack(self.frames as u32))
    }

    /// What the server said first.
    pub fn hello(&self) -> Option<&Hello> {
        self.hello.as_ref()
    }

    /// The last frame's picture.
    pub fn picture(&self) -> Option<&Pixmap> {
        self.shown.as_ref().map(|shown| &shown.1)
    }

    /// What the last frame repainted. The rectangles do not overlap.
    pub fn dirty(&self) -> &[ViewRect] {
        &self.dirty
    }

    /// The tick of the last frame or heartbeat.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The part of the world that the picture shows; empty before the first frame.
    pub fn view(&self) -> WorldRect {
        self.shown.as_ref().map_or(WorldRect::EMPTY, |shown| shown.0)
    }

    /// The world's width and height.
    pub fn world_size(&self) -> [u32; 2] {
        self.world_size
    }

    /// Whether the world was paused at the last heartbeat.
    pub fn paused(&self) -> bool {
        self.paused
    }

    /// How many frames it has decoded.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// How many heartbeats found the picture wrong.
    pub fn checksum_failures(&self) -> u64 {
        self.checksum_failures
    }

    /// A list that draws the last frame's picture. A relay takes one `sprites` stream for each view, and gives these
    /// lists to encoders of its own, of either codec.
    pub fn display_list(&self) -> Option<Arc<DisplayList>> {
        let (view, picture) = self.shown.clone()?;
        let stride = Default::default();
        Some(Arc::new(DisplayList {
            tick: self.tick,
            view,
            world_size: self.world_size,
            background: Background::Color(Pixel::TRANSPARENT),
            images: vec![Arc::new(Image::new(picture))],
            items: vec![Item { key: 0, image: 0, position: [0, 0], stride, clip: None, opacity: 255, fixed: true }],
        }))
    }
}
