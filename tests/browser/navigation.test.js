// What moves a viewer's camera: gestures under each `navigation`, the server, and a change of the world's size.

import assert from "node:assert/strict";
import { test } from "node:test";
import { touch } from "./browsers.js";
import { eventually, idOf, pixelAt, viewOf, waitForText, windowPointOf } from "./page.js";
import { codecs, server, visit } from "./suite.js";
import { assertShows, World } from "./world.js";

/** @import { Page } from "playwright-core" */

const [RED, LIME] = ["255,0,0,255", "0,255,0,255"];

const map = {
  width: 8000,
  height: 8000,
  navigation: "map",
  screens: { hud: { fixed: true, z: 1 } },
  objects: [
    { id: "town", shape: { rect: [40, 40] }, fill: "teal", x: 1180, y: 1130 },
    { id: "pin", shape: { rect: [20, 20] }, fill: "red", x: 1050, y: 1050, keep_size: true },
    { id: "button", screen: "hud", shape: { rect: [30, 30] }, fill: "lime", x: -40, y: -40, dock: [1, 1] },
  ],
};

/** @type {(page: Page, expected: number[]) => Promise<void>} Waits for this view, to within a pixel. */
const waitForView = (page, expected) =>
  eventually(async () => {
    const view = await viewOf(page);
    assert.ok(
      view.every((number, at) => Math.abs(number - expected[at]) <= 1),
      `the view is ${view}, and not ${expected}`,
    );
  });

/** @param {World} world */
const pressesIn = async (world) =>
  (await world.events("pointer"))
    .filter(({ action }) => action === "down" || action === "up")
    .map(({ action, id, cancelled }) => `${cancelled ? "cancel" : action} ${id}`);

for (const codec of codecs) {
  test(`${codec}: on a map a drag pans, the wheel zooms about the pointer, and a click is input`, async () => {
    const world = await new World(server, `map-${codec}`).load(map);
    const page = await visit(world.page(`&bare&codec=${codec}&view=1000,1000,400,300`), "desktop", [400, 300]);
    await page.mouse.move(300, 200);
    await page.mouse.down();
    await page.mouse.move(200, 150, { steps: 4 });
    await page.mouse.up();
    await waitForView(page, [1100, 1050, 400, 300]);
    await page.mouse.move(100, 100);
    await page.mouse.wheel(0, -300);
    await waitForView(page, [1150, 1100, 200, 150]);
    await eventually(async () => assertShows(page, await world.frame("?view=1150,1100,200,150&zoom=2")));
    await page.mouse.click(100, 100);
    await page.mouse.click(375, 275);
    await eventually(async () =>
      assert.deepEqual(await pressesIn(world), ["down town", "up town", "down button", "up button"]),
    );
  });
}

test("on a phone a map fills the screen, a pinch zooms it, and markers and docked buttons keep their size", async () => {
  const world = await new World(server, "map-phone").load(map);
  const page = await visit(world.page("&bare&view=1000,1000,300,300"), "phone", [300, 400]);
  await waitForView(page, [1000, 950, 300, 400]);
  /** @type {(pin: number[]) => Promise<void>} The pin's corner in the window. The canvas has twice as many pixels. */
  const waitForSizes = ([x, y]) =>
    eventually(async () => {
      const points = [
        [2 * x + 37, 2 * y + 37],
        [2 * x + 43, 2 * y + 43],
        [521, 721],
        [578, 778],
        [582, 782],
      ];
      const colours = await Promise.all(points.map((point) => pixelAt(page, point)));
      assert.deepEqual(colours, [RED, "0,0,0,255", LIME, LIME, "0,0,0,255"]);
    });
  await waitForSizes([50, 100]);

  // prettier-ignore
  await touch(page, [[[60, 150], [140, 150]], [[40, 150], [160, 150]], [[20, 150], [180, 150]]]);
  await waitForView(page, [1050, 1025, 150, 200]);
  await touch(page, [[[100, 200]], [[120, 220]], [[160, 240]]]);
  await waitForView(page, [1020, 1005, 150, 200]);
  await waitForSizes([60, 90]);
  await touch(page, [[[76, 106]]]);
  await touch(page, [[[275, 375]]]);
  await eventually(async () =>
    assert.deepEqual(await pressesIn(world), ["down pin", "up pin", "down button", "up button"]),
  );
});

test("in any world, a marker has its size in CSS pixels on a dense screen", async () => {
  const world = await new World(server, "dense").load({ width: 1200, height: 1200, objects: map.objects.slice(1, 2) });
  const page = await visit(world.page("&bare"), "phone", [300, 300]);
  await eventually(async () => assert.equal(await pixelAt(page, [525 + 38, 525 + 38]), RED));
  assert.notEqual(await pixelAt(page, [525 + 42, 525 + 42]), RED);
  await touch(page, [[[280, 280]]]);
  await eventually(async () => assert.deepEqual(await pressesIn(world), ["down pin", "up pin"]));
});

