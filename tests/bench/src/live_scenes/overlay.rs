//! Drives the built-in scene `overlay`: a chat line each second, and now and then a lower third and an alert.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{driver::Driver, scene::TICK_RATE};

/// The lower third and the alert each come once in this time.
pub const CYCLE_SECONDS: u32 = 10;

const COLORS: [&str; 6] = ["#ff5d73", "#ffc53d", "#4cd98a", "#4db5ff", "#c08bff", "#ff9552"];
const USERS: [&str; 10] =
    ["mira_k", "Tobi99", "northstand", "JaneDoesGoals", "oskar", "Pixel_Pete", "wren", "Zoë", "kwame7", "offside_ed"];
const MESSAGES: [&str; 16] = [
    "what a save! 😮",
    "that was never offside",
    "greetings from Lisbon",
    "bring on Okafor already",
    "COME ON ROVERS ⚽⚽",
    "best half of the season so far",
    "who is number 14?",
    "ref needs glasses",
    "we keep losing the midfield",
    "calling it now: 3-1",
    "just joined, what did I miss?",
    "the wind is awful today",
    "Lindqvist is everywhere",
    "how did that stay out",
    "gg, great stream 👏",
    "corner number 7, zero headers",
];
const PLAYERS: [[&str; 2]; 3] = [
    ["Amara Okafor", "Forward · 11 goals in 14 matches"],
    ["Jonas Lindqvist", "Midfield · 92% of passes completed"],
    ["Inês Carvalho", "Goalkeeper · 6 saves today"],
];

pub struct Overlay(pub Rng);

impl Overlay {
    /// A new line fades in at the bottom, and fades out after eight seconds.
    fn chat(&mut self, second: u32) -> Vec<Value> {
        let (bubble, user) = (format!("line-{second}"), self.0.usize(..USERS.len()));
        let fade = |opacity: u32| json!({ "to": { "opacity": opacity }, "duration": 0.3 });
        let name = json!({ "text": format!("{}  ", USERS[user]), "weight": 700, "color": COLORS[user % COLORS.len()] });
        vec![
            json!({ "op": "spawn", "id": bubble, "parent": "chat", "shape": { "rect": "fit", "radius": 14 },
                    "fill": "#0b1024d9", "layout": { "padding": [18, 10] },
                    "opacity": 0, "tween": [fade(1), { "duration": 8 }, fade(0)], "ttl": 8.6 }),
            json!({ "op": "spawn", "parent": bubble, "size": 24, "wrap_width": 440,
                    "text": [name, MESSAGES[second as usize % MESSAGES.len()]] }),
        ]
    }

    fn lower_third(&mut self) -> Vec<Value> {
        let [title, caption] = PLAYERS[self.0.usize(..PLAYERS.len())];
        let slide = json!([
            { "to": { "x": 64 }, "duration": 0.7, "ease": "back" },
            { "duration": 4 },
            { "to": { "x": -1100 }, "duration": 0.5, "ease": "in" },
        ]);
        vec![
            json!({ "op": "patch", "id": "title", "text": title }),
            json!({ "op": "patch", "id": "caption", "text": caption }),
            json!({ "op": "patch", "id": "third", "x": -1100, "tween": slide }),
        ]
    }

    /// The scene's script drops the banner in, and throws 150 confetti.
    fn alert(&mut self) -> Vec<Value> {
        let text = format!("🎉 {} just subscribed!", USERS[self.0.usize(..USERS.len())]);
        vec![json!({ "op": "patch", "id": "alert", "data": { "text": text } })]
    }
}

impl Driver for Overlay {
    fn operations(&mut self, tick: u32) -> Vec<Value> {
        let (second, tick_of_second) = (tick / TICK_RATE, tick % TICK_RATE);
        match (second % CYCLE_SECONDS, tick_of_second) {
            (_, 35) => self.chat(second),
            (0, 20) => self.alert(),
            (2, 20) => self.lower_third(),
            _ => Vec::new(),
        }
    }
}
