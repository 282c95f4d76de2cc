//! The values of the fields that decide how an object interacts with other objects and with pointers.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spritecast_protocol::WorldRect;
use spritecast_values::{Coord, List, Name, rounding::snap, schema};

use super::limits;

/// An object's `tags` or `hits`.
pub type Tags = List<Name, 0, { limits::TAGS }>;

/// What of an object is solid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Collide {
    /// `pixel` while `on_collision`, `hits`, `one_way` or `hitbox` is set or a tile map has `solid`, else `none`.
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum OnCollision {
    /// Nothing more.
    Report,
    /// It is terminated.
    Terminate,
    /// It stands still until a later-spawned object has passed.
    Wait,
    /// It takes back each axis of its move that is blocked.
    Stop,
    /// It turns round.
    Bounce,
    /// It is a character: it ends flush against what stops it, walks on slopes and rides platforms.
    Slide,
}

/// A box in whole pixels from an object's position: x, y, width and height.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "[Coord; 4]")]
pub struct Hitbox([i32; 4]);

impl Hitbox {
    #[inline]
    pub(crate) fn rect(self) -> WorldRect {
        let [x, y, width, height] = self.0;
        WorldRect::from_edges(x, y, x + width, y + height)
    }
}

impl TryFrom<[Coord; 4]> for Hitbox {
    type Error = String;

    /// Rounds each edge to the nearest pixel.
    fn try_from([Coord(x), Coord(y), Coord(width), Coord(height)]: [Coord; 4]) -> Result<Self, String> {
        let most = limits::WORLD_SIDE;
        if x.abs().max(y.abs()).max(width).max(height) > f64::from(most) {
            return Err(format!("a hitbox is at most {most} pixels in size, and from its object; use smaller numbers"));
        } else if width.min(height) < 1.0 {
            return Err(format!(
                "a hitbox of {width}x{height} has no pixel; write [x, y, width, height], with sides of 1 or more"
            ));
        }
        let [left, top, right, bottom] = [x, y, x + width, y + height].map(|edge| snap(edge + 0.5));
        Ok(Self([left, top, (right - left).max(1), (bottom - top).max(1)]))
    }
}

schema!(Hitbox, "Hitbox", |_| { "type": "array", "items": { "type": "number" }, "minItems": 4, "maxItems": 4 });

/// What dragging an object moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Draggable {
    /// Nothing.
    #[default]
    No,
    /// The object.
    Itself,
    /// The object's parent, as a title bar moves a window.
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

schema!(Draggable, "Draggable", |_| { "enum": [true, false, "parent"] });
