// The picture that both codecs draw into. It tracks which tiles are dirty, and confines drawing to those.

import { MAX_OVERDRAW } from "./limits.js";
import { Picture } from "./picture.js";
import { ensure } from "./reader.js";

/** @import { Edges, Rect } from "./picture.js" */

const TILE_BITS = 4;
const TILE = 1 << TILE_BITS;

export class Surface {
  picture = new Picture(0, 0);
  /** @type {Rect} */
  view = { x: 0, y: 0, width: 0, height: 0 };
  worldSize = [0, 0];
  /** @type {Edges} The part of the picture that lies in the world. */
  worldArea = { left: 0, top: 0, right: 0, bottom: 0 };
  /** For each tile, 1 if it is marked as dirty in this frame. */
  tiles = new Uint8Array(0);
  #columns = 0;
  /** The background alone, rendered at the size of the picture. */
  #backdrop = new Picture(0, 0);
  /** @type {Picture | number | undefined} */
  #background;
  #drawnPixels = 0;

  /**
   * Begins a frame, with no tile marked unless the size is new.
   * @param {Rect} view
   * @param {number[]} worldSize
   * @param {Picture | number} background An image or a colour.
   * @param {boolean} isStale Renders the background again, even if it is the same image or colour.
   * @returns {boolean} Whether the view, the world's size or the background has changed.
   */
  begin(view, worldSize, background, isStale) {
    const { x, y, width, height } = view;
    ensure(width > 0 && height > 0, "the view is empty");
    const resized = width !== this.view.width || height !== this.view.height;
    const moved =
      x !== this.view.x || y !== this.view.y || worldSize.some((side, axis) => side !== this.worldSize[axis]);
    if (resized) {
      [this.picture, this.#backdrop] = [new Picture(width, height), new Picture(width, height)];
      this.#columns = Math.ceil(width / TILE);
      this.tiles = new Uint8Array(this.#columns * Math.ceil(height / TILE));
    }
    this.tiles.fill(resized ? 1 : 0);
    this.#drawnPixels = 0;
    if (!resized && !moved && !isStale && background === this.#background) return false;
    [this.view, this.worldSize, this.#background] = [{ ...view }, [...worldSize], background];
    const clamp = (/** @type {number} */ edge, /** @type {number} */ max) => Math.max(0, Math.min(edge, max));
    this.worldArea = {
      left: clamp(-x, width),
      top: clamp(-y, height),
      right: clamp(worldSize[0] - x, width),
      bottom: clamp(worldSize[1] - y, height),
    };
    this.#paintBackdrop(typeof background === "number" ? new Picture(1, 1, Int32Array.of(background)) : background);
    return true;
  }

  /** @param {Picture} pattern */
  #paintBackdrop(pattern) {
    const { pixels, width, height } = this.#backdrop;
    const { left, top, right, bottom } = this.worldArea;
    const isWhole = right - left === width && bottom - top === height;
    if (!isWhole) pixels.fill(0);
    let alphas = -1;
    for (let row = top; row < bottom; row++) {
      const [start, end, above] = [row * width + left, row * width + right, pattern.height * width];
      if (row - top >= pattern.height) {
        pixels.copyWithin(start, start - above, end - above);
        continue;
      }
      const line = ((row + this.view.y) % pattern.height) * pattern.width;
      for (let at = start, column = (left + this.view.x) % pattern.width; at < end; at++) {
        alphas &= pixels[at] = pattern.pixels[line + column];
        if (++column === pattern.width) column = 0;
      }
    }
    // Whatever is drawn over an opaque pixel leaves it opaque.
    this.picture.opaque = isWhole && alphas >> 24 === -1;
  }

  /** @param {Edges} edges An area inside the picture, whose tiles are marked as dirty. */
  mark({ left, top, right, bottom }) {
    if (left >= right || top >= bottom) return;
    const tiles = this.tiles;
    for (let row = top >> TILE_BITS; row << TILE_BITS < bottom; row++) {
      for (let column = left >> TILE_BITS; column << TILE_BITS < right; column++)
        tiles[row * this.#columns + column] = 1;
    }
  }

  /** Restores the background in the marked tiles, and returns those tiles as rectangles. */
  restoreBackground() {
    const dirty = this.#markedRects();
    for (const rect of dirty) this.picture.copy(this.#backdrop, rect);
    return dirty;
  }

  /** The horizontal runs of marked tiles. A run is merged with one of the same extent directly above it. */
  #markedRects() {
    const [tiles, columns, { width, height }] = [this.tiles, this.#columns, this.picture];
    /** @type {Rect[]} */
    const rects = [];
    /** @type {(Rect | undefined)[]} The last rectangle that starts in each column. */
    const open = new Array(columns).fill(undefined);
    for (let y = 0, line = 0; y < height; y += TILE, line += columns) {
      for (let column = 0; column < columns; column++) {
        if (tiles[line + column] === 0) continue;
        const first = column;
        while (column < columns && tiles[line + column] === 1) column++;
        const x = first * TILE;
        const run = { x, y, width: Math.min(column * TILE, width) - x, height: Math.min(TILE, height - y) };
        const above = open[first];
        if (above?.width === run.width && above.y + above.height === y) above.height += run.height;
        else rects.push((open[first] = run));
      }
    }
    return rects;
  }

  /**
   * Draws an image whose corner is at `x`, `y`, in the marked tiles only.
   * @param {Picture} image
   * @param {number} x
   * @param {number} y
   * @param {number} opacity
   * @param {Edges} edges The clip, which must lie inside both the image and the picture.
   */
  draw(image, x, y, opacity, { left, top, right, bottom }) {
    if (left >= right || top >= bottom) return;
    ensure((this.#drawnPixels += (right - left) * (bottom - top)) <= MAX_OVERDRAW, "it draws too much");
    const tiles = this.tiles;
    const endColumn = (right + TILE - 1) >> TILE_BITS;
    for (let from = top, to; from < bottom; from = to) {
      const line = (from >> TILE_BITS) * this.#columns;
      to = Math.min(bottom, (from | (TILE - 1)) + 1);
      for (let column = left >> TILE_BITS; column < endColumn; column++) {
        if (tiles[line + column] === 0) continue;
        const start = Math.max(left, column << TILE_BITS);
        while (column < endColumn && tiles[line + column] === 1) column++;
        this.picture.draw(image, x, y, opacity, start, from, Math.min(right, column << TILE_BITS), to);
      }
    }
  }
}
