//! When each handler runs.

use serde_json::json;
use spritecast_tests::Server;

use super::{emitted, events, scene, serve, update_script};

/// Emits every call but `update`, with the object's id and what it was given.
const RECORDER: &str = r#"
local script = {}
local function record(name, detail)
    script[name] = function(self, given) world.emit(name, `{self.id}{if detail then " " .. detail(given) else ""}`) end
end
record("on_spawn")
record("on_arrived")
record("on_key", function(event) return `{event.action} {event.code} {event.name}` end)
record("on_viewer", function(event) return event.type end)
record("on_pointer", function(event) return `{event.action} {event.id} {event["local"][1]}` end)
record("on_collision", function(other) return other.id end)
record("on_separation", function(other) return other.id end)
record("on_terminate", function(reason) return reason end)
return script
"#;

#[test]
fn update_runs_in_spawn_order_before_anything_moves() {
    let body = "world.emit(self.id, { world.tick, dt, self.x, world.get('a').x, world.get('a').vx }) self.vx = 60";
    let server =
        serve(&update_script(body), json!([{ "id": "a", "script": "s" }, { "id": "b", "script": "s", "x": 5 }]));
    server.step(2);
    let dt = 1.0 / 60.0;
    let expected =
        json!([["a", [1, dt, 0, 0, 0]], ["b", [1, dt, 5, 0, 60]], ["a", [2, dt, 1, 1, 60]], ["b", [2, dt, 6, 1, 60]]]);
    assert_eq!(emitted(&server), expected);
}

#[test]
fn contacts_arrivals_and_ends_each_call_their_handler_once() {
    let server = serve(
        RECORDER,
        json!([
            { "id": "a", "script": "s", "sprite": "checker", "collide": "box" },
            { "id": "b", "script": "s", "sprite": "checker", "collide": "box", "x": 50,
              "tween": [{ "to": { "x": 30 }, "duration": 0.01, "notify": true }, { "duration": 0.05 }, { "to": { "x": 90 }, "duration": 0.01 }] },
            { "id": "c", "script": "s", "sprite": "checker", "collide": "box", "x": -30, "ttl": 0.1 },
            { "id": "d", "script": "s", "parent": "a" },
        ]),
    );
    server.step(10);
    server.delete("objects/a").expect(204);
    let calls: Vec<_> = emitted(&server)
        .as_array()
        .unwrap()
        .iter()
        .map(|call| format!("{} {}", call[0], call[1]).replace('"', ""))
        .collect();
    let expected = "on_spawn a, on_spawn b, on_spawn c, on_spawn d, on_arrived b, on_collision a b, on_collision b a, \
        on_collision a c, on_collision c a, on_separation a b, on_separation b a, on_terminate c ttl, on_separation a c, \
        on_terminate a request, on_terminate d parent";
    assert_eq!(calls.join(", "), expected);
}

#[test]
fn input_reaches_the_objects_that_may_get_it_in_the_next_tick() {
    let mut scene = scene(
        RECORDER,
        json!([
            { "id": "under", "script": "s" },
            { "id": "window", "script": "s", "screen": "menu", "x": 100 },
            { "id": "button", "script": "s", "parent": "window", "sprite": "checker" },
        ]),
    );
    scene["screens"] = json!({ "menu": { "modal": true } });
    let server = Server::with_scene(scene);
    server.post("input?name=ann", json!({ "type": "key", "action": "down", "code": "KeyA" })).expect(200);
    server.post("input?name=ann", json!({ "type": "pointer", "action": "down", "x": 107, "y": 5 })).expect(200);
    assert_eq!(emitted(&server), json!([]));
    server.step(5);
    let expected = json!([
        ["on_spawn", "window"],
        ["on_spawn", "button"],
        ["on_viewer", "window joined"],
        ["on_viewer", "button joined"],
        ["on_key", "window down KeyA ann"],
        ["on_key", "button down KeyA ann"],
        ["on_pointer", "button down button 7"],
        ["on_pointer", "window down button 7"],
    ]);
    assert_eq!(emitted(&server), expected);
}

#[test]
fn a_key_wakes_a_still_world() {
    let server = serve("return { on_key = function(self) self.x += 1 end }", json!([{ "id": "a", "script": "s" }]));
    server.step(100);
    server.post("input", json!({ "type": "key", "action": "down", "code": "Space" })).expect(200);
    server.step(100);
    let object = server.read("objects/a");
    assert_eq!((&object["x"], &object["state"]["previous"]), (&json!(1), &json!([1, 0])));
}

#[test]
fn what_is_spawned_joins_at_the_end_of_the_tick() {
    let source = r#"return {
        on_spawn = function(self)
            local child = world.spawn({ vx = 60, parent = world.spawn({ id = "group" }).id })
            child.data.from = self.id
            child.y = 3
            world.emit("seen", { child.id, world.get(child.id) == nil })
            self.terminate = true
        end,
        on_terminate = function(self, reason) world.spawn({ id = self.id, text = reason .. world.get(self.id).id }) end,
    }"#;
    let server = serve(source, json!([{ "id": "a", "script": "s" }]));
    server.step(1);
    assert_eq!(emitted(&server), json!([["seen", ["_1", true]]]));
    let child = server.read("objects/_1");
    assert_eq!(
        [&child["x"], &child["y"], &child["data"]["from"], &child["state"]["age"]],
        [&json!(0), &json!(3), &json!("a"), &json!(0)]
    );
    assert_eq!(server.read("objects/a")["text"], "scripta");
    assert_eq!(events(&server, "terminated")[0]["reason"], "script");
}

#[test]
fn a_refused_batch_calls_no_handler() {
    let server = serve(RECORDER, json!([{ "id": "a", "script": "s" }]));
    let delete = json!({ "op": "delete", "id": "a" });
    server.post("batch", json!([delete, { "op": "spawn", "sprite": "none" }])).expect(422);
    assert_eq!(emitted(&server), json!([]));
    server.post("batch", json!([delete, { "op": "spawn", "id": "a", "x": 1 }])).expect(200);
    assert_eq!(emitted(&server), json!([["on_terminate", "a request"]]));
    assert_eq!(server.read("objects/a")["x"], 1);
}

#[test]
fn an_object_follows_the_script_that_it_names_now() {
    let mut scene = scene(&update_script("self.x += 1 self.script = 't'"), json!([{ "id": "a", "script": "s" }]));
    scene["scripts"]["t"] = json!({ "source": update_script("self.y += 1") });
    let server = Server::with_scene(scene);
    server.step(3);
    server.patch("objects/a", json!({ "script": "s" })).expect(200);
    server.step(2);
    let object = server.read("objects/a");
    assert_eq!([&object["x"], &object["y"]], [2, 3]);
}
