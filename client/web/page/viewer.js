// Shows one world on a canvas: receives the stream, paints its frames, and sends input back.

import { apiUrl, readAddress } from "./address.js";
import { Camera } from "./picture/camera.js";
import { listenToKeys } from "./picture/keys.js";
import { Layout } from "./picture/layout.js";
import { Painter } from "./picture/painter.js";
import { listenToPointer } from "./picture/pointer.js";
import { SoundPlayer } from "./sound/player.js";
import { Connection } from "./stream/connection.js";
import { Decoder } from "./stream/decoder.js";
import {
  CONTROL,
  CUES,
  DEFAULT_CONTROL,
  HELLO,
  readControl,
  readCues,
  readHello,
  readSounds,
  SOUNDS,
} from "./stream/incoming.js";
import { Outbox } from "./stream/outbox.js";
import * as outgoing from "./stream/outgoing.js";
import { Session } from "./stream/session.js";

/** @import { Address } from "./address.js" */
/** @import { Rect, Scale } from "./stream/decoder.js" */
/** @import { Cue, SoundEntry } from "./stream/incoming.js" */

/** The picture is drawn at a new size once the window has kept it for this long. Until then, the browser scales it. */
const RESIZE_DELAY_MS = 100;
/** The close code for a viewer whose session another connection has taken over. */
const SESSION_TAKEN = 4000;

/**
 * A viewer dispatches these events:
 * - `open`: a world or a token was chosen.
 * - `state`: the connection's `state` was set.
 * - `silence`: `isSilent` changed.
 * - `control`: `control` was set.
 * - `frame`: a frame was decoded.
 * - `paint`: the canvas was updated. The detail is the list of painted rectangles.
 * - `heartbeat`: a heartbeat with a matching checksum arrived.
 * - `fit`: the canvas was moved or resized.
 * - `blocked`: a sound was not played, since the user has neither clicked nor pressed a key yet.
 * - `tap`: the user clicked or tapped. The detail is the pixel of the picture.
 */
