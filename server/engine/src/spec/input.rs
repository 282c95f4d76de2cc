//! A viewer's pointer and keys.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Coord, Name, Whole, is_default};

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
        /// The top-left corner of the viewer's view, which places the `fixed` screens.
        #[serde(default, skip_serializing_if = "is_default")]
        origin: [Coord; 2],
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

spritecast_values::tagged!(Input, "type");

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
