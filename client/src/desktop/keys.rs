//! Collects key presses, releases and typed characters in order, with the keys named by the DOM's codes.

use std::{cell::RefCell, collections::VecDeque, mem::take, rc::Rc};

use minifb::{InputCallback, Key, Window};

#[cfg(all(unix, not(target_os = "macos")))]
use super::x11_keys::X11Keys;

/// Elsewhere than under X11, minifb names keys by their places itself.
#[cfg(not(all(unix, not(target_os = "macos"))))]
enum X11Keys {}

#[cfg(not(all(unix, not(target_os = "macos"))))]
impl X11Keys {
    fn open(_: &Window) -> Option<Self> {
        None
    }

    fn take(&self) -> Vec<(Option<&'static str>, bool)> {
        match *self {}
    }

    fn has_alt_graph(&self) -> bool {
        match *self {}
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum KeyEvent {
    /// A key's code, and `true` for a press. Auto-repeat shows as further presses.
    Key(&'static str, bool),
    Typed(char),
}

/// The events that minifb has reported. Polling which keys are down would miss a tap between two polls.
#[derive(Clone, Default)]
struct Reported(Rc<RefCell<Vec<KeyEvent>>>);

impl InputCallback for Reported {
    fn add_char(&mut self, character: u32) {
        // macOS types keys such as the arrows as characters of this private range.
        let is_text = |character: &char| !character.is_control() && !('\u{f700}'..='\u{f8fe}').contains(character);
        self.0.borrow_mut().extend(char::from_u32(character).filter(is_text).map(KeyEvent::Typed));
    }

    fn set_key_state(&mut self, key: Key, down: bool) {
        self.0.borrow_mut().extend(dom_code(key).map(|code| KeyEvent::Key(code, down)));
    }
}

pub(super) struct Keyboard {
    reported: Reported,
    /// If present, the keys come from here, and only the characters from minifb.
    x11: Option<X11Keys>,
    x11_keys: Vec<(Option<&'static str>, bool)>,
    /// The characters whose keys had not come at the last poll.
    early: VecDeque<char>,
}

impl Keyboard {
    pub fn attach(window: &mut Window) -> Self {
        let reported = Reported::default();
        window.set_input_callback(Box::new(reported.clone()));
        Self { reported, x11: X11Keys::open(window), x11_keys: Vec::new(), early: VecDeque::new() }
    }

    /// Call this just before the window is updated, so that no key is read earlier than its character.
    pub fn prepare(&mut self) {
        self.x11_keys.extend(self.x11.iter().flat_map(X11Keys::take));
    }

    /// Takes the events since the last call.
    pub fn take(&mut self) -> Vec<KeyEvent> {
        let reported = self.reported.0.take();
        if self.x11.is_none() {
            return reported;
        }
        let typed =
            reported.into_iter().filter_map(|it| if let KeyEvent::Typed(typed) = it { Some(typed) } else { None });
        interleave(take(&mut self.x11_keys), typed, &mut self.early)
    }

    /// Whether the right Alt key is AltGr, and so no modifier.
    pub fn has_alt_graph(&self) -> bool {
        self.x11.as_ref().is_some_and(X11Keys::has_alt_graph)
    }
}

/// Puts each character after the press that has typed it, so that it keeps its order with keys such as Backspace. One
/// that is left over waits in `early` for one more call.
fn interleave(
    keys: Vec<(Option<&'static str>, bool)>,
    typed: impl Iterator<Item = char>,
    early: &mut VecDeque<char>,
) -> Vec<KeyEvent> {
    let (mut events, before) = (Vec::new(), early.len());
    early.extend(typed);
    let may_wait = early.len() - before;
    for (code, down) in keys {
        events.extend(code.map(|code| KeyEvent::Key(code, down)));
        if down && code.is_none_or(may_type) {
            events.extend(early.pop_front().map(KeyEvent::Typed));
        }
    }
    events.extend(early.drain(..early.len().saturating_sub(may_wait)).map(KeyEvent::Typed));
    events
}

/// Whether the key of this code types a character in some layout.
fn may_type(code: &str) -> bool {
    let signs = ["Space", "Minus", "Equal", "Semicolon", "Quote", "Backquote", "Backslash", "Comma", "Period", "Slash"];
    let families = ["Key", "Digit", "Bracket", "Intl", "Numpad"];
    signs.contains(&code) || families.iter().any(|family| code.starts_with(family)) && code != "NumpadEnter"
}

/// The key's name as in the DOM's `KeyboardEvent.code`.
fn dom_code(key: Key) -> Option<&'static str> {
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

#[cfg(test)]
mod tests {
    use super::{
        KeyEvent::{Key, Typed},
        *,
    };

    #[test]
    fn characters_keep_their_order_with_keys_however_the_polls_divide_them() {
        let mut early = VecDeque::new();
        let presses = |codes: &[&'static str]| codes.iter().map(|&code| (Some(code), true)).collect();
        assert_eq!(interleave(presses(&["KeyQ"]), "ab".chars(), &mut early), [Key("KeyQ", true), Typed('a')]);
        let second = interleave(presses(&["Backspace", "KeyB"]), "ü".chars(), &mut early);
        assert_eq!(second, [Key("Backspace", true), Key("KeyB", true), Typed('b')]);
        assert_eq!(interleave(Vec::new(), "".chars(), &mut early), [Typed('ü')]);
    }
}
