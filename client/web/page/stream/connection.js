// A WebSocket that comes back by itself.

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 4000;
/** The server says something each second, so this much silence is a dead link. */
const SILENCE_MS = 15000;

/**
 * @typedef {object} Listener
 * @property {() => URL} url Called before each attempt.
 * @property {(bytes: Uint8Array) => void} message If it throws, the connection is made anew.
 * @property {() => void} lost
 */

export class Connection {
  #listener;
  /** @type {WebSocket | undefined} */
  #socket;
  #retryMs = FIRST_RETRY_MS;
  #timer = 0;
  #heard = false;

  /** @param {Listener} listener */
  constructor(listener) {
    this.#listener = listener;
  }

  /** Ends the present connection, if any, and makes a new one. */
  start() {
    this.#stop();
    const socket = (this.#socket = new WebSocket(this.#listener.url()));
    socket.binaryType = "arraybuffer";
    socket.onclose = () => this.#retry();
    socket.onmessage = ({ data }) => {
      this.#heard = true;
      try {
        if (data instanceof ArrayBuffer) this.#listener.message(new Uint8Array(data));
      } catch (error) {
        console.error(error);
        this.#retry();
      }
    };
    this.#watch();
  }

  /** The connection proved to work, so the next loss is retried at once. */
  succeed() {
    this.#retryMs = FIRST_RETRY_MS;
  }

  /** @param {Uint8Array} message */
  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(message);
  }

  #watch() {
    this.#heard = false;
    this.#timer = window.setTimeout(() => (this.#heard || document.hidden ? this.#watch() : this.#retry()), SILENCE_MS);
  }

  #stop() {
    clearTimeout(this.#timer);
    if (!this.#socket) return;
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = undefined;
  }

  #retry() {
    this.#stop();
    // The chance keeps a crowd from coming back to a restarted server all at once.
    this.#timer = window.setTimeout(() => this.start(), this.#retryMs * (0.5 + Math.random() / 2));
    this.#retryMs = Math.min(2 * this.#retryMs, LAST_RETRY_MS);
    this.#listener.lost();
  }
}
