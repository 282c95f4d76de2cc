//! Plays one scene on both servers with the same input from bots.

use fastrand::Rng;
use serde_json::json;

use crate::{
    corrections::without_stop_and_bounce,
    pair::{Pair, Target},
    programs::Programs,
    streams,
};

const ROUNDS: u32 = 24;
/// Every so many rounds, the pictures, the exports and the streams are compared too.
const ROUNDS_BETWEEN_PICTURES: u32 = 8;
const STREAMS: [&str; 3] = ["codec=pixels", "codec=sprites", "codec=sprites&view=-20,130,300,200"];
const KEYS: [&str; 8] = ["Enter", "Space", "Space", "ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "KeyP"];

pub fn check(programs: &Programs, scene: &str) {
    let servers = programs.serve_both(&[scene]);
    let pair = Pair::new(&servers);
    if scene.ends_with("demo.toml") {
        // Its rocket flies into objects that bounce.
        let edited = without_stop_and_bounce(&pair.get("scene").text());
        pair.send("PUT", "", edited).expect(200);
    }
    let mut rng = Rng::with_seed(1);
    let mut last_event = pair.compare_state(0);
    pair.step(1);
    // Enter starts the games.
    for action in ["down", "up"] {
        pair.send_json("POST", "input?name=ann", &json!({ "type": "key", "action": action, "code": "Enter" }));
    }
    for round in 1..=ROUNDS {
        send_input(&pair, &mut rng);
        pair.step(rng.u64(1..14));
        if round % ROUNDS_BETWEEN_PICTURES == 0 {
            // The scripts of these scenes store viewers' ids, which are random.
            if !["shooter.toml", "scene.toml"].iter().any(|file| scene.ends_with(file)) {
                streams::compare(&pair, &STREAMS, 8);
            }
            pair.compare_export_and_frame();
        }
        last_event = pair.compare_state(last_event);
    }
}

/// A key and a few pointer events of one of two bots. No button stays down, since a held object no longer moves.
pub fn send_input(target: &impl Target, rng: &mut Rng) {
    let status = target.get("").expect(200).json();
    let [width, height] = ["width", "height"].map(|side| status[side].as_u64().expect("a world has a size").min(1000));
    let path = if rng.bool() { "input?name=ann" } else { "input?name=bob" };
    let action = if rng.u8(..3) == 0 { "up" } else { "down" };
    target.send_json("POST", path, &json!({ "type": "key", "action": action, "code": rng.choice(KEYS) })).expect(200);
    let gestures: [&[&str]; 5] = [
        &["up", "down", "move", "move", "up"],
        &["down", "up"],
        &["move", "move"],
        &["wheel"],
        &["move", "up", "leave"],
    ];
    for &action in gestures[rng.usize(..gestures.len())] {
        let delta = [0, if action == "wheel" { rng.i32(-50..50) } else { 0 }];
        let (x, y) = (rng.u64(..width), rng.u64(..height));
        let input = json!({ "type": "pointer", "action": action, "x": x, "y": y, "delta": delta });
        target.send_json("POST", path, &input).expect(200);
    }
    if rng.u8(..8) == 0 {
        target.send_json("POST", path, &json!({ "type": "blur" })).expect(200);
    }
}
