//! The fields of an object, each declared once for scenes, HTTP, scripts and the API's description.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser::SerializeMap};

use super::{
    Align, Color, Coord, Data, Edges, Fraction, Length, Look, Motion, Name, Pair, Seconds, Shape, Tags, Text, Tween,
    Whole,
};
use crate::object::Object;

/// These take the word `none` for `null`, as `collide` and SVG do. TOML has no `null`.
const MAY_BE_NONE: [&str; 3] = ["on_collision", "fill", "stroke"];

/// Reads the field at a place. With a variant of [`Look`], it reads `None` unless the look is of that variant.
macro_rules! get {
    ($place:expr) => {
        $place
    };
    ($place:expr, $look:ident) => {
        match &$place {
            Some(Look::$look(value)) => Some(value.clone()),
            _ => None,
        }
    };
}

macro_rules! fields {
    ($($(#[doc = $doc:literal])+ $variant:ident $name:literal: $type:ty => $($place:ident).+ $(as $look:ident)?;)+) => {
        /// One field of an object, with a value for it.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Field {
            $($(#[doc = $doc])+ $variant($type),)+
        }

        impl Field {
            /// The name of every field.
            pub const NAMES: &[&str] = &[$($name),+];

            /// The name that users know it by.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => $name,)+
                }
            }

            /// Parses a value for the field `name`, which is one of [`Self::NAMES`]. `null` gives its default.
            pub(crate) fn parse<'de, D: Deserializer<'de>>(name: &str, from: D) -> Result<Self, D::Error> {
                if !MAY_BE_NONE.contains(&name) {
                    return Self::parse_plainly(name, from);
                }
                let word = Option::<String>::deserialize(from)?.filter(|word| word != "none");
                Self::parse_plainly(name, serde_json::Value::from(word)).map_err(de::Error::custom)
            }

            fn parse_plainly<'de, D: Deserializer<'de>>(name: &str, from: D) -> Result<Self, D::Error> {
                match name {
                    $($name => {
                        let given = Option::<$type>::deserialize(from)?;
                        Ok(Self::$variant(given.unwrap_or_else(|| get!(Object::blank().$($place).+ $(, $look)?).clone())))
                    })+
                    _ => Err(de::Error::unknown_field(name, Self::NAMES)),
                }
            }

            /// Stores the value. One that is there already is left alone, so that shared groups are not copied.
            pub(crate) fn write(self, object: &mut Object) {
                match self {
                    $(Self::$variant(value) => {
                        if get!(object.$($place).+ $(, $look)?) != value {
                            object.$($place).+ = value $(.map(Look::$look))?;
                        }
                    })+
                }
            }

            /// Whether `object` has this value already.
            pub(crate) fn is_in(&self, object: &Object) -> bool {
                match self {
                    $(Self::$variant(value) => get!(object.$($place).+ $(, $look)?) == *value,)+
                }
            }

            /// The value of the field `name`, even at its default.
            pub(crate) fn read(name: &str, object: &Object) -> Option<serde_json::Value> {
                match name {
                    $($name => serde_json::to_value(&get!(object.$($place).+ $(, $look)?)).ok(),)+
                    _ => None,
                }
            }

            /// The fields of `object` that are not at their defaults.
            pub(crate) fn all_set(object: &Object) -> Vec<Self> {
                let (blank, mut fields) = (Object::blank(), Vec::new());
                $(if get!(object.$($place).+ $(, $look)?) != get!(blank.$($place).+ $(, $look)?) {
                    fields.push(Self::$variant(get!(object.$($place).+ $(, $look)?).clone()));
                })+
                fields
            }

            pub(crate) fn serialize_into<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
                match self {
                    $(Self::$variant(value) => map.serialize_entry($name, value),)+
                }
            }

            /// The JSON Schema of each field, by name.
            pub(crate) fn schemas(generator: &mut schemars::SchemaGenerator) -> serde_json::Map<String, serde_json::Value> {
                let mut schemas = serde_json::Map::new();
                $(
                    let mut schema = generator.subschema_for::<Option<$type>>();
                    schema.insert("description".into(), concat!($($doc),+).trim().into());
                    schemas.insert($name.into(), schema.into());
                )+
                schemas
            }
        }
    };
}

