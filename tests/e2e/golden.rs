//! Pins the hash, the events and the picture of a scripted world that gets every kind of viewer input.
//!
//! The pinned values change only with the rules of simulation or of drawing. `storage/rules.rs` holds the same scene to the results of
//! the first rules.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use spritecast_protocol::{Pointer, PointerAction, ViewerMessage};
use spritecast_tests::{Http, RawSocket, Server, wait_until};
use xxhash_rust::xxh3::xxh3_64;

const SCENE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data/golden/scene.toml");

/// Steps to a tick, and describes the world there: the tick, the hash, and digests of all events and of the picture.
fn checkpoint(world: &Http, tick: u64) -> String {
    world.step(tick - world.tick());
    let events = xxh3_64(&world.get("events?limit=100000").expect(200).body);
    format!("{tick} {} {events:016x} {:016x}", world.hash(), xxh3_64(world.frame().as_raw()))
}

/// The distinct values of a field among the events of these types.
fn distinct(world: &Http, types: &str, field: &str) -> BTreeSet<String> {
    let page = world.read(&format!("events?limit=100000&type={types}"));
    page["events"].as_array().unwrap().iter().map(|event| event[field].as_str().unwrap().into()).collect()
}

#[test]
fn scripts_give_the_pinned_results() {
    let server = Server::start(&[SCENE]);
    let checkpoints = [1, 2, 7, 16, 33, 34, 46, 71, 100, 126, 141, 200].map(|tick| checkpoint(&server, tick));
    assert_eq!(distinct(&server, "script_error", "script"), ["failing", "runaway"].map(String::from).into());
    assert_eq!(checkpoints.as_slice(), SCRIPT_CHECKPOINTS);
}

#[test]
fn requests_that_run_or_replace_scripts_give_the_pinned_results() {
    let server = Server::start(&[SCENE]);
    let mut checkpoints = vec![checkpoint(&server, 20)];
    server.delete("objects?tag=shot").expect(200);
    checkpoints.push(checkpoint(&server, 21));
    server.put("objects/late", json!({ "sprite": "ball", "screen": "hud", "script": "bouncer" })).expect(201);
    server.delete("objects/launcher").expect(204);
    server.delete("screens/hud").expect(204);
    checkpoints.push(checkpoint(&server, 25));
    // An upload switches the script on again for the objects that it had failed for.
    server.send("PUT", "scripts/failing", server.get("scripts/failing").expect(200).body).expect(200);
    server.patch("", json!({ "tick_rate": 25, "seed": 3 })).expect(200);
    checkpoints.push(checkpoint(&server, 29));
    server.put("", server.read("scene")).expect(200);
    checkpoints.push(checkpoint(&server, 60));
    assert_eq!(checkpoints, REQUEST_CHECKPOINTS);
}

#[test]
fn input_from_bots_gives_the_pinned_results() {
    let server = Server::start(&[SCENE]);
    server.delete("objects/launcher").expect(204);
    let pointer = |action, x, y| json!({ "type": "pointer", "action": action, "x": x, "y": y });
    let key = |action, code| json!({ "type": "key", "action": action, "code": code });
    let wheel = json!({ "type": "pointer", "action": "wheel", "x": 130, "y": 190, "delta": [2, -15.5] });
    let scrolled = json!({ "type": "pointer", "action": "down", "x": 110, "y": 58, "origin": [100, 50], "button": 2 });
    let leave = json!({ "type": "pointer", "action": "leave" });
    let rounds: [&[(&str, Value)]; 9] = [
        &[("ann", key("down", "ArrowRight")), ("bob", key("down", "KeyA")), ("bob", wheel)],
        &[("ann", key("up", "ArrowRight")), ("ann", pointer("down", 140, 195)), ("ann", pointer("move", 190, 100))],
        &[("bob", pointer("down", 30, 175)), ("bob", pointer("move", 70, 150)), ("ann", pointer("move", 205, 60))],
        &[("ann", pointer("up", 205, 60)), ("bob", json!({ "type": "blur" })), ("bob", pointer("move", 75, 150))],
        &[("ann", pointer("down", 240, 190)), ("ann", pointer("move", 280, 210)), ("ann", pointer("up", 400, 300))],
        &[("bob", scrolled), ("ann", leave), ("ann", key("down", "Escape"))],
        &[("ann", pointer("down", 240, 190)), ("ann", pointer("up", 240, 190))],
        &[("ann", pointer("down", 140, 105)), ("ann", pointer("up", 140, 105))],
        &[],
    ];
    let mut checkpoints = Vec::new();
    for (round, tick) in rounds.into_iter().zip((5..).step_by(5)) {
        for (name, input) in round {
            server.post(&format!("input?name={name}"), input.clone()).expect(200);
        }
        checkpoints.push(checkpoint(&server, tick));
    }
    assert_eq!(
        distinct(&server, "pointer", "action"),
        ["down", "leave", "move", "up", "wheel"].map(String::from).into()
    );
    assert_eq!(checkpoints, BOT_CHECKPOINTS);
}

