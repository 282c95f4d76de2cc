// Measures the room for the picture in device pixels, and centres the canvas in it on whole device pixels.

/** The limits of a picture, from docs/protocol.md. */
const MAX_SIDE = 16_384;
const MAX_PIXELS = 36_000_000;

export class Layout {
  /** Whether the canvas is stretched to fill the room. If not, it is only ever shrunk. */
  fills = true;
  #canvas;
  #parent;
  #listener;

  /**
   * Keeps the canvas placed as the window, the browser's zoom or the screen changes.
   * @param {HTMLCanvasElement} canvas
   * @param {{ resized: () => void, placed: () => void }} listener `resized` is called when the room may have changed,
   *   and `placed` after the canvas's position and size were set.
   */
  constructor(canvas, listener) {
    this.#canvas = canvas;
    this.#parent = /** @type {HTMLElement} */ (canvas.parentElement);
    this.#listener = listener;
    const handleResize = () => {
      this.place();
      listener.resized();
    };
    const watchPixelRatio = () => {
      const query = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
      for (const handler of [watchPixelRatio, handleResize]) query.addEventListener("change", handler, { once: true });
    };
    new ResizeObserver(handleResize).observe(this.#parent);
    watchPixelRatio();
  }

  #room() {
    const { width, height } = this.#parent.getBoundingClientRect();
    return [width, height].map((side) => Math.max(1, Math.round(side * devicePixelRatio)));
  }

  /**
   * @param {number} pixelRatio How many device pixels count as one.
   * @returns {[number, number]} The size of the room, reduced in proportion to the limits of a picture.
   */
  pictureRoom(pixelRatio) {
    const [width, height] = this.#room();
    const share = Math.min(1, MAX_SIDE / Math.max(width, height), Math.sqrt(MAX_PIXELS / (width * height)));
    // This is the largest size that, multiplied by the ratio and rounded, still fits.
    const reduce = (/** @type {number} */ side) =>
      Math.max(1, Math.floor((Math.floor(side * share) + 0.49) / pixelRatio));
    return [reduce(width), reduce(height)];
  }

  /** Call this when the picture's size changes. */
  place() {
    const canvas = this.#canvas;
    if (canvas.width === 0) return;
    const [roomWidth, roomHeight] = this.#room();
    // A picture that was drawn to fit the room is less than a CSS pixel short of it, and is not stretched.
    const isShort = Math.min(roomWidth - canvas.width, roomHeight - canvas.height) >= devicePixelRatio;
    const scale = Math.min(roomWidth / canvas.width, roomHeight / canvas.height, this.fills && isShort ? Infinity : 1);
    const [width, height] = [Math.round(canvas.width * scale), Math.round(canvas.height * scale)];
    const css = (/** @type {number} */ pixels) => `${Math.floor(pixels) / devicePixelRatio}px`;
    Object.assign(canvas.style, {
      left: css((roomWidth - width) / 2),
      top: css((roomHeight - height) / 2),
      width: css(width),
      height: css(height),
      imageRendering: scale >= 1 ? "pixelated" : "auto",
    });
    this.#listener.placed();
  }
}
