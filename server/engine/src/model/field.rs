//! The table of an object's fields. Scenes, HTTP, scripts, exports, the hash and the API's description all follow it.

use std::{
    any::{Any, TypeId},
    sync::Arc,
};

#[cfg(feature = "schema")]
use schemars::SchemaGenerator;
use serde::{
    Deserialize, Deserializer,
    de::{self, IntoDeserializer},
    ser::SerializeMap,
};
use serde_json::Value;
use spritecast_graphics::{
    Align, Cap, Dash, FrameRef, Label, LetterSpacing, LineCount, LineHeight, Look, Paint, Pose, Shape, Style, Text,
    Tiles, Weight,
};
use spritecast_values::{Color, Coord, Flag, Fraction, Length, Name, Pair, Seconds, ZoomBound};

use super::{
    Age, AnimationProgress, Blend, Collide, Data, Draggable, Edges, Extra, Hitbox, Layout, Motion, Object, OnCollision,
    Reason, Record, ScriptStatus, Shadow, Step, Surfaces, Tags, TrailPoints, Tween, TweenProgress, ViewerIds,
};

/// What a field has to do with drawing. A stamp may have any field but [`FieldRole::Other`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FieldRole {
    /// The object's bitmap depends on the field.
    Bitmap,
    /// The field says where, or how opaque, the bitmap is drawn.
    Placement,
    Other,
}

/// The state of an object that is no field, and that an export has to save beside the fields.
pub(crate) struct InternalState {
    pub previous: [f64; 2],
    pub previous_z: f64,
    pub age: Age,
    pub clock_start: i64,
    pub animation_progress: AnimationProgress,
    pub tween_progress: TweenProgress,
    pub trail_points: Option<Arc<TrailPoints>>,
    pub surfaces: Surfaces,
    pub reason: Reason,
    pub script_status: ScriptStatus,
}

/// Parses the value of a field whose type is `bool` or `Option<bool>`, which may be in quotes.
fn parse_flag<'de, T: Any + Clone, D: Deserializer<'de>>(from: D) -> Result<Option<T>, D::Error> {
    let Some(Flag(flag)) = Deserialize::deserialize(from)? else { return Ok(None) };
    Ok([&flag as &dyn Any, &Some(flag)].into_iter().find_map(|value| value.downcast_ref().cloned()))
}

/// Reads or writes the place that a row of the table names. The row of a look is `None` unless the look is of its
/// variant.
macro_rules! place {
    ($object:expr, object.$member:ident $(= $value:expr)?) => { $object.$member $(= $value)? };
    ($object:expr, record.$member:ident $(= $value:expr)?) => { $object.record.$member $(= $value)? };
    ($object:expr, look.$variant:ident = $value:expr) => { $object.record.look = $value.map(Look::$variant) };
    ($object:expr, look.$variant:ident) => {
        match &$object.record.look {
            Some(Look::$variant(value)) => Some(value.clone()),
            _ => None,
        }
    };
    ($object:expr, $group:ident.$member:ident $(= $value:expr)?) => { $object.record.$group.$member $(= $value)? };
}

/// Whether an object may have another value than the default in a row of this group.
macro_rules! may_be_set {
    ($object:expr, object) => {
        true
    };
    ($object:expr, record) => {
        true
    };
    ($object:expr, look) => {
        true
    };
    ($object:expr, $group:ident) => {
        $object.record.$group.is_allocated()
    };
}

/// Whether a value of a row in this group is a look.
macro_rules! sets_look {
    (look, $value:expr) => {
        $value.is_some()
    };
    ($group:ident, $value:expr) => {
        false
    };
}

