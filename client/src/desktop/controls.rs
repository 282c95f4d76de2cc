//! Handles the window's keyboard and mouse. Shortcuts and navigation act on the client, and all other input goes to the
//! server.

use minifb::Window;
use spritecast_protocol::{Modifiers, Navigation};

use super::{
    channel::{Status, UserAction},
    focus::has_focus,
    frame::Frame,
    keys::{KeyEvent, Keyboard},
    layout::Layout,
    map::{MapNavigator, MapPress, MapState, PressOutcome},
    pointer::{MAIN_BUTTON, MIDDLE_BUTTON, MouseSample, PointerTracker, Wheel},
    scroll::Scroller,
};

pub(super) struct Controls {
    pub quit: bool,
    pub show_dirty: bool,
    pub show_meter: bool,
    pub keyboard: Keyboard,
    sends_escape: bool,
    /// The codes of the keys that are down.
    held_keys: Vec<(&'static str, KeyUse)>,
    mouse: Option<MouseSample>,
    wheel: Wheel,
    pointer: PointerTracker,
    scroller: Scroller,
    map: MapNavigator,
    map_press: Option<MapPress>,
    /// `None` until the window first gets the focus. Without a window manager, that may never happen.
    focused: Option<bool>,
    actions: Vec<UserAction>,
}

/// What the window shows at one poll.
pub(super) struct WindowContent<'a> {
    pub frame: &'a Frame,
    pub layout: Layout,
    pub status: &'a Status,
    /// The size of the picture that a map fills.
    pub room: [usize; 2],
}

impl WindowContent<'_> {
    fn is_map(&self) -> bool {
        self.status.navigation == Navigation::Map && !self.frame.view.is_empty()
    }

    fn can_scroll(&self) -> bool {
        self.is_map() || self.status.navigation == Navigation::Auto && Scroller::can_scroll(self.frame)
    }

    fn map_state(&self) -> MapState<'_> {
        MapState { frame: self.frame, room: self.room, is_following: self.status.is_following }
    }
}

/// What the press of a key was used for, which decides what holding and releasing the key do.
#[derive(Clone, Copy, PartialEq)]
enum KeyUse {
    Shortcut,
    /// Scrolls the view in this direction.
    Scroll([f64; 2]),
    Sent,
    /// Was sent, and is no modifier although it is in the place of one.
    AltGraph,
}

impl Controls {
    pub fn new(window: &mut Window, sends_escape: bool) -> Self {
        Self {
            quit: false,
            show_dirty: false,
            show_meter: false,
            keyboard: Keyboard::attach(window),
            sends_escape,
            held_keys: Vec::new(),
            mouse: None,
            wheel: Wheel::default(),
            pointer: PointerTracker::default(),
            scroller: Scroller::default(),
            map: MapNavigator::default(),
            map_press: None,
            focused: None,
            actions: Vec::new(),
        }
    }

    /// Reads the input since the last call, and returns the actions for the session.
    pub fn poll(&mut self, window: &Window, shown: &WindowContent) -> Vec<UserAction> {
        for event in self.keyboard.take() {
            match event {
                KeyEvent::Key(code, true) => self.handle_key_down(code, shown),
                KeyEvent::Key(code, false) => self.handle_key_up(code),
                KeyEvent::Typed(character) => self.handle_typed(character),
            }
        }
        self.handle_focus(has_focus(window));
        self.scroll_by_held_arrows(shown);
        let mouse = MouseSample::read(window, &mut self.wheel);
        self.handle_mouse(mouse, shown);
        std::mem::take(&mut self.actions)
    }

    /// Whether Shift, Control, Alt and Meta are held.
    fn held_modifiers(&self) -> [bool; 4] {
        let is_held = |name| self.held_keys.iter().any(|(code, it)| code.starts_with(name) && *it != KeyUse::AltGraph);
        ["Shift", "Control", "Alt", "Meta"].map(is_held)
    }

    fn handle_key_down(&mut self, code: &'static str, shown: &WindowContent) {
        if self.held_keys.iter().any(|(held, _)| *held == code) {
            return;
        }
        let [_, _, has_alt, _] = self.held_modifiers();
        let mut key_use = KeyUse::Shortcut;
        match (code, arrow_direction(code).filter(|_| has_alt && shown.can_scroll())) {
            ("Escape", _) if !self.sends_escape => self.quit = true,
            ("F1", _) => self.actions.push(UserAction::TogglePause),
            ("F2", _) => self.show_dirty = !self.show_dirty,
            ("F3", _) => self.show_meter = !self.show_meter,
            ("F12", _) => self.actions.push(UserAction::Screenshot),
            (_, Some(direction)) => {
                key_use = KeyUse::Scroll(direction);
                let offset = self.scroller.step(direction);
                self.scroll_by(offset, shown);
            }
            ("AltRight", _) if self.keyboard.has_alt_graph() => key_use = KeyUse::AltGraph,
            (_, None) => key_use = KeyUse::Sent,
        }
        self.held_keys.push((code, key_use));
        self.report_key(code, key_use, true);
    }

    fn handle_key_up(&mut self, code: &'static str) {
        if let Some(index) = self.held_keys.iter().position(|(held, _)| *held == code) {
            let (_, key_use) = self.held_keys.remove(index);
            self.report_key(code, key_use, false);
        }
    }

