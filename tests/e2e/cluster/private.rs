//! Private objects, docks, zoom and cameras through a relay, and across a change of owner.

use serde_json::json;
use spritecast_tests::{Nats, Viewer};

use super::{node, read_when_owned};
use crate::stream::{
    cameras::expect_cameras_obeyed,
    private::{ACCESS, expect_docked_buttons, expect_first_private_objects, expect_secrets_kept},
};

#[test]
#[ignore = "needs nats-server"]
fn a_relay_tells_strangers_nothing_of_private_objects() {
    let nats = Nats::start();
    let _owner = node(&nats.url(), "a", &ACCESS);
    expect_secrets_kept(&node(&nats.url(), "r", &[&["--relay"], &ACCESS[..]].concat()), 7);
}

#[test]
#[ignore = "needs nats-server"]
fn a_relay_has_the_first_private_object_in_the_frame_of_the_next_step() {
    let nats = Nats::start();
    let _owner = node(&nats.url(), "a", &[]);
    expect_first_private_objects(&node(&nats.url(), "r", &["--relay"]));
}

#[test]
#[ignore = "needs nats-server"]
fn a_relay_zooms_docks_and_obeys_cameras_in_every_codec() {
    let nats = Nats::start();
    let _owner = node(&nats.url(), "a", &[]);
    let relay = node(&nats.url(), "r", &["--relay"]);
    expect_docked_buttons(&relay);
    expect_cameras_obeyed(&relay);
}

#[test]
#[ignore = "needs nats-server"]
fn private_objects_stay_with_their_viewers_when_the_world_moves() {
    let nats = Nats::start();
    let [mut first, _second, relay] =
        [("a", &[][..]), ("b", &[]), ("r", &["--relay"])].map(|(name, flags)| node(&nats.url(), name, flags));
    let mut viewers = [(); 2].map(|()| Viewer::with(&relay, |options| options.vector().zoom(0.5)));
    let card = |(viewer, x): (&Viewer, i32)| json!({"sprite": "ball", "x": x, "vy": 300, "viewers": [viewer.id()]});
    relay.post("objects", viewers.iter().zip([0, 100]).map(card).collect()).expect(201);
    relay.patch(&format!("viewers/{}", viewers[0].id()), json!({"view": [0, 0, 300, 200]})).expect(200);
    relay.step(3);
    let hash = relay.hash();
    first.stop("TERM").expect(0);
    assert_eq!(read_when_owned(&relay, "?hash=true")["hash"], hash);
    relay.step(1);
    for viewer in &mut viewers {
        viewer.wait_for_tick(4);
        viewer.expect(&relay.get(&format!("frame.png?zoom=0.5&viewer={}", viewer.id())).picture());
    }
    assert_eq!(viewers.map(|viewer| viewer.image().width()), [150, 400]);
}
