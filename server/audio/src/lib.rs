//! Sound files: checks that a browser can play one, and measures it.
//!
//! Only the viewers decode sound. So this crate reads headers, and saves the build time of a library of decoders.
//!
//! This crate is internal to `spritecast-server`, and not a stable interface. It may not touch worlds, sockets, files or
//! clocks.

mod format;
pub mod limits;
mod mp3;
mod ogg;
mod sound;
mod stream_info;
mod wav;

pub use format::SoundFormat;
pub use sound::{Sound, SoundSpec};
