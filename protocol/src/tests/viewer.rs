//! Both ends of one connection, with no socket between them.

use bytes::Bytes;

use crate::{Codec, Cursor, Decoder, Encoder, Hello, MAX_MESSAGE_BYTES, Role, Update, ViewerMessage};

pub(super) struct Viewer {
    pub(super) cursor: Cursor,
    pub(super) decoder: Decoder,
    /// All that it was sent.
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

    /// Takes what is due and answers nothing. Gives the bytes, with those of the WebSocket's headers.
    pub(super) fn receive(&mut self, encoder: &mut Encoder) -> usize {
        let messages = encoder.poll(&mut self.cursor);
        for message in &messages {
            assert!(message.len() <= MAX_MESSAGE_BYTES);
            assert_ne!(self.decoder.feed(message).unwrap(), Update::ChecksumFailure);
        }
        self.log.extend(messages.iter().cloned());
        messages.iter().map(|message| message.len() + if message.len() < 126 { 2 } else { 4 }).sum()
    }

    pub(super) fn answer(&mut self) {
        while let Some(reply) = self.decoder.reply() {
            match ViewerMessage::decode(&reply.encode()).unwrap() {
                ViewerMessage::Ack(frames) => self.cursor.acknowledge(frames).unwrap(),
                ViewerMessage::Refresh => self.cursor.refresh(),
                other => panic!("a decoder has no reason to send {other:?}"),
            }
        }
    }

    /// Answers, and takes what is then due.
    pub(super) fn catch_up(&mut self, encoder: &mut Encoder) -> usize {
        self.answer();
        self.receive(encoder)
    }
}
