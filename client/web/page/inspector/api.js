// Calls the HTTP API of the world that the viewer shows, with the viewer's token.

import { apiUrl } from "../address.js";

/** @import { Viewer } from "../viewer.js" */
/** @typedef {"none" | "view" | "play" | "control"} Role */

const ROLES = ["none", "view", "play", "control"];

/** A request that the server refused. The message is the server's explanation. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {string} detail
   */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/**
 * For `catch`: turns a 404 into `undefined`, and passes any other error on.
 * @param {unknown} error
 */
export function ignoreNotFound(error) {
  if (!(error instanceof ApiError && error.status === 404)) throw error;
  return undefined;
}

export class Api {
  /** @type {Role} */
  role = "none";
  #viewer;
  /** Counts changes of the world or the token, so that responses to earlier requests can be discarded. */
  #generation = 0;
  /** @type {(() => void)[]} */
  #polls = [];

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    viewer.addEventListener("open", () => (this.#generation += 1));
  }

  /** @param {Role} role A change runs all polls at once, since it may allow some that were waiting. */
  setRole(role) {
    if (role === this.role) return;
    this.role = role;
    for (const run of this.#polls) queueMicrotask(run);
  }

  /** @param {string} role */
  allows(role) {
    return ROLES.indexOf(this.role) >= ROLES.indexOf(role);
  }

  /**
   * @param {string[]} path The segments after the world's name.
   * @param {Record<string, string | number>} [query]
   */
  get(path, query) {
    return this.fetch(this.#url(path, query));
  }

  /**
   * @param {string} method
   * @param {string[]} path
   * @param {object} [body]
   */
  send(method, path, body) {
    return this.fetch(this.#url(path), { method, body: JSON.stringify(body) });
  }

  /**
   * Sends and answers text, for JSON whose numbers must not pass through a double, and for what is not JSON.
   * @param {string} method
   * @param {string[]} path
   * @param {string} [body]
   */
  sendText(method, path, body) {
    return this.#fetchText(this.#url(path), { method, body });
  }

  /**
   * @param {URL} url
   * @param {RequestInit} [options]
   * @returns {Promise<any>} The response's JSON.
   */
  async fetch(url, options) {
    return JSON.parse((await this.#fetchText(url, options)) || "null");
  }

  /**
   * Puts a file. This uses XMLHttpRequest, because `fetch` reports no progress.
   * @param {string[]} path
   * @param {File} file
   * @param {(share: number) => void} onProgress
   * @returns {Promise<any>} The response's JSON.
   */
  async upload(path, file, onProgress) {
    const [generation, request] = [this.#generation, new XMLHttpRequest()];
    request.open("PUT", this.#url(path));
    for (const [name, value] of this.#headers()) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    await new Promise((onloadend) => Object.assign(request, { onloadend }).send(file));
    if (request.status === 0) throw new Error("the upload was cut off; the file may be larger than the server takes");
    return JSON.parse(this.#check(generation, request.status, request.responseText));
  }

  /**
   * @param {URL} url
   * @param {RequestInit} [options]
   */
  async #fetchText(url, options) {
    const generation = this.#generation;
    const response = await fetch(url, { ...options, headers: this.#headers(), cache: "no-store" });
    return this.#check(generation, response.status, await response.text());
  }

  #headers() {
    const token = this.#viewer.address.token;
    if (token && !/^[ -~]+$/.test(token)) throw new ApiError(401, "a token has only ASCII characters; check it");
    return new Headers(token ? { Authorization: `Bearer ${token}` } : {});
  }

  /**
   * Returns the body of a response, unless it is a refusal or is out of date.
   * @param {number} generation At the time of the request.
   * @param {number} status
   * @param {string} body
   */
  #check(generation, status, body) {
    if (generation !== this.#generation) throw new Error("the world or the token was changed meanwhile");
    if (status < 300) return body;
    let detail;
    try {
      detail = JSON.parse(body).detail;
    } catch {
      // A proxy's own error page is not JSON.
    }
    throw new ApiError(status, detail ?? `the server answered ${status}`);
  }

  /**
   * Runs `task` periodically while the page is visible and the token has `role`, and never twice at once. Failures are
   * only logged: the next run tries again, and the user already sees when the connection is lost.
   * @param {number} intervalMs
   * @param {Role} role
   * @param {() => Promise<unknown>} task
   * @returns {() => Promise<void>} Runs the task at once.
   */
  poll(intervalMs, role, task) {
    let [timer, running, runAgain] = [0, false, false];
    const run = async () => {
      runAgain = running;
      if (running) return;
      clearTimeout(timer);
      running = true;
      if (!document.hidden && this.#viewer.state === "open" && this.allows(role)) await task().catch(console.debug);
      running = false;
      timer = setTimeout(run, runAgain ? 0 : intervalMs);
    };
    this.#viewer.addEventListener("state", run);
    this.#polls.push(run);
    return run;
  }

  /**
   * @param {string[]} path
   * @param {Record<string, string | number>} [query]
   */
  #url(path, query) {
    return apiUrl([this.#viewer.address.world, ...path], query);
  }
}
