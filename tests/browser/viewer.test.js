// Input, scrolling, fitting, transparency, checksums, addresses, proxies and lost connections.

import assert from "node:assert/strict";
import { test } from "node:test";
import { PNG } from "pngjs";
import { isFirefox, touch } from "./browsers.js";
import { closePage, eventually, fitOf, idOf, openPage, statsOf, waitForText, windowPointOf } from "./page.js";
import { startProxy } from "./proxy.js";
import { browser, go, server, setup, visit } from "./suite.js";
import { assertShows, CODECS, World } from "./world.js";

/** @import { Page } from "playwright-core" */

const NO_TRANSPARENCY = "Firefox takes no transparent screenshots";

/** @type {(page: Page, world: World, view?: string) => Promise<void>} */
const waitUntilShows = (page, world, view) =>
  eventually(async () => assertShows(page, await world.frame((await fitOf(page)) + (view ? `&view=${view}` : ""))));

test("the mouse and the keys become events, in a window with bars at its sides", async () => {
  const world = await new World(server, "input").load({
    width: 200,
    height: 100,
    objects: [{ id: "pad", sprite: "checker", x: 50, y: 20 }],
  });
  const page = await visit(world.page("&bare&name=Ada"), "desktop", [1000, 300]);
  await page.mouse.move(200 + 3 * 60, 3 * 30);
  await page.mouse.down();
  await page.mouse.down({ button: "right" });
  await page.mouse.up();
  await page.mouse.up({ button: "right" });
  await page.mouse.wheel(0, 120);
  await eventually(async () => assert.equal((await world.events("pointer")).at(-1).action, "wheel"));
  await page.mouse.move(10, 10);
  await page.keyboard.press("Space");
  await page.keyboard.down("KeyW");
  await page.keyboard.down("KeyW");
  await page.locator("#keyboard").blur();
  await eventually(async () => {
    const keys = (await world.events("key")).map(({ action, code }) => `${action} ${code}`);
    assert.deepEqual(keys, ["down Space", "up Space", "down KeyW", "up KeyW"]);
  });
  const events = await world.events("pointer");
  assert.deepEqual(
    events.map(({ action, button, buttons }) => `${action} ${button} ${buttons}`),
    ["move 0 0", "down 0 1", "down 2 3", "up 0 2", "up 2 0", "wheel 0 0", "leave 0 0"],
  );
  const { name, id, x, y, local } = events[1];
  assert.deepEqual({ name, id, x, y, local }, { name: "Ada", id: "pad", x: 60, y: 30, local: [10, 10] });
  assert.deepEqual(events[5].delta, [0, 120]);
});

test("one finger drags, and two fingers, the middle button and Alt with the arrows scroll", async () => {
  const objects = [{ id: "note", sprite: "ball", x: 20, y: 20, draggable: true }];
  const world = await new World(server, "large").load({
    width: 500,
    height: 5000,
    background: { sprite: "checker" },
    objects,
  });
  const page = await visit(world.page("&bare&view=0,0,320,240"), "phone", [320, 240]);
  await touch(page, [[[40, 40]], [[140, 90]]]);
  await eventually(async () => {
    const { x, y } = await world.get("/objects/note");
    assert.deepEqual([x, y], [120, 70]);
  });

  // prettier-ignore
  await touch(page, [[[250, 200], [290, 200]], [[220, 150], [260, 150]]]);
  await waitUntilShows(page, world, "30,50,320,240");
  await page.keyboard.press("Alt+ArrowDown");
  await waitUntilShows(page, world, "30,114,320,240");
  await page.mouse.move(300, 100);
  await page.mouse.down({ button: "middle" });
  await page.mouse.move(10, 193);
  await page.mouse.up({ button: "middle" });
  await waitUntilShows(page, world, "180,21,320,240");
});

test("follow keeps an object in the view", async () => {
  const world = await new World(server, "follow").load({
    width: 5000,
    height: 5000,
    objects: [{ id: "car", sprite: "red", x: 900, y: 900, vx: 600 }],
  });
  const page = await visit(world.page("&bare&view=0,0,320,240&follow=car"));
  await world.step(60);
  await page.waitForSelector('#picture[data-tick="60"]');
  const { x, y } = await page.evaluate(() => spritecast.decoder.view);
  assert.deepEqual([x, y], [1520 - 160, 920 - 120]);
  await waitUntilShows(page, world, `${x},${y},320,240`);
});

test(
  "on a HiDPI screen a bare page is sharp, and as transparent as the world",
  { skip: isFirefox && NO_TRANSPARENCY },
  async () => {
    const objects = [
      { sprite: "checker", x: 3, y: 5 },
      { text: "a", fill: "white", x: 5, y: 5 },
      { shape: { rect: [9, 9] }, fill: "#ff000080", x: 50 },
    ];
    const world = await new World(server, "sharp").load({ width: 64, height: 48, background: "transparent", objects });
    const page = await visit(world.page("&bare"), "phone", [130, 96]);
    const screen = PNG.sync.read(await page.screenshot({ omitBackground: true }));
    const frame = await world.frame("?zoom=4");
    const expected = Array.from({ length: 260 * 192 }, (_, at) => {
      const [x, y] = [(at % 260) - 2, Math.floor(at / 260)];
      return x < 0 || x >= 256 ? 0 : frame.data.readUint32LE(4 * (y * 256 + x));
    });
    assert.equal(
      expected.findIndex((pixel, at) => pixel !== screen.data.readUint32LE(4 * at)),
      -1,
    );
  },
);

