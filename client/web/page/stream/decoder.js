// Decodes the messages of one connection into pictures, with the WebAssembly module that client/web/wasm builds.

/** @typedef {{ x: number, y: number, width: number, height: number }} Rect */
/** @typedef {{ zoom: number } | { fit: [number, number] }} Scale A zoom, or a size that the picture has to fit. */
/**
 * @typedef {object} Exports The module's functions. client/web/wasm/src/lib.rs describes them.
 * @property {WebAssembly.Memory} memory
 * @property {(length: number) => number} message_buffer
 * @property {() => number} feed
 * @property {(...numbers: number[]) => number} set_scale
 * @property {() => number} error_text
 * @property {() => number} error_length
 * @property {() => number} status
 * @property {(x: number, y: number, width: number, height: number) => number} straight_pixels
 */

const OUTCOMES = /** @type {const} */ (["pending", "frame", "heartbeat", "checksumFailure", "error"]);
const CODECS = ["pixels", "sprites", "vector"];
const ROLES = ["view", "play", "control"];
/** Where the rectangles start in the module's status. */
const STATUS_RECTS = 13;

/** @type {WebAssembly.Module | undefined} */
let module;

async function loadModule() {
  const response = await fetch(new URL("decoder.wasm", import.meta.url));
  if (!response.ok) throw new Error(`the server answered ${response.status} for the decoder`);
  return WebAssembly.compile(await response.arrayBuffer());
}

export class Decoder {
  /** @type {{ codec: string, role: string } | undefined} */
  hello;
  /** The tick of the last frame or heartbeat. */
  tick = 0;
  /** The tick of the last frame. */
  frameTick = 0;
  frames = 0;
  paused = false;
  /** @type {Rect} The part of the world that the picture shows. */
  view = { x: 0, y: 0, width: 0, height: 0 };
  worldSize = [0, 0];
  /** Pixels of the picture for each pixel of the world. */
  zoom = 1;
  /** Pixels of the picture for each pixel of a fixed screen. */
  screenZoom = 1;
  /** Whether the last frame has anything that keeps its size, or that shows only at some zooms. */
  dependsOnPixelSize = false;
  /** @type {Rect[]} The rectangles that the last frame repainted. */
  dirty = [];
  /** Whether any message has been fed. */
  isUsed = false;
  #picture = { address: 0, width: 0, height: 0 };
  /** @type {Exports | undefined} */
  #exports;

  /** Makes the decoder ready. It gets an instance of the module to itself, whose memory is freed with the decoder. */
  async load() {
    if (this.#exports) return;
    module ??= await loadModule();
    const { exports } = await WebAssembly.instantiate(module);
    this.#exports ??= /** @type {Exports} */ (/** @type {unknown} */ (exports));
  }

  get #wasm() {
    if (!this.#exports) throw new Error("the decoder is not loaded");
    return this.#exports;
  }

  /** The last frame's picture. Its premultiplied `pixels` are the module's memory, and valid until the next call. */
  get picture() {
    const { address, width, height } = this.#picture;
    if (address === 0) return undefined;
    return { width, height, pixels: new Int32Array(this.#wasm.memory.buffer, address, width * height) };
  }

  /**
   * Decodes one message. If this throws, close the connection and drop the decoder.
   * @param {Uint8Array} message
   * @returns {"pending" | "frame" | "heartbeat" | "checksumFailure"} `checksumFailure` is a heartbeat whose checksum
   *   does not match.
   */
  feed(message) {
    this.isUsed = true;
    this.#bytes(this.#wasm.message_buffer(message.length), message.length).set(message);
    const outcome = this.#update(() => this.#wasm.feed());
    if (outcome === "frame") this.frameTick = this.tick;
    return outcome;
  }

  /**
   * Sets the scale at which `vector` frames are drawn. The server has to be told too.
   * @param {Scale} scale
   * @param {number} pixelRatio Pixels of the picture for each pixel that the scale counts.
   * @param {number[]} [size] If given, each frame's view is zoomed to fit this many pixels of the picture.
   * @returns {boolean} Whether the last frame was drawn again.
   */
  setScale(scale, pixelRatio, size = [0, 0]) {
    const asked = "fit" in scale ? [0, ...scale.fit] : [scale.zoom, 0, 0];
    return this.#update(() => this.#wasm.set_scale(...asked, pixelRatio, ...size)) === "frame";
  }

  /**
   * Copies a rectangle of the picture to the same place on a canvas.
   * @param {CanvasRenderingContext2D} context
   * @param {Rect} rect
   */
  copyTo(context, { x, y, width, height }) {
    /** @type {(address: number, width: number, height: number) => ImageData} */
    const image = (address, width, height) => new ImageData(this.#bytes(address, 4 * width * height), width);
    const straight = this.#wasm.straight_pixels(x, y, width, height);
    if (straight !== 0) return context.putImageData(image(straight, width, height), x, y);
    const whole = this.#picture;
    context.putImageData(image(whole.address, whole.width, whole.height), 0, 0, x, y, width, height);
  }

  /**
   * @param {number} address As the module returns it, which is negative past 2 GiB.
   * @param {number} length
   */
  #bytes(address, length) {
    return new Uint8ClampedArray(this.#wasm.memory.buffer, address >>> 0, length);
  }

  /** @param {() => number} call Changes the module's state, and returns the outcome. */
  #update(call) {
    // After a failure the picture's address may be stale, so there is no picture unless the call succeeds.
    this.#picture.address = 0;
    const outcome = OUTCOMES[call()];
    if (outcome === "error") {
      throw new Error(new TextDecoder().decode(this.#bytes(this.#wasm.error_text(), this.#wasm.error_length())));
    }
    this.#readStatus();
    return outcome;
  }

  #readStatus() {
    const start = this.#wasm.status() >>> 0;
    const { buffer } = this.#wasm.memory;
    const status = new Float64Array(buffer, start + 8, new Float64Array(buffer, start, 1)[0]);
    const [codec, role, tick, frames, paused, worldWidth, worldHeight, zoom, screenZoom, depends] = status;
    const [address, width, height] = status.subarray(STATUS_RECTS - 3);
    this.dependsOnPixelSize = depends === 1;
    if (codec >= 0) this.hello ??= { codec: CODECS[codec], role: ROLES[role] };
    Object.assign(this, { tick, frames, paused: paused === 1, worldSize: [worldWidth, worldHeight], zoom, screenZoom });
    this.#picture = { address, width, height };
    const rects = [];
    for (let at = STATUS_RECTS; at < status.length; at += 4) {
      rects.push({ x: status[at], y: status[at + 1], width: status[at + 2], height: status[at + 3] });
    }
    [this.view, this.dirty] = [rects[0], rects.slice(1)];
  }
}
