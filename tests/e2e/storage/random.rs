//! Random writes of every kind. Many are refused, which must leave no trace either.

use fastrand::Rng;
use image::{Rgba, RgbaImage};
use serde_json::{Map, Value, json};
use spritecast_tests::{Http, encode_png};

use super::FONT;

pub const SIDE: u32 = 200;

fn pick(random: &mut Rng, choices: Value) -> Value {
    random.choice(choices.as_array().unwrap()).unwrap().clone()
}

/// A random number that uses the full precision of a float.
fn number(random: &mut Rng, size: f64) -> f64 {
    random.f64() * size
}

fn id(random: &mut Rng) -> String {
    format!("o{}", random.u8(0..12))
}

fn fields(random: &mut Rng) -> Value {
    let mut fields = Map::new();
    for _ in 0..random.u8(1..7) {
        let [a, b] = [(); 2].map(|()| number(random, SIDE.into()));
        let choices = json!([
            { "x": a, "y": b }, { "x": -0.0, "z": a }, { "vx": 4.0 * a - 400.0, "vy": b }, { "ay": a }, { "vx": null },
            { "sprite": "ball" }, { "sprite": "own" }, { "sprite": "checker", "draggable": true },
            { "text": "A é\n\"", "font": "square" }, { "shape": { "ellipse": [1.0 + a / 4.0, 9] }, "fill": "#0f08" },
            { "edge": "bounce" }, { "edge": "wrap" }, { "edge": { "bottom": "terminate" } }, { "collide": "box" },
            { "on_collision": "report" }, { "on_collision": "bounce" }, { "on_collision": "wait" },
            { "on_collision": "stop", "sweep": true }, { "ttl": a / 100.0 }, { "tags": ["t"] }, { "hits": ["t"] },
            { "angle": a, "spin": b }, { "scale": [a / 100.0, -1] }, { "opacity": a / 200.0, "tint": "#f80c" },
            { "data": { "n": a, "list": [null] } }, { "data": { "n": null } }, { "data": {} }, { "data": null },
            { "parent": id(random) }, { "parent": null }, { "screen": "top" },
            { "motion": { "kind": "orbit", "center": [a, b], "radius": 30, "period": 1.3 } }, { "motion": null },
            { "motion": { "kind": "path", "points": [[0, 0], [a, b]], "speed": 300, "face": true, "notify": true } },
            { "tween": [{ "to": { "x": a, "angle": b }, "duration": 0.3, "ease": "out" }, { "duration": 0.2 }] },
        ]);
        fields.extend(pick(random, choices).as_object().unwrap().clone());
    }
    fields.into()
}

fn operation(random: &mut Rng) -> Value {
    let op = pick(random, json!(["spawn", "put", "patch", "upsert", "upsert", "upsert", "delete"]));
    let mut operation = if op == "delete" { json!({}) } else { fields(random) };
    if op != "spawn" {
        operation["id"] = id(random).into();
    }
    operation["op"] = op;
    operation
}

fn input(random: &mut Rng) -> Value {
    let [x, y] = [(); 2].map(|()| number(random, 60.0));
    let action = pick(random, json!(["down", "down", "move", "move", "move", "up", "wheel", "leave"]));
    let key = pick(random, json!(["down", "up"]));
    let pointer = json!({ "type": "pointer", "action": action, "x": x, "y": y });
    pick(
        random,
        json!([pointer, pointer, pointer, { "type": "key", "action": key, "code": "KeyA" }, { "type": "blur" }]),
    )
}

/// Sends one write, and says whether it was applied.
pub fn write(world: &Http, random: &mut Rng) -> bool {
    let object = format!("objects/{}", id(random));
    let reply = match random.u8(0..40) {
        0..10 => world.put(&object, fields(random)),
        10..16 => world.patch(&object, fields(random)),
        16..20 => world.post("batch", json!([operation(random), operation(random)])),
        20..30 => world.post(&format!("input?name={}", random.u8(0..2)), input(random)),
        30 => world.delete(&object),
        31 => world.delete("objects?tag=t"),
        32 | 33 => {
            let picture = RgbaImage::from_fn(random.u32(1..30), 20, |_, _| Rgba(random.u32(..).to_le_bytes()));
            world.send("PUT", "sprites/own", encode_png(&picture))
        }
        34 => {
            world.post("sprites/own/draw", json!([{ "text": "A", "x": number(random, 9.0), "erase": random.bool() }]))
        }
        35 => world.send("PUT", "fonts/square", FONT),
        36 => world.delete(random.choice(["fonts/square", "sprites/own", "screens/top"]).unwrap()),
        37 => world.put("screens/top", json!({ "z": 1, "fixed": random.bool() })),
        38 => world.patch("screens/top", json!({ "paused": random.bool(), "modal": random.u8(..) < 40 })),
        _ => world.patch("", json!({ "tick_rate": random.u32(100..=240), "background": "#1238" })),
    };
    assert!(reply.status < 500 && reply.status != 400, "{}", reply.text());
    reply.status < 300
}
