//! One object: its fields, and what the simulation keeps beside them.

use std::sync::{Arc, LazyLock};

use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use spritecast_graphics::Bitmap;
use spritecast_protocol::WorldRect;

use crate::{
    Reason,
    script::ScriptRun,
    shared::{Shared, blank},
    spec::{
        Collide, Coord, Data, Draggable, Edges, Field, Fraction, Look, Motion, Name, OnCollision, Patch, Pose, Seconds,
        Style, Tags, Text, Tween, Whole, schema,
    },
    update::TweenRun,
};

/// The screen that always exists.
pub(crate) static MAIN: LazyLock<Name> = LazyLock::new(|| Name::trusted("main"));

/// A whole object, taken out of the store. Cheap to clone.
#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub x: Coord,
    pub y: Coord,
    /// Where it was when the last tick began.
    pub previous: [f64; 2],
    pub record: Record,
}

/// All of an object but its position, which the store keeps in dense arrays.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub id: Name,
    pub look: Option<Look>,
    pub z: Coord,
    pub vx: Coord,
    pub vy: Coord,
    pub visible: bool,
    pub edge: Edges,
    pub collide: Collide,
    pub on_collision: Option<OnCollision>,
    pub terminate: bool,
    pub pose: Shared<Pose>,
    pub style: Shared<Style>,
    pub extra: Shared<Extra>,
    /// Why it was first marked to terminate.
    pub reason: Reason,
    pub previous_z: f64,
    pub age: Age,
    /// The look, drawn in its pose and style; `None` for a bare point.
    pub bitmap: Option<Arc<Bitmap>>,
    /// What the store last counted for it with [`Record::heap_bytes`].
    pub heap: u32,
}

// A world holds up to a million records, so each byte here is a megabyte.
const _: () = assert!(size_of::<Record>() <= 128);

/// The fields that most objects leave alone.
#[derive(Clone, Debug)]
pub(crate) struct Extra {
    pub ax: Coord,
    pub ay: Coord,
    pub spin: Coord,
    pub opacity: Fraction,
    pub tags: Tags,
    pub hits: Option<Tags>,
    pub ttl: Option<Seconds>,
    pub data: Data,
    pub frame: Option<Whole<0, 1_000_000_000>>,
    pub motion: Option<Box<Motion>>,
    pub tween: Option<Tween>,
    pub sensor: bool,
    pub sweep: bool,
    pub screen: Name,
    pub parent: Option<Name>,
    pub clip: bool,
    pub draggable: Draggable,
    pub script: Option<Name>,
    pub script_run: ScriptRun,
    /// The age at which the clock of its motion and animation read 0.
    pub clock_start: i64,
    pub tween_run: TweenRun,
}

impl Default for Extra {
    fn default() -> Self {
        Self {
            ax: Coord(0.0),
            ay: Coord(0.0),
            spin: Coord(0.0),
            opacity: Fraction(1.0),
            tags: Tags::default(),
            hits: None,
            ttl: None,
            data: Data::default(),
            frame: None,
            motion: None,
            tween: None,
            sensor: false,
            sweep: false,
            screen: MAIN.clone(),
            parent: None,
            clip: false,
            draggable: Draggable::No,
            script: None,
            script_run: ScriptRun::default(),
            clock_start: 0,
            tween_run: TweenRun::default(),
        }
    }
}

blank!(Pose, Style, Extra);

/// An age in ticks that needs no work in a tick: it is kept as its distance from the world's tick.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed)] // Nine bytes instead of sixteen, to keep `Record` small.
pub(crate) struct Age {
    /// The age itself while frozen, and otherwise the tick at which the age was 0.
    ticks: i64,
    frozen: bool,
}

impl Age {
    pub fn new(age: i64, tick: u64, frozen: bool) -> Self {
        Self { ticks: if frozen { age } else { tick as i64 - age }, frozen }
    }

    pub fn at(self, tick: u64) -> i64 {
        if self.frozen { self.ticks } else { tick as i64 - self.ticks }
    }
}

impl Object {
    /// An object with every field at its default.
    pub fn new(id: Name, age: Age) -> Self {
        let zero = Coord(0.0);
        let record = Record {
            id,
            look: None,
            z: zero,
            vx: zero,
            vy: zero,
            visible: true,
            edge: Edges::default(),
            collide: Collide::Auto,
            on_collision: None,
            terminate: false,
            pose: Shared::default(),
            style: Shared::default(),
            extra: Shared::default(),
            reason: Reason::Request,
            previous_z: 0.0,
            age,
            bitmap: None,
            heap: 0,
        };
        Self { x: zero, y: zero, previous: [0.0; 2], record }
    }

