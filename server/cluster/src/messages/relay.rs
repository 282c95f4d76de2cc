//! Frames and viewers' input, as they pass between a world's owner and the node that the viewers are connected to.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spritecast_engine::{
    Audience, View,
    spec::{Input, Name, ViewerPatch},
};
use spritecast_protocol::{ScaleClass, WorldRect};
use spritecast_runtime::FrameSounds;
use spritecast_runtime::{Arrival, ViewerNotice};

/// The view that a subscriber wants. The owner answers each request for a view with a frame.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct RelayViewRequest {
    /// Counts the subscriber's requests. A frame names the one that it answers.
    pub serial: u64,
    /// The corner, the size, and the object to follow. `None` while nobody watches.
    view: Option<([i32; 2], [u32; 2], Option<Name>)>,
    /// The scales that the view is drawn at, unless they are the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    scale: Option<(u64, [u32; 2])>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    unclamped: bool,
    /// The viewer whose private objects are part of the list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    viewer: Option<Name>,
    /// The viewers whose private objects come as layers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    members: Vec<Name>,
}

impl RelayViewRequest {
    /// Turns this into the subscriber's next request.
    pub fn advance(&mut self, view: Option<&View>) {
        self.serial += 1;
        self.unclamped = view.is_some_and(|view| view.is_unclamped);
        self.viewer = view.and_then(|view| view.audience.viewer().cloned());
        self.members = view.map_or_else(Vec::new, |view| view.audience.members().to_vec());
        self.scale =
            view.map(|view| view.scale).filter(|&scale| scale != ScaleClass::default()).map(ScaleClass::to_numbers);
        self.view =
            view.map(|View { rect, follow, .. }| ([rect.x(), rect.y()], [rect.width(), rect.height()], follow.clone()));
    }

    /// Makes this a request for no view.
    pub fn clear_view(&mut self) {
        self.view = None;
    }

    pub fn view(&self) -> Option<View> {
        let ([x, y], [width, height], follow) = self.view.clone()?;
        Some(View {
            rect: WorldRect::new(x, y, width, height),
            follow,
            is_unclamped: self.unclamped,
            audience: self.viewer.clone().map_or_else(|| Audience::Shared(self.members[..].into()), Audience::Viewer),
            scale: self.scale.map(ScaleClass::from_numbers).unwrap_or_default(),
        })
    }
}

/// What an owner sends to the subscriber of a view.
#[derive(Serialize, Deserialize)]
pub(crate) enum FrameMessage {
    /// The bytes are a message of the codec that does not complete a frame.
    #[serde(rename = "More")]
    Partial,
    /// The bytes are the codec's message that completes a frame, or are empty if the picture has not changed.
    Frame {
        serial: u64,
        tick: u64,
        paused: bool,
        resets: u64,
        halts: u64,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        has_private: bool,
        /// Only if they have changed since the last frame.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        sounds: Option<Arc<FrameSounds>>,
    },
    /// The bytes are a `layer` message for this viewer, or a part of one. Like the next two, it counts from the next
    /// frame on, and comes only if the request has `members`.
    Layer(Name),
    /// The viewer's picture cannot be made of the shared list and a layer.
    NeedsOwnList(Name),
    /// The viewer's picture is the shared list again.
    LayerEnded(Name),
    /// The world has failed. Frames come again if it is replaced.
    Failed,
    Deleted,
}

/// What a viewer has done. The number identifies the viewer on the node that it is connected to.
#[derive(Serialize, Deserialize)]
pub(crate) enum ViewerUpdate {
    Join(u64, Arrival),
    Input(u64, Input),
    Leave(u64),
    /// Only ever follows a [`ViewerNotice`], so an owner of the first release gets none.
    Camera(u64, ViewerPatch),
}

/// What an owner sends to a node that viewers are connected to.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum OwnerMessage {
    Ack(ViewerAck),
    /// By the viewers' numbers. Those that a list of updates has caused come before its acknowledgement.
    Notices(Vec<(u64, ViewerNotice)>),
}

/// The state of a world after it has applied a list of [`ViewerUpdate`]s.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum ViewerAck {
    #[serde(rename = "Sound")]
    Applied,
    Failed,
    Deleted,
}
