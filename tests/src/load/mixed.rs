//! A seeded load of every kind that takes a server's memory. Between them, its kinds use every route and script call.

use std::{any::Any, collections::VecDeque};

use serde_json::{Value, json};
use spritecast_client::{Codec, Error, WorldRect};
use spritecast_engine::spec::Base64;

use crate::{
    http::{Http, Reply},
    picture::solid_png,
    viewer::Viewer,
};

/// The bodies of `update` for the scripts that spawn, that write, that draw and that emit.
pub const SCRIPTS: [&str; 4] = [
    "for i = 1, 100 do
        local x, y = world.random(world.width), world.random(world.height)
        world.spawn{ sprite = 'ball', x = x, y = y, tags = { 'spawned' }, data = { { i }, { at = world.tick } } }
    end",
    "if not world.get('last') then
        for _ = 1, 200 do world.spawn{ tags = { 'written' } } end
        world.spawn{ id = 'last' }
    end
    for _, object in world.find{ tag = 'written' } do
        object.data[tostring(world.tick)] = string.rep('a', 100)
        object.ax, object.spin = 1, 1
        object:teleport(#world.near(object.x, object.y, 9), require('idle').start or world.random(500))
        world.raycast{ from = object, to = { 500, 500 } }
    end",
    "self.text = `{world.tick} {world.time} {world.key_down('Space')}`
    world.screen('main').z = world.tick
    local maze = world.get('maze') or world.spawn{ id = 'maze', tiles = { sprite = 'ball', columns = 99, rows = 99, solid = { 0 } } }
    self.data.way = world.path{ from = self, to = { 3000, 2000 }, map = maze }
    for _, viewer in world.viewers() do world.viewer(viewer.id).follow = `{self.id}-{world.tick}` end
    pcall(world.play, '0')
    world.draw('canvas', { shape = { ellipse = { 40, 40 } }, x = world.random(200), y = world.random(200) })",
    "local rows = {}
    for i = 1, 100 do rows[i] = { name = string.rep('a', 100), at = i } end
    for _ = 1, 5 do world.emit('table', rows) end",
];

const SOUND: &[u8] = include_bytes!("../../fuzz/seeds/sound/pcm.wav");

/// How many of its worlds a load keeps in [`MixedLoad::visit`], and how many viewers and readers.
const KEPT_WORLDS: usize = 12;
const KEPT_READERS: usize = 40;

type Step = fn(&mut MixedLoad);

/// One client, which fills one world after another. It panics on any error but a refusal for lack of memory.
pub struct MixedLoad {
    server: Http,
    prefix: String,
    random: fastrand::Rng,
    /// Oldest first. The load goes to the last.
    worlds: VecDeque<Http>,
    /// Viewers and answers that are not read, oldest first.
    readers: VecDeque<Box<dyn Any + Send>>,
    last_number: u64,
    requests: u64,
    refusals: u64,
}

impl MixedLoad {
    /// Each kind of load, and a step of it, which adds about a megabyte.
    pub const KINDS: &[(&str, Step)] = &[
        ("plain objects", |load| load.spawn(2_000, |_| json!({"sprite": "ball", "vx": 1, "spin": 9}))),
        ("nested data", |load| load.spawn(20, |_| json!({"data": vec![json!([[1], {"a": "b"}]); 50]}))),
        ("long names", |load| {
            load.spawn(100, |n| json!({"id": format!("{n:0>128}"), "tags": vec!["é".repeat(99); 10], "viewers": vec![format!("{n:0>99}"); 10]}))
        }),
        ("families", |load| load.spawn(1_000, |_| json!({"parent": "root", "script": "idle", "hits": ["a", "b"]}))),
        ("motions and tweens", Self::motions),
        ("rich texts", |load| {
            load.looks(|n| json!({"text": [{"text": n, "weight": 700, "color": "gold"}, " 🔥 ", {"sprite": "ball"}]}))
        }),
        ("texts", |load| load.looks(|n| json!({"text": format!("the text {n}"), "size": 12 + n % 20, "angle": n % 3}))),
        ("shapes", |load| load.looks(|n| json!({"shape": {"polygon": [[0, 0], [30, n % 50], [n % 61, 60]]}}))),
        ("tile maps", Self::tile_maps),
        ("paints and trails", |load| {
            fn paint(n: u64) -> Value {
                json!({"linear": vec![json!([0.5, "red"]); 2 + n as usize % 60], "angle": n})
            }
            load.looks(|n| json!({"shape": {"path": format!("M0 0a40 {} 0 1 1 9 9", 9 + n % 50)}, "stroke": paint(n), "dash": 3, "shadow": {"blur": 2}}));
            load.spawn(100, |n| json!({"trail": 9, "motion": {"kind": "orbit", "center": [0, 0], "radius": 99, "period": 0.1}, "fill": paint(n)}));
            load.step(20);
        }),
        ("contacts", Self::contacts),
        ("sprites", Self::sprites),
        ("fonts", Self::fonts),
        ("sounds", Self::sounds),
        ("screens", Self::screens),
        ("scripts", Self::scripts),
        ("worlds", |load| (0..3).for_each(|_| load.begin_world())),
        ("keys and bots", Self::bots),
        ("scripts that spawn", |load| load.run_script(SCRIPTS[0])),
        ("scripts that write", |load| load.run_script(SCRIPTS[1])),
        ("scripts that draw", |load| load.run_script(SCRIPTS[2])),
        ("scripts that emit", |load| load.run_script(SCRIPTS[3])),
        ("viewers", Self::viewers),
        ("event streams", Self::event_streams),
        ("downloads", Self::downloads),
        ("reads and deletions", Self::read_and_delete),
    ];

    /// The names of its worlds start with `prefix`.
    pub fn new(server: &Http, prefix: &str, seed: u64) -> Self {
        let mut load = Self {
            server: server.clone(),
            prefix: prefix.into(),
            random: fastrand::Rng::with_seed(seed),
            worlds: VecDeque::new(),
            readers: VecDeque::new(),
            last_number: 0,
            requests: 0,
            refusals: 0,
        };
        load.begin_world();
        load
    }

    /// How many requests it has sent.
    pub fn requests(&self) -> u64 {
        self.requests
    }

    /// How many of them were refused for lack of memory.
    pub fn refusals(&self) -> u64 {
        self.refusals
    }

    /// Creates a paused world for the next steps.
    pub fn begin_world(&mut self) {
        let name = format!("{}{}", self.prefix.clone(), self.next_number());
        let scene = json!({
            "paused": true,
            "sprites": {"canvas": {"width": 200, "height": 200}},
            "scripts": {"idle": {"source": "return { on_key = function() end, on_pointer = function() end }"}},
            "objects": [{"id": "root", "sprite": "canvas"}],
        });
        let world = self.server.world(&name);
        if self.count(world.put("", scene)) {
            self.worlds.push_back(world);
        }
    }

    /// One step of a random kind.
    pub fn random_step(&mut self) {
        if self.worlds.is_empty() {
            return self.begin_world();
        }
        let (_, step) = Self::KINDS[self.random.usize(..Self::KINDS.len())];
        step(self);
    }

    /// Fills a new world in so many random steps, and then lets the oldest worlds, viewers and readers go.
    /// After a refusal one world always goes, so that a full server does not stand still.
    pub fn visit(&mut self, steps: usize) {
        let refusals = self.refusals;
        self.begin_world();
        (0..steps).for_each(|_| self.random_step());
        let worlds = if self.refusals > refusals { self.worlds.len().saturating_sub(1) } else { KEPT_WORLDS };
        self.keep(worlds, KEPT_READERS);
    }

    /// Deletes all its worlds, and disconnects all its viewers and readers.
    pub fn leave(&mut self) {
        self.keep(0, 0);
    }

    fn keep(&mut self, worlds: usize, readers: usize) {
        self.readers.drain(..self.readers.len().saturating_sub(readers));
        for world in self.worlds.drain(..self.worlds.len().saturating_sub(worlds)) {
            world.delete("").expect(204);
        }
    }

    fn next_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    fn world(&self) -> &Http {
        self.worlds.back().expect("the load has a world")
    }

    /// Returns whether the request succeeded.
    #[track_caller]
    fn count(&mut self, reply: Reply) -> bool {
        let status = reply.status;
        match status {
            ..300 => {}
            429 => drop(reply.expect_problem(429, "limit")),
            _ => drop(reply.expect_problem(503, "--max-memory")),
        }
        self.count_status(status)
    }

    fn count_status(&mut self, status: u16) -> bool {
        assert!(matches!(status, ..300 | 429 | 503), "the status is {status}");
        self.requests += 1;
        self.refusals += u64::from(status >= 300);
        status < 300
    }

    #[track_caller]
    fn send(&mut self, method: &str, path: &str, body: impl AsRef<[u8]>) -> bool {
        self.count(self.world().send(method, path, body))
    }

    #[track_caller]
    fn send_json(&mut self, method: &str, path: &str, body: Value) -> bool {
        self.send(method, path, body.to_string())
    }

    /// Spawns objects at random places. `fields` gets a number that no other object has had.
    fn spawn(&mut self, count: usize, fields: impl Fn(u64) -> Value) {
        let object = |_| {
            let mut object = fields(self.next_number());
            (object["x"], object["y"]) = (self.random.u32(..800).into(), self.random.u32(..600).into());
            object
        };
        let objects = (0..count).map(object).collect();
        self.send_json("POST", "objects", objects);
    }

    fn step(&mut self, ticks: u32) {
        self.send_json("POST", "step", json!({"ticks": ticks}));
    }

    fn motions(&mut self) {
        let motion = json!({"kind": "path", "points": [[0, 0], [90, 9], [9, 90]], "speed": 9, "face": true});
        let tween = json!(vec![json!({"to": {"opacity": 0.5}, "duration": 9}); 4]);
        self.spawn(500, |_| json!({"motion": motion, "tween": tween}));
        self.step(1);
    }

    /// Looks take their memory only once they are drawn.
    fn looks(&mut self, fields: fn(u64) -> Value) {
        self.spawn(100, fields);
        self.send("GET", "frame.bmp", []);
    }

    /// A map that a request and a script fill, with one cell in each of its chunks.
    fn tile_maps(&mut self) {
        let id = self.next_number();
        let tiles = json!({"sprite": ["ball", "red"], "columns": 512, "rows": 512, "solid": [1]});
        if !self.send_json("PUT", &format!("objects/{id}"), json!({"tiles": tiles})) {
            return;
        }
        let edit = |chunk: u32| json!({"column": chunk % 32 * 16, "row": chunk / 32 * 16, "cell": chunk % 2});
        self.send_json("PATCH", &format!("objects/{id}/tiles"), (0..1_024).map(edit).collect());
        self.send("GET", &format!("objects/{id}/tiles?columns=64&rows=64"), []);
        self.run_script(&format!(
            "local map = world.get('{id}')
            local column, row = map:cell_at(map:cell_center(world.random(500), world.random(500)))
            map:set_tile(column, row, math.min(1, map:tile(column, row) + 1))"
        ));
    }

    fn contacts(&mut self) {
        self.spawn(150, |_| json!({"shape": {"rect": [300, 300]}, "collide": "box", "vx": 60, "tags": ["heap"]}));
        self.step(2);
        self.send("GET", "contacts", []);
        if self.world().status()["object_count"].as_u64() > Some(1_000) {
            self.send("DELETE", "objects?tag=heap", []);
        }
    }

    fn sprites(&mut self) {
        let (number, side) = (self.next_number(), self.random.u32(200..500));
        if self.send("PUT", &format!("sprites/{number}?frame_size=20,20"), solid_png(side, side, [9; 4])) {
            self.send_json("POST", &format!("sprites/{number}/draw"), json!({"text": number.to_string()}));
        }
        let frame =
            |index: u32| json!({"filename": format!("f{index}"), "frame": {"x": index, "y": 0, "w": 9, "h": 9}});
        let atlas = json!({"frames": (0..100).map(frame).collect::<Vec<_>>(), "animations": {"run": ["f1", "f2"]}});
        let image = format!(r#"<svg width="{side}" height="9"><circle r="{side}"/></svg>"#);
        let sprite = json!({"base64": Base64(image.as_bytes().into()), "atlas": atlas});
        if self.send_json("PUT", &format!("sprites/atlas{number}"), sprite) {
            self.spawn(
                5,
                |_| json!({"sprite": format!("atlas{number}"), "animation": "run", "loop": false, "notify": true}),
            );
        }
    }

    fn fonts(&mut self) {
        let name = self.next_number();
        if self.send("PUT", &format!("fonts/{name}"), dejavu::sans_mono::regular()) {
            self.spawn(5, |number| json!({"text": format!("héllo {number}"), "font": name}));
        }
    }

    fn sounds(&mut self) {
        let name = self.next_number();
        if self.send("PUT", &format!("sounds/{name}"), [SOUND, &[0; 1 << 20]].concat()) {
            self.send_json("POST", "batch", json!(vec![json!({"op": "play", "sound": name.to_string()}); 50]));
        }
    }

    fn screens(&mut self) {
        for _ in 0..10 {
            let path = format!("screens/{:0>128}", self.next_number());
            self.send_json("PUT", &path, json!({"z": 1}));
        }
    }

    fn scripts(&mut self) {
        let functions: String = (0..100).map(|n| format!("function script.f{n}(a) return a * {n} end\n")).collect();
        let path = format!("scripts/{}", self.next_number());
        self.send("PUT", &path, format!("local script = {{}}\n{functions}return script"));
    }

    /// Input with idempotency keys, which waits for the scripts of the paused world.
    fn bots(&mut self) {
        let name = self.next_number();
        for key in 0..30 {
            let input = json!({"type": "key", "action": "down", "code": format!("{key:0>128}"), "name": name});
            let keyed = self.world().with_header("Idempotency-Key", &format!("{name}-{key}"));
            self.count(keyed.post("input", input));
        }
        let typed = self.world().post("input", json!({"type": "text", "text": "é".repeat(512), "name": name}));
        if typed.status == 200 {
            let path = format!("viewers/{}", typed.json()["viewer"].as_str().expect("a viewer has an id"));
            self.send_json("PATCH", &path, json!({"follow": format!("{name:0>128}"), "zoom": 2}));
            self.send("GET", &path, []);
        }
        self.count(typed);
    }

    /// Runs an `update` for ten ticks.
    fn run_script(&mut self, body: &str) {
        let source = format!("return {{ update = function(self) {body} end }}");
        if !self.send("PUT", "scripts/active", source) {
            return;
        }
        let seq = self.world().status()["seq"].clone();
        self.send_json("PUT", "objects/active", json!({"script": "active"}));
        self.step(10);
        let errors = self.world().get(&format!("events?type=script_error&after={seq}"));
        if errors.status == 200 && errors.text().contains("message") {
            let is_limit = ["--max-memory", "past the limit"].iter().any(|words| errors.text().contains(words));
            assert!(is_limit, "{}", errors.text());
            self.refusals += 1;
        }
        self.world().delete("objects/active");
    }

    fn viewers(&mut self) {
        let name = self.world().status()["name"].as_str().expect("a world has a name").to_owned();
        for codec in [Codec::Pixels, Codec::Sprites, Codec::Sprites] {
            let view = WorldRect::new(self.random.i32(0..400), self.random.i32(0..300), 400, 300);
            match Viewer::try_with(&self.server, |options| options.world(&name).codec(codec).view(view).decode(false)) {
                Ok(mut viewer) => {
                    // The stream may also end at once, if its first frame does not fit.
                    viewer.run("a first message", async |client| Ok(client.next().await.is_ok()));
                    self.readers.push_back(Box::new(viewer));
                    self.count_status(101)
                }
                Err(Error::Refused { status, .. }) => self.count_status(status),
                Err(error) => panic!("{error}"),
            };
        }
    }

    fn event_streams(&mut self) {
        let streaming = self.world().with_header("Accept", "text/event-stream");
        (0..5).for_each(|_| self.leave_unread(&streaming, "events?after=0"));
    }

    fn downloads(&mut self) {
        self.leave_unread(&self.world().clone(), "frame.bmp?view=0,0,1400,1400");
    }

    fn leave_unread(&mut self, world: &Http, path: &str) {
        let reply = world.get_unread(path);
        if self.count_status(reply.status) {
            self.readers.push_back(Box::new(reply));
        }
    }

    /// Makes one of each thing, changes it, reads it and deletes it, and then uses the routes that only read.
    pub fn read_and_delete(&mut self) {
        let bodies = [
            ("objects", br#"{"sprite": "ball", "tags": ["brief"]}"#.as_slice()),
            ("screens", b"{}"),
            ("sprites", br#"{"width": 99, "height": 99}"#),
            ("scripts", b"return {}"),
            ("fonts", dejavu::sans_mono::regular()),
            ("sounds", SOUND),
        ];
        for (kind, body) in bodies {
            let path = format!("{kind}/brief");
            if self.send("PUT", &path, body) {
                if matches!(kind, "objects" | "screens") {
                    self.send_json("PATCH", &path, json!({"z": 2}));
                }
                if kind != "fonts" {
                    self.send("GET", &path, []);
                }
                self.send("DELETE", &path, []);
            }
            self.send("GET", kind, []);
        }
        self.send_json("POST", "batch", json!([{"op": "spawn", "tags": ["brief"], "data": {"a": 1}}]));
        self.send("DELETE", "objects?tag=brief", []);
        self.send_json("PATCH", "?hash=true", json!({"seed": 1}));
        for path in ["", "vitals", "scene", "backup", "pick?x=1&y=1", "tree?search=a", "events", "frame.png", "viewers"]
        {
            self.send("GET", path, []);
        }
        for path in ["/", "/viewer/main.js", "/healthz", "/metrics", "/openapi.json", "/v1/worlds"] {
            self.send("GET", path, []);
        }
        self.server.get("/v1/nodes");
        let brief = self.server.world(&format!("{}brief", self.prefix));
        if self.count(brief.put("", json!({}))) {
            self.count(brief.patch("", json!({"paused": true})));
            self.count(brief.post("reset", json!({"seed": 2})));
            let read = json!({"objects": true, "events": true, "frame": true});
            let ops = json!([{"op": "spawn", "text": "one"}]);
            let step = json!([{"world": format!("{}brief", self.prefix), "reset": true, "ops": ops, "read": read}]);
            self.count(self.server.post("/v1/step", step));
            let backup = brief.get("backup");
            if backup.status == 200 {
                self.count(brief.send("PUT", "backup", backup.body));
            }
            brief.delete("").expect(204);
        }
    }
}