/// Does something on a stream, and waits until the world has made an event of this type.
fn until_event<T>(world: &Http, kind: &str, act: impl FnOnce() -> T) -> T {
    let path = format!("events?type={kind}&after={}", world.status()["seq"]);
    let result = act();
    wait_until(kind, || world.read(&path)["events"] != json!([]));
    result
}

#[test]
fn viewers_that_join_play_and_leave_give_the_pinned_results() {
    let server = Server::start(&[SCENE]);
    server.delete("objects/launcher").expect(204);
    // Each viewer brings a secret, since its id would otherwise be random.
    let join = |secret: &str, query: &str| {
        let query = format!("session={}&{query}", secret.repeat(32));
        let mut viewer = until_event(&server, "joined", || RawSocket::open(&server, &query));
        // The server ignores a pointer until it has sent the viewer a frame.
        viewer.until_tick(server.tick());
        viewer
    };
    let point = |viewer: &mut RawSocket, action, position, buttons| {
        let delta = if action == PointerAction::Wheel { [0.0, 40.0] } else { [0.0; 2] };
        let message = ViewerMessage::from(Pointer { action, position, button: 0, buttons, delta });
        until_event(&server, "pointer", || viewer.send(message.encode()));
    };
    let press = |viewer: &mut RawSocket, code: &str| {
        until_event(&server, "key", || viewer.send(ViewerMessage::key(code, true).encode()));
    };

    let mut named = join("1", "name=Zoe");
    let mut checkpoints = vec![checkpoint(&server, 3)];
    let mut scrolled = join("2", "view=100,150,200,90&codec=sprites");
    press(&mut named, "ArrowRight");
    point(&mut scrolled, PointerAction::Wheel, [10, 8], 0);
    checkpoints.push(checkpoint(&server, 6));
    point(&mut scrolled, PointerAction::Down, [35, 40], 1);
    point(&mut scrolled, PointerAction::Move, [-20, -30], 1);
    until_event(&server, "key", || named.send(ViewerMessage::FocusLost.encode()));
    checkpoints.push(checkpoint(&server, 9));
    press(&mut scrolled, "ArrowRight");
    point(&mut named, PointerAction::Down, [250, 200], 1);
    checkpoints.push(checkpoint(&server, 12));
    until_event(&server, "left", || drop(scrolled));
    checkpoints.push(checkpoint(&server, 15));
    until_event(&server, "left", || drop(named));
    checkpoints.push(checkpoint(&server, 20));
    assert_eq!(checkpoints, VIEWER_CHECKPOINTS);
}

