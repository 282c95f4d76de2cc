//! Tells the owner of a world which viewers are connected to this node, and passes their input on. When the world
//! moves, the viewers join it again on the new owner.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Arc, Mutex},
};

use futures_util::future::BoxFuture;
use spritecast_engine::spec::{Input, ViewerPatch};
use spritecast_runtime::{
    Arrival, ServiceError, ViewerNotice, ViewerPermit, ViewerSession,
    limits::{OWNER_WAIT, QUEUED_JOBS},
    lock,
};
use tokio::{
    select,
    sync::{Notify, oneshot, watch},
    time::timeout,
};

use super::{
    resolver::{Owner, OwnerResolver, ReconnectDelay, Unreachable},
    viewer_host::{BATCH_SIZE, ViewerHost},
};
use crate::{
    messages::{OwnerMessage, RpcCall, ViewerAck, ViewerUpdate},
    ownership::OwnedWorld,
    rpc::RpcStream,
};

/// A handle to the task that talks to the owner. The task ends when this and all its sessions are dropped.
pub(super) struct ViewerProxy {
    shared: Arc<Shared>,
}

struct Shared {
    resolver: Arc<OwnerResolver>,
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    /// By the number of the viewer's permit.
    viewers: BTreeMap<u64, ProxiedViewer>,
    /// Empty while there is no connection to an owner.
    updates: VecDeque<ViewerUpdate>,
    is_connected: bool,
    is_proxy_dropped: bool,
}

struct ProxiedViewer {
    arrival: Arrival,
    notices: watch::Sender<ViewerNotice>,
    /// Present until an owner has first answered the viewer's joining.
    ack: Option<oneshot::Sender<ViewerAck>>,
}

/// One viewer's membership of a world on any node. Dropping it makes the viewer leave.
pub(super) struct RelayedSession {
    shared: Arc<Shared>,
    permit: ViewerPermit,
    ack: oneshot::Receiver<ViewerAck>,
}

impl ViewerProxy {
    pub fn start(resolver: Arc<OwnerResolver>) -> Self {
        let shared = Arc::new(Shared { resolver, state: Mutex::default(), changed: Notify::new() });
        tokio::spawn(Arc::clone(&shared).run());
        Self { shared }
    }

    pub fn join(&self, permit: ViewerPermit, arrival: Arrival, notices: watch::Sender<ViewerNotice>) -> RelayedSession {
        let (ack_sender, ack) = oneshot::channel();
        self.shared.update(|state| {
            state.queue(ViewerUpdate::Join(permit.number, arrival.clone()));
            state.viewers.insert(permit.number, ProxiedViewer { arrival, notices, ack: Some(ack_sender) });
        });
        RelayedSession { shared: Arc::clone(&self.shared), permit, ack }
    }
}

impl Drop for ViewerProxy {
    fn drop(&mut self) {
        self.shared.update(|state| state.is_proxy_dropped = true);
    }
}

impl ViewerSession for RelayedSession {
    fn accepted(&mut self) -> BoxFuture<'_, Result<(), ServiceError>> {
        Box::pin(async {
            match timeout(OWNER_WAIT, &mut self.ack).await {
                Ok(Ok(ViewerAck::Applied)) => Ok(()),
                Ok(Ok(ViewerAck::Failed)) => Err(ServiceError::Failed),
                Ok(Ok(ViewerAck::Deleted)) => Err(ServiceError::NoWorld(self.shared.resolver.world.clone())),
                _ => Err(ServiceError::NoOwner),
            }
        })
    }

    /// Input is lost while the world has no owner.
    fn send_input(&self, input: Input) -> Result<(), ServiceError> {
        let Some(input) = input.for_level(self.shared.resolver.owner_level().unwrap_or_default()) else {
            return Ok(());
        };
        self.shared.update(|state| state.queue_if_room(ViewerUpdate::Input(self.permit.number, input)))
    }

    fn patch_camera(&self, patch: ViewerPatch) -> Result<(), ServiceError> {
        self.shared.update(|state| state.queue_if_room(ViewerUpdate::Camera(self.permit.number, patch)))
    }
}

impl Drop for RelayedSession {
    fn drop(&mut self) {
        self.shared.update(|state| {
            state.viewers.remove(&self.permit.number);
            state.queue(ViewerUpdate::Leave(self.permit.number));
        });
    }
}

impl ProxiedViewer {
    fn acknowledge(&mut self, ack: ViewerAck) {
        self.arrival.is_return = false;
        if let Some(sender) = self.ack.take() {
            sender.send(ack).ok();
        }
    }
}

impl State {
    fn queue(&mut self, update: ViewerUpdate) {
        if self.is_connected {
            self.updates.push_back(update);
        }
    }

    fn queue_if_room(&mut self, update: ViewerUpdate) -> Result<(), ServiceError> {
        if self.updates.len() >= QUEUED_JOBS {
            return Err(ServiceError::MailboxFull);
        }
        self.queue(update);
        Ok(())
    }

