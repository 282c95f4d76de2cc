//! The built-in scenes do what they are there to show.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use spritecast_tests::{Http, Server, run, server_command};

fn paused(scene: &str) -> Server {
    Server::start(&[scene, "--paused"])
}

fn objects(server: &Http) -> Vec<Value> {
    serde_json::from_value(server.read("objects")["objects"].take()).unwrap()
}

fn position(object: &Value) -> [f64; 2] {
    ["x", "y"].map(|axis| object[axis].as_f64().unwrap())
}

fn position_of(server: &Http, id: &str) -> [f64; 2] {
    position(&server.read(&format!("objects/{id}")))
}

fn distance(a: [f64; 2], b: [f64; 2]) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// The greatest distance of each object from its present position, over samples that are `gap` ticks apart.
fn greatest_distances(server: &Http, looks: usize, gap: u64) -> Vec<(Value, f64)> {
    let mut greatest_distances: Vec<_> = objects(server).into_iter().map(|object| (object, 0.0_f64)).collect();
    for _ in 0..looks {
        server.step(gap);
        for ((start, reach), now) in greatest_distances.iter_mut().zip(objects(server)) {
            *reach = reach.max(distance(position(start), position(&now)));
        }
    }
    greatest_distances
}

fn collisions_since(server: &Http, seq: &Value) -> usize {
    server.read(&format!("events?type=collision&after={seq}"))["events"].as_array().unwrap().len()
}

fn drag(server: &Http, from: [i32; 2], to: [i32; 2]) {
    for (action, [x, y], buttons) in [("down", from, 1), ("move", to, 1), ("up", to, 0)] {
        let event = json!({ "type": "pointer", "action": action, "x": x, "y": y, "button": 0, "buttons": buttons });
        let reply = server.post("input", event);
        assert!(reply.status < 300, "{}", reply.text());
    }
}

#[test]
fn each_scene_runs_and_its_file_gives_the_same_world() {
    for scene in spritecast_assets::SCENES {
        let file = format!("{}/../assets/scenes/{}.toml", env!("CARGO_MANIFEST_DIR"), scene.name);
        let server = paused(scene.name);
        server.step(120);
        let folder = tempfile::tempdir().unwrap();
        let rendered = run(server_command().args(["render", &file, "--ticks", "120"]).current_dir(&folder));
        let summary: Value = serde_json::from_str(&rendered.stdout).expect(&rendered.stderr);
        assert_eq!(summary["hash"], server.hash(), "{}", scene.name);
        assert_eq!(server.read("events?type=overload")["events"], json!([]), "{}", scene.name);
    }
}

#[test]
fn demo_neither_empties_nor_clogs() {
    let server = paused("demo");
    let count = objects(&server).len();
    let seq = server.step(30_000)["seq"].take();
    let greatest_distances = greatest_distances(&server, 10, 97);
    assert_eq!(greatest_distances.len(), count);
    let flying: Vec<_> = greatest_distances.iter().filter(|(object, _)| object["on_collision"] == "bounce").collect();
    assert!(flying.len() > 8);
    for (object, reach) in flying {
        let [x, y] = position(object);
        assert!(*reach > 100.0 && (0.0..960.0).contains(&x) && (0.0..600.0).contains(&y), "{reach} for {object}");
    }
    assert!(collisions_since(&server, &seq) > 3);
}

#[test]
fn the_command_that_demo_shows_fits_its_box_and_adds_a_ball_that_collides() {
    let server = paused("demo");
    let [command, frame] = ["command", "hint-box"].map(|id| server.read(&format!("objects/{id}")));
    let width = |object: &Value| object["state"]["width"].as_f64().unwrap();
    assert!(width(&command) + 2.0 * position(&command)[0] <= width(&frame));
    let body = command["text"].as_str().unwrap().split('\'').nth(1).unwrap();
    let ball = server.send("POST", "objects", body).expect(201).json()["id"].take();
    server.step(1_200);
    assert_ne!(server.read(&format!("events?type=collision&id={}", ball.as_str().unwrap()))["events"], json!([]));
}

