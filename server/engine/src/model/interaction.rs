//! The values of the fields that decide how an object interacts with other objects and with pointers.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use spritecast_values::{List, Name, schema};

use super::limits;

/// An object's `tags` or `hits`.
pub type Tags = List<Name, 0, { limits::TAGS }>;

/// What of an object is solid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Collide {
    /// `pixel` while `on_collision` or `hits` is set or a tile map has `solid`, else `none`.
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
