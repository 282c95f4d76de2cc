// One world on one canvas: the stream, the picture, and the input that goes back.

import { route } from "./address.js";
import { fitToParent } from "./picture/fit.js";
import { listenToKeys } from "./picture/keys.js";
import { Painter } from "./picture/painter.js";
import { listenToPointer } from "./picture/pointer.js";
import { Connection } from "./stream/connection.js";
import { Decoder } from "./stream/decoder.js";
import * as outgoing from "./stream/outgoing.js";

/** @import { Address } from "./address.js" */
/** @import { Rect } from "./stream/picture.js" */

/**
 * Its events are `open` (it was pointed at a world), `state`, `frame` (one was decoded), `paint` (one is on the canvas),
 * `heartbeat`, `fit` (the canvas moved) and `tap`, whose detail is a pixel of the picture.
 */
export class Viewer extends EventTarget {
  /** @type {"connecting" | "open" | "lost"} */
  state = "connecting";
  decoder = new Decoder();
  /** Totals since the page was loaded. */
  stats = { bytes: 0, frames: 0, paints: 0, decodeMs: 0, paintMs: 0, checksumFailures: 0, reconnects: 0 };
  /** @type {Address | undefined} */
  address;
  #inputAllowed = true;
  #connection = new Connection({
    url: () => this.#beginStream(),
    message: (bytes) => this.#take(bytes),
    lost: () => this.#enter("lost"),
  });
  #painter;
  #fit;
  /** @type {Rect | undefined} The view that it scrolled to, which the picture may not show yet. */
  #scrolled;
  #acknowledged = 0;
  #paintRequest = 0;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    super();
    this.canvas = canvas;
    this.#painter = new Painter(canvas);
    this.#fit = fitToParent(canvas, () => this.tell("fit"));
    listenToPointer(this);
    listenToKeys(this);
    document.addEventListener("visibilitychange", () => this.#followVisibility());
  }

  /** @param {Address} address */
  open(address) {
    this.address = address;
    this.#scrolled = undefined;
    this.#connection.start();
    this.tell("open");
    this.#enter("connecting");
  }

  /**
   * @param {string} type
   * @param {unknown} [detail]
   */
  tell(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }

  /** Whether input goes to the world. If not, the pointer and the arrows scroll. */
  get plays() {
    return this.#inputAllowed && this.state === "open" && this.decoder.hello?.role !== "view";
  }

  /** @param {boolean} allowed */
  allowInput(allowed) {
    if (!allowed) this.sendInput(outgoing.focusLost());
    this.#inputAllowed = allowed;
  }

  /** @param {Uint8Array} message */
  sendInput(message) {
    if (this.plays) this.#connection.send(message);
  }

  /**
   * Moves the view's corner there, or as near as the world allows.
   * @param {number} x
   * @param {number} y
   */
  scrollTo(x, y) {
    const { view, worldSize } = this.decoder;
    const [from, { width, height }] = [this.#scrolled ?? view, view];
    const inside = (/** @type {number} */ at, /** @type {number} */ most) =>
      Math.max(0, Math.min(Math.round(at), most));
    const to = { x: inside(x, worldSize[0] - width), y: inside(y, worldSize[1] - height), width, height };
    if (this.state !== "open" || (to.x === from.x && to.y === from.y)) return;
    this.#scrolled = to;
    this.#connection.send(outgoing.view(to));
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  scrollBy(right, down) {
    const { x, y } = this.#scrolled ?? this.decoder.view;
    this.scrollTo(x + right, y + down);
  }

  /**
   * The pixel of the picture under a place in the window.
   * @param {{ clientX: number, clientY: number }} place
   */
  pixelAt({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect();
    const x = ((clientX - box.left) * this.canvas.width) / box.width;
    const y = ((clientY - box.top) * this.canvas.height) / box.height;
    return { x: Math.floor(x) || 0, y: Math.floor(y) || 0 };
  }

  /** The stream's address, without the token. */
  streamUrl() {
    const { world = "", view = "", follow = "", name = "", codec = "" } = this.address ?? {};
    const asked = { view, follow, name, codec: codec === "" || codec === "auto" ? "sprites,pixels" : codec };
    const to = this.#scrolled;
    return route(
      [world, "stream"],
      to ? { ...asked, view: [to.x, to.y, to.width, to.height].join(), follow: "" } : asked,
    );
  }

  #beginStream() {
    if (this.state === "lost") this.stats.reconnects += 1;
    this.#cancelPaint();
    this.decoder = new Decoder();
    this.#acknowledged = 0;
    const url = this.streamUrl();
    url.protocol = url.protocol.replace("http", "ws");
    if (this.address?.token) url.searchParams.set("token", this.address.token);
    return url;
  }

  /** @param {Viewer["state"]} state */
  #enter(state) {
    this.state = document.documentElement.dataset.state = state;
    document.title = `${this.address?.world} - spritecast${state === "lost" ? " (reconnecting)" : ""}`;
    this.tell("state");
  }

  /** @param {Uint8Array} message */
  #take(message) {
    const start = performance.now();
    const update = this.decoder.feed(message);
    this.stats.bytes += message.length;
    if (update === "frame" || update === "pending") this.stats.decodeMs += performance.now() - start;
    if (update === "frame") this.#takeFrame();
    if (update === "heartbeat") this.#takeHeartbeat();
    if (update === "wrong") {
      this.stats.checksumFailures += 1;
      this.#connection.send(outgoing.refresh());
    }
  }

  #takeFrame() {
    this.stats.frames += 1;
    this.#painter.damage(this.decoder.dirty);
    if (this.state !== "open") {
      this.#connection.succeed();
      this.#enter("open");
    }
    // A hidden tab acknowledges nothing, so that the server soon stops drawing for it.
    if (!document.hidden) {
      this.#acknowledge();
      this.#requestPaint();
    }
    this.tell("frame");
  }

  #takeHeartbeat() {
    if (!document.hidden) this.#requestPaint();
    this.tell("heartbeat");
  }

  #acknowledge() {
    this.#acknowledged = this.decoder.frames;
    this.#connection.send(outgoing.acknowledge(this.#acknowledged));
  }

  #followVisibility() {
    if (document.hidden) return this.#cancelPaint();
    if (this.#acknowledged === this.decoder.frames) return this.#requestPaint();
    // What arrived while the tab was hidden is old by now, so it is not painted.
    this.#connection.send(outgoing.refresh());
    this.#acknowledge();
  }

  #requestPaint() {
    this.#paintRequest ||= requestAnimationFrame(() => this.#paint());
  }

  #cancelPaint() {
    cancelAnimationFrame(this.#paintRequest);
    this.#paintRequest = 0;
  }

  #paint() {
    this.#paintRequest = 0;
    const { picture, tick } = this.decoder;
    if (!picture) return;
    const [start, resized] = [
      performance.now(),
      picture.width !== this.canvas.width || picture.height !== this.canvas.height,
    ];
    const painted = this.#painter.paint(picture);
    this.canvas.dataset.tick = String(tick);
    if (resized) this.#fit();
    if (painted.length === 0) return;
    this.stats.paints += 1;
    this.stats.paintMs += performance.now() - start;
    this.tell("paint", painted);
  }
}
