//! The first layer: plain data, and functions of that data alone. Nothing here knows how a world is stored or ticked.
//!
//! The doc comments of types that derive `JsonSchema` are the descriptions that users read in the HTTP API.

mod animation;
mod audience;
mod batch;
mod camera;
mod clock;
mod command;
mod cue;
mod data;
mod ease;
mod edge;
mod effects;
mod event;
mod extra;
mod feature_level;
mod field;
mod input;
mod interaction;
mod layout;
pub mod limits;
mod map;
pub(crate) mod memory;
mod motion;
mod object;
mod object_view;
mod partial;
mod patch;
mod query;
mod resume;
mod rules;
mod scene;
mod screen;
mod script;
mod script_error;
mod settings;
mod shared;
mod shortage;
mod surfaces;
mod tiles;
mod trail;
mod trajectory;
mod tree;
mod tween;
mod tween_limits;
mod units;

pub(crate) use self::{
    animation::AnimationProgress,
    clock::Clock,
    extra::{Extra, ScriptStatus},
    field::{FieldRole, InternalState},
    object::{Age, Object, Record},
    resume::{Count, ResumedBot, ResumedObject, ResumedScripts, Version},
    scene::convert_all,
    screen::MAIN_SCREEN,
    shared::Shared,
    surfaces::{Normal, SlideState, Surfaces},
    trail::{TrailHead, TrailPoints},
    tween::{LookValues, TweenProgress},
    units::{Time, clamp_coordinate, opacity_byte},
};
pub use self::{
    audience::{Audience, Clearance, Layers, ViewerIds, ViewerLayer},
    batch::BatchOp,
    camera::{CameraView, CameraZoom, Navigation, ViewerCamera, ViewerDetails, ViewerPatch},
    command::{Command, Outcome},
    cue::Cue,
    data::Data,
    ease::{Ease, EaseName},
    edge::{Edge, Edges},
    effects::{Blend, Shadow},
    event::{Event, EventData, EventPayload, EventType, PointerEvent, Reason},
    feature_level::FeatureLevel,
    field::Field,
    input::{Input, KeyAction, KeyCode, Modifier, Modifiers, PointerAction, PointerId, TypedText, Viewer, ViewerRole},
    interaction::{Collide, Draggable, Hitbox, OnCollision, Tags},
    layout::Layout,
    map::MapSpec,
    motion::{Motion, Repeat},
    object_view::ObjectView,
    patch::{Op, OpKind, Patch, Stamp},
    query::{EventPage, EventQuery, ObjectPage, ObjectQuery, PickQuery, View},
    resume::Resume,
    rules::Rules,
    scene::{LoadedScene, Scene},
    screen::{Screen, ScreenPatch},
    script::{Script, ScriptSpec},
    script_error::ScriptError,
    settings::{Background, ScriptBudget, Settings, SettingsPatch},
    shortage::Shortage,
    tiles::CellBlock,
    tree::{TreeNode, TreePage, TreeQuery},
    tween::{Step, TurnDirection, Tween, TweenTarget},
};
