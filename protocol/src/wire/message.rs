//! The kinds of message that a server sends, and the splitting of a long body into parts.

use bytes::Bytes;

use super::error::DecodeError;
use super::reader::Reader;
use super::writer::Writer;
use crate::geometry::WorldRect;
use crate::zoom::{Camera, Zoom};

/// The greatest length of a message from the server.
pub const MAX_MESSAGE_BYTES: usize = 512 * 1024;

/// The first byte of a message.
pub(crate) mod tag {
    pub(crate) const HELLO: u8 = 0;
    pub(crate) const HEARTBEAT: u8 = 1;
    pub(crate) const PART: u8 = 2;
    pub(crate) const FORGET: u8 = 3;
    pub(crate) const IMAGES: u8 = 4;
    pub(crate) const LAYER: u8 = 5;
    pub(crate) const PIXELS: u8 = 6;
    pub(crate) const SPRITES: u8 = 7;
    pub(crate) const VECTOR: u8 = 8;
    pub(crate) const CONTROL: u8 = 9;
    pub(crate) const SOUNDS: u8 = 10;
    pub(crate) const CUES: u8 = 11;
}

/// The kind of a message, as read from its first bytes. That is enough to count and acknowledge frames without decoding
/// them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageKind {
    /// See [`crate::Hello`].
    Hello,
    /// The last message of a frame, which the viewer must acknowledge.
    Frame {
        /// The tick that the frame shows.
        tick: u64,
    },
    /// A heartbeat, which says that the last frame is still current.
    Heartbeat {
        /// The world's tick.
        tick: u64,
        /// Whether the world is paused.
        paused: bool,
    },
    /// A part of a long message, a change to the image slots or a private layer, which a later frame needs.
    Other,
}

impl MessageKind {
    /// Classifies a message from the server.
    pub fn of(message: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader(message);
        Ok(match reader.byte()? {
            tag::HELLO => Self::Hello,
            tag::HEARTBEAT => Self::Heartbeat { tick: reader.uint()?, paused: reader.byte()? & 1 != 0 },
            tag::PIXELS | tag::SPRITES | tag::VECTOR => Self::Frame { tick: reader.uint()? },
            _ => Self::Other,
        })
    }
}

/// Says that the last frame is still current.
pub(crate) struct Heartbeat {
    pub(crate) tick: u64,
    pub(crate) paused: bool,
    pub(crate) checksum: u32,
    pub(crate) zoomed: Option<ZoomedView>,
}

/// What a zoomed picture of the `pixels` or the `sprites` codec shows. Its frames count in the picture's pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ZoomedView {
    pub(crate) view: WorldRect,
    pub(crate) world_size: [u32; 2],
    pub(crate) camera: Camera,
}

impl Heartbeat {
    pub(crate) fn encode(&self) -> Bytes {
        let mut out = vec![tag::HEARTBEAT];
        out.uint(self.tick);
        out.push(u8::from(self.paused) | u8::from(self.zoomed.is_some()) << 1);
        out.extend(self.checksum.to_le_bytes());
        if let Some(ZoomedView { view, world_size, camera }) = self.zoomed {
            out.rect(view);
            world_size.into_iter().for_each(|side| out.uint(side));
            [camera.zoom, camera.screen_zoom].into_iter().for_each(|zoom| out.uint(zoom.bits()));
        }
        out.into()
    }

    /// Reads what follows the message's first byte.
    pub(crate) fn read(reader: &mut Reader) -> Result<Self, DecodeError> {
        let (tick, flags, checksum) = (reader.uint()?, reader.byte()?, u32::from_le_bytes(reader.array()?));
        let mut zoomed = None;
        if flags & 2 != 0 {
            let (view, world_size) = (reader.rect()?, [reader.uint()?, reader.uint()?]);
            let [zoom, screen_zoom] = [reader.uint()?, reader.uint()?].map(Zoom::from_bits);
            zoomed = Some(ZoomedView { view, world_size, camera: Camera { zoom, screen_zoom } });
        }
        Ok(Self { tick, paused: flags & 1 != 0, checksum, zoomed })
    }
}

/// Encodes a frame as one or more messages.
pub(crate) fn frame(tag: u8, tick: u64, body: &[u8]) -> Vec<Bytes> {
    let mut head = Vec::with_capacity(16);
    head.push(tag);
    head.uint(tick);
    split(&head, body)
}

/// Returns `head` and `body` as one message. If that would be too long, the start of the body goes first, in `part`
/// messages.
pub(crate) fn split(head: &[u8], mut body: &[u8]) -> Vec<Bytes> {
    let room = MAX_MESSAGE_BYTES - head.len();
    let mut messages = Vec::new();
    while body.len() > room {
        let (part, rest) = body.split_at(room);
        messages.push([&[tag::PART], part].concat().into());
        body = rest;
    }
    messages.push([head, body].concat().into());
    messages
}
