//! The fields and the messages of the stream, as `docs/protocol.md` lays them out.

pub(crate) mod bits;
pub(crate) mod control;
pub(crate) mod error;
pub(crate) mod glyph;
pub(crate) mod hello;
pub(crate) mod message;
pub(crate) mod packed;
pub(crate) mod paint;
pub(crate) mod path;
pub(crate) mod reader;
pub(crate) mod sequence;
pub(crate) mod sound;
pub(crate) mod spans;
pub(crate) mod viewer;
pub(crate) mod writer;

/// The version of the stream's format.
const VERSION: u8 = 1;
