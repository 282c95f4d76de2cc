// Decodes the messages of one connection into pictures. docs/protocol.md specifies the format.

import { checksum } from "./checksum.js";
import { MAX_BODY_BYTES } from "./limits.js";
import { PixelsCodec } from "./pixels.js";
import { ensure, Reader } from "./reader.js";
import { Slots } from "./slots.js";
import { SpritesCodec } from "./sprites.js";
import { Surface } from "./surface.js";

/** @import { Rect } from "./picture.js" */

const VERSION = 1;
const KIND = { heartbeat: 1, part: 2, forget: 3, images: 4, pixels: 6, sprites: 7 };

export class Decoder {
  /** @type {{ codec: "pixels" | "sprites", role: string, viewer: string } | undefined} */
  hello;
  /** The tick of the last frame or heartbeat. */
  tick = 0;
  /** The tick of the last frame. */
  frameTick = 0;
  frames = 0;
  paused = false;
  /** @type {Rect[]} The rectangles that the last frame repainted. */
  dirty = [];
  #surface = new Surface();
  #slots = new Slots();
  /** @type {PixelsCodec | SpritesCodec | undefined} */
  #codec;
  /** @type {Uint8Array[]} */
  #parts = [];
  #partBytes = 0;

  /** The last frame's picture. */
  get picture() {
    return this.frames > 0 ? this.#surface.picture : undefined;
  }

  /** The part of the world that the picture shows. */
  get view() {
    return this.#surface.view;
  }

  get worldSize() {
    return this.#surface.worldSize;
  }

  /**
   * Decodes one message. If this throws, close the connection and drop the decoder.
   * @param {Uint8Array} message
   * @returns {"pending" | "frame" | "heartbeat" | "checksumFailure"} `checksumFailure` is a heartbeat whose checksum
   *   does not match the picture.
   */
  feed(message) {
    const reader = new Reader(message);
    if (!this.hello || !this.#codec) {
      this.#readHello(reader);
      return "pending";
    }
    switch (reader.byte()) {
      case KIND.heartbeat:
        [this.tick, this.paused] = [reader.uint(), (reader.byte() & 1) === 1];
        return this.picture && checksum(this.picture.pixels) === reader.word() ? "heartbeat" : "checksumFailure";
      case KIND.part:
        this.#addPart(reader);
        return "pending";
      case KIND.forget:
        this.#slots.forget(reader);
        return "pending";
      case KIND.images:
        this.#slots.load(this.#body(reader).unpack());
        return "pending";
      case KIND[this.hello.codec]:
        this.tick = this.frameTick = reader.uint();
        this.dirty = this.#codec.decode(this.#body(reader), this.#slots, this.#surface);
        this.#slots.edits.clear();
        this.frames += 1;
        return "frame";
      default:
        throw new Error("the stream has a message of an unknown kind");
    }
  }

  /** @param {Reader} reader */
  #readHello(reader) {
    ensure(String.fromCharCode(...reader.take(11)) === "\0spritecast", "it is not from a spritecast server");
    ensure(reader.byte() === VERSION, "it has another version than this page; load the page again");
    const codec = /** @type {const} */ (["pixels", "sprites"])[reader.byte()];
    const role = ["view", "play", "control"][reader.byte()];
    ensure(codec && role, "its codec or role is unknown");
    this.hello = { codec, role, viewer: reader.text() };
    this.#codec = codec === "pixels" ? new PixelsCodec() : new SpritesCodec();
  }

  /** @param {Reader} reader */
  #addPart(reader) {
    ensure((this.#partBytes += reader.remaining) <= MAX_BODY_BYTES, "a body is too long");
    this.#parts.push(reader.take(reader.remaining));
  }

  /** @param {Reader} reader The end of a body. Any `part` messages received before it are put in front. */
  #body(reader) {
    if (this.#parts.length === 0) return reader;
    this.#addPart(reader);
    const body = new Uint8Array(this.#partBytes);
    let at = 0;
    for (const part of this.#parts) {
      body.set(part, at);
      at += part.length;
    }
    [this.#parts, this.#partBytes] = [[], 0];
    return new Reader(body);
  }
}
