//! Reads the window's keys by their places on the keyboard, under X11.
//!
//! minifb names a key by what it types, and drops those that a US layout lacks. So a second connection to the display
//! asks for the same key events, which have the key's place as their keycode.

use minifb::Window;
use x11rb::{
    connection::Connection,
    protocol::{
        Event,
        xproto::{ChangeWindowAttributesAux, ConnectionExt, EventMask, KeyReleaseEvent},
    },
    rust_connection::RustConnection,
};

/// The DOM's codes by X keycode, from [`FIRST_KEYCODE`] on. A dash stands for a key that has none.
const CODES: &str = "Escape Digit1 Digit2 Digit3 Digit4 Digit5 Digit6 Digit7 Digit8 Digit9 Digit0 Minus Equal Backspace \
    Tab KeyQ KeyW KeyE KeyR KeyT KeyY KeyU KeyI KeyO KeyP BracketLeft BracketRight Enter \
    ControlLeft KeyA KeyS KeyD KeyF KeyG KeyH KeyJ KeyK KeyL Semicolon Quote Backquote \
    ShiftLeft Backslash KeyZ KeyX KeyC KeyV KeyB KeyN KeyM Comma Period Slash ShiftRight \
    NumpadMultiply AltLeft Space CapsLock F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 NumLock ScrollLock \
    Numpad7 Numpad8 Numpad9 NumpadSubtract Numpad4 Numpad5 Numpad6 NumpadAdd Numpad1 Numpad2 Numpad3 Numpad0 \
    NumpadDecimal - Lang5 IntlBackslash F11 F12 IntlRo Lang3 Lang4 Convert KanaMode NonConvert - \
    NumpadEnter ControlRight NumpadDivide PrintScreen AltRight - \
    Home ArrowUp PageUp ArrowLeft ArrowRight End ArrowDown PageDown Insert Delete - \
    AudioVolumeMute AudioVolumeDown AudioVolumeUp Power NumpadEqual - Pause - NumpadComma Lang1 Lang2 IntlYen \
    MetaLeft MetaRight ContextMenu";
const FIRST_KEYCODE: u8 = 9;
const ALT_RIGHT_KEYCODE: u8 = 108;
/// The keysym of AltGr.
const ISO_LEVEL3_SHIFT: u32 = 0xfe03;

pub(super) struct X11Keys(RustConnection);

impl X11Keys {
    pub fn open(window: &Window) -> Option<Self> {
        let (connection, _) = RustConnection::connect(None).ok()?;
        let id = u32::try_from(window.get_window_handle().addr()).ok()?;
        let attributes = ChangeWindowAttributesAux::new().event_mask(EventMask::KEY_PRESS | EventMask::KEY_RELEASE);
        connection.change_window_attributes(id, &attributes).ok()?.check().ok()?;
        Some(Self(connection))
    }

    /// The events since the last call: a key's code if it has one, and `true` for a press. Auto-repeat shows as further
    /// presses.
    pub fn take(&self) -> Vec<(Option<&'static str>, bool)> {
        let (mut keys, mut release) = (Vec::new(), None::<KeyReleaseEvent>);
        // Auto-repeat is a release and a press at the same time, and the press may still be on its way.
        while let Some(event) = self.next_event(release.is_some()) {
            match event {
                Event::KeyPress(press) => {
                    let other = release.take().filter(|it| (it.detail, it.time) != (press.detail, press.time));
                    keys.extend(other.map(|release| (code_of(release.detail), false)));
                    keys.push((code_of(press.detail), true));
                }
                Event::KeyRelease(next) => keys.extend(release.replace(next).map(|it| (code_of(it.detail), false))),
                _ => {}
            }
        }
        keys.extend(release.map(|release| (code_of(release.detail), false)));
        keys
    }

    /// Whether the right Alt key is AltGr in the present layout, and so no modifier.
    pub fn has_alt_graph(&self) -> bool {
        let mapping = self.0.get_keyboard_mapping(ALT_RIGHT_KEYCODE, 1).ok().and_then(|cookie| cookie.reply().ok());
        mapping.is_some_and(|mapping| mapping.keysyms.contains(&ISO_LEVEL3_SHIFT))
    }

    /// With `is_thorough`, a round trip makes sure that the display has no event left to send.
    fn next_event(&self, is_thorough: bool) -> Option<Event> {
        let event = self.0.poll_for_event().ok()?;
        if event.is_some() || !is_thorough {
            return event;
        }
        self.0.get_input_focus().ok()?.reply().ok()?;
        self.0.poll_for_event().ok()?
    }
}

fn code_of(keycode: u8) -> Option<&'static str> {
    match keycode {
        191..=193 => Some(["F13", "F14", "F15"][usize::from(keycode - 191)]),
        _ => CODES.split(' ').nth(keycode.checked_sub(FIRST_KEYCODE)?.into()).filter(|&code| code != "-"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_of_the_table_starts_at_its_keycode() {
        let codes = [23, 37, 50, 63, 79, 91, 104, 110, 121, 133].map(|keycode| code_of(keycode).unwrap());
        let expected =
            "Tab ControlLeft ShiftLeft NumpadMultiply Numpad7 NumpadDecimal NumpadEnter Home AudioVolumeMute MetaLeft";
        assert_eq!(codes.join(" "), expected);
        assert_eq!([8, 92, ALT_RIGHT_KEYCODE, 255].map(code_of), [None, None, Some("AltRight"), None]);
    }
}
