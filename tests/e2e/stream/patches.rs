//! Which changes of a world produce frames, and what those frames show.

use image::{Rgba, RgbaImage};
use serde_json::json;
use spritecast_client::{Codec, Update, WorldRect};
use spritecast_protocol::{Decoder, MessageKind};
use spritecast_tests::{CODECS, RawSocket, Server, Viewer, encode_png};

use super::{busy_world, put_noise};

#[test]
fn a_soft_sprite_crosses_all_four_borders_and_leaves_no_trail() {
    let server = Server::with_scene(json!({"width": 200, "height": 160, "background": "#246"}));
    let glow =
        RgbaImage::from_fn(31, 31, |x, y| Rgba([255, 200, 0, 255 - 8 * (x.abs_diff(15) + y.abs_diff(15)) as u8]));
    server.send("PUT", "sprites/glow", encode_png(&glow)).expect(201);
    let redraw = || server.get("frame.png?view=50,40,100,80").expect(200).picture();
    let mut viewers =
        CODECS.map(|codec| Viewer::with(&server, |options| options.codec(codec).view(WorldRect::new(50, 40, 100, 80))));
    let bare = redraw();
    for [vx, vy] in [[430, 0], [-430, 0], [0, 370], [0, -370]] {
        let glow = json!({"sprite": "glow", "x": 85, "y": 65, "vx": vx, "vy": vy});
        assert!(server.put("objects/glow", glow).status < 300);
        assert_ne!(redraw(), bare);
        for _ in 0..11 {
            let (tick, picture) = (server.step(1)["tick"].as_u64().unwrap(), redraw());
            for viewer in &mut viewers {
                viewer.wait_for_tick(tick);
                viewer.expect(&picture);
            }
        }
        viewers.iter().for_each(|viewer| viewer.expect(&bare));
    }
}

#[test]
fn frames_of_one_sheet_are_each_repainted_from_their_own() {
    let server = Server::with_scene(json!({"width": 60, "height": 20}));
    let (red, blue, black) = (Rgba([255, 0, 0, 255]), Rgba([0, 0, 255, 255]), Rgba([0, 0, 0, 255]));
    let sheet = RgbaImage::from_fn(40, 20, |x, _| if x < 20 { red } else { blue });
    server.send("PUT", "sprites/sheet?frame_size=20,20", encode_png(&sheet)).expect(201);
    server
        .post("objects", json!([{"sprite": "sheet", "frame": 0}, {"sprite": "sheet", "frame": 1, "vx": 180}]))
        .expect(201);
    let mut viewers = CODECS.map(|codec| Viewer::new(&server, codec));
    for tick in 1..10_u32 {
        server.step(1);
        let picture = RgbaImage::from_fn(60, 20, |x, _| match x {
            _ if (3 * tick..3 * tick + 20).contains(&x) => blue,
            ..20 => red,
            _ => black,
        });
        for viewer in &mut viewers {
            viewer.wait_for_tick(tick.into());
            viewer.expect(&picture);
        }
    }
}

#[test]
fn nothing_is_sent_for_what_does_not_show() {
    for codec in CODECS {
        let objects = json!([
            {"id": "seen", "sprite": "ball", "x": 10, "y": 10},
            {"id": "creeping", "sprite": "red", "vx": 0.01},
            {"sprite": "green", "visible": false, "vx": 60},
            {"sprite": "blue", "x": 300, "vy": 60},
        ]);
        let server = Server::with_scene(json!({"objects": objects}));
        let mut socket = RawSocket::open(&server, &format!("view=0,0,100,100&codec={}", codec.name()));
        assert!(!socket.until_tick(0).is_empty());
        put_noise(&server, "secret", [50, 50], 0);
        let unseen = json!([{"sprite": "secret", "x": 100}, {"sprite": "secret", "visible": false}, {"sprite": "secret", "opacity": 0}]);
        server.post("objects", unseen).expect(201);
        for (tick, change) in
            (1..).zip([json!({"x": 10, "sprite": "ball"}), json!({"x": 10.4}), json!({"data": {"a": 1}}), json!({})])
        {
            server.patch("objects/seen", change.clone()).expect(200);
            server.step(1);
            assert_eq!(socket.until_tick(tick).len(), 0, "{codec:?} after {change}");
        }
        server.patch("objects/seen", json!({"x": 11})).expect(200);
        server.step(1);
        let bytes: usize = socket.until_tick(5).iter().map(|message| message.len()).sum();
        assert!((1..4_000).contains(&bytes), "{codec:?} took {bytes} bytes");
    }
}