    fn report_key(&mut self, code: &'static str, key_use: KeyUse, down: bool) {
        if matches!(key_use, KeyUse::Sent | KeyUse::AltGraph) {
            self.actions.push(UserAction::Key { code, down, modifiers: Modifiers::new(self.held_modifiers()) });
        }
    }

    /// A shortcut is no text. Some layouts type signs with Alt, though, and Windows has Control and Alt for AltGr.
    fn handle_typed(&mut self, character: char) {
        let [_, control, alt, meta] = self.held_modifiers();
        let is_shortcut = meta || if alt { character.is_ascii_alphanumeric() } else { control };
        if !is_shortcut {
            self.actions.push(UserAction::Typed(character));
        }
    }

    fn handle_focus(&mut self, is_active: bool) {
        if self.focused == Some(true) && !is_active {
            self.held_keys.clear();
            self.pointer.clear_buttons();
            self.map_press = None;
            self.actions.push(UserAction::ReleaseInput);
        }
        if is_active || self.focused.is_some() {
            self.focused = Some(is_active);
        }
    }

    fn scroll_by_held_arrows(&mut self, shown: &WindowContent) {
        let arrows = self
            .held_keys
            .iter()
            .filter_map(|(_, key_use)| if let KeyUse::Scroll(direction) = key_use { Some(*direction) } else { None });
        let direction = arrows.reduce(|a, b| [a[0] + b[0], a[1] + b[1]]);
        if let Some(offset) = direction.and_then(|direction| self.scroller.continue_held(direction)) {
            self.scroll_by(offset, shown);
        }
    }

    /// Moves the view by pixels of the picture.
    fn scroll_by(&mut self, offset: [f64; 2], shown: &WindowContent) {
        self.actions.extend(match shown.is_map() {
            true => self.map.pan(offset, &shown.map_state()).map(UserAction::MoveMap),
            false => self.scroller.scroll_by(offset, shown.frame).map(UserAction::SetView),
        });
    }

    /// Moves the view so that what was at the first point of the window is at the second.
    fn drag_view(&mut self, points: [[i32; 2]; 2], shown: &WindowContent) {
        let [from, to] = points.map(|point| shown.layout.to_picture(point));
        self.scroll_by([0, 1].map(|axis| f64::from(from[axis]) - f64::from(to[axis])), shown);
    }

    fn handle_mouse(&mut self, now: MouseSample, shown: &WindowContent) {
        let mut samples = [self.mouse.replace(now).unwrap_or(now), now];
        if shown.is_map() {
            samples[1].wheel = [0.0; 2];
            if self.navigate_map([samples[0], now], shown) {
                return;
            }
        } else if shown.can_scroll() {
            if samples[0].buttons & MIDDLE_BUTTON != 0 {
                return self.drag_view(samples.map(|mouse| mouse.point), shown);
            }
            samples[1].buttons &= !MIDDLE_BUTTON;
        }
        self.report_mouse(samples, shown);
    }

    /// Returns whether a press has the mouse for itself. With Shift, the main button is input as in any other world.
    fn navigate_map(&mut self, [before, now]: [MouseSample; 2], shown: &WindowContent) -> bool {
        let is_over = shown.layout.is_on_picture(now.point);
        if is_over && now.wheel[1] != 0.0 {
            let point = shown.layout.to_picture(now.point);
            self.actions.extend(self.map.zoom(now.wheel[1].into(), point, &shown.map_state()).map(UserAction::MoveMap));
        }
        let [has_shift, ..] = self.held_modifiers();
        if is_over && before.buttons == 0 && (now.buttons == MIDDLE_BUTTON || now.buttons == MAIN_BUTTON && !has_shift)
        {
            self.map_press = Some(MapPress::new(now.buttons, now.point, now.buttons == MIDDLE_BUTTON));
        }
        let Some(mut press) = self.map_press.take() else { return false };
        let is_held = now.buttons & press.button != 0;
        match press.advance(now.point, is_held) {
            PressOutcome::Undecided => {}
            PressOutcome::Pan(points) => self.drag_view(points, shown),
            PressOutcome::Click(point) => {
                let [up, down] = [0, MAIN_BUTTON].map(|buttons| MouseSample { point, buttons, wheel: [0.0; 2] });
                self.report_mouse([up, down], shown);
                self.report_mouse([down, up], shown);
            }
        }
        self.map_press = is_held.then_some(press);
        true
    }

    fn report_mouse(&mut self, samples: [MouseSample; 2], shown: &WindowContent) {
        let events = self.pointer.events(samples, shown.layout, self.focused != Some(false));
        let modifiers = Modifiers::new(self.held_modifiers());
        self.actions.extend(events.into_iter().map(|it| UserAction::Pointer(it, shown.frame.size, modifiers)));
    }
}

fn arrow_direction(code: &str) -> Option<[f64; 2]> {
    match code {
        "ArrowLeft" => Some([-1.0, 0.0]),
        "ArrowRight" => Some([1.0, 0.0]),
        "ArrowUp" => Some([0.0, -1.0]),
        "ArrowDown" => Some([0.0, 1.0]),
        _ => None,
    }
}
