//! Cues on the stream: who hears one, and with which frame.

use std::{thread::sleep, time::Duration};

use serde_json::{Value, json};
use spritecast_client::{Codec, WorldRect};
use spritecast_tests::{Http, Listener, Server, Viewer, sample_sound};

/// Longer than the quarter of a second for which a cue is kept.
const CUE_EXPIRY: Duration = Duration::from_millis(400);

/// A world with the sounds `a` and `b`, and a ball that moves in each tick.
fn world_with_sounds() -> Server {
    let server = Server::with_scene(json!({"objects": [{"id": "ball", "sprite": "ball", "vx": 60, "edge": "wrap"}]}));
    for name in ["a", "b"] {
        server.send("PUT", &format!("sounds/{name}"), sample_sound("opus.ogg")).expect(201);
    }
    server
}

fn play(world: &Http, mut cue: Value) {
    cue["op"] = "play".into();
    world.post("batch", json!([cue])).expect(200);
}

fn only(name: &str) -> [(String, f64); 1] {
    [(name.into(), 1.0)]
}

#[test]
fn a_cue_reaches_its_viewers_once_and_nobody_who_joins_later() {
    let server = world_with_sounds();
    let (mut first, mut second) = (Listener::open(&server), Listener::open(&server));
    let mut silent = Viewer::new(&server, Codec::Sprites);
    play(&server, json!({"sound": "a", "volume": 0.25, "viewers": [first.id()]}));
    assert_eq!(first.next_cues(), [("a".into(), 0.25)]);
    play(&server, json!({"sound": "b"}));
    assert_eq!([first.next_cues(), second.next_cues()], [only("b"), only("b")]);
    assert_eq!(second.sounds, ["a", "b"]);

    let mut late = Listener::open(&server);
    server.delete("sounds/b").expect(204);
    play(&server, json!({"sound": "a"}));
    for listener in [&mut first, &mut second, &mut late] {
        assert_eq!((listener.next_cues(), &listener.sounds), (only("a").into(), &vec!["a".to_owned()]));
    }
    server.step(1);
    silent.wait_for_tick(1);
}

#[test]
fn a_viewer_hears_no_earlier_cue_when_it_scrolls_to_the_view_of_one_that_did() {
    let server = world_with_sounds();
    let mut first = Listener::with(&server, "codec=vector&view=0,0,50,50");
    play(&server, json!({"sound": "a"}));
    assert_eq!(first.next_cues(), only("a"));
    sleep(CUE_EXPIRY);
    let mut late = Listener::with(&server, "codec=sprites&view=1,1,50,50");
    assert_eq!(late.scroll(WorldRect::new(0, 0, 50, 50)), []);
    play(&server, json!({"sound": "b"}));
    assert_eq!(late.next_cues(), only("b"));
}

#[test]
fn a_scripts_cue_comes_with_the_frame_of_its_tick() {
    let server = world_with_sounds();
    let source = "return { update = function()
        if world.tick == 3 then world.play('a') world.play('b', 0.5) world.play{ sound = 'a', viewers = { 'nobody' } } end
        if world.tick == 4 then world.play('b', { volume = 0 }) end
    end }";
    server.send("PUT", "scripts/s", source).expect(201);
    server.patch("objects/ball", json!({"script": "s"})).expect(200);
    let mut listener = Listener::open(&server);
    server.step(3);
    assert_eq!((listener.next_cues(), listener.tick()), (vec![("a".into(), 1.0), ("b".into(), 0.5)], 3));
    server.step(1);
    assert_eq!((listener.next_cues(), listener.tick()), (vec![("b".into(), 0.0)], 4));
}

#[test]
fn a_viewer_that_has_fallen_behind_hears_no_backlog() {
    let server = world_with_sounds();
    let (mut slow, mut quick) = (Listener::open(&server), Listener::open(&server));
    slow.keeps_up = false;
    // More frames than a viewer may have on the way.
    for tick in 1..=14 {
        server.step(1);
        while quick.tick() < tick {
            quick.receive();
        }
    }
    play(&server, json!({"sound": "a"}));
    assert_eq!(quick.next_cues(), only("a"));
    sleep(CUE_EXPIRY);
    slow.keeps_up = true;
    while slow.tick() < 14 {
        assert_eq!(slow.receive(), None);
    }
    play(&server, json!({"sound": "b"}));
    assert_eq!(slow.next_cues(), only("b"));
}
