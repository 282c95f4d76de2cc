// random.test.js URL [SEED]: with each codec, the canvas equals frame.png after seeded random commands, at random zooms.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch } from "./browsers.js";
import { assertNoErrors, eventually, openPage, statsOf, waitForTick } from "./page.js";
import { assertShows, CODECS, World } from "./world.js";

const VIEW = "-9,-5,251,183";
/** The pages connect this often, each time with another scale. */
const SCALES = 5;
const ROUNDS_PER_SCALE = 20;
/** The canvases are compared with frame.png after this many rounds. The checksums are verified in every round. */
const ROUNDS_PER_COMPARISON = 5;

const [server, seed = "1"] = process.argv.slice(2);
const browser = await launch();
after(() => browser.close());

let state = Number(seed);
/** @param {number} limit */
const randomBelow = (limit) => Math.floor((((state = Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * limit);
/** @type {<T>(...choices: T[]) => T} */
const anyOf = (...choices) => choices[randomBelow(choices.length)];
const colour = () => anyOf("teal", "#f808", "#fff1", "transparent", "gold");
const paint = () =>
  anyOf(
    /** @type {unknown} */ (colour()),
    { linear: [colour(), [0.3, colour()], colour()], angle: randomBelow(360) },
    { radial: [colour(), colour()] },
  );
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
    { ...randomPosition(), text: anyOf("Zoom", "fj 1/7", "two\nlines"), fill: colour(), stroke: anyOf(null, "navy") },
    { ...randomPosition(), shape: { rect: [1 + randomBelow(90), 1 + randomBelow(90)] }, stroke: colour() },
    { angle: anyOf(0, 90, randomBelow(3600) / 10), scale: anyOf(1, 2, 0.3 + randomBelow(200) / 100) },
    { subpixel: randomBelow(2) > 0, x: randomBelow(3000) / 13, keep_size: randomBelow(3) === 0 },
    { min_zoom: anyOf(null, 0.5, 1.5), max_zoom: anyOf(null, 2, 3) },
    { fill: paint(), stroke: paint(), color: paint(), stroke_width: 1 + randomBelow(6), dash: anyOf(null, [7, 3]) },
    { ...randomPosition(), shape: { arc: { radius: randomBelow(50), from: randomBelow(400), to: randomBelow(400) } } },
    { ...randomPosition(), shape: { path: "M0 0q30-20 30 20a9 14 30 11-20 9z" }, fill: paint() },
    { shadow: anyOf(null, { color: colour(), blur: randomBelow(25), offset: [randomBelow(20) - 10, 4] }) },
    { blend: anyOf("add", "normal") },
  );

/** Objects that have no parent, so that any other may become their child. */
const GROUPS = ["g0", "g1", "g2"];
const changeOfGroup = () => ({
  ...anyOf(change(), { clip: randomBelow(2) > 0 }, { opacity: anyOf(1, 0.6), spin: 40, scale: anyOf(0.7, 1, 1.5) }),
  op: "upsert",
  id: anyOf(...GROUPS),
  group: randomBelow(5) > 0,
});
const changeOfObject = () => ({ ...change(), op: "upsert", id: `o${randomBelow(20)}` });
const changeOfMember = () => ({ ...change(), op: "upsert", id: `m${randomBelow(8)}`, screen: undefined });

/** @param {number} index The first five are one of each kind. */
const randomScale = (index) =>
  [
    "zoom=1",
    `zoom=${1.1 + randomBelow(200) / 100}`,
    `fit=${100 + randomBelow(500)}x${100 + randomBelow(400)}`,
    `zoom=${2 + randomBelow(7)}/11`,
    "zoom=2",
  ][index % 5];

test(`seed ${seed}`, async () => {
  const world = await new World(server).load({
    width: 400,
    height: 300,
    screens: { hud: { fixed: true, z: 1 } },
    sprites: { slate: { width: 70, height: 50, fill: "#24c8" } },
    objects: [
      { id: "pane", sprite: "slate", clip: true, vx: 50, vy: 35, edge: "bounce" },
      { parent: "pane", sprite: "blue", motion: { kind: "orbit", center: [15, 5], radius: 30, period: 1 } },
      ...GROUPS.map((id) => ({ id, group: true, sprite: "slate", angle: randomBelow(90), ...randomPosition() })),
      ...Array.from({ length: 8 }, (_, n) => ({ id: `m${n}`, parent: anyOf(...GROUPS), sprite: "ball", x: 9 * n })),
    ],
  });
  const pages = await Promise.all(CODECS.map(() => openPage(browser, "about:blank")));
  const scroll = (/** @type {{ x: number, y: number }} */ to) =>
    Promise.all(pages.map((page) => page.evaluate(({ x, y }) => spritecast.camera.scrollTo(x, y), to)));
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

  async function playRound() {
    const batch = Array.from({ length: randomBelow(7) }, () =>
      anyOf(changeOfGroup, changeOfMember, changeOfObject, changeOfObject)(),
    );
    if (batch.length > 0) await world.send("POST", "/batch", batch);
    await rareCommands[randomBelow(2 * rareCommands.length)]?.();
    // Each step ends with a heartbeat, whose checksum the viewers verify.
    const tick = await world.step(anyOf(1, 1, 1, 2, 9));
    await Promise.all(pages.map((page) => waitForTick(page, tick)));
  }

  /** @param {string} scale */
  async function compare(scale) {
    // A scroll may still be on its way. Only the view of `vector` is exact at once, and the other pages have the same.
    await eventually(async () => {
      const view = await pages[CODECS.indexOf("vector")].evaluate(() => Object.values(spritecast.decoder.view).join());
      const expected = await world.frame(`?view=${view}&${scale}`);
      for (const page of pages) {
        await assertShows(page, expected).catch(({ message }) => assert.fail(`${page.url()} at ${view}: ${message}`));
      }
    });
  }

  for (const scale of Array.from({ length: SCALES }, (_, index) => randomScale(index))) {
    await Promise.all(pages.map((page, n) => page.goto(world.page(`&bare&view=${VIEW}&${scale}&codec=${CODECS[n]}`))));
    await Promise.all(pages.map((page) => page.waitForSelector("#picture[data-tick]")));
    for (let round = 1; round <= ROUNDS_PER_SCALE; round++) {
      await playRound();
      if (round % ROUNDS_PER_COMPARISON === 0) await compare(scale);
    }
    for (const [index, page] of pages.entries()) {
      const { checksumFailures, reconnects } = await statsOf(page);
      assert.deepEqual({ checksumFailures, reconnects }, { checksumFailures: 0, reconnects: 0 }, page.url());
      assert.equal(await page.evaluate(() => spritecast.decoder.hello?.codec), CODECS[index]);
      assertNoErrors(page);
    }
  }
});
