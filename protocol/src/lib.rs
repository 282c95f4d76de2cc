//! Pictures, the compositor and the stream format of spritecast, shared by the server and the client.
//!
//! This crate is internal. Programs should use `spritecast-client`: only the items that it re-exports are a stable
//! interface. The crate only turns values into values, and may not touch sockets, files, clocks or the engine.
//!
//! The server passes each [`DisplayList`] to an [`Encoder`], and a viewer passes the resulting messages to a
//! [`Decoder`]. `docs/protocol.md` specifies the bytes. Each module uses only those listed before it:
//!
//! | module | holds |
//! |---|---|
//! | `limits`, `geometry`, `pixel`, `pixmap`, `image` | the stream's limits, rectangles, and pixels |
//! | `display_list` | what one view shows at one tick |
//! | `matching`, `damage` | which items continue from the previous list, and which tiles have changed |
//! | `compositor` | the drawing of a display list |
//! | `wire` | the fields and the messages of the stream |
//! | `image_slots` | the images that a viewer keeps, and their transfer |
//! | `codecs` | the two encodings of a frame, `pixels` and `sprites` |
//! | `stream` | the encoder and the decoder of a whole connection, with flow control |

mod codecs;
mod compositor;
mod damage;
mod display_list;
mod geometry;
mod image;
mod image_slots;
mod limits;
mod matching;
mod pixel;
mod pixmap;
mod stream;
#[cfg(test)]
mod tests;
mod wire;

pub use compositor::{render, render_into, render_plain};
pub use display_list::{Background, DisplayList, Item, MotionHint};
pub use geometry::{Rect, ViewRect, ViewSpace, WorldRect, WorldSpace};
pub use image::{Image, ImageId};
pub use pixel::{Pixel, mul};
pub use pixmap::{Pixmap, SizeError};
pub use stream::decoder::{Decoder, Update};
pub use stream::encoder::{Cursor, Encoder};
pub use wire::error::DecodeError;
pub use wire::hello::{Codec, Hello, Role, UnknownCodec};
pub use wire::message::{MAX_MESSAGE_BYTES, MessageKind};
pub use wire::viewer::{MAX_VIEWER_MESSAGE_BYTES, Pointer, PointerAction, ViewerMessage};
