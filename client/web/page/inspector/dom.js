// The inspector's way to the page. Text only ever goes in as text.

const TOAST_MS = 6000;
let toastTimer = 0;

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof (type ?? HTMLElement))) throw new Error(`the page has no #${id} of the right kind`);
  return /** @type {T} */ (found);
}

/**
 * @param {string} tag
 * @param {...(Node | string)} children
 */
export function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/**
 * Leaves equal text alone, which keeps it selected and keeps screen readers from saying it again.
 * @param {string} id
 * @param {string} text
 */
export function write(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

/**
 * Shows a message, or hides its box if it is empty.
 * @param {string} id
 * @param {string} text
 */
export function say(id, text) {
  element(id).hidden = text === "";
  write(id, text);
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Shows a remark, or why something failed, for a moment.
 * @param {unknown} message
 */
export function toast(message) {
  say("toast", messageOf(message));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => say("toast", ""), TOAST_MS);
}

/**
 * @param {string} id A button that stays pressed.
 * @param {(pressed: boolean) => void} changed
 */
export function onToggle(id, changed) {
  const button = element(id);
  button.addEventListener("click", () => {
    const pressed = button.getAttribute("aria-pressed") !== "true";
    button.setAttribute("aria-pressed", String(pressed));
    changed(pressed);
  });
}