    fn deliver(&self, notices: Vec<(u64, ViewerNotice)>) {
        for (number, notice) in notices {
            if let Some(viewer) = self.viewers.get(&number) {
                viewer.notices.send_replace(notice);
            }
        }
    }

    fn is_finished(&self) -> bool {
        self.is_proxy_dropped && self.viewers.is_empty()
    }

    /// Has all viewers join. Those who had joined before release their keys and buttons, since input may have been
    /// lost.
    fn connect(&mut self) {
        self.is_connected = true;
        for (&number, ProxiedViewer { arrival, ack, notices: _ }) in &self.viewers {
            self.updates.push_back(ViewerUpdate::Join(number, arrival.clone()));
            if ack.is_none() {
                self.updates.push_back(ViewerUpdate::Input(number, Input::Blur {}));
            }
        }
    }

    fn disconnect(&mut self) {
        self.is_connected = false;
        self.updates = VecDeque::new();
    }

    /// The oldest updates, if any. `None` once the proxy is finished.
    fn take_batch(&mut self) -> Option<Vec<ViewerUpdate>> {
        let count = self.updates.len().min(BATCH_SIZE);
        (!self.is_finished()).then(|| self.updates.drain(..count).collect())
    }
}

impl Shared {
    /// Changes the state, and wakes the task.
    fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut lock(&self.state));
        self.changed.notify_one();
        result
    }

    async fn run(self: Arc<Self>) {
        let mut delay = ReconnectDelay::new();
        while !lock(&self.state).is_finished() {
            delay.wait().await;
            let result = match self
                .resolver
                .connect(|world, incarnation| RpcCall::Viewers { world, incarnation, notices: true })
                .await
            {
                Ok(owner) => self.send_updates(Connection::new(owner)).await,
                Err(reason) => Err(reason),
            };
            let state = &mut *lock(&self.state);
            state.disconnect();
            if result == Err(Unreachable::Deleted) {
                self.resolver.mark_deleted();
                for viewer in state.viewers.values_mut() {
                    viewer.acknowledge(ViewerAck::Deleted);
                }
            }
        }
    }

    /// Sends updates until the proxy is finished. One batch is in flight at a time, while the next one gathers.
    async fn send_updates(&self, mut connection: Connection) -> Result<(), Unreachable> {
        lock(&self.state).connect();
        loop {
            let Some(batch) = lock(&self.state).take_batch() else { return Ok(()) };
            if batch.is_empty() {
                select! {
                    () = self.changed.notified() => {}
                    notices = connection.next_notices() => lock(&self.state).deliver(notices?),
                }
                continue;
            }
            let joined: Vec<_> = batch
                .iter()
                .filter_map(|update| if let ViewerUpdate::Join(number, _) = update { Some(*number) } else { None })
                .collect();
            let ack = connection.send(batch, &self.state).await?;
            if ack == ViewerAck::Deleted {
                return Err(Unreachable::Deleted);
            }
            for number in joined {
                if let Some(viewer) = lock(&self.state).viewers.get_mut(&number) {
                    viewer.acknowledge(ack);
                }
            }
        }
    }
}

/// The way to the [`ViewerHost`] on the world's owner.
enum Connection {
    Local(ViewerHost, Arc<OwnedWorld>),
    Remote(RpcStream),
}

impl Connection {
    fn new(owner: Owner) -> Self {
        match owner {
            Owner::Local(world, owned) => Self::Local(ViewerHost::new(world), owned),
            Owner::Remote(stream) => Self::Remote(stream),
        }
    }

    /// Sends a batch, and waits for its acknowledgement. The notices that come before that go to `state`.
    async fn send(&mut self, batch: Vec<ViewerUpdate>, state: &Mutex<State>) -> Result<ViewerAck, Unreachable> {
        match self {
            Self::Local(host, _) => {
                let ack = host.apply(batch).await?;
                lock(state).deliver(host.take_notices());
                Ok(ack)
            }
            Self::Remote(stream) => {
                // An owner that has closed the stream may have sent the reason first.
                stream.send(&batch, &[]).await.ok();
                loop {
                    match stream.receive().await?.0 {
                        OwnerMessage::Ack(ack) => return Ok(ack),
                        OwnerMessage::Notices(notices) => lock(state).deliver(notices),
                    }
                }
            }
        }
    }

    /// Waits for notices while no batch is in flight. The future is safe to cancel.
    async fn next_notices(&self) -> Result<Vec<(u64, ViewerNotice)>, Unreachable> {
        match self {
            Self::Local(host, owned) => select! {
                () = host.notified() => Ok(host.take_notices()),
                () = owned.ended() => Err(Unreachable::Transient),
            },
            Self::Remote(stream) => match stream.receive().await?.0 {
                OwnerMessage::Notices(notices) => Ok(notices),
                OwnerMessage::Ack(ViewerAck::Deleted) => Err(Unreachable::Deleted),
                OwnerMessage::Ack(_) => Err(Unreachable::Transient),
            },
        }
    }
}
