//! Checks the changes that a viewer makes to its view, and says which requests can share a channel.

use spritecast_engine::limits::{COORDINATE, VIEW_SIDE};
use spritecast_protocol::{Area, Codec, Scale, WorldRect, picture_size};
use spritecast_runtime::ViewRequest;

use super::close_reason::CloseReason;

/// The request for a rectangle that a viewer has scrolled to, if the rectangle is within the limits of a view.
pub(super) fn scrolled(rect: WorldRect, scale: Scale) -> Result<ViewRequest, CloseReason> {
    let fits = !rect.is_empty() && rect.width().max(rect.height()) <= VIEW_SIDE && picture_size(rect, scale).is_ok();
    let is_in_range = [rect.x(), rect.y()].iter().all(|&edge| f64::from(edge).abs() <= COORDINATE);
    if fits && is_in_range {
        Ok(ViewRequest { area: Area::Rect(rect), scale, ..ViewRequest::default() })
    } else {
        Err(CloseReason::BadView)
    }
}

/// The same request at another scale. `shown` is the view that the viewer has at present, if it has one.
pub(super) fn rescaled(
    request: &ViewRequest,
    scale: Scale,
    shown: Option<WorldRect>,
) -> Result<ViewRequest, CloseReason> {
    let view = if let Area::Rect(rect) = request.area { Some(rect) } else { shown };
    match view.is_none_or(|view| picture_size(view, scale).is_ok()) {
        true => Ok(ViewRequest { scale, ..request.clone() }),
        false => Err(CloseReason::BadView),
    }
}

/// The request of the channel that serves a viewer. `vector` viewers draw for themselves, so one channel serves all the
/// scales of a class.
pub(super) fn for_channel(request: &ViewRequest, codec: Codec) -> ViewRequest {
    let scale = if codec == Codec::Vector { request.scale.class().largest() } else { request.scale };
    ViewRequest { scale, ..request.clone() }
}
