// What the tests in all.test.js share: the servers, one browser, and its pages, since each new page costs a process.

import { after, afterEach } from "node:test";
import { isFirefox, launch } from "./browsers.js";
import { assertNoErrors, openPage } from "./page.js";
import { startProxy } from "./proxy.js";
import { CODECS } from "./world.js";

/** @import { Page } from "playwright-core" */

/**
 * The program's one argument, as JSON. To a request without a token, `open`, `guarded` and `closed` give the roles
 * control, view and none. `open` has a paused world for each built-in game.
 * @type {{ open: string, guarded: string, closed: string, token: string, closedTokenFile: string,
 *   closedProcess: number, prefix?: string }}
 */
export const setup = JSON.parse(process.argv[2]);

const proxy = setup.prefix ? await startProxy(setup.open, setup.prefix) : undefined;
export const server = proxy?.url ?? setup.open;
/** The codecs that the tests of the picture's size and of maps repeat for. All three are needed in one run only. */
export const codecs = isFirefox || proxy ? ["vector"] : CODECS;
export const browser = await launch();

const DEVICES = {
  desktop: { viewport: { width: 1280, height: 720 } },
  laptop: { viewport: { width: 1366, height: 650 } },
  phone: { viewport: { width: 360, height: 740 }, deviceScaleFactor: 2, isMobile: !isFirefox, hasTouch: true },
};

/** @type {Map<string, Page>} */
const pages = new Map();

/**
 * Opens an address in the page of one device, without waiting for a picture.
 * @param {string} url
 * @param {keyof typeof DEVICES} [device]
 * @param {number[]} [size] Of the window, if it is not the device's.
 */
export async function go(url, device = "desktop", size) {
  const page = pages.get(device) ?? (await openPage(browser, "about:blank", DEVICES[device]));
  pages.set(device, page);
  await page.setViewportSize(size ? { width: size[0], height: size[1] } : DEVICES[device].viewport);
  await page.goto(url);
  return page;
}

/** @type {typeof go} Opens an address, and waits for its first picture. */
export async function visit(url, device, size) {
  const page = await go(url, device, size);
  await page.waitForSelector("#picture[data-tick]");
  return page;
}

afterEach(async () => {
  // The next test replaces the desktop's page anyway. Another site would cost a new process, so the others get a file.
  const idle = `${setup.open}/viewer/style.css`;
  for (const [device, page] of pages) if (device !== "desktop" && page.url() !== idle) await page.goto(idle);
  pages.forEach(assertNoErrors);
});

after(() => {
  proxy?.close();
  return browser.close();
});
