//! The hostile loads.

use std::{
    io::{Read, Write},
    net::TcpStream,
    thread::sleep,
    time::Duration,
};

use image::RgbaImage;
use serde_json::{Map, Value, json};
use spritecast_protocol::ViewerMessage;
use spritecast_tests::{Http, RawSocket, encode_png};

/// The secret of the role `control`. A request without it has the role `view`.
pub const TOKEN: &str = "control-secret";
/// How long an action rests that only holds a connection open.
const REST: Duration = Duration::from_millis(50);

/// One thing that a hostile client does again and again. The server may refuse it.
pub type Action = Box<dyn FnMut() + Send>;

pub struct Load {
    pub what: &'static str,
    /// Further flags of the server.
    pub flags: &'static [&'static str],
    /// Whether the list of worlds and the metrics are timed too.
    pub times_lists: bool,
    /// Is given a client without a token for a world that does not exist yet.
    pub prepare: fn(&Http) -> Vec<Action>,
}

impl Load {
    const fn new(what: &'static str, prepare: fn(&Http) -> Vec<Action>) -> Self {
        Self { what, flags: &[], times_lists: false, prepare }
    }
}

const SMALL_MEMORY: &[&str] = &["--max-memory", "256MiB"];

pub const LOADS: &[Load] = &[
    Load::new("nothing", |_| Vec::new()),
    Load { flags: SMALL_MEMORY, ..Load::new("a script that emits 100 rows a tick, in 256 MiB", emitting_script) },
    Load { flags: SMALL_MEMORY, ..Load::new("150 event streams that are not read, in 256 MiB", unread_event_streams) },
    Load::new("17 `pixels` streams of up to 6000×6000", huge_views),
    Load::new("24 viewers that loop on a 4K `frame.png`", frame_loops),
    Load { times_lists: true, ..Load::new("an overloaded world", |world| overloaded_worlds(world, 1)) },
    Load { times_lists: true, ..Load::new("12 overloaded worlds", |world| overloaded_worlds(world, 12)) },
    Load { times_lists: true, ..Load::new("an overloaded world that is flooded with input", input_flood) },
    Load::new("60 endless loops that are switched on again and again", runaway_scripts),
    Load::new("a loop of `PUT` and `DELETE`", puts_and_deletes),
    Load::new("a large box that spins, while its world is hashed", spinning_box),
    Load::new("8 loops that upload 16 MB images and long scripts", uploads),
];

fn create(world: &Http, scene: Value) -> Http {
    let world = world.with_token(TOKEN);
    world.put("", scene).expect(201);
    world
}

/// A script whose `update` has this body.
fn script(body: &str) -> String {
    format!("return {{ update = function(self) {body} end }}")
}

fn scripted(body: &str, objects: usize, paused: bool) -> Value {
    let objects = vec![json!({ "script": "s" }); objects];
    json!({ "paused": paused, "scripts": { "s": { "source": script(body) } }, "objects": objects })
}

/// Sends one request again and again.
fn requests(world: &Http, method: &'static str, path: &'static str, body: impl Into<Vec<u8>>) -> Action {
    let (world, body) = (world.clone(), body.into());
    Box::new(move || drop(world.try_send(method, path, &body)))
}

/// Opens a connection with one `GET`, and holds it. What the server sends is discarded if it `is_read`.
fn connection(world: &Http, path: &str, headers: &str, is_read: bool) -> Action {
    let address = world.url().trim_start_matches("http://").to_owned();
    let target = world.url_of(path).split_off(world.url().len());
    let request = format!("GET {target} HTTP/1.1\r\nHost: {address}\r\n{headers}\r\n");
    let mut socket = None;
    Box::new(move || {
        let socket = socket.get_or_insert_with(|| {
            let mut socket = TcpStream::connect(&address).expect("the server listens");
            socket
                .set_read_timeout(Some(REST))
                .and_then(|()| socket.write_all(request.as_bytes()))
                .expect("it is open");
            socket
        });
        if !is_read || !socket.read(&mut [0; 1 << 14]).is_ok_and(|bytes| bytes > 0) {
            sleep(REST);
        }
    })
}

