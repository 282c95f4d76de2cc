//! The limits of sprites, fonts and looks.

pub(crate) use spritecast_values::limits::{COORDINATE, LOOK_SIDE};

/// Characters in an object's text.
pub const TEXT_CHARACTERS: usize = 10_000;
/// Frames of one sprite.
pub const SPRITE_FRAMES: usize = 16_384;
/// Pixels in all frames of one sprite.
pub const SPRITE_PIXELS: u64 = 1 << 27;
/// Bytes of an SVG file.
pub const SVG_BYTES: usize = 16 << 20;
/// Elements of an SVG once its references are expanded. Long ones count as several.
pub const SVG_ELEMENTS: u32 = 250_000;
/// Levels of an SVG's elements and references.
pub const SVG_DEPTH: u32 = 64;
/// The work of drawing an SVG, in pixels painted with one colour.
pub const SVG_WORK: f64 = 5e8;
/// Pixels of the layers that an SVG holds at once.
pub const SVG_LAYER_PIXELS: f64 = 1e8;
/// How far from 0,0 the stroke of a curve in an SVG may reach, in its own units and in pixels.
pub const SVG_STROKE_REACH: f64 = 1e6;
/// Fonts of a world that missing characters are looked for in: the first by name.
pub const FALLBACK_FONTS: usize = 256;
/// The length of the outlines of one text or shape, in pixels as drawn.
pub const OUTLINE_PIXELS: f64 = 2e7;
/// Pixels of the looks that one drawing stamps.
pub const PAINT_PIXELS: u64 = 1 << 28;
/// Bytes of the different looks that a world's objects have at one time.
pub const LOOK_BYTES: usize = 1 << 30;
/// Bytes of upright looks that a world keeps in case they are needed again.
pub const CACHED_UPRIGHT_BYTES: usize = 16 << 20;
/// Bytes of turned looks that a world keeps in case they are needed again.
pub const CACHED_TURNED_BYTES: usize = 96 << 20;
