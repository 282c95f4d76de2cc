// Shows one world on a canvas: receives the stream, paints its frames, and sends input back.

import { apiUrl, scaleOf } from "./address.js";
import { listenToKeys } from "./picture/keys.js";
import { Layout } from "./picture/layout.js";
import { Painter } from "./picture/painter.js";
import { listenToPointer } from "./picture/pointer.js";
import { Connection } from "./stream/connection.js";
import { Decoder } from "./stream/decoder.js";
import * as outgoing from "./stream/outgoing.js";

/** @import { Address } from "./address.js" */
/** @import { Rect } from "./stream/decoder.js" */

/** The picture is drawn at a new size once the window has kept it for this long. Until then, the browser scales it. */
const RESIZE_DELAY_MS = 100;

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
    prepare: () => this.#prepareDecoder(),
    url: () => this.#beginStream(),
    message: (bytes) => this.#handleMessage(bytes),
    lost: () => this.#setState("lost"),
  });
  #painter;
  #layout;
  /** @type {[number, number] | undefined} The size that the picture is drawn to fit, unless the address sets a scale. */
  #room;
  #resizeTimer = 0;
  /** @type {Rect | undefined} The view that the user scrolled to, which the picture may not show yet. */
  #requestedView;
  /** The fractions of a pixel of the world that scrolling has not yet moved the view by. */
  #scrollRemainder = [0, 0];
  #acknowledged = 0;
  #paintRequest = 0;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    super();
    this.canvas = canvas;
    this.#painter = new Painter(canvas);
    this.#layout = new Layout(canvas, { resized: () => this.#scheduleRescale(), placed: () => this.emit("fit") });
    canvas.addEventListener("contextrestored", () => this.#repaint("all"));
    listenToPointer(this);
    listenToKeys(this);
    document.addEventListener("visibilitychange", () => this.#handleVisibilityChange());
  }

  /** @param {Address} address */
  open(address) {
    this.address = address;
    this.#requestedView = undefined;
    this.#layout.fills = !scaleOf(address);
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
   * Scrolls by a distance in CSS pixels.
   * @param {number} right
   * @param {number} down
   */
  scrollBy(right, down) {
    const { x, y } = this.#requestedView ?? this.decoder.view;
    const cssZoom = this.decoder.zoom * (this.canvas.getBoundingClientRect().width / this.canvas.width);
    if (!(cssZoom > 0)) return;
    const to = [x + this.#scrollRemainder[0] + right / cssZoom, y + this.#scrollRemainder[1] + down / cssZoom];
    this.#scrollRemainder = to.map((edge) => edge - Math.round(edge));
    this.scrollTo(to[0], to[1]);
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

  /**
   * The point of the world at a pixel of the picture.
   * @param {{ x: number, y: number }} pixel
   */
  worldAt({ x, y }) {
    const { view, zoom } = this.decoder;
    return { x: view.x + x / zoom, y: view.y + y / zoom };
  }

  /** The stream's address, without the token. */
  streamUrl() {
    const { world = "", view = "", follow = "", zoom = "", fit = "", name = "", codec = "" } = this.address ?? {};
    const codecs = codec === "" || codec === "auto" ? "vector,sprites,pixels" : codec;
    const query = { view, follow, zoom, fit, name, codec: codecs };
    if (this.#room) Object.assign(query, { view: view || (follow ? "corner" : "auto"), fit: this.#room.join("x") });
    const to = this.#requestedView;
    if (to) Object.assign(query, { view: [to.x, to.y, to.width, to.height].join(), follow: "" });
    return apiUrl([world, "stream"], query);
  }

  async #prepareDecoder() {
    if (this.state === "lost") this.stats.reconnects += 1;
    this.#cancelPaint();
    if (this.decoder.isUsed) this.decoder = new Decoder();
    await this.decoder.load();
  }

  /** Resets the state that belongs to one connection, and returns the WebSocket URL for the next. */
  #beginStream() {
    const [scale, room] = [this.address && scaleOf(this.address), this.#layout.pictureRoom()];
    this.#room = scale ? undefined : room;
    this.decoder.setScale(scale ?? { fit: room });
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
      this.#scheduleRescale();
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

  #scheduleRescale() {
    clearTimeout(this.#resizeTimer);
    const rescale = () => this.#connection.reconnectOnError(() => this.#rescale());
    this.#resizeTimer = window.setTimeout(rescale, RESIZE_DELAY_MS);
  }

  /** The decoder and the server change their scale together, since the server maps the pointer's pixels by its own. */
  #rescale() {
    const room = this.#layout.pictureRoom();
    if (this.state !== "open" || !this.#room || room.join() === this.#room.join()) return;
    this.#room = room;
    this.#connection.send(outgoing.fit(room));
    if (this.decoder.setScale({ fit: room })) this.#repaint(this.decoder.dirty);
  }

  /** @param {Rect[] | "all"} rects */
  #repaint(rects) {
    this.#painter.addDirty(rects);
    if (!document.hidden) this.#requestPaint();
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
    const painted = this.#painter.paint(this.decoder, picture);
    this.canvas.dataset.tick = String(tick);
    if (resized) this.#layout.place();
    if (painted.length === 0) return;
    this.stats.paints += 1;
    this.stats.paintMs += performance.now() - start;
    this.emit("paint", painted);
  }
}
