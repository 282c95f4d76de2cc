//! Private objects reach their viewers in every codec, and nobody else below `control` by any route.

use std::{array::from_fn, io::Read, thread::sleep, time::Duration};

use fastrand::Rng;
use image::RgbaImage;
use serde_json::{Value, json};
use spritecast_client::{Codec, Options, Pointer, PointerAction, Update, WorldRect};
use spritecast_protocol::{Decoder, ViewerMessage};
use spritecast_tests::{Http, RawSocket, Server, Viewer, wait_for};

use super::put_noise;

/// The flags of a server on which a request without the token `boss` has the role `play`.
pub(crate) const ACCESS: [&str; 4] = ["--token", "boss", "--anonymous", "play"];
pub(super) const CODECS: [&str; 3] = ["vector", "sprites", "pixels"];

/// A viewer in the codec of this name, which has its first picture.
pub(crate) fn viewer(server: &Http, codec: &str, configure: impl FnOnce(Options) -> Options) -> Viewer {
    Viewer::with(server, |options| match codec {
        "vector" => configure(options.vector()),
        "sprites" => configure(options.codec(Codec::Sprites)),
        _ => configure(options.codec(Codec::Pixels)),
    })
}

pub(super) fn picture(world: &Http, query: &str) -> RgbaImage {
    world.get(&format!("frame.png?{query}")).expect(200).picture()
}

fn public_scene() -> Value {
    let ball = |n: i32| json!({"id": format!("ball{n}"), "sprite": "ball", "x": n * 30, "y": n * 17, "vx": 200, "vy": -90, "edge": "bounce", "collide": "box"});
    let others = [
        json!({"id": "panel", "group": true, "opacity": 0.8, "x": 20, "y": 20, "shape": {"rect": "fit"}, "fill": "teal", "layout": {}}),
        json!({"id": "title", "parent": "panel", "text": "all"}),
    ];
    let script =
        "return { update = function(self) world.emit(self.id, self.id) assert(not self.data.fails, self.id) end }";
    json!({
        "width": 160, "height": 120, "paused": true, "screens": {"hud": {"fixed": true, "z": 1}},
        "scripts": {"talk": {"source": script}}, "objects": (0..4).map(ball).chain(others).collect::<Value>(),
    })
}

/// Adds things that only `owners` may see, each with the word `secret` in its id, text, tags and data.
fn add_secrets(world: &Http, rng: &mut Rng, secret: &str, owners: &[&str]) {
    world.put(&format!("screens/{secret}"), json!({"viewers": owners, "fixed": true})).expect(201);
    let looks = [json!({"sprite": "noise"}), json!({"text": secret}), json!({"shape": {"ellipse": [30, 20]}})];
    let places = [
        json!({"viewers": owners}),
        json!({"viewers": owners, "parent": "panel", "z": -1}),
        json!({"viewers": owners, "screen": "hud", "dock": [0.5, 0.5]}),
        json!({"screen": secret}),
        json!({"parent": format!("{secret}0"), "subpixel": true}),
    ];
    let object = |index: usize| {
        let mut object = json!({
            "id": format!("{secret}{index}"), "tags": [secret], "data": {secret: 1, "fails": index == 3}, "script": "talk",
            "x": rng.i32(0..60), "y": rng.i32(0..40), "z": rng.i32(-1..2), "vx": rng.i32(-99..99), "collide": "box",
            "ttl": rng.f64() * 0.3 + 0.05, "tween": {"to": {"y": 30}, "duration": 0.03, "notify": true},
        });
        for fields in [&looks[index % 3], &places[index % 5]] {
            object.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        }
        object
    };
    world.post("objects", (0..10).map(object).collect()).expect(201);
}

/// A stream, with all that it has brought but for its hello and its heartbeats.
struct Recorder {
    socket: RawSocket,
    decoder: Decoder,
    id: String,
    messages: Vec<Vec<u8>>,
    /// The picture at each tick that it has been read to.
    pictures: Vec<Vec<u8>>,
}

impl Recorder {
    fn open(world: &Http, query: &str) -> Self {
        let (mut socket, mut decoder) = (RawSocket::open(world, query), Decoder::new());
        decoder.feed(&socket.receive().unwrap()).unwrap();
        let id = decoder.hello().unwrap().viewer.clone();
        let mut recorder = Self { socket, decoder, id, messages: Vec::new(), pictures: Vec::new() };
        recorder.read_to(0);
        recorder
    }

