// Opens the viewer in a browser, and reads what it shows.

import assert from "node:assert/strict";

/** @import { Browser, BrowserContextOptions, Page } from "playwright-core" */

/** How browsers log a refused request or connection, which many tests bring about. */
const NETWORK_ERROR = /^(Failed to load resource|WebSocket connection|Firefox can’t establish|The connection to ws:)/;

/** Stops a test that hangs. It is generous because the machine may be under load. */
export const TIMEOUT_MS = Number(process.env.TEST_TIMEOUT_MS ?? 60_000);

/** @type {WeakMap<Page, string[]>} */
const pageErrors = new WeakMap();

/**
 * Opens a page in a context of its own, without waiting for a picture.
 * @param {Browser} browser
 * @param {string} url
 * @param {BrowserContextOptions} [options]
 */
export async function openPage(browser, url, options) {
  const page = await browser.newPage(options);
  /** @type {string[]} */
  const errors = [];
  pageErrors.set(page, errors);
  page.setDefaultTimeout(TIMEOUT_MS);
  /** @param {string} text */
  const note = (text) => NETWORK_ERROR.test(text) || errors.push(text);
  page.on("pageerror", (error) => note(String(error)));
  page.on("console", (message) => message.type() === "error" && note(message.text()));
  await page.goto(url);
  return page;
}

/** @type {typeof openPage} Opens a page, and waits for its first picture. */
export async function openViewer(browser, url, options) {
  const page = await openPage(browser, url, options);
  await page.waitForSelector("#picture[data-tick]");
  return page;
}

/**
 * Fails if, since the last call, a page threw, logged an error or broke its content security policy.
 * @param {Page} page
 */
export const assertNoErrors = (page) => assert.deepEqual(pageErrors.get(page)?.splice(0), []);

/** @param {Page} page The page to close. The test fails if the page had errors. */
export async function closePage(page) {
  await page.close();
  assertNoErrors(page);
}

/**
 * Retries `check` until it does not throw, and returns its result.
 * @template T
 * @param {() => Promise<T>} check
 */
export async function eventually(check) {
  const deadline = Date.now() + TIMEOUT_MS;
  for (let pause = 2; ; pause = Math.min(2 * pause, 100)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
}

/**
 * The query with which `frame.png` gives the picture of a page that fits its window.
 * @param {Page} page
 */
export function fitOf(page) {
  return page.locator("#stage").evaluate((stage) => {
    const { width, height } = stage.getBoundingClientRect();
    return `?fit=${Math.round(width * devicePixelRatio)}x${Math.round(height * devicePixelRatio)}`;
  });
}

/** @param {Page} page */
export const statsOf = (page) => page.evaluate(() => spritecast.stats);

/** @param {Page} page */
export const viewOf = (page) => page.evaluate(() => Object.values(spritecast.decoder.view));

/** @param {Page} page Waits for its first picture, and returns the id of its viewer. */
export async function idOf(page) {
  await page.waitForSelector("#picture[data-tick]");
  return page.evaluate(() => spritecast.session.id);
}

/** @type {(page: Page, point: number[]) => Promise<string | undefined>} A pixel of the canvas, as `r,g,b,a`. */
export const pixelAt = (page, point) =>
  page.evaluate(([x, y]) => spritecast.canvas.getContext("2d")?.getImageData(x, y, 1, 1).data.join(), point);

/** @type {(page: Page, selector: string, text: string | RegExp) => Promise<void>} */
export const waitForText = (page, selector, text) =>
  eventually(async () => {
    const found = (await page.locator(selector).textContent()) ?? "";
    return typeof text === "string" ? assert.equal(found, text) : assert.match(found, text);
  });

/** @type {(page: Page) => Promise<any>} The fields in the inspector's editor, once it shows any. */
export const fieldsOf = (page) =>
  eventually(async () => {
    const fields = JSON.parse(await page.inputValue("#fields"));
    assert.ok("x" in fields);
    return fields;
  });

/**
 * The window coordinates of the centre of a pixel of the world.
 * @param {Page} page
 * @param {number} x
 * @param {number} y
 * @returns {Promise<[number, number]>}
 */
export function windowPointOf(page, x, y) {
  return page.evaluate(
    async ([x, y]) => {
      // The decoder takes a new zoom at once, and the canvas its size only when it is next painted.
      const { canvas, decoder } = spritecast;
      while (decoder.picture && (canvas.width !== decoder.picture.width || canvas.height !== decoder.picture.height)) {
        await new Promise(requestAnimationFrame);
      }
      const box = canvas.getBoundingClientRect();
      const { view, zoom } = decoder;
      const scale = (zoom * box.width) / canvas.width;
      return [box.left + (x + 0.5 - view.x) * scale, box.top + (y + 0.5 - view.y) * scale];
    },
    [x, y],
  );
}

/**
 * Waits until the canvas shows that tick.
 * @param {Page} page
 * @param {number} tick
 */
export function waitForTick(page, tick) {
  return page.evaluate(
    async ([tick, timeoutMs]) => {
      const deadline = performance.now() + timeoutMs;
      while (spritecast.canvas.dataset.tick !== String(tick)) {
        if (performance.now() > deadline) throw new Error(`tick ${tick} was never shown`);
        await new Promise(requestAnimationFrame);
      }
    },
    [tick, TIMEOUT_MS],
  );
}
