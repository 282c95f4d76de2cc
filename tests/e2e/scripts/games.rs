//! The built-in scenes that have scripts, played through `POST W/input`.

use serde_json::{Value, json};
use spritecast_tests::{Http, Server, SessionSocket, run, server_command, wait_until};

use super::{emitted, events};

fn open(scene: &str) -> Server {
    let server = Server::start(&[scene, "--paused"]);
    server.step(1);
    server
}

fn key(api: &Http, name: &str, action: &str, code: &str) {
    api.post("input", json!({ "type": "key", "action": action, "code": code, "name": name })).expect(200);
}

fn tap(api: &Http, name: &str, code: &str) {
    key(api, name, "down", code);
    key(api, name, "up", code);
    api.step(1);
}

/// Presses the pointer at the first point, moves it along the others, and lets go.
fn drag(api: &Http, name: &str, points: &[[u32; 2]]) {
    let moves = points[1..].iter().map(|point| ("move", point));
    for (action, [x, y]) in [("down", &points[0])].into_iter().chain(moves).chain([("up", &points[points.len() - 1])]) {
        api.post("input", json!({ "type": "pointer", "action": action, "x": x, "y": y, "name": name })).expect(200);
        api.step(1);
    }
}

fn click(api: &Http, name: &str, id: &str) {
    let [x, y, width, height]: [u32; 4] = serde_json::from_value(object(api, id)["state"]["rect"].take()).unwrap();
    drag(api, name, &[[x + width / 2, y + height / 2]]);
}

fn object(api: &Http, id: &str) -> Value {
    api.read(&format!("objects/{id}"))
}

fn tagged(api: &Http, tag: &str) -> Vec<Value> {
    api.read(&format!("objects?tag={tag}"))["objects"].as_array().unwrap().clone()
}

fn number(object: &Value, field: &str) -> f64 {
    object[field].as_f64().unwrap_or(0.0)
}

/// Which of `shooter`'s temporary screens are visible.
fn showing(api: &Http) -> Vec<&'static str> {
    let screens = api.read("screens");
    let is_up = |name: &&str| {
        screens["screens"]
            .as_array()
            .unwrap()
            .iter()
            .any(|screen| screen["name"] == *name && screen["visible"] != false)
    };
    ["title", "pause", "game_over"].into_iter().filter(is_up).collect()
}

/// Flies under the lowest meteor for a fifth of a second.
fn chase_lowest_meteor(api: &Http) {
    let ship = &tagged(api, "ship")[0];
    let above = tagged(api, "meteor").into_iter().filter(|meteor| number(meteor, "y") < number(ship, "y"));
    let lowest = above.max_by(|a, b| number(a, "y").total_cmp(&number(b, "y")));
    let offset = lowest.map_or(0.0, |meteor| number(&meteor, "x") - number(ship, "x"));
    let (code, held) = (if offset < 0.0 { "ArrowLeft" } else { "ArrowRight" }, (offset.abs() as u64 / 6).min(11));
    if held > 0 {
        key(api, "bot", "down", code);
        api.step(held);
        key(api, "bot", "up", code);
    }
    api.step(12 - held);
}

#[test]
fn a_bot_plays_shooter_to_the_end_across_a_crash_and_the_replay_agrees() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().to_str().unwrap();
    let mut server = Server::start(&["shooter", "--paused", "--data", data]);
    server.step(30);
    assert_eq!(showing(&server), ["title"]);
    tap(&server, "bot", "Enter");
    assert!(showing(&server).is_empty());
    key(&server, "bot", "down", "Space");
    (0..50).for_each(|_| chase_lowest_meteor(&server));
    let (hash, tick, score) = (server.hash(), server.tick(), object(&server, "game")["data"]["score"].clone());
    assert!(score.as_u64() > Some(0), "{score}");

    server.restart();
    assert_eq!((server.hash(), server.tick()), (hash, tick));
    let seq = server.status()["seq"].take();
    // With no more shots, flying at meteors costs the lives.
    key(&server, "bot", "up", "Space");
    for round in 0.. {
        assert!(round < 1000, "the game never ends");
        chase_lowest_meteor(&server);
        if showing(&server) == ["game_over"] {
            break;
        }
    }
    let told = server.read(&format!("events?type=script,script_error&after={seq}"))["events"].take();
    let (last, earlier) = told.as_array().unwrap().split_last().unwrap();
    assert!(last["name"] == "game_over" && last["data"]["score"].as_u64() >= score.as_u64(), "{told}");
    assert!(earlier.iter().all(|event| event["name"] == "hit"), "{told}");
    let hash = server.hash();
    server.kill();
    assert_eq!(run(server_command().args(["replay", data])).expect(0).json()["hash"], hash);
}

