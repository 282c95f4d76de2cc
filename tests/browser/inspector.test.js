// inspector.test.js OPEN GUARDED TOKEN CLOSED: tests the inspector. To a request without TOKEN, the servers at the
// addresses OPEN, GUARDED and CLOSED give the roles control, view and none.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { PNG } from "pngjs";
import { closePage, eventually, fitOf, launch, openPage, openViewer, windowPointOf } from "./chromium.js";
import { assertShows, World } from "./world.js";

/** @import { Page } from "playwright-core" */

const [server, guardedServer, token, closedServer] = process.argv.slice(2);
const browser = await launch();
after(() => browser.close());

/** @type {(page: Page, selector: string, text: string | RegExp) => Promise<void>} */
const waitForText = (page, selector, text) =>
  eventually(async () => {
    const found = (await page.locator(selector).textContent()) ?? "";
    return typeof text === "string" ? assert.equal(found, text) : assert.match(found, text);
  });

/** @type {(page: Page) => Promise<any>} */
const fieldsOf = (page) =>
  eventually(async () => {
    const fields = JSON.parse(await page.inputValue("#fields"));
    assert.ok("x" in fields);
    return fields;
  });

/** @param {Page} page */
const buttonsOf = (page) => page.locator("header button:visible").allTextContents();

test("HTML in ids, texts and names shows as text", async () => {
  const html = `<img src=x onerror="document.title='run'">&amp;%41?#`;
  const world = await new World(server, html).load({ objects: [{ id: html, text: html, fill: "navy", x: 20, y: 20 }] });
  await world.send("POST", "/objects", { id: `${html}2` });
  const page = await openViewer(browser, world.page(`&name=${encodeURIComponent(html)}`));
  await page.mouse.click(...(await windowPointOf(page, 30, 30)));
  await waitForText(page, "#object-id", html);
  assert.equal((await fieldsOf(page)).text, html);
  await waitForText(page, "#world option:checked", html);
  await waitForText(page, '#events [data-type="joined"] > :last-child', html);
  await waitForText(page, '#events [data-type="spawned"] > :last-child >> nth=0', `${html}2`);
  assert.equal(await page.locator("img").count(), 1);
  assert.equal(await page.title(), `${html} - spritecast`);
  await eventually(async () => assertShows(page, await world.frame(await fitOf(page))));
  await assert.rejects(
    page.evaluate(() => (document.body.innerHTML = "<b>markup</b>")),
    /TrustedHTML/,
  );
  await page.close();
});

test("a click picks what shows, and an edit sends only what was changed", async () => {
  const objects = [
    { id: "behind", sprite: "checker", x: 100, y: 100 },
    { id: "ball", sprite: "ball", x: 100, y: 100, vx: 60, opacity: 0.5, data: { keep: 1, drop: 2 } },
  ];
  const world = await new World(server, "edit").load({ objects });
  const page = await openViewer(browser, world.page());
  await waitForText(page, "#role", "control");
  await page.mouse.click(...(await windowPointOf(page, 102, 102)));
  await waitForText(page, "#object-id", "behind");
  await page.mouse.click(...(await windowPointOf(page, 120, 120)));
  await waitForText(page, "#object-id", "ball");

  const { opacity, ...fields } = await fieldsOf(page);
  assert.equal(opacity, 0.5);
  await page.fill("#fields", JSON.stringify({ ...fields, sprit: "red" }));
  await page.click("#apply");
  await waitForText(page, "#object-error", /did you mean "sprite"/);
  await page.fill("#fields", JSON.stringify({ ...fields, y: 200, data: { keep: 1 } }));
  await world.step(60);
  await page.press("#fields", "Control+Enter");
  const ball = await eventually(async () => {
    const ball = await world.get("/objects/ball");
    assert.equal(ball.y, 200);
    return ball;
  });
  assert.deepEqual([Math.round(ball.x), ball.opacity, ball.data], [160, undefined, { keep: 1 }]);

  await page.click("#terminate");
  await waitForText(page, '#events [data-type="terminated"] > :last-child', "ball (request)");
  await waitForText(page, "#object-count", "1");
  await closePage(page);
});

