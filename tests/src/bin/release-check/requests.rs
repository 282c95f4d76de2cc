//! Sends both servers the same seeded random requests, valid and invalid, to all routes of a world.

use fastrand::Rng;
use serde_json::{Value, json};
use spritecast_tests::RandomCommands;

use crate::{
    compatibility,
    corrections::{expect_intended, without_stop_and_bounce},
    pair::{Pair, Target},
    programs::Programs,
    scenes::send_input,
    streams,
};

const ROUNDS: u32 = 60;
const FONT: &[u8] = include_bytes!("../../../data/square.ttf");
const PLANNED_SCRIPT: &str = include_str!("planned.luau");
/// The handlers that a plan can be for. The frequent ones are listed more than once.
const HANDLERS: [&str; 11] = [
    "update",
    "update",
    "update",
    "on_spawn",
    "on_key",
    "on_viewer",
    "on_pointer",
    "on_arrived",
    "on_collision",
    "on_separation",
    "on_terminate",
];

/// Requests that `RandomCommands` does not send, as method, path and body. `ID` stands for a random object's id.
const REQUESTS: &[(&str, &str, &str)] = &[
    ("GET", "?hash=maybe", ""),
    ("GET", "objects?limit=3", ""),
    ("GET", "objects?tag=t&screen=main", ""),
    ("GET", "objects?rect=10,10,ID,50", ""),
    ("GET", "objects?rect=1,2,3", ""),
    ("GET", "objects?screen=nowhere", ""),
    ("GET", "objects?tags=t", ""),
    ("GET", "objects?limit=100001", ""),
    ("GET", "objects/ID", ""),
    ("GET", "objects/a%2Fb", ""),
    ("GET", "pick?x=ID&y=50", ""),
    ("GET", "pick?x=70&y=ID&origin=5,5", ""),
    ("GET", "pick?x=1", ""),
    ("GET", "events?id=ID&limit=5", ""),
    ("GET", "events?type=collision,terminated,arrived&after=ID&limit=20", ""),
    ("GET", "events?type=colision", ""),
    ("GET", "events?after=99999999", ""),
    ("GET", "frame.png?view=-5,ID,60,40&follow=ID", ""),
    ("GET", "frame.bmp?view=ID,0,30,30", ""),
    ("GET", "frame.png?view=0,0,16385,1", ""),
    ("GET", "stream", ""),
    ("GET", "stream?codec=none", ""),
    ("GET", "sprites", ""),
    ("GET", "sprites/canvas", ""),
    ("GET", "sprites/gif?format=bmp", ""),
    ("GET", "sprites/canvs", ""),
    ("GET", "fonts", ""),
    ("GET", "screens", ""),
    ("GET", "screens/menu", ""),
    ("GET", "scripts", ""),
    ("GET", "scripts/spare", ""),
    ("GET", "viewers", ""),
    ("POST", "objects", r#"{"sprite": "ball", "x": ID, "vx": 90, "tags": ["t"], "ttl": 0.5, "collide": "box"}"#),
    (
        "POST",
        "objects",
        r#"[{"text": "A", "font": "square", "ttl": 0.2}, {"id": "ID", "sprite": "red", "hits": ["t"]}]"#,
    ),
    ("POST", "objects", r#"[{"id": "child", "parent": "parent"}, {"id": "parent", "parent": "ID", "ttl": 0.1}]"#),
    ("POST", "batch", r#"[{"op": "delete", "id": "ID"}, {"op": "spawn", "id": "ID", "sprite": "blue"}]"#),
    (
        "POST",
        "batch",
        r#"[{"op": "put", "id": "ID", "x": 5}, {"op": "delete", "id": "3"}, {"op": "patch", "id": "3"}]"#,
    ),
    ("POST", "batch", r#"[{"op": "patch", "id": "ID", "parent": "1"}, {"op": "patch", "id": "1", "parent": "ID"}]"#),
    ("POST", "step", r#"{"ticks": 0}"#),
    ("POST", "input", r#"{"type": "key", "action": "down", "code": "KeyA", "name": "eve"}"#),
    ("PATCH", "objects/ID", r#"{"tags": ["t"], "data": {"a": {"b": [1, null]}, "c": null}}"#),
    ("PATCH", "objects/ID", r#"{"hits": ["t"], "sensor": true, "edge": {"top": "bounce", "left": "wrap"}}"#),
    ("PATCH", "objects/ID", r#"{"tween": {"to": {"y": 9, "angle": 350}, "duration": 0.05, "notify": true}}"#),
    ("PATCH", "objects/ID", r#"{"text": "a b", "font": "square", "padding": 2, "fill": "navy"}"#),
    ("PATCH", "objects/ID", r#"{"sprite": "spare", "script": "spare", "ttl": 0.1}"#),
    ("PATCH", "objects/ID", r#"{"sprite": "ball", "text": "both", "id": "other"}"#),
    ("PATCH", "screens/menu", r#"{"z": 2, "visible": true, "modal": false}"#),
    ("PUT", "sprites/spare", r#"{"width": 9, "height": 7, "fill": "rgb(0 99 0 / 50%)"}"#),
    ("PUT", "sprites/spare", r#"{"base64": "!"}"#),
    ("PUT", "sprites/spare", r#"{"file": "spare.png"}"#),
    ("PUT", "sprites/spare?color_key=pnk", "not an image"),
    (
        "PUT",
        "sprites/spare",
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20"><text y="15">ID</text></svg>"#,
    ),
    ("PUT", "fonts/square", "not a font"),
    ("PUT", "scripts/spare", r#"{"source": "return { update = function(self) self.x += ID end }"}"#),
    ("PUT", "scripts/spare", "return { updat = print }"),
    ("PUT", "scripts/spare", "local a = 1\nreturn { update = function( end }"),
    ("PUT", "scripts/spare", "error('at the top')"),
    ("PUT", "scripts/spare", "return 7"),
    ("DELETE", "objects?tag=t", ""),
    ("DELETE", "objects", ""),
    ("DELETE", "sprites/spare", ""),
    ("DELETE", "sprites/ball", ""),
    ("DELETE", "fonts/square", ""),
    ("DELETE", "scripts/spare", ""),
    ("DELETE", "screens/main", ""),
];

pub fn check(programs: &Programs, seed: u64) {
    let servers = programs.serve_both(&["empty"]);
    let pair = Pair::new(&servers);
    let mut requests = RandomRequests::new(pair.clone(), seed);
    let mut last_event = 0;
    for round in 1..=ROUNDS {
        requests.send_round();
        last_event = pair.compare_state(last_event);
        if round % 5 == 0 {
            pair.compare_export_and_frame();
            compare_second_pages(&pair);
            load_damaged_exports(&pair, &mut requests.rng);
        }
        if round % 20 == 0 {
            streams::compare(&pair, &["codec=pixels", "codec=sprites", "codec=sprites&view=0,0,60,50&follow=0"], 6);
        }
    }
    // Objects fall asleep only after they have stood still for a while.
    pair.step(150);
    requests.send_round();
    pair.compare_state(last_event);
}

/// Sends requests that keep the world paused.
pub struct RandomRequests<T> {
    target: T,
    commands: RandomCommands,
    rng: Rng,
}

impl<T: Target> RandomRequests<T> {
    /// Replaces the world by one with some objects, a font and a script.
    pub fn new(target: T, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (inner, mut damage_rng) = (target.clone(), rng.fork());
        let transport = move |method: &str, path: &str, body: &[u8]| {
            let edited = str::from_utf8(body).map(without_corrected_rules);
            let body = edited.as_ref().map_or(body, |text| text.as_bytes());
            // A scene is not damaged, because it might then lack `paused`.
            if (method, path) == ("PUT", "") {
                release_held_input(&inner);
            } else if damage_rng.u8(..3) == 0 {
                inner.send(method, path, damaged(body, &mut damage_rng));
            }
            inner.send(method, path, body)
        };
        let commands = RandomCommands::new(transport, rng.fork());
        target.send("PUT", "scripts/planned", PLANNED_SCRIPT).expect(201);
        target.send("PUT", "fonts/square", FONT).expect(201);
        Self { target, commands, rng }
    }

    /// Sends a few requests of every sort, and steps the world.
    pub fn send_round(&mut self) {
        self.commands.send_some();
        for _ in 0..2 {
            self.plan_script_write();
        }
        for _ in 0..5 {
            self.send_listed();
        }
        if self.rng.u8(..4) == 0 {
            send_input(&self.target, &mut self.rng);
        }
        if self.rng.u8(..10) == 0 {
            self.target.send("PUT", "fonts/square", FONT);
            self.target.send("PUT", "scripts/planned", PLANNED_SCRIPT).expect(200);
        }
        self.target.step(self.rng.u64(1..5));
    }

    /// Sends one of [`REQUESTS`], some damaged and some with an idempotency key that may have been used before.
    fn send_listed(&mut self) {
        let (method, path, body) = REQUESTS[self.rng.usize(..REQUESTS.len())];
        let id = self.commands.id();
        let (path, mut body) = (path.replace("ID", &id), body.replace("ID", &id).into_bytes());
        if self.rng.u8(..4) == 0 {
            body = damaged(&body, &mut self.rng);
        }
        if self.rng.u8(..4) == 0 {
            let keyed = self.target.with_header("Idempotency-Key", &format!("key-{}", self.rng.u8(..50)));
            keyed.send(method, &path, &body);
            keyed.send(method, &path, &body);
        } else {
            self.target.send(method, &path, &body);
        }
    }

    /// Has a handler of a random object write random fields to itself, to another object or to one that it spawns.
    fn plan_script_write(&mut self) {
        let mut plan = json!({ "fields": self.commands.change() });
        match self.rng.u8(..8) {
            0 => plan["fields"] = json!({ "parent": self.commands.id() }),
            1 => plan["fields"] = json!({ "terminate": true }),
            2 => plan["reset"] = json!(self.rng.choice(["vx", "x", "tween", "motion", "parent", "sprite", "scale"])),
            3 => damage(&mut plan["fields"], &mut self.rng),
            _ => {}
        }
        match self.rng.u8(..4) {
            0 => plan["target"] = self.commands.id().into(),
            1 => {
                plan["spawn"] = self.commands.look();
                plan["spawn"]["ttl"] = 0.3.into();
            }
            _ => {}
        }
        let handler = HANDLERS[self.rng.usize(..HANDLERS.len())];
        let patch = json!({ "script": "planned", "data": { handler: plan } });
        let path = format!("objects/{}", self.commands.id());
        self.target.send("PATCH", &path, without_corrected_rules(&patch.to_string()));
    }
}

/// Gives each server its own cursor, whose content is not promised.
fn compare_second_pages(pair: &Pair) {
    let [released, present] = pair.0.each_ref().map(|http| {
        let next = http.read("objects?limit=2")["next"].take();
        next.as_u64().map_or(Value::Null, |next| http.read(&format!("objects?limit=3&after={next}")))
    });
    expect_intended("the second page of objects", compatibility::in_json("", &released, &present));
}

/// Loads the world's export, with one value damaged, as a second world, a few times.
fn load_damaged_exports(pair: &Pair, rng: &mut Rng) {
    let (export, copy) = (pair.get("scene").json(), pair.world("copy"));
    for _ in 0..4 {
        let mut scene = export.clone();
        let part = rng.choice(["objects", "resume", "resume", "sprites", "screens", "scripts", "width"]);
        damage(&mut scene[part.expect("the list is not empty")], rng);
        // A `null` width was refused, and now stands for the default.
        if !scene["width"].is_null() && copy.send_json("PUT", "", &scene).status < 300 {
            copy.step(2);
            copy.compare_state(0);
            release_held_input(&copy);
        }
    }
    pair.get("/v1/worlds").expect(200);
    copy.send("DELETE", "", []);
}

/// Emoji had another width, and a drag could take an object past the world's edge, near which these objects are.
fn without_corrected_rules(body: &str) -> String {
    without_stop_and_bounce(body).replace('🙂', "€").replace(r#""draggable":true"#, r#""draggable":false"#)
}

/// A body with one mistake: JSON with a damaged value, or any body cut short.
fn damaged(body: &[u8], rng: &mut Rng) -> Vec<u8> {
    match serde_json::from_slice::<Value>(body) {
        Ok(mut value) if rng.u8(..10) > 0 => {
            damage(&mut value, rng);
            value.to_string().into_bytes()
        }
        _ => body[..rng.usize(..=body.len())].to_vec(),
    }
}

/// Replaces a random value inside this one, or misspells or removes a key.
fn damage(value: &mut Value, rng: &mut Rng) {
    let descends = rng.u8(..12) > 0;
    match value {
        Value::Object(fields) if descends && !fields.is_empty() => {
            let key = fields.keys().nth(rng.usize(..fields.len())).expect("the index is in range").clone();
            match rng.u8(..10) {
                0 => drop(fields.remove(&key)),
                1 => drop(fields.insert(format!("{key}s"), fields[&key].clone())),
                _ => damage(&mut fields[&key], rng),
            }
        }
        Value::Array(items) if descends && !items.is_empty() => {
            let index = rng.usize(..items.len());
            damage(&mut items[index], rng);
        }
        _ => {
            let odd = json!([null, true, "", "nope", "7px", -1, 0, 1.5, 1e10, [], {}, [1, 2, 3], { "x": 1 }]);
            *value = rng.choice(odd.as_array().expect("it is a list")).expect("the list is not empty").clone();
        }
    }
}

/// Call this before a world is replaced. The present server then releases keys and buttons, and the released one does not.
fn release_held_input(target: &impl Target) {
    for path in ["input", "input?name=ann", "input?name=bob"] {
        target.send_json("POST", path, &json!({ "type": "blur" })).expect(200);
    }
}
