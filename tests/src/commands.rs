//! Random commands, drawn from every feature that can change a picture.

use std::collections::BTreeMap;

use fastrand::Rng;
use image::{Delay, Frame, Rgba, RgbaImage, codecs::gif::GifEncoder};
use serde_json::{Value, json};

use crate::{http::Reply, picture::encode_png};

/// Objects have the ids from 0 up to this. They are few, so that commands often name an object that exists.
const IDS: u32 = 20;
const SPRITES: [&str; 6] = ["soft", "keyed", "sheet", "gif", "svg", "canvas"];
const SCREENS: [&str; 3] = ["main", "hud", "menu"];
const TEXTS: [&str; 7] = ["Score 42", "Åß fi", "two\nlines", "שלום 1", "", " ", "\u{10fffd}🙂"];

/// Sends a request with this method, path and body.
type Transport = Box<dyn FnMut(&str, &str, &[u8]) -> Reply>;
type Generate = fn(&mut RandomCommands);

/// Each kind of command: its name, its relative frequency, and the function that sends one.
const KINDS: [(&str, usize, Generate); 11] = [
    ("put", 7, RandomCommands::put),
    ("patch", 10, RandomCommands::patch),
    ("set_parent", 4, RandomCommands::set_parent),
    ("batch", 2, RandomCommands::batch),
    ("remove", 1, RandomCommands::remove),
    ("sprite", 2, RandomCommands::any_sprite),
    ("paint", 2, RandomCommands::paint),
    ("screen", 2, RandomCommands::screen),
    ("drag", 2, RandomCommands::drag),
    ("settings", 1, RandomCommands::settings),
    ("reload", 1, RandomCommands::reload),
];

/// Sends seeded random commands to one world.
pub struct RandomCommands {
    transport: Transport,
    rng: Rng,
    /// The kind of the command that is being sent.
    kind: &'static str,
    sent: Vec<String>,
    /// How many requests of each kind were applied.
    applied: BTreeMap<&'static str, usize>,
    refused: Vec<String>,
}

impl RandomCommands {
    /// Replaces the world by a paused one with every sprite and screen, and some objects.
    pub fn new(mut transport: impl FnMut(&str, &str, &[u8]) -> Reply + 'static, rng: Rng) -> Self {
        let screens = json!({"hud": {"z": 1, "fixed": true}, "menu": {}});
        let scene = json!({"width": 140, "height": 100, "paused": true, "screens": screens});
        transport("PUT", "", scene.to_string().as_bytes()).expect(200);
        let mut commands = Self {
            transport: Box::new(transport),
            rng,
            kind: "start",
            sent: Vec::new(),
            applied: BTreeMap::new(),
            refused: Vec::new(),
        };
        SPRITES.into_iter().for_each(|name| commands.sprite(name));
        (0..IDS).for_each(|_| commands.put());
        commands
    }

    /// Sends up to six commands, and returns the requests as text.
    pub fn send_some(&mut self) -> Vec<String> {
        let weighted: Vec<_> = KINDS.iter().flat_map(|kind| std::iter::repeat_n(kind, kind.1)).collect();
        for _ in 0..self.rng.u8(..7) {
            let &(kind, _, generate) = self.one_of(&weighted);
            self.kind = kind;
            generate(self);
        }
        std::mem::take(&mut self.sent)
    }

    /// Panics unless every kind of command was applied and few were refused, since refusals test no picture.
    pub fn expect_variety(&self) {
        assert!(KINDS.iter().all(|kind| self.applied.contains_key(kind.0)), "{:?}", self.applied);
        assert!(self.refused.len() < self.applied.values().sum::<usize>() / 10, "{:#?}", self.refused);
    }

