//! Cameras, viewers' input and failed scripts through an export, a crash and a replay.

use serde_json::{Value, json};
use spritecast_protocol::{Control, ViewerMessage, WorldRect};
use spritecast_tests::{Http, SessionSocket, wait_until};

use super::folder::Folder;

fn load(world: &Http, handlers: &str, objects: Value) {
    let scripts = json!({ "s": { "source": format!("return {{\n{handlers} }}") } });
    world.put("", json!({ "paused": true, "scripts": scripts, "objects": objects })).expect(200);
}

#[test]
fn a_world_whose_script_reads_cameras_goes_on_exactly_and_a_viewer_returns_to_its_own() {
    let folder = Folder::new();
    let mut server = folder.serve();
    let handlers = "update = function(self)
        for index, viewer in world.viewers() do
            self.x += index * (viewer.zoom or 0) + #(viewer.follow or '')
            if world.tick == 2 then viewer.follow = 'ship' end
        end
    end";
    load(&server, handlers, json!([{ "id": "ship", "script": "s" }]));
    let [ann, mut bob] = [(); 2].map(|()| SessionSocket::open(&server, "new"));
    let path = format!("viewers/{}", bob.id);
    server.patch(&path, json!({ "zoom": 0.5 })).expect(200);
    server.step(3);
    bob.until(|decoder| decoder.control().follow.is_some());
    bob.send(&ViewerMessage::View(WorldRect::new(0, 0, 50, 50)));
    wait_until("the following to end", || server.read(&path)["follow"].is_null());

    let copy = server.world("copy");
    copy.put("", server.read("scene")).expect(201);
    server.step(2);
    copy.step(2);
    let hash = server.hash();
    assert_eq!(server.read("objects/ship")["x"], 5 + 3 * 4 + 4);
    assert_eq!(copy.hash(), hash);

    server.kill();
    assert_eq!(folder.replay(&[]).expect(0).json()["hash"], hash);
    let server = folder.serve();
    assert_eq!((server.hash(), server.read("viewers")), (hash, json!({ "viewers": [] })));
    SessionSocket::open(&server, &ann.secret).expect(&Control { follow: Some("ship".into()), ..Control::default() });
}

#[test]
fn modifiers_and_text_leave_a_world_in_the_first_format_and_replay_exactly() {
    let folder = Folder::new();
    let mut server = folder.serve();
    load(
        &server,
        "on_key = function(self, event) self.x += #event.modifiers end",
        json!([{ "id": "a", "script": "s" }]),
    );
    server.post("input", json!({ "type": "text", "text": "é" })).expect(200);
    server
        .post("input", json!({ "type": "key", "action": "down", "code": "KeyA", "modifiers": ["ctrl", "alt"] }))
        .expect(200);
    server.step(1);
    let hash = server.hash();
    assert_eq!(server.read("objects/a")["x"], 2);
    server.kill();
    let commands: String =
        folder.records("journal").iter().map(|record| record["command"]["command"].to_string()).collect();
    assert!(commands.contains("KeyA") && !commands.contains("modifiers") && !commands.contains('é'), "{commands}");
    assert_eq!(folder.replay(&[]).expect(0).json()["hash"], hash);
}

#[test]
fn a_failed_script_stays_in_sight_until_it_is_mended() {
    let folder = Folder::new();
    let mut server = folder.serve();
    let objects = json!([{ "id": "a", "script": "s" }, { "id": "b", "script": "s" }, { "id": "c", "script": "s" }, { "id": "well" }]);
    load(&server, "update = function() error('no fuel') end", objects);
    assert_eq!(server.step(2)["script_errors"], 3);
    let error = server.read("objects/a")["state"]["script_error"].take();
    assert_eq!(error, json!({ "script": "s", "line": 2, "message": "no fuel" }));
    server.patch("objects/a", json!({ "x": 5 })).expect(200);
    server.delete("objects/c").expect(204);

    for signal in ["KILL", "TERM"] {
        let log = server.stop(signal).stderr;
        assert_eq!(log.matches(if signal == "KILL" { "no fuel" } else { "scripts have failed" }).count(), 1, "{log}");
        server = folder.serve();
        let failed = server.read("objects?script_error=true")["objects"].take();
        assert_eq!(json!([failed[0]["state"]["script_error"], failed[1]["id"], failed[2]]), json!([error, "b", null]));
    }
    assert_eq!(server.put("", server.read("scene")).json()["script_errors"], 2);
    assert_eq!(server.read("objects/a")["state"]["script_error"], error);

    server.patch("objects/b", json!({ "script": null })).expect(200);
    assert_eq!(server.status()["script_errors"], 1);
    server.send("PUT", "scripts/s", "return {}").expect(200);
    assert_eq!(server.status()["script_errors"], 0);
    assert_eq!(server.read("objects/a")["state"].get("script_error"), None);
}
