// Reads the fields of a message, by bytes or by bits. The methods are named after the fields in docs/protocol.md.

import { decompress } from "../vendor/fzstd.js";
import { MAX_BODY_BYTES } from "./limits.js";

/**
 * @param {unknown} condition
 * @param {string} what
 * @returns {asserts condition}
 */
export function ensure(condition, what) {
  if (!condition) throw new Error(`the stream is malformed: ${what}`);
}

/** @param {number} value A zigzag-encoded integer. */
const decodeZigzag = (value) => (value >>> 1) ^ -(value & 1);

export class Reader {
  at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  get remaining() {
    return this.bytes.length - this.at;
  }

  /** @param {number} count */
  take(count) {
    ensure(count <= this.remaining, "it is cut off");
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
    return decodeZigzag(this.uint());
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

  /** Reads a `packed` field, and returns a reader of its decompressed content. */
  unpack() {
    const size = this.uint();
    ensure(size <= MAX_BODY_BYTES, "its content is too large");
    const rest = this.take(this.remaining);
    const content = rest.length === size ? rest : decompress(rest);
    ensure(content.length === size, "its content has another size than it says");
    return new Reader(content);
  }

  /**
   * Reads a `spans` field, and writes its pixels into `target`.
   * @param {Int32Array} target
   * @returns {[number, number]} The index of the first pixel written, and the index after the last.
   */
  spans(target) {
    const count = this.uint();
    ensure(2 * count <= this.remaining, "it is cut off");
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
   * @param {number} value Leading bits, to which the bits that are read are appended.
   */
  bits(count, value = 0) {
    for (; count > 0; count--) value = 2 * value + (this.flag() ? 1 : 0);
    return value;
  }

  /** @param {number} max Reads a unary code: counts 1 bits until a 0 bit, or until there are this many. */
  ones(max) {
    let count = 0;
    while (count < max && this.flag()) count++;
    return count;
  }

  /** @param {number} order The order of this unsigned Exp-Golomb code. */
  u(order) {
    let zeros = 0;
    while (!this.flag()) zeros++;
    const value = this.bits(zeros + order, 1) - (1 << order);
    ensure(value < 2 ** 32, "a number is out of range");
    return value;
  }

  /** @param {number} order The order of this signed Exp-Golomb code. */
  s(order) {
    return decodeZigzag(this.u(order));
  }
}
