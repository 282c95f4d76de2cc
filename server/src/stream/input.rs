//! A viewer's input as the world wants them.

use spritecast_engine::{
    limits::COORDINATE,
    spec::{Coord, Input, KeyAction, PointerAction, Whole},
};
use spritecast_protocol::{self as protocol, DecodeError, Pointer, WorldRect};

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
    // A pen's eraser and a mouse's further buttons are unknown to the world, but they are no fault.
    let button = Whole::new(pointer.button.min(4).into());
    let buttons = Whole::new((pointer.buttons & 31).into());
    let (delta, origin) = (pointer.delta.map(f64::from).map(coord), origin.map(coord));
    Input::Pointer { action, x, y, button, buttons, delta, origin }
}

pub(super) fn key(code: &str, down: bool) -> Result<Input, DecodeError> {
    let code = code.parse().map_err(|_| DecodeError::Malformed("a key's code is no name"))?;
    Ok(Input::Key { action: if down { KeyAction::Down } else { KeyAction::Up }, code })
}
