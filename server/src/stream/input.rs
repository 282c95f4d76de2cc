//! Converts the input messages of the stream protocol into the engine's input.

use spritecast_engine::{
    limits::COORDINATE,
    spec::{Coord, Input, KeyAction, PointerAction, Whole},
};
use spritecast_protocol::{self as protocol, DecodeError, Pointer, WorldRect};

/// Also translates the position from the coordinates of `view` to those of the world.
pub(super) fn pointer(pointer: Pointer, view: WorldRect) -> Input {
    let coord = |value: f64| Coord::new(value.clamp(-COORDINATE, COORDINATE)).unwrap_or_default();
    let origin = [view.x(), view.y()].map(f64::from);
    let [x, y] = [0, 1].map(|axis| Some(coord(origin[axis] + f64::from(pointer.position[axis]))));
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
    Input::Pointer { action, x, y, button, buttons, delta, origin }
}

pub(super) fn key(code: &str, down: bool) -> Result<Input, DecodeError> {
    let code = code.parse().map_err(|_| DecodeError::Malformed("a key's code is no name"))?;
    Ok(Input::Key { action: if down { KeyAction::Down } else { KeyAction::Up }, code })
}