export class Viewer extends EventTarget {
  /** @type {"connecting" | "open" | "lost"} */
  state = "connecting";
  /** Whether the connection is open, but the server has sent nothing for seconds. */
  isSilent = false;
  decoder = new Decoder();
  session = new Session();
  control = { ...DEFAULT_CONTROL };
  /** Totals since the page was loaded. */
  stats = { bytes: 0, frames: 0, paints: 0, decodeMs: 0, paintMs: 0, checksumFailures: 0, reconnects: 0 };
  address = readAddress();
  #inputAllowed = true;
  #connection = new Connection({
    prepare: () => this.#prepareDecoder(),
    url: () => this.#beginStream(),
    message: (bytes) => this.#handleMessage(bytes),
    silent: (isSilent) => this.#setSilent(isSilent),
    lost: (closeCode) => {
      if (closeCode === SESSION_TAKEN) this.session.secret = "";
      this.#setState("lost");
    },
  });
  #outbox = new Outbox((message) => this.#connection.send(message));
  /** @type {SoundPlayer | undefined} Made once a world has sounds. */
  #soundPlayer;
  #painter;
  #layout;
  #keyField;
  #resizeTimer = 0;
  #acknowledged = 0;
  #paintRequest = 0;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {HTMLTextAreaElement} keyField Has the focus while keys go to the world.
   */
  constructor(canvas, keyField) {
    super();
    this.canvas = canvas;
    this.#keyField = keyField;
    this.#painter = new Painter(canvas);
    this.#layout = new Layout(canvas, { resized: () => this.#scheduleRescale(), placed: () => this.emit("fit") });
    this.camera = new Camera(this, this.#layout);
    canvas.addEventListener("contextrestored", () => this.#repaint("all"));
    listenToPointer(this);
    listenToKeys(this, keyField);
    document.addEventListener("visibilitychange", () => this.#handleVisibilityChange());
  }

  /** @param {Address} address */
  open(address) {
    this.address = address;
    this.session.enter(address.world);
    this.camera.reset();
    this.#connection.start();
    this.emit("open");
    this.#setState("connecting");
  }

  /** Makes the keys go to the world. */
  focus() {
    this.#keyField.focus({ preventScroll: true });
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

  /** @type {Outbox["send"]} */
  send(message, key) {
    this.#outbox.send(message, key);
  }

  /** @type {Outbox["send"]} */
  sendInput(message, key) {
    if (this.sendsInput) this.send(message, key);
  }

  /**
   * Sets the decoder's scale, and paints the last frame again if that changes it.
   * @param {Scale} scale
   * @param {number} pixelRatio
   * @param {number[] | undefined} size
   */
  setScale(scale, pixelRatio, size) {
    this.#connection.reconnectOnError(() => this.decoder.setScale(scale, pixelRatio, size) && this.#repaint("all"));
  }

  /**
   * The pixel of the picture under a point of the window.
   * @param {{ clientX: number, clientY: number }} point
   * @param {number} [pixelRatio] How many pixels of the canvas count as one.
   */
  pixelAt({ clientX, clientY }, pixelRatio = 1) {
    const box = this.canvas.getBoundingClientRect();
    const x = ((clientX - box.left) * this.canvas.width) / box.width;
    const y = ((clientY - box.top) * this.canvas.height) / box.height;
    return { x: Math.floor(x / pixelRatio) || 0, y: Math.floor(y / pixelRatio) || 0 };
  }

  /**
   * The point of the world at a pixel of the picture.
   * @param {{ x: number, y: number }} pixel
   */
  worldAt({ x, y }) {
    const { view, zoom } = this.decoder;
    return { x: view.x + x / zoom, y: view.y + y / zoom };
  }

  /** The stream's address, without the token and the session. */
  streamUrl() {
    const { world, name, codec } = this.address;
    const codecs = codec === "" || codec === "auto" ? "vector,sprites,pixels" : codec;
    return apiUrl([world, "stream"], { ...this.camera.query(), name, codec: codecs });
  }

  async #prepareDecoder() {
    if (this.state === "lost") this.stats.reconnects += 1;
    this.#cancelPaint();
    if (this.decoder.isUsed) this.decoder = new Decoder();
    await this.decoder.load();
  }

  /** Resets the state that belongs to one connection, and returns the WebSocket URL for the next. */
  #beginStream() {
    this.control = { ...DEFAULT_CONTROL };
    this.#outbox.clear();
    this.camera.connect();
    this.#acknowledged = 0;
    const url = this.streamUrl();
    url.protocol = url.protocol.replace("http", "ws");
    url.searchParams.set("session", this.session.secret || "new");
    if (this.address.sound) url.searchParams.set("sound", "true");
    if (this.address.token) url.searchParams.set("token", this.address.token);
    return url;
  }

  /** @param {Viewer["state"]} state */
  #setState(state) {
    [this.state, this.isSilent] = [state, false];
    this.#showState();
    this.emit("state");
  }

  /** @param {boolean} isSilent */
  #setSilent(isSilent) {
    if (this.state !== "open") return this.#setState("lost");
    this.isSilent = isSilent;
    this.#showState();
    this.emit("silence");
  }

  #showState() {
    const state = (document.documentElement.dataset.state = this.isSilent ? "lost" : this.state);
    document.title = `${this.address.world} - spritecast${state === "lost" ? " (reconnecting)" : ""}`;
  }

  /** @param {Uint8Array} message */
  #handleMessage(message) {
    if (message[0] === SOUNDS) this.#handleSounds(readSounds(message));
    if (message[0] === CUES) this.#handleCues(readCues(message));
    // The decoder draws again at once if the zoom is set, so the camera has to be ready for that.
    if (message[0] === CONTROL) this.#handleControl(readControl(message));
    const start = performance.now();
    const update = this.decoder.feed(message);
    this.stats.bytes += message.length;
    if (update === "frame" || update === "pending") this.stats.decodeMs += performance.now() - start;
    if (message[0] === HELLO) Object.assign(this.session, readHello(message));
    if (update === "frame") this.#handleFrame();
    if (update === "heartbeat") this.#handleHeartbeat();
    if (update === "checksumFailure") {
      this.stats.checksumFailures += 1;
      this.#connection.send(outgoing.refresh());
    }
  }

  /** @param {Viewer["control"]} control */
  #handleControl(control) {
    this.control = control;
    this.camera.adapt();
    this.emit("control");
  }

  /** @param {SoundEntry[]} sounds */
  #handleSounds(sounds) {
    this.#soundPlayer ??= new SoundPlayer({
      fetch: (name) => {
        const { world, token } = this.address;
        return fetch(apiUrl([world, "sounds", name]), { headers: token ? { Authorization: `Bearer ${token}` } : {} });
      },
      blocked: () => this.emit("blocked"),
    });
    this.#soundPlayer.setSounds(sounds);
  }

  /** @param {Cue[]} cues They belong to the last frame, which is therefore painted first. */
  #handleCues(cues) {
    if (this.#paintRequest) {
      this.#cancelPaint();
      this.#paint();
    }
    cues.forEach((cue) => this.#soundPlayer?.play(cue));
  }

  #handleFrame() {
    this.stats.frames += 1;
    this.#painter.addDirty(this.decoder.dirty);
    if (this.state !== "open") {
      this.#connection.resetRetryDelay();
      this.#setState("open");
      this.#handleControl(this.control);
    }
    this.camera.checkFrame();
    // A hidden tab acknowledges nothing, so that the server soon stops sending frames to it.
    if (!document.hidden) {
      this.#acknowledge();
      this.#requestPaint();
    }
    this.emit("frame");
  }

  #handleHeartbeat() {
    this.camera.checkFrame();
    if (!document.hidden) this.#requestPaint();
    this.emit("heartbeat");
  }

  #scheduleRescale() {
    clearTimeout(this.#resizeTimer);
    this.#resizeTimer = window.setTimeout(() => this.state === "open" && this.camera.adapt(), RESIZE_DELAY_MS);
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
