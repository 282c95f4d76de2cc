// Starts the viewer that the page's address asks for.

import { readAddress } from "./address.js";
import { Viewer } from "./viewer.js";

const viewer = new Viewer(/** @type {HTMLCanvasElement} */ (document.getElementById("picture")));
Object.assign(globalThis, { spritecast: viewer });

if (readAddress().bare) {
  viewer.canvas.focus();
} else {
  document.documentElement.classList.add("inspector");
  const { inspect } = await import("./inspector/inspector.js");
  inspect(viewer);
}

const open = () => viewer.open(readAddress());
addEventListener("hashchange", open);
open();
