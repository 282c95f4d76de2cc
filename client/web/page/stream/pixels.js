// Decodes frames of the `pixels` codec. A frame rebuilds its dirty tiles from shapes that are copied out of the
// previous picture, and then overwrites the pixels that still differ.

import { MAX_ITEMS, MAX_SHAPES, maxShapePixels } from "./limits.js";
import { checkedArea, Picture } from "./picture.js";
import { ensure } from "./reader.js";

/** @import { Reader } from "./reader.js" */
/** @import { Slots } from "./slots.js" */
/** @import { Surface } from "./surface.js" */

const OPAQUE_BLACK = 0xff << 24;
/** A frame's shapes share one reused buffer of this many pixels. Shapes that do not fit get their own. */
const POOL_PIXELS = 1 << 20;

export class PixelsCodec {
  #pool = new Int32Array(POOL_PIXELS);

  /**
   * @param {Reader} body
   * @param {Slots} slots
   * @param {Surface} surface
   * @returns The dirty rectangles.
   */
  decode(body, slots, surface) {
    const reader = body.unpack();
    const [view, worldSize] = [reader.rect(), [reader.uint(), reader.uint()]];
    const background = reader.byte() === 0 ? reader.word() : slots.get(reader.uint());
    const previous = surface.picture;
    surface.begin(view, worldSize, background, typeof background !== "number" && slots.edits.has(background));
    const { picture, tiles } = surface;

    for (let runs = reader.uint(), end = 0; runs > 0; runs--) {
      const start = end + reader.uint();
      end = start + reader.uint();
      ensure(end <= tiles.length, "a tile lies outside the picture");
      tiles.fill(1, start, end);
    }
    const shapes = this.#extractShapes(reader, slots, previous, maxShapePixels(picture.pixels.length));
    const dirty = surface.restoreBackground();

    const copies = reader.uint();
    ensure(copies <= MAX_ITEMS, "it has too many copies");
    for (let index = 0; index < copies; index++) {
      const [shapeIndex, x, y] = [reader.uint(), reader.int(), reader.int()];
      const isStored = shapeIndex >= shapes.length;
      const shape = isStored ? slots.get(shapeIndex - shapes.length) : shapes[shapeIndex];
      const opacity = isStored ? reader.byte() : 255;
      const [right, bottom] = [Math.min(x + shape.width, picture.width), Math.min(y + shape.height, picture.height)];
      surface.draw(shape, x, y, opacity, { left: Math.max(x, 0), top: Math.max(y, 0), right, bottom });
    }
    // The residual: the pixels that the copies left wrong.
    reader.spans(picture.pixels);
    return dirty;
  }

  /** @type {(reader: Reader, slots: Slots, previous: Picture, maxPixels: number) => Picture[]} */
  #extractShapes(reader, slots, previous, maxPixels) {
    const count = reader.uint();
    ensure(count <= MAX_SHAPES, "it has too many shapes");
    const shapes = [];
    for (let used = 0; shapes.length < count;) {
      const [stencil, left, top, width, height] = [
        reader.uint(),
        reader.uint(),
        reader.uint(),
        reader.uint(),
        reader.uint(),
      ];
      const start = used;
      used += checkedArea(width, height);
      ensure(used <= maxPixels, "its shapes are too large");
      const shape = new Picture(width, height, used <= POOL_PIXELS ? this.#pool.subarray(start, used) : undefined);
      extract(shape, previous, reader.int(), reader.int());
      if (stencil > 0) applyStencil(shape, slots.get(stencil - 1), left, top);
      shapes.push(shape);
    }
    return shapes;
  }
}

/** @type {(shape: Picture, previous: Picture, x: number, y: number) => void} Copies a shape's pixels out. */
function extract({ pixels, width, height }, previous, x, y) {
  const [left, right] = [Math.max(0, -x), Math.min(width, previous.width - x)];
  const [top, bottom] = [Math.max(0, -y), Math.min(height, previous.height - y)];
  if (right - left < width || bottom - top < height) pixels.fill(OPAQUE_BLACK);
  const source = previous.pixels;
  for (let row = top; row < bottom; row++) {
    let from = (y + row) * previous.width + x + left;
    for (let at = row * width + left, end = row * width + right; at < end; at++) pixels[at] = source[from++];
  }
}

/** @type {(shape: Picture, stencil: Picture, left: number, top: number) => void} */
function applyStencil({ pixels, width, height }, stencil, left, top) {
  ensure(left + width <= stencil.width && top + height <= stencil.height, "a shape lies outside its outline");
  const source = stencil.pixels;
  for (let row = 0, at = 0; row < height; row++) {
    for (let from = (top + row) * stencil.width + left, end = at + width; at < end; at++, from++) {
      if (source[from] >> 24 !== -1) pixels[at] = source[from];
    }
  }
}
