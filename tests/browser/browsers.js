// Starts Chromium or Firefox, and does what Playwright has no common call for: touches, and typing by an input method.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import path from "node:path";
import { chromium, firefox } from "playwright-core";

/** @import { CDPSession, Page } from "playwright-core" */

export const CHROMIUM_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
];

/** These spare processes, pages that are kept for the Back button, and work in the background. */
const FIREFOX_PREFERENCES = {
  "fission.autostart": false,
  "dom.ipc.processPrelaunch.enabled": false,
  "browser.sessionhistory.max_total_viewers": 0,
  "app.shield.optoutstudies.enabled": false,
  "nimbus.rollouts.enabled": false,
};

export const isFirefox = process.env.TEST_BROWSER === "firefox";

/**
 * @param {string} variable The environment variable that may hold the program's path.
 * @param {string[]} names The names to look for on the PATH.
 */
function findProgram(variable, names) {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const candidates = names.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const missing = `install ${names[0]}, or set ${variable} to its path`;
  return process.env[variable] ?? candidates.find(existsSync) ?? assert.fail(missing);
}

export const chromiumPath = () => findProgram("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]);

/**
 * Playwright's own object behind a browser or a page. It holds the WebDriver BiDi session, which has no public name.
 * @type {(handle: any) => any}
 */
const internalsOf = (handle) => handle._connection.toImpl(handle);

export async function launch() {
  if (!isFirefox) return chromium.launch({ executablePath: chromiumPath(), args: CHROMIUM_FLAGS });
  const executablePath = findProgram("FIREFOX", ["firefox-esr", "firefox"]);
  const browser = await firefox.launch({
    channel: "moz-firefox",
    executablePath,
    firefoxUserPrefs: FIREFOX_PREFERENCES,
  });
  // Playwright sends this command for each new context, and Firefox ESR does not know it.
  const session = internalsOf(browser)._browserSession;
  const send = session.send.bind(session);
  /** @type {(method: string, parameters: object) => unknown} */
  session.send = (method, parameters) =>
    method === "emulation.setMediaFeaturesOverride" ? Promise.resolve({}) : send(method, parameters);
  return browser;
}

/** @type {WeakMap<Page, CDPSession>} */
const sessions = new WeakMap();

/** @param {Page} page A page of Chromium. */
export async function devToolsOf(page) {
  const session = sessions.get(page) ?? (await page.context().newCDPSession(page));
  sessions.set(page, session);
  return session;
}

/**
 * Puts fingers down, moves them together, and lifts them.
 * @param {Page} page
 * @param {number[][][]} steps For each step, the point of the window at which each finger is. Later steps may add fingers.
 * @param {() => Promise<unknown>} [whileDown] Runs before the fingers are lifted.
 */
export async function touch(page, steps, whileDown) {
  const send = isFirefox ? touchInFirefox : touchInChromium;
  /** @type {number[][]} */
  let down = [];
  for (const points of steps) {
    await send(page, down, points);
    down = points;
  }
  await whileDown?.();
  await send(page, down, []);
}

/** @type {(page: Page, before: number[][], after: number[][]) => Promise<unknown>} */
async function touchInChromium(page, before, after) {
  const type = after.length === 0 ? "touchEnd" : after.length > before.length ? "touchStart" : "touchMove";
  const touchPoints = after.map(([x, y], id) => ({ x, y, id }));
  return (await devToolsOf(page)).send("Input.dispatchTouchEvent", { type, touchPoints });
}

/** @type {typeof touchInChromium} */
function touchInFirefox(page, before, after) {
  const actions = (after.length > 0 ? after : before).map(([x, y], finger) => {
    const move = { type: "pointerMove", x: Math.round(x), y: Math.round(y) };
    const steps = finger < before.length ? [move] : [move, { type: "pointerDown", button: 0 }];
    const actions = after.length > 0 ? steps : [{ type: "pointerUp", button: 0 }];
    return { type: "pointer", id: `finger-${finger}`, parameters: { pointerType: "touch" }, actions };
  });
  const session = internalsOf(page).delegate._session;
  return session.send("input.performActions", { context: session.sessionId, actions });
}

/**
 * Types as an input method does: shows each draft, and then commits the text. Firefox cannot be made to, so there the
 * page gets the events that it would send.
 * @param {Page} page
 * @param {string[]} drafts
 * @param {string} text
 */
export async function compose(page, drafts, text) {
  if (isFirefox) return page.evaluate(dispatchComposition, [...drafts, text]);
  const session = await devToolsOf(page);
  for (const draft of drafts) {
    await session.send("Input.imeSetComposition", { text: draft, selectionStart: 1, selectionEnd: 1 });
  }
  await session.send("Input.insertText", { text });
}

/** @param {string[]} versions */
function dispatchComposition(versions) {
  const field = /** @type {HTMLTextAreaElement} */ (document.activeElement);
  const [before, inputType] = [field.value, "insertCompositionText"];
  field.dispatchEvent(new CompositionEvent("compositionstart"));
  for (const data of versions) {
    field.value = before + data;
    field.dispatchEvent(new InputEvent("input", { inputType, data, isComposing: true }));
  }
  field.dispatchEvent(new CompositionEvent("compositionend", { data: versions.at(-1) }));
  field.dispatchEvent(new InputEvent("input", { inputType }));
}
