// Starts the viewer that the page's address asks for.

import { readAddress } from "./address.js";
import { Viewer } from "./viewer.js";

const viewer = new Viewer(/** @type {HTMLCanvasElement} */ (document.getElementById("picture")));
Object.assign(globalThis, { spritecast: viewer });

if (!readAddress().bare) {
  document.documentElement.classList.add("inspector");
  const { inspect } = await import("./inspector/inspector.js");
  inspect(viewer);
}
viewer.canvas.focus({ preventScroll: true });

const open = () => viewer.open(readAddress());
addEventListener("hashchange", open);
open();
