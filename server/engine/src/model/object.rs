//! One object in memory: the fields that users write, and the state that the simulation keeps beside them.

use std::{
    borrow::Cow,
    sync::{Arc, LazyLock},
};

use spritecast_graphics::{Bitmap, Look, Paint, Pose, Shape, Style, Text, Tiles};
use spritecast_protocol::WorldRect;
use spritecast_values::{Coord, Name, rounding::snap};

use super::{
    Collide, Edges, Extra, Field, OnCollision, Patch, Reason, Step, Surfaces, Time, TweenProgress,
    memory::{name_bytes, shared_allocation, text_bytes},
    shared::{Shared, impl_static_default},
};

/// A whole object, as a copy outside the store. Cheap to clone.
#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub x: Coord,
    pub y: Coord,
    /// `x` and `y` when the last tick began.
    pub previous: [f64; 2],
    pub record: Record,
}

/// All of an object except its position, which the store keeps in dense columns.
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
    /// Why `terminate` was first set.
    pub reason: Reason,
    /// `z` when the last tick began.
    pub previous_z: f64,
    pub age: Age,
    /// The look, drawn in its pose and style. `None` if there is no look.
    pub bitmap: Option<Arc<Bitmap>>,
    /// The result of [`Record::heap_bytes`] that the store has added to its total.
    pub counted_bytes: u32,
}

// A world holds up to a million records, so each byte here is a megabyte.
const _: () = assert!(size_of::<Record>() <= 128);

impl_static_default!(Pose, Style);

/// An age in ticks. It is kept relative to the world's tick, so that a tick need not visit an object to age it.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed)] // Nine bytes instead of sixteen, to keep `Record` small.
pub(crate) struct Age {
    /// The age itself while paused, and otherwise the tick at which the age was 0.
    ticks: i64,
    paused: bool,
}

impl Age {
    /// The age that reads `age` at `tick`. Unless it is `paused`, it grows with every later tick.
    #[inline]
    pub fn new(age: i64, tick: u64, paused: bool) -> Self {
        Self { ticks: if paused { age } else { tick as i64 - age }, paused }
    }

    #[inline]
    pub fn at(self, tick: u64) -> i64 {
        if self.paused { self.ticks } else { tick as i64 - self.ticks }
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
            counted_bytes: 0,
        };
        Self { x: zero, y: zero, previous: [0.0; 2], record }
    }

    /// An object to read the defaults from. Its id and age mean nothing.
    pub fn defaults() -> &'static Self {
        static DEFAULTS: LazyLock<Object> = LazyLock::new(|| Object::new(Name::trusted("_"), Age::new(0, 0, true)));
        &DEFAULTS
    }

    /// The object as users read it: its id and position, and every other field that is not at its default.
    pub fn to_patch(&self) -> Patch {
        let mut fields = Field::non_default(self);
        if self.x.0 == 0.0 {
            fields.insert(0, Field::X(self.x));
        }
        if self.y.0 == 0.0 {
            fields.insert(1, Field::Y(self.y));
        }
        Patch { id: Some(self.record.id.clone()), fields }
    }

    /// The object without the cells of a large tile map, which are too many to write out in every read.
    #[inline]
    pub fn abridged(mut self) -> Self {
        if let Some(tiles) = self.record.tiles() {
            self.record.look = Some(Look::Tiles(Arc::new(tiles.abridged())));
        }
        self
    }

    /// The pixels that the object would cover if it had no parent.
    pub fn rect_without_parent(&self) -> WorldRect {
        let ([x, y], [width, height]) = match &self.record.bitmap {
            Some(bitmap) => (self.top_left(bitmap), bitmap.size),
            None => ([snap(self.x.0), snap(self.y.0)], [0; 2]),
        };
        WorldRect::new(x, y, width, height)
    }

    /// The top-left pixel of `bitmap`, when it is drawn for this object without a parent.
    pub fn top_left(&self, bitmap: &Bitmap) -> [i32; 2] {
        [snap(self.x.0).saturating_add(bitmap.offset[0]), snap(self.y.0).saturating_add(bitmap.offset[1])]
    }
}

