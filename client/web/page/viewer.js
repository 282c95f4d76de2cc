// Shows one world on a canvas: receives the stream, paints its frames, and sends input back.

import { apiUrl } from "./address.js";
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
 * A viewer dispatches these events:
 * - `open`: a world or a token was chosen.
 * - `state`: the connection's `state` was set.
 * - `frame`: a frame was decoded.
 * - `paint`: the canvas was updated. The detail is the list of painted rectangles.
 * - `heartbeat`: a heartbeat with a matching checksum arrived.
 * - `fit`: the canvas was moved or resized.
 * - `tap`: the user clicked or tapped. The detail is the pixel of the picture.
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
    message: (bytes) => this.#handleMessage(bytes),
    lost: () => this.#setState("lost"),
  });
  #painter;
  #fit;
  /** @type {Rect | undefined} The view that the user scrolled to, which the picture may not show yet. */
  #requestedView;
  #acknowledged = 0;
  #paintRequest = 0;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    super();
    this.canvas = canvas;
    this.#painter = new Painter(canvas);
    this.#fit = fitToParent(canvas, () => this.emit("fit"));
    listenToPointer(this);
    listenToKeys(this);
    document.addEventListener("visibilitychange", () => this.#handleVisibilityChange());
  }

  /** @param {Address} address */
  open(address) {
    this.address = address;
    this.#requestedView = undefined;
    this.#connection.start();
    this.emit("open");
    this.#setState("connecting");
  }

  /**
   * @param {string} type
   * @param {unknown} [detail]
   */
  emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }

  /** Whether input goes to the world. If not, the pointer and the arrows scroll. */
  get sendsInput() {
    return this.#inputAllowed && this.state === "open" && this.decoder.hello?.role !== "view";
  }

  /** @param {boolean} allowed */
  allowInput(allowed) {
    if (!allowed) this.sendInput(outgoing.focusLost());
    this.#inputAllowed = allowed;
  }

  /** @param {Uint8Array} message */
  sendInput(message) {
    if (this.sendsInput) this.#connection.send(message);
  }

  /**
   * Moves the view's top-left corner to this position, clamped to keep the view inside the world.
   * @param {number} x
   * @param {number} y
   */
  scrollTo(x, y) {
    const { view, worldSize } = this.decoder;
    const { width, height } = view;
    const from = this.#requestedView ?? view;
    const clamp = (/** @type {number} */ at, /** @type {number} */ max) => Math.max(0, Math.min(Math.round(at), max));
    const to = { x: clamp(x, worldSize[0] - width), y: clamp(y, worldSize[1] - height), width, height };
    if (this.state !== "open" || (to.x === from.x && to.y === from.y)) return;
    this.#requestedView = to;
    this.#connection.send(outgoing.view(to));
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  scrollBy(right, down) {
    const { x, y } = this.#requestedView ?? this.decoder.view;
    this.scrollTo(x + right, y + down);
  }

  /**
   * The pixel of the picture under a point of the window.
   * @param {{ clientX: number, clientY: number }} point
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
    const query = { view, follow, name, codec: codec === "" || codec === "auto" ? "sprites,pixels" : codec };
    const to = this.#requestedView;
    return apiUrl(
      [world, "stream"],
      to ? { ...query, view: [to.x, to.y, to.width, to.height].join(), follow: "" } : query,
    );
  }

  /** Resets the state that belongs to one connection, and returns the WebSocket URL for the next. */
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
  #setState(state) {
    this.state = document.documentElement.dataset.state = state;
    document.title = `${this.address?.world} - spritecast${state === "lost" ? " (reconnecting)" : ""}`;
    this.emit("state");
  }

  /** @param {Uint8Array} message */
  #handleMessage(message) {
    const start = performance.now();
    const update = this.decoder.feed(message);
    this.stats.bytes += message.length;
    if (update === "frame" || update === "pending") this.stats.decodeMs += performance.now() - start;
    if (update === "frame") this.#handleFrame();
    if (update === "heartbeat") this.#handleHeartbeat();
    if (update === "checksumFailure") {
      this.stats.checksumFailures += 1;
      this.#connection.send(outgoing.refresh());
    }
  }

  #handleFrame() {
    this.stats.frames += 1;
    this.#painter.addDirty(this.decoder.dirty);
    if (this.state !== "open") {
      this.#connection.resetRetryDelay();
      this.#setState("open");
    }
    // A hidden tab acknowledges nothing, so that the server soon stops sending frames to it.
    if (!document.hidden) {
      this.#acknowledge();
      this.#requestPaint();
    }
    this.emit("frame");
  }

  #handleHeartbeat() {
    if (!document.hidden) this.#requestPaint();
    this.emit("heartbeat");
  }

  #acknowledge() {
    this.#acknowledged = this.decoder.frames;
    this.#connection.send(outgoing.acknowledge(this.#acknowledged));
  }

  #handleVisibilityChange() {
    if (document.hidden) return this.#cancelPaint();
    if (this.#acknowledged === this.decoder.frames) return this.#requestPaint();
    // The frames that arrived while the tab was hidden are stale, so ask for a keyframe and do not paint them.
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
    const start = performance.now();
    const resized = picture.width !== this.canvas.width || picture.height !== this.canvas.height;
    const painted = this.#painter.paint(picture);
    this.canvas.dataset.tick = String(tick);
    if (resized) this.#fit();
    if (painted.length === 0) return;
    this.stats.paints += 1;
    this.stats.paintMs += performance.now() - start;
    this.emit("paint", painted);
  }
}
