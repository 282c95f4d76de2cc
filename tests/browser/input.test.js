// Modifiers, typed text, the focus, a phone's keyboard, and a viewer's id through reloads.

import assert from "node:assert/strict";
import { test } from "node:test";
import { compose, touch } from "./browsers.js";
import { eventually, idOf, waitForText } from "./page.js";
import { server, visit } from "./suite.js";
import { World } from "./world.js";

/** @type {(world: World, expected: string) => Promise<void>} */
const waitForTyped = (world, expected) =>
  eventually(async () => assert.equal((await world.events("text")).map(({ text }) => text).join(""), expected));

/** @type {(world: World, expected: string[]) => Promise<void>} */
const waitForKeysDown = (world, expected) =>
  eventually(async () => {
    const down = (await world.events("key")).filter(({ action }) => action === "down");
    assert.deepEqual(
      down.map(({ code }) => code),
      expected,
    );
  });

test("keys and the pointer carry their modifiers", async () => {
  const world = await new World(server, "modifiers").load({});
  const page = await visit(world.page("&bare"), "desktop", [400, 300]);
  await page.keyboard.down("Shift");
  await page.mouse.click(50, 50);
  await page.keyboard.up("Shift");
  await page.keyboard.press("Control+KeyZ");
  await eventually(async () => {
    assert.deepEqual((await world.events("pointer")).find(({ action }) => action === "down").modifiers, ["shift"]);
    assert.deepEqual((await world.events("key")).find(({ code }) => code === "KeyZ").modifiers, ["ctrl"]);
  });
  await waitForTyped(world, "");
});

test("text comes once, from keys and from an input method, without its drafts", async () => {
  const world = await new World(server, "typing").load({});
  const page = await visit(world.page("&bare"), "desktop", [400, 300]);
  await page.keyboard.type("Hi ça ж");
  await compose(page, ["n", "に", "にほ"], "日本");
  await compose(page, ["´"], "é");
  await page.keyboard.press("Enter");
  await page.keyboard.type("!");
  await waitForTyped(world, "Hi ça ж日本é!");
  assert.ok((await world.events("key")).some(({ code }) => code === "Enter"));
});

test("keyboard: true asks for a phone's keyboard, whose Backspace and Enter become keys", async () => {
  const world = await new World(server, "keyboard").load({});
  const page = await visit(world.page("&bare"), "phone");
  const field = () =>
    page.evaluate(() => [document.activeElement?.id, document.activeElement?.getAttribute("inputmode")]);
  assert.deepEqual(await field(), ["keyboard", "none"]);
  await world.send("PATCH", `/viewers/${await idOf(page)}`, { keyboard: true });
  await eventually(async () => assert.deepEqual(await field(), ["keyboard", "text"]));
  await touch(page, [[[180, 370]]]);
  // A phone's keyboard edits the field, and sends no key that has a code.
  await page.evaluate(() => {
    document.execCommand("insertText", false, "ok 👍");
    document.execCommand("delete");
    document.execCommand("insertLineBreak");
  });
  await waitForTyped(world, "ok 👍");
  await waitForKeysDown(world, ["Backspace", "Enter"]);
  await world.send("PATCH", `/viewers/${await idOf(page)}`, { keyboard: false });
  await eventually(async () => assert.deepEqual(await field(), ["keyboard", "none"]));
});

test("keys reach the picture after a click on the margin or on a button, but not from a field", async () => {
  const world = await new World(server, "focus").load({ width: 100, height: 100 });
  const page = await visit(world.page("&bare"), "desktop", [600, 200]);
  await page.mouse.click(10, 10);
  await page.keyboard.press("KeyA");
  await waitForKeysDown(world, ["KeyA"]);

  await visit(world.page());
  await page.click("#step");
  await waitForText(page, "#tick", "1");
  await page.keyboard.press("Space");
  await page.click("#find-id");
  await page.keyboard.press("KeyX");
  await page.click("#dirty");
  await page.keyboard.press("KeyB");
  await waitForKeysDown(world, ["KeyA", "Space", "KeyB"]);
  assert.equal((await world.get()).tick, 1);
});

test("a reload keeps the viewer's id, and another page gets another", async () => {
  const world = await new World(server, "lasting").load({});
  const page = await visit(world.page("&bare"), "desktop", [200, 200]);
  const id = await idOf(page);
  await page.reload();
  assert.equal(await idOf(page), id);
  const other = await idOf(await visit(world.page("&bare"), "phone"));
  assert.notEqual(other, id);
  const events = (await world.events("joined,left")).map(({ type, viewer }) => `${type} ${viewer}`);
  assert.deepEqual(events, [`joined ${id}`, `left ${id}`, `joined ${id}`, `joined ${other}`]);
});