    /// Refusals are expected: a command may name an object that has left, or make a loop of parents.
    fn send(&mut self, method: &str, path: &str, body: impl AsRef<[u8]>) {
        let reply = (self.transport)(method, path, body.as_ref());
        let request = format!("{method} {path} {:.400}", str::from_utf8(body.as_ref()).unwrap_or("(a file)"));
        match reply.status {
            200..300 => *self.applied.entry(self.kind).or_default() += 1,
            404 => {}
            409 | 422 => self.refused.push(format!("{request}: {}", reply.text())),
            _ => panic!("{request}: {}", reply.text()),
        }
        self.sent.push(request);
    }

    fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// A number in the range whose fraction is 0, 0.5 or random.
    fn number(&mut self, low: i32, high: i32) -> f64 {
        let fractions = [0.0, 0.5, self.rng.f64()];
        f64::from(self.rng.i32(low..high)) + self.one_of(&fractions)
    }

    /// The id of an object that may exist.
    pub fn id(&mut self) -> String {
        self.rng.u32(..IDS).to_string()
    }

    fn point(&mut self) -> [f64; 2] {
        [self.number(-15, 140), self.number(-15, 100)]
    }

    fn points(&mut self) -> Vec<[f64; 2]> {
        (0..self.rng.u8(3..6)).map(|_| [self.number(-20, 30), self.number(-20, 30)]).collect()
    }

    fn color(&mut self) -> String {
        format!("#{:06x}{:02x}", self.rng.u32(..1 << 24), self.one_of(&[255, 255, 200, 90]))
    }

    /// The fields of a sprite, a text or a shape.
    pub fn look(&mut self) -> Value {
        let size = [self.number(1, 50), self.number(1, 40)];
        let shape = match self.rng.u8(..12) {
            0 => return json!({"sprite": self.one_of(&["ball", "checker"])}),
            1..6 => return json!({"sprite": self.one_of(&SPRITES)}),
            6 | 7 => {
                let (text, size, align) =
                    (self.one_of(&TEXTS), self.number(7, 20), self.one_of(&["left", "center", "right"]));
                return json!({"text": text, "size": size, "color": self.color(), "align": align, "wrap_width": self.one_of(&[None, Some(40)])});
            }
            8 => json!({"rect": size, "radius": self.one_of(&[0, 6])}),
            9 => json!({"ellipse": size}),
            10 => json!({"line": self.points()}),
            _ => json!({"polygon": self.points()}),
        };
        json!({"shape": shape, "fill": self.color(), "stroke": self.rng.bool().then(|| self.color()), "stroke_width": self.number(1, 4)})
    }

    fn pose(&mut self) -> Value {
        match self.rng.u8(..5) {
            0 => json!({"angle": self.one_of(&[0, 90, 180, -90])}),
            1 => json!({"angle": self.number(-400, 400), "pivot": self.one_of(&[[0.5, 0.5], [0.0, 1.0]])}),
            2 => {
                json!({"scale": self.one_of(&[[-1.0, 1.0], [2.0, 2.0], [0.4, 1.3], [1.0, -0.7]]), "smooth": self.rng.bool()})
            }
            3 => json!({"tint": self.color()}),
            _ => json!({"opacity": self.one_of(&[0.0, 0.1, 0.5, 0.8, 1.0])}),
        }
    }

    fn motion(&mut self) -> Value {
        match self.rng.u8(..3) {
            0 => {
                let (period, swing) = (self.one_of(&[-2.0, 0.5, 3.0]), self.one_of(&[None, Some(3)]));
                json!({"kind": "orbit", "center": self.point(), "radius": self.number(2, 60), "period": period, "swing": swing})
            }
            1 => json!({"kind": "wave", "center": 50, "amplitude": self.number(1, 70), "wavelength": 45}),
            _ => {
                let (points, repeat) =
                    ([self.point(), self.point(), self.point()], self.one_of(&["once", "loop", "pingpong"]));
                json!({"kind": "path", "points": points, "speed": self.number(20, 400), "repeat": repeat, "face": self.rng.bool()})
            }
        }
    }

