//! On the owner of a world: holds the sessions of the viewers that are connected to one node, and applies their input.

use std::{collections::HashMap, convert::Infallible, sync::Arc};

use spritecast_engine::spec::Name;
use spritecast_runtime::{LocalSession, ServiceError, WorldHandle};
use tokio::select;

use super::resolver::{Unreachable, open_local};
use crate::{
    messages::{ViewerAck, ViewerUpdate},
    ownership::OwnedWorlds,
    rpc::{RpcError, RpcStream},
};

/// Dropping it makes all its viewers leave.
pub(super) struct ViewerHost {
    world: WorldHandle,
    /// By the viewer's number on its own node.
    sessions: HashMap<u64, LocalSession>,
}

impl ViewerHost {
    pub fn new(world: WorldHandle) -> Self {
        Self { world, sessions: HashMap::new() }
    }

    /// Queues the updates, and waits until the world has applied them. That wait bounds the world's mailbox.
    pub async fn apply(&mut self, updates: Vec<ViewerUpdate>) -> Result<ViewerAck, Unreachable> {
        for update in updates {
            match update {
                ViewerUpdate::Join(number, viewer) => {
                    self.sessions.insert(number, self.world.join_relayed(viewer));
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

    async fn serve(&mut self, stream: &RpcStream) -> Result<Infallible, Unreachable> {
        loop {
            let (updates, _) = stream.receive().await?;
            let ack = self.apply(updates).await?;
            stream.send(&ack, &[]).await?;
        }
    }
}

/// Hosts another node's viewers until the world ends here or the stream breaks.
pub(crate) async fn serve_viewers(
    worlds: &Arc<OwnedWorlds>,
    stream: RpcStream,
    world: &Name,
    incarnation: u64,
) -> Result<(), RpcError> {
    let (mut host, owned) = match open_local(worlds, world, incarnation).await {
        Ok((world, owned)) => (ViewerHost::new(world), owned),
        Err(Unreachable::Deleted) => return stream.send(&ViewerAck::Deleted, &[]).await,
        Err(Unreachable::Transient) => return Ok(()),
    };
    select! {
        _ = host.serve(&stream) => Ok(()),
        () = owned.ended() => Ok(()),
    }
}