impl Record {
    /// The name of the object's sprite, if its look is a sprite.
    pub fn sprite(&self) -> Option<&Name> {
        match &self.look {
            Some(Look::Sprite(name)) => Some(name),
            Some(Look::Text(_) | Look::Shape(_) | Look::Tiles(_)) | None => None,
        }
    }

    /// The object's text, if its look is a text.
    pub fn text(&self) -> Option<&Text> {
        match &self.look {
            Some(Look::Text(text)) => Some(text),
            Some(Look::Sprite(_) | Look::Shape(_) | Look::Tiles(_)) | None => None,
        }
    }

    /// Whether the object, or a span of its text, names this font.
    pub fn names_font(&self, name: &Name) -> bool {
        self.style.font.iter().chain(self.text().into_iter().flat_map(Text::fonts)).any(|font| font == name)
    }

    /// The object's shape, if its look is a shape.
    #[inline]
    pub fn shape(&self) -> Option<&Shape> {
        match &self.look {
            Some(Look::Shape(shape)) => Some(shape),
            Some(Look::Sprite(_) | Look::Text(_) | Look::Tiles(_)) | None => None,
        }
    }

    /// The object's tile map, if its look is one.
    #[inline]
    pub fn tiles(&self) -> Option<&Tiles> {
        if let Some(Look::Tiles(tiles)) = &self.look { Some(tiles) } else { None }
    }

    /// Whether the object's look is this sprite, or a tile map or a text that names it.
    pub fn uses_sprite(&self, name: &Name) -> bool {
        self.sprite() == Some(name)
            || self.tiles().is_some_and(|tiles| tiles.sprites().any(|own| own == name))
            || self.text().is_some_and(|text| text.sprites().any(|own| own == name))
    }