    fn tween(&mut self) -> Value {
        let [x, y] = self.point();
        let targets =
            [json!({"x": x, "y": y}), json!({"opacity": 0}), json!({"opacity": 1, "angle": x}), json!({"scale": 1.6})];
        let mut step = || json!({"to": self.one_of(&targets), "duration": self.one_of(&[0.05, 0.3]), "ease": self.one_of(&["linear", "in", "out", "in_out"])});
        json!([step(), step()])
    }

    /// A patch of a few fields that belong together.
    pub fn change(&mut self) -> Value {
        let [x, y] = self.point();
        match self.rng.u8(..19) {
            0 | 1 => self.look(),
            2..5 => self.pose(),
            5 => json!({"x": x, "y": y}),
            6 | 7 => {
                let edge = self.one_of(&["pass", "bounce", "bounce", "wrap", "stop", "terminate"]);
                json!({"vx": self.number(-200, 200), "vy": self.number(-200, 200), "ay": self.one_of(&[0, 0, 300]), "edge": edge})
            }
            8 => json!({"z": self.rng.i32(-2..3)}),
            9 => json!({"visible": self.rng.u8(..3) > 0}),
            10 => json!({"spin": self.one_of(&[0, 45, -700])}),
            11 => json!({"motion": self.motion()}),
            12 => json!({"tween": self.tween()}),
            13 => {
                json!({"on_collision": self.one_of(&["wait", "stop", "bounce", "terminate"]), "vx": self.number(-300, 300), "sweep": self.rng.bool()})
            }
            14 => json!({"sprite": "sheet", "frame": self.one_of(&[None, Some(0), Some(3)])}),
            15 => json!({"screen": self.one_of(&SCREENS), "parent": null}),
            16 => json!({"ttl": self.one_of(&[0.1, 1.0])}),
            17 => json!({"sprite": self.one_of(&SPRITES), "anchor": self.one_of(&[[0.5, 0.5], [1.0, 0.3]])}),
            _ => json!({"vx": null, "vy": null, "ay": null, "spin": null, "motion": null, "tween": null}),
        }
    }

    fn put(&mut self) {
        let (id, [x, y], collide) = (self.id(), self.point(), self.one_of(&["auto", "box", "pixel"]));
        let object = merged(json!({"x": x, "y": y, "collide": collide, "draggable": true}), self.look());
        self.send("PUT", &format!("objects/{id}"), object.to_string());
        for _ in 0..self.rng.u8(..3) {
            self.patch_of(&id);
        }
    }

    fn patch(&mut self) {
        let id = self.id();
        self.patch_of(&id);
    }

    fn patch_of(&mut self, id: &str) {
        let change = self.change();
        self.send("PATCH", &format!("objects/{id}"), change.to_string());
    }

    fn set_parent(&mut self) {
        let (child, parent, [x, y]) = (self.id(), self.id(), [self.number(-12, 25), self.number(-12, 25)]);
        let change = json!([
            {"op": "patch", "id": parent, "clip": self.rng.u8(..3) > 0},
            {"op": "patch", "id": child, "parent": parent, "x": x, "y": y, "screen": null, "draggable": "parent"},
        ]);
        self.send("POST", "batch", change.to_string());
    }

    fn batch(&mut self) {
        let changes: Value = (0..4).map(|_| merged(json!({"op": "upsert", "id": self.id()}), self.change())).collect();
        self.send("POST", "batch", changes.to_string());
    }

