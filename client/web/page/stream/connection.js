// A WebSocket that reconnects automatically, with exponential back-off.

const MIN_RETRY_MS = 250;
const MAX_RETRY_MS = 4000;
/** The server sends a heartbeat each second, so the connection counts as lost after this long without a message. */
const SILENCE_TIMEOUT_MS = 15000;

/**
 * @typedef {object} Listener
 * @property {() => URL} url Called before each attempt to connect.
 * @property {(bytes: Uint8Array) => void} message Called for each message. If it throws, the socket reconnects.
 * @property {() => void} lost Called when a connection fails or ends.
 */

export class Connection {
  #listener;
  /** @type {WebSocket | undefined} */
  #socket;
  #retryMs = MIN_RETRY_MS;
  #timer = 0;
  #hasReceived = false;

  /** @param {Listener} listener */
  constructor(listener) {
    this.#listener = listener;
  }

  /** Closes the current connection, if any, and opens a new one. */
  start() {
    this.#stop();
    const socket = (this.#socket = new WebSocket(this.#listener.url()));
    socket.binaryType = "arraybuffer";
    socket.onclose = () => this.#retry();
    socket.onmessage = ({ data }) => {
      this.#hasReceived = true;
      try {
        if (data instanceof ArrayBuffer) this.#listener.message(new Uint8Array(data));
      } catch (error) {
        console.error(error);
        this.#retry();
      }
    };
    this.#checkForSilence();
  }

  /** Call this once the connection is known to work, so that the next loss is retried after the shortest delay. */
  resetRetryDelay() {
    this.#retryMs = MIN_RETRY_MS;
  }

  /** @param {Uint8Array} message */
  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(message);
  }

  #checkForSilence() {
    this.#hasReceived = false;
    this.#timer = window.setTimeout(
      () => (this.#hasReceived || document.hidden ? this.#checkForSilence() : this.#retry()),
      SILENCE_TIMEOUT_MS,
    );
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
    // The jitter keeps the viewers of a restarted server from all reconnecting at once.
    this.#timer = window.setTimeout(() => this.start(), this.#retryMs * (0.5 + Math.random() / 2));
    this.#retryMs = Math.min(2 * this.#retryMs, MAX_RETRY_MS);
    this.#listener.lost();
  }
}
