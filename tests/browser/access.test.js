// What the inspector offers each token, and what it says when one is refused.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { waitForText } from "./page.js";
import { go, server, setup, visit } from "./suite.js";
import { World } from "./world.js";

/** @import { Page } from "playwright-core" */

const { token } = setup;

/** @param {Page} page */
const buttonsOf = (page) => page.locator("header .buttons button:visible").allTextContents();

test("it offers only what the token allows", async () => {
  const world = await new World(setup.guarded, "main", token).load({ objects: [{ sprite: "ball" }] });
  const page = await visit(world.page());
  await waitForText(page, "#role", "view");
  assert.deepEqual(await buttonsOf(page), ["Dirty", "Token"]);
  assert.deepEqual(await page.locator(".panel h2:visible").allTextContents(), []);

  // The token is not percent-encoded, as when a user pastes it.
  await page.goto(world.page(`#token=${token}`));
  await waitForText(page, "#role", "control");
  await waitForText(page, "#state", "paused");
  assert.deepEqual(await buttonsOf(page), ["Resume", "Step", "Dirty", "Input", "Add image", "Token"]);
  await page.click("#step");
  await waitForText(page, "#tick", "1");
});

test("it says why it cannot watch, and asks for a token", async () => {
  const page = await go(`${setup.closed}/?world=mian`);
  await waitForText(page, "#connection-error", /needs a token/);
  await page.fill("#token", token);
  await page.keyboard.press("Enter");
  await waitForText(page, "#connection-error", /mian/);
  await page.selectOption("#world", "main");
  await waitForText(page, "#role", "control");
  assert.ok(await page.locator("#connection-error").isHidden());
  await page.goto(`${server}/?codec=jpeg`);
  await waitForText(page, "#connection-error", /codec/);
  await page.goto(`${server}/?zoom=huge`);
  await waitForText(page, "#connection-error", /a zoom is a number/);
});

test("the dialog says that a token is wrong, and offers to go on without one", async () => {
  const page = await go(`${setup.guarded}/#token=wrong`);
  await waitForText(page, "dialog[open] #token-error", /refuses this token/);
  await page.click("#no-token");
  await waitForText(page, "#role", "view");
});

test("a token for another world is offered that world, and loses its role when it is revoked", async (t) => {
  await new World(setup.closed, "blue", token).load({});
  const page = await go(`${setup.closed}/#token=blue-only`);
  await waitForText(page, "#connection-error", /not for this world/);
  await page.click("text=Open blue");
  await waitForText(page, "#role", "control");

  /** @param {string} tokens */
  const reload = (tokens) => {
    writeFileSync(setup.closedTokenFile, tokens);
    process.kill(setup.closedProcess, "SIGHUP");
  };
  const tokens = readFileSync(setup.closedTokenFile, "utf8");
  t.after(() => reload(tokens));
  reload(tokens.replace("blue-only", "another"));
  await waitForText(page, "dialog[open] #token-error", /revoked/);
  assert.deepEqual([await page.textContent("#role"), await buttonsOf(page)], ["", ["Token"]]);
});