#[test]
fn shooter_gives_each_viewer_a_ship_and_pauses_for_all() {
    let server = open("shooter");
    click(&server, "ann", "start");
    key(&server, "bob", "down", "ArrowUp");
    server.step(200);
    let ships = tagged(&server, "ship");
    assert!(ships.len() == 2 && ships[0]["y"] == 520 && number(&ships[1], "y") < 100.0, "{ships:?}");

    tap(&server, "ann", "KeyP");
    let places = || tagged(&server, "meteor").iter().map(|meteor| number(meteor, "y")).collect::<Vec<_>>();
    let before = places();
    server.step(60);
    assert!(showing(&server) == ["pause"] && !before.is_empty() && places() == before);
    click(&server, "bob", "resume");
    assert!(showing(&server).is_empty() && places() != before);
    tap(&server, "ann", "Escape");
    click(&server, "ann", "quit");
    assert_eq!(showing(&server), ["game_over"]);
    assert_eq!(events(&server, "script_error"), [] as [Value; 0]);
}

#[test]
fn pong_seats_two_viewers_and_a_bot_beats_one_who_stands_aside() {
    let server = open("pong");
    key(&server, "ann", "down", "ArrowUp");
    server.step(1500);
    assert_eq!((&object(&server, "left")["y"], &object(&server, "left-name")["text"]), (&json!(45), &json!("ann")));
    tap(&server, "ann", "Space");
    server.step(1000);
    let told = emitted(&server);
    assert!(told.as_array().unwrap().contains(&json!(["match", { "side": "right" }])), "{told}");

    // A second player takes over the bot's side of the match, with its score.
    server.patch("objects/ball", json!({"data": {"wait": 9, "rematch": null}})).expect(200);
    server.patch("objects/right", json!({"data": {"score": 4}})).expect(200);
    drag(&server, "bob", &[[600, 400]]);
    tap(&server, "cy", "ArrowDown");
    server.step(70);
    assert_eq!(
        ["left-name", "right-name", "right-score"].map(|id| object(&server, id)["text"].clone()),
        ["ann", "bob", "4"]
    );
    assert_ne!(object(&server, "ball")["data"]["rematch"], true);
    assert_eq!(number(&object(&server, "right"), "y").round(), 400.0);
}

