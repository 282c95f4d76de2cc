// Keeps the images that the server has sent, in the numbered slots by which frames refer to them.

import { MAX_SLOT_BYTES, MAX_SLOTS } from "./limits.js";
import { checkedArea, Picture } from "./picture.js";
import { ensure } from "./reader.js";

/** @import { Reader } from "./reader.js" */

export class Slots {
  /** @type {Map<number, Picture>} */
  #images = new Map();
  #bytes = 0;
  /** @type {Map<Picture, { top: number, bottom: number }>} The rows that were edited since the last frame. */
  edits = new Map();

  /** @param {number} slot */
  get(slot) {
    const image = this.#images.get(slot);
    ensure(image, "it names an empty slot");
    return image;
  }

  /** @param {Reader} reader A `forget` message. */
  forget(reader) {
    if (reader.remaining === 0) [...this.#images.keys()].forEach((slot) => this.#empty(slot));
    while (reader.remaining > 0) this.#empty(reader.uint());
  }

  /** @param {Reader} reader The content of an `images` message. */
  load(reader) {
    while (reader.remaining > 0) {
      const [slot, width] = [reader.uint(), reader.uint()];
      if (width === 0) this.#edit(this.get(slot), reader);
      else this.#fill(slot, width, reader.uint(), reader);
    }
  }

  /** @type {(slot: number, width: number, height: number, reader: Reader) => void} */
  #fill(slot, width, height, reader) {
    const area = checkedArea(width, height);
    this.#empty(slot);
    ensure(
      height > 0 && slot < MAX_SLOTS && this.#bytes + 4 * area <= MAX_SLOT_BYTES,
      "an image does not fit its slot",
    );
    this.#images.set(slot, new Picture(width, height, reader.pixels(area)));
    this.#bytes += 4 * area;
  }

  /** @type {(image: Picture, reader: Reader) => void} */
  #edit(image, reader) {
    const [first, end] = reader.spans(image.pixels);
    const { top, bottom } = this.edits.get(image) ?? { top: image.height, bottom: 0 };
    this.edits.set(image, {
      top: Math.min(top, Math.floor(first / image.width)),
      bottom: Math.max(bottom, Math.ceil(end / image.width)),
    });
  }

  /** @param {number} slot */
  #empty(slot) {
    this.#bytes -= this.#images.get(slot)?.pixels.byteLength ?? 0;
    this.#images.delete(slot);
  }
}
