// Decodes frames of the `sprites` codec. A frame edits a list of items (positioned images), and the tiles in which an
// item changed are repainted.

import { Item, Blit } from "./item.js";
import { MAX_ELAPSED, MAX_ITEMS, MAX_STEPS } from "./limits.js";
import { BitReader, ensure } from "./reader.js";

/** @import { Edges, Picture } from "./picture.js" */
/** @import { Reader } from "./reader.js" */
/** @import { Slots } from "./slots.js" */
/** @import { Surface } from "./surface.js" */

const ORIGIN = { x: 0, y: 0 };
const EMPTY_VIEW = { x: 0, y: 0, width: 0, height: 0 };

export class SpritesCodec {
  #view = { ...EMPTY_VIEW };
  #worldSize = [0, 0];
  /** @type {{ slot: number } | number} An image or a colour. */
  #background = 0;
  /** @type {Item[]} Back to front. */
  #items = [];
  /** @type {Blit[]} Where the items that this frame removed are still drawn. */
  #removed = [];
  /** Whether a step of this frame reset the state, in which case the whole picture is repainted. */
  #wasReset = false;
  /** Swapped with each item's blit in turn, to avoid an allocation for each item and frame. */
  #spareBlit = new Blit();

  /**
   * @param {Reader} body
   * @param {Slots} slots
   * @param {Surface} surface
   * @returns The dirty rectangles.
   */
  decode(body, slots, surface) {
    const bits = new BitReader(body.take(body.remaining));
    for (let steps = 1; steps === 1 || !bits.isAtEnd; steps++) {
      ensure(steps <= MAX_STEPS, "it has too many steps");
      this.#step(bits);
      bits.skipPadding();
    }
    this.#markChanges(slots, surface);
    const dirty = surface.restoreBackground();
    for (const { blit } of this.#items) {
      surface.draw(/** @type {Picture} */ (blit.image), blit.x, blit.y, blit.opacity, blit);
    }
    return dirty;
  }

  /** @param {BitReader} bits */
  #step(bits) {
    if (bits.flag()) {
      this.#wasReset = true;
      [this.#items, this.#view, this.#worldSize, this.#background] = [[], { ...EMPTY_VIEW }, [0, 0], 0];
    }
    const elapsed = bits.u(0);
    ensure(elapsed <= MAX_ELAPSED, "too many ticks have passed");
    if (bits.flag()) this.#readViewState(bits);
    this.#edit(bits, elapsed);
  }

  /** @param {BitReader} bits */
  #readViewState(bits) {
    const view = this.#view;
    [view.x, view.y] = [(view.x + bits.s(2)) | 0, (view.y + bits.s(2)) | 0];
    if (bits.flag()) [view.width, view.height, ...this.#worldSize] = [bits.u(8), bits.u(8), bits.u(8), bits.u(8)];
    if (!bits.flag()) return;
    const colour = () => bits.bits(8) | (bits.bits(8) << 8) | (bits.bits(8) << 16) | (bits.bits(8) << 24);
    this.#background = bits.flag() ? { slot: bits.u(3) } : colour();
  }

  /** @type {(bits: BitReader, elapsed: number) => void} */
  #edit(bits, elapsed) {
    const old = this.#items;
    /** @type {Item[]} */
    const items = (this.#items = []);
    const edges = { left: 0, top: 0, right: 0, bottom: 0 };
    let next = 0;

    /** @param {number} count */
    const takeOld = (count) => {
      ensure(count <= old.length - next, "an edit lies beyond the items");
      return old.slice(next, (next += count));
    };
    /** @param {number} count */
    const keep = (count) => {
      for (const item of takeOld(count)) {
        item.x.predict(elapsed);
        item.y.predict(elapsed);
        items.push(item);
      }
    };
    /** @param {Item} item */
    const move = (item) => {
      item.x.move(bits, elapsed);
      item.y.move(bits, elapsed);
      items.push(item);
    };

    const count = bits.u(0);
    const order = count > 0 ? bits.bits(4) : 0;
    for (let index = 0; index < count; index++) {
      keep(bits.u(order));
      const code = bits.ones(3);
      if (code === 0) move(takeOld(1)[0]);
      else if (code === 1) move(restyle(takeOld(1)[0], bits, edges));
      else if (code === 2) items.push(this.#readItem(bits, edges));
      else this.#remove(takeOld(bits.u(0) + 1));
      ensure(items.length <= MAX_ITEMS, "it has too many items");
    }
    keep(old.length - next);
  }

  /** @type {(bits: BitReader, edges: Edges) => Item} */
  #readItem(bits, edges) {
    const item = new Item();
    item.slot = bits.u(3);
    if (bits.flag()) {
      item.opacity = bits.bits(8);
      item.readPlacement(bits, edges);
    }
    const origin = item.fixed ? ORIGIN : this.#view;
    item.x.readInitial(bits, origin.x);
    item.y.readInitial(bits, origin.y);
    return item;
  }

  /** @param {Item[]} items */
  #remove(items) {
    for (const { blit } of items) {
      if (blit.image) this.#removed.push(blit);
    }
  }

  /** @type {(slots: Slots, surface: Surface) => void} Marks the tiles of every item that changed as dirty. */
  #markChanges(slots, surface) {
    const [view, source] = [this.#view, this.#background];
    const background = typeof source === "number" ? source : slots.get(source.slot);
    const isEdited = typeof background !== "number" && slots.edits.has(background);
    const repaintAll = surface.begin(view, this.#worldSize, background, isEdited || this.#wasReset);
    const whole = { left: 0, top: 0, right: view.width, bottom: view.height };
    for (const edges of repaintAll ? [whole] : this.#removed) surface.mark(edges);
    [this.#removed, this.#wasReset] = [[], false];

    for (const item of this.#items) {
      const before = item.blit;
      const now = this.#spareBlit;
      const image = slots.get(item.slot);
      item.computeBlit(now, image, item.fixed ? ORIGIN : view, item.fixed ? whole : surface.worldArea);
      item.blit = now;
      this.#spareBlit = before;
      if (repaintAll) continue;
      if (!now.equals(before)) {
        surface.mark(before);
        surface.mark(now);
      } else if (slots.edits.size > 0) {
        const rows = slots.edits.get(image);
        if (rows)
          surface.mark({
            ...now,
            top: Math.max(now.top, now.y + rows.top),
            bottom: Math.min(now.bottom, now.y + rows.bottom),
          });
      }
    }
  }
}

/** @type {(item: Item, bits: BitReader, edges: Edges) => Item} */
function restyle(item, bits, edges) {
  if (bits.flag()) item.slot = bits.u(3);
  if (bits.flag()) item.opacity = bits.bits(8);
  if (bits.flag()) item.readPlacement(bits, edges);
  return item;
}
