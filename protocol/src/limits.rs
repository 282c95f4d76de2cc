//! The bounds that an encoder keeps and a decoder enforces. `docs/protocol.md` lists them.

const MIB: u64 = 1 << 20;

/// Bytes of a message's body after its parts are joined, and again after it is decompressed.
pub(crate) const MAX_BODY_BYTES: u64 = 320 * MIB;

/// A viewer's image slots are numbered below this.
pub(crate) const MAX_SLOTS: u64 = 65_536;
/// Bytes of the images in all of a viewer's slots.
pub(crate) const MAX_SLOT_BYTES: u64 = 320 * MIB;
/// Bytes of the images that no item shows, which a viewer keeps in case they are needed again.
pub(crate) const MAX_UNUSED_BYTES: u64 = 64 * MIB;
/// How many such images a viewer keeps.
pub(crate) const MAX_UNUSED_SLOTS: u64 = 16_384;
/// Bytes of the images that one frame shows.
pub(crate) const MAX_LIVE_BYTES: u64 = 256 * MIB;
/// How many images one frame shows.
pub(crate) const MAX_LIVE_SLOTS: u64 = MAX_SLOTS - MAX_UNUSED_SLOTS;

/// The items of a `sprites` frame, or the copies of a `pixels` frame.
pub(crate) const MAX_ITEMS: u64 = 1 << 20;
/// The pixels that drawing one frame's items or copies may touch.
pub(crate) const MAX_OVERDRAW: u64 = 1 << 32;

/// The steps of a `sprites` frame.
pub(crate) const MAX_STEPS: u64 = 256;
/// The ticks that one step predicts over.
pub(crate) const MAX_ELAPSED: u64 = 65_535;

/// The shapes of a `pixels` frame.
pub(crate) const MAX_SHAPES: u64 = 65_536;

/// The pixels in all shapes of a `pixels` frame, for a picture of `area` pixels.
pub(crate) const fn max_shape_pixels(area: u64) -> u64 {
    4 * area + (1 << 20)
}

/// Pixels along one side of the picture that a viewer asks for.
pub const MAX_PICTURE_SIDE: u32 = 16_384;
/// Pixels in the picture that a viewer asks for.
pub const MAX_PICTURE_PIXELS: u64 = 36_000_000;
/// The largest view of a viewer that names none.
pub const DEFAULT_VIEW: [u32; 2] = [1920, 1080];
/// A window shows the whole of a world that has at most this many pixels a side.
pub(crate) const MAX_AUTO_SIDE: u32 = 4_096;

/// The items of a `vector` frame. A group takes two beside its members.
pub(crate) const MAX_VECTOR_ITEMS: u64 = 1 << 22;
/// Groups and clips that are open at once.
pub(crate) const MAX_GROUP_DEPTH: usize = 96;
/// Bytes of the distinct drawings and mosaics in a `vector` frame, as an encoder counts them. A decoder allows twice
/// as many, since it may hold equal ones more than once.
pub(crate) const MAX_FIGURE_BYTES: u64 = 128 * MIB;
/// Layers of one drawing, or of one glyph.
pub(crate) const MAX_LAYERS: u64 = 4_096;
/// Points of one path or glyph, glyphs of one run, runs of one layer, and tiles of one mosaic.
pub(crate) const MAX_ELEMENTS: u64 = 1 << 20;
/// Stops of one gradient.
pub(crate) const MAX_STOPS: u64 = 256;
/// Pixels along one side of a glyph's image.
pub(crate) const MAX_GLYPH_SIDE: u32 = 1_024;
/// Pixels along one side of a mosaic.
pub(crate) const MAX_MOSAIC_SIDE: u32 = 1 << 16;
/// Pixels along one side of a grid.
pub(crate) const MAX_GRID_SIDE: u32 = 1 << 20;
/// Chunks of one grid.
pub const MAX_GRID_CHUNKS: u64 = 16_384;
/// Entries of one grid's palette.
pub const MAX_PALETTE: usize = 16_384;

/// The work of drawing one frame. A pixel that is painted, sampled or blended counts as one.
pub(crate) const MAX_DRAW_WORK: u64 = 1 << 33;
/// The straight edges that one layer is flattened into.
pub(crate) const MAX_EDGES: usize = 1 << 22;
/// The rasters of one frame may take as many bytes as this many pictures, or as the cache of rasters may. Past that, what
/// has been drawn so far is merged into one picture.
pub(crate) const MAX_RASTER_PICTURES: usize = 3;
/// Bytes that the run-length encoded images of a frame may add when `pixels` or `sprites` expands them. Past that, the
/// frame is one picture.
pub(crate) const MAX_EXPANDED_BYTES: u64 = 48 * MIB;
/// Bytes of the pictures of all groups that are open at once.
pub(crate) const MAX_GROUP_BYTES: u64 = 1 << 30;
/// Bytes of rasterised items that a viewer keeps for later frames.
pub const RASTER_CACHE_BYTES: usize = 64 << 20;
