// Copies the dirty rectangles of the decoded picture to the canvas.

/** @import { Decoder, Rect } from "../stream/decoder.js" */

/** If more dirty rectangles than this accumulate between two paints, the whole picture is painted. */
const MAX_DIRTY_RECTS = 4096;
/** Each copy to the canvas has a fixed cost, which is about that of copying this many pixels. */
const COPY_OVERHEAD_PIXELS = 8192;

export class Painter {
  #canvas;
  #context;
  /** @type {Rect[] | "all"} */
  #dirty = [];

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  }

  /** @param {Rect[] | "all"} rects */
  addDirty(rects) {
    const dirty = this.#dirty;
    const isAll = dirty === "all" || rects === "all" || dirty.length + rects.length > MAX_DIRTY_RECTS;
    this.#dirty = isAll ? "all" : dirty.concat(rects);
  }

  /**
   * @param {Decoder} decoder
   * @param {{ width: number, height: number }} size Of the decoder's picture.
   * @returns {Rect[]} The rectangles that were painted.
   */
  paint(decoder, { width, height }) {
    if (this.#canvas.width !== width || this.#canvas.height !== height) {
      Object.assign(this.#canvas, { width, height });
      this.#dirty = "all";
    }
    // A new picture is dirty all over, so the rectangles of an earlier picture of another size are never copied.
    const rects =
      this.#dirty === "all" || cost(this.#dirty) >= width * height ? [{ x: 0, y: 0, width, height }] : this.#dirty;
    this.#dirty = [];
    for (const rect of rects) decoder.copyTo(this.#context, rect);
    return rects;
  }
}

/** @param {Rect[]} rects */
const cost = (rects) => rects.reduce((sum, rect) => sum + rect.width * rect.height + COPY_OVERHEAD_PIXELS, 0);
