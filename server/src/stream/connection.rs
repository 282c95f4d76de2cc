//! One viewer's WebSocket: sends what its channel has queued, and passes on what it says.

use std::{
    convert::Infallible,
    io,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use futures_util::StreamExt;
use hyper::upgrade::OnUpgrade;
use spritecast_engine::spec::{Input, Name, PointerAction};
use spritecast_protocol::{Codec, Hello, ViewerMessage};
use tokio::{
    select,
    time::{Instant, sleep, sleep_until, timeout},
};
use tokio_tungstenite::tungstenite::{
    Message,
    protocol::frame::coding::{Control, Data, OpCode},
};

use super::{
    Counters, Framing, Resources, Streams,
    ending::Ending,
    input,
    lineup::Subscription,
    subscriber::Subscriber,
    websocket::{self, Reader, Writer},
};
use crate::limits::{CLOSING, SCROLL_PERIOD};
use spritecast_runtime::{Caller, JoinedViewer, RateLimiter, Role, ServiceError, ViewSource, limits::INPUT_RATE};

/// A viewer that is behind gets no heartbeat. After this long it gets a ping, which keeps proxies from hanging up, and
/// finds out if it is gone.
const QUIET: Duration = Duration::from_secs(2);

/// A viewer that has been let in.
pub(crate) struct Connection {
    hello: Hello,
    viewer: JoinedViewer,
    subscription: Subscription,
    resources: Arc<Resources>,
    rate: RateLimiter,
    /// The view that it has asked for, and the earliest time to move there.
    scroll: Option<Framing>,
    scroll_at: Instant,
}

impl Connection {
    pub fn admit(
        streams: &Arc<Streams>,
        source: ViewSource,
        codec: Codec,
        framing: Framing,
        name: Option<Name>,
        caller: &Caller,
    ) -> Result<Self, ServiceError> {
        let subscription = streams.subscribe(source.clone(), codec, framing)?;
        let (viewer, now) = (source.join(caller, name)?, Instant::now());
        let role = match caller.role {
            Role::None | Role::View => spritecast_protocol::Role::View,
            Role::Play => spritecast_protocol::Role::Play,
            Role::Control => spritecast_protocol::Role::Control,
        };
        let hello = Hello { viewer: viewer.viewer().id.to_string(), role, codec };
        let (resources, rate) = (Arc::clone(&streams.resources), RateLimiter::new(INPUT_RATE));
        Ok(Self { hello, viewer, subscription, resources, rate, scroll: None, scroll_at: now })
    }

    /// Waits until its world knows of it, if that is on another node.
    pub async fn confirmed(mut self) -> Result<Self, ServiceError> {
        self.viewer.accepted().await?;
        Ok(self)
    }

    /// Runs until the stream has ended.
    pub async fn serve(self, upgrade: OnUpgrade, revoked: impl Future<Output = ()>) {
        let Ok(socket) = upgrade.await else { return };
        let (mut reader, mut writer) = websocket::split(socket).await;
        let (subscriber, resources) = (Arc::clone(&self.subscription.subscriber), Arc::clone(&self.resources));
        let hello = self.hello.encode();
        let listening = async {
            let ending = select! {
                Err(ending) = self.listen(&mut reader) => ending,
                () = revoked => Ending::Revoked,
            };
            subscriber.end(ending);
            sleep(CLOSING).await;
        };
        let has_said_why = select! {
            biased;
            () = listening => false,
            spoken = speak(&mut writer, &hello, &subscriber, &resources.counters) => spoken.is_ok(),
        };
        if has_said_why {
            // Closing a socket with unread bytes resets it, and the viewer might never read the reason.
            timeout(CLOSING, tokio::io::copy(reader.get_mut(), &mut tokio::io::sink())).await.ok();
        }
    }

    async fn listen(mut self, reader: &mut Reader) -> Result<Infallible, Ending> {
        loop {
            let message = match self.scroll {
                None => reader.next().await,
                Some(_) => select! {
                    biased;
                    () = sleep_until(self.scroll_at) => {
                        self.scroll_at = Instant::now() + SCROLL_PERIOD;
                        self.scroll.take().map_or(Ok(()), |framing| self.subscription.reframe(framing))?;
                        continue;
                    }
                    message = reader.next() => message,
                },
            };
            match message.ok_or(Ending::Left)?? {
                Message::Binary(bytes) => self.hear(ViewerMessage::decode(&bytes)?)?,
                Message::Text(_) => return Err(Ending::Text),
                Message::Close(_) => return Err(Ending::Left),
                Message::Ping(payload) => self.spend().map(|()| self.subscription.subscriber.pong(payload))?,
                Message::Pong(_) | Message::Frame(_) => self.spend()?,
            }
        }
    }

    fn spend(&mut self) -> Result<(), Ending> {
        if self.rate.admit(Instant::now().into_std()) { Ok(()) } else { Err(Ending::TooFast) }
    }

    fn hear(&mut self, message: ViewerMessage) -> Result<(), Ending> {
        let Subscription { subscriber, channel, .. } = &self.subscription;
        match message {
            ViewerMessage::Ack(frames) => {
                // The server sets the pace of these, so they are free.
                if subscriber.acknowledge(frames)? > 0 {
                    channel.attend(subscriber);
                    return Ok(());
                }
            }
            ViewerMessage::Refresh => {
                subscriber.want_refresh();
                channel.attend(subscriber);
            }
            ViewerMessage::View(rect) => self.scroll = Some(Framing::scrolled(rect)?),
            ViewerMessage::FocusLost if self.viewer.check_may_send_input().is_err() => {}
            _ if self.viewer.check_may_send_input().is_err() => return Err(Ending::MayNotPlay),
            ViewerMessage::FocusLost => self.act(Input::Blur {})?,
            ViewerMessage::Key { down, code } => self.act(input::key(&code, down)?)?,
            // Before its first frame a viewer has nothing to point at.
            ViewerMessage::Pointer(pointer) => {
                subscriber.view().map_or(Ok(()), |view| self.act(input::pointer(pointer, view)))?
            }
        }
        self.spend()
    }

    /// A move can be lost to a busy world. A release cannot, so then the viewer leaves, which releases everything.
    fn act(&self, input: Input) -> Result<(), ServiceError> {
        let is_move = matches!(input, Input::Pointer { action: PointerAction::Move, .. });
        match self.viewer.send_input(input) {
            Err(ServiceError::MailboxFull) if is_move => Ok(()),
            outcome => outcome,
        }
    }
}

async fn speak(writer: &mut Writer, hello: &[u8], subscriber: &Subscriber, counters: &Counters) -> io::Result<()> {
    const BINARY: OpCode = OpCode::Data(Data::Binary);
    let mut bytes = writer.send(BINARY, hello).await?;
    loop {
        writer.flush().await?;
        counters.bytes_sent.fetch_add(std::mem::take(&mut bytes) as u64, Relaxed);
        let Ok(mail) = timeout(QUIET, subscriber.mail()).await else {
            bytes += writer.send(OpCode::Control(Control::Ping), &[]).await?;
            continue;
        };
        for message in mail.messages {
            bytes += writer.send(BINARY, &message).await?;
        }
        if let Some(payload) = mail.pong {
            bytes += writer.send(OpCode::Control(Control::Pong), &payload).await?;
        }
        if let Some(ending) = mail.ending {
            tracing::debug!(%ending, "a stream ends");
            writer.send(OpCode::Control(Control::Close), &ending.payload()).await?;
            return writer.finish().await;
        }
    }
}
