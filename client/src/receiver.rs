//! What becomes of the server's messages: pictures, or only a count.

use spritecast_protocol::{DecodeError, Decoder, MessageKind, ViewerMessage};

use crate::Update;

pub(crate) enum Receiver {
    Decoding(Box<Decoder>),
    Counting(Count),
}

#[derive(Default)]
pub(crate) struct Count {
    tick: u64,
    paused: bool,
    frames: u32,
    acknowledged: u32,
}

impl Receiver {
    pub fn new(decode: bool) -> Self {
        if decode { Self::Decoding(Box::new(Decoder::new())) } else { Self::Counting(Count::default()) }
    }

    pub fn feed(&mut self, message: &[u8]) -> Result<Option<Update>, DecodeError> {
        use spritecast_protocol::Update as Decoded;
        Ok(match self {
            Self::Decoding(decoder) => match decoder.feed(message)? {
                Decoded::Pending | Decoded::Hello => None,
                Decoded::Frame => Some(Update::Frame),
                Decoded::Heartbeat => Some(Update::Heartbeat),
                Decoded::ChecksumFailure => Some(Update::ChecksumFailure),
            },
            Self::Counting(count) => match MessageKind::of(message)? {
                MessageKind::Hello | MessageKind::Other => None,
                MessageKind::Frame { tick } => {
                    (count.tick, count.frames) = (tick, count.frames.wrapping_add(1));
                    Some(Update::Frame)
                }
                MessageKind::Heartbeat { tick, paused } => {
                    (count.tick, count.paused) = (tick, paused);
                    Some(Update::Heartbeat)
                }
            },
        })
    }

    /// The next message that the server is owed.
    pub fn reply(&mut self) -> Option<ViewerMessage> {
        match self {
            Self::Decoding(decoder) => decoder.reply(),
            Self::Counting(Count { frames, acknowledged, .. }) => {
                (std::mem::replace(acknowledged, *frames) != *frames).then_some(ViewerMessage::Ack(*frames))
            }
        }
    }

    pub fn decoder(&self) -> Option<&Decoder> {
        match self {
            Self::Decoding(decoder) => Some(decoder),
            Self::Counting(_) => None,
        }
    }

    pub fn tick(&self) -> u64 {
        match self {
            Self::Decoding(decoder) => decoder.tick(),
            Self::Counting(count) => count.tick,
        }
    }

    pub fn paused(&self) -> bool {
        match self {
            Self::Decoding(decoder) => decoder.paused(),
            Self::Counting(count) => count.paused,
        }
    }
}