    fn read_to(&mut self, tick: u64) {
        for message in self.socket.until_tick(tick) {
            self.decoder.feed(&message).unwrap();
            self.messages.push(message.into());
        }
        self.pictures.push(self.decoder.picture().unwrap().to_straight());
        self.socket.send(ViewerMessage::Ack(self.decoder.frames() as u32).encode());
    }

    /// Whether a message has these bytes, as they are or in a compressed part.
    fn holds(&self, bytes: &[u8]) -> bool {
        const ZSTANDARD: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
        self.messages.iter().any(|message| {
            let mut searched = message.clone();
            for start in (0..message.len()).filter(|&start| message[start..].starts_with(&ZSTANDARD)) {
                zstd::Decoder::new(&message[start..]).unwrap().single_frame().read_to_end(&mut searched).ok();
            }
            searched.windows(bytes.len()).any(|window| window == bytes)
        })
    }
}

/// All that the role `play` reads of a world, without what differs between any two worlds, and without the numbers of
/// events.
fn readable(world: &Http) -> Value {
    let mut events = world.read("events?limit=100000")["events"].take();
    events.as_array_mut().unwrap().retain(|event| event["type"] != "joined" && event["type"] != "reset");
    events.as_array_mut().unwrap().iter_mut().for_each(|event| event["seq"] = Value::Null);
    let picks: Vec<_> = (0..8).map(|n| world.read(&format!("pick?x={}&y={}", 10 * n + 5, 6 * n + 5))).collect();
    let counts = ["object_count", "private_count", "script_errors", "private_script_errors"]
        .map(|key| world.status()[key].clone());
    json!([events, picks, counts, world.read("objects"), world.read("contacts"), world.read("vitals")["fixed_screens"]])
}

/// Runs the world `main` with secrets and its twin without, and compares all that strangers get from the two. Requests
/// and viewers go to `server`, which has the flags [`ACCESS`].
///
/// A relay may take another stream from the owner once there are secrets, and then code the same picture in other bytes.
pub(crate) fn expect_secrets_kept(server: &Server, seed: u64) {
    let (rng, strangers) = (&mut Rng::with_seed(seed), [server.world("main"), server.world("twin")]);
    let [world, twin] = strangers.each_ref().map(|world| world.with_token("boss"));
    let [noise, _] = [&world, &twin].map(|world| {
        assert!(world.put("", public_scene()).status < 300);
        put_noise(world, "noise", [24, 24], seed)
    });
    let secrets: [String; 4] = from_fn(|_| (0..12).map(|_| rng.lowercase()).collect());
    let queries = CODECS.map(|codec| format!("codec={codec}"));
    let queries = queries.into_iter().chain([format!("codec=vector&view=0,0,80,60&follow={}0", secrets[0])]);
    let mut recorders: Vec<_> =
        queries.map(|query| strangers.each_ref().map(|world| Recorder::open(world, &query))).collect();
    let mut owners = CODECS.map(|codec| viewer(server, codec, |options| options));
    let mut boss = viewer(server, "vector", |options| options.token("boss"));
    let mut confidant = Recorder::open(server, "codec=vector");

    for (round, secret) in secrets.iter().enumerate() {
        let ids = owners.iter().skip(round.saturating_sub(1)).map(|owner| owner.id().to_owned());
        let ids: Vec<_> = ids.chain([confidant.id.clone()]).collect();
        add_secrets(&world, rng, secret, &ids.iter().map(String::as_str).collect::<Vec<_>>());
        for _ in 0..4 {
            let [tick, _] = [&world, &twin].map(|world| world.step(1)["tick"].as_u64().unwrap());
            recorders.iter_mut().flatten().chain([&mut confidant]).for_each(|recorder| recorder.read_to(tick));
            for viewer in owners.iter_mut().chain([&mut boss]) {
                viewer.wait_for_tick(tick);
                viewer.expect(&picture(&world, &format!("viewer={}", viewer.id())));
            }
        }
        assert!(owners[2].image() != twin.frame(), "the secrets can be seen");
        assert!([boss.image(), world.frame(), server.frame()].iter().all(|image| *image == twin.frame()));
        let query = format!("view=0,0,80,60&follow={secret}0");
        assert!(picture(server, &query) == picture(&twin, &query));
        let [with_secrets, without] = strangers.each_ref().map(readable);
        assert_eq!(with_secrets, without, "seed {seed}");
        let [hidden, missing] = strangers.each_ref().map(|world| world.get(&format!("objects/{secret}1")).expect(404));
        assert_eq!(hidden.json()["detail"], missing.json()["detail"]);
        let listed = server.read("/v1/worlds");
        assert_eq!(listed["worlds"][0]["object_count"], listed["worlds"][1]["object_count"]);
        assert!(server.read("?hash=true")["hash"].is_null() && listed["worlds"][0]["script_errors"] == 0);
        assert!(!with_secrets.to_string().contains(secret) && !listed.to_string().contains("private"));
    }

    let rows: Vec<_> = noise.as_raw().chunks(4 * 24).step_by(8).map(|row| &row[..16]).collect();
    assert!(rows.iter().any(|row| confidant.holds(row)), "the search finds a picture that was sent");
    for (index, [stranger, twin]) in recorders.iter().enumerate() {
        assert!(stranger.pictures == twin.pictures && stranger.messages.len() > 16, "stream {index}, seed {seed}");
        assert!(server.is_relay() || stranger.messages == twin.messages, "stream {index}, seed {seed}");
        assert!(!rows.iter().copied().chain(secrets.iter().map(String::as_bytes)).any(|bytes| stranger.holds(bytes)));
    }
    let events = world.read("events?limit=100000")["events"].take();
    for kind in ["spawned", "terminated", "collision", "separation", "arrived", "script", "script_error"] {
        let tells = |event: &Value| event["type"] == kind && secrets.iter().any(|it| event.to_string().contains(it));
        assert!(events.as_array().unwrap().iter().any(tells), "control reads no secret in a {kind}");
    }
    server.get(&format!("frame.png?viewer={}", confidant.id)).expect(403);
    server.get(&format!("pick?x=1&y=1&viewer={}", confidant.id)).expect(403);
}

