//! One connection to a world's stream: receives frames, acknowledges them, and sends input.

use std::{
    future::poll_fn,
    task::{Context, Poll, Waker},
};

use futures_util::{SinkExt, StreamExt};
use spritecast_connection::error::{self, Error, sanitize};
use spritecast_protocol::{
    self as protocol, Control, DecodeError, Decoder, Fit, Hello, MAX_TEXT_BYTES, Pixmap, Pointer, Role, Scale,
    ViewRect, ViewerMessage, WorldRect, Zoom, picture_size,
};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at};
use tokio_tungstenite::tungstenite::{Bytes, Message, protocol::CloseFrame};

use crate::{
    ack_delay::AckDelay,
    codec::Codec,
    limits::{MAX_SILENT_CHECKS, SILENCE_CHECK_INTERVAL},
    options::Options,
    receiver::{Receiver, Update},
    transport::{WebSocket, open_stream},
};

/// What a connection has received.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The number of complete frames.
    pub frames: u64,
    /// The bytes of all messages, with their WebSocket headers.
    pub bytes: u64,
    /// The value of `bytes` when the first frame was complete.
    pub first_frame_bytes: u64,
    /// How often the picture did not match the server's checksum.
    pub checksum_failures: u64,
}

/// One viewer of a world. Drop it to leave.
///
/// After an error a `Client` keeps its last picture, but receives nothing more: connect again.
pub struct Client {
    socket: WebSocket,
    hello: Hello,
    secret: Option<String>,
    receiver: Receiver,
    /// The scale that was last asked for, if any.
    pub(crate) scale: Option<Scale>,
    /// If set, the view of each `vector` frame is zoomed to fit this size, since views then change with the scale.
    pub(crate) room: Option<Fit>,
    stats: Stats,
    silence_timer: Interval,
    silent_checks: u32,
    ack_delay: AckDelay,
}

impl Client {
    /// Connects, and waits for the server's hello, for at most ten seconds.
    pub async fn connect(options: &Options) -> Result<Self, Error> {
        let scale = options.scale.clone().transpose().map_err(error::options)?;
        // Boxed, because a TLS handshake would make every caller's future large.
        let (socket, hello_bytes) = Box::pin(options.endpoint.with_timeout(open_and_read_hello(options))).await?;
        let (hello, secret) = Hello::decode_with_secret(&hello_bytes)?;
        let secret = secret.map(Into::into);
        let mut silence_timer = interval_at(Instant::now() + SILENCE_CHECK_INTERVAL, SILENCE_CHECK_INTERVAL);
        silence_timer.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (receiver, stats) = (Receiver::new(options.decode), Stats::default());
        let mut client = Self {
            socket,
            hello,
            secret,
            receiver,
            scale,
            room: None,
            stats,
            silence_timer,
            silent_checks: 0,
            ack_delay: AckDelay::new(),
        };
        client.handle_message(&hello_bytes)?;
        Ok(client)
    }

    /// Waits for the next frame or heartbeat. It is safe to cancel, as in `select!`.
    ///
    /// A frame is acknowledged only once this method has returned it. The server sends only a few frames ahead, so a
    /// slow caller skips ticks and does not fall behind.
    pub async fn next(&mut self) -> Result<Update, Error> {
        loop {
            if let Some(update) = self.next_or_control().await? {
                return Ok(update);
            }
        }
    }

    /// As [`Self::next`], but also returns, with `None`, after a control message that leaves the picture as it is.
    pub(crate) async fn next_or_control(&mut self) -> Result<Option<Update>, Error> {
        poll_fn(|context| self.poll_next(context)).await
    }

