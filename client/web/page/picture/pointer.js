// Sends what the mouse, a pen or a finger does on the picture, and scrolls by the middle button or two fingers.

import * as outgoing from "../stream/outgoing.js";

/** @import { Viewer } from "../viewer.js" */

const MIDDLE_BUTTON = 1;
/** The bit in `buttons` of each `button`. */
const BITS = [1, 4, 2, 8, 16];
/** A press that strays no further, in CSS pixels, is a tap. */
const TAP_SLOP = 6;
const LINE_HEIGHT = 16;
/** Fast mice report far more often than the server takes input. */
const MOVE_INTERVAL_MS = 8;

/** @param {Viewer} viewer */
export function listenToPointer(viewer) {
  const { canvas } = viewer;
  /** @type {{ id: number, last: { x: number, y: number } } | undefined} The pointer that is scrolling. */
  let scroll;
  /** @type {PointerEvent | undefined} A press that may still be a tap. */
  let press;
  /** @type {Uint8Array | undefined} */
  let waitingMove;
  let moveTimer = 0;
  let buttons = 0;

  /**
   * @param {Parameters<typeof outgoing.pointer>[0]} action
   * @param {MouseEvent} event
   * @param {[number, number]} [delta]
   */
  function send(action, event, delta) {
    const button = action === "down" || action === "up" ? event.button : 0;
    const message = outgoing.pointer(action, viewer.pixelAt(event), button, buttons, delta);
    if (action === "move") {
      waitingMove = message;
      if (moveTimer === 0) paceMoves();
    } else {
      flushMove();
      viewer.sendInput(message);
    }
  }

  function flushMove() {
    if (waitingMove) viewer.sendInput(waitingMove);
    waitingMove = undefined;
  }

  function paceMoves() {
    moveTimer = waitingMove ? window.setTimeout(paceMoves, MOVE_INTERVAL_MS) : 0;
    flushMove();
  }

  function release() {
    flushMove();
    if (buttons !== 0) viewer.sendInput(outgoing.focusLost());
    [buttons, press] = [0, undefined];
  }

  /**
   * A second button of a mouse comes as a `pointermove`, so all three kinds of event are told apart by their buttons.
   * @param {PointerEvent} event
   */
  function follow(event) {
    if (!event.isPrimary) return;
    const bit = BITS[event.button] ?? 0;
    const changed = (event.buttons ^ buttons) & bit;
    buttons ^= changed;
    if (changed) send(buttons & bit ? "down" : "up", event);
    else if (event.type === "pointermove") send("move", event);
  }

  canvas.addEventListener("pointerdown", (event) => {
    canvas.focus({ preventScroll: true });
    canvas.setPointerCapture(event.pointerId);
    if (!event.isPrimary) release();
    press = event.isPrimary && event.button === 0 ? event : undefined;
    if (event.button === MIDDLE_BUTTON || !event.isPrimary || !viewer.plays) {
      scroll ??= { id: event.pointerId, last: viewer.pixelAt(event) };
    } else {
      follow(event);
    }
  });

  canvas.addEventListener("pointermove", (event) => {
    if (press && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > TAP_SLOP) press = undefined;
    if (!scroll) return follow(event);
    if (event.pointerId !== scroll.id || press) return;
    const now = viewer.pixelAt(event);
    viewer.scrollBy(scroll.last.x - now.x, scroll.last.y - now.y);
    scroll.last = now;
  });

  canvas.addEventListener("pointerup", (event) => {
    if (!scroll) follow(event);
    else if (event.pointerId === scroll.id) scroll = undefined;
    if (press) viewer.tell("tap", viewer.pixelAt(press));
    press = undefined;
  });

  canvas.addEventListener("pointercancel", () => {
    scroll = undefined;
    release();
  });

  canvas.addEventListener("pointerleave", (event) => event.isPrimary && send("leave", event));

  canvas.addEventListener(
    "wheel",
    (event) => {
      // With Ctrl, which a pinch on a touchpad also sets, the browser zooms.
      if (event.ctrlKey) return;
      event.preventDefault();
      const unit = [1, LINE_HEIGHT, canvas.height][event.deltaMode];
      const [right, down] = [event.deltaX * unit, event.deltaY * unit];
      if (viewer.plays) send("wheel", event, [right, down]);
      else viewer.scrollBy(right, down);
    },
    { passive: false },
  );

  canvas.addEventListener("contextmenu", (event) => viewer.plays && event.preventDefault());
  // Otherwise the middle button starts the browser's own scrolling.
  canvas.addEventListener("mousedown", (event) => event.button === MIDDLE_BUTTON && event.preventDefault());
}
