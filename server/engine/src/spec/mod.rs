//! What users write: the values of scenes and requests. Each is checked as it is parsed, and is valid from then on.

mod color;
mod data;
mod edge;
mod field;
mod input;
mod list;
mod motion;
mod name;
mod number;
mod parse;
mod patch;
mod scene;
mod screen;
mod settings;
mod style;
mod tagged;
mod tween;

pub use color::Color;
pub use data::Data;
pub use edge::{Edge, Edges};
pub use field::{Collide, Draggable, Field, OnCollision};
pub use input::{Input, KeyAction, KeyCode, PointerAction};
pub use list::{Points, Tags};
pub use motion::{Motion, Repeat};
pub use name::Name;
pub use number::{Coord, Fraction, Length, Pair, Positive, Seconds, Whole};
pub use parse::{parse, parse_with};
pub use patch::{Op, OpKind, Patch, Stamp};
pub(crate) use scene::convert_all;
pub use scene::{Base64, ColorKey, FontSpec, LoadedScene, Scene, ScriptSpec, SpriteSpec};
pub use screen::{Screen, ScreenPatch};
pub use settings::{Background, Settings, SettingsPatch};
pub use style::{Align, Shape, Text};
pub(crate) use style::{Pose, Style};
pub use tween::{Ease, Step, Target, Turn, Tween};

/// Gives a type with its own parser the JSON Schema that describes it.
macro_rules! schema {
    ($type:ty, $name:literal, |$generator:pat_param| $($body:tt)+) => {
        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                $name.into()
            }

            fn json_schema($generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($($body)+)
            }
        }
    };
}
pub(crate) use schema;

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

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
