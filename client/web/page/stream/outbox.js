// Sends input and view changes in order, and slowly enough for the server, which takes 500 messages a second.

/** The shortest time between two sends of waiting messages. */
const MIN_INTERVAL_MS = 8;
/** The time that each message of one send adds up to, so that ten fingers stay within the server's limit too. */
const MS_PER_MESSAGE = 3;

export class Outbox {
  #send;
  /** @type {Map<string, Uint8Array>} */
  #waiting = new Map();
  #timer = 0;

  /** @param {(message: Uint8Array) => void} send */
  constructor(send) {
    this.#send = send;
  }

  /**
   * @param {Uint8Array} message
   * @param {string} [key] If given, the message may wait a moment, and a later one with the same key replaces it.
   */
  send(message, key) {
    if (key === undefined) {
      this.#flush();
      return this.#send(message);
    }
    this.#waiting.delete(key);
    this.#waiting.set(key, message);
    if (this.#timer === 0) this.#flushAndWait();
  }

  clear() {
    this.#waiting.clear();
  }

  #flush() {
    this.#waiting.forEach((message) => this.#send(message));
    this.clear();
  }

  #flushAndWait() {
    const interval = Math.max(MIN_INTERVAL_MS, MS_PER_MESSAGE * this.#waiting.size);
    this.#timer = this.#waiting.size > 0 ? window.setTimeout(() => this.#flushAndWait(), interval) : 0;
    this.#flush();
  }
}