    fn poll_next(&mut self, context: &mut Context<'_>) -> Poll<Result<Option<Update>, Error>> {
        // A new scale is applied here, so that the picture changes only with an update.
        if self.receiver.set_scale(self.scale.unwrap_or_default(), self.room)? {
            return Poll::Ready(Ok(Some(Update::Frame)));
        }
        while let Poll::Ready(message) = self.socket.poll_next_unpin(context) {
            self.silent_checks = 0;
            let Some(bytes) = payload(message.transpose().map_err(error::from_websocket)?)? else { continue };
            let update = self.handle_message(&bytes)?;
            if update.is_some() || Control::is_message(&bytes) {
                self.send_replies(context);
                return Poll::Ready(Ok(update));
            }
        }
        self.send_replies(context);
        while self.silence_timer.poll_tick(context).is_ready() {
            self.silent_checks += 1;
        }
        if self.silent_checks >= MAX_SILENT_CHECKS { Poll::Ready(Err(error::timed_out())) } else { Poll::Pending }
    }

    fn handle_message(&mut self, message: &[u8]) -> Result<Option<Update>, DecodeError> {
        let header_bytes = match message.len() {
            ..126 => 2,
            126..65_536 => 4,
            _ => 10,
        };
        self.stats.bytes += header_bytes + message.len() as u64;
        let update = self.receiver.feed(message)?;
        if Control::is_message(message) {
            return Ok(update);
        }
        match update {
            Some(Update::Frame) => self.ack_delay.count_frame(message.len()),
            Some(_) => self.ack_delay.cancel(),
            None => {}
        }
        self.stats.frames += u64::from(update == Some(Update::Frame));
        self.stats.checksum_failures += u64::from(update == Some(Update::ChecksumFailure));
        if update == Some(Update::Frame) && self.stats.frames == 1 {
            self.stats.first_frame_bytes = self.stats.bytes;
        }
        Ok(update)
    }

    /// Sends pending acknowledgements and refresh requests, without blocking. A write error is ignored: the next read
    /// fails too, and may first deliver the server's close frame with the reason.
    fn send_replies(&mut self, context: &mut Context<'_>) {
        let is_waiting = self.ack_delay.poll_is_waiting(context);
        while let Poll::Ready(Ok(())) = self.socket.poll_ready_unpin(context)
            && !is_waiting
            && let Some(reply) = self.receiver.next_reply()
            && self.socket.start_send_unpin(Message::Binary(reply.encode())).is_ok()
        {}
    }

    async fn send(&mut self, message: ViewerMessage) -> Result<(), Error> {
        // Acknowledge first: the server maps a pointer position through the view of the last acknowledged frame.
        self.ack_delay.cancel();
        self.send_replies(&mut Context::from_waker(Waker::noop()));
        self.socket.send(Message::Binary(message.encode())).await.map_err(error::from_websocket)
    }

    pub(crate) async fn send_input(&mut self, message: ViewerMessage) -> Result<(), Error> {
        if self.hello.role < Role::Play { Ok(()) } else { self.send(message).await }
    }

    /// Watches another part of the world from now on, and stops following an object.
    pub async fn set_view(&mut self, view: WorldRect) -> Result<(), Error> {
        self.send(ViewerMessage::View(view)).await
    }

    /// Draws the same view at another zoom from now on, as [`Options::zoom`] does. The new picture comes as an
    /// [`Update::Frame`]: with the `vector` codec the very next update, and otherwise once the server has drawn it.
    ///
    /// A zoom that is out of range, or too large for the view, gives [`Error::Options`] and changes nothing. A server
    /// that cannot zoom closes the stream.
    pub async fn set_zoom(&mut self, zoom: f64) -> Result<(), Error> {
        self.set_scale(Scale::Zoom(Zoom::new(zoom).map_err(error::options)?), None, true).await
    }

    /// Draws the same view and the fixed screens at the largest zoom that fits this size from now on. In all else this
    /// is like [`Client::set_zoom`].
    pub async fn set_fit(&mut self, width: u32, height: u32) -> Result<(), Error> {
        self.set_scale(Scale::Fit(Fit::new(width, height).map_err(error::options)?), None, true).await
    }

    pub(crate) async fn set_scale(
        &mut self,
        scale: Scale,
        view: Option<WorldRect>,
        is_gesture: bool,
    ) -> Result<(), Error> {
        picture_size(view.unwrap_or_else(|| self.view()), scale).map_err(error::options)?;
        self.scale = Some(scale);
        self.send(ViewerMessage::Scale { scale, view, is_gesture: is_gesture || self.secret.is_none() }).await
    }

