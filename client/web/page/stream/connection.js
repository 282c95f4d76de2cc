// A WebSocket that reconnects automatically, with exponential back-off.

const MIN_RETRY_MS = 250;
const MAX_RETRY_MS = 4000;
const SILENCE_CHECK_MS = 500;
/** The server sends a heartbeat each second, so it counts as silent after this many checks without a message. */
const CHECKS_UNTIL_SILENT = 6;
/** The connection is given up only much later, since one message may take many seconds over a slow link. */
const CHECKS_UNTIL_LOST = 30;

/**
 * @typedef {object} Listener
 * @property {() => Promise<void>} prepare Called before each attempt to connect, which fails if this does.
 * @property {() => URL} url Called after `prepare`.
 * @property {(bytes: Uint8Array) => void} message Called for each message. If it throws, the socket reconnects.
 * @property {(isSilent: boolean) => void} silent Called when the server falls silent, and when it is heard again.
 * @property {(closeCode?: number) => void} lost Called when a connection fails or ends.
 */

export class Connection {
  #listener;
  /** @type {WebSocket | undefined} */
  #socket;
  #retryMs = MIN_RETRY_MS;
  #timer = 0;
  #silentChecks = 0;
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
    socket.onclose = ({ code }) => this.#retry(code);
    socket.onmessage = ({ data }) => {
      if (this.#silentChecks >= CHECKS_UNTIL_SILENT) this.#listener.silent(false);
      this.#silentChecks = 0;
      if (data instanceof ArrayBuffer) this.reconnectOnError(() => this.#listener.message(new Uint8Array(data)));
    };
    this.#silentChecks = 0;
    this.#timer = window.setInterval(() => this.#checkForSilence(), SILENCE_CHECK_MS);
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

  // This counts checks and not time, so that a page which was itself suspended does not blame the server.
  #checkForSilence() {
    if (document.hidden) return;
    this.#silentChecks += 1;
    if (this.#silentChecks === CHECKS_UNTIL_SILENT) this.#listener.silent(true);
    if (this.#silentChecks === CHECKS_UNTIL_LOST) this.#retry();
  }

  #stop() {
    clearTimeout(this.#timer);
    if (!this.#socket) return;
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = undefined;
  }

  /** @param {number} [closeCode] */
  #retry(closeCode) {
    this.#stop();
    // The jitter keeps the viewers of a restarted server from all reconnecting at once.
    this.#timer = window.setTimeout(() => this.start(), this.#retryMs * (0.5 + Math.random() / 2));
    this.#retryMs = Math.min(2 * this.#retryMs, MAX_RETRY_MS);
    this.#listener.lost(closeCode);
  }
}
