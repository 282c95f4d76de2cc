//! Decodes images, SVG and fonts, lays out text, and draws sprites, text and shapes into bitmaps and collision masks.
//!
//! This crate is internal to `spritecast-server`, and not a stable interface. It may not touch objects, worlds,
//! sockets, files or clocks.

mod asset;
pub mod limits;
mod look;
mod mask;
mod spec;

pub use asset::{ColorKey, Font, FontSpec, PictureFormat, Sprite, SpriteSpec, encode_picture};
pub use look::{Bitmap, BitmapCache, BitmapSource, PlacedBitmap, paint};
pub use mask::Mask;
pub use spec::{Align, Look, Pose, Shape, Style, Text};
