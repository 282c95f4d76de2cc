// The page's entry point: starts the viewer, and loads the inspector unless the address says `bare`.

import { readAddress } from "./address.js";
import { Viewer } from "./viewer.js";

const viewer = new Viewer(/** @type {HTMLCanvasElement} */ (document.getElementById("picture")));
Object.assign(globalThis, { spritecast: viewer });

if (!readAddress().bare) {
  const { inspect } = await import("./inspector/inspector.js");
  // This class reveals the tools. If it were set before the import, all buttons would show until `inspect` hides them.
  document.documentElement.classList.add("inspector");
  inspect(viewer);
}
viewer.canvas.focus({ preventScroll: true });

const open = () => viewer.open(readAddress());
addEventListener("hashchange", open);
open();
