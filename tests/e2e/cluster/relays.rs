//! A view crosses the network once for each node.

use std::{thread::sleep, time::Duration};

use serde_json::json;
use spritecast_client::{Codec, WorldRect};
use spritecast_tests::{CODECS, Nats, Server, Viewer, encode_png, noise_png, wait_until};

use super::node;

/// Two relays, and the owner of a paused world whose motion no codec can predict.
fn owner_and_relays(nats: &Nats) -> [Server; 3] {
    let nodes =
        [("a", &[][..]), ("r", &["--relay"]), ("s", &["--relay"])].map(|(name, flags)| node(&nats.url(), name, flags));
    let ball = |n| json!({ "sprite": "ball", "x": n % 150, "y": n % 70, "vx": 900 + n, "ay": 999, "edge": "bounce" });
    let objects: Vec<_> = (0..300).map(ball).collect();
    nodes[1].put("", json!({ "paused": true, "width": 200, "height": 120, "objects": objects })).expect(200);
    nodes
}

/// Steps the world, with all viewers following.
fn step(owner: &Server, viewers: &mut [Viewer], ticks: usize) {
    for _ in 0..ticks {
        let tick = owner.step(1)["tick"].as_u64().unwrap();
        viewers.iter_mut().for_each(|viewer| viewer.wait_for_tick(tick));
    }
}

#[test]
#[ignore = "needs nats-server"]
fn many_viewers_of_both_codecs_cost_the_owner_as_much_as_one() {
    let nats = Nats::start();
    let [owner, relay, other] = owner_and_relays(&nats);
    let cost = |viewers: &mut [Viewer]| {
        let before = nats.bytes_from("a");
        step(&owner, viewers, 40);
        viewers.iter().for_each(|viewer| viewer.expect(&owner.frame()));
        nats.bytes_from("a") - before
    };
    let mut viewers = vec![Viewer::new(&relay, Codec::Sprites)];
    let one = cost(&mut viewers);
    viewers.extend((0..9).map(|n| Viewer::new(&relay, CODECS[n % 2])));
    let ten = cost(&mut viewers);
    viewers.push(Viewer::new(&other, Codec::Pixels));
    let two_nodes = cost(&mut viewers);
    assert!(ten < one * 13 / 10 && two_nodes > one * 15 / 10, "{one}, {ten} and {two_nodes} bytes");
    assert_eq!(other.status()["viewer_count"], 11);
}

#[test]
#[ignore = "needs nats-server"]
fn a_node_that_stalls_holds_back_nobody_and_then_skips_to_the_present() {
    let nats = Nats::start();
    let [owner, slow, other] = owner_and_relays(&nats);
    let mut viewers = [&slow, &other, &owner].map(|node| Viewer::new(node, Codec::Sprites));
    slow.process().signal("STOP");
    step(&owner, &mut viewers[1..], 100);
    slow.process().signal("CONT");
    viewers[0].wait_for_tick(100);
    viewers[0].expect(&owner.frame());
    assert!(viewers[0].stats().frames < 40, "{:?}", viewers[0].stats());
}

#[test]
#[ignore = "needs nats-server"]
fn a_view_that_scrolls_does_not_fetch_its_images_at_every_step() {
    let nats = Nats::start();
    let [owner, relay, _] = owner_and_relays(&nats);
    let mut pixels = vec![0; 200 * 120 * 4];
    fastrand::Rng::with_seed(2).fill(&mut pixels);
    let file = encode_png(&image::RgbaImage::from_raw(200, 120, pixels).unwrap());
    owner.send("PUT", "sprites/noise", &file).expect(201);
    owner.put("objects/noise", json!({ "sprite": "noise" })).expect(201);
    let mut viewer = Viewer::new(&relay, Codec::Sprites);
    let before = nats.bytes_from("a");
    for x in 0..30 {
        let view = WorldRect::new(x, 0, 100, 100);
        viewer.run("a scroll", async |client| client.set_view(view).await);
        viewer.until("the view", |client, _| client.view() == view);
    }
    viewer.expect(&owner.get("frame.png?view=29,0,100,100").picture());
    let sent = nats.bytes_from("a") - before;
    assert!(sent < 4 * file.len() as u64, "{sent} bytes");
}

#[test]
#[ignore = "needs nats-server"]
fn a_relay_that_hangs_is_sent_only_a_window_of_bytes_for_all_its_views() {
    let nats = Nats::start();
    let [owner, relay] = [("a", &[][..]), ("r", &["--relay"])].map(|(name, flags)| node(&nats.url(), name, flags));
    owner.send("PUT", "sprites/noise", noise_png(700)).expect(201);
    let view = |x| Viewer::with(&relay, |options| options.codec(Codec::Sprites).view(WorldRect::new(x, 0, 50, 50)));
    let mut viewers = [0, 1, 2, 3, 4, 5].map(view);

    relay.process().signal("STOP");
    let before = nats.bytes_from("a");
    owner.put("objects/noise", json!({ "sprite": "noise" })).expect(201);
    wait_until("the window to fill", || nats.bytes_from("a") - before > 4 << 20);
    sleep(Duration::from_secs(1));
    let sent = nats.bytes_from("a") - before;
    assert!(sent < 6 << 20, "{sent} bytes wait for the relay");

    relay.process().signal("CONT");
    let tick = owner.step(1)["tick"].as_u64().unwrap();
    viewers.iter_mut().for_each(|viewer| viewer.wait_for_tick(tick));
    viewers[0].expect(&owner.get("frame.png?view=0,0,50,50").expect(200).picture());
}
