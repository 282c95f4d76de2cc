// Sends keys and typed text to the server, and moves the view with the keys.
//
// The focus is on an invisible text area, because dead keys, input methods and phones' keyboards need an editable field.

import * as outgoing from "../stream/outgoing.js";

/** @import { Viewer } from "../viewer.js" */

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** @type {Record<string, number | undefined>} */
const ZOOM_KEYS = { "+": Math.SQRT2, "=": Math.SQRT2, "-": Math.SQRT1_2 };
/** In CSS pixels. */
const SCROLL_STEP = 64;
/** The keys that edit text. They act on an input method's draft while there is one, and phones give them no `code`. */
const EDITING_KEYS = ["Enter", "Backspace", "Escape"];
/** The field always holds this, since phones report Backspace only as a deletion, and only if there is text to delete. */
const FILLER = " ";
/** The `keyCode` of a key that an input method handles. */
const PROCESSED_BY_IME = 229;

/**
 * @param {Viewer} viewer
 * @param {HTMLTextAreaElement} field
 */
export function listenToKeys(viewer, field) {
  /** @type {Set<string>} */
  const held = new Set();
  let isComposing = false;

  /** @param {string} text */
  const sendText = (text) => outgoing.text(text).forEach((message) => viewer.sendInput(message));

  /** @param {string} code */
  const sendPress = (code) => [true, false].forEach((down) => viewer.sendInput(outgoing.key(down, code)));

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} Whether the key moved the view.
   */
  function navigate({ code, key, altKey }) {
    const { camera } = viewer;
    if (camera.navigation === "none" || (viewer.sendsInput && !altKey)) return false;
    const [arrow, factor] = [ARROWS[code], camera.navigation === "map" && ZOOM_KEYS[key]];
    if (arrow) camera.scrollBy(SCROLL_STEP * arrow[0], SCROLL_STEP * arrow[1]);
    else if (factor) camera.zoomBy(factor);
    return Boolean(arrow || factor);
  }

  field.addEventListener("keydown", (event) => {
    const [code, { key, ctrlKey, metaKey, altKey }] = [codeOf(event), event];
    const isForIme = event.isComposing || event.keyCode === PROCESSED_BY_IME;
    if (isReservedKey(code) || (isForIme && EDITING_KEYS.includes(code))) return;
    if (!isForIme && !ctrlKey && !metaKey && navigate(event)) return event.preventDefault();
    if (!viewer.sendsInput) return;
    if (/^[a-z0-9]{1,64}$/i.test(code) && !held.has(code)) {
      held.add(code);
      viewer.sendInput(outgoing.key(true, code, event));
    }
    // Whether these type anything is left to the browser. With Alt, some layouts type signs.
    const isCharacter = [...key].length === 1;
    if (isForIme || ctrlKey || metaKey || key === "Dead" || key === "Unidentified") return;
    if (altKey && isCharacter && !/[a-z0-9]/i.test(key)) return;
    // Taking plain characters from the key keeps macOS from offering accents while a player holds one down.
    event.preventDefault();
    if (isCharacter && !altKey) sendText(key);
  });

  // This listens on the window, since Tab may have moved the focus while the key was down.
  addEventListener("keyup", (event) => {
    const code = codeOf(event);
    if (held.delete(code)) viewer.sendInput(outgoing.key(false, code, event));
    // macOS reports no release of a key that went up while Command was down.
    if (code.startsWith("Meta") && held.size > 0) release();
  });

  /** Sends what was typed or pasted into the field, and empties it. */
  function takeText() {
    const { value } = field;
    if (value === FILLER + "\n") sendPress("Enter");
    else sendText(value.startsWith(FILLER) ? value.slice(FILLER.length) : value);
    resetField();
  }

  function resetField() {
    field.value = FILLER;
  }

  field.addEventListener("compositionstart", () => (isComposing = true));
  field.addEventListener("compositionend", () => {
    isComposing = false;
    takeText();
  });
  field.addEventListener("input", (event) => {
    const { inputType = "" } = /** @type {InputEvent} */ (event);
    if (isComposing) return;
    if (inputType === "deleteContentBackward" && field.value === "" && !held.has("Backspace")) sendPress("Backspace");
    // An undo would bring back text that has been sent.
    if (inputType.startsWith("history")) resetField();
    else takeText();
  });
  resetField();

  function release() {
    held.clear();
    viewer.sendInput(outgoing.focusLost());
  }

  let isRefocusing = false;
  /** A phone opens or closes its keyboard only when the focus arrives, and some only during a tap. */
  function refocus() {
    isRefocusing = true;
    field.blur();
    isRefocusing = false;
    viewer.focus();
  }

  field.addEventListener("blur", () => isRefocusing || release());
  viewer.addEventListener("state", () => held.clear());
  viewer.addEventListener("control", () => {
    const mode = viewer.control.keyboard ? "text" : "none";
    if (field.inputMode === mode) return;
    field.inputMode = mode;
    if (document.activeElement === field) refocus();
  });
  viewer.canvas.addEventListener("touchend", () => viewer.control.keyboard && !isComposing && refocus());
  keepFocus(viewer);
}

/**
 * Returns the focus to the picture when the user clicks anything that takes no keys itself.
 * @param {Viewer} viewer
 */
function keepFocus(viewer) {
  const takesKeys = (/** @type {unknown} */ target) =>
    target instanceof Element && target.closest("input, textarea, select, dialog") !== null;
  viewer.canvas.addEventListener("focus", () => viewer.focus());
  // A click that a key made has no `detail`, and leaves the focus where it is.
  addEventListener("click", ({ target, detail }) => {
    const isSelectingText = getSelection()?.isCollapsed === false;
    if (detail > 0 && !takesKeys(target) && !takesKeys(document.activeElement) && !isSelectingText) viewer.focus();
  });
  addEventListener("focus", () => document.activeElement === document.body && viewer.focus());
}

/** @param {KeyboardEvent} event */
const codeOf = ({ code, key }) => code || (EDITING_KEYS.includes(key) ? key : "");

/**
 * Keys that are never sent: Tab must move the focus off the picture, and the inspector and browser use the F keys.
 * @param {string} code
 */
const isReservedKey = (code) => code === "Tab" || /^F\d+$/.test(code);
