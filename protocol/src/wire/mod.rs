//! The bytes of the stream, as `docs/protocol.md` lays them out.

pub(crate) mod bits;
mod error;
mod hello;
pub(crate) mod message;
pub(crate) mod packed;
pub(crate) mod reader;
pub(crate) mod spans;
mod viewer;
pub(crate) mod writer;

pub use error::DecodeError;
pub(crate) use error::{ensure, within};
pub use hello::{Codec, Hello, Role, UnknownCodec};
pub use message::{MAX_MESSAGE_BYTES, MessageKind};
pub use viewer::{MAX_VIEWER_MESSAGE_BYTES, Pointer, PointerAction, ViewerMessage};
