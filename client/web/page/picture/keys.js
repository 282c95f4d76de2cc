// Sends the keys that are pressed on the picture, and scrolls by the arrows.

import * as outgoing from "../stream/outgoing.js";

/** @import { Viewer } from "../viewer.js" */

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const SCROLL_STEP = 64;

/** @param {Viewer} viewer */
export function listenToKeys(viewer) {
  const { canvas } = viewer;
  /** @type {Set<string>} */
  const held = new Set();

  canvas.addEventListener("keydown", (event) => {
    const { code } = event;
    const arrow = ARROWS[code];
    if (arrow && (event.altKey || !viewer.plays)) {
      event.preventDefault();
      viewer.scrollBy(SCROLL_STEP * arrow[0], SCROLL_STEP * arrow[1]);
    } else if (viewer.plays && /^[a-z0-9]{1,64}$/i.test(code) && !isForThePage(code)) {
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
 * Tab must always lead out of the picture, and the function keys are the inspector's and the browser's.
 * @param {string} code
 */
const isForThePage = (code) => code === "Tab" || /^F\d+$/.test(code);
