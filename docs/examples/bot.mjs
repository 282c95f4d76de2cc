#!/usr/bin/env node
// A bot that keeps a world tidy. When a draggable object is spawned, or a viewer lets go of one, the bot drags it to
// its place on a shelf along the top. With the role `play` it sees no input of others, and only tidies new objects.

const server = (process.env.SPRITECAST_URL ?? "http://127.0.0.1:7878").replace(/\/$/, "");
const world = `${server}/v1/worlds/${encodeURIComponent(process.argv[2] ?? "main")}`;
const token = process.env.SPRITECAST_TOKEN;
const [SPACING, PER_ROW, DRAG_STEPS] = [60, 12, 15];

/** @type {(path: string, body?: object) => Promise<any>} */
async function call(path, body) {
  const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
  const response = await fetch(world + path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
  const json = await response.json();
  if (!response.ok) throw Object.assign(new Error(json.detail), { status: response.status });
  return json;
}

/** @type {(action: string, x: number, y: number) => Promise<{ viewer: string }>} */
const point = (action, x, y) => call("/input", { type: "pointer", name: "tidy bot", action, x, y });

/** @type {Map<string, number>} Each object's place on the shelf. */
const places = new Map();

/** @param {string} id */
async function tidy(id) {
  const object = await call(`/objects/${encodeURIComponent(id)}`).catch((error) => {
    if (error.status !== 404) throw error;
  });
  if (!object?.draggable) return;
  const place = places.get(id) ?? places.size;
  places.set(id, place);
  const [left, top, width, height] = object.state.rect;
  const [x, y] = [left + width / 2, top + height / 2];
  const [toX, toY] = [SPACING * (0.5 + (place % PER_ROW)), SPACING * (0.5 + Math.floor(place / PER_ROW))];

  await point("down", x, y);
  for (let step = 1; step <= DRAG_STEPS; step++) {
    await new Promise((resolve) => setTimeout(resolve, 16));
    await point("move", x + ((toX - x) * step) / DRAG_STEPS, y + ((toY - y) * step) / DRAG_STEPS);
  }
  await point("up", toX, toY);
  console.log(`put ${id} in place ${place}`);
}

async function run() {
  const me = (await point("move", 0, 0)).viewer;
  let { seq: after } = await call("");
  console.log(`watching ${world}`);
  for (;;) {
    // `wait` makes this a long poll, and `next` is the cursor for the following request, so no event is missed.
    const { events, next } = await call(`/events?type=spawned,pointer&after=${after}&wait=20`);
    after = next;
    for (const { type, action, viewer, id } of events) {
      if (id && (type === "spawned" || (action === "up" && viewer !== me))) await tidy(id);
    }
  }
}

await run().catch((error) => {
  console.error(`${world}: ${(error.cause ?? error).message}`);
  process.exit(1);
});
