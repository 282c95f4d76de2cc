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
