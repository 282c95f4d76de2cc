//! The bounds that an encoder keeps and a decoder enforces. `docs/protocol.md` lists them.

const MIB: u64 = 1 << 20;

/// A body after joining its parts, and again after decompressing it.
pub(crate) const MAX_BODY_BYTES: u64 = 320 * MIB;

/// Slots are numbered below this.
pub(crate) const MAX_SLOTS: u64 = 65_536;
/// The pixels of all of a viewer's slots.
pub(crate) const MAX_SLOT_BYTES: u64 = 320 * MIB;
/// Images that no item shows, which a viewer keeps in case they come back.
pub(crate) const MAX_IDLE_BYTES: u64 = 64 * MIB;
pub(crate) const MAX_IDLE_SLOTS: u64 = 16_384;
/// Images that one frame shows.
pub(crate) const MAX_LIVE_BYTES: u64 = 256 * MIB;
pub(crate) const MAX_LIVE_SLOTS: u64 = MAX_SLOTS - MAX_IDLE_SLOTS;

/// The items of a `sprites` frame, or the copies of a `pixels` frame.
pub(crate) const MAX_ITEMS: u64 = 1 << 20;
/// The pixels that drawing them may touch.
pub(crate) const MAX_OVERDRAW: u64 = 1 << 32;

/// The steps of a `sprites` frame.
pub(crate) const MAX_STEPS: u64 = 256;
/// The ticks that one step predicts over.
pub(crate) const MAX_ELAPSED: u64 = 65_535;

/// The shapes of a `pixels` frame.
pub(crate) const MAX_SHAPES: u64 = 65_536;

/// The pixels of all those shapes, for a picture of `area`.
pub(crate) const fn max_shape_pixels(area: u64) -> u64 {
    4 * area + (1 << 20)
}
