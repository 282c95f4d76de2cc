// Uploads image files that are dropped on the page or chosen with the Add button, and spawns an object for each.

import { element, messageOf, toast } from "./dom.js";

/** @import { Viewer } from "../viewer.js" */
/** @import { Api } from "./api.js" */

const MAX_NAME_LENGTH = 100;
/** A larger image is scaled down to this share of the view. */
const MAX_VIEW_SHARE = 0.5;
/** How far apart, in pixels of the picture, the files of one drop land. */
const CASCADE_OFFSET = 24;

/**
 * @param {Viewer} viewer
 * @param {Api} api
 * @param {(id: string) => void} onSpawned
 */
export function acceptImages(viewer, api, onSpawned) {
  const chooser = element("file", HTMLInputElement);

  /**
   * @param {File} file
   * @param {{ x: number, y: number }} point In the world.
   */
  async function spawn(file, point) {
    const { view } = viewer.decoder;
    /** @type {{ sprites: { name: string }[] }} */
    const { sprites } = await api.get(["sprites"]);
    const sprite = unusedSpriteName(file.name, new Set(sprites.map(({ name }) => name)));
    const { width, height } = await api.send("PUT", ["sprites", sprite], file);
    const scale = Math.min(1, (MAX_VIEW_SHARE * view.width) / width, (MAX_VIEW_SHARE * view.height) / height);
    const object = {
      sprite,
      x: Math.round(point.x),
      y: Math.round(point.y),
      anchor: [0.5, 0.5],
      scale,
      draggable: true,
    };
    try {
      onSpawned((await api.send("POST", ["objects"], object)).id);
    } catch (error) {
      await api.send("DELETE", ["sprites", sprite]).catch(console.debug);
      throw error;
    }
  }

  /**
   * @param {File[]} files
   * @param {{ x: number, y: number }} pixel
   */
  async function spawnAll(files, { x, y }) {
    const points = files.map((_, n) => viewer.worldAt({ x: x + n * CASCADE_OFFSET, y: y + n * CASCADE_OFFSET }));
    for (const [index, file] of files.entries()) {
      await spawn(file, points[index]).catch((error) => toast(`${file.name}: ${messageOf(error)}`));
    }
  }

  const centre = () => ({ x: viewer.canvas.width >> 1, y: viewer.canvas.height >> 1 });
  const highlight = (/** @type {boolean} */ on) => document.body.classList.toggle("dropping", on);

  // These listen on the whole page, because the browser would navigate to a file that is dropped beside the canvas.
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    highlight(api.allows("control"));
  });
  addEventListener("dragleave", () => highlight(false));
  addEventListener("drop", (event) => {
    highlight(false);
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    if (!api.allows("control")) return toast("Adding an image needs a token with the role control.");
    spawnAll([...event.dataTransfer.files], event.target === viewer.canvas ? viewer.pixelAt(event) : centre());
  });

  element("add").addEventListener("click", () => chooser.click());
  chooser.addEventListener("change", () => {
    spawnAll([...(chooser.files ?? [])], centre());
    chooser.value = "";
  });
}

/**
 * Derives a sprite name from a file name. The result is valid, and not in `taken`.
 * @param {string} fileName
 * @param {Set<string>} taken
 */
function unusedSpriteName(fileName, taken) {
  const letters = [...fileName.replace(/\.[^.]*$/, "").replace(/^\.+|[/\p{Cc}\p{Cs}]/gu, "")];
  const stem = letters.slice(0, MAX_NAME_LENGTH).join("") || "image";
  let name = stem;
  for (let number = 2; taken.has(name); number++) name = `${stem}-${number}`;
  return name;
}
