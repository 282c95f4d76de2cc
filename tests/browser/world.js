// Controls a world of the server under test over HTTP, and compares a page's canvas with the world's frame.png.

import assert from "node:assert/strict";
import { PNG } from "pngjs";
import { isFirefox } from "./browsers.js";

/** @import { Page } from "playwright-core" */

export const CODECS = ["pixels", "sprites", "vector"];

export class World {
  /**
   * @param {string} server
   * @param {string} [token]
   */
  constructor(server, name = "main", token) {
    this.server = server;
    this.name = name;
    this.headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
  }

  /** The address of the viewer's page for this world. */
  page(rest = "") {
    return `${this.server}/?world=${encodeURIComponent(this.name)}${rest}`;
  }

  /** @param {string} path */
  url(path) {
    return `${this.server}/v1/worlds/${encodeURIComponent(this.name)}${path}`;
  }

  /**
   * @param {string} method
   * @param {string} path
   * @param {unknown} [body]
   */
  async fetch(method, path, body) {
    const response = await fetch(this.url(path), { method, headers: this.headers, body: JSON.stringify(body) });
    if (!response.ok) assert.fail(`${method} ${path}: ${await response.text()}`);
    return response;
  }

  /** @type {(method: string, path: string, body?: unknown) => Promise<any>} */
  async send(method, path, body) {
    return JSON.parse((await (await this.fetch(method, path, body)).text()) || "null");
  }

  get(path = "") {
    return this.send("GET", path);
  }

  /** @param {object} scene */
  async load(scene) {
    await this.send("PUT", "", { paused: true, ...scene });
    return this;
  }

  /** @param {number} ticks */
  async step(ticks) {
    return /** @type {number} */ ((await this.send("POST", "/step", { ticks })).tick);
  }

  /** @type {(type: string) => Promise<any[]>} */
  async events(type) {
    return (await this.get(`/events?type=${type}`)).events;
  }

  /** @param {string} path Of a route that answers a PNG. */
  async picture(path) {
    return PNG.sync.read(Buffer.from(await (await this.fetch("GET", path)).arrayBuffer()));
  }

  frame(query = "") {
    return this.picture(`/frame.png${query}`);
  }
}

/**
 * Fails unless the page's canvas has exactly these pixels.
 * @param {Page} page
 * @param {PNG} expected
 */
export async function assertShows(page, expected) {
  const { width, height, base64 } = await page.evaluate(async () => {
    const { width, height } = spritecast.canvas;
    const { data } = /** @type {CanvasRenderingContext2D} */ (spritecast.canvas.getContext("2d")).getImageData(
      0,
      0,
      width,
      height,
    );
    const reader = new FileReader();
    await new Promise((onload) => Object.assign(reader, { onload }).readAsDataURL(new Blob([data])));
    return { width, height, base64: String(reader.result).split(",")[1] };
  });
  assert.deepEqual([width, height], [expected.width, expected.height]);
  const shown = Buffer.from(base64, "base64");
  if (shown.equals(expected.data)) return;
  /** @param {number} index Firefox rounds a translucent colour up as it premultiplies it, and down as it gives it back. */
  const tolerance = (index) => (isFirefox && index % 4 < 3 && shown[index | 3] < 255 ? 1 : 0);
  const at =
    shown.findIndex((_, at) => Math.abs(premultiplied(shown, at) - premultiplied(expected.data, at)) > tolerance(at)) >>
    2;
  if (at < 0) return;
  const [got, wanted] = [shown, expected.data].map((bytes) => bytes.subarray(4 * at, 4 * at + 4).join());
  assert.fail(`pixel ${at % width},${Math.floor(at / width)} is ${got}, and should be ${wanted}`);
}

/**
 * A canvas holds premultiplied pixels, as the server does. Where a straight value lies exactly between two whole
 * numbers, Chromium and the PNG may round it differently, so the comparison is between premultiplied values.
 * @param {Buffer} bytes
 * @param {number} index
 */
const premultiplied = (bytes, index) =>
  index % 4 === 3 ? bytes[index] : Math.round((bytes[index] * bytes[index | 3]) / 255);
