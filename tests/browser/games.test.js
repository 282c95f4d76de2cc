// The built-in scenes, as a stranger meets them in a browser. tests/e2e/scripts/games.rs has their rules.

import assert from "node:assert/strict";
import { test } from "node:test";
import { touch } from "./browsers.js";
import { eventually, idOf, pixelAt, viewOf, windowPointOf } from "./page.js";
import { server, setup, visit } from "./suite.js";
import { World } from "./world.js";

/** @import { Page } from "playwright-core" */

/**
 * A paused copy of a built-in scene.
 * @param {string} scene
 * @param {string} name
 */
async function copy(scene, name, on = server, token = "") {
  return new World(on, name, token).load(await new World(server, scene).get("/scene"));
}

/**
 * Steps a world until `check` passes, since the page's input may still be on its way.
 * @param {World} world
 * @param {() => Promise<unknown>} check
 */
const stepUntil = (world, check, ticks = 5) => eventually(() => world.step(ticks).then(check));

/** @type {(world: World, id: string) => Promise<any>} */
const objectOf = (world, id) => world.get(`/objects/${id}`);

/** @type {(page: Page, from: number[], to: number[]) => Promise<void>} Leaves the button down. */
async function pressAndDrag(page, [x, y], [toX, toY]) {
  await page.mouse.move(...(await windowPointOf(page, x, y)));
  await page.mouse.down();
  await page.mouse.move(...(await windowPointOf(page, toX, toY)), { steps: 3 });
}

test("pong: a paddle follows a drag, its player sees that it is theirs, and a reload or Alt wipes no score", async () => {
  const world = await copy("pong", "pong-match");
  const page = await visit(world.page("&bare"), "desktop", [800, 500]);
  await pressAndDrag(page, [30, 250], [30, 100]);
  await page.mouse.up();
  // Firefox rounds the pointer to whole pixels.
  await stepUntil(world, async () => assert.ok(Math.abs((await objectOf(world, "left")).y - 100) < 1.5));
  const id = await idOf(page);
  const you = await objectOf(world, "left-you");
  assert.deepEqual([you.viewers, you.visible], [[id], undefined]);
  await world.step(70);
  await world.send("PATCH", "/objects/left", { data: { score: 5 } });

  const spectator = await visit(world.page("&bare"), "phone");
  await spectator.keyboard.press("Alt");
  await page.reload();
  await idOf(page);
  await stepUntil(world, async () => assert.equal((await world.events("key")).at(-1).action, "up"), 1);
  await world.step(70);
  const [left, right] = [await objectOf(world, "left"), await objectOf(world, "right")];
  assert.deepEqual([left.data.viewer, left.data.is_away, right.data.viewer], [id, undefined, undefined]);
  assert.ok(left.data.score >= 5);
});

test("shooter: a ship follows a drag on it, stops if released in a pause, and keeps its lives in a reload", async () => {
  const world = await copy("shooter", "shooter-game");
  const page = await visit(world.page("&bare"), "desktop", [800, 600]);
  const id = `ship-${await idOf(page)}`;
  await page.keyboard.press("Enter");
  await stepUntil(world, async () => assert.equal((await objectOf(world, "game")).data.phase, "playing"));
  await pressAndDrag(page, [400, 520], [200, 400]);
  await stepUntil(world, async () => {
    const { x, y } = await objectOf(world, id);
    assert.ok(Math.hypot(x - 200, y - 400) < 10);
  });
  await page.keyboard.press("KeyP");
  await stepUntil(world, async () => assert.equal((await objectOf(world, "game")).data.phase, "paused"));
  await page.mouse.up();
  await page.keyboard.press("KeyP");
  await stepUntil(world, async () => assert.equal((await objectOf(world, "game")).data.phase, "playing"));
  await world.step(60);
  assert.deepEqual((await world.get("/objects?tag=shot")).objects, []);

  await world.send("PATCH", `/objects/${id}`, { data: { lives: 2 } });
  await page.reload();
  await idOf(page);
  await world.step(2);
  assert.equal((await objectOf(world, id)).data.lives, 2);
});

test("shooter: a spectator gets no ship, and a new player has three lives after another left with none", async () => {
  const world = await copy("shooter", "shooter-guests", setup.guarded, setup.token);
  /** @type {(lives: number[]) => Promise<unknown>} */
  const waitForShips = (lives) =>
    stepUntil(world, async () => {
      const { objects } = await world.get("/objects?tag=ship");
      assert.deepEqual(
        objects.map((/** @type {any} */ ship) => ship.data.lives),
        lives,
      );
    });
  await visit(world.page("&bare"), "phone");
  const player = await visit(world.page(`&bare#token=${setup.token}`));
  await world.send("POST", "/input", { type: "key", action: "down", code: "Enter", name: "bot" });
  await waitForShips([3, 3]);
  await world.send("PATCH", `/objects/ship-${await idOf(player)}`, { data: { lives: 0 } });
  await player.goto("about:blank");
  await waitForShips([3]);
  await visit(world.page(`&bare#token=${setup.token}`), "laptop");
  await waitForShips([3, 3]);
});

