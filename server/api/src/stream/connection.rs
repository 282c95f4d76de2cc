//! Serves one viewer's WebSocket: sends the messages that its channel has queued, and handles the viewer's messages.

use std::{convert::Infallible, sync::Arc};

use futures_util::{StreamExt, future::BoxFuture};
use hyper::upgrade::OnUpgrade;
use spritecast_engine::spec::{Input, Name, Navigation, PointerAction};
use spritecast_protocol::{Codec, Hello, ViewerMessage, picture_size};
use spritecast_runtime::{
    Caller, JoinedViewer, RateLimiter, Role, ServiceError, ViewRequest, ViewSource, ViewerControl, ViewerNotice,
    limits::INPUT_RATE,
};
use tokio::{
    select,
    time::{Instant, sleep, sleep_until, timeout},
};
use tokio_tungstenite::tungstenite::Message;

use super::{
    channel::Encoding,
    close_reason::CloseReason,
    control,
    identity::Identity,
    input,
    registry::{ChannelRegistry, Subscription},
    shared::Shared,
    subscriber::FrameView,
    view_request::{rescaled, scrolled},
    websocket::{self, Reader},
};
use crate::limits::{CLOSING, SCROLL_PERIOD};

/// A viewer that has joined a world and subscribed to a channel.
pub(crate) struct Connection {
    hello: Hello,
    /// Present if the viewer has a session. Only such a viewer knows the control message.
    secret: Option<String>,
    /// What the world has set on the viewer.
    control: ViewerControl,
    viewer: JoinedViewer,
    subscription: Subscription,
    shared: Arc<Shared>,
    rate: RateLimiter,
    /// What the viewer last asked to see.
    view_request: ViewRequest,
    /// Whether a change of that or of the camera has yet to take effect.
    is_view_pending: bool,
    /// The earliest time for the next change of view.
    next_view_at: Instant,
}

impl Connection {
    /// Subscribes to the view's channel, and adds a viewer to the world.
    pub fn open(
        registry: &Arc<ChannelRegistry>,
        source: ViewSource,
        encoding: Encoding,
        view_request: ViewRequest,
        Identity { id, secret, is_return }: Identity,
        name: Option<Name>,
        caller: &Caller,
    ) -> Result<Self, ServiceError> {
        let subscription = registry.subscribe(source.clone(), encoding, &view_request)?;
        let (viewer, now) = (source.join(caller, id, is_return, name)?, Instant::now());
        let role = match caller.role {
            Role::None | Role::View => spritecast_protocol::Role::View,
            Role::Play => spritecast_protocol::Role::Play,
            Role::Control => spritecast_protocol::Role::Control,
        };
        let hello = Hello { viewer: viewer.viewer().id.to_string(), role, codec: encoding.codec };
        let (shared, rate) = (Arc::clone(&registry.shared), RateLimiter::new(INPUT_RATE));
        Ok(Self {
            hello,
            secret,
            control: ViewerControl::default(),
            viewer,
            subscription,
            shared,
            rate,
            view_request,
            is_view_pending: false,
            next_view_at: now,
        })
    }

    /// Waits until the world has accepted the viewer. `None` if the viewer has returned too late to get its id back.
    pub async fn accepted(mut self) -> Result<Option<Self>, ServiceError> {
        let ViewerNotice::Control(control) = self.viewer.accepted().await? else { return Ok(None) };
        self.set_control(control);
        self.apply_view()?;
        Ok(Some(self))
    }

    /// Makes the stream also list the world's sounds, and carry its cues.
    pub fn enable_sound(&self) {
        self.subscription.subscriber.enable_sound();
    }

    /// Upgrades the request to a WebSocket, and runs until the stream has ended. `revoked` resolves if the viewer's
    /// token stops being valid. It and `self` are boxed, since the future would hold several copies of each.
    pub async fn serve(self: Box<Self>, upgrade: OnUpgrade, revoked: BoxFuture<'static, ()>) {
        let Ok(socket) = upgrade.await else { return };
        let (mut reader, writer) = websocket::split(socket).await;
        let (subscriber, shared) = (Arc::clone(&self.subscription.subscriber), Arc::clone(&self.shared));
        let hello = self.secret.as_ref().map_or_else(|| self.hello.encode(), |it| self.hello.encode_with_secret(it));
        self.subscription.start(self.viewer.viewer().id.clone());
        let receiving = async {
            let reason = select! {
                Err(reason) = self.receive_loop(&mut reader) => reason,
                () = revoked => CloseReason::Revoked,
            };
            subscriber.outbox.close(reason);
            // The sending side gets this long to deliver the close frame.
            sleep(CLOSING).await;
        };
        let sent_close_frame = select! {
            biased;
            () = receiving => false,
            sent = subscriber.outbox.run(writer, &hello, &shared.counters) => sent.is_ok(),
        };
        if sent_close_frame {
            // Closing a socket with unread bytes resets it, and the viewer might never read the reason.
            timeout(CLOSING, tokio::io::copy(reader.get_mut(), &mut tokio::io::sink())).await.ok();
        }
    }

