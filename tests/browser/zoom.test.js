// The picture's size, scrolling and the inspector's tools, at zooms other than 1 and with each codec.

import assert from "node:assert/strict";
import { test } from "node:test";
import { devToolsOf, isFirefox } from "./browsers.js";
import { eventually, statsOf, windowPointOf } from "./page.js";
import * as suite from "./suite.js";
import { assertShows, World } from "./world.js";

const { codecs, server } = suite;
/** @type {import("playwright-core").Page} */
let page;

/** @type {(world: World, query: string, width: number, height: number) => Promise<void>} */
async function visit(world, query, width, height) {
  page = await suite.visit(world.page(query), "desktop", [width, height]);
}

/** @type {(world: World, query: string) => Promise<void>} */
const waitUntilShows = (world, query) => eventually(async () => assertShows(page, await world.frame(`?${query}`)));

/** @param {number[]} expected The left, top, width and height of the canvas in the window. */
async function assertPlaced(expected) {
  const { x, y, width, height } = (await page.locator("#picture").boundingBox()) ?? assert.fail("no picture");
  assert.deepEqual([x, y, width, height], expected);
}

/** The rectangle that the overlay outlines, in pixels of the picture. */
function outlined() {
  return page.locator("#overlay").evaluate((/** @type {HTMLCanvasElement} */ canvas) => {
    const { data } = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height) ?? { data: [] };
    const edges = [Infinity, Infinity, 0, 0];
    for (let at = 0; at < data.length / 4; at++) {
      if (data[4 * at + 3] === 0) continue;
      const [x, y] = [at % canvas.width, Math.floor(at / canvas.width)];
      edges.splice(0, 4, Math.min(edges[0], x), Math.min(edges[1], y), Math.max(edges[2], x), Math.max(edges[3], y));
    }
    // The outline reaches five pixels past the object.
    return [edges[0] + 5, edges[1] + 5, edges[2] - edges[0] - 9, edges[3] - edges[1] - 9];
  });
}

const objects = [
  { id: "box", shape: { rect: [40, 20] }, fill: "teal", x: 200, y: 160 },
  { id: "label", text: "Zoom", fill: "gold", x: 130, y: 220 },
  { id: "marker", keep_size: true, x: 300, y: 200 },
  { id: "pin", parent: "marker", shape: { rect: [16, 12] }, fill: "red", x: 20, y: 10 },
  { id: "badge", shape: { rect: [30, 10] }, fill: "lime", x: 20, y: 16, screen: "hud" },
];
const scene = { width: 2560, height: 1440, screens: { hud: { fixed: true, z: 1 } }, objects };

for (const codec of codecs) {
  test(`${codec}: the whole world is drawn at the window's size, and again when that changes`, async () => {
    const world = await new World(server, `window-${codec}`).load(scene);
    await visit(world, `&bare&codec=${codec}`, 400, 301);
    await assertShows(page, await world.frame("?fit=400x301"));
    await assertPlaced([0, 38, 400, 225]);
    await page.setViewportSize({ width: 700, height: 180 });
    await waitUntilShows(world, "fit=700x180");
    await assertPlaced([190, 0, 320, 180]);
    await page.mouse.click(190 + 27, 21);
    await eventually(async () => {
      const { action, id, x, y } = (await world.events("pointer")).at(-1);
      assert.deepEqual({ action, id, x, y }, { action: "up", id: "box", x: 216, y: 168 });
    });
    assert.equal((await statsOf(page)).reconnects, 0);
  });

  test(`${codec}: with a zoom, the picture is not enlarged, and scrolls under the pointer`, async () => {
    const world = await new World(server, `scroll-${codec}`).load(scene);
    await visit(world, `&bare&codec=${codec}&view=180,150,60,40&zoom=9/2`, 470, 380);
    await assertShows(page, await world.frame("?view=180,150,60,40&zoom=4.5"));
    await assertPlaced([100, 100, 270, 180]);
    await page.mouse.move(200, 200);
    await page.mouse.down({ button: "middle" });
    // Each of these steps is less than half a pixel of the world.
    await page.mouse.move(182, 209, { steps: 9 });
    await page.mouse.up({ button: "middle" });
    await waitUntilShows(world, "view=184,148,60,40&zoom=4.5");
  });

  for (const [scale, screenZoom] of /** @type {const} */ ([
    ["zoom=2", 1],
    ["fit=600x400", 2],
  ])) {
    test(`${codec}: with ${scale}, the inspector picks and outlines objects, and maps the view`, async () => {
      const world = await new World(server, `pick-${codec}-${screenZoom}`).load(scene);
      await visit(world, `&codec=${codec}&view=100,100,300,200&${scale}`, 1100, 600);
      await page.waitForSelector("#step");
      const [left, top] = await windowPointOf(page, 99.5, 99.5);
      for (const [id, rect] of Object.entries({
        box: [200, 120, 80, 40],
        pin: [420, 210, 16, 12],
        badge: [20, 16, 30, 10].map((length) => screenZoom * length),
      })) {
        await page.mouse.click(left + rect[0] + rect[2] - 3, top + rect[1] + rect[3] - 3);
        await eventually(async () => assert.equal(await page.textContent("#object-id"), id));
        await eventually(async () => assert.deepEqual(await outlined(), rect));
      }
      await page.locator("#map").click({ position: { x: 48, y: 27 } });
      await eventually(async () => {
        const { x, y, width, height } = await page.evaluate(() => spritecast.decoder.view);
        assert.ok(Math.hypot(x + 150 - 1280, y + 100 - 720) < 40 && width === 300 && height === 200, `${x},${y}`);
      });
    });
  }
}

test("a larger world, or one that is followed, starts with a view of 1920 by 1080", async () => {
  const world = await new World(server, "corner").load({ ...scene, width: 4097 });
  await visit(world, "&bare", 480, 480);
  await assertShows(page, await world.frame("?view=0,0,1920,1080&fit=480x480"));
  await world.send("PATCH", "", { width: 4096 });
  await waitUntilShows(world, "fit=480x480");
  await visit(world, "&bare&follow=box", 480, 480);
  await assertShows(page, await world.frame("?view=0,0,1920,1080&follow=box&fit=480x480"));
});

test("the picture follows the screen's density", { skip: isFirefox && "it needs Chromium's emulation" }, async (t) => {
  // Markers keep their size in CSS pixels, which `frame.png` does not know.
  const unmarked = objects.filter(({ id }) => !["marker", "pin"].includes(id));
  const world = await new World(server, "density").load({ ...scene, objects: unmarked });
  await visit(world, "&bare", 320, 180);
  const session = await devToolsOf(page);
  t.after(() => session.send("Emulation.clearDeviceMetricsOverride"));
  const metrics = { width: 320, height: 180, deviceScaleFactor: 1.5, mobile: false };
  await session.send("Emulation.setDeviceMetricsOverride", metrics);
  // Under emulation, Chromium evaluates media queries again only when the window's size changes too.
  await session.send("Emulation.setDeviceMetricsOverride", { ...metrics, height: 200 });
  await waitUntilShows(world, "fit=480x300");
  await assertPlaced([0, 10, 320, 180]);
});
