//! A live 2D picture that many people watch and any program can drive.
//!
//! This crate is the `spritecast-server` program. Other programs use its HTTP API.

mod access;
mod app;
mod area;
mod cli;
mod cluster;
mod http;
mod json;
mod limits;
mod lock;
mod memory;
mod metrics;
mod rate;
mod runtime;
mod scene;
mod storage;
mod stream;
mod text;
mod tokens;

pub use cli::main;
#[doc(hidden)]
pub use scene::load_scene;