// The checksum of `vector` covers the display list, and not the picture.
for (const codec of ["pixels", "sprites"]) {
  test(`${codec}: a wrong picture is detected and repaired`, async () => {
    const world = await new World(server, codec).load({
      width: 100,
      height: 100,
      objects: [{ sprite: "ball", vx: 60 }],
    });
    const page = await visit(world.page(`&bare&codec=${codec}`), "desktop", [100, 100]);
    await page.evaluate(() => void spritecast.decoder.picture?.pixels.fill(-1, 9990));
    await world.step(1);
    await eventually(async () => assert.ok((await statsOf(page)).checksumFailures > 0));
    await page.waitForFunction(() => spritecast.decoder.picture?.pixels[9999] !== -1);
    await waitUntilShows(page, world);
    assert.equal((await statsOf(page)).reconnects, 0);
  });
}

for (const codec of CODECS) {
  test(`${codec}: a frame of many messages arrives whole`, async () => {
    const noise = new PNG({ width: 700, height: 500 });
    for (let at = 0, state = 1; at < noise.data.length; at++)
      noise.data[at] = (state = Math.imul(state, 1664525) + 1013904223) >>> 24;
    const sprites = { noise: { base64: PNG.sync.write(noise).toString("base64") } };
    const world = await new World(server, `noise-${codec}`).load({
      background: "transparent",
      sprites,
      objects: [{ sprite: "noise" }],
    });
    const page = await visit(world.page(`&bare&codec=${codec}&zoom=1`));
    await assertShows(page, await world.frame());
    assert.ok((await statsOf(page)).bytes > 1e6);
  });
}

test("under a path prefix it loads only its own files, and is the same viewer after a lost connection", async (t) => {
  const world = await new World(server, "proxied").load({ objects: [{ sprite: "ball" }] });
  const proxy = await startProxy(setup.open, "/board");
  t.after(() => proxy.close());
  const page = await visit(`${proxy.url}/?world=proxied&bare`);
  /** The files that the page has loaded. */
  const files = () =>
    page.evaluate(() => {
      const entries = ["navigation", "resource"].flatMap((type) => performance.getEntriesByType(type));
      return /** @type {PerformanceResourceTiming[]} */ (entries).map(({ name, encodedBodySize }) => ({
        name,
        size: encodedBodySize,
      }));
    });
  const bare = await files();
  const size = bare.reduce((sum, { size }) => sum + size, 0);
  assert.ok(size > 50_000 && size < 180_000, `${size} bytes`);
  assert.ok(!bare.some(({ name }) => name.includes("inspector")));

  await visit(`${proxy.url}/?world=proxied`);
  await page.click("#step");
  await page.waitForSelector('#picture[data-tick="1"]');
  assert.deepEqual(
    (await files()).filter(({ name }) => !name.startsWith(`${proxy.url}/`)),
    [],
  );

  const id = await idOf(page);
  proxy.setOffline(true);
  await page.waitForSelector("#connection-error");
  await world.load({ width: 300, height: 200, background: "teal" });
  proxy.setOffline(false);
  await waitUntilShows(page, world);
  assert.equal(await page.title(), "proxied - spritecast");
  await page.mouse.click(...(await windowPointOf(page, 5, 5)));
  await eventually(async () => {
    const { action, viewer } = (await world.events("pointer")).at(-1);
    assert.deepEqual([action, viewer], ["up", id]);
  });
});

test("a frozen server is offline within five seconds of the page's clock, and live when it thaws", async (t) => {
  await new World(server, "frozen").load({ paused: false });
  const proxy = await startProxy(setup.open, "/cold");
  t.after(() => proxy.close());
  const page = await openPage(browser, "about:blank");
  await page.clock.install();
  await page.goto(`${proxy.url}/?world=frozen`);
  await waitForText(page, "#state", "live");
  await page.clock.pauseAt(Date.now() + 1000);
  proxy.setFrozen(true);
  await page.clock.runFor(5000);
  assert.equal(await page.textContent("#state"), "offline");
  proxy.setFrozen(false);
  await waitForText(page, "#state", "live");
  await closePage(page);
});

test("a decoder that fails to load is fetched again", async () => {
  const world = await new World(server, "late").load({ objects: [{ sprite: "ball" }] });
  const page = await go(`${server}/viewer/style.css`);
  await page.route("**/decoder.wasm", (route) => route.fulfill({ status: 502 }), { times: 1 });
  await visit(world.page("&bare"));
  await waitUntilShows(page, world);
  assert.equal((await statsOf(page)).reconnects, 1);
});

test("a link with a tracker's name works, bare=0 is not bare, and a misspelt name or object gets a notice", async () => {
  const world = await new World(server, "address").load({});
  const page = await visit(world.page("&bare&fbclid=abc"));
  assert.ok(await page.isHidden("header"));
  await visit(world.page("&bare=0&follow=nope&zom=2"));
  await waitForText(page, "#toast", /"zom"/);
  await waitForText(page, "#notice", /no object "nope"/);
  assert.ok(await page.isVisible("#notice"));
  await world.send("POST", "/objects", { id: "nope" });
  await page.waitForSelector("#notice", { state: "hidden" });
});
