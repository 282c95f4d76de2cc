//! On the owner of a world: holds the sessions of the viewers that are connected to one node, applies their input,
//! and passes the world's notices back.

use std::{
    collections::{BTreeMap, HashMap},
    convert::Infallible,
    sync::{Arc, Mutex},
};

use spritecast_engine::spec::Name;
use spritecast_runtime::{LocalSession, ServiceError, ViewerNotice, ViewerSession, WorldHandle, lock};
use tokio::{select, sync::Notify};

use super::resolver::{Unreachable, open_local};
use crate::{
    messages::{OwnerMessage, ViewerAck, ViewerUpdate},
    ownership::OwnedWorlds,
    rpc::{RpcError, RpcStream},
};

/// The most updates or notices in one message.
pub(super) const BATCH_SIZE: usize = 256;

/// Dropping it makes all its viewers leave.
pub(super) struct ViewerHost {
    world: WorldHandle,
    /// By the viewer's number on its own node.
    sessions: HashMap<u64, LocalSession>,
    notices: Arc<Notices>,
}

/// The notices that have yet to be passed on.
#[derive(Default)]
struct Notices {
    /// The newest for each viewer's number.
    waiting: Mutex<BTreeMap<u64, ViewerNotice>>,
    added: Notify,
}

impl ViewerHost {
    pub fn new(world: WorldHandle) -> Self {
        Self { world, sessions: HashMap::new(), notices: Arc::default() }
    }

    pub fn take_notices(&self) -> Vec<(u64, ViewerNotice)> {
        std::mem::take(&mut *lock(&self.notices.waiting)).into_iter().collect()
    }

    /// Waits until there may be notices to take. The future is safe to cancel.
    pub async fn notified(&self) {
        self.notices.added.notified().await;
    }

    /// Queues the updates, and waits until the world has applied them. That wait bounds the world's mailbox.
    pub async fn apply(&mut self, updates: Vec<ViewerUpdate>) -> Result<ViewerAck, Unreachable> {
        for update in updates {
            match update {
                ViewerUpdate::Join(number, arrival) => {
                    let notices = Arc::clone(&self.notices);
                    let notify = move |notice| {
                        lock(&notices.waiting).insert(number, notice);
                        notices.added.notify_one();
                    };
                    self.sessions.insert(number, self.world.join_relayed(arrival, notify));
                }
                ViewerUpdate::Camera(number, patch) => {
                    if let Some(session) = self.sessions.get(&number) {
                        session.patch_camera(patch).ok();
                    }
                }
                ViewerUpdate::Input(number, input) => {
                    if let Some(session) = self.sessions.get(&number) {
                        session.force_input(input);
                    }
                }
                ViewerUpdate::Leave(number) => {
                    self.sessions.remove(&number);
                }
            }
        }
        match self.world.barrier().await {
            Ok(()) => Ok(ViewerAck::Applied),
            Err(ServiceError::Failed) => Ok(ViewerAck::Failed),
            Err(ServiceError::Deleted) => Ok(ViewerAck::Deleted),
            Err(_) => Err(Unreachable::Transient),
        }
    }

    async fn serve(&mut self, stream: &RpcStream, sends_notices: bool) -> Result<Infallible, Unreachable> {
        loop {
            let updates = select! {
                received = stream.receive::<Vec<ViewerUpdate>>() => Some(received?.0),
                () = self.notified() => None,
            };
            let ack = match updates {
                Some(updates) => Some(self.apply(updates).await?),
                None => None,
            };
            let notices = self.take_notices();
            if sends_notices {
                for batch in notices.chunks(BATCH_SIZE) {
                    stream.send(&OwnerMessage::Notices(batch.to_vec()), &[]).await?;
                }
            }
            if let Some(ack) = ack {
                stream.send(&ack, &[]).await?;
            }
        }
    }
}

/// Hosts another node's viewers until the world ends here or the stream breaks.
pub(crate) async fn serve_viewers(
    worlds: &Arc<OwnedWorlds>,
    stream: RpcStream,
    world: &Name,
    incarnation: u64,
    sends_notices: bool,
) -> Result<(), RpcError> {
    let (mut host, owned) = match open_local(worlds, world, incarnation).await {
        Ok((world, owned)) => (ViewerHost::new(world), owned),
        Err(Unreachable::Deleted) => return stream.send(&ViewerAck::Deleted, &[]).await,
        Err(Unreachable::Transient) => return Ok(()),
    };
    select! {
        _ = host.serve(&stream, sends_notices) => Ok(()),
        () = owned.ended() => Ok(()),
    }
}
