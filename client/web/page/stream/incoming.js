// Reads the messages from the server that the page needs and the picture does not: hello, control, sounds and cues.

/** @import { Rect } from "./decoder.js" */
/**
 * @typedef {object} Control What the world says about this viewer's input and camera.
 * @property {"auto" | "map" | "none"} navigation
 * @property {boolean} keyboard
 * @property {string} [follow]
 * @property {Rect} [view]
 * @property {number} [zoom]
 */
/** @typedef {{ name: string, version: number }} SoundEntry */
/** @typedef {{ name: string, volume: number }} Cue */

export const [HELLO, CONTROL, SOUNDS, CUES] = [0, 9, 10, 11];
/** @type {Control} In force until a control message comes. */
export const DEFAULT_CONTROL = { navigation: "auto", keyboard: false };

const NAVIGATIONS = /** @type {const} */ (["auto", "map", "none"]);
/** Where the viewer's id starts in a hello. */
const HELLO_ID = 14;

/**
 * @param {Uint8Array} bytes
 * @param {number} at
 */
function reader(bytes, at) {
  function uint() {
    let value = 0;
    for (let weight = 1; at < bytes.length; weight *= 128) {
      value += weight * (bytes[at] & 127);
      if (bytes[at++] < 128) break;
    }
    return value;
  }
  function int() {
    const value = uint();
    return value % 2 ? -(value + 1) / 2 : value / 2;
  }
  function text() {
    const length = uint();
    return new TextDecoder().decode(bytes.subarray(at, (at += length)));
  }
  function* namedNumbers() {
    while (at < bytes.length) yield /** @type {const} */ ([text(), uint()]);
  }
  return { uint, int, text, namedNumbers };
}

/** @param {Uint8Array} message */
export function readHello(message) {
  const { text } = reader(message, HELLO_ID);
  return { id: text(), secret: text() };
}

/**
 * @param {Uint8Array} message
 * @returns {Control}
 */
export function readControl(message) {
  const [, navigation, flags] = message;
  const { uint, int, text } = reader(message, 3);
  return {
    navigation: NAVIGATIONS[navigation] ?? "auto",
    keyboard: (flags & 1) !== 0,
    follow: flags & 2 ? text() : undefined,
    view: flags & 4 ? { x: int(), y: int(), width: uint(), height: uint() } : undefined,
    zoom: flags & 8 ? uint() / 2 ** 32 : undefined,
  };
}

/** @type {(message: Uint8Array) => SoundEntry[]} */
export const readSounds = (message) =>
  Array.from(reader(message, 1).namedNumbers(), ([name, version]) => ({ name, version }));

/** @type {(message: Uint8Array) => Cue[]} */
export const readCues = (message) =>
  Array.from(reader(message, 1).namedNumbers(), ([name, units]) => ({ name, volume: units / 65536 }));