test("the keyboard alone pauses, steps, outlines, finds and changes worlds", async () => {
  await new World(server, "keys2").load({ width: 64, height: 48 });
  const world = await new World(server, "keys").load({
    paused: false,
    objects: [{ id: "a", sprite: "ball", vx: 60, edge: "wrap" }],
  });
  const page = await openViewer(browser, world.page());
  await waitForText(page, "#tick-time b", /^[\d.]+ [µm]s$/);
  await waitForText(page, "#bandwidth b", /^[1-9][\d.]* k?B\/s$/);
  await page.keyboard.press("F1");
  await waitForText(page, "#state", "paused");
  await world.send("PATCH", "/objects/a", { x: 100 });
  const { tick, paused } = await world.get();
  assert.ok(paused);
  await page.keyboard.press("F2");
  await page.keyboard.press("F4");
  await waitForText(page, "#tick", (tick + 1).toLocaleString("en"));
  assert.ok(
    await page.locator("#overlay").evaluate((/** @type {HTMLCanvasElement} */ canvas) => {
      return canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
    }),
  );
  await eventually(async () => assertShows(page, await world.frame(await fitOf(page))));

  await page.focus("#picture");
  await page.keyboard.press("Tab");
  await page.keyboard.type("a\n");
  await waitForText(page, "#object-id", "a");
  await page.press("#world", "ArrowDown");
  await waitForText(page, "#facts", /^64 × 48/);
  assert.match(page.url(), /world=keys2$/);
  await closePage(page);
});

test("a dropped image is spawned under the pointer, and replaces no sprite", async () => {
  const world = await new World(server, "drop").load({});
  const page = await openViewer(browser, world.page());
  await waitForText(page, "#role", "control");
  const image = new PNG({ width: 1600, height: 20 });
  image.data.fill(255);
  const [clientX, clientY] = (await windowPointOf(page, 300, 200)).map(Math.round);
  /** @type {(name: string, bytes: Buffer) => Promise<void>} */
  const drop = async (name, bytes) => {
    const dataTransfer = await page.evaluateHandle(
      ({ name, bytes }) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], name));
        return transfer;
      },
      { name, bytes: [...bytes] },
    );
    await page.dispatchEvent("#picture", "drop", { dataTransfer, clientX, clientY });
  };

  await drop("notes.txt", Buffer.from("no image"));
  await waitForText(page, "#toast", /^notes\.txt: .*PNG/);
  await drop("ball.png", PNG.sync.write(image));
  await fieldsOf(page);
  const [object, ...others] = (await world.get("/objects")).objects;
  assert.deepEqual([object.sprite, object.state.width, object.draggable, others], ["ball-2", 400, true, []]);
  assert.ok(Math.hypot(object.x - 300, object.y - 200) < 2);
  await closePage(page);
});

test("it offers only what the token allows", async () => {
  const world = await new World(guardedServer, "main", token).load({ objects: [{ sprite: "ball" }] });
  const page = await openViewer(browser, world.page());
  await waitForText(page, "#role", "view");
  assert.deepEqual(await buttonsOf(page), ["Dirty", "Token"]);
  assert.deepEqual(await page.locator("aside h2:visible").allTextContents(), []);

  // The token is not percent-encoded, as when a user pastes it.
  await page.goto(world.page(`#token=${token}`));
  await waitForText(page, "#role", "control");
  assert.deepEqual(await buttonsOf(page), ["Resume", "Step", "Dirty", "Input", "Add image", "Token"]);
  await page.click("#step");
  await waitForText(page, "#tick", "1");
  await closePage(page);
});

test("it says why it cannot watch, and asks for a token", async () => {
  const page = await openPage(browser, `${closedServer}/?world=mian`);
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
  await closePage(page);
});

test("on a phone nothing sticks out, and a tap chooses an object", async () => {
  const id = "w".repeat(128);
  const world = await new World(server, id).load({ objects: [{ id, shape: { rect: [200, 200] } }] });
  const phone = { viewport: { width: 360, height: 740 }, deviceScaleFactor: 2, isMobile: true, hasTouch: true };
  const page = await openViewer(browser, world.page(), phone);
  await waitForText(page, "#role", "control");
  await page.touchscreen.tap(...(await windowPointOf(page, 100, 100)));
  await waitForText(page, "#object-id", id);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await closePage(page);
});
