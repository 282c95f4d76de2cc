//! Writes pictures as a video: a GIF, raw pixels on standard output, or any other file or live stream through the
//! user's `ffmpeg`.
//!
//! This crate is internal to the spritecast programs, and not a stable interface.

mod animation;
mod error;
mod ffmpeg;
mod format;
mod letterbox;
pub mod limits;
mod rate;
mod target;
mod writer;

pub use error::Error;
pub use ffmpeg::KillSwitch;
pub use letterbox::letterbox;
pub use rate::FrameRate;
pub use target::Target;
pub use writer::VideoWriter;