test("with navigation none, ten fingers are input, and no gesture moves the view", async () => {
  const world = await new World(server, "fingers").load({ width: 5000, height: 5000, navigation: "none" });
  const page = await visit(world.page("&bare&view=100,100,360,300"), "phone", [360, 300]);
  const fingers = (/** @type {number} */ y) => Array.from({ length: 10 }, (_, finger) => [20 + 30 * finger, y]);
  await touch(page, [fingers(100), fingers(200)]);
  await page.keyboard.press("Alt+ArrowDown");
  await eventually(async () => {
    const events = await world.events("pointer");
    for (const [action, y] of Object.entries({ down: 200, up: 300 })) {
      const found = events.filter((event) => event.action === action).sort((a, b) => a.x - b.x);
      const places = found.map((event) => [event.pointer_id, event.x, event.y, event.cancelled]);
      assert.deepEqual(
        places,
        fingers(y).map(([x], finger) => [finger, 100 + x, y, undefined]),
      );
    }
    assert.ok((await world.events("key")).some(({ code }) => code === "ArrowDown"));
  });
  assert.deepEqual(await viewOf(page), [100, 100, 360, 300]);
});

test("the server sets one viewer's camera, which lasts through a reload, and a drag takes it back", async () => {
  const car = { id: "car", shape: { rect: [20, 20] }, x: 3000, y: 2000, anchor: [0.5, 0.5], vx: 60 };
  const world = await new World(server, "steered").load({ ...map, objects: [car] });
  const page = await visit(world.page("&bare&view=0,0,400,300"), "desktop", [400, 300]);
  const viewer = `/viewers/${await idOf(page)}`;
  await world.send("PATCH", viewer, { follow: "car", zoom: 2 });
  await waitForView(page, [2900, 1925, 200, 150]);
  await world.step(60);
  await page.reload();
  await waitForView(page, [2960, 1925, 200, 150]);
  await eventually(async () => assertShows(page, await world.frame("?view=2960,1925,200,150&zoom=2")));

  await page.mouse.move(200, 150);
  await page.mouse.wheel(0, 300);
  await waitForView(page, [2860, 1850, 400, 300]);
  assert.equal((await world.get(viewer)).follow, "car");
  await page.mouse.down();
  await page.mouse.move(300, 150, { steps: 2 });
  await page.mouse.up();
  await waitForView(page, [2760, 1850, 400, 300]);
  await eventually(async () => assert.ok(!(await world.get(viewer)).follow));

  await world.send("PATCH", viewer, { view: [500, 600, 800, 600] });
  await eventually(async () => assertShows(page, await world.frame("?view=500,600,800,600&zoom=0.5")));
});

test("outside a map, a zoom that the server sets fills the window, and a view is fitted to it", async () => {
  const objects = [{ id: "tank", shape: { rect: [20, 20] }, x: 1000, y: 1000, anchor: [0.5, 0.5] }];
  const world = await new World(server, "zoomed").load({ width: 2000, height: 2000, navigation: "none", objects });
  const page = await visit(world.page("&bare"), "phone", [300, 400]);
  const viewer = `/viewers/${await idOf(page)}`;
  await world.send("PATCH", viewer, { follow: "tank", zoom: 1 });
  await eventually(async () => assertShows(page, await world.frame("?view=850,800,300,400&zoom=2")));
  await touch(page, [[[150, 200]]]);
  await eventually(async () => assert.deepEqual(await pressesIn(world), ["down tank", "up tank"]));
  await world.send("PATCH", viewer, { follow: null, zoom: null, view: [900, 900, 200, 200] });
  await eventually(async () => assertShows(page, await world.frame("?view=900,900,200,200&fit=600x800")));
  await world.send("PATCH", viewer, { view: null });
  await eventually(async () => assertShows(page, await world.frame("?fit=600x800")));
});

test("a scrolled page shows a smaller world that replaces its own", async () => {
  const world = await new World(server, "shrunk").load({ width: 9000, height: 9000 });
  const page = await visit(world.page("&bare"), "desktop", [320, 240]);
  await page.evaluate(() => spritecast.camera.scrollTo(6000, 6000));
  await waitForView(page, [6000, 6000, 1920, 1080]);
  await world.load({ width: 160, height: 120, objects: [{ sprite: "ball" }] });
  await eventually(async () => assertShows(page, await world.frame("?fit=320x240")));
});

test("an object that is chosen in the tree comes into view, and a click picks a docked one", async () => {
  const objects = [...map.objects, { id: "far", sprite: "ball", x: 7000, y: 6000 }];
  const page = await visit((await new World(server, "reveal").load({ ...map, objects })).page());
  await page.click('#tree [data-id="far"]');
  await eventually(async () => {
    const { x, y, width, height } = (await page.locator("#picture").boundingBox()) ?? assert.fail("no picture");
    const [left, top] = await windowPointOf(page, 7020, 6020);
    assert.ok(Math.hypot(left - x - width / 2, top - y - height / 2) < 10);
  });
  const box = (await page.locator("#picture").boundingBox()) ?? assert.fail("no picture");
  await page.mouse.click(box.x + box.width - 25, box.y + box.height - 25);
  await waitForText(page, "#object-id", "button");
});
