//! What scripts hear of viewers, and what they set on them.

use serde_json::json;
use spritecast_protocol::{Control, Zoom};
use spritecast_tests::{Server, SessionSocket};

use super::{assert_fails, emitted, result_of, scene, serve, update_script};

#[test]
fn a_script_lists_viewers_in_order_of_arrival_and_sets_their_cameras() {
    let source = "return { on_viewer = function(self, event)
        local viewer, names = world.viewer(event.viewer), {}
        for _, other in world.viewers() do table.insert(names, other.name) end
        viewer.follow, viewer.zoom, viewer.keyboard = self.id, 3, event.name == 'ann'
        world.emit(event.type, { names, viewer.id == event.viewer, viewer.role, event.role, viewer.bot, viewer.zoom })
    end }";
    let server = serve(source, json!([{ "id": "a", "script": "s" }]));
    let mut ann = SessionSocket::open(&server, "new&name=ann");
    server.post("input?name=bob", json!({ "type": "blur" })).expect(200);
    server.step(1);
    let joined = |bot| json!(["joined", [["ann", "bob"], true, "control", "control", bot, 3]]);
    assert_eq!(emitted(&server), json!([joined(false), joined(true)]));
    ann.expect(&Control {
        follow: Some("a".into()),
        zoom: Some(Zoom::clamped(3.0)),
        keyboard: true,
        ..Control::default()
    });

    assert_eq!(
        result_of(&server, "return { world.viewer('gone') == nil, world.viewer(nil) == nil }"),
        json!([true, true])
    );
    for (line, words) in [("zoom = 100", "1/1024 to 64"), ("role = 'view'", "only be read"), ("folow = 'a'", "follow")]
    {
        assert_fails(&server, &update_script(&format!("world.viewers()[1].{line}")), 2, words);
    }
}

#[test]
fn a_new_scene_hears_of_all_viewers_again_but_for_those_in_its_resume() {
    let source =
        "return { on_viewer = function(self, event) table.insert(self.data.seen, `{event.type} {event.name}`) end }";
    let fresh = scene(source, json!([{ "id": "a", "script": "s", "data": { "seen": [] } }]));
    let server = Server::with_scene(fresh.clone());
    let seen = || {
        server.step(1);
        server.read("objects/a")["data"]["seen"].take()
    };
    let _ann = SessionSocket::open(&server, "new&name=ann");
    assert_eq!(seen(), json!(["joined ann"]));
    let export = server.read("scene");
    let _bob = SessionSocket::open(&server, "new&name=bob");
    for scene in [export, fresh] {
        server.put("", scene).expect(200);
        assert_eq!(seen(), json!(["joined ann", "joined bob"]));
    }
}

#[test]
fn text_and_every_pointer_reach_all_objects_with_the_place_on_their_own_screens() {
    let source = "return {
        on_next = function() end,
        on_text = function(self, event) world.emit(self.id, event.text) end,
        on_any_pointer = function(self, e) world.emit(self.id, { e.x, e.y, e.pointer_id, e.modifiers, e.id or false }) end,
    }";
    let mut scene = scene(source, json!([{ "id": "a", "script": "s" }, { "id": "b", "script": "s", "screen": "hud" }]));
    scene["screens"] = json!({ "hud": { "fixed": true } });
    let server = Server::with_scene(scene);
    let finger = json!({ "type": "pointer", "action": "down", "x": 105, "y": 206, "origin": [100, 200], "pointer_id": 3, "modifiers": ["alt"] });
    server.post("input", finger).expect(200);
    server.post("input", json!({ "type": "text", "text": "ç" })).expect(200);
    server.step(1);
    assert_eq!(
        emitted(&server),
        json!([["a", [105, 206, 3, ["alt"], false]], ["b", [5, 6, 3, ["alt"], false]], ["a", "ç"], ["b", "ç"]])
    );
    server.post("input", json!({ "type": "text", "text": "\u{8}" })).expect_problem(422, "control character");
    server
        .post("input", json!({ "type": "pointer", "action": "down", "pointer_id": 10 }))
        .expect_problem(422, "pointer_id");
}
