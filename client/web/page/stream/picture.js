// A buffer of premultiplied RGBA pixels, and source-over compositing in integer arithmetic.

import { MAX_PIXELS, MAX_SIDE } from "./limits.js";
import { ensure } from "./reader.js";

/** @typedef {{ x: number, y: number, width: number, height: number }} Rect */
/** @typedef {{ left: number, top: number, right: number, bottom: number }} Edges */

/** Masks two channels of a pixel (red and blue, or green and alpha), so that one operation handles both. */
const LANES = 0x00ff00ff;

/**
 * @param {number} width
 * @param {number} height
 */
export function checkedArea(width, height) {
  ensure(width <= MAX_SIDE && height <= MAX_SIDE && width * height <= MAX_PIXELS, "a picture is too large");
  return width * height;
}

export class Picture {
  /** Set if every pixel is known to be opaque. */
  opaque = false;

  /**
   * @param {number} width
   * @param {number} height
   * @param {Int32Array<ArrayBuffer>} pixels Row by row, with red in the lowest byte.
   */
  constructor(width, height, pixels = new Int32Array(checkedArea(width, height))) {
    this.width = width;
    this.height = height;
    this.pixels = pixels;
  }

  /**
   * Draws `image` with its top-left corner at `x`, `y`, clipped to the four edges. The edges must lie inside both the
   * image and this picture.
   * @param {Picture} image
   * @param {number} x
   * @param {number} y
   * @param {number} opacity
   * @param {number} left
   * @param {number} top
   * @param {number} right
   * @param {number} bottom
   */
  draw(image, x, y, opacity, left, top, right, bottom) {
    const target = this.pixels;
    const source = image.pixels;
    for (let row = top; row < bottom; row++) {
      let from = (row - y) * image.width + left - x;
      let at = row * this.width + left;
      const end = at + right - left;
      if (opacity === 255) {
        for (; at < end; at++, from++) {
          const pixel = source[from];
          if (pixel >> 24 === -1) target[at] = pixel;
          else if (pixel !== 0) target[at] = over(pixel, target[at]);
        }
      } else {
        for (; at < end; at++, from++) target[at] = over(fade(source[from], opacity), target[at]);
      }
    }
  }

  /**
   * @param {Picture} source A picture of the same size, from which `rect` is copied.
   * @param {Rect} rect
   */
  copy(source, { x, y, width, height }) {
    const [to, from, stride] = [this.pixels, source.pixels, this.width];
    if (width === stride) return to.set(from.subarray(y * stride, (y + height) * stride), y * stride);
    for (let start = y * stride + x, rows = height; rows > 0; rows--, start += stride) {
      // Creating a subarray costs about as much as copying 64 pixels one by one.
      if (width > 64) to.set(from.subarray(start, start + width), start);
      else for (let at = start, end = start + width; at < end; at++) to[at] = from[at];
    }
  }
}

/**
 * Multiplies two channels by `factor / 255`, rounded as the protocol's `mul` is.
 * @param {number} lanes
 * @param {number} factor
 */
function scale(lanes, factor) {
  const product = (Math.imul(lanes, factor) + 0x00800080) | 0;
  return ((product + ((product >>> 8) & LANES)) >>> 8) & LANES;
}

/** @param {number} lanes Two sums of up to nine bits, each of which is clamped to 255. */
const saturate = (lanes) => (lanes | ((lanes & 0x01000100) - ((lanes >>> 8) & 0x00010001))) & LANES;

/**
 * @param {number} pixel
 * @param {number} opacity
 */
const fade = (pixel, opacity) => scale(pixel & LANES, opacity) | (scale((pixel >>> 8) & LANES, opacity) << 8);

/**
 * @param {number} source
 * @param {number} target
 */
function over(source, target) {
  const inverseAlpha = ~source >>> 24;
  const low = (source & LANES) + scale(target & LANES, inverseAlpha);
  const high = ((source >>> 8) & LANES) + scale((target >>> 8) & LANES, inverseAlpha);
  return saturate(low) | (saturate(high) << 8);
}
