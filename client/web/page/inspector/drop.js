// Uploads image files that are dropped on the page or chosen with the Add button, and spawns an object for each.

import { element, messageOf, setText, toast } from "./dom.js";

/** @import { Viewer } from "../viewer.js" */
/** @import { Api } from "./api.js" */
/** @typedef {{ name: string, z: number, visible: boolean, fixed: boolean }} Screen */

const MAX_NAME_LENGTH = 100;
/** A larger image is scaled down to this share of the view. */
const MAX_VIEW_SHARE = 0.5;
/** How far apart, in pixels of the picture, the files of one drop land. */
const CASCADE_OFFSET = 24;
/** The screen that added images go on, in a world that has screens. */
const SCREEN = "added";
/** The greatest `z` that the server takes. */
const MAX_Z = 1e9;
/** How much of a file is read to tell text from an image. */
const SNIFFED_BYTES = 1024;

/**
 * @param {Viewer} viewer
 * @param {Api} api
 * @param {(id: string) => void} onSpawned
 */
export function acceptImages(viewer, api, onSpawned) {
  const chooser = element("file", HTMLInputElement);
  /** Files are added one at a time, so that no two take the same name. */
  let queue = Promise.resolve();

  /**
   * @param {File} file
   * @param {{ x: number, y: number }} point In the world.
   */
  async function spawn(file, point) {
    const { view } = viewer.decoder;
    showProgress(file, 0);
    if (await looksLikeJson(file)) throw new Error("this is not an image; choose a file such as a PNG, JPEG or SVG");
    /** @type {{ sprites: { name: string }[] }} */
    const { sprites } = await api.get(["sprites"]);
    const sprite = unusedSpriteName(file.name, new Set(sprites.map(({ name }) => name)));
    const { width, height } = await api.upload(["sprites", sprite], file, (share) => showProgress(file, share));
    const scale = Math.min(1, (MAX_VIEW_SHARE * view.width) / width, (MAX_VIEW_SHARE * view.height) / height);
    const [x, y] = [point.x, point.y].map(Math.round);
    try {
      const object = { sprite, x, y, anchor: [0.5, 0.5], scale, draggable: true, ...(await frontmostPlace(api)) };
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
  function spawnAll(files, { x, y }) {
    for (const [index, file] of files.entries()) {
      const point = viewer.worldAt({ x: x + index * CASCADE_OFFSET, y: y + index * CASCADE_OFFSET });
      queue = queue.then(async () => {
        await spawn(file, point).catch((error) => toast(`${file.name}: ${messageOf(error)}`));
        element("upload").hidden = true;
      });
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

/**
 * @param {File} file
 * @param {number} share How much of it has been sent.
 */
function showProgress(file, share) {
  const bar = element("upload-progress", HTMLProgressElement);
  element("upload").hidden = false;
  setText("upload-text", share < 1 ? `Sending ${file.name}: ${Math.floor(100 * share)}%` : `Decoding ${file.name}…`);
  if (share < 1) bar.value = share;
  else bar.removeAttribute("value");
}

/**
 * Whether the server would read a file as the JSON description of a sprite. No image format starts this way.
 * @param {File} file
 */
async function looksLikeJson(file) {
  const start = await file.slice(0, SNIFFED_BYTES).text();
  // In UTF-16, the byte-order mark decodes as U+FFFD, and every other byte is 0.
  return /^\s*[{[]/.test(start.replace(/^\uFFFD\uFFFD(.*)/s, (_, rest) => rest.replaceAll("\0", "")));
}

/**
 * The `screen` and `z` at which an object is in front of all others, and gets input whatever is modal.
 * @param {Api} api
 */
async function frontmostPlace(api) {
  /** @type {[{ screens: Screen[] }, { max_z: number }]} */
  const [{ screens }, { max_z }] = await Promise.all([api.get(["screens"]), api.get(["tree"], { limit: 1 })]);
  const z = Math.min(max_z + 1, MAX_Z);
  if (screens.length === 1 && screens[0].visible && !screens[0].fixed) return { z };
  const others = screens.filter(({ name }) => name !== SCREEN);
  await api.send("PUT", ["screens", SCREEN], { z: Math.min(Math.max(...others.map(({ z }) => z)) + 1, MAX_Z) });
  return { screen: SCREEN, z };
}
