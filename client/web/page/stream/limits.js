// The size limits of the stream, from docs/protocol.md. The decoder rejects a stream that exceeds one.

export const MAX_SIDE = 16384;
export const MAX_PIXELS = 2 ** 26;
export const MAX_BODY_BYTES = 320 * 2 ** 20;
export const MAX_SLOTS = 65536;
export const MAX_SLOT_BYTES = 320 * 2 ** 20;
export const MAX_ITEMS = 2 ** 20;
export const MAX_STEPS = 256;
export const MAX_ELAPSED = 65535;
export const MAX_OVERDRAW = 2 ** 32;
export const MAX_SHAPES = 65536;

/** @param {number} picturePixels */
export const maxShapePixels = (picturePixels) => 4 * picturePixels + 2 ** 20;
