// Decides what each mouse, pen and touch press on the canvas is: input for the world, or a gesture that moves the view.

import * as outgoing from "../stream/outgoing.js";

/** @import { Viewer } from "../viewer.js" */
/**
 * @typedef {object} Press A pointer that is down.
 * @property {"input" | "gesture" | "undecided"} use On a map, a press is undecided until it moves, or ends as a click.
 * @property {PointerEvent} first
 * @property {PointerEvent} last
 * @property {boolean} mayBeTap
 * @property {number} id The pointer's id in the stream, once it is input.
 * @property {number} buttons Those that the server knows to be down.
 */

const MAX_POINTERS = 10;
const MIDDLE_BUTTON = 1;
/** For each value of `MouseEvent.button`, its bit in `MouseEvent.buttons`. */
const BUTTON_BITS = [1, 4, 2, 8, 16];
/** A press counts as a tap if the pointer moves at most this many CSS pixels. */
const TAP_SLOP = { mouse: 6, touch: 10 };
/** On a map, a finger that rests this long becomes input, so that it can drag an object. */
const LONG_PRESS_MS = 600;
/** Pixels per line, for wheel events that count in lines. */
const LINE_HEIGHT = 16;
/** How many pixels of the wheel halve a map's zoom. A pinch on a touchpad comes as small turns of the wheel with Ctrl. */
const WHEEL_PER_HALVING = { wheel: 300, pinch: 70 };

