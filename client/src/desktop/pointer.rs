//! Turns samples of the mouse into pointer events.

use minifb::{MouseButton, MouseMode, Window};
use spritecast_protocol::{Pointer, PointerAction};

use super::layout::Layout;

/// The mouse buttons, indexed by the DOM's `MouseEvent.button`, each with its bit in `MouseEvent.buttons`.
const BUTTONS: [(MouseButton, u8); 5] = [
    (MouseButton::Left, MAIN_BUTTON),
    (MouseButton::Middle, MIDDLE_BUTTON),
    (MouseButton::Right, 2),
    (MouseButton::Back, 8),
    (MouseButton::Forward, 16),
];
pub(super) const MAIN_BUTTON: u8 = 1;
pub(super) const MIDDLE_BUTTON: u8 = 4;
/// Whether minifb counts a notch of the wheel twice. Under X11 it counts 1 for the press of the wheel's virtual button
/// and 1 for its release, and the two may come in different polls.
const COUNTS_TWICE: bool = cfg!(all(unix, not(target_os = "macos")));
/// How far a notch of the wheel scrolls, as in a browser.
const NOTCH_PIXELS: f32 = 100.0;
/// Converts minifb's wheel units to pixels where it counts once.
const UNIT_PIXELS: f32 = 10.0;

/// Converts minifb's wheel units to pixels to the right and down.
#[derive(Default)]
pub(super) struct Wheel {
    /// The half of a notch whose other half has yet to come.
    remainder: [f32; 2],
}

impl Wheel {
    fn pixels(&mut self, units: [f32; 2]) -> [f32; 2] {
        let pixels =
            if COUNTS_TWICE { self.notches(units).map(|n| n * NOTCH_PIXELS) } else { units.map(|n| n * UNIT_PIXELS) };
        // Subtracting from zero keeps a negative zero out of the events.
        pixels.map(|axis| 0.0 - axis)
    }

    /// The whole notches that these halves complete.
    fn notches(&mut self, halves: [f32; 2]) -> [f32; 2] {
        let total = [0, 1].map(|axis| self.remainder[axis] + halves[axis].round());
        self.remainder = total.map(|axis| axis % 2.0);
        total.map(|axis| (axis / 2.0).trunc())
    }
}

/// The state of the mouse at one poll of the window.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct MouseSample {
    /// In the window's pixels.
    pub point: [i32; 2],
    pub buttons: u8,
    pub wheel: [f32; 2],
}

impl MouseSample {
    pub fn read(window: &Window, wheel: &mut Wheel) -> Self {
        let point = <[f32; 2]>::from(window.get_unscaled_mouse_pos(MouseMode::Pass).unwrap_or((-1.0, -1.0)));
        Self {
            point: point.map(|axis| axis.floor() as i32),
            buttons: BUTTONS.iter().filter(|(button, _)| window.get_mouse_down(*button)).map(|(_, bit)| bit).sum(),
            wheel: wheel.pixels(window.get_scroll_wheel().unwrap_or_default().into()),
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

/// Moves a pointer event from a picture of the size `from` to the same place in one of the size `to`.
pub(super) fn rescale(pointer: Pointer, from: [usize; 2], to: [u32; 2]) -> Pointer {
    let factor = |axis: usize| f64::from(to[axis]) / from[axis].max(1) as f64;
    let position = [0, 1].map(|axis| ((f64::from(pointer.position[axis]) + 0.5) * factor(axis)).floor() as i32);
    Pointer { position, ..pointer }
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
    fn a_notch_of_the_wheel_is_whole_however_the_polls_divide_it() {
        let mut wheel = Wheel::default();
        let notches = [1.0, 0.0, 1.0, -2.0, -3.0, -1.0].map(|halves| wheel.notches([0.0, halves])[1]);
        assert_eq!(notches, [0.0, 0.0, 1.0, -1.0, -1.0, -1.0]);
    }

    #[test]
    fn a_position_keeps_its_place_in_a_picture_of_another_size() {
        let pointer = Pointer { action: Move, position: [7, -3], button: 0, buttons: 0, delta: [0.0; 2] };
        let moved = [[20, 10], [60, 30], [10, 5]].map(|size| rescale(pointer, [20, 10], size).position);
        assert_eq!(moved, [[7, -3], [22, -8], [3, -2]]);
    }

    #[test]
    fn a_press_outside_the_picture_is_ignored() {
        assert_eq!(events(&[([0, 0], 0), ([2, 6], 1), ([14, 6], 1), ([14, 6], 0)]), [(Move, [2, 3], 0)]);
    }
}
