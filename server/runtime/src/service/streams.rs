//! Admits viewers to a world, on this server or on any node of its cluster.

use std::{future::pending, sync::Arc};

use spritecast_engine::{
    Viewer,
    spec::{Input, Name, ViewerPatch},
};
use spritecast_protocol::WorldRect;
use tokio::sync::watch;

use super::{WorldService, request::Request};
use crate::{
    caller::{Caller, Role, RoleTooLow},
    error::ServiceError,
    session::{Arrival, ViewerControl, ViewerNotice, ViewerSession},
    view::ViewSource,
};

/// A viewer who is in a world. Dropping it makes the viewer leave.
pub struct JoinedViewer {
    session: Box<dyn ViewerSession>,
    viewer: Viewer,
    notices: watch::Receiver<ViewerNotice>,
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
        Ok(self.watch(WorldRect::new(0, 0, 1, 1).into())?.next().await?.list.world_size())
    }

    /// Adds the caller to the world as the viewer `id`, which `is_return` if it has had that id before. It has the
    /// caller's name, or else this one.
    pub fn join(
        &self,
        caller: &Caller,
        id: Name,
        is_return: bool,
        name: Option<Name>,
    ) -> Result<JoinedViewer, ServiceError> {
        let viewer = Viewer { id, name: caller.name.clone().or(name), role: Some(caller.role.of_viewer()) };
        let (sender, notices) = watch::channel(ViewerNotice::Control(ViewerControl::default()));
        let session = Arc::clone(&self.link).join(Arrival { viewer: viewer.clone(), is_return }, sender)?;
        Ok(JoinedViewer { session, viewer, notices, caller: caller.clone() })
    }
}

impl JoinedViewer {
    pub fn viewer(&self) -> &Viewer {
        &self.viewer
    }

    /// Waits until the world's owner has handled the viewer's arrival, and returns its first notice.
    pub async fn accepted(&mut self) -> Result<ViewerNotice, ServiceError> {
        self.session.accepted().await?;
        Ok(self.notices.borrow_and_update().clone())
    }

    /// Waits for a notice that was not returned yet, skipping all but the newest. The future is safe to cancel.
    pub async fn next_notice(&mut self) -> ViewerNotice {
        if self.notices.changed().await.is_err() {
            pending::<()>().await;
        }
        self.notices.borrow_and_update().clone()
    }

    /// Gives the place of the view, its zoom, or both back to the viewer. Every role may do that.
    pub fn release_camera(&self, place: bool, zoom: bool) -> Result<(), ServiceError> {
        self.session.patch_camera(ViewerPatch::release(place, zoom))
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
