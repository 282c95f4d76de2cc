//! Handles the window's keyboard and mouse. Shortcuts and scrolling act on the client, and all other input goes to the
//! server.

use minifb::{Key, Window};

use super::{
    channel::UserAction,
    focus::has_focus,
    frame::Frame,
    keys::{KeyQueue, dom_code},
    layout::Layout,
    pointer::{MIDDLE_BUTTON, MouseSample, PointerTracker, Wheel},
    scroll::Scroller,
};

#[derive(Default)]
pub(super) struct Controls {
    pub quit: bool,
    pub show_dirty: bool,
    pub show_meter: bool,
    sends_escape: bool,
    key_queue: KeyQueue,
    /// The keys that are down.
    held_keys: Vec<(Key, KeyUse)>,
    mouse: Option<MouseSample>,
    wheel: Wheel,
    pointer: PointerTracker,
    scroller: Scroller,
    /// `None` until the window first gets the focus. Without a window manager, that may never happen.
    focused: Option<bool>,
    actions: Vec<UserAction>,
}

/// What the press of a key was used for, which decides what holding and releasing the key do.
#[derive(Clone, Copy, PartialEq)]
enum KeyUse {
    Shortcut,
    /// Scrolls the view in this direction.
    Scroll([f64; 2]),
    /// Was sent to the server with this DOM code.
    Sent(&'static str),
}

impl Controls {
    pub fn new(sends_escape: bool) -> Self {
        Self { sends_escape, ..Self::default() }
    }

    pub fn attach(&self, window: &mut Window) {
        window.set_input_callback(Box::new(self.key_queue.clone()));
    }

    /// Reads the input since the last call, and returns the actions for the session.
    pub fn poll(&mut self, window: &Window, frame: &Frame, layout: Layout) -> Vec<UserAction> {
        for (key, down) in self.key_queue.take() {
            match (down, self.held_keys.iter().position(|(held, _)| *held == key)) {
                (true, None) => self.handle_key_down(key, frame),
                (false, Some(index)) => {
                    if let (_, KeyUse::Sent(code)) = self.held_keys.remove(index) {
                        self.actions.push(UserAction::Key { code, down: false });
                    }
                }
                _ => {}
            }
        }
        self.handle_focus(has_focus(window));
        self.scroll_by_held_arrows(frame);
        let mouse = MouseSample::read(window, &mut self.wheel);
        self.handle_mouse(mouse, frame, layout);
        std::mem::take(&mut self.actions)
    }

    fn handle_key_down(&mut self, key: Key, frame: &Frame) {
        let has_alt = self.held_keys.iter().any(|(held, _)| matches!(held, Key::LeftAlt | Key::RightAlt));
        let mut key_use = KeyUse::Shortcut;
        match (key, arrow_direction(key).filter(|_| has_alt && Scroller::can_scroll(frame))) {
            (Key::Escape, _) if !self.sends_escape => self.quit = true,
            (Key::F1, _) => self.actions.push(UserAction::TogglePause),
            (Key::F2, _) => self.show_dirty = !self.show_dirty,
            (Key::F3, _) => self.show_meter = !self.show_meter,
            (Key::F12, _) => self.actions.push(UserAction::Screenshot),
            (_, Some(direction)) => {
                key_use = KeyUse::Scroll(direction);
                self.actions.extend(self.scroller.step(direction, frame).map(UserAction::SetView));
            }
            (_, None) => {
                let Some(code) = dom_code(key) else { return };
                key_use = KeyUse::Sent(code);
                self.actions.push(UserAction::Key { code, down: true });
            }
        }
        self.held_keys.push((key, key_use));
    }

    fn handle_focus(&mut self, is_active: bool) {
        if self.focused == Some(true) && !is_active {
            self.held_keys.clear();
            self.pointer.clear_buttons();
            self.actions.push(UserAction::ReleaseInput);
        }
        if is_active || self.focused.is_some() {
            self.focused = Some(is_active);
        }
    }

    fn scroll_by_held_arrows(&mut self, frame: &Frame) {
        let arrows = self
            .held_keys
            .iter()
            .filter_map(|(_, key_use)| if let KeyUse::Scroll(direction) = key_use { Some(*direction) } else { None });
        if let Some(direction) = arrows.reduce(|a, b| [a[0] + b[0], a[1] + b[1]]) {
            self.actions.extend(self.scroller.continue_held(direction, frame).map(UserAction::SetView));
        }
    }

    fn handle_mouse(&mut self, now: MouseSample, frame: &Frame, layout: Layout) {
        let mut samples = [self.mouse.replace(now).unwrap_or(now), now];
        if Scroller::can_scroll(frame) {
            if samples[0].buttons & MIDDLE_BUTTON != 0 {
                let [from, to] = samples.map(|mouse| layout.to_picture(mouse.point));
                let offset = [0, 1].map(|axis| f64::from(from[axis]) - f64::from(to[axis]));
                self.actions.extend(self.scroller.scroll_by(offset, frame).map(UserAction::SetView));
                return;
            }
            samples[1].buttons &= !MIDDLE_BUTTON;
        }
        let events = self.pointer.events(samples, layout, self.focused != Some(false));
        self.actions.extend(events.into_iter().map(|pointer| UserAction::Pointer(pointer, frame.size)));
    }
}

fn arrow_direction(key: Key) -> Option<[f64; 2]> {
    match key {
        Key::Left => Some([-1.0, 0.0]),
        Key::Right => Some([1.0, 0.0]),
        Key::Up => Some([0.0, -1.0]),
        Key::Down => Some([0.0, 1.0]),
        _ => None,
    }
}
