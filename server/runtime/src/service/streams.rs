//! Admits viewers to a world, on this server or on any node of its cluster.

use std::sync::Arc;

use spritecast_engine::{
    Viewer,
    spec::{Input, Name},
};

use spritecast_protocol::WorldRect;

use super::{WorldService, request::Request};
use crate::{
    caller::{Caller, Role, RoleTooLow},
    error::ServiceError,
    view::{ViewSource, ViewerSession},
};

/// A viewer who is in a world. Dropping it makes the viewer leave.
pub struct JoinedViewer {
    session: Box<dyn ViewerSession>,
    caller: Caller,
}

impl WorldService {
    /// The source of frames for the request's world. A world of this server that has failed is refused.
    pub async fn view_source(&self, request: &Request) -> Result<ViewSource, ServiceError> {
        request.caller.require(Role::View)?;
        if let Some(remote) = &self.remote {
            let link = Arc::clone(remote).link(request.world.clone()).await?;
            return Ok(ViewSource { link, world: request.world.clone() });
        }
        let world = self.inner.registry.get(&request.world)?;
        world.read(|_| ()).await?;
        Ok(ViewSource { link: world.0, world: request.world.clone() })
    }
}

impl ViewSource {
    /// The world's width and height.
    pub async fn world_size(&self) -> Result<[u32; 2], ServiceError> {
        Ok(self.watch(WorldRect::new(0, 0, 1, 1).into())?.next().await?.list.world_size)
    }

    /// Adds the caller to the world as a viewer. It has the caller's name, or else this one.
    pub fn join(&self, caller: &Caller, name: Option<Name>) -> Result<JoinedViewer, ServiceError> {
        let session = Arc::clone(&self.link).join(caller.name.clone().or(name))?;
        Ok(JoinedViewer { session, caller: caller.clone() })
    }
}

impl JoinedViewer {
    pub fn viewer(&self) -> &Viewer {
        self.session.viewer()
    }

    /// Waits until the world's owner has accepted the viewer.
    pub async fn accepted(&mut self) -> Result<(), ServiceError> {
        self.session.accepted().await
    }

    /// Fails if the viewer's role does not allow input.
    pub fn check_may_send_input(&self) -> Result<(), RoleTooLow> {
        self.caller.require(Role::Play)
    }

    /// Queues input for the world, in order, without waiting for it to be applied.
    pub fn send_input(&self, input: Input) -> Result<(), ServiceError> {
        self.check_may_send_input()?;
        self.session.send_input(input)
    }
}
