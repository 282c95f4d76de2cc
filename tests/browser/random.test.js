// random.test.js URL [SEED]: seeded random commands reach the parts of the codecs that the built-in scenes do not.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, leave, reach, statsOf, watch } from "./chromium.js";
import { assertShows, World } from "./world.js";

const ROUNDS = 100;

const [server, seed = "1"] = process.argv.slice(2);
const browser = await launch();
after(() => browser.close());

let state = Number(seed);
/** @param {number} limit */
const below = (limit) => Math.floor((((state = Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * limit);
/** @type {<T>(...choices: T[]) => T} */
const anyOf = (...choices) => choices[below(choices.length)];
const colour = () => anyOf("teal", "#f808", "#fff1", "transparent", "gold");
const place = () => ({ x: below(300) - 40, y: below(240) - 40 });

const change = () =>
  anyOf(
    /** @type {object} */ (place()),
    { ...place(), sprite: anyOf("ball", "red", "checker", "slate") },
    { ...place(), shape: { ellipse: [1 + below(90), 1 + below(90)] }, fill: colour() },
    { vx: below(600) - 300, vy: below(6000) / 10 - 300, edge: anyOf("bounce", "wrap"), sprite: "green" },
    { vx: 0, vy: 0, z: below(5), visible: below(5) > 0 },
    { opacity: anyOf(1, 0.5, 0.02), spin: anyOf(0, 0, 90) },
    { tween: { to: place(), duration: 0.3, ease: "in_out" } },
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
  const open = (/** @type {string} */ codec) => watch(browser, world.page(`&bare&view=-9,-5,251,183&codec=${codec}`));
  const pages = await Promise.all(["pixels", "sprites"].map(open));
  const scroll = (/** @type {{ x: number, y: number }} */ to) =>
    Promise.all(pages.map((page) => page.evaluate(({ x, y }) => spritecast.scrollTo(x, y), to)));
  const rareCommands = [
    () =>
      world.send("POST", "/sprites/slate/draw", [
        { sprite: "red", x: below(70) - 20, y: below(50) - 20, erase: below(2) > 0 },
      ]),
    () => world.send("PUT", "/sprites/slate", { width: 40 + below(60), height: 50, fill: colour() }),
    () =>
      world.send("PATCH", "", {
        background: anyOf(/** @type {unknown} */ (colour()), { sprite: anyOf("slate", "checker") }),
      }),
    () => world.send("PATCH", "", { width: 200 + below(300) }),
    () => world.send("PUT", `/objects/o${below(20)}`, {}),
    () => scroll(place()),
  ];

  for (let round = 1; round <= ROUNDS; round++) {
    const batch = Array.from({ length: below(5) }, () => ({ op: "upsert", id: `o${below(20)}`, ...change() }));
    if (batch.length > 0) await world.send("POST", "/batch", batch);
    if (round > 15) await rareCommands[below(2 * rareCommands.length)]?.();
    // Each step ends with a heartbeat, whose checksum the viewers compare with their pictures.
    const tick = await world.step(anyOf(1, 1, 1, 2, 9));
    await Promise.all(pages.map((page) => reach(page, tick)));
  }
  for (const page of pages) {
    const { checksumFailures, reconnects } = await statsOf(page);
    assert.deepEqual({ checksumFailures, reconnects }, { checksumFailures: 0, reconnects: 0 }, page.url());
    const view = await page.evaluate(() => Object.values(spritecast.decoder.view).join());
    await assertShows(page, await world.frame(`?view=${view}`));
    await leave(page);
  }
});