/// Takes an object apart with exhaustive patterns that are made from the table. So a member of an object, or a variant
/// of [`Look`], does not compile until it has a row, or is named here as internal or derived.
///
/// The compiler words that as "pattern requires `..`". Add the row, and not the `..`.
macro_rules! internal_state {
    ($(
        $(object.$object:ident)? $(record.$record:ident)? $(look.$look:ident)?
        $(pose.$pose:ident)? $(style.$style:ident)? $(extra.$extra:ident)?;
    )+) => {
        impl Object {
            #[inline]
            pub fn internal_state(&self) -> InternalState {
                let Object { $($($object: _,)?)+ previous, ref record } = *self;
                let Record {
                    $($($record: _,)?)+
                    ref look, ref pose, ref style, ref extra,
                    reason, previous_z, age,
                    id: _, bitmap: _, counted_bytes: _,
                } = *record;
                let ($($(Some(Look::$look(_)) |)?)+ None) = look;
                let Pose { $($($pose: _,)?)+ } = **pose;
                let Style { $($($style: _,)?)+ } = **style;
                let Extra { $($($extra: _,)?)+ ref script_status, clock_start, animation_progress, surfaces, ref tween_progress, ref trail_points, content_size: _ } = **extra;
                let (tween_progress , trail_points) = (tween_progress.clone(), trail_points.clone());
                InternalState { previous, previous_z, age, clock_start, animation_progress, surfaces, tween_progress, trail_points, reason, script_status: script_status.clone() }
            }
        }
    };
}

/// A row is `Variant "name": Type => group.member, Role;`. Its doc comment is the field's description in the HTTP API.
/// The order of the rows is that of an export, so the hash depends on it.
macro_rules! fields {
    ($($(#[doc = $doc:literal])+ $variant:ident $name:literal: $type:ty => $group:ident.$member:ident, $role:ident;)+) => {
        /// One field of an object, with a value for it.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Field {
            $($(#[doc = $doc])+ $variant($type),)+
        }

        internal_state!($($group.$member;)+);

        impl Field {
            /// The name of every field.
            pub const NAMES: &[&str] = &[$($name),+];

            /// The field's name in scenes, requests and scripts.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => $name,)+
                }
            }

            pub(crate) fn role(&self) -> FieldRole {
                match self {
                    $(Self::$variant(_) => FieldRole::$role,)+
                }
            }

            /// Whether the field gives an object a look, in place of the one that it has.
            pub(crate) fn sets_look(&self) -> bool {
                match self {
                    $(Self::$variant(_value) => sets_look!($group, _value),)+
                }
            }

            fn parse_value<'de, D: Deserializer<'de>>(name: &str, from: D) -> Result<Self, D::Error> {
                match name {
                    $($name => {
                        let given = if [TypeId::of::<bool>(), TypeId::of::<Option<bool>>()].contains(&TypeId::of::<$type>()) {
                            parse_flag(from)?
                        } else {
                            Option::<$type>::deserialize(from)?
                        };
                        Ok(Self::$variant(given.unwrap_or_else(|| place!(Object::defaults(), $group.$member).clone())))
                    })+
                    _ => Err(de::Error::unknown_field(name, Self::NAMES)),
                }
            }

            /// Stores the value, without validation. An equal value is left alone, so that no shared group is copied.
            pub(crate) fn assign(self, object: &mut Object) {
                match self {
                    $(Self::$variant(value) => {
                        if place!(object, $group.$member) != value {
                            place!(object, $group.$member = value);
                        }
                    })+
                }
            }

            /// Whether `object` has this value already.
            pub(crate) fn is_in(&self, object: &Object) -> bool {
                match self {
                    $(Self::$variant(value) => place!(object, $group.$member) == *value,)+
                }
            }

            /// The value of the field `name` as JSON, even at its default. `None` if there is no such field.
            pub(crate) fn read(name: &str, object: &Object) -> Option<Value> {
                match name {
                    $($name => serde_json::to_value(&place!(object, $group.$member)).ok(),)+
                    _ => None,
                }
            }

            /// The fields of `object` that are not at their defaults.
            pub(crate) fn non_default(object: &Object) -> Vec<Self> {
                let (defaults, mut fields) = (Object::defaults(), Vec::new());
                $(if may_be_set!(object, $group) && place!(object, $group.$member) != place!(defaults, $group.$member) {
                    fields.push(Self::$variant(place!(object, $group.$member).clone()));
                })+
                fields
            }

            #[inline(never)]
            pub(crate) fn serialize_into<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
                match self {
                    $(Self::$variant(value) => map.serialize_entry($name, value),)+
                }
            }

            /// The JSON Schema of each field, by name.
            #[cfg(feature = "schema")]
            pub(crate) fn schemas(generator: &mut SchemaGenerator) -> serde_json::Map<String, Value> {
                let mut schemas = serde_json::Map::new();
                let mut add = |name: &str, description: &str, mut schema: schemars::Schema| {
                    schema.insert("description".into(), description.trim().into());
                    schemas.insert(name.into(), schema.into());
                };
                $(add($name, concat!($($doc),+), generator.subschema_for::<Option<$type>>());)+
                schemas
            }
        }
    };
}