#[test]
fn paint_keeps_a_tool_and_a_colour_for_each_viewer() {
    const CLEAR: [u8; 4] = [0; 4];
    let (server, [ink, red]) = (open("paint"), [[0x14, 0x17, 0x2b, 255], [0xe5, 0x48, 0x4d, 255]]);
    let canvas = |points: &[[u32; 2]]| {
        let picture = server.get("sprites/canvas").picture();
        points.iter().map(|&[x, y]| picture.get_pixel(x, y).0).collect::<Vec<_>>()
    };
    ["red", "thick", "rectangle"].into_iter().for_each(|id| click(&server, "ann", id));
    drag(&server, "bob", &[[20, 20], [60, 20], [60, 80]]);
    drag(&server, "ann", &[[100, 100], [400, 400], [200, 200]]);
    assert_eq!(
        canvas(&[[40, 20], [60, 50], [40, 50], [150, 100], [196, 150], [150, 150], [400, 250]]),
        [ink, ink, CLEAR, red, red, CLEAR, CLEAR]
    );

    click(&server, "ann", "ellipse");
    drag(&server, "ann", &[[500, 100], [700, 200]]);
    click(&server, "ann", "line");
    drag(&server, "ann", &[[500, 300], [500, 500], [700, 300]]);
    click(&server, "bob", "eraser");
    drag(&server, "bob", &[[40, 20]]);
    assert_eq!(
        canvas(&[[600, 108], [500, 100], [600, 300], [500, 400], [40, 20], [60, 50]]),
        [red, CLEAR, red, CLEAR, CLEAR, ink]
    );
    click(&server, "ann", "clear");
    click(&server, "bob", "clear");
    assert_eq!(canvas(&[[60, 50]]), [ink], "each is asked first");
    click(&server, "bob", "clear");
    assert!(server.get("sprites/canvas").picture().pixels().all(|pixel| pixel.0 == CLEAR));
    assert_eq!(emitted(&server), json!([]));
}

#[test]
fn the_boids_of_flock_line_up_with_their_neighbours() {
    let server = open("flock");
    // The mean cosine of the angle between two boids that are close.
    let alignment = || {
        let boids: Vec<_> = tagged(&server, "boid")
            .iter()
            .map(|boid| ["x", "y", "vx", "vy"].map(|field| number(boid, field)))
            .collect();
        assert_eq!(boids.len(), 500);
        let pairs = boids.iter().enumerate().flat_map(|(at, a)| boids[..at].iter().map(move |b| (a, b)));
        let close = pairs.filter(|(a, b)| (a[0] - b[0]).hypot(a[1] - b[1]) < 30.0);
        let cosines: Vec<_> = close.map(|(a, b)| (a[3].atan2(a[2]) - b[3].atan2(b[2])).cos()).collect();
        cosines.iter().sum::<f64>() / cosines.len() as f64
    };
    assert!(alignment() < 0.2);
    server.step(240);
    assert!(alignment() > 0.7, "{}", alignment());
    assert_eq!(emitted(&server), json!([]));
}

#[test]
fn buttons_close_and_open_windows() {
    let server = open("windows");
    click(&server, "ann", "aquarium-close");
    assert_eq!(object(&server, "aquarium")["visible"], false);
    click(&server, "ann", "aquarium-button");
    let window = object(&server, "aquarium");
    assert!(window["visible"].is_null() && number(&window, "z") > number(&object(&server, "space"), "z"), "{window}");
    assert_eq!(emitted(&server), json!([]));
}

#[test]
fn collide_shows_its_sign_while_the_two_touch() {
    let server = open("collide");
    let star = object(&server, "star");
    for (x, is_hit) in [(star["x"].clone(), false), (json!(280), true), (star["x"].clone(), false)] {
        server.patch("objects/star", json!({ "x": x })).expect(200);
        server.step(2);
        assert_eq!(object(&server, "hit")["visible"] != false, is_hit);
    }
}

/// Joins as a bot, and returns the id of its object in `platformer` or `tanks`.
fn join(api: &Http, name: &str) -> String {
    let viewer = api.post("input", json!({ "type": "blur", "name": name })).expect(200).json()["viewer"].take();
    api.step(2);
    format!("player-{}", viewer.as_str().unwrap())
}

#[test]
fn a_viewer_who_reloads_between_two_ticks_has_one_player_and_fails_no_script() {
    for scene in spritecast_assets::SCENES.iter().map(|scene| scene.name) {
        let server = open(scene);
        let players = tagged(&server, "player").len();
        let SessionSocket { id, secret, .. } = { SessionSocket::open(&server, "new") };
        let _returned = SessionSocket::open(&server, &secret);
        wait_until("both arrivals", || server.read("events?type=joined")["events"].as_array().unwrap().len() == 2);
        server.step(2);
        assert_eq!(server.read("")["script_errors"], 0, "{scene}");
        if ["platformer", "tanks"].contains(&scene) {
            assert_eq!(tagged(&server, "player").len(), players + 1, "{scene}");
            assert_eq!(server.read(&format!("viewers/{id}"))["follow"], format!("player-{id}"));
        }
    }
}

