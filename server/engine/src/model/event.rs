//! The events of a world, which programs read to learn what has happened.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spritecast_values::{Coord, Name};

use super::{Data, KeyAction, KeyCode, PointerAction, Tags, Viewer};

/// One thing that happened.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Event {
    /// Counts the world's events from 1, and never goes back.
    pub seq: u64,
    /// The last tick that had begun.
    pub tick: u64,
    /// What happened.
    #[serde(flatten)]
    pub data: EventData,
}

/// Defines [`EventData`] and [`EventType`] from one list of variants.
macro_rules! events {
    ($(#[doc = $doc:literal] $variant:ident $({ $($(#[$attribute:meta])+ $field:ident: $type:ty,)+ })? $(($inner:ty))?,)+) => {
        /// What happened.
        #[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
        #[serde(tag = "type", rename_all = "snake_case")]
        pub enum EventData {
            $(#[doc = $doc] $variant $({ $($(#[$attribute])+ $field: $type,)+ })? $(($inner))?,)+
        }

        /// The `type` of an event.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum EventType {
            $(#[doc = $doc] $variant,)+
        }

        impl EventType {
            /// Every type.
            pub const ALL: &[Self] = &[$(Self::$variant),+];
        }

        impl EventData {
            /// The event's `type`.
            pub fn kind(&self) -> EventType {
                match self {
                    $(Self::$variant { .. } => EventType::$variant,)+
                }
            }
        }
    };
}

events! {
    /// An object joined the world.
    Spawned {
        /// The object.
        id: Name,
    },
    /// An object left the world.
    Terminated {
        /// The object.
        id: Name,
        /// Why it was first marked.
        reason: Reason,
        /// The tags that it had.
        tags: Tags,
    },
    /// Two objects began to touch.
    Collision {
        /// The earlier spawned.
        a: Name,
        /// The later spawned.
        b: Name,
    },
    /// Two objects ceased to touch.
    Separation {
        /// The earlier spawned.
        a: Name,
        /// The later spawned.
        b: Name,
    },
    /// A tween or a path with `notify` ended.
    Arrived {
        /// The object.
        id: Name,
    },
    /// The world was replaced by a scene.
    Reset,
    /// Too many objects overlap to test them all; the untested pairs keep their state.
    Overload,
    /// Events that the reader asked for, up to this one's number, are no longer kept.
    Gap,
    /// A viewer used its pointer.
    Pointer(Box<PointerEvent>),
    /// A viewer pressed or released a key.
    Key {
        /// Who.
        #[serde(flatten)]
        viewer: Viewer,
        /// Down or up.
        action: KeyAction,
        /// The key, as in the DOM's `KeyboardEvent.code`.
        code: KeyCode,
    },
    /// A viewer arrived.
    Joined(Viewer),
    /// A viewer went.
    Left(Viewer),
    /// A script called `world.emit`.
    Script {
        /// What the script calls the event.
        name: Name,
        /// What it sent along.
        data: Data,
    },
    /// A handler failed or ran over its cap, and the script is switched off for this object.
    ScriptError {
        /// The object.
        id: Name,
        /// The script's name.
        script: Name,
        /// The line of the script, counted from 1.
        line: u32,
        /// What went wrong.
        message: String,
    },
}

/// What a viewer did with its pointer, and to which object.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct PointerEvent {
    /// Who.
    #[serde(flatten)]
    pub viewer: Viewer,
    /// What.
    pub action: PointerAction,
    /// The button that went down or up, as in the DOM.
    pub button: u32,
    /// The buttons that are now held, as in the DOM.
    pub buttons: u32,
    /// In the coordinates of the object's screen, or of the world.
    pub x: Coord,
    /// In the coordinates of the object's screen, or of the world.
    pub y: Coord,
    /// The offset in the object's `rect`.
    pub local: Option<[Coord; 2]>,
    /// How far the wheel turned.
    pub delta: [Coord; 2],
    /// The frontmost object under the pointer, or the one that a held button went down on.
    pub id: Option<Name>,
}

/// Why an object left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// A request deleted it, or set `terminate`.
    Request,
    /// It crossed an edge whose rule is `terminate`.
    Edge,
    /// Its `ttl` ran out.
    Ttl,
    /// It touched something, and its `on_collision` is `terminate`.
    Collision,
    /// Its parent left.
    Parent,
    /// Its screen was deleted.
    Screen,
    /// A script ended it.
    Script,
}

impl EventData {
    /// Whether the event is about the object `id`.
    pub(crate) fn is_about(&self, id: &Name) -> bool {
        match self {
            Self::Spawned { id: own } | Self::Terminated { id: own, .. } | Self::Arrived { id: own } => own == id,
            Self::ScriptError { id: own, .. } => own == id,
            Self::Collision { a, b } | Self::Separation { a, b } => a == id || b == id,
            Self::Pointer(pointer) => pointer.id.as_ref() == Some(id),
            _ => false,
        }
    }

    /// The viewer of a pointer or key event.
    pub(crate) fn input_viewer(&self) -> Option<&Viewer> {
        match self {
            Self::Pointer(pointer) => Some(&pointer.viewer),
            Self::Key { viewer, .. } => Some(viewer),
            _ => None,
        }
    }
}
