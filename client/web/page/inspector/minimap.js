// A minimap that shows where the view is in a larger world. Pressing on the minimap scrolls to that position.

import { element } from "./dom.js";

/** @import { Viewer } from "../viewer.js" */

const LONG_SIDE = 96;
const MIN_SIDE = 16;

/** @param {Viewer} viewer */
export function showMinimap(viewer) {
  const [map, marker] = [element("map"), element("map-view")];

  function draw() {
    const {
      view,
      worldSize: [width, height],
    } = viewer.decoder;
    const showsAll = view.width >= width && view.height >= height;
    map.toggleAttribute("hidden", showsAll || viewer.camera.navigation === "none");
    if (map.hidden) return;
    const side = (/** @type {number} */ length) =>
      `${Math.max(MIN_SIDE, (LONG_SIDE * length) / Math.max(width, height))}px`;
    Object.assign(map.style, { width: side(width), height: side(height) });
    Object.assign(marker.style, {
      left: `${(100 * view.x) / width}%`,
      top: `${(100 * view.y) / height}%`,
      width: `${(100 * view.width) / width}%`,
      height: `${(100 * view.height) / height}%`,
    });
  }

  // Where the server zooms the picture, it is a heartbeat that gives the view's size and the world's.
  for (const type of ["paint", "heartbeat"]) viewer.addEventListener(type, draw);

  /** @param {PointerEvent} event */
  function scrollToPointer(event) {
    const {
      view,
      worldSize: [width, height],
    } = viewer.decoder;
    const box = map.getBoundingClientRect();
    const [x, y] = [
      ((event.clientX - box.left) / box.width) * width,
      ((event.clientY - box.top) / box.height) * height,
    ];
    viewer.camera.scrollTo(x - view.width / 2, y - view.height / 2);
  }

  map.addEventListener("pointerdown", (event) => {
    map.setPointerCapture(event.pointerId);
    scrollToPointer(event);
  });
  map.addEventListener("pointermove", (event) => map.hasPointerCapture(event.pointerId) && scrollToPointer(event));
}