    /// Sends pointer input, at a pixel of the picture as it is at the zoom last asked for. No input of any kind is sent
    /// if the role is [`Role::View`]. A server takes at most 500 messages a second.
    pub async fn send_pointer(&mut self, pointer: Pointer) -> Result<(), Error> {
        self.send_input(pointer.into()).await
    }

    /// Sends a key's press or release. `code` is as the DOM's `KeyboardEvent.code`, such as `KeyA` or `ArrowUp`.
    pub async fn send_key(&mut self, code: &str, down: bool) -> Result<(), Error> {
        self.send_input(ViewerMessage::key(code, down)).await
    }

    /// Sends text as if it had been typed. A server that has no sessions closes the stream.
    pub async fn send_text(&mut self, mut text: &str) -> Result<(), Error> {
        while !text.is_empty() {
            let part;
            (part, text) = text.split_at(text.floor_char_boundary(MAX_TEXT_BYTES));
            self.send_input(ViewerMessage::Text(part.into())).await?;
        }
        Ok(())
    }

    /// Releases every key and button. Call this when a window loses the focus.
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
    ///
    /// Where the server zooms, with `pixels` and `sprites`, the first frame at each zoom is followed at once by a
    /// heartbeat. Only then are the view, [`Client::world_size`] and [`Client::zoom`] those of the new picture.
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

    /// This viewer's id in the world's events.
    pub fn id(&self) -> &str {
        &self.hello.viewer
    }

    /// After [`Options::session`], what continues the session on another connection. Whoever has it can be this viewer.
    pub fn secret(&self) -> Option<&str> {
        self.secret.as_deref()
    }

    /// What the world has set on this viewer.
    #[cfg(feature = "desktop")]
    pub(crate) fn control(&self) -> Control {
        self.receiver.decoder().map(|decoder| decoder.control().clone()).unwrap_or_default()
    }

    /// What this viewer may do.
    pub fn role(&self) -> Role {
        self.hello.role
    }

    /// The codec that the server chose. If that is `vector`, this says [`Codec::Sprites`].
    pub fn codec(&self) -> Codec {
        Codec::nearest(self.hello.codec)
    }

    /// Whether the server chose the `vector` codec, which only [`Options::vector`] asks for.
    pub fn is_vector(&self) -> bool {
        self.hello.codec == protocol::Codec::Vector
    }

    /// The name of the codec that the server chose.
    #[cfg(feature = "desktop")]
    pub(crate) fn codec_name(&self) -> &'static str {
        self.hello.codec.name()
    }

    /// Pixels of the picture for each pixel of the world.
    pub fn zoom(&self) -> f64 {
        self.receiver.decoder().map_or(1.0, |decoder| decoder.camera().zoom.get())
    }

    /// What this connection has received so far.
    pub fn stats(&self) -> Stats {
        self.stats
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("hello", &self.hello).field("stats", &self.stats).finish_non_exhaustive()
    }
}

async fn open_and_read_hello(options: &Options) -> Result<(WebSocket, Bytes), Error> {
    let mut socket = open_stream(options).await?;
    loop {
        if let Some(hello_bytes) = payload(socket.next().await.transpose().map_err(error::from_websocket)?)? {
            return Ok((socket, hello_bytes));
        }
    }
}

/// The bytes of a binary WebSocket message, or `None` for a ping or a pong. The end of the stream is an error.
fn payload(message: Option<Message>) -> Result<Option<Bytes>, Error> {
    match message.ok_or_else(error::hung_up)? {
        Message::Binary(bytes) => Ok(Some(bytes)),
        Message::Text(_) => Err(DecodeError::NotSpritecast.into()),
        Message::Close(Some(CloseFrame { code, reason })) if !reason.is_empty() => {
            Err(Error::Closed { code: code.into(), reason: sanitize(&reason) })
        }
        Message::Close(frame) => Err(Error::Closed {
            code: frame.map_or(1005, |frame| frame.code.into()),
            reason: "it gave no reason".into(),
        }),
        Message::Ping(_) | Message::Pong(_) | Message::Frame(_) => Ok(None),
    }
}
