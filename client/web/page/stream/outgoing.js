// Encodes the messages that a viewer sends to the server.

/** @import { Rect } from "./decoder.js" */

const POINTER_ACTIONS = { down: 0, up: 1, move: 2, wheel: 3, leave: 4 };

/** @param {number} value */
function uint(value) {
  const bytes = [];
  for (; value >= 128; value >>>= 7) bytes.push((value & 127) | 128);
  return [...bytes, value];
}

/** @param {number} value */
const int = (value) => uint(((value << 1) ^ (value >> 31)) >>> 0);

/** @param {number} value */
function float(value) {
  const bytes = new DataView(new ArrayBuffer(4));
  bytes.setFloat32(0, value, true);
  return new Uint8Array(bytes.buffer);
}

/** @param {number} frames The number of frames received on this connection. */
export const acknowledge = (frames) => Uint8Array.of(1, ...uint(frames >>> 0));

export const refresh = () => Uint8Array.of(2);

/** @param {Rect} rect */
export const view = ({ x, y, width, height }) =>
  Uint8Array.of(3, ...int(x), ...int(y), ...uint(width), ...uint(height));

/** @param {[number, number]} size The size that the picture has to fit from now on. */
export const fit = ([width, height]) => Uint8Array.of(7, 1, ...uint(width), ...uint(height));

/**
 * @param {keyof typeof POINTER_ACTIONS} action
 * @param {{ x: number, y: number }} pixel
 * @param {number} button
 * @param {number} buttons
 */
export const pointer = (action, { x, y }, button, buttons, [right, down] = [0, 0]) =>
  Uint8Array.of(4, POINTER_ACTIONS[action], button, buttons, ...int(x), ...int(y), ...float(right), ...float(down));

/**
 * @param {boolean} down
 * @param {string} code Up to 64 ASCII letters and digits.
 */
export const key = (down, code) => Uint8Array.of(5, Number(down), code.length, ...new TextEncoder().encode(code));

export const focusLost = () => Uint8Array.of(6);
