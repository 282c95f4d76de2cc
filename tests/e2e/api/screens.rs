use serde_json::json;
use spritecast_tests::Server;

use super::column;

#[test]
fn a_screen_is_created_changed_and_deleted_with_its_objects() {
    let server = Server::empty();
    let screen = server.put("screens/menu", json!({"z": 2, "modal": true})).expect(201).json();
    assert_eq!(
        screen,
        json!({"name": "menu", "z": 2, "visible": true, "paused": false, "fixed": false, "modal": true})
    );
    let patched = server.patch("screens/menu", json!({"visible": false, "modal": null})).expect(200).json();
    assert_eq!([&patched["z"], &patched["visible"], &patched["modal"]], [&json!(2), &json!(false), &json!(false)]);
    assert_eq!(server.read("screens/menu"), patched);
    assert_eq!(server.send("PUT", "screens/menu", "").expect(200).json()["z"], 0);
    assert_eq!(column(&server.read("screens")["screens"], "name"), json!(["main", "menu"]));

    server.post("objects", json!({"screen": "menu"})).expect(201);
    server.delete("screens/menu").expect(204);
    assert_eq!(column(&server.read("events?type=terminated")["events"], "reason"), json!(["screen"]));
    server.patch("screens/menu", json!({})).expect(404);
    server.delete("screens/main").expect(409);
}
