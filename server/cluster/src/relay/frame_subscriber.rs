//! Fetches one view's frames from the owner of a world, and from the next owner when the world moves.

use std::{convert::Infallible, sync::Arc};

use spritecast_engine::Error;
use spritecast_protocol::{Codec, Decoder, Scale, picture_size};
use spritecast_runtime::{
    EncoderPool, Frame, ServiceError, WorldHandle,
    memory::{Category, MemoryBudget, Priority},
};
use tokio::{select, sync::watch};
use tokio_util::sync::CancellationToken;

use super::{
    layers::LayerReceiver,
    resolver::{Owner, OwnerResolver, ReconnectDelay, Unreachable},
    view_watcher::ViewWatcher,
};
use crate::{
    messages::{FrameMessage, RelayViewRequest, RpcCall},
    rpc::{RpcError, RpcStream},
};

/// A longer message may take longer to decode than other views should wait.
const LIGHT_BYTES: usize = 32 * 1024;

/// What the subscribers of one world have in common.
#[derive(Clone)]
pub(super) struct SubscriberContext {
    pub resolver: Arc<OwnerResolver>,
    pub encoders: EncoderPool,
    pub budget: MemoryBudget,
    pub shutdown: CancellationToken,
}

/// The newest frame of a subscriber, or the reason why there is none.
pub(super) struct LatestFrame {
    /// The serial of the [`RelayViewRequest`] that this answers. A final error has the highest, and so answers all.
    pub serial: u64,
    pub frame: Result<Frame, ServiceError>,
}

/// A handle to the task that fetches the frames. The task ends when this and all clones of `latest` are dropped.
pub(super) struct FrameSubscriber {
    pub request: watch::Sender<RelayViewRequest>,
    pub latest: watch::Receiver<LatestFrame>,
}

impl FrameSubscriber {
    /// Starts the task on the encoders' threads, with no view requested.
    pub fn start(context: &SubscriberContext) -> Self {
        let (request, requests) = watch::channel(RelayViewRequest::default());
        let (publisher, latest) = watch::channel(LatestFrame { serial: 0, frame: Err(ServiceError::NoOwner) });
        context.encoders.spawn(Task { context: context.clone(), requests, latest: publisher, connections: 0 }.run());
        Self { request, latest }
    }
}

struct Task {
    context: SubscriberContext,
    requests: watch::Receiver<RelayViewRequest>,
    latest: watch::Sender<LatestFrame>,
    /// The attempts to connect to an owner. Each counts as a reset of the world, which gives viewers a fresh picture.
    connections: u64,
}

impl Task {
    async fn run(mut self) {
        let (shutdown, latest) = (self.context.shutdown.clone(), self.latest.clone());
        let error = select! {
            () = latest.closed() => return,
            () = shutdown.cancelled() => ServiceError::ShuttingDown,
            () = self.fetch_until_deleted() => ServiceError::Deleted,
        };
        latest.send_replace(LatestFrame { serial: u64::MAX, frame: Err(error) });
    }

    async fn fetch_until_deleted(&mut self) {
        let mut delay = ReconnectDelay::new();
        loop {
            delay.wait().await;
            self.connections += 1;
            let owner = self
                .context
                .resolver
                .connect(|world, incarnation| RpcCall::Frames { world, incarnation, vector: true })
                .await;
            // Each owner has to be told the present request.
            self.requests.mark_changed();
            let Err(reason) = match owner {
                Ok(Owner::Local(world, _)) => self.fetch_local(world).await,
                Ok(Owner::Remote(stream)) => self.fetch_remote(stream).await,
                Err(reason) => Err(reason),
            };
            if reason == Unreachable::Deleted {
                return self.context.resolver.mark_deleted();
            }
        }
    }

    async fn fetch_local(&mut self, world: WorldHandle) -> Result<Infallible, Unreachable> {
        let mut watcher = ViewWatcher::new(world);
        loop {
            select! {
                biased;
                frame = watcher.next() => self.publish(watcher.serial(), frame?),
                Ok(()) = self.requests.changed() => watcher.set_request(self.requests.borrow_and_update().clone()),
            }
        }
    }

