//! The `replay` subcommand.

use std::{fs::File, io::BufReader};

use image::{AnimationDecoder, codecs::gif::GifDecoder};
use serde_json::{Value, json};
use spritecast_tests::{Http, Server};

use super::{folder::Folder, random};

/// What `replay` has to print for the world as it is.
fn summary(world: &Http) -> Value {
    let (status, contacts) = (world.read("?hash=true"), world.read("contacts")["contacts"].as_array().unwrap().len());
    json!({ "tick": status["tick"], "object_count": status["object_count"], "contact_count": contacts, "hash": status["hash"] })
}

fn small_world(folder: &Folder, objects: Value) -> Server {
    let server = folder.serve();
    server
        .put("", json!({ "width": random::SIDE, "height": random::SIDE, "paused": true, "objects": objects }))
        .expect(200);
    server
}

#[test]
fn random_commands_and_input_on_a_running_world_replay_to_the_live_hash() {
    for seed in 0..3 {
        let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(seed));
        let mut server = small_world(&folder, json!([]));
        let mut applied = 0;
        for round in 0..3 {
            server.patch("", json!({ "paused": false, "tick_rate": 240 })).expect(200);
            applied += (0..100).filter(|_| random::write(&server, &mut random)).count();
            server.patch("", json!({ "paused": true })).expect(200);
            server.step(random.u64(0..30));
            let live = summary(&server);
            assert_eq!(folder.replay(&[]).expect(0).json(), live, "seed {seed}");
            if round == 1 {
                server.stop("TERM").expect(0);
            }
            server.restart();
            assert_eq!(summary(&server), live, "seed {seed}");
        }
        assert!(applied > 150, "only {applied} writes were applied");
    }
}

#[test]
fn private_and_docked_objects_that_are_dragged_replay_to_the_live_hash() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(3));
    let mut server = small_world(&folder, json!([]));
    let bot = |name| server.post(&format!("input?name={name}"), json!({ "type": "blur" })).json()["viewer"].take();
    let bots = [0, 1].map(bot);
    server.put("screens/hud", json!({ "fixed": true, "viewers": bots })).expect(201);
    let card = |n: usize| {
        let screen = ["main", "hud"][n % 2];
        json!({ "sprite": "ball", "x": 9 * n, "draggable": true, "viewers": [bots[n / 3]], "screen": screen, "dock": [0.1, 0] })
    };
    let cards: Value = (0..6).map(card).collect();
    server.post("objects", cards).expect(201);
    for _ in 0..150 {
        random::write(&server, &mut random);
    }
    server.step(5);
    assert!(server.read("events?type=pointer&limit=999").to_string().contains(r#""id":"_"#), "a card was pointed at");
    let live = summary(&server);
    assert_eq!(folder.replay(&[]).expect(0).json(), live);
    server.restart();
    assert_eq!((summary(&server), &server.status()["private_count"]), (live, &json!(6)));
    server.world("copy").put("", server.read("scene")).expect(201);
    assert_eq!(server.world("copy").hash(), server.hash());
}

#[test]
fn any_stored_tick_comes_back_with_its_picture() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(9));
    let mut server = small_world(&folder, json!([]));
    let mut seen = Vec::new();
    for round in 0..6 {
        for _ in 0..30 {
            random::write(&server, &mut random);
        }
        for ticks in [random.u64(1..20), 1] {
            server.step(ticks);
            seen.push((summary(&server), server.frame()));
        }
        if round % 2 == 0 {
            server.restart();
        }
    }
    let out = folder.beside("tick.png");
    for (index, (live, frame)) in seen.into_iter().enumerate() {
        let tick = live["tick"].to_string();
        let from = if index % 3 == 0 { "0" } else { &tick };
        assert_eq!(folder.replay(&["--from-tick", from, "--until-tick", &tick, "--out", &out]).expect(0).json(), live);
        assert!(image::open(&out).unwrap().into_rgba8() == frame, "tick {tick}");
    }
}

#[test]
fn a_gif_shows_the_ticks_that_were_asked_for() {
    let folder = Folder::new();
    let server = small_world(&folder, json!([{ "shape": { "rect": [10, 10] }, "vx": 100 }]));
    server.patch("", json!({ "tick_rate": 10 })).expect(200);
    server.step(12);
    let out = folder.beside("run.gif");
    for (flags, ticks) in [(&[][..], 1..=12), (&["--from-tick", "5", "--until-tick", "8"], 5..=8)] {
        folder.replay(&[flags, &["--out", &out]].concat()).expect(0);
        let frames = GifDecoder::new(BufReader::new(File::open(&out).unwrap())).unwrap().into_frames();
        let lefts = frames.map(|frame| frame.unwrap().buffer().pixels().position(|pixel| pixel[0] > 128).unwrap());
        assert_eq!(lefts.collect::<Vec<_>>(), ticks.map(|tick| 10 * tick).collect::<Vec<_>>());
    }
}

#[test]
fn a_tick_means_the_last_time_that_the_world_had_it() {
    let folder = Folder::new();
    let mut server = small_world(&folder, json!([{ "vx": 1 }]));
    server.step(50);
    let old = summary(&server);
    server.put("", json!({ "paused": true, "objects": [{ "vx": 2 }, {}] })).expect(200);
    server.step(10);
    let new = summary(&server);
    server.step(5);
    server.post("objects", json!({})).expect(201);
    let present = summary(&server);
    server.stop("TERM").expect(0);

    for (tick, live) in [("50", old), ("10", new), ("15", present)] {
        assert_eq!(folder.replay(&["--until-tick", tick]).expect(0).json(), live);
    }
    let refusal = folder.replay(&["--until-tick", "51"]).expect(1).stderr;
    assert!(
        refusal.contains("does not hold tick 51; it has the ticks 0 to 15, and before it was replaced 0 to 50"),
        "{refusal}"
    );
}

#[test]
fn a_wrong_call_is_told_what_there_is() {
    let folder = Folder::new();
    assert!(folder.replay(&[]).expect(1).stderr.contains("has no spritecast.db"));
    folder.serve().stop("TERM").expect(0);
    let before = folder.contents();
    assert!(folder.replay(&["--world", "mian"]).expect(1).stderr.contains(r#"give --world one of "main""#));
    folder.replay(&["--from-tick", "2", "--until-tick", "1"]).expect(2);
    folder.replay(&[]).expect(0);
    assert!(folder.contents() == before);
}