    /// Handles the viewer's messages until there is a reason to close the stream.
    async fn receive_loop(mut self: Box<Self>, reader: &mut Reader) -> Result<Infallible, CloseReason> {
        loop {
            let next_view_at = self.next_view_at;
            let message = select! {
                biased;
                () = async { sleep_until(next_view_at).await }, if self.is_view_pending => {
                    self.next_view_at = Instant::now() + SCROLL_PERIOD;
                    self.apply_view()?;
                    continue;
                }
                notice = self.viewer.next_notice() => {
                    let ViewerNotice::Control(control) = notice else { return Err(CloseReason::Replaced) };
                    self.set_control(control);
                    continue;
                }
                () = self.subscription.subscriber.needs_own_channel() => {
                    self.subscription.take_own_channel()?;
                    continue;
                }
                message = reader.next() => message,
            };
            match message.ok_or(CloseReason::Left)?? {
                Message::Binary(bytes) => self.handle_message(ViewerMessage::decode(&bytes)?)?,
                Message::Text(_) => return Err(CloseReason::TextMessage),
                Message::Close(_) => return Err(CloseReason::Left),
                Message::Ping(payload) => {
                    self.check_rate()?;
                    self.subscription.subscriber.outbox.queue_pong(payload);
                }
                Message::Pong(_) | Message::Frame(_) => self.check_rate()?,
            }
        }
    }

    /// Counts one message against the viewer's rate limit.
    fn check_rate(&mut self) -> Result<(), CloseReason> {
        if self.rate.admit(Instant::now().into_std()) { Ok(()) } else { Err(CloseReason::TooFast) }
    }

    fn handle_message(&mut self, message: ViewerMessage) -> Result<(), CloseReason> {
        let Subscription { subscriber, channel, .. } = &self.subscription;
        match message {
            ViewerMessage::Ack(frames) => {
                // The server sets the pace of new acknowledgements, so they do not count against the rate limit.
                if subscriber.acknowledge(frames)? > 0 {
                    channel.schedule(subscriber);
                    return Ok(());
                }
            }
            ViewerMessage::Refresh => {
                subscriber.request_refresh();
                channel.schedule(subscriber);
            }
            ViewerMessage::View(rect) => {
                self.request_view(scrolled(rect, self.view_request.scale)?);
                self.release_camera(true, false)?;
            }
            ViewerMessage::Scale { scale, view, is_gesture } => {
                let own_view =
                    subscriber.shown().map(|shown| shown.view).filter(|_| self.control.camera.view.is_none());
                let follow = self.view_request.follow.clone().filter(|_| !is_gesture);
                self.request_view(match view {
                    Some(rect) => ViewRequest { follow, ..scrolled(rect, scale)? },
                    None => rescaled(&self.view_request, scale, own_view)?,
                });
                self.release_camera(is_gesture && view.is_some(), is_gesture)?;
            }
            ViewerMessage::FocusLost if self.viewer.check_may_send_input().is_err() => {}
            _ if self.viewer.check_may_send_input().is_err() => return Err(CloseReason::MayNotPlay),
            ViewerMessage::FocusLost => self.send_input(Input::Blur {})?,
            ViewerMessage::Key { down, code, modifiers } => self.send_input(input::key(&code, down, modifiers)?)?,
            ViewerMessage::Text(text) => input::text(text).map_or(Ok(()), |input| self.send_input(input))?,
            // Before its first frame a viewer has nothing to point at.
            ViewerMessage::Pointer(pointer, details) => {
                if let Some(FrameView { view, camera }) = subscriber.shown() {
                    let scale = Some(self.wanted_view().scale).filter(|&scale| picture_size(view, scale).is_ok());
                    let own_camera = scale.unwrap_or(self.view_request.scale).camera(view);
                    let camera = if self.hello.codec == Codec::Vector { own_camera } else { camera };
                    self.send_input(input::pointer(pointer, details, view, camera))?;
                }
            }
        }
        self.check_rate()
    }

    /// Takes what the world has set. A viewer knows the default without being told.
    fn set_control(&mut self, control: ViewerControl) {
        let default = ViewerControl::default();
        if self.secret.is_some() && (control != default || self.control != default) {
            self.subscription.subscriber.outbox.queue_control(control::message(&control).encode());
        }
        self.is_view_pending |= control.camera != self.control.camera;
        self.control = control;
    }

    /// The viewer's request as the camera overrides it. A `vector` viewer draws, so it has to be told of a zoom.
    fn wanted_view(&self) -> ViewRequest {
        let mut camera = self.control.camera.clone();
        camera.zoom = camera.zoom.filter(|_| self.secret.is_some() || self.hello.codec != Codec::Vector);
        self.view_request.overridden_by(&camera)
    }

    fn apply_view(&mut self) -> Result<(), ServiceError> {
        self.is_view_pending = false;
        self.subscription.change_view(&self.wanted_view())
    }

    /// After a gesture, gives the place of the view, its zoom, or both back to the viewer, if the world allows that.
    fn release_camera(&mut self, place: bool, zoom: bool) -> Result<(), ServiceError> {
        let mut control = self.control.clone();
        let camera = &mut control.camera;
        let place = place && (camera.follow.take().is_some() | camera.view.take().is_some());
        let zoom = zoom && camera.zoom.take().is_some();
        if (place || zoom) && control.navigation == Navigation::None {
            self.set_control(self.control.clone());
        } else if place || zoom {
            self.viewer.release_camera(place, zoom)?;
            self.set_control(control);
        }
        Ok(())
    }

    fn request_view(&mut self, view_request: ViewRequest) {
        (self.view_request, self.is_view_pending) = (view_request, true);
    }

    /// Passes input to the world. If the world's mailbox is full, a pointer move is dropped. Other input could be a
    /// release, which must not be lost, so the stream closes instead, and that releases all keys and buttons.
    fn send_input(&self, input: Input) -> Result<(), ServiceError> {
        let is_move = matches!(input, Input::Pointer { action: PointerAction::Move, .. });
        match self.viewer.send_input(input) {
            Err(ServiceError::MailboxFull) if is_move => Ok(()),
            outcome => outcome,
        }
    }
}
