//! The kinds of message that a server sends, and the splitting of a long body into parts.

use bytes::Bytes;

use super::error::DecodeError;
use super::reader::Reader;
use super::writer::Writer;

/// The greatest length of a message from the server.
pub const MAX_MESSAGE_BYTES: usize = 512 * 1024;

/// The first byte of a message.
pub(crate) mod tag {
    pub(crate) const HELLO: u8 = 0;
    pub(crate) const HEARTBEAT: u8 = 1;
    pub(crate) const PART: u8 = 2;
    pub(crate) const FORGET: u8 = 3;
    pub(crate) const IMAGES: u8 = 4;
    pub(crate) const PIXELS: u8 = 6;
    pub(crate) const SPRITES: u8 = 7;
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
    /// A part of a long message, or a change to the image slots, which a later frame needs.
    Other,
}

impl MessageKind {
    /// Classifies a message from the server.
    pub fn of(message: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader(message);
        Ok(match reader.byte()? {
            tag::HELLO => Self::Hello,
            tag::HEARTBEAT => Self::Heartbeat { tick: reader.uint()?, paused: reader.byte()? & 1 != 0 },
            tag::PIXELS | tag::SPRITES => Self::Frame { tick: reader.uint()? },
            _ => Self::Other,
        })
    }
}

pub(crate) fn heartbeat(tick: u64, paused: bool, checksum: u32) -> Bytes {
    let mut out = vec![tag::HEARTBEAT];
    out.uint(tick);
    out.push(u8::from(paused));
    out.extend(checksum.to_le_bytes());
    out.into()
}

/// Encodes a frame as one or more messages.
pub(crate) fn frame(tag: u8, tick: u64, body: &[u8]) -> Vec<Bytes> {
    let mut head = vec![tag];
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
