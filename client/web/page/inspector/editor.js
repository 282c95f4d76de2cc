// The text area with an object's fields. It follows the object until the user types, and then holds a draft.

import { lines, parse, stringify } from "./json.js";

/** @import { Members, Value } from "./json.js" */
/**
 * @typedef {object} Draft
 * @property {string} text
 * @property {Members} base The fields that the text began as. Only the differences from these are sent, so that an edit
 *   does not move a moving object back.
 * @property {Set<string>} touched The fields that have differed from `base` at some time. They are sent even if they
 *   were typed back to the same value, since the object may have changed meanwhile.
 */

export class Editor {
  #area;
  /** @type {Map<string, Draft>} For each object with an edit that has not been applied. */
  #drafts = new Map();
  #key = "";
  /** @type {Members} */
  #shown = new Map();

  /** @param {HTMLTextAreaElement} area */
  constructor(area) {
    this.#area = area;
    area.addEventListener("input", () => this.#recordEdit());
    addEventListener("beforeunload", (event) => this.#drafts.size > 0 && event.preventDefault());
  }

  hasDraft(key = this.#key) {
    return this.#drafts.has(key);
  }

  /** @param {string} key Names an object. Its draft is shown if it has one, and the last object's draft is kept. */
  switchTo(key) {
    this.#key = key;
    this.#shown = new Map();
    this.#area.value = this.#drafts.get(key)?.text ?? "";
    this.#mark();
  }

  /** @param {Members} fields The object's present fields. They are not shown over a draft or over selected text. */
  update(fields) {
    const area = this.#area;
    const isSelecting = document.activeElement === area && area.selectionStart !== area.selectionEnd;
    if (!this.hasDraft() && !isSelecting) this.#show(fields);
  }

  revert() {
    this.#drafts.delete(this.#key);
    this.#show(this.#shown);
  }

  /**
   * Sends the draft. It is kept if that fails, and so is whatever is typed before the answer comes.
   * @param {(patch: string) => Promise<Members>} send Answers the object's new fields.
   */
  async apply(send) {
    const [key, draft] = [this.#key, this.#drafts.get(this.#key)];
    if (!draft) return;
    const [text, fields] = [draft.text, parse(draft.text)];
    const patch = changes(draft.base, fields);
    for (const [name, value] of fields) {
      if (draft.touched.has(name) && name !== "data") patch.set(name, value);
    }
    const applied = await send(stringify(patch));
    if (draft.text !== text) {
      Object.assign(draft, { base: fields, touched: new Set() });
    } else if (this.#drafts.get(key) === draft) {
      this.#drafts.delete(key);
      if (key === this.#key) this.#show(applied);
    }
  }

  #recordEdit() {
    const draft = this.#drafts.get(this.#key) ?? { text: "", base: this.#shown, touched: new Set() };
    draft.text = this.#area.value;
    this.#drafts.set(this.#key, draft);
    this.#mark();
    try {
      for (const [name, value] of parse(draft.text)) {
        if (differs(draft.base.get(name), value)) draft.touched.add(name);
      }
    } catch {
      // Text that is half typed does not parse. Apply reports what is still wrong by then.
    }
  }

  /**
   * Replaces the text, and keeps the caret in its line and column.
   * @param {Members} fields
   */
  #show(fields) {
    const area = this.#area;
    const text = `{\n  ${lines(fields).join(",\n  ")}\n}`;
    this.#shown = fields;
    this.#mark();
    if (area.value === text) return;
    const { scrollTop, scrollLeft } = area;
    const before = area.value.slice(0, area.selectionStart).split("\n");
    const kept = text.split("\n").slice(0, before.length);
    kept.push((kept.pop() ?? "").slice(0, before[before.length - 1].length));
    area.value = text;
    // In Safari, setting the selection also takes the focus.
    if (document.activeElement === area) area.selectionStart = area.selectionEnd = kept.join("\n").length;
    Object.assign(area, { scrollTop, scrollLeft });
  }

  #mark() {
    this.#area.classList.toggle("edited", this.hasDraft());
  }
}

/** @type {(before: Value | undefined, after: Value) => boolean} */
const differs = (before, after) => before === undefined || stringify(before) !== stringify(after);

/**
 * The members that differ, with `null` for those that were removed. The server merges `data` recursively, so `data` is
 * compared recursively too.
 * @param {Members} before
 * @param {Members} after
 * @param {string} [path] Where in `data` these members are, if they are in it.
 * @returns {Members}
 */
function changes(before, after, path) {
  /** @type {Members} */
  const patch = new Map([...before.keys()].filter((name) => !after.has(name)).map((name) => [name, "null"]));
  for (const [name, value] of after) {
    const [old, place] = [before.get(name), path ? `${path}.${name}` : name];
    if (!differs(old, value)) continue;
    if (path && value === "null") throw new Error(`${place}: an edit cannot store null; delete it, or write false.`);
    const merges = (path || name === "data") && value instanceof Map;
    patch.set(name, merges ? changes(old instanceof Map ? old : new Map(), value, place) : value);
  }
  return patch;
}
