// Sets up the inspector: the panels, buttons and keyboard shortcuts around the picture.

import { manageAccess } from "./access.js";
import { Api } from "./api.js";
import { element, onToggle, setText, toast } from "./dom.js";
import { acceptImages } from "./drop.js";
import { tailEvents } from "./events.js";
import { listFailures } from "./failures.js";
import { showMinimap } from "./minimap.js";
import { checkAddress } from "./notices.js";
import { ObjectPanel } from "./object.js";
import { Overlay } from "./overlay.js";
import { showStats } from "./stats.js";
import { Tree } from "./tree.js";

/** @import { Viewer } from "../viewer.js" */

/** @type {Record<string, string | undefined>} For each shortcut key, the id of the button that it clicks. */
const SHORTCUTS = { F1: "pause", F2: "dirty", F4: "step" };
const SHIFT_STEP_TICKS = 60;

/** @param {Viewer} viewer */
export async function inspect(viewer) {
  await loadStyleSheet();
  document.documentElement.classList.add("inspector");
  const api = new Api(viewer);
  const overlay = new Overlay(viewer);
  const objects = new ObjectPanel(viewer, api, overlay);
  const setRole = manageAccess(viewer, api);
  const setPaused = controlPlayback(viewer, api);
  const showFailures = listFailures(viewer, api, (id) => objects.choose(id));
  showStats(viewer, api, (status, vitals) => {
    setRole(vitals.role);
    setPaused(status.paused);
    showFailures(status.script_errors ?? 0);
    objects.fixedScreens = vitals.fixed_screens;
  });
  new Tree(viewer, api, objects);
  tailEvents(viewer, api);
  acceptImages(viewer, api, (id) => objects.select(id));
  showMinimap(viewer);
  checkAddress(viewer, api);
  viewer.addEventListener("blocked", () => toast("Click or press a key to hear this world's sounds."), { once: true });

  onToggle("dirty", (pressed) => overlay.showDirty(pressed));
  onToggle("input", (pressed) => viewer.allowInput(pressed));
  onToggle("panels", (pressed) => document.body.classList.toggle("no-panels", !pressed));
  addEventListener("keydown", (event) => {
    const id = SHORTCUTS[event.code];
    if (!id || event.altKey || event.ctrlKey || event.metaKey || element(id).hidden) return;
    event.preventDefault();
    element(id).dispatchEvent(new MouseEvent("click", { shiftKey: event.shiftKey }));
  });
}

function loadStyleSheet() {
  const link = document.createElement("link");
  Object.assign(link, { rel: "stylesheet", href: new URL("style.css", import.meta.url) });
  document.head.append(link);
  return new Promise((resolve) => (link.onload = link.onerror = resolve));
}

/**
 * Sets up the Pause and Step buttons, and the badge that shows the state of the connection.
 * @param {Viewer} viewer
 * @param {Api} api
 * @returns {(paused: boolean) => void} Shows whether the world is paused.
 */
function controlPlayback(viewer, api) {
  let paused = false;

  function show(isPaused = paused) {
    paused = isPaused;
    const whileOpen = viewer.isSilent ? "offline" : paused ? "paused" : "live";
    const state = { connecting: "connecting", lost: "offline", open: whileOpen }[viewer.state];
    element("state").dataset.is = state;
    setText("state", state);
    setText("pause", paused ? "Resume" : "Pause");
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
  element("step").addEventListener("click", (event) => step(event.shiftKey ? SHIFT_STEP_TICKS : 1).catch(toast));
  for (const type of ["state", "silence"]) viewer.addEventListener(type, () => show());
  return show;
}
