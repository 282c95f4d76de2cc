//! Many viewers, and slow ones.

use serde_json::json;
use spritecast_client::{Codec, Update, WorldRect};
use spritecast_protocol::{MessageKind, ViewerMessage};
use spritecast_tests::{CODECS, RawSocket, Server, Viewer, wait_until};

use super::{busy_world, put_noise};

/// The most frames that may be on the way to a viewer.
const WINDOW: u64 = 12;

#[test]
fn a_viewer_that_never_reads_holds_no_memory_and_costs_the_others_no_frame() {
    let server = Server::with_scene(json!({"width": 256, "height": 256, "tick_rate": 240}));
    put_noise(&server, "noise", [256, 256], 0);
    server.post("objects", json!({"id": "it", "sprite": "noise"})).expect(201);
    let mut unread: Vec<_> = (0..20).map(|_| RawSocket::open(&server, "codec=pixels")).collect();
    let mut reading = Viewer::new(&server, Codec::Pixels);
    // Each frame is 200 kB of other pixels, so the hundred that are measured would be 400 MB in queues.
    let mut memory = 0;
    for tick in 1..=120 {
        server
            .patch(
                "objects/it",
                json!({"tint": format!("rgb({} {} {})", 135 + tick, 255 - tick, 150 + tick * 7 % 100)}),
            )
            .expect(200);
        server.step(1);
        reading.wait_for_tick(tick);
        memory = if tick == 20 { server.process().memory() } else { memory };
    }
    assert_eq!(reading.stats().frames, 121);
    // The world's cache holds the hundred tinted looks.
    let growth = server.process().memory().saturating_sub(memory).saturating_sub(100 * 4 * 256 * 256);
    assert!(growth < 12 << 20, "it grew by {growth} bytes");

    let (socket, mut ticks) = (&mut unread[0], Vec::new());
    while ticks.last() != Some(&120) {
        if let Ok(MessageKind::Frame { tick }) = MessageKind::of(&socket.receive().unwrap()) {
            ticks.push(tick);
            socket.send(ViewerMessage::Ack(ticks.len() as u32).encode());
        }
    }
    assert!(ticks.len() as u64 <= WINDOW + 1, "{ticks:?}");
}

#[test]
fn a_viewer_that_stalled_gets_one_patch_to_the_present() {
    let server = busy_world(30);
    let mut viewers = CODECS.map(|codec| [(); 2].map(|()| Viewer::new(&server, codec)));
    for tick in 1..=100 {
        server.step(1);
        viewers.iter_mut().for_each(|[reading, _]| reading.wait_for_tick(tick));
    }
    for [reading, stalled] in &mut viewers {
        let mut ticks = Vec::new();
        stalled.until("the present", |client, update| {
            ticks.extend((update == Update::Frame).then_some(client.tick()));
            client.tick() == 100
        });
        assert!(ticks.iter().rev().skip(1).all(|&tick| tick <= WINDOW), "{ticks:?}");
        assert_eq!(reading.stats().frames, 101);
        stalled.expect(&server.frame());
    }
}

#[test]
fn viewers_of_one_view_get_the_same_bytes_for_little_memory() {
    const VIEWERS: u64 = 300;
    let server = busy_world(100);
    let join = || {
        let mut socket = RawSocket::open(&server, "codec=pixels");
        socket.until_tick(0);
        socket
    };
    let mut first = join();
    let before = server.process().memory();
    let mut others: Vec<_> = (0..VIEWERS).map(|_| join()).collect();
    for tick in 1..=4 {
        server.step(1);
        let frame = first.until_tick(tick);
        assert!(!frame.is_empty() && others.iter_mut().all(|socket| socket.until_tick(tick) == frame));
    }
    let each = server.process().memory().saturating_sub(before) / VIEWERS;
    assert!(each < 100_000, "each viewer takes {each} bytes, and a picture has 307,200");
    assert_eq!(server.status()["viewer_count"], VIEWERS + 1);
    drop(others);
    wait_until("them to be gone", || server.status()["viewer_count"] == 1);
}

#[test]
fn each_of_many_views_shows_its_own_part() {
    let server = busy_world(60);
    server.put("screens/hud", json!({"fixed": true})).expect(201);
    let others =
        json!([{"shape": {"ellipse": [200, 90]}, "x": -30, "vx": 9}, {"sprite": "red", "x": 250, "y": 180, "z": -1}]);
    server.post("objects", others).expect(201);
    let views = (0..40).map(|n| WorldRect::new(n * 7 - 20, n * 5 - 10, 64, 48));
    let mut viewers: Vec<_> = views.map(|view| Viewer::with(&server, |options| options.view(view))).collect();
    for tick in [30, 60] {
        server.step(30);
        for viewer in &mut viewers {
            viewer.wait_for_tick(tick);
            let view = viewer.view();
            viewer.expect(&server.get(&format!("frame.png?view={},{},64,48", view.x(), view.y())).picture());
        }
        server.post("objects", json!({"text": "HUD", "screen": "hud"})).expect(201);
    }
}

#[test]
fn a_spawn_reaches_the_viewer_of_a_running_world() {
    let server = Server::with_scene(
        json!({"paused": false, "tick_rate": 2, "objects": [{"sprite": "ball", "y": 100, "vx": 2}]}),
    );
    let mut viewer = Viewer::new(&server, Codec::Sprites);
    for x in 0..3 {
        let spawn = json!([{"op": "spawn", "shape": {"rect": [1, 1]}, "x": x}]);
        server.post("batch", spawn).expect(200);
        viewer.until("the spawn", |client, _| client.picture().unwrap().pixels()[x].0 == [255; 4]);
    }
}
