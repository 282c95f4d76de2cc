// Copies what changed in the picture to the canvas.

/** @import { Picture, Rect } from "../stream/picture.js" */

/** With more rectangles than this waiting, the whole picture is painted. */
const MAX_WAITING = 4096;
/** Each copy to the canvas has a fixed cost, so more than this many are made as one. */
const MAX_COPIES = 24;

export class Painter {
  #canvas;
  #context;
  /** @type {ImageData | undefined} */
  #image;
  /** @type {Picture | undefined} */
  #picture;
  /** @type {Rect[] | "all"} */
  #waiting = [];

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    canvas.addEventListener("contextrestored", () => this.#image && this.#context.putImageData(this.#image, 0, 0));
  }

  /** @param {Rect[]} rects */
  damage(rects) {
    const waiting = this.#waiting;
    this.#waiting = waiting === "all" || waiting.length + rects.length > MAX_WAITING ? "all" : waiting.concat(rects);
  }

  /**
   * @param {Picture} picture
   * @returns {Rect[]} What it painted.
   */
  paint(picture) {
    const { width, height, pixels, opaque } = picture;
    if (this.#canvas.width !== width || this.#canvas.height !== height) Object.assign(this.#canvas, { width, height });
    if (!this.#image || picture !== this.#picture || opaque !== (this.#image.data.buffer === pixels.buffer)) {
      // Opaque pixels are the same with either kind of alpha, so the canvas can take them as they are.
      this.#image = opaque ? new ImageData(new Uint8ClampedArray(pixels.buffer), width) : new ImageData(width, height);
      this.#picture = picture;
      this.#waiting = "all";
    }
    const whole = [{ x: 0, y: 0, width, height }];
    const rects = this.#waiting === "all" || area(this.#waiting) > width * height ? whole : this.#waiting;
    this.#waiting = [];
    const straight = new Int32Array(this.#image.data.buffer);
    if (!opaque) for (const rect of rects) straighten(picture, straight, rect);
    for (const rect of rects.length > MAX_COPIES ? whole : rects) {
      this.#context.putImageData(this.#image, 0, 0, rect.x, rect.y, rect.width, rect.height);
    }
    return rects;
  }
}

/** @param {Rect[]} rects */
const area = (rects) => rects.reduce((sum, rect) => sum + rect.width * rect.height, 0);

/**
 * A canvas takes straight alpha, and the picture's is premultiplied.
 * @param {Picture} picture
 * @param {Int32Array} straight
 * @param {Rect} rect
 */
function straighten({ pixels, width }, straight, rect) {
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
