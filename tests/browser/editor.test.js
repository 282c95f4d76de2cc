// The inspector's editor of fields: no edit is lost or changed on its way.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, fieldsOf, waitForText, windowPointOf } from "./page.js";
import { server, visit } from "./suite.js";
import { World } from "./world.js";

/** @import { Page } from "playwright-core" */

/**
 * Opens a world with the object `a`, and chooses it.
 * @param {string} name
 * @param {object} fields
 */
async function edit(name, fields) {
  const objects = [
    { id: "a", sprite: "ball", x: 100, y: 100, ...fields },
    { id: "b", sprite: "checker", x: 400, y: 300 },
  ];
  const world = await new World(server, name).load({ objects });
  const page = await visit(world.page());
  await page.click('#tree [data-id="a"]');
  await fieldsOf(page);
  return { world, page };
}

/** @type {(page: Page, from: string | RegExp, to: string) => Promise<void>} */
const replace = (page, from, to) =>
  eventually(async () => {
    const text = await page.inputValue("#fields");
    assert.notEqual(text.search(from), -1, text);
    await page.fill("#fields", text.replace(from, to));
  });

/** @param {Page} page */
async function apply(page) {
  await page.press("#fields", "Control+Enter");
  await page.waitForSelector("#fields:not(.edited)");
}

test("after Apply the fields follow the object again, and an old value can be sent again", async () => {
  const { world, page } = await edit("fresh", { vx: 60 });
  await replace(page, '"x": 100', '"x": 200');
  await apply(page);
  await world.step(30);
  await replace(page, '"x": 230', '"x": 200');
  await apply(page);
  assert.equal((await world.get("/objects/a")).x, 200);
});

test("a draft is kept through a click on the picture, and through choosing another object", async () => {
  const { world, page } = await edit("draft", {});
  await replace(page, '"y": 100', '"y": 150');
  await page.mouse.click(...(await windowPointOf(page, 410, 310)));
  await eventually(async () => assert.equal((await world.events("pointer")).at(-1).action, "up"));
  assert.equal((await fieldsOf(page)).y, 150);
  await page.click('#tree [data-id="b"]');
  await eventually(async () => assert.equal((await fieldsOf(page)).y, 300));
  await page.click('#tree [data-id="a"]');
  await apply(page);
  assert.equal((await world.get("/objects/a")).y, 150);
});

test("a long number stays as it is when its neighbour is changed", async () => {
  const { world, page } = await edit("digits", {});
  await fetch(world.url("/objects/a"), { method: "PATCH", body: '{"data": {"n": [1234567890123456789, 5]}}' });
  await replace(page, /, 5\]/, ", 6]");
  await apply(page);
  assert.match(await (await world.fetch("GET", "/objects/a")).text(), /\[1234567890123456789, ?6\]/);
});

test("deleting the last line restores its default, and a field that is given twice is refused", async () => {
  const { world, page } = await edit("lines", { opacity: 0.5 });
  await replace(page, /\n *"opacity": 0.5\n}$/, "\n}");
  await apply(page);
  assert.equal((await world.get("/objects/a")).opacity, undefined);
  await replace(page, '"x": 100', '"x": 1,\n"x": 2');
  await page.click("#apply");
  await waitForText(page, "#object-error", /^Line \d: "x" is given twice/);
  assert.equal((await world.get("/objects/a")).x, 100);
  await page.click("#revert");
  assert.equal((await fieldsOf(page)).x, 100);
});
