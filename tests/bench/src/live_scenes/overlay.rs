//! A stream overlay: a match clock, a ticker, a chat, a lower third and an alert with confetti, on transparency.

use std::ops::Range;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{driver::Driver, scene::TICK_RATE};

/// The lower third and the alert each come once in this time.
pub const CYCLE_SECONDS: u32 = 10;
const CONFETTI: usize = 150;
const CHAT_LINES: u32 = 8;
const CHAT_LINE_HEIGHT: u32 = 44;
/// The match clock at the start, in seconds.
const CLOCK_START: u32 = 37 * 60 + 52;

const COLORS: [&str; 6] = ["#ff5d73", "#ffc53d", "#4cd98a", "#4db5ff", "#c08bff", "#ff9552"];
const USERS: [&str; 10] =
    ["mira_k", "Tobi99", "northstand", "JaneDoesGoals", "oskar", "Pixel_Pete", "wren", "Zoë", "kwame7", "offside_ed"];
const MESSAGES: [&str; 16] = [
    "what a save!",
    "that was never offside",
    "greetings from Lisbon",
    "bring on Okafor already",
    "COME ON ROVERS",
    "best half of the season so far",
    "who is number 14?",
    "ref needs glasses",
    "we keep losing the midfield",
    "calling it now: 3-1",
    "just joined, what did I miss?",
    "the wind is awful today",
    "Lindqvist is everywhere",
    "how did that stay out",
    "gg, great stream",
    "corner number 7, zero headers",
];
const PLAYERS: [[&str; 2]; 3] = [
    ["Amara Okafor", "Forward · 11 goals in 14 matches"],
    ["Jonas Lindqvist", "Midfield · 92% of passes completed"],
    ["Inês Carvalho", "Goalkeeper · 6 saves today"],
];
const NEWS: &str = "Harbour Town 0–0 Eastfield   •   Millbrook 3–1 Kingsway, full time   •   \
    Quarter-final draw on Monday at 19:00   •   Valley United sign Petrov until 2029   •   \
    Tickets for the derby go on sale tomorrow   •   Rain expected for the second half";

pub struct Overlay {
    random: Rng,
    /// The objects of the chat at the start.
    first_chat: Vec<Value>,
    /// How many lines the chat has had.
    chat_lines: u32,
}

impl Overlay {
    pub fn new(random: Rng) -> Self {
        let mut overlay = Self { random, first_chat: Vec::new(), chat_lines: 0 };
        overlay.first_chat = (0..CHAT_LINES).map(|_| overlay.next_chat_line()).collect();
        overlay
    }

    pub fn scene(&self) -> Value {
        let mut objects = vec![
            json!({ "id": "board", "x": 60, "y": 50, "shape": { "rect": [560, 72], "radius": 12 }, "fill": "#101828e6" }),
            json!({ "parent": "board", "x": 16, "y": 16, "shape": { "rect": [8, 40], "radius": 4 }, "fill": COLORS[0] }),
            json!({ "parent": "board", "x": 368, "y": 16, "shape": { "rect": [8, 40], "radius": 4 }, "fill": COLORS[3] }),
            json!({ "parent": "board", "x": 196, "y": 36, "anchor": [0.5, 0.5], "text": "ROV  2 : 1  ATH", "size": 40 }),
            json!({ "id": "clock", "parent": "board", "x": 470, "y": 36, "anchor": [0.5, 0.5], "size": 40,
                    "color": COLORS[1], "text": clock(0) }),
            json!({ "y": 1020, "shape": { "rect": [1920, 60] }, "fill": "#101828e6" }),
            json!({ "x": 300, "y": 1032, "text": NEWS, "size": 30, "vx": -140, "edge": "wrap" }),
            json!({ "y": 1020, "text": "LATEST", "size": 30, "padding": 13, "fill": "#d92d45" }),
            json!({ "id": "chat", "x": 1880, "y": chat_top(self.chat_lines) }),
        ];
        objects.extend(self.first_chat.iter().cloned());
        json!({ "width": 1920, "height": 1080, "background": "transparent", "objects": objects })
    }

