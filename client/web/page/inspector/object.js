// The chosen object: its fields to read and edit, and the button that terminates it.

import { Refusal } from "./api.js";
import { element, messageOf, say, toast, write } from "./dom.js";
import { changes, format, parse } from "./fields.js";

/** @import { Viewer } from "../viewer.js" */
/** @import { Api } from "./api.js" */
/** @import { Fields } from "./fields.js" */
/** @import { Overlay } from "./overlay.js" */

const INTERVAL_MS = 100;
const SUGGESTED_IDS = 200;
const MAX_ROWS = 12;

export class ObjectPanel {
  #api;
  #overlay;
  #editor = element("fields", HTMLTextAreaElement);
  #refresh;
  /** @type {string | undefined} */
  #id;
  /** @type {Fields} What the editor was last given. Only what differs from it is sent, so a moving object moves on. */
  #shown = {};
  /** @type {string[]} The screens whose coordinates are the view's. */
  fixedScreens = [];
  #edited = false;
  /** Rises when an answer that is on its way is no longer wanted. */
  #version = 0;

  /**
   * @param {Viewer} viewer
   * @param {Api} api
   * @param {Overlay} overlay
   */
  constructor(viewer, api, overlay) {
    this.#api = api;
    this.#overlay = overlay;
    this.#refresh = api.poll(INTERVAL_MS, "play", () => this.#read());

    viewer.addEventListener("open", () => this.select(undefined));
    viewer.addEventListener("tap", (event) => {
      const [pixel, { x, y }] = [/** @type {CustomEvent} */ (event).detail, viewer.decoder.view];
      if (!api.allows("play")) return;
      const query = { x: x + pixel.x, y: y + pixel.y, origin: `${x},${y}` };
      api.get(["pick"], query).then(({ id }) => this.select(id ?? undefined), toast);
    });

    const find = element("find-id", HTMLInputElement);
    find.addEventListener("focus", () => this.#suggest().catch(console.debug));
    element("find").addEventListener("submit", (event) => {
      event.preventDefault();
      if (find.value) api.get(["objects", find.value]).then(({ id }) => this.select(id), toast);
    });

    const form = element("object", HTMLFormElement);
    const attempt = (/** @type {Promise<void>} */ work) => work.catch((error) => say("object-error", messageOf(error)));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      attempt(this.#apply());
    });
    this.#editor.addEventListener("input", () => this.#setEdited(true));
    this.#editor.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    });
    element("revert").addEventListener("click", () => this.select(this.#id));
    element("deselect").addEventListener("click", () => this.select(undefined));
    element("terminate").addEventListener("click", () => attempt(this.#terminate()));
  }

  /** @param {string | undefined} id */
  select(id) {
    if (id !== this.#id) {
      this.#show({});
      this.#overlay.select();
      write("object-state", "");
    }
    if (id === undefined && element("object").contains(document.activeElement)) element("find-id").focus();
    this.#id = id;
    this.#version += 1;
    this.#show(this.#shown);
    element("object").hidden = id === undefined;
    element("no-object").hidden = id !== undefined;
    write("object-id", id ?? "");
    this.#refresh();
  }

  async #read() {
    const [id, version] = [this.#id, this.#version];
    if (id === undefined) return;
    const object = await this.#api.get(["objects", id]).catch((error) => {
      if (!(error instanceof Refusal && error.status === 404)) throw error;
    });
    if (version !== this.#version) return;
    if (!object) {
      toast(`${id} has left the world.`);
      return this.select(undefined);
    }
    const { id: _, state, ...fields } = object;
    const [x, y, width, height] = state.rect;
    write("object-state", `${width} × ${height} at ${x}, ${y} · ${state.age} ticks old`);
    this.#overlay.select({ rect: state.rect, fixed: this.fixedScreens.includes(fields.screen ?? "main") });
    // New text would move the caret.
    const inUse = this.#edited || (document.activeElement === this.#editor && Object.keys(this.#shown).length > 0);
    if (!inUse) this.#show(fields);
  }

  async #suggest() {
    /** @type {{ objects: { id: string }[] }} */
    const { objects } = await this.#api.get(["objects"], { limit: SUGGESTED_IDS });
    element("ids").replaceChildren(...objects.map(({ id }) => new Option(id, id)));
  }

  /** @param {Fields} fields */
  #show(fields) {
    const text = format(fields);
    this.#shown = fields;
    if (this.#editor.value !== text) this.#editor.value = text;
    this.#editor.rows = Math.min(MAX_ROWS, text.split("\n").length);
    this.#setEdited(false);
    say("object-error", "");
  }

  /** @param {boolean} edited */
  #setEdited(edited) {
    this.#edited = edited;
    this.#editor.classList.toggle("edited", edited);
  }

  async #apply() {
    const id = this.#id;
    if (id === undefined) return;
    const answer = await this.#api.send("PATCH", ["objects", id], changes(this.#shown, parse(this.#editor.value)));
    if (id !== this.#id) return;
    const { id: _, state: _state, ...fields } = answer;
    this.#version += 1;
    this.#show(fields);
  }

  async #terminate() {
    if (this.#id === undefined) return;
    await this.#api.send("DELETE", ["objects", this.#id]);
    this.select(undefined);
  }
}
