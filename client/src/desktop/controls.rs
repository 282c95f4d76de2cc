//! Sorts the user's input: some is for the client itself, and the rest goes to the server.

use minifb::{Key, Window};

use super::{
    keys::{Keystrokes, dom_code},
    layout::Layout,
    link::{Frame, Request},
    pointer::{MIDDLE, Mouse, Tracker},
    scroll::Scroll,
};

#[derive(Default)]
pub(super) struct Controls {
    pub quit: bool,
    pub outlines: bool,
    pub meter: bool,
    sends_escape: bool,
    keystrokes: Keystrokes,
    /// Keys that are down, each with where it went.
    held: Vec<(Key, Use)>,
    mouse: Option<Mouse>,
    tracker: Tracker,
    scroll: Scroll,
    /// Unknown until the window first gets the focus, which without a window manager may be never.
    focused: Option<bool>,
    requests: Vec<Request>,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Here,
    Scroll([f64; 2]),
    Sent(&'static str),
}

impl Controls {
    pub fn new(sends_escape: bool) -> Self {
        Self { sends_escape, ..Self::default() }
    }

    pub fn attach(&self, window: &mut Window) {
        window.set_input_callback(Box::new(self.keystrokes.clone()));
    }

    /// What the user has asked for since the last call.
    pub fn read(&mut self, window: &Window, frame: &Frame, layout: Layout) -> Vec<Request> {
        for (key, down) in self.keystrokes.take() {
            match (down, self.held.iter().position(|(held, _)| *held == key)) {
                (true, None) => self.press(key, frame),
                (false, Some(index)) => {
                    if let (_, Use::Sent(code)) = self.held.remove(index) {
                        self.requests.push(Request::Key { code, down: false });
                    }
                }
                _ => {}
            }
        }
        self.follow_focus(window.is_active());
        self.glide(frame);
        self.follow_mouse(Mouse::of(window), frame, layout);
        std::mem::take(&mut self.requests)
    }

    fn press(&mut self, key: Key, frame: &Frame) {
        let has_alt = self.held.iter().any(|(held, _)| matches!(held, Key::LeftAlt | Key::RightAlt));
        let mut used = Use::Here;
        match (key, direction(key).filter(|_| has_alt && Scroll::is_possible(frame))) {
            (Key::Escape, _) if !self.sends_escape => self.quit = true,
            (Key::F1, _) => self.requests.push(Request::TogglePause),
            (Key::F2, _) => self.outlines = !self.outlines,
            (Key::F3, _) => self.meter = !self.meter,
            (Key::F12, _) => self.requests.push(Request::Screenshot),
            (_, Some(direction)) => {
                used = Use::Scroll(direction);
                self.requests.extend(self.scroll.tap(direction, frame).map(Request::View));
            }
            (_, None) => {
                let Some(code) = dom_code(key) else { return };
                used = Use::Sent(code);
                self.requests.push(Request::Key { code, down: true });
            }
        }
        self.held.push((key, used));
    }

    fn follow_focus(&mut self, is_active: bool) {
        if self.focused == Some(true) && !is_active {
            self.held.clear();
            self.tracker.release();
            self.requests.push(Request::Release);
        }
        if is_active || self.focused.is_some() {
            self.focused = Some(is_active);
        }
    }

    fn glide(&mut self, frame: &Frame) {
        let arrows =
            self.held.iter().filter_map(|(_, used)| if let Use::Scroll(way) = used { Some(*way) } else { None });
        if let Some(direction) = arrows.reduce(|a, b| [a[0] + b[0], a[1] + b[1]]) {
            self.requests.extend(self.scroll.glide(direction, frame).map(Request::View));
        }
    }

    fn follow_mouse(&mut self, now: Mouse, frame: &Frame, layout: Layout) {
        let mut samples = [self.mouse.replace(now).unwrap_or(now), now];
        if Scroll::is_possible(frame) {
            if samples[0].buttons & MIDDLE != 0 {
                let [from, to] = samples.map(|mouse| layout.to_picture(mouse.point));
                let offset = [0, 1].map(|axis| f64::from(from[axis]) - f64::from(to[axis]));
                return self.requests.extend(self.scroll.by(offset, frame).map(Request::View));
            }
            samples[1].buttons &= !MIDDLE;
        }
        let events = self.tracker.events(samples, layout, self.focused != Some(false));
        self.requests.extend(events.into_iter().map(Request::Pointer));
    }
}

fn direction(key: Key) -> Option<[f64; 2]> {
    match key {
        Key::Left => Some([-1.0, 0.0]),
        Key::Right => Some([1.0, 0.0]),
        Key::Up => Some([0.0, -1.0]),
        Key::Down => Some([0.0, 1.0]),
        _ => None,
    }
}
