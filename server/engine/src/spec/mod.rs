//! What users write: the values of scenes and requests. Each is checked as it is parsed, and is valid from then on.

mod data;
mod edge;
mod field;
mod input;
mod motion;
mod patch;
mod scene;
mod screen;
mod settings;
mod tween;

pub use data::Data;
pub use edge::{Edge, Edges};
pub use field::{Collide, Draggable, Field, OnCollision};
pub use input::{Input, KeyAction, KeyCode, PointerAction};
pub use motion::{Motion, Repeat};
pub use patch::{Op, OpKind, Patch, Stamp};
pub(crate) use scene::convert_all;
pub use scene::{LoadedScene, Scene, ScriptSpec};
pub use screen::{Screen, ScreenPatch};
pub use settings::{Background, Settings, SettingsPatch};
pub use spritecast_graphics::{Align, ColorKey, FontSpec, Shape, SpriteSpec, Text};
pub(crate) use spritecast_graphics::{Look, Pose, Style};
pub use spritecast_values::{
    Base64, Color, Coord, Fraction, Length, Name, Pair, Points, Positive, Seconds, Whole, parse, parse_with,
};
pub(crate) use spritecast_values::{is_default, schema};
pub use tween::{Ease, Step, Target, Turn, Tween};

/// An object's `tags` or `hits`.
pub type Tags = spritecast_values::List<Name, 0, { crate::limits::TAGS }>;

/// Tells a field set to `null`, which restores its default, from one that is absent.
fn nullable<'de, D: serde::Deserializer<'de>, T: serde::Deserialize<'de>>(
    from: D,
) -> Result<Option<Option<T>>, D::Error> {
    serde::Deserialize::deserialize(from).map(Some)
}

/// Writes what [`nullable`] read.
fn assign<T>(place: &mut T, given: Option<Option<T>>, default: T) {
    if let Some(value) = given {
        *place = value.unwrap_or(default);
    }
}
