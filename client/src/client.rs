//! One connection to a world's stream.

use std::{
    future::poll_fn,
    task::{Context, Poll, Waker},
};

use futures_util::{SinkExt, StreamExt};
use spritecast_protocol::{
    Codec, DecodeError, Decoder, Hello, Pixmap, Pointer, Role, ViewRect, ViewerMessage, WorldRect,
};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at};
use tokio_tungstenite::tungstenite::{Bytes, Message, protocol::CloseFrame};

use crate::{
    Error, Options,
    error::quote,
    limits::{LIGHT_FRAME_BYTES, SILENCE_CHECK, SILENT_CHECKS},
    receiver::Receiver,
    transport::{Socket, in_time, open_stream},
};

/// What [`Client::next`] brought.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Update {
    /// A new picture.
    Frame,
    /// The picture is right, and holds at [`Client::tick`]. One comes each second, and when the world pauses, resumes
    /// or ends a step.
    Heartbeat,
    /// The picture is wrong. A fresh one has been asked for.
    ChecksumFailure,
}

/// What a connection has received.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Whole frames.
    pub frames: u64,
    /// The bytes of all messages, with their WebSocket headers.
    pub bytes: u64,
    /// The part of `bytes` that it took to show the first frame.
    pub first_frame_bytes: u64,
    /// How often the picture was found wrong.
    pub checksum_failures: u64,
}

/// One viewer of a world. Drop it to leave.
///
/// After an error it keeps its last picture, and is of no other use: connect again.
pub struct Client {
    socket: Socket,
    hello: Hello,
    receiver: Receiver,
    stats: Stats,
    silence: Interval,
    silent_checks: u32,
    /// The last frame will be acknowledged with the next, which halves the packets that a crowd sends. It cannot hold
    /// the stream up, since a server always lets two frames be on the way.
    defers_reply: bool,
}

impl Client {
    /// Connects, and waits for the server's greeting, for at most ten seconds.
    pub async fn connect(options: &Options) -> Result<Self, Error> {
        // Boxed, because a TLS handshake would make every caller's future large.
        let (socket, greeting) = Box::pin(in_time(options, greet(options))).await?;
        let hello = Hello::decode(&greeting)?;
        let mut silence = interval_at(Instant::now() + SILENCE_CHECK, SILENCE_CHECK);
        silence.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (receiver, stats) = (Receiver::new(options.decode), Stats::default());
        let mut client = Self { socket, hello, receiver, stats, silence, silent_checks: 0, defers_reply: false };
        client.take(&greeting)?;
        Ok(client)
    }

    /// Waits for the next frame or heartbeat. It is safe to cancel, as in `select!`.
    ///
    /// A frame is acknowledged only once this has returned it. The server sends only a few ahead, and lets a caller that
    /// is slow skip to the present.
    pub async fn next(&mut self) -> Result<Update, Error> {
        poll_fn(|context| self.poll_next(context)).await
    }

    fn poll_next(&mut self, context: &mut Context<'_>) -> Poll<Result<Update, Error>> {
        while let Poll::Ready(message) = self.socket.poll_next_unpin(context) {
            self.silent_checks = 0;
            let Some(bytes) = payload(message.transpose().map_err(Error::of_socket)?)? else { continue };
            if let Some(update) = self.take(&bytes)? {
                self.reply(context);
                return Poll::Ready(Ok(update));
            }
        }
        self.reply(context);
        while self.silence.poll_tick(context).is_ready() {
            self.silent_checks += 1;
        }
        if self.silent_checks >= SILENT_CHECKS { Poll::Ready(Err(Error::silent())) } else { Poll::Pending }
    }

    fn take(&mut self, message: &[u8]) -> Result<Option<Update>, DecodeError> {
        let header = match message.len() {
            ..126 => 2,
            126..65_536 => 4,
            _ => 10,
        };
        self.stats.bytes += header + message.len() as u64;
        let update = self.receiver.feed(message)?;
        if let Some(update) = update {
            self.defers_reply = update == Update::Frame && message.len() < LIGHT_FRAME_BYTES && !self.defers_reply;
        }
        self.stats.frames += u64::from(update == Some(Update::Frame));
        self.stats.checksum_failures += u64::from(update == Some(Update::ChecksumFailure));
        if update == Some(Update::Frame) && self.stats.frames == 1 {
            self.stats.first_frame_bytes = self.stats.bytes;
        }
        Ok(update)
    }