    /// The pose that the bitmap is made for. A trail's points stay where they are, so it takes only its tint.
    #[inline]
    pub fn drawn_pose(&self) -> Cow<'_, Pose> {
        match self.extra.trail {
            Some(_) => Cow::Owned(Pose { tint: self.pose.tint, ..Pose::default() }),
            None => Cow::Borrowed(&self.pose),
        }
    }

    /// The width and height of the object's shape, if that is a rectangle or an ellipse.
    pub fn shape_size(&self) -> Option<[f64; 2]> {
        self.shape()?.size()
    }

    /// Whether the width, and the height, of the object's rectangle follow its children.
    #[inline]
    pub fn fitted_sides(&self) -> [bool; 2] {
        self.shape().map_or([false; 2], Shape::fitted_sides)
    }

    /// The size that the object's `layout` takes, which is nothing if it has none.
    pub fn content_size(&self) -> [u32; 2] {
        if self.extra.layout.is_some() { self.extra.content_size } else { [0; 2] }
    }

    /// The field `collide`, with `auto` resolved, and as `box` for a `hitbox`.
    #[inline]
    pub fn solidity(&self) -> Collide {
        match self.collide {
            Collide::None => Collide::None,
            _ if self.extra.hitbox.is_some() => Collide::Box,
            Collide::Auto if self.extra.one_way => Collide::Pixel,
            Collide::Auto if self.on_collision.is_some() || self.extra.hits.is_some() => Collide::Pixel,
            Collide::Auto if self.tiles().is_some_and(Tiles::has_solid) => Collide::Pixel,
            Collide::Auto => Collide::None,
            chosen => chosen,
        }
    }

    /// Whether the object has `on_collision: "slide"`.
    #[inline]
    pub fn slides(&self) -> bool {
        self.on_collision == Some(OnCollision::Slide)
    }

    /// Whether the object's `on_collision` is `stop` or `bounce`.
    #[inline]
    pub fn stops(&self) -> bool {
        matches!(self.on_collision, Some(OnCollision::Stop | OnCollision::Bounce))
    }

    pub fn clear_surfaces(&mut self) {
        if self.extra.surfaces != Surfaces::default() {
            self.extra.surfaces = Surfaces::default();
        }
    }

    /// The object's clock at the world's `tick`: the number of ticks that its motion and animation have run.
    #[inline]
    pub fn clock(&self, tick: u64) -> i64 {
        self.age.at(tick) - self.extra.clock_start
    }

    #[inline]
    pub fn clock_seconds(&self, time: Time) -> f64 {
        time.seconds(self.clock(time.tick))
    }

    pub fn set_clock(&mut self, clock: i64, tick: u64) {
        if clock != self.clock(tick) {
            self.extra.clock_start = self.age.at(tick) - clock;
        }
    }

    /// The steps of the object's tween that have not ended.
    #[inline]
    pub fn remaining_tween_steps(&self) -> &[Step] {
        self.extra.tween.as_ref().map_or(&[], |tween| &tween.0[self.extra.tween_progress.step..])
    }

    pub fn clear_tween(&mut self) {
        (self.extra.tween, self.extra.tween_progress) = (None, TweenProgress::default());
    }

    /// Sets `terminate`. An object that is marked already keeps its first reason.
    pub fn mark_terminating(&mut self, reason: Reason) {
        (self.reason, self.terminate) = (self.reason_or(reason), true);
    }

    /// The reason that the object is marked with, or `otherwise` if it is not marked.
    pub fn reason_or(&self, otherwise: Reason) -> Reason {
        if self.terminate { self.reason } else { otherwise }
    }

    /// An estimate of what the record holds on the heap.
    ///
    /// The patterns name every field, so that a new field does not compile until it is counted or excused.
    pub fn heap_bytes(&self) -> u32 {
        let Self {
            id,
            look,
            pose,
            style,
            extra,
            // The cache of bitmaps counts this.
            bitmap: _,
            // These hold nothing on the heap.
            z: _,
            vx: _,
            vy: _,
            visible: _,
            edge: _,
            collide: _,
            on_collision: _,
            terminate: _,
            reason: _,
            previous_z: _,
            age: _,
            counted_bytes: _,
        } = self;
        let Pose { anchor: _, pivot: _, scale: _, angle: _, smooth: _, tint: _ } = **pose;
        let Style {
            ref font,
            size: _,
            ref color,
            align: _,
            wrap_width: _,
            weight: _,
            italic: _,
            line_height: _,
            letter_spacing: _,
            max_width: _,
            max_lines: _,
            tabular_digits: _,
            padding: _,
            ref fill,
            ref stroke,
            ref dash,
            cap: _,
            stroke_width: _,
        } = **style;
        let look_bytes = match look {
            Some(Look::Text(text)) => text_bytes(text),
            Some(Look::Shape(shape)) => shared_allocation(shape.memory()),
            Some(Look::Tiles(tiles)) => shared_allocation(tiles.memory()),
            Some(Look::Sprite(name)) => name_bytes(name),
            None => 0,
        };
        let extra_bytes = if extra.is_allocated() { extra.memory() + extra.heap_bytes() } else { 0 };
        let style_bytes = style.memory()
            + font.as_ref().map_or(0, name_bytes)
            + [color].into_iter().chain(fill).chain(stroke).map(Paint::memory).sum::<usize>()
            + dash.as_ref().map_or(0, |dash| shared_allocation(dash.memory()));
        (name_bytes(id) + look_bytes + pose.memory() + style_bytes + extra_bytes) as u32
    }

    /// Which of the parts that a tick may add or drop are there. While they stay, so does [`Self::heap_bytes`].
    #[inline]
    pub fn optional_parts(&self) -> [bool; 4] {
        let Self { pose, extra, .. } = self;
        [pose.is_allocated(), extra.is_allocated(), extra.tween.is_some(), extra.motion.is_some()]
    }
}
