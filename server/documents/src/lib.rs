//! Reads what users write and save: JSON within limits, scene files in TOML or JSON, and backups.
//!
//! | module | holds |
//! |---|---|
//! | [`text`] | text as people save it, in any common encoding |
//! | [`json`] | the parser's limits, and errors that name the place, the cause and the cure |
//! | [`scene`] | a scene file, and the files that it names |
//! | [`backup`] | the form in which one world is sent over HTTP |
//!
//! This crate is internal to `spritecast-server`, and not a stable interface. It may not touch sockets.

pub mod backup;
pub mod json;
mod limits;
pub mod scene;
pub mod text;

pub use self::limits::SceneLimits;