    async fn fetch_remote(&mut self, stream: RpcStream) -> Result<Infallible, Unreachable> {
        let (codec, known_codec) = watch::channel(None);
        select! {
            result = self.receive_frames(&stream, codec) => result,
            // A failure to send is ignored, so that what arrived before the stream broke is still read.
            Ok(()) = self.send_requests(&stream, known_codec) => Err(Unreachable::Transient),
        }
    }

    /// Sends each new request to the owner, until the subscriber's handle is dropped. An owner of the first release
    /// would draw a view at its full size, so one that is too large for that waits until the `codec` shows the release.
    async fn send_requests(
        &self,
        stream: &RpcStream,
        mut codec: watch::Receiver<Option<Codec>>,
    ) -> Result<(), RpcError> {
        let mut requests = self.requests.clone();
        while requests.changed().await.is_ok() {
            let mut request = requests.borrow_and_update().clone();
            let is_large = request.view().is_some_and(|view| picture_size(view.rect, Scale::default()).is_err());
            if is_large && *codec.wait_for(Option::is_some).await.or(Err(RpcError::Closed))? != Some(Codec::Vector) {
                let message =
                    "the world's owner runs an earlier release, which cannot zoom out so far; upgrade that node";
                self.set_latest(LatestFrame { serial: request.serial, frame: Err(Error::limit(message).into()) });
                request.clear_view();
            }
            stream.send(&request, &[]).await?;
        }
        Ok(())
    }

    /// Sets `codec` when the owner's hello has come.
    async fn receive_frames(
        &self,
        stream: &RpcStream,
        codec: watch::Sender<Option<Codec>>,
    ) -> Result<Infallible, Unreachable> {
        let (mut decoder, mut layers) = (Decoder::for_relay(), LayerReceiver::default());
        let mut last_sounds = Arc::default();
        let reservation = self.context.budget.reservation(Category::Views);
        loop {
            let (message, bytes) = stream.receive().await?;
            let mut is_valid = true;
            let mut decode = || {
                is_valid = match &message {
                    FrameMessage::Partial | FrameMessage::Frame { .. } => {
                        bytes.is_empty() || decoder.feed(&bytes).is_ok()
                    }
                    other => layers.receive(other, &bytes).is_ok(),
                };
            };
            if bytes.len() > LIGHT_BYTES || matches!(message, FrameMessage::Partial) {
                self.context.encoders.run_heavy(&self.context.resolver.world, decode).await;
            } else {
                decode();
            }
            let image_bytes = decoder.image_bytes() + layers.image_bytes();
            if !is_valid || reservation.resize(Priority::Essential, image_bytes as usize).is_err() {
                return Err(Unreachable::Transient);
            }
            match message {
                FrameMessage::Partial => _ = codec.send_replace(decoder.hello().map(|hello| hello.codec)),
                FrameMessage::Layer(_) | FrameMessage::NeedsOwnList(_) | FrameMessage::LayerEnded(_) => {}
                FrameMessage::Frame { serial, tick, paused, resets, halts, has_private, sounds } => {
                    last_sounds = sounds.unwrap_or(last_sounds);
                    let sounds = Arc::clone(&last_sounds);
                    let (list, layers) =
                        (decoder.display_list().ok_or(Unreachable::Transient)?.into(), layers.layers());
                    self.publish(
                        serial,
                        Some(Frame { list, layers, has_private, sounds, tick, paused, resets, halts }),
                    );
                }
                FrameMessage::Failed => self.publish(self.requests.borrow().serial, None),
                FrameMessage::Deleted => return Err(Unreachable::Deleted),
            }
        }
    }

    /// `None` stands for a world that has failed.
    fn publish(&self, serial: u64, frame: Option<Frame>) {
        let frame = frame.map(|frame| Frame { resets: (self.connections << 32) + frame.resets, ..frame });
        self.set_latest(LatestFrame { serial, frame: frame.ok_or(ServiceError::Failed) });
    }

    /// The answer to an earlier request never replaces that to a later one.
    fn set_latest(&self, new: LatestFrame) {
        self.latest.send_if_modified(|latest| {
            let is_newer = new.serial >= latest.serial;
            if is_newer {
                *latest = new;
            }
            is_newer
        });
    }
}