fields! {
    /// Where the anchor is, in pixels to the right.
    X "x": Coord => object.x, Placement;
    /// Where the anchor is, in pixels down.
    Y "y": Coord => object.y, Placement;
    /// Higher is in front; among equals, the later spawned.
    Z "z": Coord => record.z, Other;
    /// The name of the sprite that it shows. Clears any other look.
    Sprite "sprite": Option<Name> => look.Sprite, Bitmap;
    /// The text that it shows: a string, or a list of spans. Clears any other look.
    Text "text": Option<Text> => look.Text, Bitmap;
    /// The shape that it shows. Clears any other look.
    Shape "shape": Option<Arc<Shape>> => look.Shape, Bitmap;
    /// The tile map that it shows. Clears any other look. A read leaves out the cells if there are over 4,096.
    Tiles "tiles": Option<Arc<Tiles>> => look.Tiles, Bitmap;
    /// The point of the look, in fractions of its size, that sits at `x`, `y`. Default `[0, 0]`.
    Anchor "anchor": [Coord; 2] => pose.anchor, Bitmap;
    /// An invisible object still moves and collides. Default true.
    Visible "visible": bool => record.visible, Other;
    /// Pixels a second to the right.
    Vx "vx": Coord => record.vx, Other;
    /// Pixels a second down.
    Vy "vy": Coord => record.vy, Other;
    /// What `vx` gains in a second.
    Ax "ax": Coord => extra.ax, Other;
    /// What `vy` gains in a second.
    Ay "ay": Coord => extra.ay, Other;
    /// What it does at the world's edges. Default `pass`.
    Edge "edge": Edges => record.edge, Other;
    /// What of it is solid. Default `auto`.
    Collide "collide": Collide => record.collide, Other;
    /// What it does when it touches something.
    OnCollision "on_collision": Option<OnCollision> => record.on_collision, Other;
    /// Labels for filters and for `hits`.
    Tags "tags": Tags => extra.tags, Other;
    /// It touches only objects that carry one of these tags.
    Hits "hits": Option<Tags> => extra.hits, Other;
    /// Seconds until it is terminated.
    Ttl "ttl": Option<Seconds> => extra.ttl, Other;
    /// Set it, and the next tick removes the object.
    Terminate "terminate": bool => record.terminate, Other;
    /// Your own JSON. A patch merges it.
    Data "data": Data => extra.data, Other;
    /// Degrees clockwise.
    Angle "angle": Coord => pose.angle, Bitmap;
    /// Degrees a second.
    Spin "spin": Coord => extra.spin, Other;
    /// Multiplies the look's size; negative mirrors. Default 1.
    Scale "scale": Pair => pose.scale, Bitmap;
    /// The point that it turns about, in fractions of its size. Default `[0.5, 0.5]`.
    Pivot "pivot": [Coord; 2] => pose.pivot, Bitmap;
    /// Fades it and its children, without changing what is solid. Default 1.
    Opacity "opacity": Fraction => extra.opacity, Placement;
    /// Multiplies the look's colours. Default white.
    Tint "tint": Color => pose.tint, Bitmap;
    /// Filters the look when it is turned or scaled; false suits pixel art. Default true.
    Smooth "smooth": bool => pose.smooth, Bitmap;
    /// Holds one frame: its number, counted from 0, or its name. Without it an animation plays.
    Frame "frame": Option<FrameRef> => extra.frame, Bitmap;
    /// Plays one of the sprite's named animations from its start, unless that is playing already. Clears `frame`.
    Animation "animation": Option<Label> => extra.animation, Bitmap;
    /// False plays the animation once, and holds its last frame. By default as the sprite says.
    Loop "loop": Option<bool> => extra.looping, Bitmap;
    /// Gives an `arrived` event when the animation ends.
    Notify "notify": bool => extra.notify, Other;
    /// The name of the font for `text`. Default the built-in one.
    Font "font": Option<Name> => style.font, Bitmap;
    /// The size of `text`, in pixels. Default 16.
    Size "size": Length => style.size, Bitmap;
    /// The colour or gradient of `text`. Default white.
    Color "color": Paint => style.color, Bitmap;
    /// Where the lines of `text` sit. Default `left`.
    Align "align": Align => style.align, Bitmap;
    /// Lines of `text` break at this width.
    WrapWidth "wrap_width": Option<Length> => style.wrap_width, Bitmap;
    /// Pixels of room around `text`.
    Padding "padding": Length => style.padding, Bitmap;
    /// Paints the inside of a shape, or the box behind text.
    Fill "fill": Option<Paint> => style.fill, Bitmap;
    /// Paints the outline of a shape, or of letters.
    Stroke "stroke": Option<Paint> => style.stroke, Bitmap;
    /// The width of the outline. Default 1.
    StrokeWidth "stroke_width": Length => style.stroke_width, Bitmap;
    /// A course that it follows. Setting one starts its clock and places it at once.
    Motion "motion": Option<Box<Motion>> => extra.motion, Other;
    /// Carries its place, size and colours to new values over time.
    Tween "tween": Option<Tween> => extra.tween, Other;
    /// It touches, but blocks nothing.
    Sensor "sensor": bool => extra.sensor, Other;
    /// It is also tested at every pixel of its move.
    Sweep "sweep": bool => extra.sweep, Other;
    /// It blocks only what comes down onto it from above.
    OneWay "one_way": bool => extra.one_way, Other;
    /// A box that is solid in the place of its look: `[x, y, width, height]`, in pixels from its position.
    Hitbox "hitbox": Option<Hitbox> => extra.hitbox, Other;
    /// The screen that it is on. Default `main`; a child is on its parent's.
    Screen "screen": Name => extra.screen, Other;
    /// The id of the object that `x` and `y` are offsets from.
    Parent "parent": Option<Name> => extra.parent, Other;
    /// Its children show only inside its `rect`, or if it is a `group`, inside its shape.
    Clip "clip": bool => extra.clip, Other;
    /// Viewers can drag it, or with `"parent"` drag its parent by it.
    Draggable "draggable": Draggable => extra.draggable, Other;
    /// The name of the script whose handlers it runs.
    Script "script": Option<Name> => extra.script, Other;
    /// Its descendants scale and turn with it, and `opacity` fades them all as one picture.
    Group "group": bool => extra.group, Other;
    /// It and its descendants are drawn at fractions of a pixel, so that a slow move is even.
    Subpixel "subpixel": bool => extra.subpixel, Other;
    /// It and its descendants show only at this zoom or more.
    MinZoom "min_zoom": Option<ZoomBound> => extra.min_zoom, Other;
    /// It and its descendants show only at this zoom or less.
    MaxZoom "max_zoom": Option<ZoomBound> => extra.max_zoom, Other;
    /// It and its descendants keep their size on screen at every zoom, as a map's marker does.
    KeepSize "keep_size": bool => extra.keep_size, Other;
    /// Places its visible children in a row or a column, and overwrites their `x` and `y`.
    Layout "layout": Option<Arc<Layout>> => extra.layout, Other;
    /// Shows it and its descendants to the viewers with these ids alone. Below the role `control`, no read tells of them.
    Viewers "viewers": Option<ViewerIds> => extra.viewers, Other;
    /// On a `fixed` screen and without a parent, the point that `x` and `y` count from, in fractions of each picture.
    Dock "dock": [Fraction; 2] => extra.dock, Other;
    /// The lengths of the dashes and gaps of a shape's outline, in turn.
    Dash "dash": Option<Dash> => style.dash, Bitmap;
    /// How lines and dashes end. Default `round` for a line, and `butt` for dashes that have a length.
    Cap "cap": Option<Cap> => style.cap, Bitmap;
    /// A blurred copy of its look, behind it.
    Shadow "shadow": Option<Arc<Shadow>> => extra.shadow, Other;
    /// With `add`, its look, or all of a `group`, lightens what lies behind it. Default `normal`.
    Blend "blend": Blend => extra.blend, Other;
    /// Makes it a line through where its parent has been in so many seconds.
    Trail "trail": Option<Seconds> => extra.trail, Other;
    /// How bold `text` is. Default the weight of its font, or 400 for a variable one.
    Weight "weight": Option<Weight> => style.weight, Bitmap;
    /// Sets `text` in italics.
    Italic "italic": bool => style.italic, Bitmap;
    /// The height of a line of `text`, as a multiple of `size`. Default what its fonts ask for.
    LineHeight "line_height": Option<LineHeight> => style.line_height, Bitmap;
    /// Pixels added after each letter of `text`. It may be negative.
    LetterSpacing "letter_spacing": LetterSpacing => style.letter_spacing, Bitmap;
    /// A line of `text` that would be wider ends in an ellipsis.
    MaxWidth "max_width": Option<Length> => style.max_width, Bitmap;
    /// A `text` that would have more lines ends in an ellipsis.
    MaxLines "max_lines": Option<LineCount> => style.max_lines, Bitmap;
    /// Gives all digits of `text` one width, so that a clock or a score does not jitter.
    TabularDigits "tabular_digits": bool => style.tabular_digits, Bitmap;
    /// How fast it and its descendants pass by when a view scrolls: 0 not at all, and 1, the default, as the world does.
    Parallax "parallax": Pair => extra.parallax, Other;
    /// With `parallax`, a view that is centred on this point shows it at its own place. Default the middle of the world.
    ParallaxOrigin "parallax_origin": Option<[Coord; 2]> => extra.parallax_origin, Other;
}

