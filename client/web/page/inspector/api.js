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

export class Api {
  /** @type {Role} */
  role = "none";
  #viewer;
  /** Counts changes of the world or the token, so that responses to earlier requests can be discarded. */
  #generation = 0;

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    viewer.addEventListener("open", () => (this.#generation += 1));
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
   * @param {object} [body] A file is sent as it is, and anything else as JSON.
   */
  send(method, path, body) {
    return this.fetch(this.#url(path), { method, body: body instanceof Blob ? body : JSON.stringify(body) });
  }

  /**
   * @param {URL} url
   * @param {RequestInit} [options]
   * @returns {Promise<any>} The response's JSON.
   */
  async fetch(url, options) {
    const [generation, token] = [this.#generation, this.#viewer.address?.token];
    if (token && !/^[ -~]+$/.test(token)) throw new ApiError(401, "a token has only ASCII characters; check it");
    const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
    const response = await fetch(url, { ...options, headers, cache: "no-store" });
    const json = await response.json().catch(() => undefined);
    if (generation !== this.#generation) throw new Error("the world or the token was changed meanwhile");
    if (!response.ok) throw new ApiError(response.status, json?.detail ?? `the server answered ${response.status}`);
    return json;
  }

  /**
   * Runs `task` periodically while the page is visible and the token has `role`, and never twice at once. Failures are
   * only logged: the next run tries again, and the user already sees when the connection is lost.
   * @param {number} intervalMs
   * @param {Role} role
   * @param {() => Promise<void>} task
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
    return run;
  }

  /**
   * @param {string[]} path
   * @param {Record<string, string | number>} [query]
   */
  #url(path, query) {
    return apiUrl([this.#viewer.address?.world ?? "", ...path], query);
  }
}
