// Sends mouse, pen and touch input on the canvas to the server. The middle button or two fingers scroll the view.

import * as outgoing from "../stream/outgoing.js";

/** @import { Viewer } from "../viewer.js" */

const MIDDLE_BUTTON = 1;
/** For each value of `MouseEvent.button`, its bit in `MouseEvent.buttons`. */
const BUTTON_BITS = [1, 4, 2, 8, 16];
/** A press counts as a tap if the pointer moves at most this many CSS pixels. */
const TAP_SLOP = 6;
/** Pixels per line, for wheel events that count in lines. */
const LINE_HEIGHT = 16;
/** The shortest time between two sent moves. Fast mice report far more often than the server accepts input. */
const MOVE_INTERVAL_MS = 8;

/** @param {Viewer} viewer */
export function listenToPointer(viewer) {
  const { canvas } = viewer;
  /** @type {{ id: number, last: PointerEvent } | undefined} The pointer that is scrolling. */
  let scroll;
  /** @type {PointerEvent | undefined} A press that may still be a tap. */
  let press;
  /** @type {Uint8Array | undefined} */
  let pendingMove;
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
      pendingMove = message;
      if (moveTimer === 0) throttleMoves();
    } else {
      flushMove();
      viewer.sendInput(message);
    }
  }

  function flushMove() {
    if (pendingMove) viewer.sendInput(pendingMove);
    pendingMove = undefined;
  }

  function throttleMoves() {
    moveTimer = pendingMove ? window.setTimeout(throttleMoves, MOVE_INTERVAL_MS) : 0;
    flushMove();
  }

  function release() {
    flushMove();
    if (buttons !== 0) viewer.sendInput(outgoing.focusLost());
    [buttons, press] = [0, undefined];
  }

  /**
   * Sends a press, release or move. Browsers report a second mouse button as a `pointermove`, so the action is derived
   * from the change in `buttons`, and not from the event's type.
   * @param {PointerEvent} event
   */
  function sendChange(event) {
    if (!event.isPrimary) return;
    const bit = BUTTON_BITS[event.button] ?? 0;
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
    if (event.button === MIDDLE_BUTTON || !event.isPrimary || !viewer.sendsInput) {
      scroll ??= { id: event.pointerId, last: event };
    } else {
      sendChange(event);
    }
  });

  canvas.addEventListener("pointermove", (event) => {
    if (press && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > TAP_SLOP) press = undefined;
    if (!scroll) return sendChange(event);
    if (event.pointerId !== scroll.id || press) return;
    viewer.scrollBy(scroll.last.clientX - event.clientX, scroll.last.clientY - event.clientY);
    scroll.last = event;
  });

  canvas.addEventListener("pointerup", (event) => {
    if (!scroll) sendChange(event);
    else if (event.pointerId === scroll.id) scroll = undefined;
    if (press) viewer.emit("tap", viewer.pixelAt(press));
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
      const unit = [1, LINE_HEIGHT, canvas.clientHeight][event.deltaMode];
      const [right, down] = [event.deltaX * unit, event.deltaY * unit];
      if (viewer.sendsInput) send("wheel", event, [right, down]);
      else viewer.scrollBy(right, down);
    },
    { passive: false },
  );

  canvas.addEventListener("contextmenu", (event) => viewer.sendsInput && event.preventDefault());
  // Otherwise the middle button starts the browser's own scrolling.
  canvas.addEventListener("mousedown", (event) => event.button === MIDDLE_BUTTON && event.preventDefault());
}