#[test]
fn strangers_get_just_what_a_world_without_the_secrets_would_send() {
    for seed in 0..2 {
        expect_secrets_kept(&Server::start(&[&["empty"], &ACCESS[..]].concat()), seed);
    }
}

/// Checks worlds whose first private object comes just after a viewer has joined, and just before a step.
pub(crate) fn expect_first_private_objects(server: &Http) {
    for (index, codec) in CODECS.into_iter().cycle().take(9).enumerate() {
        let name = format!("world{index}");
        let world = server.world(&name);
        world.put("", json!({"width": 8, "height": 8, "paused": true})).expect(201);
        let mut owner = viewer(&world, codec, |options| options.world(&name));
        // A frame that is too soon after the last would be merged with that of the step.
        sleep(Duration::from_millis(20));
        let _other = viewer(&world, codec, |options| options.world(&name));
        world.post("objects", json!({"shape": {"rect": [8, 8]}, "fill": "red", "viewers": [owner.id()]})).expect(201);
        world.step(1);
        owner.wait_for_tick(1);
        assert_eq!(owner.image().get_pixel(2, 2).0, [255, 0, 0, 255], "{codec} in {name}");
    }
}

#[test]
fn the_first_private_object_is_in_the_frame_of_the_next_step() {
    expect_first_private_objects(&Server::empty());
}

