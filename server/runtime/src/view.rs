//! A world as a stream sees it: frames come out, and viewers and their input go in.
//!
//! The runtime implements these traits for the worlds of this server, and the cluster for worlds on any node.

use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};

use futures_util::future::BoxFuture;
use spritecast_engine::{Audience, Layers, View, ViewerCamera, spec::Name};
use spritecast_protocol::{Area, MAX_PICTURE_PIXELS, Scale, ViewList, WorldRect, Zoom, picture_size};
use tokio::sync::watch;

use crate::{
    error::ServiceError,
    session::{Arrival, ViewerNotice, ViewerSession},
    sound::FrameSounds,
};

/// What a viewer asks to see, which may depend on the world's size.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ViewRequest {
    pub area: Area,
    pub follow: Option<Name>,
    /// Whether following may take the view past the world's edges.
    pub is_unclamped: bool,
    pub scale: Scale,
    /// The viewer whose private objects are part of the list.
    pub viewer: Option<Name>,
    /// If set, the view is cropped so that its picture at this zoom is within the limits.
    pub crop_for: Option<Zoom>,
}

impl ViewRequest {
    /// The request with what has been set on a viewer in the place of its own values.
    pub fn overridden_by(&self, camera: &ViewerCamera) -> Self {
        let scale = camera.zoom.map_or(self.scale, |zoom| Scale::Zoom(zoom.get()));
        let area = match camera.view {
            Some(view) => Area::Rect(view.0),
            None if self.area == Area::World => Area::default_for(scale),
            None => self.area,
        };
        let follow = camera.follow.clone().or(self.follow.clone().filter(|_| camera.view.is_none()));
        // Neither the viewer nor whoever set the camera has checked what the two ask for together.
        let is_mixed = camera.view.is_some() != camera.zoom.is_some();
        let crop_for = if let (true, Scale::Zoom(zoom)) = (is_mixed, scale) { Some(zoom) } else { None };
        Self {
            area,
            is_unclamped: follow.is_some() && !camera.clamp,
            follow,
            scale,
            viewer: self.viewer.clone(),
            crop_for,
        }
    }

    /// The view that this request means in a world of the given size.
    pub fn resolve(&self, world_size: [u32; 2]) -> View {
        let mut rect = self.area.resolve(world_size);
        if let Some(zoom) = self.crop_for.filter(|&zoom| picture_size(rect, Scale::Zoom(zoom)).is_err()) {
            let side = ((MAX_PICTURE_PIXELS.isqrt() - 1) as f64 / zoom.get()) as u32;
            rect = WorldRect::new(rect.x(), rect.y(), rect.width().min(side), rect.height().min(side));
        }
        View {
            rect,
            follow: self.follow.clone(),
            is_unclamped: self.is_unclamped,
            scale: self.scale.class(),
            audience: self.viewer.clone().map_or_else(Audience::default, Audience::Viewer),
        }
    }
}

/// One view of a world at one moment.
#[derive(Clone, Debug)]
pub struct Frame {
    /// While the world is unchanged the same list is sent again, so its own tick may be older than `tick`.
    pub list: ViewList,
    /// What the viewers whom the view names have beside the list.
    pub layers: Arc<Layers>,
    /// Whether the world has private objects, so that a shared view has to name its viewers.
    pub has_private: bool,
    pub sounds: Arc<FrameSounds>,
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
