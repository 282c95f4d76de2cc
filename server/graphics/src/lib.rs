//! Decodes images, SVG and fonts, lays out text, and turns sprites, text and shapes into figures and collision masks.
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
//! | `tiles` | [`Tiles`] and sprites | a [`TileMap`] |
//! | `bitmap` | any of these in a [`Pose`] | a cached [`Bitmap`]: its rectangle, its [`Mask`], and its figure for a display list |
//!
//! Drawing a bitmap gives the same bits on every machine.
//!
//! This crate is internal to `spritecast-server`, and not a stable interface. It may not touch objects, worlds,
//! sockets, files or clocks.

mod bitmap;
mod color_stop;
mod formats;
pub mod limits;
mod look;
mod mask;
mod paint;
mod panic;
mod path_data;
mod rect_size;
mod rich_text;
mod sprite;
mod stroke_style;
mod text;
mod tiles;
mod transform;
mod typography;
mod vector;

pub use bitmap::{
    Bitmap,
    cache::BitmapCache,
    display::{LookFigure, Placement, set_size_and_angle},
    key::BitmapSource,
    paint::{PlacedBitmap, paint_bitmaps, paint_cost},
};
pub use formats::{
    atlas::AtlasSpec,
    color_key::ColorKey,
    encode::{PictureFormat, encode_banded, encode_picture},
    font::{Font, FontSpec},
    pixels::Reserve,
};
pub use look::{Align, ArcShape, Look, Pose, Shape, Style};
pub use mask::Mask;
pub use paint::{Gradient, Paint};
pub use path_data::PathData;
pub use rich_text::{Span, Text};
pub use sprite::{
    Sprite,
    frame::FrameImage,
    names::{FrameRef, Label},
    pyramid::{Pyramid, TileQuery},
    source::LoadContext,
    spec::{AnimationSpec, FrameCount, FrameDuration, Looping, SpriteSpec},
    timeline::Timeline,
};
pub use stroke_style::{Cap, Dash};
pub use text::TextRules;
pub use tiles::{
    cell::Cell,
    cell_cache::CellCache,
    cells::Cells,
    look::Tiles,
    map::TileMap,
    packed::{Compression, PackedCells, PackedReader},
    solids::TileSolids,
};
pub use transform::affine::Affine;
pub use typography::{LetterSpacing, LineCount, LineHeight, Weight};
