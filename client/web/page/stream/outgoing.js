// Encodes the messages that a viewer sends to the server.

/** @import { Rect, Scale } from "./decoder.js" */
/** @typedef {{ shiftKey: boolean, ctrlKey: boolean, altKey: boolean, metaKey: boolean }} Modifiers */
/**
 * @typedef {object} Pointer
 * @property {keyof typeof POINTER_ACTIONS} action `cancel` is a release that is not a click.
 * @property {number} id From 0 to 9.
 * @property {{ x: number, y: number }} pixel
 * @property {number} button
 * @property {number} buttons
 * @property {Modifiers} modifiers
 * @property {number[]} [delta] The wheel's pixels to the right and down.
 */

const POINTER_ACTIONS = { down: 0, up: 1, cancel: 1, move: 2, wheel: 3, leave: 4 };
const CANCELLED = 16;
/** A text message holds 1,024 bytes, and a character takes up to four. */
const TEXT_CHARACTERS = 256;

/** @param {number} value */
function uint(value) {
  const bytes = [];
  for (; value >= 128; value = Math.floor(value / 128)) bytes.push((value % 128) | 128);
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

/** @param {string} value */
function string(value) {
  const bytes = new TextEncoder().encode(value);
  return [...uint(bytes.length), ...bytes];
}

/** @param {Rect} rect */
const rect = ({ x, y, width, height }) => [...int(x), ...int(y), ...uint(width), ...uint(height)];

/** @param {Modifiers} modifiers */
const modifierBits = ({ shiftKey, ctrlKey, altKey, metaKey }) => +shiftKey + 2 * +ctrlKey + 4 * +altKey + 8 * +metaKey;

/** @param {number} frames The number of frames received on this connection. */
export const acknowledge = (frames) => Uint8Array.of(1, ...uint(frames >>> 0));

export const refresh = () => Uint8Array.of(2);

/** @param {Rect} view */
export const view = (view) => Uint8Array.of(3, ...rect(view));

/**
 * @param {Scale} scale
 * @param {Rect | undefined} view
 * @param {boolean} isGesture A gesture ends the camera that the server set. Any other change leaves it in force.
 */
export function scale(scale, view, isGesture) {
  const flags = ("fit" in scale ? 1 : 0) | (view ? 2 : 0) | (isGesture ? 0 : 4);
  const fields = "fit" in scale ? scale.fit.flatMap(uint) : uint(Math.ceil(scale.zoom * 2 ** 32));
  return Uint8Array.of(7, flags, ...fields, ...(view ? rect(view) : []));
}

/** @param {Pointer} pointer */
export function pointer({ action, id, pixel, button, buttons, modifiers, delta: [right, down] = [0, 0] }) {
  const place = [...int(pixel.x), ...int(pixel.y), ...float(right), ...float(down)];
  const flags = modifierBits(modifiers) | (action === "cancel" ? CANCELLED : 0);
  return Uint8Array.of(4, POINTER_ACTIONS[action], button, buttons, ...place, flags, id);
}

/**
 * @param {boolean} down
 * @param {string} code Up to 64 ASCII letters and digits.
 * @param {Modifiers} [modifiers]
 */
export const key = (down, code, modifiers) =>
  Uint8Array.of(5, Number(down), ...string(code), modifiers ? modifierBits(modifiers) : 0);

export const focusLost = () => Uint8Array.of(6);

/**
 * @param {string} text
 * @returns {Uint8Array[]} As many messages as it takes.
 */
export function text(text) {
  const pieces = text.match(new RegExp(`.{1,${TEXT_CHARACTERS}}`, "gsu")) ?? [];
  return pieces.map((piece) => Uint8Array.of(8, ...string(piece)));
}
