//! Turns the stream's messages into updates, either by decoding frames or by only counting them.

use spritecast_protocol::{DecodeError, Decoder, Fit, MessageKind, Scale, ViewerMessage, Viewport};

/// What [`Client::next`](crate::Client::next) received.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Update {
    /// A new picture.
    Frame,
    /// The picture matches the server's checksum, and is current at [`Client::tick`](crate::Client::tick). A heartbeat
    /// comes each second, and when the world pauses, resumes or ends a step.
    Heartbeat,
    /// The picture does not match the server's checksum. The client has asked for a keyframe.
    ChecksumFailure,
}

pub(crate) enum Receiver {
    Decoding(Box<Decoder>),
    Counting(FrameCounter),
}

/// The state that a viewer needs to acknowledge frames without decoding them.
#[derive(Default)]
pub(crate) struct FrameCounter {
    tick: u64,
    paused: bool,
    frames: u32,
    acknowledged: u32,
}

impl Receiver {
    pub fn new(decode: bool) -> Self {
        if decode { Self::Decoding(Box::new(Decoder::new())) } else { Self::Counting(FrameCounter::default()) }
    }

    /// Sets the scale at which `vector` frames are drawn, and returns whether that has drawn the picture again.
    pub fn set_scale(&mut self, scale: Scale, room: Option<Fit>) -> Result<bool, DecodeError> {
        match self {
            Self::Decoding(decoder) => decoder.set_viewport(scale, Viewport { size: room, ..Viewport::default() }),
            Self::Counting(_) => Ok(false),
        }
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
            Self::Counting(counter) => match MessageKind::of(message)? {
                MessageKind::Hello | MessageKind::Other => None,
                MessageKind::Frame { tick } => {
                    counter.tick = tick;
                    counter.frames = counter.frames.wrapping_add(1);
                    Some(Update::Frame)
                }
                MessageKind::Heartbeat { tick, paused } => {
                    counter.tick = tick;
                    counter.paused = paused;
                    Some(Update::Heartbeat)
                }
            },
        })
    }

    /// Takes the next acknowledgement or refresh request that is due.
    pub fn next_reply(&mut self) -> Option<ViewerMessage> {
        match self {
            Self::Decoding(decoder) => decoder.reply(),
            Self::Counting(counter) if counter.acknowledged == counter.frames => None,
            Self::Counting(counter) => {
                counter.acknowledged = counter.frames;
                Some(ViewerMessage::Ack(counter.frames))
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
            Self::Counting(counter) => counter.tick,
        }
    }

    pub fn paused(&self) -> bool {
        match self {
            Self::Decoding(decoder) => decoder.paused(),
            Self::Counting(counter) => counter.paused,
        }
    }
}