    fn between(&mut self, range: Range<f64>) -> f64 {
        range.start + (range.end - range.start) * self.random.f64()
    }

    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.random.usize(..all.len())]
    }

    fn next_chat_line(&mut self) -> Value {
        let (line, user) = (self.chat_lines, self.random.usize(..USERS.len()));
        self.chat_lines += 1;
        json!({
            "id": format!("chat{line}"), "parent": "chat", "y": line * CHAT_LINE_HEIGHT, "anchor": [1, 0],
            "text": format!("{}: {}", USERS[user], MESSAGES[line as usize % MESSAGES.len()]),
            "size": 24, "padding": 6, "color": COLORS[user % COLORS.len()], "fill": "#101828b3",
        })
    }

    /// A new line fades in at the bottom, the chat scrolls up, and the oldest line fades out.
    fn chat(&mut self) -> Vec<Value> {
        let (oldest, mut line) = (format!("chat{}", self.chat_lines - CHAT_LINES), self.next_chat_line());
        let step = |to: Value| json!({ "to": to, "duration": 0.3, "ease": "out" });
        line["op"] = "spawn".into();
        line["opacity"] = 0.into();
        line["tween"] = step(json!({ "opacity": 1 }));
        vec![
            line,
            json!({ "op": "patch", "id": "chat", "tween": step(json!({ "y": chat_top(self.chat_lines) })) }),
            json!({ "op": "patch", "id": oldest, "ttl": 0.3, "tween": step(json!({ "opacity": 0 })) }),
        ]
    }

    fn lower_third(&mut self) -> Vec<Value> {
        let [name, caption] = self.pick(&PLAYERS);
        let slide = json!([
            { "to": { "x": 60 }, "duration": 0.5, "ease": "out" },
            { "duration": 4 },
            { "to": { "x": -760 }, "duration": 0.5, "ease": "in" },
        ]);
        vec![
            json!({ "op": "spawn", "id": "third", "x": -760, "y": 840, "ttl": 5, "tween": slide,
                    "shape": { "rect": [740, 140], "radius": 12 }, "fill": "#f8fafcf2" }),
            json!({ "op": "spawn", "parent": "third", "x": 20, "y": 20, "shape": { "rect": [10, 100], "radius": 5 },
                    "fill": COLORS[0] }),
            json!({ "op": "spawn", "parent": "third", "x": 52, "y": 18, "text": name, "size": 54, "color": "#101828" }),
            json!({ "op": "spawn", "parent": "third", "x": 52, "y": 88, "text": caption, "size": 28, "color": "#475467" }),
        ]
    }

    /// A banner that drops in, bounces and fades, over a burst of confetti.
    fn alert(&mut self) -> Vec<Value> {
        let fall = |y: u32, duration: f64, ease: &str| json!({ "to": { "y": y }, "duration": duration, "ease": ease });
        let bounce = json!([
            fall(300, 0.4, "in"), fall(220, 0.2, "out"), fall(300, 0.2, "in"), fall(275, 0.12, "out"),
            fall(300, 0.12, "in"), { "duration": 2.5 }, { "to": { "opacity": 0 }, "duration": 0.4 },
        ]);
        let mut operations: Vec<_> = (0..CONFETTI).map(|_| self.confetto()).collect();
        operations.push(json!({
            "op": "spawn", "x": 960, "y": -60, "anchor": [0.5, 0.5], "ttl": 4, "tween": bounce,
            "text": format!("★ {} just subscribed! ★", self.pick(&USERS)), "size": 56, "padding": 24, "fill": "#6941c6",
        }));
        operations
    }

    fn confetto(&mut self) -> Value {
        let (life, direction, speed) = (self.between(2.0..3.5), self.between(-3.0..-0.14), self.between(150.0..650.0));
        json!({
            "op": "spawn", "x": self.between(760.0..1160.0), "y": 300, "fill": self.pick(&COLORS),
            "shape": { "rect": [16, 8] },
            "vx": speed * direction.cos(), "vy": speed * direction.sin(), "ay": 320,
            "angle": self.between(0.0..360.0), "spin": self.between(-540.0..540.0),
            "ttl": life, "tween": { "to": { "opacity": 0 }, "duration": life, "ease": "in" },
        })
    }
}

impl Driver for Overlay {
    fn operations(&mut self, tick: u32) -> Vec<Value> {
        let (second, tick_of_second) = (tick / TICK_RATE, tick % TICK_RATE);
        match (second % CYCLE_SECONDS, tick_of_second) {
            (_, 10) => vec![json!({ "op": "patch", "id": "clock", "text": clock(second + 1) })],
            (_, 35) => self.chat(),
            (0, 20) => self.alert(),
            (2, 20) => self.lower_third(),
            _ => Vec::new(),
        }
    }
}

fn clock(second: u32) -> String {
    let time = CLOCK_START + second;
    format!("{}:{:02}", time / 60, time % 60)
}

/// The `y` of the chat's parent that puts the last of so many lines just above the ticker.
fn chat_top(lines: u32) -> i64 {
    990 - i64::from(lines * CHAT_LINE_HEIGHT)
}
