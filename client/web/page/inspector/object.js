// The inspector's object panel: selects an object, shows and edits its fields, and terminates it.

import { ApiError } from "./api.js";
import { element, messageOf, setMessage, setText, toast } from "./dom.js";
import { changes, format, parse } from "./fields.js";

/** @import { Viewer } from "../viewer.js" */
/** @import { Api } from "./api.js" */
/** @import { Fields } from "./fields.js" */
/** @import { Overlay } from "./overlay.js" */
/** @typedef {{ x?: number, y?: number, parent?: string, screen?: string, keep_size?: boolean }} Placed */

const INTERVAL_MS = 100;
const SUGGESTED_IDS = 200;
const MAX_ROWS = 12;
/** An object has at most this many, but parents that change during the walk over them could lead in a circle. */
const MAX_ANCESTORS = 16;

export class ObjectPanel {
  #api;
  #overlay;
  #editor = element("fields", HTMLTextAreaElement);
  #refresh;
  /** @type {string | undefined} */
  #id;
  /**
   * The fields that were last loaded into the editor. Apply sends only the differences from these, so that it does not
   * move a moving object back.
   * @type {Fields}
   */
  #loadedFields = {};
  /** @type {string[]} The screens whose objects are positioned in the view, and not in the world. */
  fixedScreens = [];
  #edited = false;
  /** Incremented to discard the responses that are in flight. */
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
      if (!api.allows("play")) return;
      const pixel = /** @type {CustomEvent} */ (event).detail;
      const [{ x, y }, { zoom, screenZoom }] = [viewer.worldAt(pixel), viewer.decoder];
      // The point of the world from which the pixel is as far as it is from 0,0 of the fixed screens.
      const origin = [x - pixel.x / screenZoom, y - pixel.y / screenZoom].join();
      const query = { x, y, origin, zoom, screen_zoom: screenZoom };
      api.get(["pick"], query).then(({ id }) => this.select(id ?? undefined), toast);
    });

    const find = element("find-id", HTMLInputElement);
    find.addEventListener("focus", () => this.#suggestIds().catch(console.debug));
    element("find").addEventListener("submit", (event) => {
      event.preventDefault();
      if (find.value) api.get(["objects", find.value]).then(({ id }) => this.select(id), toast);
    });

    const form = element("object", HTMLFormElement);
    const showErrorOf = (/** @type {Promise<void>} */ work) =>
      work.catch((error) => setMessage("object-error", messageOf(error)));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      showErrorOf(this.#apply());
    });
    this.#editor.addEventListener("input", () => this.#setEdited(true));
    this.#editor.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    });
    element("revert").addEventListener("click", () => this.select(this.#id));
    element("deselect").addEventListener("click", () => this.select(undefined));
    element("terminate").addEventListener("click", () => showErrorOf(this.#terminate()));
  }

  /** @param {string | undefined} id */
  select(id) {
    if (id !== this.#id) {
      this.#show({});
      this.#overlay.select();
      setText("object-state", "");
    }
    if (id === undefined && element("object").contains(document.activeElement)) element("find-id").focus();
    this.#id = id;
    this.#version += 1;
    this.#show(this.#loadedFields);
    element("object").hidden = id === undefined;
    element("no-object").hidden = id !== undefined;
    setText("object-id", id ?? "");
    this.#refresh();
  }

  async #read() {
    const [id, version] = [this.#id, this.#version];
    if (id === undefined) return;
    const object = await this.#api.get(["objects", id]).catch((error) => {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
    });
    const lineage = object ? await this.#lineageOf(object) : [];
    if (version !== this.#version) return;
    if (!object) {
      toast(`${id} has left the world.`);
      return this.select(undefined);
    }
    const { id: _, state, ...fields } = object;
    const [x, y, width, height] = state.rect;
    setText("object-state", `${width} × ${height} at ${x}, ${y} · ${state.age} ticks old`);
    this.#overlay.select({
      rect: state.rect,
      fixed: this.fixedScreens.includes(lineage[0].screen ?? "main"),
      anchor: markerPosition(lineage),
    });
    // Replacing the text while the user edits would lose the changes or move the caret.
    const isEditing =
      this.#edited || (document.activeElement === this.#editor && Object.keys(this.#loadedFields).length > 0);
    if (!isEditing) this.#show(fields);
  }

  /**
   * @param {Placed} object
   * @returns {Promise<Placed[]>} Its ancestors, the outermost first, and then the object.
   */
  async #lineageOf(object) {
    const lineage = [object];
    while (lineage[0].parent !== undefined && lineage.length <= MAX_ANCESTORS) {
      lineage.unshift(await this.#api.get(["objects", lineage[0].parent]));
    }
    return lineage;
  }

  async #suggestIds() {
    /** @type {{ objects: { id: string }[] }} */
    const { objects } = await this.#api.get(["objects"], { limit: SUGGESTED_IDS });
    element("ids").replaceChildren(...objects.map(({ id }) => new Option(id, id)));
  }

  /** @param {Fields} fields */
  #show(fields) {
    const text = format(fields);
    this.#loadedFields = fields;
    if (this.#editor.value !== text) this.#editor.value = text;
    this.#editor.rows = Math.min(MAX_ROWS, text.split("\n").length);
    this.#setEdited(false);
    setMessage("object-error", "");
  }

  /** @param {boolean} edited */
  #setEdited(edited) {
    this.#edited = edited;
    this.#editor.classList.toggle("edited", edited);
  }

  async #apply() {
    const id = this.#id;
    if (id === undefined) return;
    const response = await this.#api.send(
      "PATCH",
      ["objects", id],
      changes(this.#loadedFields, parse(this.#editor.value)),
    );
    if (id !== this.#id) return;
    const { id: _, state: _state, ...fields } = response;
    this.#version += 1;
    this.#show(fields);
  }

  async #terminate() {
    if (this.#id === undefined) return;
    await this.#api.send("DELETE", ["objects", this.#id]);
    this.select(undefined);
  }
}

/**
 * Where on its screen the outermost of these objects with `keep_size` is, if any has it. Groups that scale or turn that
 * object's position are not taken into account.
 * @param {Placed[]} lineage
 */
function markerPosition(lineage) {
  const outer = lineage.slice(0, lineage.findIndex((object) => object.keep_size) + 1);
  return outer.length > 0 ? outer.reduce(([left, top], { x = 0, y = 0 }) => [left + x, top + y], [0, 0]) : undefined;
}
