// Starts the viewer that the page's address asks for.

import { readAddress } from "./address.js";
import { Viewer } from "./viewer.js";

const viewer = new Viewer(/** @type {HTMLCanvasElement} */ (document.getElementById("picture")));
Object.assign(globalThis, { spritecast: viewer });

if (!readAddress().bare) {
  const { inspect } = await import("./inspector/inspector.js");
  // Not sooner, or every button would show until the role is asked for.
  document.documentElement.classList.add("inspector");
  inspect(viewer);
}
viewer.canvas.focus({ preventScroll: true });

const open = () => viewer.open(readAddress());
addEventListener("hashchange", open);
open();
