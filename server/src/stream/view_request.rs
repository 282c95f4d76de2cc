//! The view that a viewer has asked for, which may depend on the world's size.

use spritecast_engine::{
    View,
    limits::{COORDINATE, DEFAULT_VIEW, VIEW_PIXELS, VIEW_SIDE},
    spec::Name,
};
use spritecast_protocol::WorldRect;

use super::close_reason::CloseReason;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ViewRequest {
    /// `None` asks for the default view, which changes with the world's size.
    pub rect: Option<WorldRect>,
    pub follow: Option<Name>,
}

impl ViewRequest {
    /// The request for a rectangle that a viewer has scrolled to, if the rectangle is within the limits of a view.
    pub(super) fn scrolled(rect: WorldRect) -> Result<Self, CloseReason> {
        let fits = !rect.is_empty() && rect.width().max(rect.height()) <= VIEW_SIDE && rect.area() <= VIEW_PIXELS;
        let is_in_range = [rect.x(), rect.y()].iter().all(|&edge| f64::from(edge).abs() <= COORDINATE);
        if fits && is_in_range { Ok(Self { rect: Some(rect), follow: None }) } else { Err(CloseReason::BadView) }
    }

    /// The view that this request means in a world of the given size.
    pub(super) fn resolve(&self, world_size: [u32; 2]) -> View {
        let [width, height] = [0, 1].map(|axis| world_size[axis].min(DEFAULT_VIEW[axis]));
        View { rect: self.rect.unwrap_or(WorldRect::new(0, 0, width, height)), follow: self.follow.clone() }
    }
}
