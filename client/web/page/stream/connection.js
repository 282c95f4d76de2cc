// A WebSocket that reconnects automatically, with exponential back-off.

const MIN_RETRY_MS = 250;
const MAX_RETRY_MS = 4000;
/** The server sends a heartbeat each second, so the connection counts as lost after this long without a message. */
const SILENCE_TIMEOUT_MS = 15000;

/**
 * @typedef {object} Listener
 * @property {() => Promise<void>} prepare Called before each attempt to connect, which fails if this does.
 * @property {() => URL} url Called after `prepare`.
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
  #attempts = 0;

  /** @param {Listener} listener */
  constructor(listener) {
    this.#listener = listener;
  }

  /** Closes the current connection, if any, and opens a new one. */
  async start() {
    this.#stop();
    const attempt = ++this.#attempts;
    try {
      await this.#listener.prepare();
      if (attempt === this.#attempts) this.#connect();
    } catch (error) {
      console.warn(error);
      if (attempt === this.#attempts) this.#retry();
    }
  }

  #connect() {
    const socket = (this.#socket = new WebSocket(this.#listener.url()));
    socket.binaryType = "arraybuffer";
    socket.onclose = () => this.#retry();
    socket.onmessage = ({ data }) => {
      this.#hasReceived = true;
      if (data instanceof ArrayBuffer) this.reconnectOnError(() => this.#listener.message(new Uint8Array(data)));
    };
    this.#checkForSilence();
  }

  /** @param {() => void} task Runs at once. If it throws, the error is logged and the socket reconnects. */
  reconnectOnError(task) {
    try {
      task();
    } catch (error) {
      console.error(error);
      this.#retry();
    }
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