    fn remove(&mut self) {
        let path = format!("objects/{}", self.id());
        if self.rng.bool() {
            self.send("DELETE", &path, "")
        } else {
            self.send("PATCH", &path, r#"{"terminate": true}"#)
        }
    }

    fn noise(&mut self, width: u32, height: u32, alphas: &[u8]) -> RgbaImage {
        let colors: Vec<_> = (0..5).map(|_| self.rng.u32(..).to_le_bytes()).collect();
        RgbaImage::from_fn(width, height, |_, _| {
            let [red, green, blue, _] = self.one_of(&colors);
            Rgba([red, green, blue, self.one_of(alphas)])
        })
    }

    fn any_sprite(&mut self) {
        let name = self.one_of(&SPRITES);
        self.sprite(name);
    }

    /// Uploads the sprite of this name, with a random size and content.
    fn sprite(&mut self, name: &str) {
        let (width, height) = (self.rng.u32(1..36), self.rng.u32(1..28));
        let (query, file) = match name {
            "soft" => (String::new(), encode_png(&self.noise(width, height, &[0, 1, 77, 128, 254, 255]))),
            "keyed" => ("color_key=corner".into(), encode_png(&self.noise(width, height, &[255]))),
            "sheet" => (
                format!("frame_size={width},{height}&fps=25"),
                encode_png(&self.noise(2 * width, 2 * height, &[0, 200, 255])),
            ),
            "gif" => {
                let frame = |_| {
                    Frame::from_parts(self.noise(width, height, &[0, 255]), 0, 0, Delay::from_numer_denom_ms(40, 1))
                };
                let mut file = Vec::new();
                GifEncoder::new(&mut file).encode_frames((0..3).map(frame)).unwrap();
                (String::new(), file)
            }
            "svg" => {
                let circle =
                    format!(r#"<circle cx="5" cy="5" r="4" fill="{:.7}" stroke="white" opacity=".8"/>"#, self.color());
                (
                    format!("width={width}"),
                    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 10 10">{circle}</svg>"#).into(),
                )
            }
            _ => (
                format!("width={}&height={}&fill={}", 2 * width, 2 * height, self.one_of(&["teal", "transparent"])),
                Vec::new(),
            ),
        };
        self.send("PUT", &format!("sprites/{name}?{query}"), file);
    }

    fn paint(&mut self) {
        let place = json!({"x": self.number(-5, 30), "y": self.number(-5, 30), "erase": self.rng.u8(..4) == 0});
        let (stamp, canvas) =
            (merged(merged(place, self.look()), self.pose()), self.one_of(&["canvas", "canvas", "soft"]));
        self.send("POST", &format!("sprites/{canvas}/draw"), json!([stamp]).to_string());
    }

    fn screen(&mut self) {
        let path = format!("screens/{}", self.one_of(&SCREENS));
        if !path.ends_with("main") && self.rng.u8(..6) == 0 {
            self.send("DELETE", &path, "");
        }
        let [hidden, paused, fixed, modal] = [(); 4].map(|()| self.rng.u8(..7) == 0);
        let screen = json!({"z": self.rng.i32(-1..2), "visible": !hidden, "paused": paused, "fixed": fixed != path.ends_with("hud"), "modal": modal});
        self.send("PUT", &path, screen.to_string());
    }

    /// Ends the last drag and begins another, which lasts over the next ticks.
    fn drag(&mut self) {
        for action in ["move", "up", "down", "move"] {
            let [x, y] = self.point();
            self.send("POST", "input", json!({"type": "pointer", "action": action, "x": x, "y": y}).to_string());
        }
    }

    fn settings(&mut self) {
        let settings = match self.rng.u8(..5) {
            0 => json!({"background": self.color()}),
            1 => json!({"background": "transparent"}),
            2 => json!({"background": {"sprite": self.one_of(&SPRITES)}}),
            3 => json!({"tick_rate": self.one_of(&[25, 60])}),
            _ => json!({"width": self.rng.u32(90..170), "height": self.rng.u32(60..120)}),
        };
        self.send("PATCH", "", settings.to_string());
    }

    /// Replaces the world by its own export, which keeps its tick.
    fn reload(&mut self) {
        let scene = (self.transport)("GET", "scene", &[]).expect(200).body;
        self.send("PUT", "", scene);
    }
}

fn merged(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}