#[test]
fn a_first_frame_of_4k_noise_comes_in_messages_under_a_megabyte() {
    let server = Server::with_scene(json!({"width": 3840, "height": 2160}));
    let noise = put_noise(&server, "noise", [3840, 2160], 0);
    server.post("objects", json!({"sprite": "noise"})).expect(201);
    for codec in CODECS {
        let messages = RawSocket::open(&server, &format!("view=0,0,3840,2160&codec={}", codec.name())).until_tick(0);
        let mut decoder = Decoder::new();
        for message in &messages {
            assert!(message.len() < 1_000_000 && decoder.picture().is_none(), "a frame shows only once it is whole");
            decoder.feed(message).unwrap();
        }
        assert!(messages.len() > 24 && decoder.picture().unwrap().bytes() == noise.as_raw().as_slice());
    }
}

#[test]
fn a_paused_world_shows_commands_and_a_replacement_of_another_size() {
    let server = Server::empty();
    let mut viewers = CODECS.map(|codec| Viewer::new(&server, codec));
    let mut expect_new_picture = || {
        for viewer in &mut viewers {
            viewer.until("a frame", |_, update| update == Update::Frame);
            viewer.expect(&server.frame());
        }
    };
    server.post("objects", json!({"sprite": "ball"})).expect(201);
    expect_new_picture();
    server
        .put("", json!({"width": 2000, "height": 90, "paused": true, "objects": [{"sprite": "red", "x": 1900}]}))
        .expect(200);
    expect_new_picture();
    assert_eq!(viewers[0].view(), WorldRect::new(0, 0, 1920, 90));
}

#[test]
fn a_still_world_sends_only_heartbeats_which_follow_its_tick_and_its_pause() {
    let server = Server::with_scene(json!({"paused": false, "objects": [{"sprite": "ball"}]}));
    let mut viewer = Viewer::new(&server, Codec::Sprites);
    let (tick, before) = (viewer.tick(), viewer.stats());
    viewer.until("a later tick", |client, _| client.tick() > tick);
    let tick = server.patch("", json!({"paused": true})).expect(200).json()["tick"].as_u64().unwrap();
    viewer.until("the pause", |client, _| client.paused());
    assert_eq!((viewer.tick(), viewer.stats().frames), (tick, 1));
    assert!(viewer.stats().bytes - before.bytes < 12 * (2 + tick / 30));
}

#[test]
fn a_followed_object_stays_in_the_middle_until_the_viewer_scrolls() {
    let hero = json!({"id": "hero", "sprite": "ball", "x": 5000, "y": 3000, "vx": 600});
    let server = Server::with_scene(
        json!({"width": 100_000, "height": 100_000, "background": {"sprite": "checker"}, "objects": [hero]}),
    );
    let mut viewer = Viewer::with(&server, |options| options.view(WorldRect::new(0, 0, 200, 100)).follow("hero"));
    server.step(3);
    viewer.wait_for_tick(3);
    assert_eq!(viewer.view(), WorldRect::new(4950, 2970, 200, 100));

    let elsewhere = WorldRect::new(4990, 2990, 200, 100);
    viewer.run("a scroll", async |client| client.set_view(elsewhere).await);
    viewer.until("the new view", |client, _| client.view() == elsewhere);
    server.step(1);
    viewer.wait_for_tick(4);
    viewer.expect(&server.get("frame.png?view=4990,2990,200,100").picture());
}

#[test]
fn a_picture_that_lost_a_patch_is_found_wrong_and_refreshed() {
    let server = busy_world(3);
    let lossy = RawSocket::proxy(&server, Codec::Pixels, {
        let mut is_lost = false;
        move |message| {
            let loses = MessageKind::of(&message) == Ok(MessageKind::Frame { tick: 1 })
                && !std::mem::replace(&mut is_lost, true);
            if loses { Vec::new() } else { vec![message] }
        }
    });
    let mut viewer = Viewer::new(&lossy, Codec::Pixels);
    server.step(1);
    viewer.run("a failure, then a good heartbeat", async |client| {
        while client.next().await? != Update::ChecksumFailure {}
        while client.next().await? != Update::Heartbeat {}
        Ok(())
    });
    viewer.expect(&server.frame());
}
