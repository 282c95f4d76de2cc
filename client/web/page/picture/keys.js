// Sends key events on the canvas to the server, and scrolls the view with the arrow keys.

import * as outgoing from "../stream/outgoing.js";

/** @import { Viewer } from "../viewer.js" */

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** In CSS pixels. */
const SCROLL_STEP = 64;

/** @param {Viewer} viewer */
export function listenToKeys(viewer) {
  const { canvas } = viewer;
  /** @type {Set<string>} */
  const held = new Set();

  canvas.addEventListener("keydown", (event) => {
    const { code } = event;
    const arrow = ARROWS[code];
    if (arrow && (event.altKey || !viewer.sendsInput)) {
      event.preventDefault();
      viewer.scrollBy(SCROLL_STEP * arrow[0], SCROLL_STEP * arrow[1]);
    } else if (viewer.sendsInput && /^[a-z0-9]{1,64}$/i.test(code) && !isReservedKey(code)) {
      if (!event.ctrlKey && !event.metaKey) event.preventDefault();
      if (!held.has(code)) viewer.sendInput(outgoing.key(true, code));
      held.add(code);
    }
  });

  canvas.addEventListener("keyup", ({ code }) => {
    if (held.delete(code)) viewer.sendInput(outgoing.key(false, code));
    // macOS reports no release of a key that went up while Command was down.
    if (code.startsWith("Meta") && held.size > 0) release();
  });

  function release() {
    held.clear();
    viewer.sendInput(outgoing.focusLost());
  }

  canvas.addEventListener("blur", release);
  viewer.addEventListener("state", () => held.clear());
}

/**
 * Keys that are never sent: Tab must move the focus off the canvas, and the inspector and browser use the F keys.
 * @param {string} code
 */
const isReservedKey = (code) => code === "Tab" || /^F\d+$/.test(code);
