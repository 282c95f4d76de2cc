//! The kinds of message that a server sends, and how a long one is cut into parts.

use bytes::Bytes;

use super::DecodeError;
use super::reader::Reader;
use super::writer::Writer;

/// No message from the server is longer.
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

/// What a message is, as far as its first bytes say: enough to count and acknowledge frames without decoding them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageKind {
    /// See [`super::Hello`].
    Hello,
    /// The last message of a frame, which the viewer must acknowledge.
    Frame {
        /// The tick that it shows.
        tick: u64,
    },
    /// The picture still holds.
    Heartbeat {
        /// The world's tick.
        tick: u64,
        /// Whether the world is paused.
        paused: bool,
    },
    /// Something that a later frame needs.
    Other,
}

impl MessageKind {
    /// Looks at a message from the server.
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

/// The messages of a frame.
pub(crate) fn frame(tag: u8, tick: u64, body: &[u8]) -> Vec<Bytes> {
    let mut head = vec![tag];
    head.uint(tick);
    split(&head, body)
}

/// `head` and `body` as one message, or as parts of the body and then `head` with the rest.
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
