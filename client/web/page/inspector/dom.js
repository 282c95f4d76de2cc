// DOM helpers for the inspector. They insert strings only as text, never as HTML.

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
export function createElement(tag, ...children) {
  const created = document.createElement(tag);
  created.append(...children);
  return created;
}

/**
 * @param {string} text
 * @param {() => void} onClick
 */
export function createButton(text, onClick) {
  const button = document.createElement("button");
  button.append(text);
  button.addEventListener("click", onClick);
  return button;
}

export const formatCount = new Intl.NumberFormat("en").format;

/**
 * Sets an element's text, unless it is unchanged. That keeps a selection, and keeps screen readers from repeating it.
 * @param {string} id
 * @param {string} text
 */
export function setText(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

/**
 * Sets an element's text, and hides the element if the text is empty.
 * @param {string} id
 * @param {string} text
 */
export function setMessage(id, text) {
  element(id).hidden = text === "";
  setText(id, text);
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Shows a message or an error for a few seconds.
 * @param {unknown} message
 */
export function toast(message) {
  setMessage("toast", messageOf(message));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => setMessage("toast", ""), TOAST_MS);
}

/**
 * @param {string} id A toggle button.
 * @param {(pressed: boolean) => void} onChange
 */
export function onToggle(id, onChange) {
  const button = element(id);
  button.addEventListener("click", () => {
    const pressed = button.getAttribute("aria-pressed") !== "true";
    button.setAttribute("aria-pressed", String(pressed));
    onChange(pressed);
  });
}
