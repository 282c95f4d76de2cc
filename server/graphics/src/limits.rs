//! The limits of sprites, fonts, text and bitmaps.

/// Characters in an object's text.
pub const TEXT_CHARACTERS: usize = 10_000;
/// Spans in an object's text.
pub(crate) const TEXT_SPANS: usize = 1_000;
/// The height of a line, as a multiple of the size of its letters.
pub(crate) const LINE_HEIGHT: f64 = 10.0;
/// Bytes of the distinct colour glyphs and inline sprites of one text.
pub(crate) const TEXT_PICTURE_BYTES: usize = 32 << 20;
/// Bytes of the font in a WOFF or WOFF2 file.
pub(crate) const UNPACKED_FONT_BYTES: u64 = 64 << 20;
/// Points of a glyph's outline. A glyph with more is broken, and is left out.
pub(crate) const GLYPH_POINTS: usize = 8_192;
/// Fills, clips and layers of a colour glyph.
pub(crate) const COLOR_GLYPH_STEPS: usize = 4_096;
/// Points of all the outlines of a colour glyph.
pub(crate) const COLOR_GLYPH_POINTS: usize = 1 << 18;
/// Pixels along one side of a glyph's image, or of an inline sprite as viewers get it.
pub(crate) const GLYPH_IMAGE_SIDE: u32 = 1_024;
/// Frames of one sprite.
pub(crate) const SPRITE_FRAMES: usize = 16_384;
/// Pixels along one side of a sprite.
pub const SPRITE_SIDE: u32 = 32_768;
/// Bytes of the frames of one sprite, as they are kept once it is decoded.
pub(crate) const SPRITE_BYTES: usize = 768 << 20;
/// Pixels of a still image whose decoder needs all of it in memory.
pub(crate) const WHOLE_IMAGE_PIXELS: u64 = 1 << 28;
/// Pixels of a sprite that is saved as a BMP, which is not compressed.
pub(crate) const BMP_PIXELS: u64 = 1 << 27;
/// Tiles of one sprite that stay uncompressed after they are painted on. Every level of a 4K canvas fits.
pub(crate) const PLAIN_TILES: usize = 192;
/// Pixels in all frames of a sheet or an atlas. The first release had this limit for animations too.
pub(crate) const SPRITE_PIXELS: u64 = 1 << 27;
/// Pixels in all frames of an animation, once it is scaled.
pub(crate) const ANIMATION_PIXELS: u64 = 1 << 29;
/// Pixels in all frames of an animated file.
pub(crate) const DECODED_PIXELS: u64 = 1 << 31;
/// Frames in all the named animations of a sprite, each as often as it occurs.
pub(crate) const ANIMATION_STEPS: usize = 65_536;
/// Characters in the name of a frame or an animation.
pub(crate) const LABEL_CHARACTERS: usize = 256;
/// Images of one atlas.
pub(crate) const ATLAS_PAGES: usize = 64;
/// Bytes of the documents of one atlas.
pub(crate) const ATLAS_BYTES: usize = 16 << 20;
/// Cels, layers, tags and other chunks of an Aseprite file.
pub(crate) const ASEPRITE_CELS: usize = 1 << 18;
/// Levels of nesting of an Aseprite file's groups.
pub(crate) const ASEPRITE_DEPTH: usize = 32;
/// Pixels that drawing all frames of an Aseprite file touches.
pub(crate) const ASEPRITE_WORK: u64 = 1 << 30;
/// Pixels of the images in an SVG that are checked, and converted if need be.
pub(crate) const SVG_IMAGE_PIXELS: u64 = 1 << 25;
/// Bytes of an SVG file.
pub(crate) const SVG_BYTES: usize = 16 << 20;
/// Elements of an SVG once its references are expanded. Long ones count as several.
pub(crate) const SVG_ELEMENTS: u32 = 250_000;
/// Levels of nesting of an SVG's elements and references.
pub(crate) const SVG_DEPTH: u32 = 64;
/// The work of drawing an SVG. One unit is one pixel filled with a flat colour.
pub(crate) const SVG_WORK: f64 = 5e8;
/// The work of drawing an SVG in bands, each of which counts as if all the elements lay in it.
pub(crate) const SVG_BANDED_WORK: f64 = 8.0 * SVG_WORK;
/// Pixels of the intermediate layers that drawing an SVG holds at once.
pub(crate) const SVG_LAYER_PIXELS: f64 = 1e8;
/// How far from 0,0 the stroke of a curve in an SVG may reach, in its own units and in pixels.
pub(crate) const SVG_STROKE_REACH: f64 = 1e6;
/// Fonts that are searched for a character which the chosen font lacks. The first in order of name are used.
pub(crate) const FALLBACK_FONTS: usize = 256;
/// Stops of one gradient.
pub(crate) const GRADIENT_STOPS: usize = 256;
/// Lengths in a `dash`.
pub(crate) const DASH_LENGTHS: usize = 32;
/// Dashes of one shape.
pub(crate) const DASHES: usize = 10_000;
/// Bytes of the data of a `path`.
pub(crate) const PATH_BYTES: usize = 1 << 20;
/// The length of the outlines of one text or shape, in pixels as drawn.
pub(crate) const OUTLINE_PIXELS: f64 = 2e7;
/// Pixels of the bitmaps that one request paints onto a sprite, and again of the tiles that they touch.
pub(crate) const PAINT_PIXELS: u64 = 1 << 28;
/// Pixels of a frame that is kept as a plain image. A larger one is a pyramid of tiles.
pub(crate) const PLAIN_IMAGE_PIXELS: u64 = 1_000_000;
/// Pixels along one side of a line, a polygon or a tiled frame, and across a text, after its scale.
pub(crate) const LARGE_LOOK_SIDE: u32 = 65_536;
/// Pixels along one side of the rectangle of a group's member.
pub(crate) const MEMBER_SIDE: u32 = 1 << 20;
/// Pixels in the rectangle of a member that its groups enlarge, past which it collides by that rectangle.
pub(crate) const MEMBER_MASK_PIXELS: u64 = 1 << 22;
/// Columns, and rows, of a tile map.
pub const MAP_SIDE_CELLS: u32 = 65_536;
/// Cells of a tile map.
pub const MAP_CELLS: u64 = 1 << 26;
/// Pixels along one side of a tile map, before and after its scale.
pub(crate) const MAP_SIDE: u32 = 1 << 20;
/// Different cells in one tile map, and sprites that it names.
pub(crate) const MAP_TILES: usize = 16_384;
/// Bytes of the images of those cells.
pub(crate) const MAP_IMAGE_BYTES: usize = 128 << 20;
/// The most cells that are written as a list. An export packs more, and a read of the object leaves them out.
pub(crate) const LISTED_CELLS: u64 = 4_096;
/// The summed [`crate::Bitmap::weight`] of the distinct bitmaps that a world's objects hold at one time.
pub const LOOKS_WEIGHT: u64 = 1 << 30;
/// Bytes of recent unrotated bitmaps that a world keeps for reuse.
pub(crate) const CACHED_UPRIGHT_BYTES: usize = 4 << 20;
/// Bytes of recent rotated bitmaps that a world keeps for reuse.
pub(crate) const CACHED_ROTATED_BYTES: usize = 24 << 20;
/// Bytes of colour glyphs and inline sprites that a world keeps for reuse.
pub(crate) const CACHED_PICTURE_BYTES: usize = 16 << 20;
/// Weights and slants of fonts that a world keeps for reuse.
pub(crate) const CACHED_FACES: usize = 256;
/// Shaping plans that a world keeps for reuse. Each font, script and direction needs its own.
pub(crate) const CACHED_SHAPE_PLANS: usize = 32;
