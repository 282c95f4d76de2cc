//! A test viewer: a cursor and a decoder, connected without a socket.

use bytes::Bytes;

use crate::raster::RasterCache;
use crate::stream::decoder::{Decoder, Update};
use crate::stream::encoder::{Cursor, Encoder};
use crate::wire::hello::{Codec, Hello, Role};
use crate::wire::message::MAX_MESSAGE_BYTES;
use crate::wire::viewer::ViewerMessage;

pub(super) fn encoder(codec: Codec) -> Encoder {
    Encoder::new(codec, RasterCache::new(1 << 20))
}

pub(super) struct Viewer {
    pub(super) cursor: Cursor,
    pub(super) decoder: Decoder,
    /// Every message that the viewer has been sent.
    pub(super) log: Vec<Bytes>,
}

impl Viewer {
    pub(super) fn new(codec: Codec) -> Self {
        Self::with(codec, Decoder::new())
    }

    pub(super) fn with(codec: Codec, mut decoder: Decoder) -> Self {
        let hello = Hello { viewer: "v1".into(), role: Role::View, codec }.encode();
        assert_eq!(decoder.feed(&hello), Ok(Update::Hello));
        Self { cursor: Cursor::new(), decoder, log: vec![hello] }
    }

    /// Receives the messages that are due, without replying. Returns their bytes, including the WebSocket's headers.
    pub(super) fn receive(&mut self, encoder: &mut Encoder) -> usize {
        let messages = encoder.poll(&mut self.cursor);
        for message in &messages {
            assert!(message.len() <= MAX_MESSAGE_BYTES);
            assert_ne!(self.decoder.feed(message).unwrap(), Update::ChecksumFailure);
        }
        self.log.extend(messages.iter().cloned());
        messages.iter().map(|message| message.len() + if message.len() < 126 { 2 } else { 4 }).sum()
    }

    pub(super) fn send_replies(&mut self) {
        while let Some(reply) = self.decoder.reply() {
            match ViewerMessage::decode(&reply.encode()).unwrap() {
                ViewerMessage::Ack(frames) => self.cursor.acknowledge(frames).unwrap(),
                ViewerMessage::Refresh => self.cursor.refresh(),
                other => panic!("a decoder has no reason to send {other:?}"),
            }
        }
    }

    /// Replies, and then receives what is due.
    pub(super) fn catch_up(&mut self, encoder: &mut Encoder) -> usize {
        self.send_replies();
        self.receive(encoder)
    }
}