test("paint: each sees their own tool, and on a phone a pinch leaves no dot and a near miss clears nothing", async () => {
  const world = await copy("paint", "paint-shared");
  const [desktop, phone] = [
    await visit(world.page("&bare"), "desktop", [800, 600]),
    await visit(world.page("&bare"), "phone", [400, 300]),
  ];
  const paintedPixels = async () =>
    (await world.picture("/sprites/canvas")).data.filter((byte, at) => at % 4 === 3 && byte).length;
  /** @type {(count: number) => Promise<unknown>} */
  const waitForReleases = (count) =>
    eventually(async () =>
      assert.equal((await world.events("pointer")).filter(({ action }) => action === "up").length, count),
    ).then(() => world.step(2));
  await desktop.mouse.click(78, 568);
  // prettier-ignore
  await touch(phone, [[[100, 100]], [[102, 101]], [[102, 101], [200, 100]], [[80, 100], [220, 100]]]);
  await waitForReleases(2);
  assert.equal(await paintedPixels(), 0);
  /** @type {(page: Page) => Promise<boolean[]>} Whether the pen, and the line, have a white outline. */
  const marks = (page) => Promise.all([32, 78].map(async (x) => (await pixelAt(page, [x, 548])) === "255,255,255,255"));
  await eventually(async () =>
    assert.deepEqual(
      [await marks(desktop), await marks(phone)],
      [
        [false, true],
        [true, false],
      ],
    ),
  );

  await touch(phone, [[[100, 100]], [[150, 100]]]);
  await touch(phone, [[[361, 297]]]);
  await touch(phone, [[[380, 284]]]);
  await waitForReleases(5);
  assert.equal((await objectOf(world, "easel")).data.artists[await idOf(phone)].color, "#96623c");
  assert.ok((await paintedPixels()) > 0);
  await touch(phone, [[[380, 284]]]);
  await waitForReleases(6);
  assert.equal(await paintedPixels(), 0);
});

test("bigmap: it fills a phone, and a button in the corner follows the ship", async () => {
  const world = await copy("bigmap", "bigmap-phone");
  const page = await visit(world.page("&bare"), "phone");
  await eventually(async () => assert.deepEqual(await viewOf(page), [0, 0, 525, 1080]));
  await touch(page, [[[320, 710]]]);
  await stepUntil(world, async () => assert.deepEqual((await viewOf(page)).slice(2), [360, 740]));
  await world.step(600);
  const ship = await objectOf(world, "ship");
  await eventually(async () => {
    const [x, y] = await windowPointOf(page, ship.x, ship.y);
    assert.ok(Math.hypot(x - 180, y - 370) < 4, `${x},${y}`);
  });
});

/** Two thumbs on a phone of 360 by 740: one on the right of the stick, and then one on the button. */
// prettier-ignore
const BOTH_THUMBS = [[[125, 656]], [[125, 656], [288, 668]]];

test("platformer: on a phone one thumb runs while the other jumps", async () => {
  const world = await copy("platformer", "platformer-phone");
  const page = await visit(world.page("&bare"), "phone");
  const id = `player-${await idOf(page)}`;
  await stepUntil(world, async () => assert.deepEqual((await viewOf(page)).slice(2), [180, 370]));
  await touch(page, BOTH_THUMBS, () =>
    stepUntil(world, async () => {
      const { vx, vy } = await objectOf(world, id);
      assert.ok(vx > 0 && vy < 0);
    }),
  );
  await stepUntil(world, async () => assert.equal((await objectOf(world, id)).vx, undefined));
});

test("tanks: on a phone one thumb drives while the other fires", async () => {
  const world = await copy("tanks", "tanks-phone");
  const page = await visit(world.page("&bare"), "phone");
  const id = `player-${await idOf(page)}`;
  await stepUntil(world, async () => assert.deepEqual((await viewOf(page)).slice(2), [360, 740]));
  await touch(page, BOTH_THUMBS, () =>
    stepUntil(world, async () => {
      const { data } = await objectOf(world, id);
      assert.ok(data.stick[0] > 0.9 && data.reloaded > 0);
    }),
  );
});
