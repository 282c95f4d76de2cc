//! A world as a stream sees it: frames come out, and viewers and their input go in.
//!
//! The runtime implements these traits for the worlds of this server, and the cluster for worlds on any node.

use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};

use futures_util::future::BoxFuture;
use spritecast_engine::{View, spec::Name};
use spritecast_protocol::{Area, DisplayList, Scale};
use tokio::sync::watch;

use crate::{
    error::ServiceError,
    session::{Arrival, ViewerNotice, ViewerSession},
};

/// What a viewer asks to see, which may depend on the world's size.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ViewRequest {
    pub area: Area,
    pub follow: Option<Name>,
    pub scale: Scale,
}

impl ViewRequest {
    /// The view that this request means in a world of the given size.
    pub fn resolve(&self, world_size: [u32; 2]) -> View {
        View { rect: self.area.resolve(world_size), follow: self.follow.clone(), scale: self.scale.class() }
    }
}

/// One view of a world at one moment.
#[derive(Clone, Debug)]
pub struct Frame {
    /// While the world is unchanged the same `Arc` is sent again, so the list's own tick may be older than `tick`.
    pub list: Arc<DisplayList>,
    pub tick: u64,
    pub paused: bool,
    /// How often the world has been replaced. Viewers need a whole new picture when it changes.
    pub resets: u64,
    /// How often the world has paused or ended a step. Viewers need a heartbeat when it changes.
    pub halts: u64,
}

/// A connection to one world, local or remote. A world that was deleted and created again needs a new link.
pub trait WorldLink: Send + Sync {
    /// Subscribes to a view. The first frame comes at once, and shows every write that was answered before the call.
    fn watch(self: Arc<Self>, view: View) -> Result<Box<dyn FrameSource>, ServiceError>;

    /// Adds a viewer to the world. `notices` holds the world's latest word to it.
    fn join(
        self: Arc<Self>,
        arrival: Arrival,
        notices: watch::Sender<ViewerNotice>,
    ) -> Result<Box<dyn ViewerSession>, ServiceError>;
}

/// The frames of one view. Dropping it ends the subscription.
pub trait FrameSource: Send {
    /// Waits for a frame that was not returned yet, skipping all but the newest. One comes at least every second. The
    /// future is safe to cancel.
    ///
    /// After [`ServiceError::Failed`], frames come again if the world is replaced. After any other error none do.
    fn next(&mut self) -> BoxFuture<'_, Result<Frame, ServiceError>>;
}

/// A world that a caller has been allowed to watch. Equal sources give the same frames, so streams can share them.
#[derive(Clone)]
pub struct ViewSource {
    pub(crate) link: Arc<dyn WorldLink>,
    pub(crate) world: Name,
}

impl ViewSource {
    pub fn world(&self) -> &Name {
        &self.world
    }

    /// See [`WorldLink::watch`].
    pub fn watch(&self, view: View) -> Result<Box<dyn FrameSource>, ServiceError> {
        Arc::clone(&self.link).watch(view)
    }
}

impl PartialEq for ViewSource {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.link, &other.link)
    }
}

impl Eq for ViewSource {}

impl Hash for ViewSource {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.link).addr().hash(state);
    }
}
