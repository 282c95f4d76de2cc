//! Streams show what the camera that has been set on their viewer says.

use serde_json::{Value, json};
use spritecast_client::{Pointer, PointerAction, Update, WorldRect};
use spritecast_protocol::{PointerDetails, ViewerMessage};
use spritecast_tests::{Http, Server, SessionSocket, Viewer, wait_for};

use super::private::{CODECS, picture, viewer};

fn put_world(server: &Http) {
    let objects =
        json!([{"id": "tank", "shape": {"rect": [10, 10]}, "x": 15, "y": 195, "z": 1}, {"sprite": "ball", "y": 170}]);
    server.put("", json!({"width": 9000, "height": 400, "paused": true, "objects": objects})).expect(200);
}

fn set_camera(server: &Http, id: &str, camera: Value) {
    server.patch(&format!("viewers/{id}"), camera).expect(200);
}

fn wait_for_view(viewer: &mut Viewer, view: WorldRect, width: u32) {
    viewer.until(&format!("{view:?}"), |client, update| {
        update != Update::ChecksumFailure && client.view() == view && client.picture().unwrap().width() == width
    });
}

/// Checks each field of a camera in each codec, beside a viewer who shares the view and keeps it.
pub(crate) fn expect_cameras_obeyed(server: &Http) {
    put_world(server);
    let own = WorldRect::new(0, 0, 60, 40);
    for codec in CODECS {
        let [mut steered, mut other] = [(); 2].map(|()| viewer(server, codec, |options| options.view(own)));
        let id = steered.id().to_owned();
        let cases = [
            (json!({"follow": "tank"}), WorldRect::new(0, 180, 60, 40)),
            (json!({"clamp": false}), WorldRect::new(-10, 180, 60, 40)),
            (json!({"view": [5, 150, 100, 80]}), WorldRect::new(-30, 160, 100, 80)),
            (json!({"follow": null}), WorldRect::new(5, 150, 100, 80)),
        ];
        for (camera, view) in cases {
            let query = if view.size() == own.size() { "view=0,0,60,40&" } else { "" };
            set_camera(server, &id, camera);
            wait_for_view(&mut steered, view, view.width());
            steered.expect(&picture(server, &format!("{query}viewer={id}")));
        }
        if codec != "vector" {
            set_camera(server, &id, json!({"zoom": 2}));
            wait_for_view(&mut steered, WorldRect::new(5, 150, 100, 80), 200);
            steered.expect(&picture(server, &format!("viewer={id}")));
        }
        set_camera(server, &id, json!({"view": null, "zoom": null}));
        wait_for_view(&mut steered, own, 60);
        other.wait_for_tick(server.step(1)["tick"].as_u64().unwrap());
        assert_eq!((other.view(), other.stats().frames), (own, 1), "{codec}");
    }
}

#[test]
fn a_viewer_follows_looks_and_zooms_as_it_is_told() {
    expect_cameras_obeyed(&Server::empty());
}

#[test]
fn a_vector_viewer_points_at_the_zoom_that_was_set_and_returns_to_its_camera() {
    let server = Server::empty();
    put_world(&server);
    let mut session = SessionSocket::open(&server, "new&view=0,0,60,40");
    set_camera(&server, &session.id, json!({"view": [10, 190, 30, 20], "zoom": 4}));
    let view = WorldRect::new(10, 190, 30, 20);
    session.until(|decoder| decoder.view() == view && decoder.picture().unwrap().width() == 120);
    let press = Pointer { action: PointerAction::Down, position: [28, 24], button: 0, buttons: 1, delta: [0.0; 2] };
    session.send(&ViewerMessage::Pointer(press, PointerDetails::default()));
    let event = wait_for("the event", || server.read("events?type=pointer")["events"].get(0).cloned());
    assert_eq!((&event["id"], &event["local"]), (&json!("tank"), &json!([2, 1])));

    let mut returned = SessionSocket::open(&server, &format!("{}&view=0,0,60,40", session.secret));
    returned.until(|decoder| {
        assert_eq!(decoder.view(), view, "the first frame is that of the camera");
        true
    });
}

#[test]
fn a_camera_that_would_make_too_large_a_picture_is_cropped() {
    let server = Server::empty();
    put_world(&server);
    let mut steered = viewer(&server, "sprites", |options| options.view(WorldRect::new(0, 0, 9000, 2)));
    set_camera(&server, steered.id(), json!({"zoom": 2}));
    wait_for_view(&mut steered, WorldRect::new(0, 0, 2999, 2), 5998);
}
