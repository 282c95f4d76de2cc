// The page's entry point: starts the viewer, and loads the inspector unless the address says `bare`.

import { readAddress } from "./address.js";
import { Viewer } from "./viewer.js";

const viewer = new Viewer(
  /** @type {HTMLCanvasElement} */ (document.getElementById("picture")),
  /** @type {HTMLTextAreaElement} */ (document.getElementById("keyboard")),
);
Object.assign(globalThis, { spritecast: viewer });

if (!readAddress().bare) {
  const { inspect } = await import("./inspector/inspector.js");
  await inspect(viewer);
}
viewer.focus();

const open = () => viewer.open(readAddress());
addEventListener("hashchange", open);
open();
