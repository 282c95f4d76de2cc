// The inspector's object panel: selects an object, follows and edits its fields, and terminates it.

import { ignoreNotFound } from "./api.js";
import { element, messageOf, setMessage, setText, toast } from "./dom.js";
import { Editor } from "./editor.js";
import { parse } from "./json.js";

/** @import { Viewer } from "../viewer.js" */
/** @import { Api } from "./api.js" */
/** @import { Overlay } from "./overlay.js" */
/**
 * @typedef {{ id: string, x?: number, y?: number, parent?: string, screen?: string, keep_size?: boolean,
 *   dock?: number[], min_zoom?: number, max_zoom?: number }} Placed
 */

const INTERVAL_MS = 100;
/** An object has at most this many, but parents that change during the walk over them could lead in a circle. */
const MAX_ANCESTORS = 16;

/** Dispatches `change` when the selection changes, and again once the `ancestors` of the selected object are known. */
export class ObjectPanel extends EventTarget {
  /** @type {string | undefined} The selected object. */
  id;
  /** @type {string[] | undefined} The outermost first. */
  ancestors;
  /** @type {string[]} The screens whose objects are positioned in the view, and not in the world. */
  fixedScreens = [];
  #viewer;
  #api;
  #overlay;
  #editor = new Editor(element("fields", HTMLTextAreaElement));
  #refresh;
  #mustReveal = false;
  /** Incremented to discard the responses that are in flight. */
  #version = 0;

  /**
   * @param {Viewer} viewer
   * @param {Api} api
   * @param {Overlay} overlay
   */
  constructor(viewer, api, overlay) {
    super();
    this.#viewer = viewer;
    this.#api = api;
    this.#overlay = overlay;
    this.#refresh = api.poll(INTERVAL_MS, "play", () => this.#read());

    viewer.addEventListener("open", () => this.select(undefined));
    viewer.addEventListener("tap", (event) => this.#pick(/** @type {CustomEvent} */ (event).detail).catch(toast));

    const form = element("object", HTMLFormElement);
    const showErrorOf = (/** @type {Promise<void>} */ work) => {
      setMessage("object-error", "");
      work.catch((error) => setMessage("object-error", messageOf(error)));
    };
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      showErrorOf(this.#apply());
    });
    element("fields").addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    });
    element("revert").addEventListener("click", () => {
      this.#editor.revert();
      showErrorOf(this.#refresh());
    });
    element("deselect").addEventListener("click", () => this.select(undefined));
    element("terminate").addEventListener("click", () => showErrorOf(this.#terminate()));
  }

  /** @param {string} id */
  hasDraft(id) {
    return this.#editor.hasDraft(this.#draftKey(id));
  }

  /**
   * Selects an object, and moves the view to it if it is out of sight.
   * @param {string} id
   */
  choose(id) {
    this.select(id);
    this.#mustReveal = true;
  }

  /** @param {string | undefined} id */
  select(id) {
    if (id === this.id) return;
    const hadFocus = element("object").contains(document.activeElement);
    [this.id, this.ancestors, this.#mustReveal] = [id, undefined, false];
    this.#version += 1;
    this.#editor.switchTo(this.#draftKey(id ?? ""));
    this.#overlay.select();
    setText("object-id", id ?? "");
    setText("object-state", "");
    setMessage("object-error", "");
    element("object").hidden = id === undefined;
    element("no-object").hidden = id !== undefined;
    document.body.classList.toggle("has-object", id !== undefined);
    if (id === undefined && hadFocus) this.#viewer.focus();
    this.dispatchEvent(new Event("change"));
    this.#refresh();
  }

  /** @param {string} id */
  #draftKey(id) {
    return `${this.#viewer.address.world}/${id}`;
  }

  /** @param {{ x: number, y: number }} pixel */
  async #pick(pixel) {
    // While there is a draft, a click is only input, so that the draft stays in sight.
    if (!this.#api.allows("play") || this.#editor.hasDraft()) return;
    const [{ x, y }, { zoom, screenZoom }] = [this.#viewer.worldAt(pixel), this.#viewer.decoder];
    // The point of the world from which the pixel is as far as it is from 0,0 of the fixed screens.
    const origin = [x - pixel.x / screenZoom, y - pixel.y / screenZoom].join();
    const { pixelRatio } = this.#viewer.camera;
    const zooms = { zoom: zoom / pixelRatio, screen_zoom: screenZoom / pixelRatio };
    const { canvas, session } = this.#viewer;
    const size = [canvas.width, canvas.height].map((side) => Math.max(1, Math.round(side / screenZoom))).join();
    const query = { x, y, origin, ...zooms, screen_size: size, text_box: "true" };
    const { id } = await this.#api.get(["pick"], { ...query, viewer: this.#api.allows("control") ? session.id : "" });
    if (!this.#editor.hasDraft()) this.select(id ?? undefined);
  }

  async #read() {
    const [id, version] = [this.id, this.#version];
    if (id === undefined) return;
    const text = await this.#api.sendText("GET", ["objects", id]).catch(ignoreNotFound);
    const object = text && JSON.parse(text);
    const lineage = object ? await this.#lineageOf(object) : [];
    if (version !== this.#version) return;
    if (!text) return this.#showAbsence(id);

    const { rect, age } = object.state;
    setText("object-state", `${rect[2]} × ${rect[3]} at ${rect[0]}, ${rect[1]}`);
    element("object-state").title = `${age} ticks old`;
    this.#editor.update(editableFields(text));
    const fixed = this.fixedScreens.includes(lineage[0].screen ?? "main");
    const anchor = markerPosition(lineage);
    this.#overlay.select({ rect, fixed, anchor, dock: fixed ? lineage[0].dock : undefined });
    if (this.#mustReveal && !fixed) this.#viewer.camera.reveal(anchor ? [...anchor, 0, 0] : rect, zoomRange(lineage));
    this.#mustReveal = false;
    if (this.ancestors) return;
    this.ancestors = lineage.slice(0, -1).map(({ id }) => id);
    this.dispatchEvent(new Event("change"));
  }

  /** @param {string} id An object that is no longer in the world. */
  #showAbsence(id) {
    this.#overlay.select();
    if (this.#editor.hasDraft()) return setText("object-state", "has left the world");
    toast(`${id} has left the world.`);
    this.select(undefined);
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

  async #apply() {
    const id = this.id;
    if (id === undefined) return;
    await this.#editor.apply(async (patch) => {
      const answer = await this.#api.sendText("PATCH", ["objects", id], patch);
      this.#version += 1;
      return editableFields(answer);
    });
  }

  async #terminate() {
    const id = this.id;
    if (id === undefined) return;
    await this.#api.send("DELETE", ["objects", id]);
    if (id !== this.id) return;
    this.#editor.revert();
    this.select(undefined);
  }
}

/** @param {string} json An object, as the server answers it. */
function editableFields(json) {
  const fields = parse(json);
  for (const name of ["id", "state"]) fields.delete(name);
  return fields;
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

/**
 * The least and the greatest zoom at which the last of these objects shows.
 * @param {Placed[]} lineage
 */
const zoomRange = (lineage) => [
  Math.max(...lineage.map((object) => object.min_zoom ?? 0)),
  Math.min(...lineage.map((object) => object.max_zoom ?? Infinity)),
];
