// Takes fields off the front of a message, as bytes or as bits.

import { decompress } from "../vendor/fzstd.js";
import { MAX_BODY_BYTES } from "./limits.js";

/**
 * @param {unknown} holds
 * @param {string} what
 * @returns {asserts holds}
 */
export function ensure(holds, what) {
  if (!holds) throw new Error(`the stream is malformed: ${what}`);
}

/** @param {number} value */
const unfold = (value) => (value >>> 1) ^ -(value & 1);

export class Reader {
  at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  get left() {
    return this.bytes.length - this.at;
  }

  /** @param {number} count */
  take(count) {
    ensure(count <= this.left, "it is cut off");
    return this.bytes.subarray(this.at, (this.at += count));
  }

  byte() {
    ensure(this.at < this.bytes.length, "it is cut off");
    return this.bytes[this.at++];
  }

  uint() {
    let byte = this.byte();
    let value = byte & 127;
    for (let weight = 128; byte > 127; weight *= 128) {
      ensure(weight < 2 ** 64, "a number is too long");
      byte = this.byte();
      value += (byte & 127) * weight;
    }
    return value;
  }

  int() {
    return unfold(this.uint());
  }

  /** Four bytes, lowest first: a pixel or a checksum. */
  word() {
    return this.byte() | (this.byte() << 8) | (this.byte() << 16) | (this.byte() << 24);
  }

  /** @param {number} count */
  pixels(count) {
    return new Int32Array(this.take(4 * count).slice().buffer);
  }

  rect() {
    return { x: this.int(), y: this.int(), width: this.uint(), height: this.uint() };
  }

  text() {
    return new TextDecoder().decode(this.take(this.uint()));
  }

  /** A reader of the content of a `packed`. */
  unpack() {
    const size = this.uint();
    ensure(size <= MAX_BODY_BYTES, "its content is too large");
    const rest = this.take(this.left);
    const content = rest.length === size ? rest : decompress(rest);
    ensure(content.length === size, "its content has another size than it says");
    return new Reader(content);
  }

  /**
   * Applies `spans`.
   * @param {Int32Array} target
   * @returns {[number, number]} The first pixel that they replaced, and the one after the last.
   */
  spans(target) {
    const count = this.uint();
    ensure(2 * count <= this.left, "it is cut off");
    const bounds = new Int32Array(2 * count);
    let [end, total] = [0, 0];
    for (let index = 0; index < bounds.length; index += 2) {
      const start = end + this.uint();
      end = start + this.uint();
      bounds[index] = start;
      bounds[index + 1] = end;
      total += end - start;
    }
    ensure(end <= target.length, "a span lies outside its picture");
    const pixels = this.pixels(total);
    for (let index = 0, from = 0; index < bounds.length; index += 2) {
      for (let at = bounds[index], stop = bounds[index + 1]; at < stop; at++) target[at] = pixels[from++];
    }
    return [bounds[0] ?? 0, end];
  }
}

export class BitReader {
  #bytes;
  #at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
  }

  get isAtEnd() {
    return this.#at >= 8 * this.#bytes.length;
  }

  skipPadding() {
    this.#at += -this.#at & 7;
  }

  flag() {
    ensure(!this.isAtEnd, "it is cut off");
    const at = this.#at++;
    return ((this.#bytes[at >>> 3] >> (~at & 7)) & 1) === 1;
  }

  /**
   * @param {number} count
   * @param {number} value The bits in front of them.
   */
  bits(count, value = 0) {
    for (; count > 0; count--) value = 2 * value + (this.flag() ? 1 : 0);
    return value;
  }

  /** @param {number} most Counts ones, up to a zero or to this many. */
  ones(most) {
    let count = 0;
    while (count < most && this.flag()) count++;
    return count;
  }

  /** @param {number} order */
  u(order) {
    let zeros = 0;
    while (!this.flag()) zeros++;
    const value = this.bits(zeros + order, 1) - (1 << order);
    ensure(value < 2 ** 32, "a number is out of range");
    return value;
  }

  /** @param {number} order */
  s(order) {
    return unfold(this.u(order));
  }
}
