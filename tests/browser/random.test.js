// random.test.js URL [SEED]: seeded random commands reach the parts of the codecs that the built-in scenes do not.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { closePage, launch, openViewer, statsOf, waitForTick } from "./chromium.js";
import { assertShows, World } from "./world.js";

const ROUNDS = 100;

const [server, seed = "1"] = process.argv.slice(2);
const browser = await launch();
after(() => browser.close());

let state = Number(seed);
/** @param {number} limit */
const randomBelow = (limit) => Math.floor((((state = Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * limit);
/** @type {<T>(...choices: T[]) => T} */
const anyOf = (...choices) => choices[randomBelow(choices.length)];
const colour = () => anyOf("teal", "#f808", "#fff1", "transparent", "gold");
const randomPosition = () => ({ x: randomBelow(300) - 40, y: randomBelow(240) - 40 });

const change = () =>
  anyOf(
    /** @type {object} */ (randomPosition()),
    { ...randomPosition(), sprite: anyOf("ball", "red", "checker", "slate") },
    { ...randomPosition(), shape: { ellipse: [1 + randomBelow(90), 1 + randomBelow(90)] }, fill: colour() },
    { vx: randomBelow(600) - 300, vy: randomBelow(6000) / 10 - 300, edge: anyOf("bounce", "wrap"), sprite: "green" },
    { vx: 0, vy: 0, z: randomBelow(5), visible: randomBelow(5) > 0 },
    { opacity: anyOf(1, 0.5, 0.02), spin: anyOf(0, 0, 90) },
    { tween: { to: randomPosition(), duration: 0.3, ease: "in_out" } },
    { screen: anyOf("main", "hud") },
  );

test(`seed ${seed}`, async () => {
  const world = await new World(server).load({
    width: 400,
    height: 300,
    screens: { hud: { fixed: true, z: 1 } },
    sprites: { slate: { width: 70, height: 50, fill: "#24c8" } },
    objects: [
      { id: "pane", sprite: "slate", clip: true, vx: 50, vy: 35, edge: "bounce" },
      { parent: "pane", sprite: "blue", motion: { kind: "orbit", center: [15, 5], radius: 30, period: 1 } },
    ],
  });
  const open = (/** @type {string} */ codec) =>
    openViewer(browser, world.page(`&bare&view=-9,-5,251,183&codec=${codec}`));
  const pages = await Promise.all(["pixels", "sprites"].map(open));
  const scroll = (/** @type {{ x: number, y: number }} */ to) =>
    Promise.all(pages.map((page) => page.evaluate(({ x, y }) => spritecast.scrollTo(x, y), to)));
  const rareCommands = [
    () =>
      world.send("POST", "/sprites/slate/draw", [
        { sprite: "red", x: randomBelow(70) - 20, y: randomBelow(50) - 20, erase: randomBelow(2) > 0 },
      ]),
    () => world.send("PUT", "/sprites/slate", { width: 40 + randomBelow(60), height: 50, fill: colour() }),
    () =>
      world.send("PATCH", "", {
        background: anyOf(/** @type {unknown} */ (colour()), { sprite: anyOf("slate", "checker") }),
      }),
    () => world.send("PATCH", "", { width: 200 + randomBelow(300) }),
    () => world.send("PUT", `/objects/o${randomBelow(20)}`, {}),
    () => scroll(randomPosition()),
  ];

  for (let round = 1; round <= ROUNDS; round++) {
    const batch = Array.from({ length: randomBelow(5) }, () => ({
      op: "upsert",
      id: `o${randomBelow(20)}`,
      ...change(),
    }));
    if (batch.length > 0) await world.send("POST", "/batch", batch);
    if (round > 15) await rareCommands[randomBelow(2 * rareCommands.length)]?.();
    // Each step ends with a heartbeat, whose checksum the viewers compare with their pictures.
    const tick = await world.step(anyOf(1, 1, 1, 2, 9));
    await Promise.all(pages.map((page) => waitForTick(page, tick)));
  }
  for (const page of pages) {
    const { checksumFailures, reconnects } = await statsOf(page);
    assert.deepEqual({ checksumFailures, reconnects }, { checksumFailures: 0, reconnects: 0 }, page.url());
    const view = await page.evaluate(() => Object.values(spritecast.decoder.view).join());
    await assertShows(page, await world.frame(`?view=${view}`));
    await closePage(page);
  }
});
