// The inspector's event list: polls the world's latest events, and shows one row for each.

import { createElement, element, onToggle } from "./dom.js";

/** @import { Viewer } from "../viewer.js" */
/** @import { Api } from "./api.js" */
/** @typedef {{ seq: number, tick: number, type: string } & Record<string, any>} WorldEvent */

const INTERVAL_MS = 400;
const MAX_ROWS = 100;
const MAX_DETAIL_LENGTH = 300;

/** @type {Record<string, string>} */
const FILTERS = {
  notable: "spawned,terminated,arrived,reset,overload,pointer,key,joined,left,script,script_error",
  all: "",
  contacts: "collision,separation",
  input: "pointer,key,joined,left",
};

/**
 * @param {Viewer} viewer
 * @param {Api} api
 */
export function tailEvents(viewer, api) {
  const [list, filter] = [element("events"), element("event-types", HTMLSelectElement)];
  /** @type {{ after?: number }} Replaced when the list restarts, so that responses in flight are discarded. */
  let cursor = {};
  let isOnHold = false;

  const poll = api.poll(INTERVAL_MS, "play", async () => {
    if (isOnHold) return;
    const requestCursor = cursor;
    const recentSeq = async () => Math.max(0, (await api.get([])).seq - MAX_ROWS);
    requestCursor.after ??= await recentSeq();
    /** @type {{ events: WorldEvent[], next: number }} */
    const { events, next } = await api.get(["events"], {
      after: requestCursor.after,
      type: FILTERS[filter.value],
      limit: MAX_ROWS,
    });
    if (requestCursor !== cursor) return;
    events.forEach(add);
    // After a full page, skip ahead to the latest events. Otherwise the list would lag ever more behind a busy world.
    requestCursor.after = events.length < MAX_ROWS ? next : Math.max(next, await recentSeq());
    if (requestCursor.after > next) add({ seq: next, tick: events[events.length - 1].tick, type: "skipped" });
  });

  /** @param {WorldEvent} event */
  function add(event) {
    const tick = createElement("span", String(event.tick));
    const row = createElement("li", tick, createElement("b", event.type), createElement("span", describe(event)));
    row.dataset.type = event.type;
    if (event.action === "move") row.dataset.mover = event.viewer;
    const newest = list.firstElementChild;
    if (event.action === "move" && newest?.getAttribute("data-mover") === event.viewer) newest?.remove();
    list.prepend(row);
    list.children[MAX_ROWS]?.remove();
  }

  function restart() {
    cursor = {};
    list.replaceChildren();
    poll();
  }

  filter.addEventListener("change", restart);
  // A server that was restarted may number its events from 1 again.
  viewer.addEventListener("state", () => viewer.state !== "lost" && restart());
  onToggle("hold", (pressed) => (isOnHold = pressed));
}

/** @param {WorldEvent} event */
function describe({ seq: _seq, tick: _tick, type, ...rest }) {
  const who = rest.name || rest.viewer;
  switch (type) {
    case "spawned":
    case "arrived":
      return rest.id;
    case "terminated":
      return `${rest.id} (${rest.reason})`;
    case "collision":
    case "separation":
      return `${rest.a} · ${rest.b}`;
    case "pointer":
      return `${who} ${rest.action} ${Math.round(rest.x)},${Math.round(rest.y)} ${rest.id ?? ""}`;
    case "key":
      return `${who} ${rest.action} ${rest.code}`;
    case "joined":
    case "left":
      return who;
    case "skipped":
      return "more than the list can show";
    default:
      return Object.entries(rest)
        .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
        .join(" ")
        .slice(0, MAX_DETAIL_LENGTH);
  }
}
