//! The deterministic world that a spritecast server ticks: its objects, the passes of a tick, its events, and the
//! display lists of its views. The same scene and the same commands at the same ticks give the same [`World`], bit
//! for bit.
//!
//! The crate has four layers, and each uses only those before it:
//!
//! | layer | holds |
//! |---|---|
//! | `model` | plain data: fields, objects, scenes, commands and events |
//! | `store` | a world's objects, assets and indexes, and the only API that changes them |
//! | `passes` | the stages of a tick, viewers' input and the display, as functions over the store |
//! | `world` | [`World`], which owns the parts and calls the passes |
//!
//! This crate is internal to `spritecast-server`, and not a stable interface. It may not touch Luau (see [`script`]),
//! decoders, sockets, files, clocks, the order of a hash map or the platform's maths library.

mod model;
mod parallel;
mod passes;
mod store;
mod world;

pub use model::{
    Audience, Clearance, Command, Event, EventData, EventPage, EventPayload, EventQuery, EventType, FeatureLevel,
    Layers, ObjectPage, ObjectQuery, ObjectView, Outcome, PickQuery, PointerEvent, Reason, Resume, Rules, Script,
    Shortage, View, Viewer, ViewerCamera, ViewerDetails, ViewerLayer, ViewerRole, limits,
};
pub use model::{TreeNode, TreePage, TreeQuery};
pub use spritecast_audio::{Sound, SoundFormat};
pub use spritecast_graphics::{Font, LoadContext, PictureFormat, Reserve, Sprite, encode_banded, encode_picture};
pub use spritecast_values::{Error, ErrorKind, closest};
pub use store::MemorySource;
pub use world::{Checkpoint, Pass, Snapshot, StreamViewers, Tuning, World};

/// What users write: the values of scenes and requests. Each is validated when it is parsed.
pub mod spec {
    pub use spritecast_audio::SoundSpec;
    pub use spritecast_graphics::{
        Align, Cap, Cell, ColorKey, Dash, FontSpec, FrameCount, Looping, Paint, Shape, SpriteSpec, Text, Tiles,
    };
    pub use spritecast_values::{
        Base64, Color, Coord, Fraction, Length, Name, Pair, Points, Positive, Seconds, Whole, ZoomBound, json, parse,
    };

    pub use crate::model::{
        Background, BatchOp, Blend, CameraView, CameraZoom, CellBlock, Collide, Cue, Data, Draggable, Ease, EaseName,
        Edge, Edges, Field, Hitbox, Input, KeyAction, KeyCode, Layout, LoadedScene, MapSpec, Modifier, Modifiers,
        Motion, Navigation, OnCollision, Op, OpKind, Patch, PointerAction, PointerId, Repeat, Scene, Screen,
        ScreenPatch, ScriptSpec, Settings, SettingsPatch, Shadow, Stamp, Step, Tags, TurnDirection, Tween, TweenTarget,
        TypedText, ViewerIds, ViewerPatch,
    };
}

/// The interface between the engine and a script language.
///
/// The language implements [`ScriptRuntime`](script::ScriptRuntime) and [`ScriptVm`](script::ScriptVm). The engine
/// decides which handlers run and when, and lends each of them the world as a [`ScriptHost`](script::ScriptHost).
pub mod script {
    pub use crate::{
        passes::scripts::{
            Argument, Handler, HandlerCall, NumberField, ObjectRef, PreparedStamp, RayHit, ScriptFailure, ScriptHost,
            ScriptRuntime, ScriptVm, WriteCost,
        },
        store::{Selection, Selections, Slot, WrittenObjects},
    };
}
