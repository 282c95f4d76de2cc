//! Decodes images, SVG and fonts, lays out text, and draws sprites, text and shapes into bitmaps and collision masks.
//!
//! The folders are the stages, and each uses only those above it:
//!
//! | folder | from | to |
//! |---|---|---|
//! | `formats` | the bytes of a file | pixels, or a [`Font`] |
//! | `sprite` | a [`SpriteSpec`] and its file | a [`Sprite`], with frames and timing |
//! | `transform` | pixels | scaled, mirrored or rotated pixels |
//! | `vector` | a [`Shape`], or any outlines | a vector image, and its pixels at any scale and angle |
//! | `text` | a [`Text`] and fonts | a vector image |
//! | `bitmap` | any of these in a [`Pose`] | a cached [`Bitmap`] and its [`Mask`] |
//!
//! Drawing a bitmap gives the same bits on every machine.
//!
//! This crate is internal to `spritecast-server`, and not a stable interface. It may not touch objects, worlds,
//! sockets, files or clocks.

mod bitmap;
mod formats;
pub mod limits;
mod look;
mod mask;
mod panic;
mod sprite;
mod text;
mod transform;
mod vector;

pub use bitmap::{
    Bitmap,
    cache::BitmapCache,
    key::BitmapSource,
    paint::{PlacedBitmap, paint},
};
pub use formats::{
    color_key::ColorKey,
    encode::{PictureFormat, encode_picture},
    font::{Font, FontSpec},
};
pub use look::{Align, Look, Pose, Shape, Style, Text};
pub use mask::Mask;
pub use sprite::{Sprite, spec::SpriteSpec};