    /// The defaults.
    pub fn blank() -> &'static Self {
        static BLANK: LazyLock<Object> = LazyLock::new(|| Object::new(MAIN.clone(), Age::new(0, 0, true)));
        &BLANK
    }

    /// Its id and position, and every other field that is not at its default.
    pub fn written(&self) -> Patch {
        let mut fields = Field::all_set(self);
        if self.x.0 == 0.0 {
            fields.insert(0, Field::X(self.x));
        }
        if self.y.0 == 0.0 {
            fields.insert(1, Field::Y(self.y));
        }
        Patch { id: Some(self.record.id.clone()), fields }
    }
}

impl Record {
    /// The name of the sprite that it shows, if its look is a sprite.
    pub fn sprite(&self) -> Option<&Name> {
        match &self.look {
            Some(Look::Sprite(name)) => Some(name),
            _ => None,
        }
    }

    /// The text that it shows, if its look is a text.
    pub fn text(&self) -> Option<&Text> {
        match &self.look {
            Some(Look::Text(text)) => Some(text),
            _ => None,
        }
    }

    /// `collide`, with `auto` decided.
    pub fn solidity(&self) -> Collide {
        match self.collide {
            Collide::Auto if self.on_collision.is_some() || self.extra.hits.is_some() => Collide::Pixel,
            Collide::Auto => Collide::None,
            chosen => chosen,
        }
    }

    /// The ticks that its motion and animation have run.
    pub fn clock(&self, tick: u64) -> i64 {
        self.age.at(tick) - self.extra.clock_start
    }

    pub fn set_clock(&mut self, clock: i64, tick: u64) {
        if clock != self.clock(tick) {
            self.extra.clock_start = self.age.at(tick) - clock;
        }
    }

    /// Roughly what it holds on the heap, apart from its bitmap.
    pub fn heap_bytes(&self) -> u32 {
        const NAME: usize = 32;
        let names = |names: &[Name]| names.iter().map(|name| NAME + name.len()).sum::<usize>();
        let mut bytes = 2 * NAME + self.id.len() + self.pose.memory() + self.style.memory() + self.extra.memory();
        bytes += match &self.look {
            Some(Look::Text(text)) => text.len(),
            Some(Look::Shape(shape)) => shape.memory(),
            Some(Look::Sprite(_)) | None => 0,
        };
        if !self.extra.is_blank() {
            let Extra { tags, hits, data, tween, motion, .. } = &*self.extra;
            bytes += names(tags) + hits.as_deref().map_or(0, names) + data.memory();
            bytes += tween.as_ref().map_or(0, |tween| size_of_val(&tween.0[..]));
            if let Some(Motion::Path { points, .. }) = motion.as_deref() {
                bytes += size_of_val(&points[..]);
            }
        }
        bytes as u32
    }

    /// Marks it to terminate. The first reason stands.
    pub fn mark(&mut self, reason: Reason) {
        if !self.terminate {
            (self.terminate, self.reason) = (true, reason);
        }
    }
}

/// An object as it is read back. It shares nothing that changes with its world, so any thread can serialise it.
#[derive(Clone, Debug)]
pub struct ObjectView {
    pub(crate) object: Object,
    pub(crate) rect: WorldRect,
    pub(crate) tick: u64,
}

/// What the simulation knows of an object. A write ignores it.
#[derive(Serialize, JsonSchema)]
pub(crate) struct State {
    /// Of the scaled look.
    width: u32,
    /// Of the scaled look.
    height: u32,
    /// The pixels that it covers: x, y, width and height.
    rect: [i64; 4],
    /// Where it was when the last tick began.
    previous: [Coord; 2],
    /// Ticks.
    age: i64,
    /// Its age is 0.
    is_new: bool,
    /// It is new or marked to terminate, or `x`, `y` or `z` differs from when the last tick began.
    has_moved: bool,
}

impl ObjectView {
    /// Its id.
    pub fn id(&self) -> &Name {
        &self.object.record.id
    }

    pub(crate) fn state(&self) -> State {
        let Object { x, y, previous, record } = &self.object;
        let [width, height] = record.bitmap.as_ref().map_or([0; 2], |bitmap| bitmap.upright_size);
        let (rect, age) = (self.rect, record.age.at(self.tick));
        State {
            width,
            height,
            rect: [rect.x().into(), rect.y().into(), rect.width().into(), rect.height().into()],
            previous: previous.map(Coord),
            age,
            is_new: age == 0,
            has_moved: age == 0 || record.terminate || [x.0, y.0] != *previous || record.z.0 != record.previous_z,
        }
    }
}

impl Serialize for ObjectView {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.object.written().serialize_with(Some(("state", self.state())), to)
    }
}

schema!(ObjectView, "Object", |generator| {
    "description": "An object, with every field that is not at its default.",
    "type": "object",
    "properties": Patch::properties::<State>("state", generator),
    "required": ["id", "x", "y", "state"],
});
