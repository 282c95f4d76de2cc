// Outlines the dirty rectangles and the selected object. It draws on a second canvas, so the picture stays exact.

import { element } from "./dom.js";

/** @import { Viewer } from "../viewer.js" */
/** @import { Rect } from "../stream/decoder.js" */
/**
 * @typedef {object} Selection
 * @property {number[]} rect The object's `state.rect`.
 * @property {boolean} fixed Whether it is on a fixed screen, and not in the world.
 * @property {number[]} [dock] The fractions of the picture's size that it is measured from.
 * @property {number[]} [anchor] If the object keeps its size, the one point of it that moves with the zoom.
 */

export class Overlay {
  #viewer;
  #canvas = element("overlay", HTMLCanvasElement);
  #showsDirty = false;
  /** @type {Rect[]} */
  #dirty = [];
  /** @type {Selection | undefined} */
  #selection;

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    viewer.addEventListener("fit", () => this.#fit());
    viewer.addEventListener("paint", () => {
      this.#dirty = viewer.decoder.dirty;
      this.#draw();
    });
    viewer.addEventListener("heartbeat", () => {
      // Clear the outlines once a running world stops changing. A paused world keeps them, for stepping through.
      if (!viewer.decoder.paused && viewer.decoder.tick !== viewer.decoder.frameTick) this.#dirty = [];
      this.#draw();
    });
  }

  /** @param {boolean} shown */
  showDirty(shown) {
    this.#showsDirty = shown;
    this.#draw();
  }

  /** @param {Selection} [selection] */
  select(selection) {
    this.#selection = selection;
    this.#draw();
  }

  #fit() {
    const { left, top, width, height } = this.#viewer.canvas.style;
    Object.assign(this.#canvas.style, { left, top, width, height });
    this.#canvas.width = Math.round(parseFloat(width) * devicePixelRatio);
    this.#canvas.height = Math.round(parseFloat(height) * devicePixelRatio);
    this.#draw();
  }

  /** @param {Selection} selection */
  #inPicture({ rect: [x, y, width, height], fixed, anchor, dock = [0, 0] }) {
    const { decoder, camera, canvas } = this.#viewer;
    const [origin, zoom] = fixed ? [{ x: 0, y: 0 }, decoder.screenZoom] : [decoder.view, decoder.zoom];
    const [[anchorX, anchorY], scale] = anchor ? [anchor, camera.pixelRatio] : [[x, y], zoom];
    return {
      x: dock[0] * canvas.width + (anchorX - origin.x) * zoom + (x - anchorX) * scale,
      y: dock[1] * canvas.height + (anchorY - origin.y) * zoom + (y - anchorY) * scale,
      width: width * scale,
      height: height * scale,
    };
  }

  #draw() {
    const canvas = this.#canvas;
    canvas.toggleAttribute("hidden", !this.#showsDirty && !this.#selection);
    if (canvas.hidden) return;
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const [scale, line] = [canvas.width / this.#viewer.canvas.width, Math.max(1, Math.round(devicePixelRatio))];

    /** @type {(rects: Rect[], color: string, thickness: number, margin: number) => void} */
    const outline = (rects, color, thickness, margin) => {
      context.beginPath();
      for (const { x, y, width, height } of rects) {
        const [left, top, right, bottom] = [x, y, x + width, y + height].map((edge) => Math.round(edge * scale));
        context.rect(left - margin, top - margin, right - left + 2 * margin, bottom - top + 2 * margin);
      }
      Object.assign(context, { strokeStyle: color, lineWidth: thickness }).stroke();
    };

    context.clearRect(0, 0, canvas.width, canvas.height);
    if (this.#showsDirty) outline(this.#dirty, "#ff3df0", line, -line / 2);
    if (this.#selection) {
      const rects = [this.#inPicture(this.#selection)];
      outline(rects, "#000a", 4 * line, 3 * line);
      outline(rects, "#ffc35c", 2 * line, 3 * line);
    }
  }
}
