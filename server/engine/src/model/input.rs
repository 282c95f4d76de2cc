//! Viewers, and the pointer and key input that they send.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spritecast_values::{Coord, Name, Positive, Whole, is_default, tagged};
use xxhash_rust::xxh3::xxh3_64;

/// Somebody who watches a world, or a bot that acts like one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Viewer {
    /// The connection id that the server assigned.
    #[serde(rename = "viewer")]
    pub id: Name,
    /// What it calls itself, unless its token fixes that.
    pub name: Option<Name>,
}

impl Viewer {
    /// The bot of this name. Its id depends on the name alone, so that it is the same viewer after a restart.
    pub fn bot(name: Option<Name>) -> Self {
        let id = name.as_ref().map_or("bot".into(), |name| format!("bot-{:016x}", xxh3_64(name.as_bytes())));
        Self { id: id.parse().expect("this is a valid name"), name }
    }

    /// Whether the viewer is a bot, which sends its input over HTTP and has no stream.
    pub fn is_bot(&self) -> bool {
        *self == Self::bot(self.name.clone())
    }
}

/// A key's place on the keyboard, as in the DOM's `KeyboardEvent.code`.
pub type KeyCode = Name;

/// One thing that a viewer did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Input")]
#[serde(remote = "Self", tag = "type", rename_all = "snake_case", deny_unknown_fields)]
#[serde(expecting = r#"an input, such as {"type": "key", "action": "down", "code": "Space"}"#)]
pub enum Input {
    /// The pointer moved, or a button or the wheel was used.
    Pointer {
        /// What happened.
        action: PointerAction,
        /// Where, in the world. Without it, where the pointer was.
        #[serde(default, skip_serializing_if = "is_default")]
        x: Option<Coord>,
        /// Where, in the world. Without it, where the pointer was.
        #[serde(default, skip_serializing_if = "is_default")]
        y: Option<Coord>,
        /// Which button went down or up, as in the DOM: 0 is the main one, and the default.
        #[serde(default, skip_serializing_if = "is_default")]
        button: Option<Whole<0, 4>>,
        /// The buttons that are now held, as in the DOM. Without it, they follow from the earlier events.
        #[serde(default, skip_serializing_if = "is_default")]
        buttons: Option<Whole<0, 31>>,
        /// How far the wheel turned along x and y.
        #[serde(default, skip_serializing_if = "is_default")]
        delta: [Coord; 2],
        /// `x` and `y` less the pointer's place on the `fixed` screens: the view's top-left corner, if the zooms are equal.
        #[serde(default, skip_serializing_if = "is_default")]
        origin: [Coord; 2],
        /// The viewer's zoom, which decides where objects with `keep_size` are, and which objects show. Default 1.
        #[serde(default, skip_serializing_if = "is_default")]
        zoom: Option<Positive>,
        /// The zoom of the viewer's `fixed` screens. Default 1.
        #[serde(default, skip_serializing_if = "is_default")]
        screen_zoom: Option<Positive>,
    },
    /// A key went down or up.
    Key {
        /// What happened.
        action: KeyAction,
        /// Which key.
        code: KeyCode,
    },
    /// The viewer lost focus, which releases its keys and buttons.
    Blur {},
}

tagged!(Input, "type");

/// What a pointer did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PointerAction {
    /// A button was pressed.
    Down,
    /// A button was released.
    Up,
    /// It moved.
    Move,
    /// The wheel turned.
    Wheel,
    /// It left the picture.
    Leave,
}

/// What a key did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeyAction {
    /// It was pressed.
    Down,
    /// It was released.
    Up,
}
