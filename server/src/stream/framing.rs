//! What a viewer has asked to see.

use spritecast_engine::{
    View,
    limits::{COORDINATE, DEFAULT_VIEW, VIEW_PIXELS, VIEW_SIDE},
    spec::Name,
};
use spritecast_protocol::WorldRect;

use super::ending::Ending;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Framing {
    /// Without one it is the default view, which changes with the world's size.
    pub rect: Option<WorldRect>,
    pub follow: Option<Name>,
}

impl Framing {
    /// A view that a viewer has scrolled to.
    pub(super) fn scrolled(rect: WorldRect) -> Result<Self, Ending> {
        let fits = !rect.is_empty() && rect.width().max(rect.height()) <= VIEW_SIDE && rect.area() <= VIEW_PIXELS;
        let is_near = [rect.x(), rect.y()].iter().all(|&edge| f64::from(edge).abs() <= COORDINATE);
        if fits && is_near { Ok(Self { rect: Some(rect), follow: None }) } else { Err(Ending::BadView) }
    }

    pub(super) fn view(&self, world_size: [u32; 2]) -> View {
        let [width, height] = [0, 1].map(|axis| world_size[axis].min(DEFAULT_VIEW[axis]));
        View { rect: self.rect.unwrap_or(WorldRect::new(0, 0, width, height)), follow: self.follow.clone() }
    }
}
