//! Converts the input messages of the stream protocol into the engine's input.

use spritecast_engine::{
    limits::COORDINATE,
    spec::{Coord, Input, KeyAction, Modifiers, PointerAction, PointerId, Positive, TypedText, Whole},
};
use spritecast_protocol::{self as protocol, Camera, DecodeError, Pointer, PointerDetails, WorldRect, Zoom};

/// A position is rounded to this fraction of a pixel, so that events have short numbers.
const PRECISION: f64 = 256.0;

/// Also translates the position from the pixels of the picture of `view` to the coordinates of the world.
pub(super) fn pointer(pointer: Pointer, details: PointerDetails, view: WorldRect, camera: Camera) -> Input {
    let coord = |value: f64| Coord::new(value.clamp(-COORDINATE, COORDINATE)).unwrap_or_default();
    let unzoomed =
        |zoom: Zoom| pointer.position.map(|pixel| (f64::from(pixel) / zoom.get() * PRECISION).round() / PRECISION);
    let (corner, in_view, on_screen) =
        ([view.x(), view.y()].map(f64::from), unzoomed(camera.zoom), unzoomed(camera.screen_zoom));
    let [x, y] = [0, 1].map(|axis| Some(coord(corner[axis] + in_view[axis])));
    // The point of the world from which the pointer is as far as it is from 0,0 of the fixed screens.
    let origin = [0, 1].map(|axis| corner[axis] + in_view[axis] - on_screen[axis]);
    let [zoom, screen_zoom] =
        [camera.zoom, camera.screen_zoom].map(|zoom| Positive::new(zoom.get()).filter(|_| zoom != Zoom::ONE));
    let action = match pointer.action {
        protocol::PointerAction::Down => PointerAction::Down,
        protocol::PointerAction::Up => PointerAction::Up,
        protocol::PointerAction::Move => PointerAction::Move,
        protocol::PointerAction::Wheel => PointerAction::Wheel,
        protocol::PointerAction::Leave => PointerAction::Leave,
    };
    // The engine knows five buttons. Further ones, such as a pen's eraser, are clamped or masked, and are no error.
    let button = Whole::new(pointer.button.min(4).into());
    let buttons = Whole::new((pointer.buttons & 31).into());
    let (delta, origin) = (pointer.delta.map(f64::from).map(coord), origin.map(coord));
    let screen_size = view.size().map(|side| (f64::from(side) * camera.zoom.get() / camera.screen_zoom.get()).round());
    let screen_size = Positive::new(screen_size[0]).zip(Positive::new(screen_size[1])).map(Into::into);
    let pointer_id = PointerId::new(details.id.into()).filter(|_| details.id > 0);
    let (modifiers, cancelled) = (Modifiers::from_bits(details.modifiers.bits()), details.cancelled);
    Input::Pointer {
        action,
        x,
        y,
        button,
        buttons,
        delta,
        origin,
        zoom,
        screen_zoom,
        screen_size,
        pointer_id,
        modifiers,
        cancelled,
    }
}

pub(super) fn key(code: &str, down: bool, modifiers: protocol::Modifiers) -> Result<Input, DecodeError> {
    let code = code.parse().map_err(|_| DecodeError::Malformed("a key's code is no name"))?;
    let action = if down { KeyAction::Down } else { KeyAction::Up };
    Ok(Input::Key { action, code, modifiers: Modifiers::from_bits(modifiers.bits()) })
}

/// Leaves out the control characters that pasted text may have. `None` if nothing remains.
pub(super) fn text(mut text: String) -> Option<Input> {
    text.retain(TypedText::allows);
    Some(Input::Text { text: text.try_into().ok()? })
}
