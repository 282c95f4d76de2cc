//! Input that comes over the stream.

use serde_json::{Value, json};
use spritecast_client::{Pointer, PointerAction, Role, WorldRect};
use spritecast_protocol::ViewerMessage;
use spritecast_tests::{RawSocket, Server, Viewer, wait_for};

fn press(position: [i32; 2]) -> Pointer {
    Pointer { action: PointerAction::Down, position, button: 0, buttons: 1, delta: [0.0; 2] }
}

#[test]
fn input_is_placed_by_the_view_and_released_when_the_viewer_leaves() {
    let objects = json!([{"id": "box", "sprite": "checker", "x": 300, "y": 200}, {"id": "button", "sprite": "checker", "screen": "hud"}]);
    let server = Server::with_scene(json!({"screens": {"hud": {"fixed": true}}, "objects": objects}));
    let mut viewer = Viewer::with(&server, |options| options.view(WorldRect::new(250, 150, 100, 100)).name("Zoë"));
    viewer.run("input", async |client| {
        client.send_pointer(press([5, 6])).await?;
        client.release_input().await?;
        client.send_pointer(press([60, 70])).await?;
        client.send_key("KeyA", true).await
    });
    let id = viewer.id().to_owned();
    let events = |last: &str| {
        let read = || server.read("events")["events"].as_array().cloned();
        wait_for(last, || read().filter(|events| events.last().is_some_and(|event| event["type"] == last)))
    };
    events("key");
    drop(viewer);
    let events = events("left");
    assert!(
        events
            .iter()
            .filter(|event| event["type"] != "reset")
            .all(|event| event["viewer"] == *id && event["name"] == "Zoë")
    );
    let said = |action: &str| -> Value {
        let matching = events.iter().filter(|event| event["action"] == action);
        matching
            .map(|event| {
                if event["type"] == "key" {
                    event["code"].clone()
                } else {
                    json!([event["id"], event["x"], event["y"]])
                }
            })
            .collect()
    };
    assert_eq!(said("down"), json!([["button", 5, 6], ["box", 310, 220], "KeyA"]));
    let released = said("up").as_array().unwrap().clone();
    assert!(
        released.len() == 3 && released.contains(&json!("KeyA")) && released.contains(&json!(["box", 310, 220])),
        "{released:?}"
    );
}

#[test]
fn a_viewer_that_may_only_watch_cannot_send_input() {
    let server = Server::start(&["empty", "--paused", "--token", "secret", "--anonymous", "view"]);
    let mut library_viewer = Viewer::with(&server, |options| options);
    assert_eq!(library_viewer.role(), Role::View);
    library_viewer.run("input", async |client| client.send_key("KeyA", true).await);
    let mut raw_viewer = RawSocket::open(&server, "");
    raw_viewer.send(ViewerMessage::from(press([1, 1])).encode());
    assert!(raw_viewer.wait_for_close().1.contains("input needs the role play"));
    library_viewer.next_heartbeat();
    assert_eq!(server.with_token("secret").read("events?type=key,pointer")["events"], json!([]));
}
