// Copies the dirty rectangles of the decoded picture to the canvas.

/** @import { Picture, Rect } from "../stream/picture.js" */

/** If more dirty rectangles than this accumulate between two paints, the whole picture is painted. */
const MAX_DIRTY_RECTS = 4096;
/** Each copy to the canvas has a fixed cost, so more rectangles than this are replaced by one full copy. */
const MAX_COPIES = 24;

export class Painter {
  #canvas;
  #context;
  /** @type {ImageData | undefined} */
  #image;
  /** @type {Picture | undefined} */
  #picture;
  /** @type {Rect[] | "all"} */
  #dirty = [];

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    canvas.addEventListener("contextrestored", () => this.#image && this.#context.putImageData(this.#image, 0, 0));
  }

  /** @param {Rect[]} rects */
  addDirty(rects) {
    const dirty = this.#dirty;
    this.#dirty = dirty === "all" || dirty.length + rects.length > MAX_DIRTY_RECTS ? "all" : dirty.concat(rects);
  }

  /**
   * @param {Picture} picture
   * @returns {Rect[]} The rectangles that were painted.
   */
  paint(picture) {
    const { width, height, pixels, opaque } = picture;
    if (this.#canvas.width !== width || this.#canvas.height !== height) Object.assign(this.#canvas, { width, height });
    if (!this.#image || picture !== this.#picture || opaque !== (this.#image.data.buffer === pixels.buffer)) {
      // Opaque pixels are the same with either kind of alpha, so the canvas can take them as they are.
      this.#image = opaque ? new ImageData(new Uint8ClampedArray(pixels.buffer), width) : new ImageData(width, height);
      this.#picture = picture;
      this.#dirty = "all";
    }
    const whole = [{ x: 0, y: 0, width, height }];
    const rects = this.#dirty === "all" || area(this.#dirty) > width * height ? whole : this.#dirty;
    this.#dirty = [];
    const straight = new Int32Array(this.#image.data.buffer);
    if (!opaque) for (const rect of rects) unpremultiply(picture, straight, rect);
    for (const rect of rects.length > MAX_COPIES ? whole : rects) {
      this.#context.putImageData(this.#image, 0, 0, rect.x, rect.y, rect.width, rect.height);
    }
    return rects;
  }
}

/** @param {Rect[]} rects */
const area = (rects) => rects.reduce((sum, rect) => sum + rect.width * rect.height, 0);

/**
 * Converts a rectangle of the picture from premultiplied alpha to the straight alpha that a canvas takes.
 * @param {Picture} picture
 * @param {Int32Array} straight
 * @param {Rect} rect
 */
function unpremultiply({ pixels, width }, straight, rect) {
  for (let y = rect.y; y < rect.y + rect.height; y++) {
    for (let at = y * width + rect.x, end = at + rect.width; at < end; at++) {
      const pixel = pixels[at];
      straight[at] = pixel >> 24 === -1 || pixel === 0 ? pixel : divideByAlpha(pixel);
    }
  }
}

/** @param {number} pixel */
function divideByAlpha(pixel) {
  const alpha = pixel >>> 24;
  let straight = alpha << 24;
  for (let shift = 0; shift < 24; shift += 8) {
    straight |= Math.min(255, (((pixel >> shift) & 255) * 255 + (alpha >> 1)) / alpha) << shift;
  }
  return straight;
}
