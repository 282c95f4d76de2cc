//! Pixels, the compositor and the wire format of spritecast.
//!
//! This crate is shared by the server and the client, and touches no socket, file or clock. Programs should use
//! `spritecast-client`: only the items that it re-exports are a stable interface.

mod align;
mod compositor;
mod damage;
mod decoder;
mod display;
mod encoder;
mod geometry;
mod image;
mod images;
mod limits;
mod pixel;
mod pixels;
mod pixmap;
mod sprites;
#[cfg(test)]
mod tests;
mod window;
mod wire;

pub use compositor::{render, render_into, render_plain};
pub use decoder::{Decoder, Update};
pub use display::{Background, DisplayList, Item, Stride};
pub use encoder::{Cursor, Encoder};
pub use geometry::{Rect, ViewRect, ViewSpace, WorldRect, WorldSpace};
pub use image::{Image, ImageId};
pub use pixel::{Pixel, mul};
pub use pixmap::{Pixmap, SizeError};
pub use wire::{
    Codec, DecodeError, Hello, MAX_MESSAGE_BYTES, MAX_VIEWER_MESSAGE_BYTES, MessageKind, Pointer, PointerAction, Role,
    UnknownCodec, ViewerMessage,
};
