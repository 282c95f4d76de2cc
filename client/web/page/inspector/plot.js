// A sparkline: a small plot of the latest samples of one measurement.

const SAMPLES = 40;

export class Plot {
  #label;
  #canvas;
  #format;
  /** @type {number[]} */
  #values = [];

  /**
   * @param {HTMLElement} parent Holds a `b` for the last value, and a canvas.
   * @param {(value: number) => string} format
   */
  constructor(parent, format) {
    this.#label = /** @type {HTMLElement} */ (parent.querySelector("b"));
    this.#canvas = /** @type {HTMLCanvasElement} */ (parent.querySelector("canvas"));
    this.#format = format;
  }

  clear() {
    this.#values = [];
    this.#label.textContent = "";
    this.#draw();
  }

  /** @param {number | undefined} value `undefined` if there was nothing to measure. */
  add(value) {
    this.#values = [...this.#values.slice(1 - SAMPLES), value ?? 0];
    this.#label.textContent = value === undefined ? "idle" : this.#format(value);
    this.#draw();
  }

  #draw() {
    const [canvas, values] = [this.#canvas, this.#values];
    const width = (canvas.width = Math.round(canvas.clientWidth * devicePixelRatio));
    const height = (canvas.height = Math.round(canvas.clientHeight * devicePixelRatio));
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const [peak, pitch] = [Math.max(...values), width / Math.max(1, values.length - 1)];
    canvas.title = peak > 0 ? `Peak: ${this.#format(peak)}` : "";
    values.forEach((value, index) => context.lineTo(index * pitch, height * (0.95 - (0.8 * value) / (peak || 1))));
    if (values.length < 2) return;
    context.strokeStyle = context.fillStyle = getComputedStyle(canvas).color;
    context.lineWidth = 1.5 * devicePixelRatio;
    context.lineJoin = "round";
    context.stroke();
    context.lineTo(width, height);
    context.lineTo(0, height);
    context.globalAlpha = 0.16;
    context.fill();
  }
}
