use serde_json::json;
use spritecast_tests::Server;

use super::column;

#[test]
fn a_bot_drags_an_object_and_is_listed_as_a_viewer() {
    let server = Server::with_scene(json!({"objects": [{"id": "box", "sprite": "checker", "draggable": true}]}));
    let pointer = |action, x| json!({"type": "pointer", "action": action, "x": x, "y": 10, "name": "robot"});
    let bot = server.post("input", pointer("down", 10)).expect(200).json();
    server.post("input", pointer("move", 110)).expect(200);
    server.post("input?name=robot", json!({"type": "key", "action": "down", "code": "KeyA"})).expect(200);
    assert_eq!(server.read("objects/box")["x"], 100);

    let events = &server.read("events?after=1")["events"];
    assert_eq!(column(events, "type"), json!(["joined", "pointer", "pointer", "key"]));
    assert_eq!(column(events, "viewer"), json!(vec![&bot["viewer"]; 4]));
    let listed = json!({
        "viewer": bot["viewer"], "name": "robot", "role": "control", "bot": true,
        "follow": null, "view": null, "zoom": null, "clamp": true, "keyboard": false,
    });
    assert_eq!(server.read("viewers"), json!({"viewers": [listed]}));
}

#[test]
fn a_player_does_not_read_the_input_of_others() {
    let server = Server::start(&["empty", "--paused", "--token", "secret", "--anonymous", "play"]);
    let control = server.with_token("secret");
    control.post("input", json!({"type": "key", "action": "down", "code": "KeyA"})).expect(200);
    assert_eq!(column(&control.read("events")["events"], "type"), json!(["joined", "key"]));
    assert_eq!(column(&server.read("events")["events"], "type"), json!(["joined"]));
}
