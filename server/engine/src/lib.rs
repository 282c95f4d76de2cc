//! The deterministic world that a spritecast server ticks.
//!
//! A [`World`] changes only through [`World::apply`] and [`World::tick`], and touches no socket, file or clock. The
//! same scene and the same commands at the same ticks give the same world, bit for bit.
//!
//! This crate is a part of `spritecast-server`, and not a stable interface. Programs use the HTTP API.

mod blocking;
mod collision;
mod command;
mod display;
mod event;
mod grid;
mod input;
pub mod limits;
mod object;
mod script;
mod shared;
mod snapshot;
pub mod spec;
mod store;
mod units;
mod update;
mod world;

pub use command::{Command, Outcome};
pub use display::View;
pub use event::{Event, EventPage, EventQuery, EventType, Happening, PointerEvent, Reason};
pub use input::Viewer;
pub use object::ObjectView;
pub use script::Script;
pub use snapshot::{Checkpoint, Resume, Snapshot};
pub use spritecast_graphics::{Font, PictureFormat, Sprite, encode_picture};
pub use spritecast_values::{Error, ErrorKind, closest};
pub use world::{ObjectPage, ObjectQuery, Pass, Tuning, World};