impl Field {
    /// Parses a value for the field `name`, which is one of [`Self::NAMES`]. `null` gives the field's default.
    ///
    /// rustc shares a generic function among crates only if it is never inlined, and this one is large.
    #[inline(never)]
    pub(crate) fn parse<'de, D: Deserializer<'de>>(name: &str, from: D) -> Result<Self, D::Error> {
        // These accept the word `none` for `null`, as `collide` and SVG do. TOML has no `null`.
        match name {
            "fill" => Paint::deserialize_optional(from).map(Self::Fill),
            "stroke" => Paint::deserialize_optional(from).map(Self::Stroke),
            "on_collision" => {
                let word = Option::<String>::deserialize(from)?.filter(|word| word != "none");
                let parse = |word: String| OnCollision::deserialize(word.into_deserializer());
                word.map(parse).transpose().map(Self::OnCollision)
            }
            _ => Self::parse_value(name, from),
        }
    }

    /// Whether writing this field cancels a tween that has `step` yet to finish.
    pub(crate) fn cancels(&self, step: &Step) -> bool {
        match self {
            Self::X(_) => step.to.x.is_some(),
            Self::Y(_) => step.to.y.is_some(),
            Self::Angle(_) => step.to.angle.is_some(),
            Self::Scale(_) => step.to.scale.is_some(),
            Self::Opacity(_) => step.to.opacity.is_some(),
            Self::Tint(_) => step.to.tint.is_some(),
            Self::Color(_) => step.to.color.is_some(),
            Self::Fill(_) => step.to.fill.is_some(),
            Self::Stroke(_) => step.to.stroke.is_some(),
            Self::Tween(_) => true,
            other => (matches!(other, Self::Shape(_)) || other.sets_look()) && step.to.changes_shape(),
        }
    }
}
