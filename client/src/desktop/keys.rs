//! Collects key presses and releases in order, and maps minifb's keys to the DOM's key codes.

use std::{cell::RefCell, rc::Rc};

use minifb::{InputCallback, Key};

/// The key events that minifb has reported. Polling which keys are down would miss a tap between two polls.
#[derive(Clone, Default)]
pub(super) struct KeyQueue(Rc<RefCell<Vec<(Key, bool)>>>);

impl KeyQueue {
    /// Takes the events since the last call: a key, and `true` for a press. Auto-repeat shows as further presses.
    pub fn take(&self) -> Vec<(Key, bool)> {
        self.0.take()
    }
}

impl InputCallback for KeyQueue {
    fn add_char(&mut self, _: u32) {}

    fn set_key_state(&mut self, key: Key, down: bool) {
        self.0.borrow_mut().push((key, down));
    }
}

/// The key's name as in the DOM's `KeyboardEvent.code`.
pub(super) fn dom_code(key: Key) -> Option<&'static str> {
    Some(match key {
        Key::Key0 => "Digit0",
        Key::Key1 => "Digit1",
        Key::Key2 => "Digit2",
        Key::Key3 => "Digit3",
        Key::Key4 => "Digit4",
        Key::Key5 => "Digit5",
        Key::Key6 => "Digit6",
        Key::Key7 => "Digit7",
        Key::Key8 => "Digit8",
        Key::Key9 => "Digit9",
        Key::A => "KeyA",
        Key::B => "KeyB",
        Key::C => "KeyC",
        Key::D => "KeyD",
        Key::E => "KeyE",
        Key::F => "KeyF",
        Key::G => "KeyG",
        Key::H => "KeyH",
        Key::I => "KeyI",
        Key::J => "KeyJ",
        Key::K => "KeyK",
        Key::L => "KeyL",
        Key::M => "KeyM",
        Key::N => "KeyN",
        Key::O => "KeyO",
        Key::P => "KeyP",
        Key::Q => "KeyQ",
        Key::R => "KeyR",
        Key::S => "KeyS",
        Key::T => "KeyT",
        Key::U => "KeyU",
        Key::V => "KeyV",
        Key::W => "KeyW",
        Key::X => "KeyX",
        Key::Y => "KeyY",
        Key::Z => "KeyZ",
        Key::F1 => "F1",
        Key::F2 => "F2",
        Key::F3 => "F3",
        Key::F4 => "F4",
        Key::F5 => "F5",
        Key::F6 => "F6",
        Key::F7 => "F7",
        Key::F8 => "F8",
        Key::F9 => "F9",
        Key::F10 => "F10",
        Key::F11 => "F11",
        Key::F12 => "F12",
        Key::F13 => "F13",
        Key::F14 => "F14",
        Key::F15 => "F15",
        Key::Down => "ArrowDown",
        Key::Left => "ArrowLeft",
        Key::Right => "ArrowRight",
        Key::Up => "ArrowUp",
        Key::Backquote => "Backquote",
        Key::Backslash => "Backslash",
        Key::Comma => "Comma",
        Key::Equal => "Equal",
        Key::Minus => "Minus",
        Key::Period => "Period",
        Key::Semicolon => "Semicolon",
        Key::Slash => "Slash",
        Key::Backspace => "Backspace",
        Key::Delete => "Delete",
        Key::End => "End",
        Key::Enter => "Enter",
        Key::Escape => "Escape",
        Key::Home => "Home",
        Key::Insert => "Insert",
        Key::PageDown => "PageDown",
        Key::PageUp => "PageUp",
        Key::Pause => "Pause",
        Key::Space => "Space",
        Key::Tab => "Tab",
        Key::NumLock => "NumLock",
        Key::CapsLock => "CapsLock",
        Key::ScrollLock => "ScrollLock",
        Key::Apostrophe => "Quote",
        Key::Menu => "ContextMenu",
        Key::LeftBracket => "BracketLeft",
        Key::RightBracket => "BracketRight",
        Key::LeftShift => "ShiftLeft",
        Key::RightShift => "ShiftRight",
        Key::LeftCtrl => "ControlLeft",
        Key::RightCtrl => "ControlRight",
        Key::LeftAlt => "AltLeft",
        Key::RightAlt => "AltRight",
        Key::LeftSuper => "MetaLeft",
        Key::RightSuper => "MetaRight",
        Key::NumPad0 => "Numpad0",
        Key::NumPad1 => "Numpad1",
        Key::NumPad2 => "Numpad2",
        Key::NumPad3 => "Numpad3",
        Key::NumPad4 => "Numpad4",
        Key::NumPad5 => "Numpad5",
        Key::NumPad6 => "Numpad6",
        Key::NumPad7 => "Numpad7",
        Key::NumPad8 => "Numpad8",
        Key::NumPad9 => "Numpad9",
        Key::NumPadDot => "NumpadDecimal",
        Key::NumPadSlash => "NumpadDivide",
        Key::NumPadAsterisk => "NumpadMultiply",
        Key::NumPadMinus => "NumpadSubtract",
        Key::NumPadPlus => "NumpadAdd",
        Key::NumPadEnter => "NumpadEnter",
        Key::Unknown | Key::Count => return None,
    })
}
