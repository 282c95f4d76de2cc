// The inspector's event list: polls the world's latest events, and shows one row for each.

import { createElement, element, onToggle } from "./dom.js";

/** @import { Viewer } from "../viewer.js" */
/** @import { Api } from "./api.js" */
/** @typedef {{ seq: number, tick: number, type: string } & Record<string, any>} WorldEvent */

const INTERVAL_MS = 400;
const MAX_ROWS = 100;
/** The most events that one request asks for. */
const PAGE_SIZE = 400;
const MAX_DETAIL_LENGTH = 300;

/** @type {Record<string, string>} */
const FILTERS = {
  notable: "spawned,terminated,arrived,reset,overload,pointer,key,text,joined,left,script,script_error",
  all: "",
  contacts: "collision,separation",
  input: "pointer,key,text,joined,left",
  scripts: "script,script_error",
};

/**
 * The last `MAX_ROWS` events of some types that are numbered above `after`. The API reads only forward, so when there
 * is more than a page of them, this searches for a number to read from that leaves enough events, but under a page.
 * @param {Api} api
 * @param {string} type
 * @param {number} after
 * @returns {Promise<{ events: WorldEvent[], next: number, hasSkipped: boolean }>}
 */
async function readNewest(api, type, after) {
  /** @type {(after: number) => Promise<{ events: WorldEvent[], next: number }>} */
  const read = (after) => api.get(["events"], { after, type, limit: PAGE_SIZE });
  let page = await read(after);
  if (page.events.length === PAGE_SIZE) {
    const { seq } = await api.get([]);
    // Reading from `low` gives at least `MAX_ROWS` events, and reading from `high` gives fewer.
    let [low, high] = [after, seq];
    for (let from = Math.max(low + 1, seq - PAGE_SIZE); page.next < seq && from < high;) {
      const tried = await read(from);
      if (tried.events.length < MAX_ROWS) high = from;
      else [page, low] = [tried, from];
      from = Math.ceil((low + high) / 2);
    }
  }
  return { events: page.events.slice(-MAX_ROWS), next: page.next, hasSkipped: page.events.length > MAX_ROWS };
}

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
    const [requestCursor, isFirst] = [cursor, cursor.after === undefined];
    // A list that has restarted is filled once, even on hold.
    if (isOnHold && !isFirst) return;
    const { events, next, hasSkipped } = await readNewest(api, FILTERS[filter.value], cursor.after ?? 0);
    if (requestCursor !== cursor || (isOnHold && !isFirst)) return;
    if (hasSkipped && !isFirst) add({ seq: 0, tick: events[0].tick, type: "skipped" });
    events.forEach(add);
    cursor.after = next;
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
    case "text":
      return `${who} ${JSON.stringify(rest.text)}`;
    case "script_error":
      return `${rest.script}:${rest.line} ${rest.message} (${rest.id})`.slice(0, MAX_DETAIL_LENGTH);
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