fn emitting_script(world: &Http) -> Vec<Action> {
    let body =
        "local rows = {} for row = 1, 100 do rows[row] = { id = row, x = world.tick } end world.emit('rows', rows)";
    vec![requests(&create(world, scripted(body, 1, true)), "POST", "step", r#"{"ticks": 1000}"#)]
}

fn unread_event_streams(world: &Http) -> Vec<Action> {
    create(world, scripted("world.emit('text', string.rep('x', 8000))", 1, true)).step(3_000);
    let headers = format!("Authorization: Bearer {TOKEN}\r\nAccept: text/event-stream\r\n");
    (0..150).map(|_| connection(world, "events?after=0", &headers, false)).collect()
}

fn huge_views(world: &Http) -> Vec<Action> {
    create(world, json!({}));
    let headers = "Connection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
        Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n";
    let side = |n: u32| 6_000 - 100 * n;
    (0..17)
        .map(|n| connection(world, &format!("stream?codec=pixels&view=0,0,6000,{}", side(n)), headers, true))
        .collect()
}

fn frame_loops(world: &Http) -> Vec<Action> {
    create(world, json!({ "width": 3840, "height": 2160, "background": { "sprite": "checker" } }));
    (0..24).map(|_| requests(world, "GET", "frame.png?view=0,0,3840,2160", [])).collect()
}

/// A world whose scripts stay just within their limits, which takes some hundred milliseconds a tick.
fn overloaded_scene() -> Value {
    let source = json!({ "source": script("for _ = 1, 1e5 do self.vx = 0 end") });
    let names = ["a", "b", "c", "d"];
    let scripts: Map<_, _> = names.into_iter().map(|name| (name.into(), source.clone())).collect();
    let objects: Value = names.iter().flat_map(|name| vec![json!({ "script": name }); 8]).collect();
    json!({ "scripts": scripts, "objects": objects })
}

/// Creates a world that is overloaded, and checks that its scripts have not been switched off.
fn create_overloaded(world: &Http) -> Http {
    let mut scene = overloaded_scene();
    scene["paused"] = true.into();
    let world = create(world, scene);
    world.step(1);
    assert_eq!(world.read("events?type=script_error")["events"], json!([]));
    world
}

fn resume(world: &Http) {
    world.patch("", json!({ "paused": false })).expect(200);
}

fn overloaded_worlds(server: &Http, count: usize) -> Vec<Action> {
    let worlds: Vec<_> = (0..count).map(|n| create_overloaded(&server.world(&format!("noisy{n}")))).collect();
    worlds.iter().for_each(resume);
    Vec::new()
}

/// Fifty viewers send more input at once than the world's mailbox holds, every second.
fn input_flood(world: &Http) -> Vec<Action> {
    let owner = create_overloaded(world);
    let mut viewers: Vec<_> =
        (0..50).map(|_| RawSocket::open(world, &format!("codec=sprites&token={TOKEN}"))).collect();
    resume(&owner);
    let key = ViewerMessage::key("KeyA", true).encode();
    vec![Box::new(move || {
        for viewer in &mut viewers {
            (0..400).all(|_| viewer.send(key.clone()));
        }
        sleep(Duration::from_secs(1));
    })]
}

fn runaway_scripts(world: &Http) -> Vec<Action> {
    let body = "while true do end";
    vec![requests(&create(world, scripted(body, 60, false)), "PUT", "scripts/s", script(body))]
}

fn puts_and_deletes(world: &Http) -> Vec<Action> {
    let world = create(world, json!({}));
    vec![requests(&world, "PUT", "", "{}"), requests(&world, "DELETE", "", [])]
}

fn spinning_box(world: &Http) -> Vec<Action> {
    let large = json!({ "shape": { "rect": [3000, 3000] }, "spin": 50, "collide": "pixel" });
    create(world, json!({ "objects": [large, { "sprite": "ball", "x": 9, "y": 9, "collide": "pixel" }] }));
    vec![requests(world, "GET", "?hash=true", [])]
}

fn uploads(world: &Http) -> Vec<Action> {
    let (world, mut noise) = (create(world, json!({})), RgbaImage::new(2_000, 2_000));
    fastrand::Rng::with_seed(1).fill(&mut noise);
    let (image, source) = (encode_png(&noise), script(&"self.x += math.sin(self.y) ".repeat(9_000)));
    world.send("PUT", "sprites/noise", &image).expect(201);
    world.send("PUT", "scripts/long", &source).expect(201);
    let pair =
        |_| [requests(&world, "PUT", "sprites/noise", &image[..]), requests(&world, "PUT", "scripts/long", &*source)];
    (0..4).flat_map(pair).collect()
}
