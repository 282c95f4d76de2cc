//! A viewer's membership of a world: how it begins, and what passes between the two meanwhile.
//!
//! The nodes of a cluster send these types to each other, so their serialised names must not change.

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use spritecast_engine::{
    Viewer, ViewerCamera,
    spec::{Input, Navigation, ViewerPatch},
};

use crate::error::ServiceError;

/// A viewer who asks to join a world.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Arrival {
    #[serde(flatten)]
    pub viewer: Viewer,
    /// It has had its id on an earlier connection.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_return: bool,
}

/// What a world has set on one viewer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ViewerControl {
    pub camera: ViewerCamera,
    pub navigation: Navigation,
}

/// What a world tells a viewer's session. Each notice makes the earlier ones needless.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ViewerNotice {
    Control(ViewerControl),
    /// The viewer has returned on another connection, which ends this session.
    Replaced,
    /// The viewer has returned too late, and has not joined.
    Expired,
}

/// One viewer's membership of a world. Dropping it makes the viewer leave.
pub trait ViewerSession: Send + Sync {
    /// Waits until the world's owner has handled the viewer's arrival, and its first notice has come.
    fn accepted(&mut self) -> BoxFuture<'_, Result<(), ServiceError>>;

    /// Queues input for the world, in order, without waiting for it to be applied.
    fn send_input(&self, input: Input) -> Result<(), ServiceError>;

    /// Queues a change of the viewer's own camera, in order with its input.
    fn patch_camera(&self, patch: ViewerPatch) -> Result<(), ServiceError>;
}