/// Checks a docked button that one viewer has, in each codec and at three scales, as viewers draw it and point at it.
pub(crate) fn expect_docked_buttons(server: &Http) {
    let ball = json!({"id": "ball", "sprite": "ball", "x": 40, "y": 30});
    let screens = json!({"hud": {"fixed": true}});
    server.put("", json!({"width": 200, "height": 100, "paused": true, "screens": screens, "objects": [ball]}));
    type Scale = fn(Options) -> Options;
    let scales: [(&str, Scale, i32); 3] =
        [("zoom=1", |it| it, 1), ("zoom=0.7", |it| it.zoom(0.7), 1), ("fit=400x200", |it| it.fit(400, 200), 2)];
    for (codec, (query, scale, screen_zoom)) in CODECS.into_iter().flat_map(|codec| scales.map(|it| (codec, it))) {
        let mut viewer = viewer(server, codec, scale);
        let id = viewer.id().to_owned();
        let button = json!({"shape": {"rect": [20, 10]}, "fill": "red", "screen": "hud", "dock": [1, 1], "x": -25, "y": -15, "viewers": [id]});
        server.put(&format!("objects/{id}"), button).expect(201);
        viewer.wait_for_tick(server.step(1)["tick"].as_u64().unwrap());
        viewer.expect(&picture(server, &format!("{query}&viewer={id}")));
        let image = viewer.image();
        let [x, y] = [image.width() as i32 - 6 * screen_zoom, image.height() as i32 - 6 * screen_zoom];
        let is_red = |x: i32| image.get_pixel(x as u32, y as u32).0 == [255, 0, 0, 255];
        assert!(is_red(x) && !is_red(x + screen_zoom), "{codec} with {query}");

        let size = [image.width(), image.height()].map(|side| side as i32 / screen_zoom);
        let at = format!("x={}&y={}&screen_size={},{}", size[0] - 6, size[1] - 6, size[0], size[1]);
        assert_eq!(server.read(&format!("pick?{at}&viewer={id}"))["id"], id);
        assert_eq!(server.read(&format!("pick?{at}"))["id"], Value::Null);
        let press = Pointer { action: PointerAction::Down, position: [x, y], button: 0, buttons: 1, delta: [0.0; 2] };
        viewer.run("a press", async |client| client.send_pointer(press).await);
        let pressed = || server.read(&format!("events?type=pointer&id={id}"))["events"].get(0).cloned();
        let local = wait_for("the event", pressed)["local"].take();
        assert!(
            [19.0, 9.0].iter().zip(0..).all(|(at, axis)| (local[axis].as_f64().unwrap() - at).abs() < 0.01),
            "{local} in {codec} with {query}"
        );
    }
}

#[test]
fn a_docked_button_is_drawn_and_pressed_in_its_corner_at_any_scale() {
    expect_docked_buttons(&Server::empty());
}

#[test]
fn a_viewer_follows_its_own_private_object_and_keeps_it_when_it_scrolls() {
    let server = Server::with_scene(json!({"width": 400, "height": 300}));
    let following = |options: Options| options.view(WorldRect::new(0, 0, 100, 100)).follow("spy");
    let [mut owner, mut other] = [(); 2].map(|()| viewer(&server, "vector", following));
    let spy = json!({"id": "spy", "shape": {"rect": [10, 10]}, "x": 200, "y": 200, "viewers": [owner.id()]});
    server.post("objects", spy).expect(201);
    server.step(1);
    [&mut owner, &mut other].into_iter().for_each(|viewer| viewer.wait_for_tick(1));
    assert_eq!([owner.view().x(), other.view().x()], [155, 0]);
    let view = WorldRect::new(190, 190, 50, 50);
    for viewer in [&mut owner, &mut other] {
        viewer.run("a scroll", async |client| client.set_view(view).await);
        viewer.until("the new view", |client, update| update == Update::Frame && client.view() == view);
        viewer.expect(&picture(&server, &format!("view=190,190,50,50&viewer={}", viewer.id())));
    }
    assert!(owner.image() != other.image());
}

#[test]
fn a_private_picture_in_pixels_counts_as_a_view_of_its_own() {
    let server = Server::start(&["empty", "--paused", "--max-pixel-views", "1"]);
    let [mut owner, mut other] = [(); 2].map(|()| Viewer::new(&server, Codec::Pixels));
    server.post("objects", json!({"sprite": "ball", "viewers": [owner.id()]})).expect(201);
    assert!(owner.wait_for_end().to_string().contains("--max-pixel-views"));
    server.step(1);
    other.wait_for_tick(1);
}

#[test]
fn the_pointer_of_a_drawn_picture_refers_to_the_frame_that_was_last_acknowledged() {
    let server = Server::with_scene(json!({"width": 100, "height": 100}));
    let mut recorder = Recorder::open(&server, "codec=sprites");
    recorder.socket.send(vec![7, 0, 0x80, 0x80, 0x80, 0x80, 0x20]); // A zoom of 2.
    recorder.socket.send(vec![4, 0, 0, 1, 80, 80, 0, 0, 0, 0, 0, 0, 0, 0]); // A press at 40,40.
    let event = wait_for("the event", || server.read("events?type=pointer")["events"].get(0).cloned());
    assert_eq!(event["x"], 40);
}