    /// Sends what is owed, as far as the socket takes it. A failure is left for reading to find, since the server's
    /// reason for it may still be waiting there.
    fn reply(&mut self, context: &mut Context<'_>) {
        while let Poll::Ready(Ok(())) = self.socket.poll_ready_unpin(context)
            && !self.defers_reply
            && let Some(reply) = self.receiver.reply()
            && self.socket.start_send_unpin(Message::Binary(reply.encode())).is_ok()
        {}
    }

    async fn send(&mut self, message: ViewerMessage) -> Result<(), Error> {
        // The server places a pointer by the view of the last frame that was acknowledged.
        self.defers_reply = false;
        self.reply(&mut Context::from_waker(Waker::noop()));
        self.socket.send(Message::Binary(message.encode())).await.map_err(Error::of_socket)
    }

    async fn send_input(&mut self, message: ViewerMessage) -> Result<(), Error> {
        if self.hello.role < Role::Play { Ok(()) } else { self.send(message).await }
    }

    /// Watches another part of the world from now on, and stops following an object.
    pub async fn set_view(&mut self, view: WorldRect) -> Result<(), Error> {
        self.send(ViewerMessage::View(view)).await
    }

    /// Sends pointer input, at a pixel of the picture. Like all input, it is left unsent if the role is [`Role::View`].
    /// A server takes at most 500 messages a second.
    pub async fn send_pointer(&mut self, pointer: Pointer) -> Result<(), Error> {
        self.send_input(ViewerMessage::Pointer(pointer)).await
    }

    /// Sends a key's press or release. `code` is as the DOM's `KeyboardEvent.code`, such as `KeyA` or `ArrowUp`.
    pub async fn send_key(&mut self, code: &str, down: bool) -> Result<(), Error> {
        self.send_input(ViewerMessage::Key { down, code: code.into() }).await
    }

    /// Lets go of every key and button, as a window does that loses the focus.
    pub async fn release_input(&mut self) -> Result<(), Error> {
        self.send_input(ViewerMessage::FocusLost).await
    }

    /// The last frame's picture, with premultiplied alpha. There is none before the first frame.
    pub fn picture(&self) -> Option<&Pixmap> {
        self.receiver.decoder()?.picture()
    }

    /// The parts of the picture that the last frame repainted.
    pub fn dirty(&self) -> &[ViewRect] {
        self.receiver.decoder().map_or(&[], Decoder::dirty)
    }

    /// The part of the world that the picture shows. It is empty while there is no picture.
    pub fn view(&self) -> WorldRect {
        self.receiver.decoder().map_or(WorldRect::EMPTY, Decoder::view)
    }

    /// The world's width and height. They are 0 while there is no picture.
    pub fn world_size(&self) -> [u32; 2] {
        self.receiver.decoder().map_or([0, 0], Decoder::world_size)
    }

    /// The tick of the last frame or heartbeat.
    pub fn tick(&self) -> u64 {
        self.receiver.tick()
    }

    /// Whether the world was paused at the last heartbeat.
    pub fn paused(&self) -> bool {
        self.receiver.paused()
    }

    /// The id that the world's events know this viewer by.
    pub fn id(&self) -> &str {
        &self.hello.viewer
    }

    /// What this viewer may do.
    pub fn role(&self) -> Role {
        self.hello.role
    }

    /// The codec that the server chose.
    pub fn codec(&self) -> Codec {
        self.hello.codec
    }

    /// What it has received so far.
    pub fn stats(&self) -> Stats {
        self.stats
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("hello", &self.hello).field("stats", &self.stats).finish_non_exhaustive()
    }
}

async fn greet(options: &Options) -> Result<(Socket, Bytes), Error> {
    let mut socket = open_stream(options).await?;
    loop {
        if let Some(greeting) = payload(socket.next().await.transpose().map_err(Error::of_socket)?)? {
            return Ok((socket, greeting));
        }
    }
}

/// The bytes of a message of the stream, or none if it is the WebSocket's own business.
fn payload(message: Option<Message>) -> Result<Option<Bytes>, Error> {
    match message.ok_or_else(Error::hung_up)? {
        Message::Binary(bytes) => Ok(Some(bytes)),
        Message::Text(_) => Err(DecodeError::NotSpritecast.into()),
        Message::Close(Some(CloseFrame { code, reason })) if !reason.is_empty() => {
            Err(Error::Closed { code: code.into(), reason: quote(&reason) })
        }
        Message::Close(frame) => Err(Error::Closed {
            code: frame.map_or(1005, |frame| frame.code.into()),
            reason: "it gave no reason".into(),
        }),
        Message::Ping(_) | Message::Pong(_) | Message::Frame(_) => Ok(None),
    }
}
