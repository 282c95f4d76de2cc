// The HTTP API of the world that the viewer shows.

import { route } from "../address.js";

/** @import { Viewer } from "../viewer.js" */
/** @typedef {"none" | "view" | "play" | "control"} Role */

const ROLES = ["none", "view", "play", "control"];

/** A request that the server refused. Its message is the server's. */
export class Refusal extends Error {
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
  #opened = 0;

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    viewer.addEventListener("open", () => (this.#opened += 1));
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
    return this.fetch(this.#route(path, query));
  }

  /**
   * @param {string} method
   * @param {string[]} path
   * @param {object} [body] A file, or what is sent as JSON.
   */
  send(method, path, body) {
    return this.fetch(this.#route(path), { method, body: body instanceof Blob ? body : JSON.stringify(body) });
  }

  /**
   * @param {URL} url
   * @param {RequestInit} [options]
   * @returns {Promise<any>} The answer's JSON.
   */
  async fetch(url, options) {
    const [opened, token] = [this.#opened, this.#viewer.address?.token];
    if (token && !/^[ -~]+$/.test(token)) throw new Refusal(401, "a token has only ASCII characters; check it");
    const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
    const response = await fetch(url, { ...options, headers, cache: "no-store" });
    const answer = await response.json().catch(() => undefined);
    if (opened !== this.#opened) throw new Error("the world or the token was changed meanwhile");
    if (!response.ok) throw new Refusal(response.status, answer?.detail ?? `the server answered ${response.status}`);
    return answer;
  }

  /**
   * Runs `task` again and again while the page shows and the role allows it, and never twice at once. Its failures
   * are dropped: the next round tries again, and the stream's state tells the user.
   * @param {number} intervalMs
   * @param {Role} role
   * @param {() => Promise<void>} task
   * @returns {() => Promise<void>} Runs it now.
   */
  poll(intervalMs, role, task) {
    let [timer, running, again] = [0, false, false];
    const run = async () => {
      again = running;
      if (running) return;
      clearTimeout(timer);
      running = true;
      if (!document.hidden && this.#viewer.state === "open" && this.allows(role)) await task().catch(console.debug);
      running = false;
      timer = setTimeout(run, again ? 0 : intervalMs);
    };
    this.#viewer.addEventListener("state", run);
    return run;
  }

  /**
   * @param {string[]} path
   * @param {Record<string, string | number>} [query]
   */
  #route(path, query) {
    return route([this.#viewer.address?.world ?? "", ...path], query);
  }
}
