// An item of the `sprites` codec: an image with a position, and the motion that predicts its next position.

/** @import { Edges, Picture } from "./picture.js" */
/** @import { BitReader } from "./reader.js" */

const ONE_PIXEL = 65536;

/** An item's motion along x or y. `fraction` and `velocity` (the movement per tick) are in 65,536ths of a pixel. */
class Axis {
  position = 0;
  fraction = 0;
  velocity = 0;

  /** @type {(bits: BitReader, origin: number) => void} Reads the protocol's *initial*, for a new item. */
  readInitial(bits, origin) {
    this.position = (bits.s(9) + origin) | 0;
    if (!bits.flag()) return;
    this.fraction = bits.bits(16);
    this.velocity = bits.s(15);
  }

  /** @param {number} elapsed */
  predict(elapsed) {
    const total = this.fraction + elapsed * this.velocity;
    this.position = (this.position + Math.floor(total / ONE_PIXEL)) | 0;
    this.fraction = total & (ONE_PIXEL - 1);
  }

  /** @type {(bits: BitReader, elapsed: number) => void} Predicts, then applies the protocol's *axis* correction. */
  move(bits, elapsed) {
    const before = this.position;
    this.predict(elapsed);
    if (!bits.flag()) return;
    const name = bits.flag() ? ["stop", "refine", "reverse", "explicit"][bits.bits(2)] : "extrapolate";
    this.position = ((name === "stop" ? before : this.position) + bits.s(1)) | 0;
    if (name === "extrapolate") {
      this.fraction = ONE_PIXEL / 2;
      this.velocity = elapsed === 0 ? 0 : ((((this.position - before) | 0) * ONE_PIXEL) / elapsed) | 0;
    } else if (name === "stop") {
      this.fraction = this.velocity = 0;
    } else {
      this.fraction = bits.bits(12) * 16 + 8;
      if (name === "reverse") this.velocity = -this.velocity | 0;
      if (name === "explicit") this.velocity = bits.s(15);
    }
  }
}

/** Where an item is drawn in the picture: its image's top-left corner, and the edges that the image is clipped to. */
export class Blit {
  /** @type {Picture | undefined} */
  image;
  x = 0;
  y = 0;
  opacity = 0;
  left = 0;
  top = 0;
  right = 0;
  bottom = 0;

  /** @param {Blit} other */
  equals({ image, x, y, opacity, left, top, right, bottom }) {
    const sameEdges = left === this.left && top === this.top && right === this.right && bottom === this.bottom;
    return x === this.x && y === this.y && image === this.image && opacity === this.opacity && sameEdges;
  }
}

export class Item {
  slot = 0;
  opacity = 255;
  fixed = false;
  /** @type {Edges | undefined} */
  clip;
  x = new Axis();
  y = new Axis();
  blit = new Blit();

  /**
   * Reads the protocol's *placement* field, which holds `fixed` and the clip.
   * @param {BitReader} bits
   * @param {Edges} edges The last clip in this step. The new clip is coded as a difference from it, and replaces it.
   */
  readPlacement(bits, edges) {
    this.fixed = bits.flag();
    this.clip = undefined;
    if (!bits.flag()) return;
    for (const side of /** @type {const} */ (["left", "top", "right", "bottom"]))
      edges[side] = (edges[side] + bits.s(2)) | 0;
    this.clip = { ...edges };
  }

  /**
   * Computes where the item is drawn in the picture.
   * @param {Blit} blit Receives the result.
   * @param {Picture} image
   * @param {{ x: number, y: number }} origin The picture's corner, in the item's coordinates.
   * @param {Edges} limit The area that the item may cover, in the picture's coordinates.
   */
  computeBlit(blit, image, origin, limit) {
    const { clip } = this;
    const x = (blit.x = this.x.position - origin.x);
    const y = (blit.y = this.y.position - origin.y);
    blit.image = image;
    blit.opacity = this.opacity;
    blit.left = Math.max(x, limit.left, clip ? clip.left - origin.x : x);
    blit.top = Math.max(y, limit.top, clip ? clip.top - origin.y : y);
    blit.right = Math.min(x + image.width, limit.right, clip ? clip.right - origin.x : limit.right);
    blit.bottom = Math.min(y + image.height, limit.bottom, clip ? clip.bottom - origin.y : limit.bottom);
  }
}