fields! {
    /// Where the anchor is, in pixels to the right.
    X "x": Coord => x;
    /// Where the anchor is, in pixels down.
    Y "y": Coord => y;
    /// Higher is in front; among equals, the later spawned.
    Z "z": Coord => record.z;
    /// The name of the sprite that it shows. Clears `text` and `shape`.
    Sprite "sprite": Option<Name> => record.look as Sprite;
    /// The text that it shows. Clears `sprite` and `shape`.
    Text "text": Option<Text> => record.look as Text;
    /// The shape that it shows. Clears `sprite` and `text`.
    Shape "shape": Option<Arc<Shape>> => record.look as Shape;
    /// The point of the look, in fractions of its size, that sits at `x`, `y`. Default `[0, 0]`.
    Anchor "anchor": [Coord; 2] => record.pose.anchor;
    /// An invisible object still moves and collides. Default true.
    Visible "visible": bool => record.visible;
    /// Pixels a second to the right.
    Vx "vx": Coord => record.vx;
    /// Pixels a second down.
    Vy "vy": Coord => record.vy;
    /// What `vx` gains in a second.
    Ax "ax": Coord => record.extra.ax;
    /// What `vy` gains in a second.
    Ay "ay": Coord => record.extra.ay;
    /// What it does at the world's edges. Default `pass`.
    Edge "edge": Edges => record.edge;
    /// What of it is solid. Default `auto`.
    Collide "collide": Collide => record.collide;
    /// What it does when it touches something.
    OnCollision "on_collision": Option<OnCollision> => record.on_collision;
    /// Labels for filters and for `hits`.
    Tags "tags": Tags => record.extra.tags;
    /// It touches only objects that carry one of these tags.
    Hits "hits": Option<Tags> => record.extra.hits;
    /// Seconds until it is terminated.
    Ttl "ttl": Option<Seconds> => record.extra.ttl;
    /// Set it, and the next tick removes the object.
    Terminate "terminate": bool => record.terminate;
    /// Your own JSON. A patch merges it.
    Data "data": Data => record.extra.data;
    /// Degrees clockwise.
    Angle "angle": Coord => record.pose.angle;
    /// Degrees a second.
    Spin "spin": Coord => record.extra.spin;
    /// Multiplies the look's size; negative mirrors. Default 1.
    Scale "scale": Pair => record.pose.scale;
    /// The point that it turns about, in fractions of its size. Default `[0.5, 0.5]`.
    Pivot "pivot": [Coord; 2] => record.pose.pivot;
    /// Fades it and its children, without changing what is solid. Default 1.
    Opacity "opacity": Fraction => record.extra.opacity;
    /// Multiplies the look's colours. Default white.
    Tint "tint": Color => record.pose.tint;
    /// Filters the look when it is turned or scaled; false suits pixel art. Default true.
    Smooth "smooth": bool => record.pose.smooth;
    /// Holds one frame, counted from 0. Without it an animation loops.
    Frame "frame": Option<Whole<0, 1_000_000_000>> => record.extra.frame;
    /// The name of the font for `text`. Default the built-in one.
    Font "font": Option<Name> => record.style.font;
    /// The size of `text`, in pixels. Default 16.
    Size "size": Length => record.style.size;
    /// The colour of `text`. Default white.
    Color "color": Color => record.style.color;
    /// Where the lines of `text` sit. Default `left`.
    Align "align": Align => record.style.align;
    /// Lines of `text` break at this width.
    WrapWidth "wrap_width": Option<Length> => record.style.wrap_width;
    /// Pixels of room around `text`.
    Padding "padding": Length => record.style.padding;
    /// Paints the inside of a shape, or the box behind text.
    Fill "fill": Option<Color> => record.style.fill;
    /// Paints the outline of a shape, or of letters.
    Stroke "stroke": Option<Color> => record.style.stroke;
    /// The width of the outline. Default 1.
    StrokeWidth "stroke_width": Length => record.style.stroke_width;
    /// A course that it follows. Setting one starts its clock and places it at once.
    Motion "motion": Option<Box<Motion>> => record.extra.motion;
    /// Carries `x`, `y`, `angle`, `scale` and `opacity` to new values over time.
    Tween "tween": Option<Tween> => record.extra.tween;
    /// It touches, but blocks nothing.
    Sensor "sensor": bool => record.extra.sensor;
    /// It is also tested at every pixel of its move.
    Sweep "sweep": bool => record.extra.sweep;
    /// The screen that it is on. Default `main`; a child is on its parent's.
    Screen "screen": Name => record.extra.screen;
    /// The id of the object that `x` and `y` are offsets from.
    Parent "parent": Option<Name> => record.extra.parent;
    /// Its children show only inside its `rect`.
    Clip "clip": bool => record.extra.clip;
    /// Viewers can drag it, or with `"parent"` drag its parent by it.
    Draggable "draggable": Draggable => record.extra.draggable;
    /// The name of the script whose handlers it runs.
    Script "script": Option<Name> => record.extra.script;
}

/// What of an object is solid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Collide {
    /// `pixel` while `on_collision` or `hits` is set, else `none`.
    #[default]
    Auto,
    /// Nothing.
    None,
    /// Its whole `rect`.
    Box,
    /// Every pixel of its look with alpha above 0.
    Pixel,
}

/// What an object does when it touches something. Contacts are reported in every case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnCollision {
    /// Nothing more.
    Report,
    /// It is terminated.
    Terminate,
    /// It stands still until a later-spawned object has passed.
    Wait,
    /// It slides along what is in its way.
    Stop,
    /// It turns round.
    Bounce,
}

/// What dragging an object moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Draggable {
    /// Nothing.
    #[default]
    No,
    /// The object.
    Itself,
    /// Its parent, as a title bar moves a window.
    Parent,
}

impl Serialize for Draggable {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Parent => to.serialize_str("parent"),
            _ => to.serialize_bool(*self == Self::Itself),
        }
    }
}

impl<'de> Deserialize<'de> for Draggable {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Draggable;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(r#"true, false or "parent""#)
            }

            fn visit_bool<E>(self, yes: bool) -> Result<Draggable, E> {
                Ok(if yes { Draggable::Itself } else { Draggable::No })
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Draggable, E> {
                (text == "parent")
                    .then_some(Draggable::Parent)
                    .ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
            }
        }

        from.deserialize_any(Visitor)
    }
}

super::schema!(Draggable, "Draggable", |_| { "enum": [true, false, "parent"] });