/** @param {Viewer} viewer */
export function listenToPointer(viewer) {
  const { canvas, camera } = viewer;
  /** @type {Map<number, Press>} By the browser's `pointerId`. */
  const presses = new Map();

  /** @param {Press["use"]} use */
  const pressesFor = (use) => [...presses.values()].filter((press) => press.use === use);

  /**
   * @param {outgoing.Pointer["action"]} action
   * @param {MouseEvent} event
   * @param {Partial<outgoing.Pointer>} [fields]
   */
  function send(action, event, { id = 0, button = 0, buttons = 0, delta } = {}) {
    const pixel = viewer.pixelAt(event, camera.pixelRatio);
    const message = outgoing.pointer({ action, id, pixel, button, buttons, delta, modifiers: event });
    viewer.sendInput(message, action === "move" ? `move ${id}` : undefined);
  }

  /**
   * Sends a press, release or move. Browsers report a second mouse button as a `pointermove`, so the action is derived
   * from the change in `buttons`, and not from the event's type.
   * @param {Press} press
   * @param {PointerEvent} event
   */
  function sendChange(press, event) {
    const bit = BUTTON_BITS[event.button] ?? 0;
    const changed = (event.buttons ^ press.buttons) & bit;
    const [id, buttons] = [press.id, (press.buttons ^= changed)];
    if (changed) send(buttons & bit ? "down" : "up", event, { id, buttons, button: event.button });
    else if (event.type === "pointermove") send("move", event, { id, buttons });
  }

  /** @param {Press} press It takes the lowest free id. A pointer past the limit is ignored. */
  function startInput(press) {
    const taken = pressesFor("input").map(({ id }) => id);
    if (taken.length === MAX_POINTERS) return presses.delete(press.first.pointerId);
    while (taken.includes(press.id)) press.id += 1;
    press.use = "input";
    sendChange(press, press.first);
  }

  /** @param {Press} press Its buttons are released without a click. */
  function cancelInput(press) {
    for (const [button, bit] of BUTTON_BITS.entries()) {
      if (press.buttons & bit) send("cancel", press.last, { id: press.id, button, buttons: (press.buttons ^= bit) });
    }
  }

  /**
   * @param {PointerEvent} event A `pointerdown`.
   * @returns {Press["use"]}
   */
  function useOf({ button, shiftKey }) {
    if (camera.navigation === "none") return "input";
    if (presses.size > 0 || button === MIDDLE_BUTTON || !viewer.sendsInput) return "gesture";
    return camera.navigation === "map" && button === 0 && !shiftKey ? "undecided" : "input";
  }

  /**
   * Moves the view with the middle of the fingers, and zooms it with their distance from that.
   * @param {Press} press
   * @param {PointerEvent} event
   */
  function continueGesture(press, event) {
    const before = spreadOf(pressesFor("gesture"));
    press.last = event;
    const after = spreadOf(pressesFor("gesture"));
    const isPinch = camera.navigation === "map" && before.radius > 0 && after.radius > 0;
    if (isPinch) camera.zoomBy(after.radius / before.radius, before, after);
    else camera.scrollBy(before.clientX - after.clientX, before.clientY - after.clientY);
  }

  canvas.addEventListener("pointerdown", (event) => {
    viewer.focus();
    canvas.setPointerCapture(event.pointerId);
    const use = useOf(event);
    for (const other of presses.values()) {
      other.mayBeTap = false;
      if (use !== "gesture") continue;
      cancelInput(other);
      other.use = "gesture";
    }
    const mayBeTap = presses.size === 0 && event.button === 0;
    /** @type {Press} */
    const press = { use: use === "input" ? "undecided" : use, first: event, last: event, mayBeTap, id: 0, buttons: 0 };
    presses.set(event.pointerId, press);
    if (use === "input") startInput(press);
    if (use !== "undecided" || event.pointerType !== "touch") return;
    const isResting = () => press.use === "undecided" && presses.get(event.pointerId) === press;
    setTimeout(() => isResting() && startInput(press), LONG_PRESS_MS);
  });

  canvas.addEventListener("pointermove", (event) => {
    const press = presses.get(event.pointerId);
    if (!press) return presses.size === 0 && event.pointerType !== "touch" && send("move", event);
    const distance = Math.hypot(event.clientX - press.first.clientX, event.clientY - press.first.clientY);
    if (distance > TAP_SLOP[event.pointerType === "touch" ? "touch" : "mouse"]) press.mayBeTap = false;
    if (press.use === "input") {
      sendChange(press, (press.last = event));
    } else if (!press.mayBeTap) {
      press.use = "gesture";
      continueGesture(press, event);
    }
  });

  canvas.addEventListener("pointerup", (event) => {
    const press = presses.get(event.pointerId);
    if (press?.use === "undecided") startInput(press);
    if (press?.use === "input") sendChange(press, event);
    if (press?.use === "input" && event.pointerType === "touch") send("leave", event, { id: press.id });
    presses.delete(event.pointerId);
    if (press?.mayBeTap) viewer.emit("tap", viewer.pixelAt(press.first));
  });

  // This follows every `pointerup` and `pointercancel`, and also comes when the browser takes a pointer away.
  for (const type of /** @type {const} */ (["pointercancel", "lostpointercapture"])) {
    canvas.addEventListener(type, ({ pointerId }) => {
      const press = presses.get(pointerId);
      if (press) cancelInput(press);
      presses.delete(pointerId);
    });
  }

  canvas.addEventListener("pointerleave", (event) => {
    if (event.pointerType !== "touch" && presses.size === 0) send("leave", event);
  });

  canvas.addEventListener(
    "wheel",
    (event) => {
      // Outside a map, Ctrl with the wheel is left to the browser, which zooms the page.
      if (event.ctrlKey && camera.navigation === "auto") return;
      event.preventDefault();
      const unit = [1, LINE_HEIGHT, canvas.clientHeight][event.deltaMode];
      const [right, down] = [event.deltaX * unit, event.deltaY * unit];
      if (camera.navigation === "map") {
        const halvings = down / WHEEL_PER_HALVING[event.ctrlKey ? "pinch" : "wheel"];
        if (down !== 0) camera.zoomBy(2 ** -Math.max(-1, Math.min(halvings, 1)), event);
      } else if (viewer.sendsInput) {
        send("wheel", event, { buttons: pressesFor("input")[0]?.buttons, delta: [right, down] });
      } else if (camera.navigation === "auto") {
        camera.scrollBy(right, down);
      }
    },
    { passive: false },
  );

  canvas.addEventListener("contextmenu", (event) => viewer.sendsInput && event.preventDefault());
  // Otherwise the canvas takes the focus from the keys' field, and the middle button starts the browser's scrolling.
  canvas.addEventListener("mousedown", (event) => event.preventDefault());
}

/**
 * The middle of some pointers, and their mean distance from it.
 * @param {Press[]} presses
 */
function spreadOf(presses) {
  /** @param {(event: PointerEvent) => number} measure */
  const mean = (measure) => presses.reduce((sum, { last }) => sum + measure(last), 0) / presses.length;
  const [clientX, clientY] = [mean((event) => event.clientX), mean((event) => event.clientY)];
  return { clientX, clientY, radius: mean((event) => Math.hypot(event.clientX - clientX, event.clientY - clientY)) };
}
