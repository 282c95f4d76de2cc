//! What `world.key_down` says.

use serde_json::{Value, json};
use spritecast_tests::{Http, Server};

use super::{emitted, events, scene, serve, update_script};

fn press(world: &Http, keys: &[(&str, &str, &str)]) {
    for (name, action, code) in keys {
        world.post("input", json!({ "type": "key", "action": action, "code": code, "name": name })).expect(200);
    }
}

#[test]
fn a_handler_of_input_sees_the_keys_as_at_its_event() {
    let source = "return {
        on_key = function(_, event)
            assert(event['repeat'] == nil)
            if event.code == 'KeyH' then
                world.emit('h', { world.key_down('ShiftLeft'), world.key_down('ShiftLeft', event.viewer) })
            end
        end,
        update = function() world.emit('update', world.key_down('ShiftLeft')) end,
    }";
    let server = serve(source, json!([{ "script": "s" }]));
    let (h, shift) = (("ann", "down", "KeyH"), |name, action| (name, action, "ShiftLeft"));
    // A release of a key that is up, and a press of one that is down, change nothing.
    press(&server, &[h, shift("ann", "up"), shift("ann", "down"), h, shift("ann", "down"), shift("ann", "up"), h]);
    press(&server, &[shift("bob", "down"), h, shift("bob", "up")]);
    let copy = server.world("copy");
    copy.put("", server.read("scene")).expect(201);
    let seen = [[false, false], [true, true], [false, false], [true, false]].map(|held| json!(["h", held]));
    let expected: Value = seen.into_iter().chain([json!(["update", false])]).collect();
    for world in [&*server, &copy] {
        world.step(1);
        assert_eq!(emitted(world), expected);
    }
}

#[test]
fn a_click_sees_its_keys_in_a_script_without_on_key() {
    let source = "return { on_pointer = function() world.emit('click', world.key_down('ShiftLeft')) end }";
    let server = serve(source, json!([{ "script": "s", "sprite": "checker" }]));
    press(&server, &[("ann", "down", "ShiftLeft")]);
    server.post("input?name=ann", json!({ "type": "pointer", "action": "down", "x": 5, "y": 5 })).expect(200);
    server.post("input?name=ann", json!({ "type": "blur" })).expect(200);
    server.step(1);
    assert_eq!(emitted(&server), json!([["click", true], ["click", false]]));
}

#[test]
fn replacing_a_world_releases_keys_and_buttons() {
    let source = update_script("if world.key_down('Space') then self.x += 1 end")
        .replace("return script", "function script.on_key(self) self.y += 1 end return script");
    let scene = scene(&source, json!([{ "script": "s" }]));
    let server = Server::with_scene(scene.clone());
    press(&server, &[("ann", "down", "Space")]);
    server.post("input?name=ann", json!({ "type": "pointer", "action": "down" })).expect(200);
    let fresh = server.world("fresh");
    for world in [&*server, &fresh] {
        assert!(world.put("", scene.clone()).status < 300);
        world.step(3);
    }
    assert_eq!(server.hash(), fresh.hash());
    let seen: Vec<_> =
        events(&server, "key,pointer,reset").iter().map(|it| json!([it["type"], it["action"]])).collect();
    assert_eq!(json!(seen[3..]), json!([["key", "up"], ["pointer", "up"], ["reset", null]]));
}
