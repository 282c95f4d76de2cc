//! Scripts, through the HTTP API.

mod api;
mod arithmetic;
mod determinism;
mod fairness;
mod found_objects;
mod games;
mod handlers;
mod keys;
mod language;
mod modules;
mod neighbours;
mod own_object;
mod routes;
mod sandbox;
mod space;
mod spawns;
mod time;
mod viewers;

use serde_json::{Value, json};
use spritecast_tests::{Http, Server};

/// A script whose `update(self, dt)` is `body`, which starts on line 2.
fn update_script(body: &str) -> String {
    format!("local script = {{}} function script.update(self, dt)\n{body}\nend return script")
}

/// A paused world with one script, `s`.
fn scene(source: &str, objects: Value) -> Value {
    json!({ "paused": true, "scripts": { "s": { "source": source } }, "objects": objects })
}

fn serve(source: &str, objects: Value) -> Server {
    Server::with_scene(scene(source, objects))
}

/// The events of these types.
fn events(api: &Http, types: &str) -> Vec<Value> {
    api.read(&format!("events?limit=100000&type={types}"))["events"].as_array().unwrap().clone()
}

/// What scripts have emitted, as `[name, data]`. There must have been no `script_error`.
#[track_caller]
fn emitted(api: &Http) -> Value {
    assert_eq!(events(api, "script_error"), [] as [Value; 0]);
    events(api, "script").iter().map(|event| json!([event["name"], event["data"]])).collect()
}

/// Starts the world again with the object `a`, runs `source` for some ticks, and gives the events of scripts.
#[track_caller]
fn run(api: &Http, source: &str, ticks: u64) -> Vec<Value> {
    let after = api.status()["seq"].clone();
    api.put("", scene(source, json!([{ "id": "a", "script": "s" }]))).expect(200);
    api.step(ticks);
    api.read(&format!("events?after={after}&type=script,script_error"))["events"].as_array().unwrap().clone()
}

/// What an `update` with this body returns.
#[track_caller]
fn result_of(api: &Http, body: &str) -> Value {
    let events = run(api, &update_script(&format!("world.emit('result', (function() {body}\nend)())")), 1);
    assert!(matches!(&events[..], [only] if only["type"] == "script"), "{body}: {events:?}");
    events[0]["data"].clone()
}

/// Asserts that in three ticks `source` gives one `script_error`, on this line and with these words.
#[track_caller]
fn assert_fails(api: &Http, source: &str, line: u32, words: &str) {
    let events = run(api, source, 3);
    let [error] = &events[..] else { panic!("{source}: {events:?}") };
    assert_eq!((&error["type"], &error["id"], &error["script"]), (&json!("script_error"), &json!("a"), &json!("s")));
    assert!(error["message"].as_str().unwrap().contains(words) && error["line"] == line, "{source}: {error}");
}
