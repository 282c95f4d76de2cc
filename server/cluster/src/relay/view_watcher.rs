//! Watches a world on this node through whichever view a subscriber has last asked for.

use std::{future::pending, time::Duration};

use spritecast_runtime::{Frame, FrameReceiver, ServiceError, WorldHandle};
use tokio::time::sleep;

use super::resolver::Unreachable;
use crate::messages::RelayViewRequest;

/// The pause before a world whose mailbox is full is asked again.
const BUSY_DELAY: Duration = Duration::from_millis(20);

pub(super) struct ViewWatcher {
    world: WorldHandle,
    request: RelayViewRequest,
    /// `None` until the world has accepted the requested view.
    frames: Option<FrameReceiver>,
}

impl ViewWatcher {
    pub fn new(world: WorldHandle) -> Self {
        Self { world, request: RelayViewRequest::default(), frames: None }
    }

    /// The serial of the request that the frames answer.
    pub fn serial(&self) -> u64 {
        self.request.serial
    }

    pub fn set_request(&mut self, request: RelayViewRequest) {
        self.request = request;
        self.frames = None;
    }

    /// Waits for the next frame, and for ever while no view is requested. `None` if the world has failed, after which
    /// frames come again if it is replaced. The future is safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Frame>, Unreachable> {
        loop {
            match self.receive().await {
                Ok(frame) => return Ok(Some(frame)),
                Err(ServiceError::Failed) => return Ok(None),
                Err(ServiceError::MailboxFull) => sleep(BUSY_DELAY).await,
                Err(ServiceError::Deleted) => return Err(Unreachable::Deleted),
                Err(_) => return Err(Unreachable::Transient),
            }
        }
    }

    async fn receive(&mut self) -> Result<Frame, ServiceError> {
        if let Some(frames) = &mut self.frames {
            return frames.recv().await;
        }
        let Some(view) = self.request.view() else { return pending().await };
        self.frames.insert(self.world.watch(view)?).recv().await
    }
}
