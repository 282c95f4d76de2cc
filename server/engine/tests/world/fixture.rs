//! A world that tests drive and read in JSON.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use spritecast_engine::{
    Clearance, Command, Error, EventQuery, PictureFormat, Sprite, Tuning, World, encode_picture,
    spec::{Scene, parse},
};
use spritecast_protocol::{Pixel, Pixmap, WorldRect, render_plain};

pub struct Fixture {
    pub world: World,
    /// The number of the last event that has been read.
    last_seq: u64,
}

pub fn value<T: DeserializeOwned>(json: Value) -> T {
    parse(json).unwrap()
}

/// A white sprite that is transparent where it is not `solid`.
pub fn sprite(width: u32, height: u32, mut solid: impl FnMut(u32, u32) -> bool) -> Value {
    let mut pixmap = Pixmap::new(width, height).unwrap();
    for (pixel, index) in pixmap.pixels_mut().iter_mut().zip(0..) {
        *pixel = Pixel([if solid(index % width, index / width) { 255 } else { 0 }; 4]);
    }
    json!({"base64": BASE64_STANDARD.encode(encode_picture(&pixmap, PictureFormat::Png).unwrap())})
}

/// An object that is a solid square, with `fields` added.
pub fn square(id: &str, side: u32, fields: Value) -> Value {
    with(json!({"id": id, "shape": {"rect": [side, side]}}), fields)
}

/// `object` with `fields` added.
pub fn with(mut object: Value, fields: Value) -> Value {
    object.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    object
}

#[track_caller]
pub fn assert_near(found: [f64; 2], wanted: [f64; 2]) {
    assert!((found[0] - wanted[0]).abs() < 1e-6 && (found[1] - wanted[1]).abs() < 1e-6, "{found:?} is not {wanted:?}");
}

impl Fixture {
    pub fn new(scene: Value) -> Self {
        Self::with_tuning(scene, Tuning::default())
    }

    pub fn of(objects: impl IntoIterator<Item = Value>) -> Self {
        Self::new(json!({"objects": objects.into_iter().collect::<Vec<_>>()}))
    }

    #[allow(clippy::disallowed_methods, reason = "a test decodes sprites in the place of the server")]
    pub fn with_tuning(scene: Value, tuning: Tuning) -> Self {
        let scene = value::<Scene>(scene).convert(
            |spec| Sprite::decode(&spec, spec.base64.as_ref().map(|file| &*file.0)),
            |_| unreachable!("no fonts here"),
        );
        Self { world: World::with_tuning(scene.unwrap(), tuning).unwrap(), last_seq: 0 }
    }

    /// The exported scene, after a round trip through JSON text.
    pub fn export(&self) -> Value {
        serde_json::from_str(&serde_json::to_string(&self.world.snapshot().into_scene().unwrap()).unwrap()).unwrap()
    }

    pub fn hash(&self) -> String {
        self.world.snapshot().hash()
    }

    pub fn step(&mut self, ticks: u64) -> &mut Self {
        (0..ticks).for_each(|_| self.world.tick());
        self
    }

    pub fn try_apply(&mut self, command: Value) -> Result<(), Error> {
        self.world.apply(parse::<Command, _>(command)?).map(drop)
    }

    pub fn apply(&mut self, command: Value) -> &mut Self {
        self.try_apply(command).unwrap();
        self
    }

    pub fn patch(&mut self, id: &str, fields: Value) -> &mut Self {
        self.apply(json!({"object": with(json!({"op": "patch", "id": id}), fields)}))
    }

    pub fn has(&self, id: &str) -> bool {
        self.world.object(id).is_ok()
    }

    pub fn get(&self, id: &str) -> Value {
        json!(self.world.object(id).unwrap())
    }

    /// The value of a numeric field whose default is 0.
    pub fn number(&self, id: &str, field: &str) -> f64 {
        self.get(id)[field].as_f64().unwrap_or(0.0)
    }

    pub fn position(&self, id: &str) -> [f64; 2] {
        [self.number(id, "x"), self.number(id, "y")]
    }

    pub fn velocity(&self, id: &str) -> [f64; 2] {
        [self.number(id, "vx"), self.number(id, "vy")]
    }

    pub fn rect(&self, id: &str) -> [i32; 4] {
        value(self.get(id)["state"]["rect"].take())
    }

    pub fn contacts(&self) -> Vec<String> {
        self.world.contacts(Clearance::All).into_iter().map(|[a, b]| format!("{a} {b}")).collect()
    }

    /// The events that have not been read yet.
    pub fn events(&mut self) -> Vec<Value> {
        let page = self.world.events(&EventQuery { after: self.last_seq, limit: usize::MAX, ..EventQuery::default() });
        self.last_seq = page.next;
        page.events.iter().map(|event| json!(event)).collect()
    }

    /// [`Self::events`], each as a short line such as `collision a b`.
    pub fn event_lines(&mut self) -> Vec<String> {
        let words = ["type", "action", "code", "id", "a", "b", "reason"];
        let brief = |event: Value| words.iter().filter_map(|word| event[word].as_str()).collect::<Vec<_>>().join(" ");
        self.events().into_iter().map(brief).collect()
    }

    pub fn picture(&mut self, view: WorldRect) -> Pixmap {
        render_plain(&self.world.display(&[view.into()])[0], Default::default()).unwrap()
    }

    pub fn pixel(&mut self, x: i32, y: i32) -> [u8; 4] {
        self.picture(WorldRect::new(x, y, 1, 1)).pixels()[0].0
    }
}

/// All that a list says of each item.
pub fn described(list: &spritecast_protocol::DisplayList) -> Vec<String> {
    let describe = |item| {
        let (figure, pose) = (list.figure(item).map(|figure| figure.id()), list.pose(item));
        format!("{figure:?} {pose:?} {:?}", (item.position, item.motion, item.clip, item.opacity, item.fixed))
    };
    list.items.iter().map(describe).collect()
}
