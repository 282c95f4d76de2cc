//! Pixels, the compositor and the wire format of spritecast.
//!
//! This crate is shared by the server and the client, and touches no socket, file or clock. Programs should use
//! `spritecast-client`: only the items that it re-exports are a stable interface.

mod display;
mod geometry;
mod image;
mod pixel;
mod pixmap;

pub use display::{Background, DisplayList, Item, Stride};
pub use geometry::{Rect, ViewRect, ViewSpace, WorldRect, WorldSpace};
pub use image::{Image, ImageId};
pub use pixel::{Pixel, mul};
pub use pixmap::{MAX_PIXELS, MAX_SIDE, Pixmap, SizeError};