#[test]
fn in_orbits_they_wait_and_none_is_stuck_for_good() {
    let server = paused("orbits");
    assert_eq!(position_of(&server, "s1"), [400.0, 0.0]);
    server.step(1);
    assert_eq!(position_of(&server, "s2"), [600.0, 200.0], "s2 waits for s3");
    for _ in 0..10 {
        let seq = server.step(3_000)["seq"].take();
        let greatest_distances = greatest_distances(&server, 12, 37);
        assert_eq!(greatest_distances.len(), 6);
        assert!(greatest_distances.iter().all(|&(_, reach)| reach > 80.0), "{greatest_distances:?}");
        assert!(collisions_since(&server, &seq) > 0);
    }
}

#[test]
fn curves_are_the_rose_and_the_wave() {
    let server = paused("curves");
    for _ in 0..20 {
        let tick = server.step(17)["tick"].as_f64().unwrap();
        let turned = std::f64::consts::TAU * tick / 2400.0;
        let (radius, x) = (250.0 * (10.0 * turned).sin(), 2.0 * tick);
        let rose = [400.0 + radius * turned.sin(), 300.0 - radius * turned.cos()];
        let wave = [x, 300.0 - 350.0 * (8.0 * std::f64::consts::PI * x / 800.0).sin()];
        assert!(distance(position_of(&server, "rose"), rose) < 1e-6);
        assert!(distance(position_of(&server, "wave"), wave) < 1e-6);
    }
}

#[test]
fn a_window_is_dragged_by_its_bar_and_comes_to_the_front() {
    let server = paused("windows");
    drag(&server, [200, 200], [220, 220]);
    assert_eq!(position_of(&server, "aquarium"), [40.0, 40.0]);
    let bar = server.frame()[(250, 58)];
    drag(&server, [250, 58], [500, 258]);
    assert_eq!(position_of(&server, "aquarium"), [290.0, 240.0]);
    assert_eq!(server.frame()[(500, 258)], bar);
}

#[test]
fn the_dot_of_bigmap_keeps_step_with_the_ship() {
    let server = paused("bigmap");
    let mut quarters = BTreeSet::new();
    for _ in 0..14 {
        server.step(900);
        let ship = position_of(&server, "ship");
        assert!(distance(ship, position_of(&server, "dot").map(|along| along * 128.0)) < 0.01);
        quarters.insert(ship.map(|along| along > 8192.0));
    }
    assert_eq!(quarters.len(), 4);
}

#[test]
fn the_menu_of_screens_stops_the_game_but_not_the_background() {
    let server = paused("screens");
    let moving = || -> BTreeSet<String> {
        let moved = greatest_distances(&server, 1, 30).into_iter().filter(|&(_, reach)| reach > 0.0);
        moved.map(|(object, _)| object["screen"].as_str().unwrap().into()).collect()
    };
    assert_eq!(moving(), ["background".into()].into());
    server.patch("screens/menu", json!({ "visible": false })).expect(200);
    assert_eq!(moving(), ["background".into(), "play".into()].into());
    server.step(20_000);
    for ball in ["red", "green", "blue", "yellow"] {
        let [x, y] = position_of(&server, ball);
        assert!((120.0..640.0).contains(&x) && (90.0..470.0).contains(&y), "{ball} is at {x},{y}");
    }
}

#[test]
fn in_collide_the_boxes_overlap_but_only_a_drag_makes_a_contact() {
    let server = paused("collide");
    server.step(240);
    assert_eq!(collisions_since(&server, &json!(0)), 0);
    let near_star = server.read("objects?rect=440,300,1,1")["objects"].take();
    assert!(["moon", "star"].iter().all(|id| near_star.as_array().unwrap().iter().any(|object| object["id"] == *id)));
    drag(&server, [440, 300], [330, 300]);
    server.step(1);
    assert_eq!(server.read("contacts")["contacts"], json!([["moon", "star"]]));
}
