//! A viewer keeps its id and its camera from node to node.

use serde_json::json;
use spritecast_protocol::{Control, Navigation, ViewerMessage, WorldRect};
use spritecast_tests::{Nats, SessionSocket, wait_until};

use super::{node, owner, read_when_owned};

#[test]
#[ignore = "needs nats-server"]
fn a_viewer_returns_on_any_node_and_keeps_its_camera_through_a_failover() {
    let nats = Nats::start();
    let [mut a, b, relay] =
        [("a", &[][..]), ("b", &[]), ("r", &["--relay"])].map(|(name, flags)| node(&nats.url(), name, flags));
    let source = "return { update = function(self) for _, viewer in world.viewers() do self.x += #(viewer.follow or '') end end }";
    let objects = json!([{ "id": "ship", "script": "s" }]);
    a.put(
        "",
        json!({ "paused": true, "navigation": "map", "scripts": { "s": { "source": source } }, "objects": objects }),
    )
    .expect(200);
    let mut first = SessionSocket::open(&a, "new");
    let path = format!("viewers/{}", first.id);
    relay.patch(&path, json!({ "follow": "ship" })).expect(200);
    let following = Control { navigation: Navigation::Map, follow: Some("ship".into()), ..Control::default() };
    first.expect(&following);

    let mut second = SessionSocket::open(&relay, &first.secret);
    assert_eq!((first.socket.wait_for_close().0, &second.id), (4000, &first.id));
    second.expect(&following);
    a.step(3);
    let hash = a.hash();

    a.kill();
    wait_until("a new owner", || owner(&b) == "b");
    assert_eq!((b.hash(), &read_when_owned(&b, "objects/ship")["x"]), (hash, &json!(12)));
    wait_until("the relay", || b.status()["viewer_count"] == 1);
    b.patch(&path, json!({ "keyboard": true })).expect(200);
    second.expect(&Control { keyboard: true, ..following });
    second.send(&ViewerMessage::View(WorldRect::new(0, 0, 50, 50)));
    wait_until("the following to end", || b.read(&path)["follow"].is_null());
}