const SCRIPT_CHECKPOINTS: &[&str] = &[
    "1 37c79b67a20c66ba2fe3da8acefcf075 634ef538735a181b 57302f4cf52492b0",
    "2 63d31d961acb065ccd5412ef86e93046 cf1160cf9d482088 ba81ba542c94d96b",
    "7 5048f9bdef8498d6cae6a6843801e6e7 f43bddad17e3e710 bd719c0c11113477",
    "16 e2382e4543df53db936a61396fa7b24c 61067c8374a5eae9 190f0464f8b730e1",
    "33 17088f22756b1f63084b36febc966428 61e8b2599217a8b5 4d74a2c373904861",
    "34 6c2f62ec3d67dd389655b77001d3dcc5 7f2cebd8b61489ff 6495b790f75db608",
    "46 858617821983042a7f47aab5f23f41f5 f210c5cc813ad0d9 aaa1677cc82e8140",
    "71 3781d9f3e4b02f103aa12de9d7c92f5b 21bcb7f881349221 0803377cdc7bf22b",
    "100 09f22e4efd04f35feba4fe25658e9036 db64184003dccfe3 1d65af325f0857b5",
    "126 448075d9e471babdca90e5f01e22a19a ab2b6b153c778bfc 09b1b9ef545197a8",
    "141 27f195491c140cb866ac67284ba46c03 ae21657999032528 572bb54115e5ba15",
    "200 65c97419a3622830b361bee76beee2b9 f6c78cea07b4784b 52ba1707e16a0e59",
];

const REQUEST_CHECKPOINTS: &[&str] = &[
    "20 9a8beb37f51f254af37f896f7babd92e 0df23be5ecb8be27 0f72a595d0457dc4",
    "21 142c9b8f448f1fd36ce0a6fac461ebbf 0d984c3739b05050 07443c010c09cf78",
    "25 30c77a05ce4b7ea1711dce97810c6922 d02dc2bd5b12eeab c3ea2e123cba6acb",
    "29 1021b5f01a7fa61cb87232f24040aea1 fd6890f107318586 cba3c015bd67f31a",
    "60 9064ba5b5977d8db1ba21759bd89bb61 518f4f0ab16dda98 bc2887118bfaa7be",
];

const BOT_CHECKPOINTS: &[&str] = &[
    "5 481f0c351db35d803ffd7d2f945ab2e0 92c5c8de785bc81d a44ed7f666409fd6",
    "10 22a41fbfa86fba58413ffe0335ab8c05 2ccf00bddac616ea 2d92cc0c994620f3",
    "15 032630a7f5136652816b80e050c5b105 144172b0391ed10c c8ea59afa4dcd02a",
    "20 0c84f09455eaddd3f7778d7a98c5d727 86f9e39d2193274e fda300dbb9273c8c",
    "25 0453c2fc632e2aeca302a8633ca0bdb3 c28801ab3a132f3a 2c990d1839944c6c",
    "30 2d91277ca3eacf5c2f0a28180e57dbf8 f179b26c6ffd5107 a2f6e029c46c4efe",
    "35 879b9914c838e2829530814001d9c5d9 8800321c0951e873 a2f6e029c46c4efe",
    "40 a1a263b084e4da6f388a3e6decebd704 8ee80f9a5a62ac4e 95e3499f57dc2970",
    "45 e9d6071deac6f25455ad22de5daee447 40f16b95c0db2f7a 95ae28497ec55230",
];

const VIEWER_CHECKPOINTS: &[&str] = &[
    "3 359d78e7f73a59082590e7d809fa661b eb72729bbe73d859 296eb5c43ff8a3af",
    "6 e819d445cd871b9722f13c18f620d4d9 b58e6f448143b473 259bcea101c8a4b0",
    "9 af6f05feac3f33a1913b551e50a6ed14 cf0d64c4aa1bef22 c2bc09abcac450e5",
    "12 f4dfd0908e887506ef68cc0f596a4dc3 48377fd910934d96 9b86a48dbd4471eb",
    "15 9a54b51738b6c398af444b2223570224 26a2edae2743b0dd c55c9c0305b60f97",
    "20 663e76f95a45f3d758b5ced8b92ded0d 462aef224509c9f1 14940fa6c6359f74",
];
