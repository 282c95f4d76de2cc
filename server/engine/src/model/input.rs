//! Viewers, and the input that they send.

use serde::{Deserialize, Serialize};
use spritecast_values::{Coord, Name, Positive, Whole, is_default, tagged};
use xxhash_rust::xxh3::xxh3_64;

use super::limits;

/// Somebody who watches a world, or a bot that acts like one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Viewer {
    /// The id that the server assigned, which is never given to another.
    #[serde(rename = "viewer")]
    pub id: Name,
    /// What it calls itself, unless its token fixes that.
    pub name: Option<Name>,
    /// What it may do. Absent only if it has come by way of an earlier release.
    #[serde(default, skip_serializing_if = "is_default")]
    pub role: Option<ViewerRole>,
}

/// What a viewer may do. Each role includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ViewerRole {
    /// It may watch.
    View,
    /// It may send input.
    Play,
    /// It may do everything.
    Control,
}

impl Viewer {
    /// The bot of this name. Its id depends on the name alone, so that it is the same viewer after a restart.
    pub fn bot(name: Option<Name>, role: Option<ViewerRole>) -> Self {
        let id = name.as_ref().map_or("bot".into(), |name| format!("bot-{:016x}", xxh3_64(name.as_bytes())));
        Self { id: id.parse().expect("this is a valid name"), name, role }
    }

    /// Whether the viewer is a bot, which sends its input over HTTP and has no stream.
    pub fn is_bot(&self) -> bool {
        self.id.starts_with("bot") && self.id == Self::bot(self.name.clone(), None).id
    }
}

/// A key's place on the keyboard, as in the DOM's `KeyboardEvent.code`.
pub type KeyCode = Name;

/// One thing that a viewer did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(rename = "Input"))]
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
        /// The size of the viewer's picture, in pixels of the `fixed` screens. Default the world's size.
        #[serde(default, skip_serializing_if = "is_default")]
        screen_size: Option<[Positive; 2]>,
        /// Which of the viewer's pointers or fingers it is. Each has its own buttons, position and drag. Default 0.
        #[serde(default, skip_serializing_if = "is_default")]
        pointer_id: Option<PointerId>,
        /// The modifier keys that are held.
        #[serde(default, skip_serializing_if = "is_default")]
        modifiers: Modifiers,
        /// With `up`: the press has turned into something else, such as a pinch, and is no click.
        #[serde(default, skip_serializing_if = "is_default")]
        cancelled: bool,
    },
    /// A key went down or up.
    Key {
        /// What happened.
        action: KeyAction,
        /// Which key.
        code: KeyCode,
        /// The modifier keys that are held.
        #[serde(default, skip_serializing_if = "is_default")]
        modifiers: Modifiers,
    },
    /// Text was typed or pasted.
    Text {
        /// The text.
        text: TypedText,
    },
    /// The viewer lost focus, which releases its keys and buttons.
    Blur {},
}

tagged!(Input, "type");

impl Input {
    /// Whether the input ends a press, and so must not be lost.
    pub fn is_release(&self) -> bool {
        matches!(
            self,
            Self::Blur {} | Self::Key { action: KeyAction::Up, .. } | Self::Pointer { action: PointerAction::Up, .. }
        )
    }
}

/// The number of one of a viewer's pointers.
pub type PointerId = Whole<0, { limits::POINTERS - 1 }>;

/// A key that changes what other keys and the pointer do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Modifier {
    /// Shift.
    Shift,
    /// Control.
    Ctrl,
    /// Alt, or Option.
    Alt,
    /// Command, Super or the Windows key.
    Meta,
}

/// The modifier keys that are held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(from = "Vec<Modifier>", into = "Vec<Modifier>")]
pub struct Modifiers(u8);

impl Modifiers {
    /// From bit 0 up: shift, ctrl, alt and meta. Further bits are ignored.
    pub fn from_bits(bits: u8) -> Self {
        Self(bits & 15)
    }
}

impl From<Vec<Modifier>> for Modifiers {
    fn from(held: Vec<Modifier>) -> Self {
        Self(held.into_iter().fold(0, |bits, modifier| bits | 1 << modifier as u8))
    }
}

impl From<Modifiers> for Vec<Modifier> {
    fn from(Modifiers(bits): Modifiers) -> Self {
        let all = [Modifier::Shift, Modifier::Ctrl, Modifier::Alt, Modifier::Meta];
        all.into_iter().filter(|&modifier| bits >> modifier as u8 & 1 == 1).collect()
    }
}

/// 1 to 1,024 bytes of text, with no control character but line feeds and tabs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub struct TypedText(String);

impl TypedText {
    /// Whether a character may be part of such a text.
    pub fn allows(character: char) -> bool {
        !character.is_control() || matches!(character, '\n' | '\t')
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for TypedText {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if !(1..=limits::TYPED_BYTES).contains(&text.len()) {
            Err(format!("a text is 1 to {} bytes; send a longer one in parts", limits::TYPED_BYTES))
        } else if !text.chars().all(Self::allows) {
            Err("a text has no control character but line feeds and tabs; send a key such as Backspace as a key".into())
        } else {
            Ok(Self(text))
        }
    }
}

/// What a pointer did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum KeyAction {
    /// It was pressed.
    Down,
    /// It was released.
    Up,
}
