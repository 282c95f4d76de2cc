// The tools around the picture.

import { manageAccess } from "./access.js";
import { Api } from "./api.js";
import { element, onToggle, toast, write } from "./dom.js";
import { acceptImages } from "./drop.js";
import { tailEvents } from "./events.js";
import { showFigures } from "./figures.js";
import { showMap } from "./map.js";
import { ObjectPanel } from "./object.js";
import { Overlay } from "./overlay.js";

/** @import { Viewer } from "../viewer.js" */

/** @type {Record<string, string | undefined>} The buttons that keys press. */
const SHORTCUTS = { F1: "pause", F2: "dirty", F4: "step" };
const LONG_STEP = 60;

/** @param {Viewer} viewer */
export function inspect(viewer) {
  const api = new Api(viewer);
  const overlay = new Overlay(viewer);
  const objects = new ObjectPanel(viewer, api, overlay);
  const setRole = manageAccess(viewer, api);
  const setPaused = controlClock(viewer, api);
  showFigures(viewer, api, (status, vitals) => {
    setRole(vitals.role);
    setPaused(status.paused);
    objects.fixedScreens = vitals.fixed_screens;
  });
  tailEvents(viewer, api);
  acceptImages(viewer, api, (id) => objects.select(id));
  showMap(viewer);

  onToggle("dirty", (pressed) => overlay.showDirty(pressed));
  onToggle("input", (pressed) => viewer.allowInput(pressed));
  viewer.addEventListener("fit", () => {
    // The room for the picture follows from this on a phone, and may not change while it is being measured.
    const aspect = String(viewer.canvas.width / viewer.canvas.height);
    requestAnimationFrame(() => document.body.style.setProperty("--aspect", aspect));
  });
  addEventListener("keydown", (event) => {
    const id = SHORTCUTS[event.code];
    if (!id || event.altKey || event.ctrlKey || event.metaKey || element(id).hidden) return;
    event.preventDefault();
    element(id).dispatchEvent(new MouseEvent("click", { shiftKey: event.shiftKey }));
  });
}

/**
 * The buttons that pause and step, and the badge that says how things stand.
 * @param {Viewer} viewer
 * @param {Api} api
 * @returns {(paused: boolean) => void}
 */
function controlClock(viewer, api) {
  let paused = false;

  function show(isPaused = paused) {
    paused = isPaused;
    const state = { connecting: "connecting", lost: "offline", open: paused ? "paused" : "live" }[viewer.state];
    element("state").dataset.is = state;
    write("state", state);
    write("pause", paused ? "Resume" : "Pause");
  }

  /** @param {boolean} wanted */
  async function pause(wanted) {
    await api.send("PATCH", [], { paused: wanted });
    show(wanted);
  }

  /** @param {number} ticks */
  async function step(ticks) {
    if (!paused) await pause(true);
    await api.send("POST", ["step"], { ticks });
  }

  element("pause").addEventListener("click", () => pause(!paused).catch(toast));
  element("step").addEventListener("click", (event) => step(event.shiftKey ? LONG_STEP : 1).catch(toast));
  viewer.addEventListener("state", () => show());
  return show;
}
