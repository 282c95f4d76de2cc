//! A live 2D picture that many people watch and any program can drive.
//!
//! This crate is the `spritecast-server` program: the command line, scene files, and the two adapters of the world
//! service, which are the HTTP API and the stream. It wires the other crates of the server together.
//!
//! It is internal, and not a stable interface. Other programs use the HTTP API.

mod allocator;
mod area;
mod backup;
mod cli;
mod http;
mod json;
mod limits;
mod metrics;
mod scene;
mod stream;
mod text;

#[doc(hidden)]
pub use backup::{load_backup, save_backup};
pub use cli::main;
#[doc(hidden)]
pub use scene::load_scene;
