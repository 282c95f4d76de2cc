//! Turns samples of the mouse into pointer events.

use minifb::{MouseButton, MouseMode, Window};
use spritecast_protocol::{Pointer, PointerAction};

use super::layout::Layout;

/// The mouse buttons, indexed by the DOM's `MouseEvent.button`, each with its bit in `MouseEvent.buttons`.
const BUTTONS: [(MouseButton, u8); 5] = [
    (MouseButton::Left, 1),
    (MouseButton::Middle, MIDDLE_BUTTON),
    (MouseButton::Right, 2),
    (MouseButton::Back, 8),
    (MouseButton::Forward, 16),
];
pub(super) const MIDDLE_BUTTON: u8 = 4;
/// Converts minifb's wheel units to pixels. A notch is 100 pixels, as in a browser. Under X11, minifb counts 1 for
/// the press of the wheel's virtual button and 1 for its release.
const WHEEL_PIXELS: f32 = if cfg!(target_os = "linux") { -50.0 } else { -10.0 };

/// The state of the mouse at one poll of the window.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct MouseSample {
    /// In the window's pixels.
    pub point: [i32; 2],
    pub buttons: u8,
    wheel: [f32; 2],
}

impl MouseSample {
    pub fn read(window: &Window) -> Self {
        let point = <[f32; 2]>::from(window.get_unscaled_mouse_pos(MouseMode::Pass).unwrap_or((-1.0, -1.0)));
        let wheel = <[f32; 2]>::from(window.get_scroll_wheel().unwrap_or_default());
        Self {
            point: point.map(|axis| axis.floor() as i32),
            buttons: BUTTONS.iter().filter(|(button, _)| window.get_mouse_down(*button)).map(|(_, bit)| bit).sum(),
            // Adding zero keeps a negative zero out of the events.
            wheel: wheel.map(|axis| axis * WHEEL_PIXELS + 0.0),
        }
    }
}

/// The pointer's position and buttons, as last sent to the server.
#[derive(Default)]
pub(super) struct PointerTracker {
    position: Option<[i32; 2]>,
    held: u8,
}

impl PointerTracker {
    /// The events between two samples. The window system reports the mouse even over another window that covers this
    /// one, so a move without a button or the wheel is reported only if `report_hover` is set.
    pub fn events(&mut self, [before, now]: [MouseSample; 2], layout: Layout, report_hover: bool) -> Vec<Pointer> {
        let position = layout.to_picture(now.point);
        let event = |action, buttons| Pointer { action, position, button: 0, buttons, delta: [0.0; 2] };
        let (pressed, wheel_moved) = (now.buttons & !before.buttons, now.wheel != [0.0; 2]);
        let is_over = layout.is_on_picture(now.point) && (report_hover || pressed != 0 || wheel_moved);
        let mut events = Vec::new();
        if (is_over || self.held != 0) && before.point != now.point && self.position != Some(position) {
            events.push(event(PointerAction::Move, self.held));
        }
        for (button, (_, bit)) in (0..).zip(BUTTONS) {
            let action = match self.held & bit {
                0 if is_over && pressed & bit != 0 => PointerAction::Down,
                1.. if now.buttons & bit == 0 => PointerAction::Up,
                _ => continue,
            };
            self.held ^= bit;
            events.push(Pointer { button, ..event(action, self.held) });
        }
        if is_over && wheel_moved {
            events.push(Pointer { delta: now.wheel, ..event(PointerAction::Wheel, self.held) });
        }
        if !events.is_empty() {
            self.position = Some(position);
        }
        if !is_over && self.held == 0 && self.position.take().is_some() {
            events.push(event(PointerAction::Leave, 0));
        }
        events
    }

    /// Forgets the held buttons. Call this when the server was told to release them.
    pub fn clear_buttons(&mut self) {
        self.held = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use PointerAction::{Down, Leave, Move, Up};

    fn events(samples: &[([i32; 2], u8)]) -> Vec<(PointerAction, [i32; 2], u8)> {
        let (layout, mut tracker) = (Layout::new([10, 10], [40, 20]), PointerTracker::default());
        let mouse = |(point, buttons)| MouseSample { point, buttons, wheel: [0.0; 2] };
        let events = samples.windows(2).flat_map(|pair| tracker.events([mouse(pair[0]), mouse(pair[1])], layout, true));
        events.map(|event| (event.action, event.position, event.buttons)).collect()
    }

    #[test]
    fn a_drag_goes_on_outside_the_picture() {
        let seen = events(&[([0, 0], 0), ([14, 6], 0), ([14, 6], 1), ([2, 6], 1), ([2, 6], 0), ([1, 6], 0)]);
        assert_eq!(
            seen,
            [(Move, [2, 3], 0), (Down, [2, 3], 1), (Move, [-4, 3], 1), (Up, [-4, 3], 0), (Leave, [-4, 3], 0)]
        );
    }

    #[test]
    fn a_press_outside_the_picture_is_ignored() {
        assert_eq!(events(&[([0, 0], 0), ([2, 6], 1), ([14, 6], 1), ([14, 6], 0)]), [(Move, [2, 3], 0)]);
    }
}
