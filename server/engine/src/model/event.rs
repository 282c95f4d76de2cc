//! The events of a world, which programs read to learn what has happened.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use spritecast_values::{Coord, Name, is_default};

use super::{
    Data, KeyAction, KeyCode, Modifiers, PointerAction, Tags, TypedText, Viewer,
    memory::{allocation, name_bytes, shared_allocation, tags_bytes, viewer_bytes},
};

/// One thing that happened.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Event {
    /// Counts the world's events from 1, and never goes back.
    pub seq: u64,
    /// The last tick that had begun.
    pub tick: u64,
    /// What happened.
    #[serde(flatten)]
    pub data: EventData,
    /// It tells of an object that was private at the time.
    #[serde(skip)]
    pub(crate) is_private: bool,
}

/// Defines [`EventData`] and [`EventType`] from one list of variants.
macro_rules! events {
    ($(#[doc = $doc:literal] $variant:ident $({ $($(#[$attribute:meta])+ $field:ident: $type:ty,)+ })? $(($inner:ty))?,)+) => {
        /// What happened.
        #[derive(Clone, Debug, PartialEq, Serialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(tag = "type", rename_all = "snake_case")]
        pub enum EventData {
            $(#[doc = $doc] $variant $({ $($(#[$attribute])+ $field: $type,)+ })? $(($inner))?,)+
        }

        /// The `type` of an event.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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
    /// A tween, a path or an animation with `notify` ended.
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
        /// The modifier keys that were held.
        modifiers: Modifiers,
    },
    /// A viewer typed or pasted text.
    Text {
        /// Who.
        #[serde(flatten)]
        viewer: Viewer,
        /// What it was, in the viewer's own layout or input method.
        text: TypedText,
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
        #[cfg_attr(feature = "schema", schemars(with = "Data"))]
        data: EventPayload,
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

/// The `data` of a script's event. It is kept as JSON text, which takes a fraction of the memory of a parsed value.
#[derive(Clone, Debug, Serialize)]
pub struct EventPayload(Arc<RawValue>);

impl From<&Data> for EventPayload {
    fn from(data: &Data) -> Self {
        Self(to_raw_value(data).expect("data is plain JSON").into())
    }
}

impl PartialEq for EventPayload {
    fn eq(&self, other: &Self) -> bool {
        self.0.get() == other.0.get()
    }
}

/// What a viewer did with its pointer, and to which object.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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
    /// Which of the viewer's pointers or fingers it is, from 0 to 9. A mouse is 0.
    pub pointer_id: u32,
    /// The modifier keys that were held.
    pub modifiers: Modifiers,
    /// Only with an `up` that is no click, as when a pinch began or the viewer lost focus.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cancelled: bool,
    /// Where it is in the world, and on the `fixed` screens.
    #[serde(skip)]
    pub(crate) points: [[Coord; 2]; 2],
}

/// Why an object left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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

impl Event {
    /// An estimate of the bytes that the event takes, which is also about its length as JSON.
    pub fn memory(&self) -> usize {
        size_of::<Self>() + self.data.heap_bytes()
    }
}

impl EventData {
    /// An estimate of what the event holds on the heap. Names count in full, since they may outlive their objects.
    pub(crate) fn heap_bytes(&self) -> usize {
        match self {
            Self::Spawned { id } | Self::Arrived { id } => name_bytes(id),
            Self::Terminated { id, reason: _, tags } => name_bytes(id) + tags_bytes(tags),
            Self::Collision { a, b } | Self::Separation { a, b } => name_bytes(a) + name_bytes(b),
            Self::Reset | Self::Overload | Self::Gap => 0,
            Self::Pointer(pointer) => {
                let names = viewer_bytes(&pointer.viewer) + pointer.id.as_ref().map_or(0, name_bytes);
                allocation(size_of::<PointerEvent>()) + names
            }
            Self::Key { viewer, code, .. } => viewer_bytes(viewer) + name_bytes(code),
            Self::Text { viewer, text } => viewer_bytes(viewer) + allocation(text.as_str().len()),
            Self::Joined(viewer) | Self::Left(viewer) => viewer_bytes(viewer),
            Self::Script { name, data } => name_bytes(name) + shared_allocation(data.0.get().len()),
            Self::ScriptError { id, script, line: _, message } => {
                name_bytes(id) + name_bytes(script) + allocation(message.capacity())
            }
        }
    }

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

    /// The viewer of a pointer, key or text event.
    pub(crate) fn input_viewer(&self) -> Option<&Viewer> {
        match self {
            Self::Pointer(pointer) => Some(&pointer.viewer),
            Self::Key { viewer, .. } | Self::Text { viewer, .. } => Some(viewer),
            _ => None,
        }
    }
}