#[test]
fn the_platformer_can_be_finished_by_keys() {
    let server = open("platformer");
    let id = join(&server, "ann");
    let (mut has_ridden_ferry, mut has_climbed) = (false, false);
    while emitted(&server) == json!([]) {
        assert!(server.tick() < 6_000, "{}", object(&server, &id));
        let [hero, ferry, elevator] = [&id, "ferry", "elevator"].map(|id| object(&server, id));
        let (x, ferry_x, on_floor) = (number(&hero, "x"), number(&ferry, "x"), hero["state"]["on_floor"] == true);
        let is_on_ferry = on_floor && (900.0..1066.0).contains(&x);
        let waits = (865.0..885.0).contains(&x) && ferry_x > 892.0
            || is_on_ferry && x > ferry_x + 24.0 && ferry_x < 1010.0
            || (1425.0..1440.0).contains(&x) && !on_floor
            || (1600.0..1615.0).contains(&x) && number(&elevator, "y") < 276.0;
        let is_at_gap = [485.0, 1055.0, 1315.0, 1445.0].iter().any(|edge| (edge - x - 5.0).abs() < 5.0);
        let is_at_slime = tagged(&server, "slime").iter().any(|slime| (10.0..30.0).contains(&(number(slime, "x") - x)));
        key(&server, "ann", if waits { "up" } else { "down" }, "ArrowRight");
        if on_floor && (is_at_gap || is_at_slime || hero["state"]["on_wall"] == true) {
            key(&server, "ann", "up", "Space");
            key(&server, "ann", "down", "Space");
        }
        has_ridden_ferry |= is_on_ferry && waits;
        has_climbed |= on_floor && hero["state"]["normal"] != json!([0, -1]);
        server.step(3);
    }
    assert!(has_ridden_ferry && has_climbed);
    assert!(number(&object(&server, &id), "x") < 100.0);
    assert_eq!(server.read("")["script_errors"], 0);
}

#[test]
fn a_tank_turns_its_turret_with_its_hull_and_has_a_private_display_and_a_chat() {
    let server = open("tanks");
    let [ann, bob] = ["ann", "bob"].map(|name| join(&server, name));
    let viewer = &ann["player-".len()..];
    assert_eq!(server.read(&format!("viewers/{viewer}"))["follow"], ann);
    assert_eq!(object(&server, &format!("{ann}-hud"))["viewers"], json!([viewer]));

    let turret = || object(&server, &format!("{ann}-turret"))["state"]["rect"].take();
    assert!(turret()[2].as_u64() > turret()[3].as_u64());
    key(&server, "ann", "down", "ArrowRight");
    server.step(32);
    assert!(turret()[2].as_u64() < turret()[3].as_u64());

    tap(&server, "ann", "Enter");
    server.post("input", json!({ "type": "text", "text": "ça va 🔥?", "name": "ann" })).expect(200);
    tap(&server, "ann", "Backspace");
    let draft = object(&server, &format!("{ann}-draft"));
    assert_eq!((&draft["text"], &draft["viewers"]), (&json!("Say: ça va 🔥▏"), &json!([viewer])));
    assert!(!object(&server, &ann).to_string().contains("ça va"));
    tap(&server, "ann", "Enter");
    assert_eq!(tagged(&server, "line").last().unwrap()["text"][1], "  ça va 🔥");

    server.step(3_000);
    let scores: f64 = tagged(&server, "tank").iter().map(|tank| number(&tank["data"], "score")).sum();
    assert!(scores > 2.0, "the bots hunt");
    assert_eq!((&server.read("")["script_errors"], &object(&server, &bob)["id"]), (&json!(0), &json!(bob)));
}
